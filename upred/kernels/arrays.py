"""The kinds of array that upred passes around, and how they grow."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.int32]
"""Symbols, as positions in an alphabet."""
type Offsets = NDArray[np.int64]
"""The m + 1 boundaries between m pieces that stand in one array."""
type IntArray = NDArray[np.integer[Any]]
type Records = NDArray[Any]

_CACHE_LINE = 64


def record(*inherited: tuple[Any, ...], **fields: Any) -> np.dtype[Any]:
    """The dtype of an aligned record. A field is a type, or a type and a shape."""
    return np.dtype([*inherited, *fields.items()], align=True)


def aligned_bytes(size: int) -> NDArray[np.uint8]:
    """Zeros that start at a cache line, so that no 64-byte record spans two."""
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % _CACHE_LINE :][:size]


def chosen_pieces(offsets: Offsets, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], Offsets]:
    """Which positions belong to the chosen pieces, and the offsets of those pieces alone."""
    lengths = np.diff(offsets)
    return chosen.repeat(lengths), np.append(0, lengths[chosen].cumsum())


def in_blocks(offsets: Offsets, size: int) -> list[Offsets]:
    """The offsets of runs of whole pieces, each run about this long."""
    firsts = offsets.searchsorted(np.arange(0, offsets[-1], size))
    return [offsets[first : last + 1] for first, last in pairwise([*firsts, len(offsets) - 1])]


def grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The array itself if it has this length, else a zero-padded copy at least twice as long."""
    if length <= len(array):
        return array
    shape = max(length, 2 * len(array)), *array.shape[1:]
    raw = aligned_bytes(math.prod(shape) * array.itemsize)
    raw[: array.nbytes] = array.reshape(-1).view(np.uint8)  # as records, it would copy by field
    return raw.view(array.dtype).reshape(shape)
