"""The Bayesian mixture of every short program of the real-time machine."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upred.core.alphabet import AlphabetLike
from upred.core.bounds import Bound, Guarantee, RunBound
from upred.core.hypotheses import Hypothesis
from upred.core.interrupts import interrupt_deferred
from upred.core.model import Model
from upred.core.state import Parameter, Predictor
from upred.descriptions import ContextTree, Description, Device, Key, Machine, Rule
from upred.kernels.arrays import Floats, Indices, Offsets
from upred.kernels.estimators import escape_bits
from upred.predictors.classes import Classes
from upred.programs.realtime import listing, prior
from upred.programs.realtime.machine import MAX_SYMBOLS, NO_SYMBOL
from upred.programs.realtime.population import LAGGING_BITS, Population

SAFETY_BITS = 40
"""A program is dropped once no parameters could bring it within this many bits of the leader."""

FULL_UNTIL = 2048
"""Up to this many symbols, the work cap drops nothing."""

SPARED_UNTIL = 1 << 16
"""Up to here it spares a small program for sentences whose every context rules something out."""

DEEPEST_STACK = 1 << 16
_CORE_MARGIN = 8  # the work cap never drops a program this many bits shorter than `max_bits`
_LEADERS = 64  # nor these many of the best
_STEPS_PER_BLOCK = 1 << 22


def next_review(time: int) -> int:
    """When the population is next pruned: at 4, 8, 12, 16, 24, 32, 48, 64, … symbols."""
    stride = min(max(4, 1 << max(time.bit_length() - 2, 0)), DEEPEST_STACK)
    return (time // stride + 1) * stride


def default_bits(symbols: int) -> int:
    """The length up to which programs on so many symbols are enumerated by default."""
    return 20 - (symbols > 4) - (symbols > 8)


class PopulationModel(Predictor):
    """A population of programs, pruned at fixed times. The empty program is never dropped."""

    _STATE: tuple[str, ...] = ("_population",)
    _population: Population

    @property
    def _block_size(self) -> int:  # type: ignore[override]
        time = self._population.time
        by_work = max(32, _STEPS_PER_BLOCK // (len(self._population) + 16))
        return min(by_work, next_review(time) - time) if time < 16 else by_work

    def _predict(self) -> Floats:
        return self._population.predict()

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        done = 0
        while done < len(indices):
            review = next_review(self._population.time)
            part = slice(done, done + review - self._population.time)
            rows = None if predictions is None else predictions[part]
            self._population.feed(indices[part], costs[part], rows)
            if self._population.time == review:
                self._review()
            done = part.stop

    def _review(self) -> None:
        population = self._population
        logs = population.log_weights()
        unwanted = population.redundant() | population.fitting_below(logs.max() - SAFETY_BITS)
        if population.time > DEEPEST_STACK:
            unwanted |= population.stack_depths() > DEEPEST_STACK
        logs[unwanted] = -math.inf
        if len(logs) > _LEADERS:
            trailing = logs < np.partition(logs, -_LEADERS)[-_LEADERS]
            unwanted |= trailing & ~self._safe_from_cap()
        population.drop(unwanted & ~population.is_fallback())

    def _safe_from_cap(self) -> NDArray[np.bool_]:
        """Which members the work cap leaves alone now, beside the leaders."""
        return np.zeros(len(self._population.members), np.bool_)

    def try_indices(
        self, indices: Indices, offsets: Offsets, predictions: Floats | None = None
    ) -> Floats:
        mark = self.begin_trial()  # a copy, so it can be returned to many times

        @contextmanager
        def trial() -> Iterator[None]:
            try:
                yield
            finally:
                with interrupt_deferred():
                    self.end_trial(mark)

        return self._try_each(trial, indices, offsets, predictions)

    def _names(self) -> Sequence[Hashable]:
        return self.alphabet.symbols

    def _explain(self, k: int) -> list[Hypothesis]:
        population = self._population
        logs = population.log_weights()
        posteriors = np.exp2(logs - np.logaddexp2.reduce(logs))
        best = np.argsort(-logs, kind="stable")[: min(k, population.members["alive"].sum())]
        names, history = self._names(), population.history
        return [
            listing.hypothesis(population.program(index), names, float(posteriors[index]), history)
            for index in best
        ]


class Programs(PopulationModel):
    """Every program of at most `max_bits`, weighted by 2^-bits times its likelihood.

    Each further bit costs about 1.7 times the time and memory. The default, 20 on up to 4 symbols,
    19 on up to 8 and 18 on more, keeps 2,000 symbols of noise within 3 s. On more than 16 symbols,
    programs tell only the first 15 to occur apart.
    """

    max_bits = Parameter[float]()
    _STATE = "_population", "_classes"

    def __init__(self, alphabet: AlphabetLike, max_bits: float | None = None) -> None:
        super().__init__(alphabet)
        if max_bits is None:
            max_bits = default_bits(len(self.alphabet))
        if not isinstance(max_bits, int | float) or not 5 <= max_bits <= 26:
            raise ValueError(f"max_bits must be a number from 5 to 26, not {max_bits!r}")
        self.max_bits = max_bits
        self._reset()

    def bound(self, source: Model, n: int) -> Bound:
        """Past the work cap, a deterministic source's one run can decide it."""
        bound = super().bound(source, n)
        if bound.bits is None and n > FULL_UNTIL and is_described_as_certain(source):
            bits, reason = super().bound(source, FULL_UNTIL)
            if bits is not None and self.code_length(list(source.sample(n))) <= bits[-1]:
                return RunBound(np.full(n, bits[-1]), f"{reason}, checked on the one sequence")
        return bound

    def guarantees(self) -> list[Guarantee]:
        """The guarantee against the surviving program of the highest weight."""
        if not self.seen or self._classes is not None:
            return []
        logs = self._population.log_weights()
        best = int(logs.argmax())
        size, fit = self._population.members["bits"][best], self._population.best_fit(best)
        regret = fit - logs.item(best) + LAGGING_BITS
        return [Guarantee("surviving program", f"{size:.1f} bits long", 0.0 - fit, regret)]

    def _reset(self) -> None:
        size = len(self.alphabet)
        end = self.alphabet.end_index if size <= MAX_SYMBOLS else NO_SYMBOL
        headers = prior.headers(min(size, MAX_SYMBOLS), end, self.max_bits)
        self._population = Population(headers, self.max_bits)
        self._classes = Classes(size, MAX_SYMBOLS) if size > MAX_SYMBOLS else None

    def _predict(self) -> Floats:
        prediction = super()._predict()
        return prediction if self._classes is None else self._classes.spread(prediction)

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        if self._classes is None:
            super()._feed(indices, costs, predictions)
        else:
            self._classes = self._classes.feed(super()._feed, indices, costs, predictions)

    def _names(self) -> Sequence[Hashable]:
        if self._classes is None:
            return self.alphabet.symbols
        named = [self.alphabet.symbols[index] for index in self._classes.named]
        return named + [...] * (MAX_SYMBOLS - len(named))

    def _safe_from_cap(self) -> NDArray[np.bool_]:
        members, time = self._population.members, self._population.time
        safe: NDArray[np.bool_] = members["bits"] <= self._kept_bits(time)
        if time <= SPARED_UNTIL and self.alphabet.end is not None:
            restarts = members["separator"] == self.alphabet.end_index
            small = restarts & _is_small(members["states"], members["devices"], members["last"])
            safe |= self._population.selective(small & members["alive"] & ~safe)
        return safe

    def _is_spared(self, source: Machine, n: int) -> bool:
        """Whether `_safe_from_cap` marks this program's member up to n, however long it is."""
        restarts = source.separator is not None and source.separator == self.alphabet.end
        small = restarts and _is_small(source.states, len(source.memory), source.last)
        return small and max(source.supports) < len(self.alphabet) and n <= SPARED_UNTIL

    def _kept_bits(self, time: int) -> float:
        """The length up to which all programs are safe from the work cap at this time."""
        doublings = (time // FULL_UNTIL).bit_length()
        return self.max_bits - min(2 * doublings, _CORE_MARGIN)

    def _bound(self, description: Description, n: int) -> Bound | None:
        source = _as_machine(description)
        if source is None:
            return None
        if len(self.alphabet) > MAX_SYMBOLS:
            return Bound(None, f"Programs tells at most {MAX_SYMBOLS} symbols apart")
        bits = listing.description_bits(source, self.alphabet)
        if bits + 1e-9 > self.max_bits:
            length = f" of {bits:.1f} bits" if bits < math.inf else ""
            return Bound(None, f"the source's program{length} is not among those enumerated")
        stacked = Device.STACK in source.memory and n > DEEPEST_STACK
        if stacked or (bits + 1e-9 > self._kept_bits(n - 1) and not self._is_spared(source, n)):
            reason = f"the work cap may drop the source's program of {bits:.1f} bits before {n:,}"
            return Bound(None, reason)
        size = len(self.alphabet)
        # What is lost in the rare event that safe pruning drops the program. It is taken at its
        # worst for any n that fits in memory, so that a constant B stays constant.
        worst = 2.0**32 * math.log2(size) + 2.0**12
        total = bits + escape_bits(source.supports, size, n) + 2.0**-SAFETY_BITS * worst
        learned = sum(support > 1 for support in source.supports)
        plus = f" and {learned} learned distribution{'s' * (learned > 1)}" * (learned > 0)
        return RunBound(total, f"a program of {bits:.1f} bits{plus}")


def _is_small(states: Any, devices: Any, last: Any) -> Any:
    """Whether a program has one device, and beside it two states or else the last symbol.

    There are few enough of these for the work cap to spare those that fit a language.
    """
    return (devices == 1) & (states + last <= 2)


def is_described_as_certain(source: Model) -> bool:
    """Whether the source is a program that has one possible symbol in each context."""
    return any(isinstance(d, Machine) and max(d.supports) == 1 for d in source.describe())


def _as_machine(description: Description) -> Machine | None:
    if isinstance(description, ContextTree) and description.depth <= 1:
        start = [1] * description.depth  # the first symbol has a context of its own
        last = description.depth == 1
        return Machine({(0,): Rule(0)}, (*description.supports, *start), key=Key.NOTHING, last=last)
    return description if isinstance(description, Machine) else None
