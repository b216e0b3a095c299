"""Bytes to code lengths, one file per backend. Private to upred, and imports nothing from it."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

from compressors.backend import Backend, Function
from compressors.pieces import given_in_pieces

__all__ = ["NAMES", "Backend", "BackendLike", "get", "given_in_pieces", "installed", "strongest"]

type BackendLike = str | Callable[[bytes], bytes]

NAMES = ("zstd", "lz4", "brotli", "zlib", "bz2", "lzma", "ppmd")
_EXTRAS = {"ppmd": "pyppmd"}  # each is also the name of the extra that installs its library


def installed() -> list[str]:
    """The backends whose libraries are there."""
    return [name for name in NAMES if name not in _EXTRAS or find_spec(_EXTRAS[name])]


def get(backend: BackendLike, level: int | None = None) -> Backend:
    """The backend with this name, or one that calls this function."""
    if callable(backend):
        return Function(backend, level)
    if backend not in NAMES:
        raise ValueError(
            f"unknown backend {backend!r}: choose from {', '.join(NAMES)}, "
            "or pass a function from bytes to bytes"
        )
    if backend not in installed():
        raise ImportError(
            f"{backend} needs the extra upred[{backend}]: pip install {_EXTRAS[backend]}"
        )
    made: Backend = getattr(import_module(f"compressors.{backend}"), backend.title())(level)
    return made


def strongest(name: str) -> Backend:
    """The backend at its highest level."""
    return get(name, get(name).levels[-1])
