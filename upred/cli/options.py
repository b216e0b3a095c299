"""The options that commands share, so that each has one name and one meaning."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

import upred
from upred.cli.output import hinted
from upred.predictors.names import MODELS

if TYPE_CHECKING:
    from upred.readers import Input, Origin

type Lines = list[tuple[str, Origin]]

MODEL_HELP = (
    f"One of {', '.join(MODELS)}, with any parameters (ctw:depth=8); a saved model's file; "
    "hf:NAME for a language model of Hugging Face's; or your own module:factory."
)
SOURCE_HELP = "A source's name with any parameters (bernoulli:p=0.2), or your own module:factory."

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, Option("--seed", metavar="S", min=0, help="The seed of everything random.")]
Out = Annotated[Path, Option("--out", metavar="DIR", help="The folder for figures and their CSVs.")]
OneModel = Annotated[str, Option("--model", metavar="NAME", help=MODEL_HELP)]
Models = Annotated[list[str] | None, Option("--model", metavar="NAME", help=MODEL_HELP)]
Sources = Annotated[list[str] | None, Option("--source", metavar="NAME", help=SOURCE_HELP)]

DEFAULT_OUT = Path("upred-out")

FILES_HELP = "Files, folders or quoted patterns, compressed or not; - is standard input."
Files = Annotated[list[str], Argument(metavar="FILE", help=FILES_HELP, show_default=False)]

Unit = Annotated[
    str | None,
    Option(
        "--unit",
        metavar="UNIT",
        help="What one symbol is: byte, char, word, line, or a transcript's %mor category. "
        "By default char; in a table the cell, and in a transcript word.",
    ),
]
Sentences = Annotated[
    bool | None,
    Option("--sentences/--stream", help="Each line is a sentence, or all is one stream."),
]
Column = Annotated[
    str | None, Option("--column", metavar="NAME", help="The column of a CSV or TSV file.")
]
Group = Annotated[
    list[str] | None,
    Option("--group", metavar="NAME", help="The column whose case or user makes a sentence."),
]
Order = Annotated[
    list[str] | None,
    Option("--order", metavar="NAME", help="The column of numbers or dates to sort the rows by."),
]
ByRows = Annotated[
    bool, Option("--rows", help="Each row is a sentence, in --column a,b,c or --column a..c.")
]
NoHeader = Annotated[
    bool, Option("--no-header", help="The table has no header: --column is a number from 1.")
]
Speakers = Annotated[
    list[str] | None,
    Option(
        "--speakers",
        metavar="CODES",
        help="Whose speech to read in transcripts: MOT,FAT, a role, adults, or -CHI for the rest.",
    ),
]
Ages = Annotated[
    str | None,
    Option(
        "--ages",
        metavar="FROM-TO",
        help="Only transcripts with the child at this age: 24-36 in months, or 2;0-3;0.",
    ),
]
Symbols = Annotated[
    str | None,
    Option(
        "--alphabet",
        metavar="SYMBOLS",
        help="The possible symbols: ACGT, or longer ones as on,off. By default those that occur.",
    ),
]
Format = Annotated[
    str | None,
    Option("--format", metavar="NAME", help="text, table, jsonl, fasta, fastq or chat."),
]
TestColumn = Annotated[
    str | None,
    Option("--test-column", metavar="NAME", help="The test files' column, if it is not --column."),
]
TestFormat = Annotated[
    str | None,
    Option("--test-format", metavar="NAME", help="The test files' format, if it is not --format."),
]
Encoding = Annotated[str, Option("--encoding", metavar="NAME", help="The files' text encoding.")]
KeepEmpty = Annotated[
    bool, Option("--keep-empty", help="An empty line or cell is a sentence or a symbol too.")
]


@dataclass(frozen=True)
class Reading:
    """How to read users' files. Each field is an option."""

    unit: Unit = None
    sentences: Sentences = None
    column: Column = None
    no_header: NoHeader = False
    speakers: Speakers = None
    ages: Ages = None
    alphabet: Symbols = None
    format: Format = None
    encoding: Encoding = "utf-8"
    keep_empty: KeepEmpty = False
    group: Group = None
    order: Order = None
    rows: ByRows = False

    def read(self, paths: Iterable[str | Path | Input], **defaults: Any) -> upred.Corpus:
        """`upred.read` with these options, and with `defaults` where the user gave none."""
        column = self.column or "1" * self.no_header
        given: dict[str, Any] = {
            "unit": self.unit,
            "sentences": self.sentences,
            "column": self._columns(column.split(",") if self.rows else [column])
            if column
            else None,
            "group": self._columns(self.group or []),
            "order": self._columns(self.order or []),
            "rows": self.rows,
            "speakers": ",".join(self.speakers) if self.speakers else None,
            "ages": self.ages or None,
            "alphabet": self.alphabet,
            "format": self.format,
            "encoding": self.encoding,
            "keep_empty": self.keep_empty,
        }
        chosen = {name: value for name, value in given.items() if value is not None}
        if str(self.unit).lower().startswith("byte") and (
            self.format or self.keep_empty or self.encoding != Reading.encoding
        ):
            raise ValueError("--format, --encoding and --keep-empty have no effect on bytes")
        with hinted("has no header", "--no-header"), hinted("only by rows", "--rows"):
            corpus = upred.read(paths, **defaults | chosen)
        if self.keep_empty and corpus.unit == "word" and corpus.end is None:
            raise ValueError("--keep-empty has no effect on a stream of words: give --sentences")
        return corpus

    def read_sentences(
        self, paths: Iterable[str | Path | Input], unit: str | None = "word", **defaults: Any
    ) -> upred.Corpus:
        """The files as sentences, by this unit unless the options give another."""
        if self.sentences is False or self.unit == "byte":
            raise ValueError(
                "each line is a sentence here, so --stream and --unit byte do not apply"
            )
        unit = None if self.group or self.rows else unit
        return self.read(paths, unit=unit, sentences=True, **defaults)

    def read_lines(self, paths: list[str]) -> Lines:
        """Each word or utterance of a list, with its place."""
        from upred.readers.formats import check_unannotated

        corpus = self.read(paths, unit="char", sentences=True)
        texts = [corpus.join(sentence).strip() for sentence in corpus.sentences]
        if not any(texts):
            raise ValueError(f"there is nothing to read in {', '.join(paths)}")
        check_unannotated(texts, corpus.origins)
        return list(zip(texts, corpus.origins, strict=True))

    def for_tests(self, column: str | None, format: str | None) -> Reading:
        """How to read test files, which may have a column and a format of their own."""
        if column is not None:
            numbered = self.no_header and column.isdecimal()
            return replace(self, column=column, no_header=numbered, format=format)
        if format not in (None, "table", "jsonl"):
            plain = replace(self, column=None, no_header=False, group=None, order=None, rows=False)
            return replace(plain, format=format)
        return replace(self, format=format or self.format)

    def _columns(self, names: list[str]) -> list[str] | list[int]:
        if not self.no_header:
            return names
        numbers: list[int] = []
        for name in names:
            if not (span := re.fullmatch(r" *(\d{1,6})(?:\.\.(\d{1,6}))? *", name)):
                raise ValueError(f"with --no-header, --column is a number from 1, not {name!r}")
            numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
        return numbers


