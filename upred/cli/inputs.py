"""What score, predict and generate share: their inputs, their alphabet, and how symbols look."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from upred.cli.options import (
    FILES_HELP,
    FILES_ONLY,
    TESTS_ONLY,
    Reading,
    TestColumn,
    TestFormat,
    refuse,
)
from upred.predictors.names import MODELS, split_name
from upred.printing import counted, note, printable

if TYPE_CHECKING:
    from upred import Corpus
    from upred.readers.alphabets import AlphabetChoice

AnyFiles = Annotated[list[str] | None, Argument(metavar="FILE", help=FILES_HELP)]
Text = Annotated[
    list[str] | None,
    Option("--text", metavar="STRING", help="Input given here. Repeat it for several lines."),
]
Open = Annotated[
    bool | None,
    Option(
        "--open/--closed",
        help="Whether new symbols may come, each at the cost of an escape and its spelling.",
    ),
]

_TRAIN_HELP = "A file, folder or quoted pattern to learn first. Lines are then sentences."
Train = Annotated[list[str] | None, Option("--train", metavar="PATH", help=_TRAIN_HELP)]
Holdout = Annotated[
    float | None,
    Option(
        "--holdout",
        metavar="SHARE",
        help="Test on this share of the FILEs, as 0.3, and train on the rest. It is the last "
        "sentences or, with --seed, random ones.",
    ),
]
Top = Annotated[
    list[int] | None,
    Option(
        "--top",
        metavar="K",
        min=1,
        help="Give the accuracy of the K likeliest guesses. After training, by default 1 and 5.",
    ),
]

TEXT_NAME = "(text)"
CLOSED_HINT = "needs a closed alphabet", "--alphabet or --closed"

_MOST_LISTED = 12
_MOST_RANKED_BY_BACKEND = 10**6  # probabilities, which take zstd about 3 s
_MOST_RANKED = 50_000_000  # symbols × the alphabet, which take a few seconds


@dataclass(frozen=True)
class Inputs:
    """The inputs of a command. Each field is an option."""

    files: AnyFiles = None
    text: Text = None
    train: Train = None
    test_column: TestColumn = None
    test_format: TestFormat = None

    def check(self, context: Context) -> None:
        """Refuse options for files that are not there, and standard input named twice."""
        if not (self.train and self.files):
            refuse(context, "without both --train and a FILE", *TESTS_ONLY)
        if not (self.train or self.files):
            refuse(context, "on --text", *FILES_ONLY)
        if [*(self.files or ()), *(self.train or ())].count("-") > 1:
            raise ValueError("standard input (-) can be read only once")

    def read_training(self, reading: Reading, known: Corpus | None = None) -> Corpus | None:
        """The training data, or else `known`, which stands for what a saved model has learned."""
        if not self.train:
            return known
        sentences = "preferred" if known is None else None
        corpus = reading.read(self.train, sentences=sentences, like=known)
        if not len(corpus):
            raise ValueError(f"--train {self.train[0]} holds no {corpus.unit} to learn from")
        return corpus

    def read_split(
        self, context: Context, reading: Reading, share: float, seed: int | None
    ) -> tuple[Corpus, Corpus]:
        """The FILEs, cut into training and test data."""
        refuse(context, "with --holdout", "train", "text", "join")
        if not self.files:
            raise ValueError("--holdout needs a FILE to take its share from")
        return reading.read(self.files, sentences="preferred").split(share, seed)

    def read_tests(self, reading: Reading, paths: list[str], train: Corpus | None) -> Corpus:
        """Some test files, with a note if they were also trained on."""
        test = reading.for_tests(self.test_column, self.test_format).read(paths, like=train)
        learned = {Path(file).resolve() for file in (train.files if train else ())}
        if both := [file for file in test.files if Path(file).resolve() in learned]:
            note(f"{both[0]} is in both the training and the test data ({len(both):,} in all)")
        return test

    def read_text(self, reading: Reading, like: Corpus | None, sentences: bool | None) -> Corpus:
        """The lines of `--text`, in the same unit as another corpus."""
        from upred.readers import Input

        text = "\n".join(self.text or ()) + "\n" * (sentences is True)
        plain = Reading(reading.unit, sentences, alphabet=reading.alphabet, format="text")
        plain = replace(plain, keep_empty=bool(sentences) or reading.keep_empty)
        return plain.read([Input(TEXT_NAME, os.fsencode(text))], like=like)


def default_top(train: Corpus | None, tests: Sequence[Corpus], models: Iterable[str]) -> list[int]:
    """The guesses whose accuracy is given unasked: after training, unless that would be slow."""
    if train is None:
        return []
    classes = {MODELS.get(split_name(model)[0].lower(), [None])[0] for model in models}
    most = _MOST_RANKED_BY_BACKEND if "Compressor" in classes else _MOST_RANKED
    if train.is_cases or len(train.vocabulary) * sum(map(len, tests)) <= most:
        return [1, 5]
    note("Accuracy is slow on so much data and so large an alphabet: --top 1 --top 5 gives it.")
    return []


def described(choice: AlphabetChoice, unit: str) -> str:
    """The alphabet in a few words."""
    known = choice.alphabet.known
    first = known[:_MOST_LISTED]
    listing = listed(map(str, first) if unit == "number" else first, choice.alphabet.end)
    listing = f" ({listing})" if 0 < len(known) <= _MOST_LISTED and len(listing) < 60 else ""
    symbols = f"the {counted(len(known), unit)}{listing} {choice.basis}"
    if not choice.alphabet.open:
        return symbols
    return f"open, starting from {symbols if known else 'nothing'}"


def alphabet_json(choice: AlphabetChoice) -> dict[str, Any]:
    """The same as data."""
    alphabet, basis, _ = choice
    return {"size": len(alphabet.known), "open": alphabet.open, "basis": basis, "end": alphabet.end}


def extent(corpus: Corpus) -> str:
    """`2 files: 40 sentences, 250 words with their ends`."""
    if not corpus.files:
        return "what the saved model holds"
    source = "--text" if corpus.files == (TEXT_NAME,) else counted(len(corpus.files), "file")
    symbols = counted(len(corpus), corpus.unit)
    if corpus.end is None:
        return f"{source}: {symbols}"
    return f"{source}: {counted(len(corpus.offsets) - 1, 'sentence')}, {symbols} counting each end"


def unseen_remark(symbols: Sequence[object], unit: str) -> str:
    """Names the first few of the symbols that the training data lacks."""
    more = " …" * (len(symbols) > _MOST_LISTED)
    return f"{counted(len(symbols), unit)} not in training: {listed(symbols[:_MOST_LISTED])}{more}"


def spelled(symbol: object, end: object) -> str:
    """A symbol as text: itself, but for a sentence's end and a byte."""
    if isinstance(symbol, int):
        return f"0x{symbol:02x}"
    return "</s>" if symbol == end else str(symbol)


def listed(symbols: Iterable[object], end: object = None) -> str:
    """Symbols with spaces between them, and none inside."""
    return " ".join(shown(symbol, end).replace(" ", "␣") for symbol in symbols)


def shown(symbol: object, end: object) -> str:
    """A symbol for the eye, so that a space or a control character can be seen."""
    if isinstance(symbol, int) and chr(symbol).isascii() and chr(symbol).isprintable():
        symbol = chr(symbol)
    text = spelled(symbol, end)
    return {" ": "␣", "": '""'}.get(text) or printable(text)
