"""`upred score --pairs`: how often a model prefers the good sentence of a minimal pair."""

import math
from collections import defaultdict
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

from upred.cli import inputs, output
from upred.cli.inputs import Inputs
from upred.cli.options import Reading
from upred.predictors.names import MODELS, split_name
from upred.printing import counted, note, print_records, printable, progress

if TYPE_CHECKING:
    from upred import Corpus

_TIE = 1e-9  # a relative difference that the order of a sum can make


def score_pairs(
    given: Inputs,
    reading: Reading,
    model: str,
    open: bool | None,
    csv: bool,
    json: bool,
    known: Corpus | None,
) -> None:
    """Score both sentences of each pair from the trained state, and print the accuracy."""
    from upred.readers.pairs import read_pairs

    if given.text or not given.files:
        raise ValueError("--pairs reads its pairs from a FILE, and takes no --text")
    if not given.train and split_name(model)[0].lower() in MODELS:
        raise ValueError("--pairs needs a model that has learned something: give --train")
    if reading.sentences is False or str(reading.unit).lower().startswith("byte"):
        raise ValueError("pairs are sentences, so --stream and --unit byte do not apply")
    column = given.test_column or (None if given.train else reading.column)
    format = given.test_format or (None if given.train else reading.format)
    names, notes = column.split(",") if column else [], list[str]()
    with output.hinted("two columns", "--test-column GOOD,BAD" if given.train else "--column"):
        pairs = read_pairs(given.files, names, format, reading.encoding, notes)
    for remark in notes:
        note(remark)
    train = given.read_training(reading, known)
    if train is not None and (train.end is None or train.is_cases):
        raise ValueError("pairs are sentences of words or characters: give --unit word or char")
    texts = [text for pair in pairs for text in (pair.good, pair.bad)]
    test = replace(given, text=texts).read_text(reading, train, sentences=True)

    from upred.evaluation.scoring import score_each

    with output.compiling_announced(), output.hinted(*inputs.CLOSED_HINT):
        (result,) = score_each([test], train, model, open=open, progress=progress, apart=True)
    rows = [
        pair._asdict() | {"good_bits": good, "bad_bits": bad, "correct": _credit(good, bad)}
        for pair, (good, bad) in zip(pairs, result.costs.bits.reshape(-1, 2).tolist(), strict=True)
    ]
    paradigms, total = _by_paradigm(rows), _accuracy(rows)
    summary = [
        f"Accuracy {total['accuracy']:.1%} on {counted(len(rows), 'pair')}, by the bits of whole "
        f"sentences of {test.unit}s, with {counted(total['ties'], 'tie')} counting a half",
        *([] if train is None else [f"Trained on {inputs.extent(train)}"]),
        f"Model: {printable(model)}",
    ]
    if unseen := result.unseen.most_common():
        summary.append(inputs.unseen_remark([symbol for symbol, _ in unseen], test.unit))
    if json:
        details = {"paradigms": paradigms, "lines": rows, "unseen": dict(unseen), "notes": notes}
        output.print_json({"model": model, "unit": test.unit, **total, **details})
    elif csv:
        note("\n".join(summary))
        output.print_rows(list(rows[0]), (row.values() for row in rows))
    else:
        print_records(paradigms)
        print("", *summary, sep="\n")


def _credit(good: float, bad: float) -> float:
    return 0.5 if math.isclose(good, bad, rel_tol=_TIE) else float(good < bad)


def _by_paradigm(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    paradigms = defaultdict(list)
    for row in rows:
        paradigms[row["paradigm"]].append(row)
    return [{"paradigm": name, **_accuracy(own)} for name, own in paradigms.items()]


def _accuracy(rows: list[dict[str, Any]]) -> dict[str, Any]:
    credits = [row["correct"] for row in rows]
    return {"pairs": len(rows), "ties": credits.count(0.5), "accuracy": fmean(credits)}
