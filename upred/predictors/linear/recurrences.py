"""Every linear recurrence modulo m: shift registers, congruential generators and counting."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from upred.core import patterns
from upred.core.alphabet import Alphabet, AlphabetLike, Symbol
from upred.core.bounds import Bound, RunBound
from upred.core.hypotheses import Hypothesis
from upred.core.slots import Slot
from upred.core.state import Parameter
from upred.descriptions import Description, ModularRecurrence
from upred.kernels.arrays import Floats, Indices, IntArray
from upred.predictors.linear import cosets
from upred.predictors.linear.base import UNNAMED, RuleMixture, leading, order_bits, recurrence_text

LARGEST_MODULUS = 1 << 17
"""It takes in the prime 65,537, and keeps a prediction under a millisecond."""

_STATE_BITS, _LEAST_ORDERS = 64, 16  # the orders reach 64 modulo 2, and at least 16
_MOST_SLOTS = 256  # an open alphabet needs a model for each modulus that it may turn out to have
_NO_RESIDUE = -2
_WHOLE = re.compile(r"-?[0-9]{1,18}")


class Residues(NamedTuple):
    """A way to read symbols as residues. Without `residues`, each is the number that it says."""

    modulus: int
    residues: tuple[int, ...] | None = None


def numberings(alphabet: Alphabet) -> list[Residues]:
    """The symbols counted in their own order and in the alphabet's, and at their face value.

    The end of a sentence has no residue. Slots are read at face value, unless there are only two.
    """
    symbols = [symbol for symbol in alphabet if symbol != alphabet.end]
    if not 2 <= len(symbols) <= LARGEST_MODULUS:
        return []
    named = [symbol for symbol in symbols if not isinstance(symbol, Slot)]
    numbers = _numbers(named)
    least = 1 + max(numbers, default=1) if numbers is not None and min([0, *numbers]) == 0 else 0
    if len(named) < len(symbols) > 2:
        sizes = range(max(least, len(alphabet) // 2), len(symbols) + 1)
        return [Residues(size) for size in sizes if least and len(symbols) <= _MOST_SLOTS]
    orders = [symbols]
    if numbers is not None and len(symbols) > 2:
        orders.append([symbols[i] for i in np.argsort(numbers, kind="stable")])
    elif len(symbols) > 3 and all(isinstance(symbol, str) for symbol in symbols):
        orders.append(sorted(symbols, key=str))
    found = [_counted(order, alphabet) for order in orders]
    if len(symbols) < least <= min(2 * len(symbols), LARGEST_MODULUS):
        found.append(Residues(least))  # some residues never occur, such as 0 among the powers
    return list(dict.fromkeys(found[::-1]))


def _counted(order: Sequence[Symbol], alphabet: Alphabet) -> Residues:
    residues = np.full(len(alphabet), _NO_RESIDUE)
    residues[alphabet.encode(order)] = np.arange(len(order))
    return Residues(len(order), tuple(residues.tolist()))


def _numbers(symbols: Sequence[Symbol]) -> list[int] | None:
    """The integer that each symbol is or spells, if all do."""
    if all(_WHOLE.fullmatch(str(symbol)) for symbol in symbols):
        return [int(str(symbol)) for symbol in symbols]
    return None


class Recurrences(RuleMixture):
    """The mixture of every x(n) = c₁·x(n−1) + … + c_d·x(n−d) + c₀ modulo m, from every start."""

    numbering = Parameter[Residues]()
    _STATE = "_codes", "_refuted", "_cosets", "_rule", "_window", "_count"

    def __init__(self, alphabet: AlphabetLike, numbering: Residues) -> None:
        super().__init__(alphabet)
        self.numbering = numbering
        self._modulus = numbering.modulus
        self._orders = max(_LEAST_ORDERS, _STATE_BITS // (self._modulus - 1).bit_length())
        self._reset()

    def __repr__(self) -> str:
        return f"Recurrences({self.alphabet!r}, modulo {self._modulus})"

    def _reset(self) -> None:
        super()._reset()
        codes = self.numbering.residues or [
            UNNAMED if isinstance(symbol, Slot) else self._code(index, symbol)
            for index, symbol in enumerate(self.alphabet)
        ]
        self._codes = np.array(codes, np.int32)
        prior = np.array([-order_bits(order) for order in range(1, self._orders + 1)])
        self._cosets: cosets.Cosets | None = cosets.all_recurrences(self._modulus, prior)
        self._count = 0
        # Once settled: the shortest recurrence, and the residues that it looks back on.
        self._rule: IntArray = np.empty(0, np.int64)
        self._window: IntArray = np.empty(0, np.int64)

    def _code(self, index: int, symbol: Symbol) -> int:
        (number,) = _numbers([symbol]) or [_NO_RESIDUE]
        return number if 0 <= number < self._modulus else _NO_RESIDUE

    def _masses(self) -> Floats:
        residues = np.zeros(self._modulus)
        if self._cosets is None:
            residues[self._expected(self._window)] = 1
        else:
            cosets.add_predictions(self._cosets, residues)
        return self._by_index(residues)

    def _observe(self, code: int) -> bool:
        if self._cosets is None:
            expected = self._expected(self._window).item()
            self._window = np.append(self._window[1:], code)
            return bool(code == expected)
        if code != _NO_RESIDUE:
            cosets.observe(self._cosets, code, self._count)
            self._count += 1
        if code == _NO_RESIDUE or self._cosets.log_weights.max() == -math.inf:
            self._cosets = None
            return False
        if self._count == 2 * self._orders + 1:  # the recurrences that are left agree for ever
            self._rule = self._shortest()
            self._window = self._cosets.window[len(self._rule) - 1 : 0 : -1].astype(np.int64)
            self._cosets = None
        return True

    def _follow(self, indices: Indices) -> int:
        if self._cosets is not None:
            return 0
        codes = self._codes[indices]
        residues = np.concatenate([self._window, codes])
        count = leading(self._expected(residues[:-1]) == codes)
        self._window = residues[count : count + len(self._window)].copy()
        return count

    def _expected(self, residues: IntArray) -> IntArray:
        """What the settled rule puts after each of its windows in these residues."""
        sums: IntArray = np.convolve(residues, self._rule[1:], "valid") + self._rule[0]
        return sums % self._modulus

    def _shortest(self) -> IntArray:
        """The constant and the coefficients of a fitting recurrence of the lowest order."""
        if self._cosets is None:
            return self._rule
        order = 1 + int(np.argmax(self._cosets.log_weights > -math.inf))
        return self._cosets.rows[cosets.first_row(order), : order + 1].astype(np.int64)

    def _bits(self, order: int) -> float:
        return order_bits(order) + (2 * order + 1) * math.log2(self._modulus)

    def _best_rule(self) -> Hypothesis | None:
        rule, share = self._shortest().tolist(), 1.0
        order = len(rule) - 1
        if self._cosets is not None:
            logs, steps, centres = (
                self._cosets.log_weights,
                self._cosets.steps,
                self._cosets.centres,
            )
            if steps[order - 1] < self._modulus:
                return None
            agreeing = (steps == self._modulus) & (centres == centres[order - 1])
            share = min(1.0, np.exp2(logs - np.logaddexp2.reduce(logs))[agreeing].sum().item())
        signed = [-1 if c == self._modulus - 1 > 1 else c for c in rule]
        lines = [f"{recurrence_text('x', signed)} mod {self._modulus}"]
        history = self._kept_history.read(0, self.seen)
        if period := patterns.period(history, len(history), self.alphabet.symbols):
            lines.insert(0, period)
        return Hypothesis("\n".join(lines + self._legend()), self._bits(order), share)

    def _legend(self) -> list[str]:
        """Which symbols the residues stand for, unless each says its own."""
        counted = [index for index in np.argsort(self._codes) if self._codes[index] >= 0]
        symbols = self.alphabet.symbols
        if not self.numbering.residues or all(
            str(symbols[i]) == str(self._codes[i]) for i in counted
        ):
            return []
        return [f"x counts from 0 along {patterns.spelled(counted, symbols)}"]

    def _bound(self, description: Description, n: int) -> Bound | None:
        if not isinstance(description, ModularRecurrence):
            return None
        residues = self._codes[self.alphabet.encode(description.symbols)]
        if not np.array_equal(residues, np.arange(self._modulus)):
            return Bound(None, "the model does not number its symbols as the source does")
        if (order := description.order) > self._orders:
            return Bound(None, f"recurrences modulo {self._modulus} end at order {self._orders}")
        reason = f"a recurrence of order {order} modulo {self._modulus:,}"
        return RunBound(np.full(n, self._bits(order)), reason)
