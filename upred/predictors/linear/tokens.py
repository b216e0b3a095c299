"""A mixture of rules for the next token, a numeral or a separator, read a character at a time."""

import math
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

END = ""
"""What follows the last character of a token."""

LONGEST = 64
"""An unsure rule allows no longer token, so that text without numerals soon rules it out."""

_LEAST_LOG = -500  # a weight counts as at least this, so that a product of two does not underflow


class Guess(NamedTuple):
    """A rule that fits so far, its log weight, and the token that it expects, if it is sure."""

    rule: Any
    log_weight: float
    token: str | None = None


class Tokens(NamedTuple):
    """The tokens of one kind so far, the start of the next, and the rules that fit them.

    An unsure rule spells a token: it ends with probability ½, or takes any of `choices` characters.
    """

    guesses: tuple[Guess, ...]
    choices: int
    whole: tuple[str, ...] = ()
    start: str = ""
    may_be_empty: bool = False

    def prediction(self) -> tuple[dict[str, float], float]:
        """The probability of `END` and of each expected character, and a further one for any."""
        if self._all_unsure():
            return {END: self._spelling(END)}, self._spelling("any")
        masses, spelled = {END: 0.0}, 0.0
        for guess in self.guesses:
            weight = 2 ** max(guess.log_weight, _LEAST_LOG)
            if guess.token is None:
                spelled += weight
            else:
                character = guess.token[len(self.start) : len(self.start) + 1]
                masses[character] = masses.get(character, 0.0) + weight
        masses[END] += spelled * self._spelling(END)
        return masses, spelled * self._spelling("any")

    def after(self, character: str) -> Tokens:
        """The mixture after a character, or after `END`, which leaves its guesses out of date."""
        spelling, position, kept = self._spelling(character), len(self.start), []
        if character != END and spelling and self._all_unsure():  # as in prose: no weight moves
            return self._replace(start=self.start + character)
        for rule, log_weight, token in self.guesses:
            if token is None and spelling:
                kept.append(Guess(rule, log_weight + math.log2(spelling)))
            elif token is not None and token[position : position + 1] == character:
                kept.append(Guess(rule, log_weight, token))
        if character == END:
            return Tokens(tuple(kept), self.choices, (*self.whole, self.start))
        return self._replace(start=self.start + character).guessing(kept)

    def guessing(self, guesses: list[Guess]) -> Tokens:
        """The same tokens with these guesses, whose weights are made to sum to 1."""
        total = float(np.logaddexp2.reduce([guess.log_weight for guess in guesses]))
        scaled = (Guess(rule, log_weight - total, token) for rule, log_weight, token in guesses)
        return self._replace(guesses=tuple(scaled))

    def _all_unsure(self) -> bool:
        return not any(map(attrgetter("token"), self.guesses))

    def _spelling(self, character: str) -> float:
        """The probability that an unsure rule gives to a character, or to `END`."""
        end = 1.0 if len(self.start) >= LONGEST else 0.5 if self.start or self.may_be_empty else 0.0
        return end if character == END else (1 - end) / self.choices


def spelling_bits(token: str, choices: int) -> float:
    """The most that a token costs an unsure rule, if it is not one that may be empty."""
    return len(token) * math.log2(2 * choices)
