"""`upred compare --train`: models on held-out data, beside the best Markov chain."""

import math
from typing import TYPE_CHECKING, Any

from typer import Context

from upred.cli import inputs, output
from upred.cli.options import Reading, is_given, refuse
from upred.printing import print_table, progress

if TYPE_CHECKING:
    from upred.evaluation.scores import ScoreResult


_MODELS = ["universal", "contextmixer", "backoff", "ctw"]


def compare_held_out(
    context: Context,
    given: inputs.Inputs,
    reading: Reading,
    models: list[str] | None,
    holdout: float | None,
    seed: int,
    top: list[int] | None,
    json: bool,
) -> None:
    """Print each model's bits and accuracy, and how far they are from the baseline's."""
    refuse(context, "on held-out data", "source", "n", "runs", "whole", "out")
    given.check(context)
    if holdout is None:
        refuse(context, "with --train", "seed")
        train = given.read_training(reading)
        assert train is not None
        test = given.read_tests(reading, given.files or [], train)
    else:
        chosen_seed = seed if is_given(context, "seed") else None
        train, test = given.read_split(context, reading, holdout, chosen_seed)
    models = models or _MODELS
    top = sorted(set(top or inputs.default_top(train, [test], models)))

    from upred.evaluation.baseline import best_chains
    from upred.evaluation.scores import FEWEST_SENTENCES
    from upred.evaluation.scoring import score_each
    from upred.predictors.quick import model_for

    if not len(test):
        raise ValueError(f"the test data holds no {test.unit} to compare on")
    with output.compiling_announced():
        for model in models:
            model_for(model, [train], [test])  # so that a bad name is refused before the work
        results = {m: score_each([test], train, m, top, progress=progress)[0] for m in models}
        chains = best_chains(test, train, top, progress)
    names = list(chains)
    baselines = chains[names[0]], chains[names[-1]]
    ranked = sorted((results | chains).items(), key=lambda item: item[1].bits)
    rows = [_row(method, result, *baselines) for method, result in ranked]
    if json:
        sizes = {"unit": test.unit, "trained_symbols": len(train), "symbols": len(test)}
        best = {"bits": names[0], "accuracy": names[-1] if top else None}
        output.print_json(sizes | {"baselines": best, "results": rows})
        return
    header = ["method", f"bits/{test.unit}", "less the chain's", *(f"top {k}" for k in top)]
    print_table(header + [f"top {k} less the chain's" for k in top[:1]], map(_cells, rows))
    print(f"\nTrained on {inputs.extent(train)}\nTested on {inputs.extent(test)}")
    print("Each difference is from the chain that did best in that respect on the test data.")
    if len(test.offsets) > FEWEST_SENTENCES:
        print("± gives its 95% interval over sentences.")
    else:
        print(f"An interval needs {FEWEST_SENTENCES} test sentences or more.")


def _row(
    method: str, result: ScoreResult, shortest: ScoreResult, most_accurate: ScoreResult
) -> dict[str, Any]:
    k = min(result.hits, default=None)
    return {
        "method": method,
        "bits": result.bits,
        "bits_per_symbol": result.bits_per_symbol,
        "accuracy": result.accuracy,
        "bits_difference": result.minus(shortest)._asdict(),
        "accuracy_difference": k and result.minus(most_accurate, k)._asdict(),
    }


def _cells(row: dict[str, Any]) -> list[object]:
    cells = [row["method"], row["bits_per_symbol"], _signed(".4f", **row["bits_difference"])]
    cells += (f"{share:.2%}" for share in row["accuracy"].values())
    return [*cells, _signed(".2%", **row["accuracy_difference"])] if row["accuracy"] else cells


def _signed(form: str, mean: float, margin: float) -> str:
    if not (mean or margin > 0):
        return "0"
    return f"{mean:+{form}}" + ("" if math.isnan(margin) else f" ± {margin:{form}}")
