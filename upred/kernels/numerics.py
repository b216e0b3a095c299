"""Small pieces of arithmetic on probabilities and on bits."""

import math
from bisect import bisect_right
from typing import Any

import numpy as np
from numba.extending import overload

from upred.kernels.arrays import Floats
from upred.kernels.jit import inline, natural

SMALLEST_PROBABILITY = 2.0**-1022
"""The floor under a built-in learner's predictions."""


def surprisal(probability: float) -> float:
    """−log2 p, which is infinite for a symbol that was held impossible."""
    return 0.0 - math.log2(probability) if probability > 0 else math.inf


@inline
def draw(cumulative: Floats | list[float], uniform: float) -> int:
    """The index that a number in [0, 1) selects, by inverting a cumulative distribution.

    The total need not be 1. Every model draws with this, so a seed gives one sample by any route.
    """
    last = len(cumulative) - 1
    return bisect_right(cumulative, uniform * cumulative[last], 0, last)


def _bisect(values: Floats, value: float, low: int, high: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if values[natural(middle)] > value else (middle + 1, high)
    return low


# numba lacks `bisect_right`, and its `searchsorted` is slower to run and far slower to compile.
overload(bisect_right, {"_nrt": False, "forceinline": True}, strict=False)(lambda *_: _bisect)


@inline
def cumsum(values: Floats, out: Floats) -> Floats:
    """`np.cumsum` into an array at hand, which may be `values`."""
    total = 0.0
    for i in range(len(values)):
        out[i] = total = total + values[i]
    return out


@inline
def count_bits(mask: int) -> int:
    """How many bits are set. LLVM makes one instruction of this loop."""
    count = 0
    while mask:
        count, mask = count + 1, mask & (mask - 1)
    return count


@inline
def extended_key(key: Any, value: Any) -> Any:
    """As `hashed`, and quicker, for a key of which only the high bits are used."""
    return (key + np.uint64(value + 1)) * np.uint64(0x9E3779B97F4A7C15)


@inline
def hashed(state: Any, value: Any) -> Any:
    """A 64-bit hash of a hash and a number."""
    product = (np.uint64(state) + np.uint64(value) + np.uint64(1)) * np.uint64(0xD6E8FEB86659FD93)
    return product ^ (product >> np.uint64(29))
