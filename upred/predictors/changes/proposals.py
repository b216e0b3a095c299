"""A proposal is a model that is started in the past, and judged by what it would have saved."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from upred.core.alphabet import Alphabet
from upred.core.history import History
from upred.core.model import Model
from upred.kernels.arrays import Floats, Indices
from upred.programs.realtime.machine import MAX_SYMBOLS

type Span = tuple[int, int]

HORIZON = 1024
"""How many of the latest symbols a proposal is judged on."""

MARGIN = 6.0
"""The bits that a proposal must save before it counts as evidence of a change."""

_LATEST = 32  # symbols
_MOSTLY = 0.85  # a share of the symbols
_SURE = 0.1  # bits for one of them
_SETTLED = 2.0  # bits for them all, below which nothing is left to find


class Plan(NamedTuple):
    """Where a model starts, how many patterns take turns in it, and what it reads beforehand."""

    start: int
    turns: int = 1
    primer: Span = (0, 0)


class Proposal(NamedTuple):
    """A model that has been fed the history from its start on, and the bits that it saved there."""

    model: Model
    plan: Plan
    saving: float
    late_saving: float  # over the second half, when it had learned something

    @property
    def start(self) -> int:
        """The position of the first symbol that it was judged on."""
        return self.plan.start

    @property
    def turns(self) -> int:
        """How many patterns take turns in it."""
        return self.plan.turns

    def supersedes(self, other: Proposal) -> bool:
        """Whether this is a better model of the same kind, for the same stretch."""
        alike = type(self.model) is type(other.model) and self.start - other.start < HORIZON // 2
        return alike and self.late_saving > 0


class Past(NamedTuple):
    """What a review may read: the history up to `now`, and what its latest symbols cost."""

    alphabet: Alphabet
    now: int
    history: History
    paid: Floats

    @property
    def first(self) -> int:
        """The earliest position whose cost is known."""
        return self.now - len(self.paid)

    @property
    def position_bits(self) -> float:
        """What it costs to say where a change was."""
        return math.log2(self.now)

    @property
    def has_large_alphabet(self) -> bool:
        """Whether there are too many symbols for programs to run on them all."""
        return len(self.alphabet) > MAX_SYMBOLS

    def read(self, start: int, stop: int) -> Indices:
        """The history between two positions, as far as it goes."""
        return self.history.read(max(start, 0), min(stop, self.now))

    def since(self, start: int) -> Indices:
        """The history from this position on."""
        return self.read(start, self.now)

    def is_worth_reviewing(self) -> bool:
        """Whether the latest symbols cost anything, and are few enough for programs."""
        size = len(self.alphabet)
        if self.has_large_alphabet:  # real data is full of runs with a few other symbols among them
            stretch = self.since(self.now - 5 * _LATEST)
            counts = np.unique(stretch, return_counts=True)[1]
            closed = (counts == 1).sum() <= 1 + len(stretch) / (2 * _LATEST)
            few = closed and counts.max() < _MOSTLY * len(stretch) and common_symbols(stretch, size)
        else:
            few = any(
                common_symbols(self.since(self.now - n), size) for n in (_LATEST, 3 * _LATEST)
            )
        return bool(few) and not self.is_settled()

    def is_settled(self) -> bool:
        """Whether the latest symbols cost next to nothing."""
        return float(self.paid[-_LATEST:].sum()) <= _SETTLED

    def is_often_sure(self) -> bool:
        """Whether the model was lately sure of several symbols, and was right.

        Programs gain by ruling symbols out, and a context tree soon finds some of what they would.
        """
        return int((self.paid[-3 * _LATEST :] < _SURE).sum()) >= _LATEST // 4

    def has_few_rare_symbols(self, start: int) -> bool:
        """Whether nearly every symbol from this position on has come three times or more."""
        counts = np.unique(self.since(start), return_counts=True)[1]
        return bool(counts[counts < 3].sum() <= 2 + counts.sum() / 20)

    def has_sentences(self) -> bool:
        """Whether a sentence has ended lately."""
        return self.alphabet.end_index in self.since(self.now - _LATEST)

    def has_new_symbols(self, start: int) -> bool:
        """Whether, from this position on, many symbols have come that did not just before it."""
        before, after = self.read(start - 2 * _LATEST, start), self.read(start, start + _LATEST)
        return start > _LATEST and int(np.isin(after, before, invert=True).sum()) > _LATEST / 3

    def has_become_cheaper(self, start: int, errors: float = 3.5) -> bool:
        """Whether symbols have cost less since this position, by so many standard errors."""
        before, after = np.split(self.paid, [max(start - self.first, 0)])
        before, after = before[-8 * _LATEST :], after[len(after) // 4 :]
        if min(len(before), len(after)) < _LATEST:
            return False
        error = math.sqrt(before.var() / len(before) + after.var() / len(after))
        return bool(before.mean() - after.mean() > errors * error)

    def sentence_start(self, start: int) -> int:
        """The first start of a sentence from this position on, or the position if there is none."""
        ends = np.flatnonzero(self.since(start - 1)[:-8] == self.alphabet.end_index)
        return start + int(ends[0]) if start and len(ends) else start

    def judged(self, model: Model, plan: Plan, bits: float) -> Proposal:
        """Feed the model from its start on. It pays these bits, and for naming its start."""
        costs = model.feed_indices(self.since(plan.start))[-len(self.paid) :]
        gains = self.paid[-len(costs) :] - costs
        bits += self.position_bits * (plan.start > 0)
        saving = gains.sum() - bits * (plan.start >= self.first)
        return Proposal(model, plan, float(saving), float(gains[len(gains) // 2 :].sum()))


def best_of(proposals: Iterable[Proposal | None]) -> Proposal | None:
    """The proposal that saves most."""
    return max(filter(None, proposals), key=lambda proposal: proposal.saving, default=None)


def common_symbols(indices: Indices, size: int) -> list[int]:
    """The symbols that make up nearly all of a stretch, or none if they are too many to recur."""
    symbols, counts = np.unique(indices, return_counts=True)
    order = np.argsort(-counts, kind="stable")[: MAX_SYMBOLS - (size > MAX_SYMBOLS)]
    if 2.5 * len(order) > len(indices) or counts[order].sum() < 0.95 * len(indices):
        return []
    return sorted(symbols[order].tolist())
