"""`upred.read`: how each format is read, what one symbol is, and where sentences end."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from pathlib import Path
from typing import Literal

from upred.characters import characters
from upred.core.alphabet import Alphabet, AlphabetLike
from upred.files import PathLike
from upred.readers import chat, columns, fasta, formats, jsonl
from upred.readers.builder import Builder
from upred.readers.corpus import END, WHOLE_LINES, Corpus
from upred.readers.inputs import STANDARD_INPUT, Input, Lines, Tally, batched, files_below, matches
from upred.readers.logs import Log

type Columns = str | int | Sequence[str | int] | None

UNITS = {
    "text": ("character", "word", "line"),
    "table": ("cell", "character", "word", "line"),
    "jsonl": ("cell", "character", "word", "line"),
    "fasta": ("character",),
    "fastq": ("character",),
    "chat": ("word", "character", "category", "line"),
}
"""The units that each format can be read by, besides bytes. The first is its default."""

_OTHER_NAMES = {"char": "character", "mor": "category", "categorie": "category"}
_TABLES, _RESIDUES = ("table", "jsonl"), ("fasta", "fastq")
_SENTENCE_MARKS = re.compile(r"^<s>(\s+|$)|(?<!\S)</s>$")
_MOST_NOTES_LOGGED = 10


def read(
    paths: PathLike | Input | Iterable[PathLike | Input],
    unit: str | None = None,
    column: Columns = None,
    speakers: str | Sequence[str] | None = None,
    *,
    group: Columns = None,
    order: Columns = None,
    rows: bool = False,
    sentences: bool | Literal["preferred"] | None = None,
    ages: tuple[float, float] | str | None = None,
    alphabet: AlphabetLike | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    keep_empty: bool = False,
    like: Corpus | None = None,
) -> Corpus:
    """Read files, folders, patterns or standard input ("-") as symbols. See docs/files.md.

    `unit` is byte, char, word, line or, in a CHAT transcript, category. `column` is a name in a
    table's header, or a number from 1 if there is no header. The rows that agree in the column
    `group` make a sentence, sorted by the numbers or dates under `order`. With `rows`, each row's
    cells in several columns make one. `speakers` are CHAT codes, roles or "adults", with "-CHI" to
    leave one out; `ages` are the child's, in months, the upper excluded.
    `sentences` makes each line a sentence: by default only in transcripts, and if "preferred"
    wherever a line holds characters or words. What was left out is logged, and kept in `.notes`.
    With `like`, the unit and `sentences` are another corpus's, and the files may be plain text
    even if that was a transcript.
    """
    unit = _unit_named(unit)
    if like is not None:
        unit = unit or like.unit
        sentences = like.end is not None if sentences is None else sentences
    check_options(format, encoding)
    table = _Table(_as_list(column), _as_list(group), _as_list(order), rows)
    reader = _Reader(unit, table, speakers or (), ages, sentences, alphabet, encoding, keep_empty)
    reader.lenient = like is not None
    kinds = [format] if format else _TABLES if table.is_named else ("chat", *_RESIDUES)
    inputs = inputs_named(paths, kinds, reader.notes if unit != "byte" else None)
    if unit == "byte":
        corpus = reader.read_bytes(inputs)
    elif table.group or rows:
        corpus = reader.read_groups(inputs, format)
    else:
        corpus = reader.read_text(inputs, format)
    log = logging.getLogger("upred")
    for note in corpus.notes[:_MOST_NOTES_LOGGED]:
        log.warning(note)
    if len(corpus.notes) > _MOST_NOTES_LOGGED:
        log.warning("and %d more notes on the input", len(corpus.notes) - _MOST_NOTES_LOGGED)
    return corpus


@dataclass(frozen=True)
class _Table:
    """Which columns of a table are read, and what for."""

    symbols: list[str | int]
    group: list[str | int]
    order: list[str | int]
    rows: bool

    @property
    def is_named(self) -> bool:
        """Whether anything was asked that only a table has."""
        return bool(self.symbols or self.group or self.order or self.rows)

    def read(self, file: str, kind: str, lines: Iterator[Lines], notes: list[str]) -> columns.Rows:
        """Each row's group, time and symbols."""
        wanted: list[str | int | None] = [*self.group, *self.order, *self.symbols]
        if not self.symbols:
            wanted.append(None)  # for which the error lists the columns
        if kind == "jsonl":
            rows = jsonl.selected(file, lines, wanted)
        else:
            rows = columns.selected(file, lines, wanted, notes)
        first = list(islice(rows, 1))
        if first and len(first[0][1]) > len(self.group) + len(self.order) + 1 and not self.rows:
            raise ValueError("several columns of symbols are read only by rows, a sentence each")
        return chain(first, rows)


