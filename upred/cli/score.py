"""`upred score`: how predictable an input is."""

from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from upred.cli import inputs, saved
from upred.cli.inputs import Holdout, Inputs, Open, Top
from upred.cli.options import DEFAULT_OUT, Json, OneModel, Out, Reading, check_out, refuse
from upred.cli.output import compiling_announced, hinted
from upred.cli.pairs import score_pairs
from upred.cli.saved import Save
from upred.printing import counted, note, progress

if TYPE_CHECKING:
    from upred import Corpus
    from upred.evaluation.scores import Positions, ScoreResult

_STRETCHES = 400  # in the figure of a long input


class Per(StrEnum):
    """What a row of the detailed result stands for."""

    LINE = "line"
    SYMBOL = "symbol"


def score(
    context: Context,
    given: Inputs,
    reading: Reading,
    model: OneModel = "universal",
    open: Open = None,
    save: Save = None,
    join: Annotated[
        bool, Option("--join", help="Score all the FILEs as one sequence, not each afresh.")
    ] = False,
    holdout: Holdout = None,
    seed: Annotated[
        int | None, Option("--seed", metavar="S", min=0, help="Hold out sentences at random.")
    ] = None,
    top: Top = None,
    pairs: Annotated[
        bool, Option("--pairs", help="The FILEs hold minimal pairs: give the accuracy by paradigm.")
    ] = False,
    per: Annotated[
        Per | None, Option(help="Give the bits of each line, or of each symbol.")
    ] = None,
    plot: Annotated[bool, Option("--plot", help="Draw surprisal along the sequence.")] = False,
    out: Out = DEFAULT_OUT,
    csv: Annotated[bool, Option("--csv", help="Print each line or symbol as CSV.")] = False,
    json: Json = False,
) -> None:
    """Measure bits per symbol and perplexity. With --train or --holdout, score each test line."""
    if not (given.files or given.text or (save and given.train)):
        raise ValueError("nothing to score: give a FILE (- for standard input) or --text")
    if csv and json:
        raise ValueError("choose one of --csv and --json")
    given.check(context)
    if not plot:
        refuse(context, "without --plot", "out")
    if given.train or not given.files:
        refuse(context, "with --train" if given.train else "without a FILE", "join")
    if holdout is None:
        refuse(context, "without --holdout", "seed")
    if holdout is None and not given.train:
        refuse(context, "without --train or --holdout", "save")
    if not (given.files or given.text):
        refuse(context, "with nothing to score", "top", "per", "plot", "csv", "json")
    known = saved.as_training(context, model, reading)
    if pairs:
        refuse(context, "with --pairs", "holdout", "top", "per", "plot", "join", "save")
        score_pairs(given, reading, model, open, csv, json, known)
        return
    trained: Corpus | None
    if holdout is None:
        trained = given.read_training(reading, known)
        if per is Per.LINE and trained is None and reading.sentences is None:
            reading = replace(reading, sentences="preferred")  # type: ignore[arg-type]
        names, tests = _tests(given, reading, trained, join)
    else:
        trained, held = given.read_split(context, reading, holdout, seed)
        names, tests = ["held out"], [held]
    top = sorted(set(top or inputs.default_top(trained, tests, [model])))
    if plot:
        if len({test.unit for test in tests if len(test)}) != 1:
            raise ValueError("--plot needs some symbols, and all of one unit")
        check_out(out)

    from upred.cli.scored import Report  # only now, so that bad input is refused before numba loads
    from upred.evaluation.scoring import score_each

    each_symbol = per is Per.SYMBOL or (json and trained is not None and per is None)
    each_line = bool(per or csv) or trained is not None
    cuts = partial(_cuts, each_symbol=each_symbol, each_line=each_line, plot=plot)
    open = open if trained is None else saved.is_open(open, save, trained)
    with compiling_announced(), hinted(*inputs.CLOSED_HINT):
        results = score_each(
            tests,
            trained,
            model,
            top,
            open,
            cuts,
            progress,
            per is Per.SYMBOL,
            training=partial(saved.kept, save),
        )
    if not results:
        return
    report = Report(model, names, results)
    if plot:
        _draw({n: r for n, r in zip(names, results, strict=True) if len(r.corpus)}, out)
    if json:
        report.print_json(lines=each_line, symbols=each_symbol)
    elif csv:
        report.print_csv(each_symbol)
    else:
        report.print_text(lines=per is Per.LINE, symbols=each_symbol)


def _tests(
    given: Inputs, reading: Reading, trained: Corpus | None, join: bool
) -> tuple[list[str], list[Corpus]]:
    """The names of the inputs that are scored apart from each other, and the inputs."""
    files = given.files or []
    together = join or trained is not None or reading.speakers or reading.ages
    groups = [files] if together and files else [[file] for file in files]
    names = [paths[0] if len(paths) == 1 else counted(len(paths), "input") for paths in groups]
    tests = [given.read_tests(reading, paths, trained) for paths in groups]
    if given.text:
        sentences = reading.sentences if trained is None else trained.end is not None
        names.append(inputs.TEXT_NAME)
        tests.append(given.read_text(reading, trained, sentences))
    return names, tests


def _cuts(test: Corpus, each_symbol: bool, each_line: bool, plot: bool) -> Positions:
    """The positions between which the costs are summed."""
    import numpy as np

    if each_symbol or (each_line and test.is_events):
        return np.arange(len(test) + 1)
    return np.union1d(test.offsets, _stretches(test)) if plot else test.offsets


def _stretches(test: Corpus) -> Positions:
    import numpy as np

    return np.append(np.arange(0, len(test), len(test) // _STRETCHES + 1), len(test))


def _draw(results: dict[str, ScoreResult], out: Path) -> None:
    from upred.evaluation.scores import Costs
    from upred.plotting import style, surprisal

    profiles = {}
    for name, result in results.items():
        profiles[name] = Costs(cuts := _stretches(result.corpus), result.costs.between(cuts))
    (name, first), *others = results.items()
    if not others and len(first.corpus) <= surprisal.MOST_BARS:
        symbols, bits = list(first.corpus), profiles[name].bits
        labels = [inputs.shown(symbol, first.corpus.end) for symbol in symbols]
        unseen = [symbol in first.unseen for symbol in symbols]
        figure = surprisal.draw_symbols(labels, bits, unseen, first.changes, first.corpus.unit)
    else:
        figure = surprisal.draw_profiles(
            profiles, {n: r.changes for n, r in results.items()}, first.corpus.unit
        )
    rows = [
        (name, start, stop - start, cost)
        for name, (cuts, bits) in profiles.items()
        for start, stop, cost in zip(cuts.tolist(), cuts[1:].tolist(), bits.tolist(), strict=False)
    ]
    style.save(
        figure, path := out / "surprisal.png", ("input", "position", "symbols", "bits"), rows
    )
    note(f"Wrote {path} and {path.with_suffix('.csv')}")
