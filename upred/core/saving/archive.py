"""The saved file: its members, its version, and the errors that name what is wrong with one."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np

import upred
from upred.core.alphabet import Alphabet
from upred.core.model import Model
from upred.core.saving import recipes
from upred.core.saving.cached import read_state, write_state
from upred.files import PathLike, note_input, replacing
from upred.kernels.arrays import Indices

FORMAT, VERSION = "upred model", 1

_HEADER = "model.json"
_DAMAGE = BadZipFile, zlib.error, EOFError, LookupError, TypeError, AttributeError, RuntimeError


def save(model: Model, path: PathLike, cache: bool = True, unit: str | None = None) -> None:
    """`Model.save`. `unit` is what a symbol was, in the files that the model learned from."""
    header, histories = _described(model, unit)
    with replacing(path) as temporary, ZipFile(temporary, "w") as archive:
        archive.writestr(_member(_HEADER), recipes.json_bytes(header), compresslevel=1)
        for name, history in histories.items():
            archive.writestr(_member(name), history.astype("<i4").tobytes(), compresslevel=1)
        if cache:
            write_state(archive, model)


def check_savable(model: Model) -> None:
    """Raise what `save` would, for a model that holds code."""
    _described(model, None)


def _described(model: Model, unit: str | None) -> tuple[dict[str, Any], dict[str, Indices]]:
    """The file's header, and its histories by name."""
    histories: dict[str, Indices] = {}

    def store(history: Indices) -> str:
        histories[name := f"history/{len(histories)}"] = history
        return name

    about = {"format": FORMAT, "version": VERSION, "written_by": upred.__version__, "unit": unit}
    return about | {"model": recipes.to_json(model.saving_recipe(), store)}, histories


def load(path: PathLike, cache: bool = True) -> Model:
    """The model that `Model.save` wrote. No code in the file is run.

    The state comes from the file's cache if you wrote it, with this version of upred. Otherwise,
    and with `cache=False`, the saved symbols are learned again.
    """
    with _opened(path) as (archive, header):
        model = read_state(archive) if cache else None
        return model or recipes.relearned(header["model"], partial(_history, archive))


def summary(path: PathLike) -> tuple[Alphabet, str | None]:
    """A saved model's alphabet and unit, without loading it."""
    with _opened(path) as (_, header):
        return recipes.alphabet_of(header["model"]), header["unit"]


@contextmanager
def _opened(path: PathLike) -> Iterator[tuple[ZipFile, dict[str, Any]]]:
    note_input(path)
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            archive = ZipFile(file)
            header = json.loads(archive.read(_HEADER))
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']!r}")
            if header["version"] > VERSION:
                raise ValueError(
                    f"upred {header['written_by']} wrote it in version {header['version']} of the "
                    f"format, and this release reads up to version {VERSION}: upgrade upred"
                )
            yield archive, header
        except (*_DAMAGE, OSError, UnicodeError, json.JSONDecodeError) as error:
            cause = f"it is damaged, cut short, or not a saved model ({error})"
            raise ValueError(f"cannot load {path}: {cause}") from error
        except ValueError as error:
            raise ValueError(f"cannot load {path}: {error}") from error


def _member(name: str) -> ZipInfo:
    """A compressed member with no date, so that the same model gives the same file."""
    member = ZipInfo(name)
    member.compress_type = ZIP_DEFLATED
    return member


def _history(archive: ZipFile, name: str) -> Indices:
    return np.frombuffer(archive.read(name), "<i4")
