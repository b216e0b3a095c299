"""What the mixtures of rules share: they learn, then follow one rule, until a symbol breaks it."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from upred.core.alphabet import Symbol
from upred.core.hypotheses import Hypothesis
from upred.core.slots import Slot
from upred.core.state import Predictor
from upred.kernels.arrays import Floats, Indices
from upred.kernels.numerics import surprisal

UNNAMED = -1
"""The code of an open alphabet's slot that has not been fed, and so could be any symbol."""


class RuleMixture(Predictor):
    """A mixture of deterministic rules, which reads each symbol as a number, its code.

    A symbol that no rule allows has probability 0, and from then on the prediction is uniform.
    """

    _STATE: tuple[str, ...] = "_codes", "_refuted"
    _codes: Indices

    @property
    def _block_size(self) -> int:  # type: ignore[override]
        return 1 << (24 if self._refuted else 15)

    @property
    def unseen_equally_likely(self) -> bool:  # type: ignore[override]
        return self._refuted

    @abstractmethod
    def _code(self, index: int, symbol: Symbol) -> int:
        """The code of the symbol that has come to fill a slot."""

    @abstractmethod
    def _masses(self) -> Floats:
        """The probability of each index next, but for that of codes which no index can have."""

    @abstractmethod
    def _observe(self, code: int) -> bool:
        """Learn one symbol, and return whether any rule is left."""

    @abstractmethod
    def _follow(self, indices: Indices) -> int:
        """Once the rules that are left agree for ever, learn the leading symbols that obey them.

        Returns how many those are.
        """

    @abstractmethod
    def _best_rule(self) -> Hypothesis | None:
        """The likeliest rule that is sure of what comes next, with the weight of all that agree."""

    def _explain(self, k: int) -> list[Hypothesis]:
        if self._refuted:
            return [Hypothesis("no pattern found: every symbol is as likely", 0.0, 1.0)]
        return [best] if (best := self._best_rule()) else []

    def _reset(self) -> None:
        self._refuted = False

    def _predict(self) -> Floats:
        size = len(self.alphabet)
        masses = np.zeros(size) if self._refuted else self._masses()
        total = masses.sum()
        return masses / total if total else np.full(size, 1 / size)

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        done = 0
        while done < len(indices) and not self._refuted:
            sure = slice(done, done + self._follow(indices[done:]))
            costs[sure], done = 0.0, sure.stop
            if predictions is not None:
                predictions[sure] = indices[sure, None] == np.arange(len(self.alphabet))
            if done < len(indices):
                prediction, index = self._predict(), indices.item(done)
                costs[done] = surprisal(prediction[index])
                if predictions is not None:
                    predictions[done] = prediction
                self._refuted = not self._observe(self._named(index))
                done += 1
        costs[done:] = np.log2(len(self.alphabet))
        if predictions is not None:
            predictions[done:] = 1 / len(self.alphabet)

    def _by_index(self, masses: Floats) -> Floats:
        """The masses of the codes 0, 1, … by index. Slots share those of the codes not yet met."""
        spread: Floats = masses.take(self._codes)
        if self._codes.min() < 0:
            spread[self._codes < 0] = 0
            if (slots := self._codes == UNNAMED).any():
                spread[slots] = np.delete(masses, self._codes[self._codes >= 0]).sum() / slots.sum()
        return spread

    def _named(self, index: int) -> int:
        """The code of an index that is being fed."""
        if self._codes[index] == UNNAMED:
            symbol = self._kept_history.arrivals.get(index, Slot(index))
            self._codes[index] = self._code(index, symbol)
        return self._codes.item(index)


def leading(agree: NDArray[np.bool_]) -> int:
    """How many entries are true before the first that is false."""
    return len(agree) if agree.all() else int(agree.argmin())


def order_bits(order: int) -> float:
    """The length of an order d ≥ 1 under the prior 1/(d(d + 1))."""
    return math.log2(order * (order + 1))


def recurrence_text(name: str, coefficients: Sequence[int], denominator: int = 1) -> str:
    """A recurrence as a formula, from its constant and then the coefficient of each lag."""
    from upred.programs.arithmetic.formula import linear_text, quotient_text  # slow to load

    parts = [(c, f"{name}(n−{lag})") for lag, c in enumerate(coefficients[1:], 1)]
    numerator = linear_text([*parts, (coefficients[0], "")])
    return f"{name}(n) = {quotient_text(numerator, str(denominator))}"