_FOR_TEXT = "unit", "sentences", "alphabet", "keep_empty"
READING = tuple(field.name for field in fields(Reading))
FILES_ONLY = tuple(name for name in READING if name not in _FOR_TEXT)
"""The options of `Reading` that say nothing about `--text`."""
TESTS_ONLY = "test_column", "test_format"


def is_given(context: Context, name: str) -> bool:
    """Whether the user gave this parameter, even if at its default."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def refuse(context: Context, when: str, *names: str) -> None:
    """Refuse any of these parameters that the user gave, since it would have no effect."""
    for option in context.command.params:
        if option.name in names and is_given(context, option.name or ""):
            flags = " or ".join(option.opts + option.secondary_opts)
            raise ValueError(f"{flags} has no effect {when}")


def check_out(out: Path) -> None:
    """Refuse an `--out` that cannot be written to, before the work and not after it."""
    nearest = next(path for path in (out, *out.parents) if path.exists())
    if not nearest.is_dir():
        raise ValueError(f"--out takes a folder, and {nearest} is a file")
    if not os.access(nearest, os.W_OK):
        raise ValueError(f"--out {out}: the folder {nearest} cannot be written to")


def by_stem(paths: Sequence[Path]) -> dict[str, Path]:
    """The files by their names without the ending or, where those clash, numbered too."""
    stems = [path.stem for path in paths]
    return {
        f"{path.stem} {number}" if stems.count(path.stem) > 1 else path.stem: path
        for number, path in enumerate(paths, 1)
    }
