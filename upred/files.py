"""Writing results: a file appears whole or not at all, never over an input, and text stays text."""

import csv
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO

type PathLike = str | os.PathLike[str]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_partials: set[Path] = set()
_inputs: ContextVar[list[os.stat_result]] = ContextVar("inputs")


@contextmanager
def inputs_protected() -> Iterator[None]:
    """Within the block, `replacing` refuses any file that has been passed to `note_input`."""
    token = _inputs.set([])
    try:
        yield
    finally:
        _inputs.reset(token)


def note_input(file: PathLike | int) -> None:
    """Record that a path or a file descriptor is being read."""
    with suppress(OSError):  # which opening it will report
        _inputs.get([]).append(os.stat(file))  # noqa: PTH116, which takes no descriptor


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds."""
    try:
        yield from _replacing(Path(path))
    except OSError as error:
        if error.errno:  # a full disk names no file, and other errors name the temporary one
            error.filename = os.fspath(path)
        raise


def _replacing(path: Path) -> Iterator[Path]:
    if path.exists() and not path.is_file():  # a pipe or a device is written to, not replaced
        yield path
        return
    if path.exists() and any(os.path.samestat(path.stat(), read) for read in _inputs.get([])):
        raise ValueError(f"{path} is an input, and a result would replace it: write elsewhere")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{os.getpid()}-{threading.get_ident()}{path.suffix}")
    _partials.add(partial)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
        _partials.discard(partial)


def discard_partial_files() -> None:
    """Delete what `replacing` is writing, before an exit that will not wait for it."""
    for partial in tuple(_partials):
        partial.unlink(missing_ok=True)


def write_rows(stream: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_as_text, header))
    writer.writerows(map(_as_text, row) for row in rows)


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """`write_rows` into a file."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        write_rows(stream, header, rows)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
