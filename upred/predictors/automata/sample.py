"""The history as a learner reads it: each distinct sentence once, with its count."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from upred.kernels.arrays import Floats, Indices

NO_RESET = -1


class Observations(NamedTuple):
    """Symbols, and how many symbols of the history each stands for.

    The `reset` symbol returns every automaton to state 0, which is what lets sentences be
    reordered and counted. With `NO_RESET` the symbols are the history itself.
    """

    symbols: Indices
    repeats: Floats
    reset: int

    @classmethod
    def of(cls, history: Indices, reset: int) -> Observations:
        """The distinct sentences in order of first appearance, then the unfinished one."""
        cuts = (np.flatnonzero(history == reset) + 1) * history.itemsize
        raw = history.tobytes()
        sentences = Counter(raw[i:j] for i, j in pairwise([0, *cuts.tolist(), len(raw)]))
        lengths = np.fromiter(map(len, sentences), np.int64) // history.itemsize
        repeats = np.fromiter(sentences.values(), np.float64).repeat(lengths)
        return cls(np.frombuffer(bytearray().join(sentences), np.int32), repeats, reset)

    def part(self, start: int, stop: int) -> Observations:
        """The symbols between two positions."""
        return Observations(self.symbols[start:stop], self.repeats[start:stop], self.reset)


def batches(history: Indices, reset: int, length: int) -> list[Observations]:
    """The history in runs of about this length, each cut after a reset if one is near."""
    count = max(1, len(history) // length)
    cuts = np.arange(1, count) * len(history) // count
    ends = np.append(np.flatnonzero(history == reset) + 1, len(history))
    nearest = ends[ends.searchsorted(cuts)]
    cuts = np.where(nearest - cuts < length // 2, nearest, cuts)
    return [Observations.of(run, reset) for run in np.split(history, cuts)]
