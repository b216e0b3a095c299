"""What commands print: results on standard output, progress and errors on standard error."""

import atexit
import gc
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from upred.cli.stopping import prompt_exit_on_interrupt
from upred.files import write_rows
from upred.printing import note, printable

USER_ERROR = 2
"""The exit code for a mistake in the arguments or the input. Ctrl-C gives 130."""

_UNESCAPED_CONTROLS = re.compile("[\x7f-\x9f]")  # which JSON allows, and a terminal may obey


@contextmanager
def user_errors_reported() -> Iterator[None]:
    """Turn Ctrl-C, and the errors that bad input raises, into an exit code and one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Importing numba makes 100,000 lasting objects, which the collector would walk again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        with prompt_exit_on_interrupt(), _output_flushed():
            yield
    except (ValueError, ImportError, OSError, MemoryError) as error:
        note(f"upred: {_cause(error)}")
        sys.exit(USER_ERROR)


@contextmanager
def _output_flushed() -> Iterator[None]:
    """Write out the result while a failure, such as a full disk, can still be reported."""
    try:
        yield
    finally:
        try:
            print(end="", flush=True)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would retry
            if not isinstance(error, BrokenPipeError):
                raise OSError(error.errno, error.strerror, "standard output") from None


@contextmanager
def hinted(phrase: str, flags: str) -> Iterator[None]:
    """Add the flags that help to a library's error, if it holds this phrase."""
    try:
        yield
    except ValueError as error:
        if phrase in str(error):
            error.args = (f"{error} (see {flags})",)
        raise


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory: try a smaller input or model"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def print_json(result: object) -> None:
    """Print strict JSON, in which a number that is not finite becomes null."""
    text = json.dumps(_jsonable(result), indent=2, ensure_ascii=False)
    print(_UNESCAPED_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text))


def print_rows(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Print CSV, with its text `printable` for a terminal."""
    if sys.stdout.isatty():
        rows = ([printable(c) if isinstance(c, str) else c for c in row] for row in rows)
    write_rows(sys.stdout, header, rows)


def for_stdout(text: str) -> str:
    """The lines as they are for a file or a pipe, and `printable` for a terminal."""
    return "\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text


@contextmanager
def compiling_announced() -> Iterator[None]:
    """Say so when numba first compiles, which it does only for what is not in its cache."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                note("Compiling upred's kernels. This happens once, in under a minute.")
            self.said = True

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


def _jsonable(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