@dataclass
class _Reader:
    """One call of `read`."""

    unit: str | None
    table: _Table
    speakers: str | Sequence[str]
    ages: tuple[float, float] | str | None
    sentences: bool | Literal["preferred"] | None
    alphabet: AlphabetLike | None
    encoding: str
    keep_empty: bool
    lenient: bool = False  # options meant for the training data may not apply

    def __post_init__(self) -> None:
        self.notes: list[str] = []
        categories = self.unit == "category"
        self._transcripts = chat.Transcripts(self.speakers, self.ages, categories, self.notes)

    def read_bytes(self, inputs: list[Input]) -> Corpus:
        if self.sentences is True or self.table.is_named or self.speakers or self.ages:
            raise ValueError("bytes are one stream, with no sentences, columns, speakers or ages")
        builder = self._builder("byte", sentences=False)
        for file in inputs:
            builder.add_bytes(file.name, file.blocks())
        return builder.finish(self.notes)

    def read_groups(self, inputs: list[Input], format: str | None) -> Corpus:
        if self.sentences is False or self.unit not in (None, *WHOLE_LINES):
            raise ValueError("a group or a row is a sentence of whole cells: set no unit or stream")
        log = Log(self.table.group, self.table.order)
        for file in inputs:
            kind, lines = formats.recognised(file, file.lines(self.encoding), format, True)
            if kind not in _TABLES:
                raise ValueError(f"{file.name} is read as {kind}, so it has no rows to group")
            self._check_speakers(file.name, kind)
            log.add(file.name, self.table.read(file.name, kind, lines, self.notes))
        builder = self._builder("cell", sentences=True)
        builder.add_groups(log.files, log.groups(self.keep_empty, self.notes))
        return builder.finish(self.notes)

    def read_text(self, inputs: list[Input], format: str | None) -> Corpus:
        builder, plan = None, None
        for file in inputs:
            lines = file.lines(self.encoding)
            kind, lines = formats.recognised(file, lines, format, self.table.is_named)
            unit, sentences = self._plan(file.name, kind)
            if builder is None:
                builder, plan = self._builder(unit, sentences), (unit, sentences)
            elif plan != (unit, sentences):
                raise ValueError(
                    f"{inputs[0].name} and {file.name} are read in different ways by default: "
                    "set the unit, and choose sentences or a stream"
                )
            texts = self._texts(file.name, kind, lines)
            if texts is None:
                continue
            if sentences or kind != "text" or unit in WHOLE_LINES:
                texts = self._tidied(file.name, kind, texts)
            if sentences:
                texts = map(_without_sentence_marks, texts)
            by_line = (sentences and unit not in WHOLE_LINES) or kind in _RESIDUES
            add = builder.add_pieces if by_line else builder.add_stream
            add(file.name, texts)
        assert builder is not None
        self._transcripts.check_choices()
        return builder.finish(self.notes)

    def _plan(self, file: str, kind: str) -> tuple[str, bool]:
        """The unit for a file of this kind, and whether it is read as sentences."""
        unit = self.unit or UNITS[kind][0]
        if unit not in UNITS[kind] and not (self.lenient and kind == "text"):
            choices = ", ".join(UNITS[kind])
            raise ValueError(f"{file} is read as {kind}, by {choices} or byte, not by {unit}")
        self._check_speakers(file, kind)
        if kind not in _TABLES and self.table.is_named and not self.lenient:
            raise ValueError(f"{file} is read as {kind}, so it has no columns")
        whole_lines = unit in WHOLE_LINES
        if self.sentences is True and whole_lines and not self.lenient:
            raise ValueError(
                f"a {unit} is one symbol, not a sentence: set the unit to word or char, or name a "
                "column to group the rows by"
            )
        if isinstance(self.sentences, bool):
            return unit, self.sentences
        lined = kind == "chat" or (self.sentences == "preferred" and kind not in _RESIDUES)
        return unit, lined and not whole_lines

    def _check_speakers(self, file: str, kind: str) -> None:
        if kind != "chat" and (self.speakers or self.ages) and not self.lenient:
            raise ValueError(f"{file} is not a CHAT transcript, so it has no speakers or ages")

    def _builder(self, unit: str, sentences: bool) -> Builder:
        if self.alphabet is None:
            return Builder(unit, sentences, None)
        symbols = _listed(self.alphabet, unit) if isinstance(self.alphabet, str) else self.alphabet
        return Builder(unit, sentences, Alphabet(symbols, END if sentences else None))

    def _texts(self, file: str, kind: str, lines: Iterator[Lines]) -> Iterator[Lines] | None:
        """The file's lines, cells, utterances or records, or None if its age rules it out."""
        if kind in _TABLES:
            rows = self.table.read(file, kind, lines, self.notes)
            if not self.table.order:
                return batched((number, cell) for number, (cell,) in rows)
            log = Log((), self.table.order)
            log.add(file, rows)
            return log.lines()
        if kind in _RESIDUES:
            return batched((fasta.reads if kind == "fastq" else fasta.records)(file, lines))
        if kind == "chat":
            utterances = self._transcripts.utterances(file, lines)
            return None if utterances is None else iter([utterances])
        return lines

    def _tidied(self, file: str, kind: str, batches: Iterator[Lines]) -> Iterator[Lines]:
        """The lines without the space around them and, unless they are wanted, the empty ones."""
        blanks = Tally()
        for batch in batches:
            numbers, texts = batch.numbers, list(map(str.strip, batch.texts))
            if not (self.keep_empty or all(texts)):
                blanks.add(numbers[texts.index("")], texts.count(""))
                numbers, texts = list(compress(numbers, texts)), list(filter(None, texts))
            yield batch._replace(numbers=numbers, texts=texts)
        what = "cell" if kind in _TABLES else "record" if kind in _RESIDUES else "line"
        self.notes += blanks.notes(
            file, f"skipped an empty {what}; the keep-empty option counts it"
        )


