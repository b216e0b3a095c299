"""Minimal pairs, as BLiMP (Warstadt et al. 2020) and Zorro (Huebner et al. 2021) ship them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from upred.files import PathLike
from upred.readers import columns, formats, jsonl
from upred.readers.inputs import HEAD, Input, Lines, numbered, place
from upred.readers.reading import check_options, inputs_named

_SENTENCES = (
    ("sentence_good", "sentence_bad"),
    ("good_sentence", "bad_sentence"),
    ("good", "bad"),
    ("grammatical", "ungrammatical"),
    ("acceptable", "unacceptable"),
)
_PARADIGMS = "paradigm", "UID"


class SentencePair(NamedTuple):
    """A sentence that a model should prefer, one that it should not, and where they stand."""

    file: str
    line: int
    paradigm: str
    good: str
    bad: str


def read_pairs(
    paths: Iterable[PathLike],
    names: Sequence[str],
    format: str | None,
    encoding: str,
    notes: list[str],
) -> list[SentencePair]:
    """The pairs in tables, JSON Lines or plain text.

    `names` are the columns of the good sentence, the bad one and any paradigm, if they are not the
    usual ones. Without a column for it, a file is one paradigm.
    """
    if len(names) not in (0, 2, 3):
        raise ValueError("pairs need two columns, the good and the bad, and may have a paradigm's")
    check_options(format, encoding)
    pairs = []
    for file in inputs_named(paths, ("jsonl", "table"), notes):
        kind, lines = formats.recognised(file, file.lines(encoding), format, bool(names))
        stem = Path(file.name).name.partition(".")[0]
        for line, (good, bad, *paradigm) in _rows(file, kind, list(lines), names, notes):
            if not (good and bad):
                raise ValueError(f"{place(file.name, line)}: a sentence of the pair is empty")
            pairs.append(SentencePair(file.name, line, "".join(paradigm) or stem, good, bad))
    if not pairs:
        raise ValueError("the files hold no pairs")
    return pairs


def _rows(
    file: Input, kind: str, lines: list[Lines], names: Sequence[str], notes: list[str]
) -> columns.Rows:
    if kind == "text":
        remark = "plain text is read as Zorro's, each bad sentence above its good one"
        notes += [] if remark in notes else [remark]
        return _alternating(file.name, iter(lines))
    if kind not in ("table", "jsonl"):
        raise ValueError(f"{file.name} is read as {kind}, so it holds no pairs")
    reader = jsonl if kind == "jsonl" else columns

    def has(name: str) -> bool:
        return bool(lines and reader.has_column(lines[0].texts[:HEAD], name))

    usual = next((pair for pair in _SENTENCES if all(map(has, pair))), None)
    if not (names or usual):
        raise ValueError(f"{file.name} lacks sentence_good and sentence_bad: name its two columns")
    wanted = list(chain(names or usual or (), filter(has, _PARADIGMS)))[:3]
    if kind == "jsonl":
        return jsonl.selected(file.name, iter(lines), wanted)
    return columns.selected(file.name, iter(lines), wanted, notes)


def _alternating(file: str, batches: Iterator[Lines]) -> columns.Rows:
    lines = ((number, text.strip()) for number, text in numbered(batches) if text.strip())
    for number, bad in lines:
        if (good := next(lines, None)) is None:
            raise ValueError(f"{place(file, number)}: the last sentence has no partner")
        yield number, [good[1], bad]
