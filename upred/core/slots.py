"""The slots that stand for an open alphabet's symbols: how many there are, and what they cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from upred.core.alphabet import Symbol
from upred.core.contract import IndexModel
from upred.kernels.arrays import Floats, Indices, Offsets
from upred.kernels.numerics import surprisal

_LARGEST_FULL = 256  # a larger alphabet is of words, which keep arriving: it keeps slots spare


@dataclass(frozen=True)
class Slot:
    """Stands, in a learner's alphabet, for a symbol that was not known when it was built."""

    index: int

    def __repr__(self) -> str:
        return f"⟨{self.index}⟩"


def size_for(known: int) -> int:
    """The number of slots for so many known symbols: a power of two."""
    size = 1 << max(known - 1, 1).bit_length()
    return size if known <= most_known(size) else 2 * size


def most_known(size: int) -> int:
    """How many symbols fit. Words leave a ninth of the slots, lest a new one look too rare."""
    return size if size <= _LARGEST_FULL else size - 1 - size // 9


def most_with_a_spare(size: int) -> int:
    """How many symbols fit with a slot left over."""
    return min(size - 1, most_known(size))


def escape_chance(gap: Any) -> Any:
    """P(a new symbol next), so many steps after the last. With probability ½ none ever comes."""
    return 1 / (gap + 2.0) ** 2


def slot_costs(
    learner: IndexModel, indices: Indices, known: Indices, predictions: Floats | None
) -> Floats:
    """Feed slots to the learner. A new one costs the escape: the mass of all that are spare.

    `known` counts the known symbols before each index, and after the last.
    """
    size, arrivals = len(learner.alphabet), np.flatnonzero(np.diff(known))
    if predictions is not None:
        rows = np.empty((len(indices), size))
        costs = learner.feed_indices(indices, rows)
        spare = np.arange(size) >= known[:-1, None]
        predictions[:, -1] = rows.sum(axis=1, where=spare)
        rows[spare] = 0
        predictions[:, : known[-1]], predictions[:, known[-1] : -1] = rows[:, : known[-1]], 0
        costs[arrivals] = [surprisal(escape) for escape in predictions[arrivals, -1]]
    elif learner.unseen_equally_likely:
        costs = learner.feed_indices(indices)
        costs[arrivals] -= np.log2(size - known[arrivals])
    else:
        costs, cuts = np.empty(len(indices)), [*arrivals.tolist(), len(indices)]
        costs[: cuts[0]] = learner.feed_indices(indices[: cuts[0]])
        for start, stop in pairwise(cuts):
            escape = learner.tail_mass(int(known[start]))
            costs[start:stop] = learner.feed_indices(indices[start:stop])
            costs[start] = surprisal(escape)
    return costs


def renumbered(
    indices: Indices, offsets: Offsets, known: int, new: Sequence[Symbol]
) -> tuple[Indices, dict[int, dict[Symbol, int]]]:
    """The indices with each piece's new symbols in the first spare slots, and where they come."""
    positions = np.flatnonzero(indices >= known)
    pieces = offsets.searchsorted(positions, "right") - 1
    indices = indices.copy()
    firsts: dict[int, dict[Symbol, int]] = {}
    for position, piece in zip(positions.tolist(), pieces.tolist(), strict=True):
        own, symbol = firsts.setdefault(piece, {}), new[indices[position] - known]
        indices[position] = indices[own[symbol]] if symbol in own else known + len(own)
        own.setdefault(symbol, position)
    return indices, firsts