def _without_sentence_marks(batch: Lines) -> Lines:
    """The sentences without the `<s>` and `</s>` that language-model toolkits put around them."""
    texts = [_SENTENCE_MARKS.sub("", t).strip() if "s>" in t else t for t in batch.texts]
    return batch._replace(texts=texts)


def _as_list(columns: Columns) -> list[str | int]:
    return [columns] if isinstance(columns, str | int) else [] if columns is None else list(columns)


def _unit_named(name: str | None) -> str | None:
    if name is None:
        return None
    unit = str(name).lower().removesuffix("s")
    unit = _OTHER_NAMES.get(unit, unit)
    if unit not in ("byte", *chain(*UNITS.values())):
        raise ValueError(f"unknown unit {name!r}: choose from byte, char, word, line, category")
    return unit


def _listed(alphabet: str, unit: str) -> AlphabetLike:
    """The symbols in `ACGT` or, if they are longer than characters, in `on,off` or `on off`."""
    alphabet = unicodedata.normalize("NFC", alphabet)
    if unit in ("byte", "character"):
        return alphabet.encode() if unit == "byte" else characters(alphabet)
    return [symbol.strip() for symbol in alphabet.split("," if "," in alphabet else None)]


def check_options(format: str | None, encoding: str) -> None:
    """Refuse a format or an encoding that does not exist."""
    if format is not None and format not in UNITS:
        raise ValueError(f"unknown format {format!r}: choose from {', '.join(UNITS)}")
    try:
        "".encode(encoding)
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}: try utf-8, utf-16 or cp1252") from None


def inputs_named(
    paths: PathLike | Input | Iterable[PathLike | Input],
    kinds: Sequence[str],
    notes: list[str] | None,
) -> list[Input]:
    """The files that the paths name. With `notes`, a folder gives only those of one kind."""
    inputs: list[Input] = []
    for path in [paths] if isinstance(paths, str | os.PathLike | Input) else paths:
        if isinstance(path, Input):
            inputs.append(path)
            continue
        for name in matches(os.fspath(path)):
            if name != STANDARD_INPUT and Path(name).is_dir():
                files = files_below(Path(name))
                inputs += files if notes is None else _of_one_format(files, kinds, notes)
            else:
                inputs.append(Input(name))
    if not inputs:
        raise ValueError("no files to read")
    return inputs


def _of_one_format(files: list[Input], kinds: Sequence[str], notes: list[str]) -> list[Input]:
    """A folder's transcripts, FASTA files or tables without the README that lies beside them."""
    for kind in kinds:
        if chosen := [file for file in files if formats.SUFFIXES.get(file.suffix) == kind]:
            if others := [file for file in files if formats.SUFFIXES.get(file.suffix) != kind]:
                notes.append(f"{others[0].name}: left out as not {kind} ({len(others):,} in all)")
            return chosen
    return files
