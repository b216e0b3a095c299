"""`upred classify`: label items by which examples compress them best."""

import os
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

import upred
from upred.cli import options, output
from upred.cli.inputs import TEXT_NAME, Inputs
from upred.cli.options import Reading
from upred.printing import counted, note, print_records, progress

if TYPE_CHECKING:
    from upred.cli.labelled import Item
    from upred.evaluation.classification import Classification

_TEXT_COLUMN, _LABEL_COLUMN = "text", "label"
_TABLES = "table", "jsonl"


def classify(
    context: Context,
    given: Inputs,
    reading: Reading,
    label: Annotated[
        str | None,
        Option("--label", metavar="NAME", help="The tables' column of labels, if not `label`."),
    ] = None,
    model: Annotated[str | None, Option("--model", metavar="NAME", help=options.MODEL_HELP)] = None,
    csv: Annotated[bool, Option("--csv", help="Print each item's label as CSV.")] = False,
    json: options.Json = False,
) -> None:
    """Label items by which examples compress them best.

    It can also give the accuracy if labels are known.

    --train is a table with the columns `text` (or --column) and `label`, or a folder that holds a
    folder for each label. FILE is either of those too, or has no labels.
    """
    if not (given.train and (given.files or given.text)):
        raise ValueError("give the examples with --train, and a FILE or --text to label")
    if csv and json:
        raise ValueError("choose one of --csv and --json")
    given.check(context)
    if all(Path(path).is_dir() for path in [*given.train, *(given.files or ())]):
        options.refuse(context, "on folders, whose names are the labels", "label")
    training, tests = _read(given, reading, label)
    examples: dict[Any, list[Any]] = {}
    for item in sorted(training, key=lambda item: item.label):
        examples.setdefault(item.label, []).append(item.symbols)
    if examples.pop("", None):
        _remark([item for item in training if not item.label], "has no label, and was left out")
    if not tests:
        raise ValueError("there is nothing to label")
    with output.compiling_announced():
        items = [item.symbols for item in tests]
        result = upred.classify(items, examples, model, progress=progress)
    _remark([tests[i] for i in result.in_training], "is also in the training data")
    strangers = [item for item in tests if item.label and item.label not in examples]
    _remark(strangers, "has a label that the training data lacks")
    for first, second in pairwise(sorted(examples, key=_plain)):
        if _plain(first) == _plain(second):
            note(f"{first!r} and {second!r} are taken as two labels")
    _report(tests, result, csv, json)


def _read(given: Inputs, reading: Reading, label: str | None) -> tuple[list[Item], list[Item]]:
    """The examples, and the items to label."""
    from upred.cli import labelled
    from upred.readers import Input, Origin, formats

    def in_table(path: str, reading: Reading, required: bool) -> list[Item]:
        if reading.no_header and not (reading.column and label):
            raise ValueError("with --no-header, give the numbers of both --column and --label")
        reading = replace(reading, column=reading.column or _TEXT_COLUMN)
        if reading.column == (label or _LABEL_COLUMN):
            if required:
                raise ValueError("--column and --label name the same column")
            return labelled.in_files([path], reading)
        return labelled.in_table(path, reading, label or _LABEL_COLUMN, required)

    training, tests, table_suffixes = [], [], set()
    for path in given.train or ():
        if Path(path).is_dir():
            training += (own := labelled.in_folders(path, reading))
            if not any(item.label for item in own):
                raise ValueError(f"--train {path} must hold a folder for each label")
        else:
            training += in_table(path, reading, required=True)
            table_suffixes.add(Input(path).suffix)
    testing = reading.for_tests(given.test_column, given.test_format)
    plain = testing
    if table_suffixes:  # the options for tables do not apply to plain files
        plain = replace(reading.for_tests(None, "text"), format=given.test_format, sentences=True)
    for path in given.files or ():
        suffix = Input(path).suffix
        kind = given.test_format or formats.SUFFIXES.get(suffix)
        if Path(path).is_dir():
            tests += labelled.in_folders(path, replace(plain, sentences=reading.sentences))
        elif kind in _TABLES or given.test_column or (not kind and suffix in table_suffixes):
            tests += in_table(path, testing, required=False)
        else:
            tests += labelled.in_files([path], plain)
    if given.text and str(reading.unit).lower().startswith("byte"):
        tests += [labelled.Item(os.fsencode(text), Origin(TEXT_NAME, 0)) for text in given.text]
    elif given.text:
        tests += labelled.items_of(given.read_text(reading, None, True))
    if len({type(item.symbols) for item in training + tests}) > 1:
        raise ValueError("the examples and the items are read by different units: give --unit")
    return training, tests


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def _remark(items: list[Item], fact: str) -> None:
    if items:
        note(f"{items[0].origin} {fact} ({counted(len(items), 'item')} in all)")


def _report(tests: list[Item], result: Classification, csv: bool, json: bool) -> None:
    """Print each item's label or, for the eye where labels are known, only the accuracy."""
    import numpy as np

    repeated, ranked = set(result.in_training), np.sort(result.bits)
    rows = [
        {"item": str(item.origin), "label": label, "margin_bits": second - best}
        | {"true_label": item.label or None, "in_training": position in repeated}
        for position, (item, label, (best, second)) in enumerate(
            zip(tests, result.labels, ranked[:, :2].tolist(), strict=True)
        )
    ]
    known = [row for row in rows if row["true_label"]]
    unseen = [row for row in known if not row["in_training"]]
    if json:
        facts = {"accuracy": _accuracy(known), "accuracy_on_new_items": _accuracy(unseen)}
        items = [row | {"bits": bits} for row, bits in zip(rows, result.bits, strict=True)]
        output.print_json(facts | {"labels": result.classes, "items": items})
    elif csv:
        output.print_rows(list(rows[0]), [row.values() for row in rows])
    else:
        if unknown := [row for row in rows if not row["true_label"]]:
            print_records([dict(list(row.items())[:3]) for row in unknown])
        if known:
            _print_by_label(known)
            print(f"\nAccuracy: {_accuracy(known):.2%} of {counted(len(known), 'item')}")
        if 0 < len(unseen) < len(known):
            print(f"Without those in the training data: {_accuracy(unseen):.2%} of {len(unseen):,}")
        if result.tied:
            print(f"Tied, and given the label with most examples: {len(result.tied):,}")


def _accuracy(rows: list[dict[str, Any]]) -> float | None:
    return sum(row["label"] == row["true_label"] for row in rows) / len(rows) if rows else None


def _print_by_label(rows: list[dict[str, Any]]) -> None:
    true, chosen = (Counter(row[key] for row in rows) for key in ("true_label", "label"))
    right = Counter(row["label"] for row in rows if row["label"] == row["true_label"])
    print_records(
        [
            {"label": label, "items": true[label], "right": right[label]}
            | {"wrongly_given": chosen[label] - right[label]}
            for label in sorted(true | chosen)
        ]
    )
