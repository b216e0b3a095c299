"""A fixed sequence, seen through noise whose rate is learned."""

from dataclasses import dataclass

import numpy as np

from upred.core import patterns
from upred.core.alphabet import Alphabet
from upred.core.hypotheses import Hypothesis
from upred.core.state import BuiltInModel
from upred.kernels.arrays import Floats, Indices
from upred.programs.realtime.deterministic import DeterministicProgram

# The rate has a beta prior, with most of its weight below 10%.
_PRIOR_FLIPS, _PRIOR_LENGTH = 0.25, 4.0
_TELLING = 512  # patterns that agree on so many symbols are taken for one


@dataclass(frozen=True, eq=False)
class Pattern:
    """A deterministic sequence: what a program prints, or else `symbols` over and over."""

    symbols: Indices
    bits: float
    program: DeterministicProgram | None = None

    def terms(self, n: int) -> Indices:
        """Its first n indices."""
        if self.program is None:
            return np.resize(self.symbols, n)
        return self.symbols[self.program.terms(n)]

    def is_like(self, other: Pattern) -> bool:
        """Whether the two begin alike."""
        return np.array_equal(self.terms(_TELLING), other.terms(_TELLING))

    def hypothesis(self, alphabet: Alphabet) -> Hypothesis:
        """The pattern in words."""
        if self.program is None:
            cycle = patterns.spelled(self.symbols, alphabet.symbols)
            return Hypothesis(f"period {len(self.symbols)}: {cycle}", self.bits, 1.0)
        names = [alphabet.symbols[index] for index in self.symbols]
        return self.program.hypothesis(names, _TELLING)


class NoisyPattern(BuiltInModel):
    """Predicts the pattern's next symbol, but for a chance that it is flipped to another."""

    _STATE = ("flips",)
    _block_size = 1 << 18

    def __init__(self, alphabet: Alphabet, pattern: Pattern) -> None:
        super().__init__(alphabet)
        self.pattern = pattern
        # A flip gives any other symbol of the pattern, or any other of the alphabet.
        self._noise = np.full(len(alphabet), 0.5 / len(alphabet))
        used = np.unique(pattern.symbols)
        self._noise[used] += 0.5 / len(used)
        self._clean = np.empty(0, np.int32)
        self._reset()

    def _reset(self) -> None:
        self.flips = 0

    def _predict(self) -> Floats:
        row: Floats = self._rows(self._coming(1), self._rates(np.array([self.flips])))[0]
        return row

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        clean = self._coming(len(indices))
        flipped = indices != clean
        rates = self._rates(self.flips + flipped.cumsum() - flipped)
        wrong = rates * self._noise[indices] / (1 - self._noise[clean])
        costs[:] = -np.log2(np.where(flipped, wrong, 1 - rates))
        if predictions is not None:
            predictions[:] = self._rows(clean, rates)
        self.flips += int(flipped.sum())

    def _explain(self, k: int) -> list[Hypothesis]:
        hypothesis = self.pattern.hypothesis(self.alphabet)
        if not self.flips:
            return [hypothesis]
        first, *others = hypothesis.text.split("\n")
        noise = f"with {self.flips / self.seen:.1%} noise ({self.flips:,} flipped)"
        return [hypothesis._replace(text="\n".join([f"{first}, {noise}", *others]))]

    def _coming(self, count: int) -> Indices:
        stop = self.seen + count
        if len(self._clean) < stop:
            self._clean = self.pattern.terms(2 * stop)
        return self._clean[self.seen : stop]

    def _rates(self, flips: Indices) -> Floats:
        lengths = self.seen + np.arange(len(flips))
        return np.asarray((flips + _PRIOR_FLIPS) / (lengths + _PRIOR_LENGTH))

    def _rows(self, clean: Indices, rates: Floats) -> Floats:
        rows = np.outer(rates / (1 - self._noise[clean]), self._noise)
        rows[np.arange(len(clean)), clean] = 1 - rates
        return rows
