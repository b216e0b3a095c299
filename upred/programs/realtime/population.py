"""A weighted population of programs: the exact Bayesian mixture of those that are in it."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.core.interrupts import interrupt_deferred
from upred.kernels.arrays import Floats, Indices, Records, grown
from upred.kernels.driver import drive
from upred.kernels.jit import direct
from upred.programs.realtime import stepping
from upred.programs.realtime.counts import row_width
from upred.programs.realtime.machine import PROGRAM, STACK, UNSET, Bytes, Cells
from upred.programs.realtime.stepping import BLOCK, HEADROOM, MEMBER, STATUS, Arena, Totals

_TABLES = "members", "cells", "rows", "stacks"
_PACK_BELOW = 0.6  # the share of members alive; packing costs about as much as 30 symbols
_TOLERANCE = 2.0**-32  # the largest share of a probability that all lagging members can hold
_LAGGING_UNTIL = 1 << 20  # symbols, so that all the tolerances together stay within the proofs
LAGGING_BITS = _LAGGING_UNTIL * math.log2(1 + _TOLERANCE)
"""The most that lagging can add to the cost of a whole sequence."""
_NO_TOTALS = Totals(2**62, np.zeros(0), np.zeros(0), np.zeros((0, 0)))
_advance, _predict = direct(stepping.advance), direct(stepping.predict)


class Program(NamedTuple):
    """A program on its own: a `PROGRAM` array of length one, and its table of rules."""

    header: Records
    rules: Cells


class Population:
    """Programs that predict together, each with weight 2^-bits times its likelihood.

    `rules` gives those that the first programs start with. A program that lacks a rule branches
    into every way of filling it in that stays within its limit of bits.
    """

    def __init__(self, headers: Records, limits: Floats | float, rules: Sequence[Cells] = ()):
        self.size = int(headers["size"][0])
        members = np.zeros(len(headers), MEMBER)
        members[list(PROGRAM.names or ())] = headers
        lengths = headers["rules"] + headers["contexts"]
        members["limit"], members["cells"] = limits, np.cumsum(lengths) - lengths
        cells = np.full(lengths.sum(), UNSET, np.int32)
        for start, table in zip(members["cells"], rules, strict=False):
            cells[start : start + len(table)] = table
        status = np.zeros(1, STATUS)
        status["members"], status["cells"] = len(members), len(cells)
        status["rows"], status["next_top"] = row_width(self.size), -math.inf
        rows, stacks = np.zeros(row_width(self.size)), np.zeros(2 * BLOCK * len(members), np.uint8)
        self._arena = Arena(members, cells, rows, stacks, np.zeros(BLOCK, np.uint8), status)
        stepping.settle(self._arena)

    def __len__(self) -> int:
        """How many members there are, without waiting for those that lag."""
        return int(self._arena.status["members"][0])

    @property
    def time(self) -> int:
        """How many symbols have been observed."""
        return int(self._arena.status["time"][0])

    @property
    def history(self) -> Bytes:
        """The symbols observed."""
        return self._arena.history[: self.time]

    @property
    def members(self) -> Records:
        """The members, among them some that have branched or been dropped: see `alive`."""
        self._catch_up(0.0)
        return self._arena.members[: len(self)]

    def log_weights(self) -> Floats:
        """log2 of each member's prior times its likelihood."""
        members = self.members
        logs = members["log_weight"] + (np.log2(members["gain"]) - HEADROOM)
        return np.where(members["alive"], logs, -math.inf)

    def fitting_below(self, log_likelihood: float) -> NDArray[np.bool_]:
        """Which members fall short of this likelihood, whatever their contexts predict."""
        fits = np.zeros(len(self.members))
        # No program fits worse than the empty one, so on noise that one settles it for them all.
        for chosen in self.is_fallback(), True:
            stepping.best_fits(self._arena, np.flatnonzero(self.members["alive"] & chosen), fits)
            if fits.min() >= log_likelihood:
                break
        return fits < log_likelihood

    def best_fit(self, index: int) -> float:
        """log2 of a member's likelihood under the distributions that suit its contexts best."""
        fits = np.zeros(len(self.members))
        stepping.best_fits(self._arena, np.array([index]), fits)
        return float(fits[index])

    def redundant(self) -> NDArray[np.bool_]:
        """Which members have all their rules, and yet leave a state or a device unused."""
        marks = np.empty(len(self.members), np.bool_)
        stepping.redundant(self._arena, marks)
        return marks

    def selective(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which of the chosen members have no context that has shown every symbol."""
        marks = chosen.copy()
        stepping.keep_selective(self._arena, marks)
        return marks

    def is_fallback(self) -> NDArray[np.bool_]:
        """Which member is the empty program, with one context."""
        marks: NDArray[np.bool_] = self.members["contexts"] == 1
        return marks

    def stack_depths(self) -> NDArray[np.int64]:
        """How deep each member's stack is."""
        members = self.members
        depths: NDArray[np.int64] = (members["value"] * (members["kind"] == STACK)).max(axis=1)
        return depths

    def program(self, index: int) -> Program:
        """A member, with the rules that it has so far."""
        header = np.zeros(1, PROGRAM)
        header[:] = self.members[index : index + 1][list(PROGRAM.names or ())]
        start = self.members["cells"][index]
        return Program(header, self._arena.cells[start : start + header["rules"][0]].copy())

    def predict(self) -> Floats:
        """The mixture's next-symbol distribution."""
        prediction = np.zeros(self.size)
        _predict(self._arena, prediction)
        if self._catch_up(prediction.min()):
            return self.predict()
        prediction /= prediction.sum()
        return prediction

    def feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        """Observe symbols, and fill in their costs and, if they are wanted, the predictions."""
        start, count = self.time, len(indices)
        if len(self._arena.history) <= start + count:
            self._arena = self._arena._replace(
                history=grown(self._arena.history, start + count + 1)
            )
        self._arena.history[start : start + count] = indices
        sums = np.zeros((0 if predictions is None else count, self.size))
        totals = Totals(start, np.zeros(count), np.zeros(count), sums)
        expected = 0.0
        if start % BLOCK + count < BLOCK:
            # A guess at the weight left for the next prediction. If too high, it costs a pass.
            expected = self._arena.status["total"].item() / (self.size + 1) ** (count + 1)
        self._run(totals, start + count, self._floor_for(expected))
        while self._catch_up(min(totals.after[-1], sums.min(initial=math.inf)), totals):
            pass
        self._arena.status["total"] = totals.after[-1]
        np.log2(np.maximum(totals.before / totals.after, 1.0), costs)
        if predictions is not None:
            np.divide(sums, totals.before[:, None], predictions)

    def drop(self, unwanted: NDArray[np.bool_]) -> None:
        """Remove these members."""
        alive = self.members["alive"]
        alive &= ~unwanted
        logs = self.members["log_weight"][alive]
        self._arena.status["top"] = top = logs.max()
        self.members["scale"][alive] = np.exp2(logs - top + HEADROOM)
        if alive.mean() < _PACK_BELOW:
            self._pack()

    def begin_trial(self) -> Arena:
        """A copy of the state, for `end_trial`. It shares the history, which only grows.

        Every step changes every program, so an undo log would soon be larger than a copy.
        """
        self._catch_up(0.0)  # once, and not in every trial
        return self._in_use(np.copy)._replace(status=self._arena.status.copy())

    def end_trial(self, saved: Arena) -> None:
        """Return to a saved state, in the arrays at hand: fresh memory is slow to touch."""
        self._grow([len(getattr(saved, name)) for name in _TABLES])
        for name in (*_TABLES, "status"):
            table = getattr(saved, name).view(np.uint8)
            getattr(self._arena, name).view(np.uint8)[: len(table)] = table

    def _floor_for(self, weight: float) -> float:
        """Members below this weight cannot together change the given one beyond the tolerance."""
        return _TOLERANCE * weight / len(self) if self.time < _LAGGING_UNTIL else 0.0

    def _catch_up(self, weight: float, totals: Totals = _NO_TOTALS) -> bool:
        """Run the lagging members that could change this weight. Returns whether there were any."""
        if self._arena.status["floor"].item() <= self._floor_for(weight):
            return False
        self._run(totals, self.time, self._floor_for(weight) / 2)  # room for their children
        return True

    def _run(self, totals: Totals, end: int, floor: float) -> None:
        with interrupt_deferred():
            self._arena.status["floor"] = floor
            drive(lambda arena: _advance(arena, totals, end), self._arena, self._make_room)

    def _make_room(self) -> Arena:
        self._grow(self._arena.status["wanted"][0])
        return self._arena

    def _grow(self, lengths: Iterable[int]) -> None:
        wanted = zip(_TABLES, lengths, strict=True)
        larger = {name: grown(getattr(self._arena, name), length) for name, length in wanted}
        self._arena = self._arena._replace(**larger)

    def _in_use(self, take: Callable[[Bytes], Bytes]) -> Arena:
        """The arena, with `take` applied to the bytes of the part of each table that is in use."""
        tables = {
            name: getattr(self._arena, name)[: self._arena.status[name][0]] for name in _TABLES
        }
        taken = {
            name: take(table.view(np.uint8)).view(table.dtype) for name, table in tables.items()
        }
        return self._arena._replace(**taken)

    def _pack(self) -> None:
        """Move the living members into new arrays."""
        old, width = self._arena, row_width(self.size)
        status = old.status.copy()
        status["members"], status["cells"], status["rows"], status["stacks"] = 0, 0, width, 0
        # Pages that stay untouched take no memory, so the arrays can have room to spare.
        tables = {
            name: np.zeros(2 * old.status[name][0], getattr(old, name).dtype) for name in _TABLES
        }
        tables["rows"][:width] = old.rows[:width]
        living = np.flatnonzero(self.members["alive"])
        self._arena = Arena(**tables, history=old.history, status=status)
        stepping.copy_members(old, living, self._arena)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_arena": self._in_use(np.asarray)}
