"""Saved models in commands: `--save FILE`, and a saved file as `--model`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

import upred
from upred.cli.options import Reading, refuse
from upred.files import replacing
from upred.predictors.names import saved_file
from upred.printing import counted, note, printable

if TYPE_CHECKING:
    from upred import Corpus, Model

Save = Annotated[
    Path | None,
    Option("--save", metavar="FILE", help="Keep the trained model in a file, for --model FILE."),
]


def as_training(context: Context, model: str | None, reading: Reading) -> Corpus | None:
    """An empty corpus that stands for what a saved model has learned, if `model` names one.

    Input is then read and scored just as it would be after `--train`.
    """
    if not (file := saved_file(model)):
        return None
    from upred.core.saving.archive import summary
    from upred.readers.corpus import END

    refuse(context, "on a saved model, which has its own alphabet", "open", "alphabet")
    alphabet, unit = summary(file[0])
    if unit is None:  # it was saved from Python
        unit = "symbol" if reading.unit else _likely_unit(alphabet, reading)
    end = END if alphabet.end == END else None
    return replace(upred.Corpus.of([]), unit=unit, files=(), vocabulary=alphabet.known, end=end)


def _likely_unit(alphabet: upred.Alphabet, reading: Reading) -> str:
    if alphabet == upred.Alphabet(256):
        return "byte"
    if reading.column is not None:
        return "cell"
    return "character" if alphabet.is_characters else "word"


def is_open(open: bool | None, path: Path | None, train: Corpus) -> bool | None:
    """A model that is kept will meet new symbols, so by default its alphabet is open."""
    may_open = train.given_alphabet is None and train.unit != "byte"
    return True if open is None and path and may_open else open


@contextmanager
def kept(path: Path | None, model: Model, unit: str) -> Iterator[None]:
    """Save the model after the block, and refuse before it whatever would stop that."""
    if path is None:
        yield
        return
    from upred.core.saving import archive

    if path.is_dir():
        raise ValueError(f"--save takes a file, and {path} is a folder")
    archive.check_savable(model)
    with replacing(path) as temporary:
        temporary.touch()
        yield
        archive.save(model, temporary, unit=unit)
    note(printable(f"Saved the model, with its {counted(model.seen, unit)}, as {path}"))
