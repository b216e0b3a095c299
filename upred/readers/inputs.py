"""From paths to lines of text: folders, compression, standard input, and composed accents."""

import bz2
import errno
import glob
import gzip
import io
import lzma
import re
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from compression import zstd
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from upred.files import note_input

BLOCK = 1 << 20
"""How many bytes or characters are handled at once, so that Ctrl-C gets through."""

HEAD = 100
"""How many lines are looked at to tell a file's format, or to find a table's header."""

STANDARD_INPUT = "-"

_COMPRESSIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    ".gz": ("gzip", gzip.open),
    ".bgz": ("gzip", gzip.open),
    ".bz2": ("bzip2", bz2.open),
    ".xz": ("xz", lzma.open),
    ".zst": ("Zstandard", zstd.open),
}
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # NUL, and the stand-ins for bytes that did not decode


class Lines(NamedTuple):
    """A batch of lines, cells, records or utterances, and the line on which each starts."""

    numbers: Sequence[int]
    texts: list[str]
    speakers: Sequence[str] | None = None
    age: float | None = None


class Input(NamedTuple):
    """A file, standard input, or bytes in memory under a name."""

    name: str
    content: bytes | None = None

    @property
    def suffix(self) -> str:
        """The ending that tells the format, in lower case and without that of a compression."""
        path = Path(self.name.lower())
        return Path(path.stem).suffix if path.suffix in _COMPRESSIONS else path.suffix

    def blocks(self) -> Iterator[bytes]:
        """The bytes, a block at a time."""
        with self._opened() as stream:
            while block := stream.read(BLOCK):
                yield block

    def lines(self, encoding: str | None = None) -> Iterator[Lines]:
        """The lines without their ends, in composed form (NFC) and without byte-order marks.

        Without an encoding, the file is one that has to be UTF-8.
        """
        with self._opened() as stream:
            text, first = io.TextIOWrapper(stream, encoding or "utf-8", "surrogateescape"), 1
            try:
                while block := text.read(BLOCK) + text.readline():
                    if bad := ("\0" in block or not block.isascii()) and _NOT_TEXT.search(block):
                        line = first + block.count("\n", 0, bad.start())
                        found = "a NUL byte, so " if bad[0] == "\0" else ""
                        raise _not_text(f"{place(self.name, line)}: {found}", encoding)
                    block = unicodedata.normalize("NFC", block.replace("\ufeff", ""))
                    texts = block.removesuffix("\n").split("\n")
                    yield Lines(range(first, first + len(texts)), texts)
                    first += len(texts)
            except UnicodeError:
                raise _not_text(f"{self.name}: ", encoding) from None
            finally:
                if not stream.closed:
                    text.detach()  # or it would close standard input

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        if self.content is None:
            note_input(0 if self.name == STANDARD_INPUT else self.name)
        if self.content is not None:
            yield io.BytesIO(self.content)
        elif self.name == STANDARD_INPUT:
            yield sys.stdin.buffer
        elif compression := _COMPRESSIONS.get(Path(self.name).suffix.lower()):
            name, unpack = compression
            with Path(self.name).open("rb") as raw, unpack(raw) as stream:
                try:
                    yield stream
                except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
                    raise ValueError(f"{self.name} is not a whole {name} file: {error}") from None
        else:
            with Path(self.name).open("rb") as raw:
                yield raw


@dataclass
class Tally:
    """Counts lines of one kind, and keeps the first, for a single note on them all."""

    count: int = 0
    first: int = 0

    def add(self, line: int, count: int = 1) -> None:
        """Count some lines, of which this is the first."""
        self.count, self.first = self.count + count, self.first or line

    def notes(self, file: str, remark: str) -> list[str]:
        """The note, if any line was counted."""
        more = f" (and {self.count - 1:,} more)" if self.count > 1 else ""
        return [f"{place(file, self.first)}{more}: {remark}"] if self.count else []


def place(file: str, line: int) -> str:
    """How a message names a line, or with 0 the whole file."""
    name = "standard input" if file == STANDARD_INPUT else file
    return f"{name}, line {line}" if line else name


def numbered(batches: Iterator[Lines]) -> Iterator[tuple[int, str]]:
    """Each line with its number."""
    for batch in batches:
        yield from zip(batch.numbers, batch.texts, strict=True)


def batched(texts: Iterator[tuple[int, str]]) -> Iterator[Lines]:
    """Numbered texts, gathered into batches of about a block."""
    numbers, batch, size = list[int](), list[str](), 0
    for number, text in texts:
        numbers.append(number)
        batch.append(text)
        size += len(text) + 1
        if size >= BLOCK:
            yield Lines(numbers, batch)
            numbers, batch, size = [], [], 0
    if batch:
        yield Lines(numbers, batch)


def matches(name: str) -> list[str]:
    """The name itself if there is such a file, or else the files that it matches as a pattern."""
    if not name:
        raise ValueError("a file's name is empty")
    if name == STANDARD_INPUT or Path(name).exists():
        return [name]
    if found := glob.glob(name):  # noqa: PTH207, which takes no absolute pattern
        return sorted(found, key=_natural_order)
    raise FileNotFoundError(errno.ENOENT, "no such file or folder", name)


def files_below(folder: Path) -> list[Input]:
    """The visible files in a folder and its subfolders, by name, with `2` before `10`."""
    names = [
        str(path)
        for path in folder.rglob("*")
        if path.is_file() and not any(map(_is_hidden, path.relative_to(folder).parts))
    ]
    if not names:
        raise ValueError(f"the folder {folder} holds no files")
    return [Input(name) for name in sorted(names, key=_natural_order)]


def _is_hidden(name: str) -> bool:
    litter = name in ("Thumbs.db", "desktop.ini", "__MACOSX")
    return litter or name.startswith((".", "~$")) or name.endswith("~")


def _natural_order(name: str) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name), name


def _not_text(where: str, encoding: str | None) -> ValueError:
    if encoding is None:
        return ValueError(f"{where}not UTF-8 text. Save the file as UTF-8")
    return ValueError(
        f"{where}not {encoding.upper()} text. Set the encoding (such as cp1252 or utf-16), "
        "or set the unit to byte"
    )
