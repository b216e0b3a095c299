"""Factors of words, and the stretches of a word list in which each is about to be completed.

A factor is a *context* followed by one symbol. Strictly local factors are substrings, tier-based
ones are substrings of what is left on a tier, and strictly piecewise ones are subsequences. The
three differ only in how long a context stays in force, so all become *spans* of positions.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.kernels.arrays import Floats, IntArray
from upred.language.subregular import kernels
from upred.language.subregular.kernels import Spans

type Factor = tuple[int, ...]

MOST_SPAN_POSITIONS = 1 << 23
"""Longer contexts are not tried once those of one length hold at more positions than this."""


class Projection(NamedTuple):
    """How a word is scanned for factors: `local`, `piecewise`, or on a `tier` of these symbols."""

    kind: str
    tier: frozenset[int] = frozenset()

    def sees(self, symbol: int, edge: int) -> bool:
        """Whether the symbol, or the edge of the word, can be part of a factor."""
        if self.kind == "tier":
            return symbol == edge or symbol in self.tier
        return symbol != edge or self.kind == "local"


class Words:
    """The different words of a list in one run, each followed by the edge, the last of `size`."""

    def __init__(self, letters: IntArray, lengths: IntArray, repeats: Floats, size: int) -> None:
        self.size, self.edge = size, size - 1
        self.stops: IntArray = np.cumsum(lengths + 1)
        self.starts: IntArray = self.stops - lengths - 1
        self.symbols: IntArray = np.insert(letters, np.cumsum(lengths), self.edge)
        self.counts: Floats = np.repeat(repeats, lengths + 1)
        """How often the word at each position occurs."""
        self.frequencies: Floats = np.bincount(self.symbols, self.counts, size).astype(float)
        """How often each symbol occurs."""
        self.ended: Floats = np.bincount(lengths, repeats).astype(float)
        """How many words have each length."""

    def visible(self, projection: Projection) -> NDArray[np.bool_]:
        """Which symbols the projection sees."""
        return np.array([projection.sees(symbol, self.edge) for symbol in range(self.size)])

    def naming_bits(self, length: int) -> float:
        """The code of a factor: each of its symbols, and a bit to say whether more follow."""
        return length * (math.log2(self.size) + 1)


class Contexts(NamedTuple):
    """Contexts, where each holds, and how often each symbol comes there."""

    factors: list[Factor]
    spans: Spans
    observed: Floats  # [context, symbol]


def contexts(sample: Words, projection: Projection, k: int) -> list[Contexts]:
    """The contexts of each length from 1 to k − 1 that occur often enough to justify a factor."""
    extends = sample.visible(projection)
    piecewise = projection.kind == "piecewise"
    # A context holds until the next symbol that the projection sees or, in pieces, to the end.
    closes = np.arange(sample.size) == sample.edge if piecewise else extends.copy()
    scan = kernels.Scan(sample.symbols, sample.counts, piecewise, np.empty(sample.size, np.int64))
    spans = Spans(np.array([0, len(sample.starts)]), sample.starts, sample.stops)
    factors: list[Factor] = [()]
    levels: list[Contexts] = []
    for length in range(1, k + 1):
        observed, weights, sizes = np.zeros((3, len(factors), sample.size))
        kernels.tally_spans(scan, spans, observed, weights, sizes)
        levels.append(Contexts(factors, spans, observed))
        # Ruling out a symbol seldom saves over a bit, so a context must occur once for each bit
        # that its factor would cost.
        frequent = (weights >= sample.naming_bits(length + 1)) & extends
        if length == k or not frequent.any():
            break
        factors = [(*factors[c], symbol) for c, symbol in np.argwhere(frequent).tolist()]
        first = np.append(0, np.cumsum(sizes[frequent], dtype=np.int64))
        places = np.full(frequent.shape, -1)
        places[frequent] = first[:-1]
        shorter, spans = spans, Spans(first, *np.empty((2, first[-1]), np.int64))
        if kernels.extend_spans(scan, shorter, closes, places, spans) > MOST_SPAN_POSITIONS:
            break
        extends[sample.edge] = False  # it can only open a context
    return levels[1:]


class MergedPositions(NamedTuple):
    """Positions merged where they lie equally far into their words, in the same contexts."""

    counts: Floats
    depths: IntArray
    spans: Spans
    """Of all the contexts in turn, over the states."""


def merged_positions(sample: Words, levels: list[Contexts]) -> MergedPositions:
    """The states, in the order of their first positions. No constraint can tell more apart.

    A position's contexts are known by the sum of a random 64-bit number for each.
    """
    n, generator = len(sample.symbols), np.random.default_rng(0)
    changes = np.zeros(n + 1, np.int64)
    for level in levels:
        numbers = generator.integers(1 << 64, size=len(level.factors), dtype=np.uint64)
        kernels.mark_spans(level.spans, numbers.view(np.int64), changes)
    counts, depths, before = np.zeros(n), np.empty(n, np.int64), np.zeros(n + 1, np.int32)
    slots = np.zeros(2 << n.bit_length(), np.int32)
    kernels.merge(sample.stops, sample.counts, changes, slots, before, counts, depths)
    most = sum(len(level.spans.starts) for level in levels)
    first = np.zeros(1 + sum(len(level.factors) for level in levels), np.int64)
    spans, done = Spans(first, *np.empty((2, most), np.int64)), 0
    for level in levels:
        kernels.move_spans(level.spans, before, spans, done)
        done += len(level.factors)
    return MergedPositions(counts[: before[n]], depths[: before[n]], spans)
