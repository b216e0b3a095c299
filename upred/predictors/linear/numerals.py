"""Numerals in text that follow a polynomial or a linear recurrence, with any separators.

Text is read as a heading, and then numerals and separators in turn. One mixture of rules predicts
the numerals, and another the separators, which repeat with a short period.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from upred.core.alphabet import Alphabet, AlphabetLike, Symbol
from upred.core.bounds import Bound, RunBound
from upred.core.hypotheses import Hypothesis
from upred.core.slots import Slot
from upred.core.state import Parameter
from upred.descriptions import Description, NumeralList
from upred.kernels.arrays import Floats, Indices, IntArray
from upred.predictors.linear.base import UNNAMED, RuleMixture, leading, order_bits
from upred.predictors.linear.rationals import Linear, Solution
from upred.predictors.linear.tokens import END, LONGEST, Guess, Tokens, spelling_bits

BINARY, DECIMAL, SIGNED = "01", "0123456789", "0123456789-"

HIGHEST_ORDER = 8
"""Of polynomials and recurrences. It takes in a table of n beside n³."""

LONGEST_PERIOD = 16
"""Of the separators: so many numerals may stand on a line."""

_SETTLED = 2 * max(HIGHEST_ORDER + 1, LONGEST_PERIOD) + 1  # numerals: then all rules agree for ever
_BYTES = 256  # larger alphabets are of words
_OTHER = 64  # the code of a digit or a sign is its ASCII; those of other symbols start here


def notations(alphabet: Alphabet) -> list[str]:
    """For each way of writing numerals that the alphabet may hold, the characters that it uses."""
    if not 3 <= len(alphabet) <= _BYTES:
        return []
    written = set(_written(alphabet))
    if any(isinstance(symbol, Slot) for symbol in alphabet):
        return [DECIMAL, SIGNED]
    digits = written & set(DECIMAL)
    if len(digits) < 2 or written == digits:
        return []
    if digits == set(BINARY):
        return [BINARY]
    return [DECIMAL, SIGNED] if "-" in written and written - set(SIGNED) else [DECIMAL]


def _written(alphabet: Alphabet) -> list[str]:
    """Each symbol as text. The numbers up to 255 are bytes."""
    if alphabet.symbols == tuple(range(_BYTES)):
        return list(map(chr, range(_BYTES)))
    return list(map(str, alphabet))


class _Settled(NamedTuple):
    """The one way in which the text goes on: what is written already, and how to write more."""

    text: str
    solution: Solution
    window: tuple[int, ...]  # the latest terms, newest first
    separators: tuple[str, ...]  # one period, from the next on


class Numerals(RuleMixture):
    """The mixture of lists of integers that obey a linear rule, written with these `digits`."""

    digits = Parameter[str]()
    _STATE = "_codes", "_refuted", "_numerals", "_gaps", "_settled"

    def __init__(self, alphabet: AlphabetLike, digits: str) -> None:
        super().__init__(alphabet)
        self.digits = digits
        self._base = len(digits.rstrip("-"))
        self._digit_codes = np.array(list(digits.encode()))
        self._reset()

    def _reset(self) -> None:
        super()._reset()
        self._codes = np.full(len(self.alphabet), UNNAMED, np.int32)
        for index, text in enumerate(_written(self.alphabet)):
            if not isinstance(self.alphabet.symbols[index], Slot):
                self._codes[index] = self._code(index, text)
        orders = range(1, HIGHEST_ORDER + 1)
        rules = [Linear(order, polynomial) for order in orders for polynomial in (True, False)]
        periods = [Guess(period, -order_bits(period)) for period in range(1, LONGEST_PERIOD + 1)]
        others = int((~np.isin(self._codes, self._digit_codes)).sum())
        self._numerals = Tokens((), len(self.digits)).guessing([Guess(r, -r.bits) for r in rules])
        self._gaps = Tokens((), others, may_be_empty=True).guessing(periods)
        self._settled: _Settled | None = None

    def _code(self, index: int, symbol: Symbol) -> int:
        text = str(symbol)
        is_digit = len(text) == 1 and text in self.digits and ord(text) not in self._codes
        return ord(text) if is_digit else _OTHER + index

    def _masses(self) -> Floats:
        masses = np.zeros(_OTHER + len(self.alphabet))
        if self._settled is not None:
            masses[ord(self._coming(1)[0])] = 1
            return self._by_index(masses)
        share = 1.0
        for tokens in (self._numerals, self._gaps)[:: 1 if self._numerals.start else -1]:
            expected, spelled = tokens.prediction()
            codes = self._digit_codes if tokens is self._numerals else self._others()
            masses[codes] = share * spelled
            for character in expected.keys() - {END}:
                masses[ord(character)] += share * expected[character]
            share *= expected[END]
        return self._by_index(masses)

    def _others(self) -> IntArray:
        """The codes that symbols other than digits have, or may come to have."""
        return _OTHER + np.flatnonzero((self._codes >= _OTHER) | (self._codes == UNNAMED))

    def _observe(self, code: int) -> bool:
        character = chr(code)
        if self._settled is not None:
            text = self._coming(1)
            self._settled = self._settled._replace(text=text[1:])
            return text[0] == character
        if code < _OTHER:
            if not self._numerals.start:
                self._gaps = _next_gap(self._gaps.after(END))
            self._numerals = self._numerals.after(character)
        else:
            if self._numerals.start:
                self._numerals = self._next_numeral(self._numerals.after(END))
            self._gaps = self._gaps.after(character)
        if not (self._numerals.guesses and self._gaps.guesses):
            return False
        if len(self._numerals.whole) == _SETTLED:
            self._settle()
        return True

    def _next_numeral(self, numerals: Tokens) -> Tokens:
        """The rules that fit a numeral which has just ended, with what they expect next."""
        if not numerals.whole[-1].removeprefix("-").isdigit():
            return numerals.guessing([])
        terms, guesses = self._terms(numerals), []
        for rule, log_weight, _ in numerals.guesses:
            if solution := rule.solve(terms):
                term = solution.value(rule.features(terms))
                token = self._write(term, numerals) if solution.sure else None
                guesses.append(Guess(rule, log_weight, token))
        return numerals.guessing(guesses)

    def _terms(self, numerals: Tokens) -> list[int]:
        from flint import fmpz  # Python refuses to read or write a long decimal numeral

        return [int(fmpz(text)) if self._base == 10 else int(text, 2) for text in numerals.whole]

    def _write(self, term: int, numerals: Tokens) -> str:
        """The term as a numeral, as wide as the first of the list if that starts with a zero."""
        from flint import fmpz

        width = len(first) if (first := numerals.whole[0])[0] == "0" else 0
        return str(fmpz(term).str(self._base)).zfill(width)

    def _settle(self) -> None:
        """Keep the shortest period and recurrence, which for a polynomial has its degree."""
        order = self._numerals.guesses[0].rule.order
        period, _, separator = self._gaps.guesses[0]
        terms = self._terms(self._numerals)
        solution = Linear(order, False).solve(terms)
        assert solution is not None and separator is not None
        separators = (*self._gaps.whole, separator)[-period:]
        self._settled = _Settled(separator[1:], solution, tuple(terms[::-1][:order]), separators)

    def _coming(self, count: int) -> str:
        """The settled text, of which at least so many characters."""
        assert self._settled is not None
        text, solution, window, separators = self._settled
        pieces, length = [text], len(text)
        while length < count:
            window = solution.value((1, *window)), *window[:-1]
            pieces.append(self._write(window[0], self._numerals) + separators[0])
            separators, length = (*separators[1:], separators[0]), length + len(pieces[-1])
        self._settled = _Settled("".join(pieces), solution, window, separators)
        return self._settled.text

    def _follow(self, indices: Indices) -> int:
        if self._settled is None:
            return 0
        text = self._coming(len(indices))
        codes = np.frombuffer(text[: len(indices)].encode("utf-32-le"), np.int32)
        count = leading(codes == self._codes[indices])
        self._settled = self._settled._replace(text=text[count:])
        return count

    def _best_rule(self) -> Hypothesis | None:
        sure = [guess for guess in self._numerals.guesses if guess.token is not None]
        if not sure:
            return None
        rule, _, token = max(sure, key=lambda guess: guess.log_weight)
        share = sum(2**guess.log_weight for guess in sure if guess.token == token)
        formula = rule.text(rule.solve(self._terms(self._numerals)))
        text = f"{formula}\nwritten as {'binary ' * (self._base == 2)}numerals"
        return Hypothesis(text, self._bits(rule, self._numerals.whole), min(1.0, share))

    def _bits(self, rule: Linear, numerals: Sequence[str]) -> float:
        """The length of a rule, and of the numerals that it may have to spell."""
        spelled = numerals[: rule.most_unsure]
        return rule.bits + sum(spelling_bits(numeral, len(self.digits)) for numeral in spelled)

    def _bound(self, description: Description, n: int) -> Bound | None:
        if not isinstance(description, NumeralList) or self._base != 10:
            return None
        rule, separator = Linear(description.order, description.polynomial), description.separator
        numerals = description.first[: rule.most_unsure]
        if rule.order > HIGHEST_ORDER or max(map(len, [separator, *numerals])) > LONGEST:
            limits = f"order {HIGHEST_ORDER}, and first terms and separators of {LONGEST} symbols"
            return Bound(None, f"lists of numerals are covered up to {limits}")
        written = self._codes[self.alphabet.encode(list(description.digits))]
        if written.tolist() != list(description.digits.encode()) or set(separator) & set(
            self.digits
        ):
            return Bound(None, "the model does not tell the source's numerals from its separator")
        gaps = 1 + order_bits(1) + spelling_bits(separator, self._gaps.choices)
        kind = "polynomial of degree" if rule.polynomial else "recurrence of order"
        reason = f"a {kind} {rule.order}, written as numerals"
        return RunBound(np.full(n, self._bits(rule, numerals) + gaps), reason)


def _next_gap(gaps: Tokens) -> Tokens:
    """What each period expects after a separator that has just ended. The heading is no part."""
    past = gaps.whole[1:]
    guesses = [
        Guess(k, weight, past[-k] if k <= len(past) else None) for k, weight, _ in gaps.guesses
    ]
    return gaps.guessing(guesses)
