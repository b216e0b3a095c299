"""An index of the history by its short runs of symbols, where approximate repeats are sought.

A run is keyed by its symbols, or by its pattern: which of its symbols are equal. A pattern survives
any renaming, so it finds a reversed repeat before the pairing of symbols is known.
"""

import math
from typing import Any

import numpy as np

from upred.kernels.arrays import Indices, Records, record
from upred.kernels.jit import inline, kernel, natural
from upred.kernels.numerics import extended_key
from upred.kernels.tables import Rows, Table, save
from upred.predictors.context_mixer.contexts import PADDING

WAYS = 4
BUCKET = record(entries=(np.uint32, WAYS))
"""The newest first. An entry is where a run ends in the history, and then a byte of its key."""
LONGEST_PATTERN = 64
PAIRED = 256
"""Symbols from here up pair with themselves."""

SEEDING = record(
    length=np.int64,  # of a seed
    pattern_length=np.int64,
    bits=np.float64,  # log2 of the history's capacity
    partners=(np.uint8, PAIRED),  # what each symbol becomes in a reversed repeat
    settled=(np.uint8, PAIRED),  # whether a repeat has borne that out
    places=(np.uint8, PAIRED),  # scratch for `pattern_key`
)

_SPARE_BITS = 2  # a seed holds this much more than a position does, so chance hits are few
_SHORTEST, _LONGEST = 2, 32
_TELLING = 1.5, 5.5  # between these entropies, half the longest pattern holds 40 bits or more
_SAMPLE = 1 << 16  # the latest symbols, whose entropy sets the seeds' length
_PATTERN = np.uint64(0x9E3779B97F4A7C15)  # the key of an empty pattern, unlike that of any seed


def new_index(seeding: Records, history: Indices, end: int, size: int, most: int) -> Table:
    """Choose the seeds' length for this history, and index it in at most `most` bytes."""
    counts = np.unique(history[max(PADDING, end - _SAMPLE) : end], return_counts=True)[1]
    shares = counts / counts.sum()
    entropy = -float(shares @ np.log2(shares)) if len(counts) else math.log2(size)
    entropy = max(entropy, 1 / _LONGEST)
    seeding["bits"] = bits = math.log2(len(history))
    seeding["length"] = min(max(round((bits + _SPARE_BITS) / entropy), _SHORTEST), _LONGEST)
    is_telling = _TELLING[0] < entropy < _TELLING[1]
    seeding["pattern_length"] = LONGEST_PATTERN // 2 if is_telling else LONGEST_PATTERN
    index = Table(BUCKET, min((len(history) - PADDING) // 2, most // BUCKET.itemsize))
    _enter_all(index.rows, seeding, history, end)
    return index


@inline
def partner(seeding: Any, symbol: Any) -> Any:
    """What a symbol becomes in a reversed repeat."""
    return np.int32(seeding.partners[natural(symbol)] if symbol < PAIRED else symbol)


@inline
def observe_pair(seeding: Any, old: Any, new: int) -> None:
    """Learn from a reversed repeat in which `old` became `new`. A settled partner stays."""
    partners, settled = seeding.partners, seeding.settled
    if old >= PAIRED or new >= PAIRED:
        return
    if partners[old] == new:
        settled[old] = settled[new] = True
    elif not (settled[old] or settled[new]):
        partners[old], partners[new] = new, old


@inline
def seed_key(seeding: Any, history: Indices, end: int) -> Any:
    """The key of the seed that ends here."""
    key = np.uint64(0)
    for at in range(end - seeding.length, end):
        key = extended_key(key, history[natural(at)])
    return key


@inline
def reversed_key(seeding: Any, history: Indices, end: int) -> Any:
    """The key of the seed that this one would be a reversed repeat of."""
    key = np.uint64(0)
    for back in range(seeding.length):
        key = extended_key(key, partner(seeding, history[natural(end - 1 - back)]))
    return key


@inline
def pattern_key(seeding: Any, history: Indices, first: int, step: int) -> Any:
    """The key of the pattern that is read from `first` in this direction."""
    places, key = seeding.places, _PATTERN
    places[:] = 0
    for place in range(seeding.pattern_length):
        low = natural(history[natural(first + step * place)] % PAIRED)
        key, places[low] = extended_key(key, places[low]), place + 1
    return key


@inline
def pattern_stride(seeding: Any) -> Any:
    """Patterns are entered this far apart and sought one further apart, so that the two meet."""
    return seeding.pattern_length >> 2


@inline
def bucket_of(index: Rows, key: Any) -> Any:
    """The row for a key."""
    return (key >> np.uint64(32)) * np.uint64(len(index.data)) >> np.uint64(32)


@inline
def _check(key: Any) -> Any:
    return np.int64(key >> np.uint64(24)) & 255


@inline
def end_of(index: Rows, key: Any, way: int) -> Any:
    """Where a run that probably has this key ends, or 0."""
    entry = np.int64(index.data[bucket_of(index, key)].entries[way])
    return entry >> 8 if entry & 255 == _check(key) else 0


@inline
def _push(index: Rows, key: Any, end: int) -> None:
    bucket = bucket_of(index, key)
    save(index, np.int64(bucket))  # type: ignore[arg-type]
    entries = index.data[bucket].entries
    for way in range(WAYS - 1, 0, -1):
        entries[way] = entries[way - 1]
    entries[0] = end << 8 | _check(key)


@inline
def enter(index: Rows, seeding: Any, history: Indices, end: int) -> None:
    """Index the seed that ends here, and now and then the pattern."""
    _push(index, seed_key(seeding, history, end), end)
    if end & (pattern_stride(seeding) - 1) == 0:
        _push(index, pattern_key(seeding, history, end - seeding.pattern_length, 1), end)


@kernel
def _enter_all(index: Rows, seeding: Records, history: Indices, end: int) -> None:
    for at in range(PADDING + 1, end + 1):
        enter(index, seeding[0], history, at)
