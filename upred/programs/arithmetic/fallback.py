"""A distribution on all the integers that follows the size and differences of recent terms."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import pairwise
from math import inf, log2
from random import Random
from typing import NamedTuple

from flint import fmpz

from upred.programs.arithmetic.formula import Terms

_MEMORY = 24  # terms that may be repeated; this and the rest are round values, not tuned
_RECENT_ERRORS = 4
_FORGETTING = 0.85
_WORST_LOSS = 8  # the most bits that a part loses to the best one on a single term
_GUESSES = 7
_TALLIES = 3
_PARTS = _GUESSES + _TALLIES + 1  # the last is uniform over the recent range


def log_sum(logs: Iterable[float]) -> float:
    """log2 of the sum of some numbers, from their log2."""
    top = max(logs := list(logs))
    return top + log2(sum(2 ** (x - top) for x in logs))


def _scaled(x: int, top: int, bottom: int) -> int:
    """x·top/bottom rounded down, or x if that is undefined. Python divides long numbers slowly."""
    return int(fmpz(x) * top // bottom) if bottom else x


class _Guess(NamedTuple):
    """A distribution in which the errors of size m or more have a mass of scale/(scale + m)."""

    centre: int = 0
    scale: int = 2
    errors: Terms = ()

    def log_mass(self, term: int) -> float:
        size = self.scale + abs(term - self.centre)
        return log2(self.scale) - log2(size) - log2(size + 1) - (term != self.centre)

    def sample(self, random: Random) -> int:
        whole = 1 << (self.scale.bit_length() + 64)
        size = _scaled(self.scale, whole, random.randint(1, whole)) - self.scale
        return self.centre + random.choice((-size, size))

    def after(self, term: int, centre: int, largest: int) -> _Guess:
        """The next guess. Its scale is the mean recent error, or more if the terms grow fast."""
        errors = (*self.errors, abs(term - self.centre))[-_RECENT_ERRORS:]
        scale = sum(errors) // len(errors)
        if 0 < 3 * largest < 2 * abs(term):
            scale = max(scale, _scaled(errors[-1], abs(term), largest))
        return _Guess(centre, max(1, scale), errors)


def _centres(recent: Terms) -> list[int]:
    d, c, b, a = (0, 0, 0, *recent)[-4:]
    geometric = _scaled(a, a, b)
    steady_growth = _scaled(geometric, geometric * c, a * b)
    return [0, a, 2 * a - b, 3 * (a - b) + c, 2 * b - d, geometric, steady_growth]


class Fallback:
    """A mixture of heavy-tailed distributions around simple guesses, and of recent terms and steps.

    Each part's weight follows its recent success. It never changes: `after` makes the next one.
    """

    def __init__(self) -> None:
        self.bits = 0.0
        """The code length of the terms so far."""
        self._recent: Terms = ()
        self._guesses = [_Guess()] * _GUESSES
        self._log_weights = [-log2(_PARTS)] * _PARTS

    def after(self, term: int) -> Fallback:
        """The distribution once this term has been read."""
        masses, new = self._log_masses(term), Fallback()
        pairs, floor = list(zip(self._log_weights, masses, strict=True)), max(masses) - _WORST_LOSS
        scores = [_FORGETTING * weight + max(mass, floor) for weight, mass in pairs]
        total, largest = log_sum(scores), max(map(abs, self._recent), default=0)
        recent = (*self._recent, term)[-_MEMORY:]
        guesses = zip(self._guesses, _centres(recent), strict=True)
        vars(new).update(
            bits=self.bits - log_sum(map(sum, pairs)),
            _recent=recent,
            _guesses=[guess.after(term, centre, largest) for guess, centre in guesses],
            _log_weights=[score - total for score in scores],
        )
        return new

    def log_probability(self, term: int) -> float:
        """log2 of the probability that this term is next."""
        return log_sum(map(sum, zip(self._log_weights, self._log_masses(term), strict=True)))

    def candidates(self, count: int) -> set[int]:
        """At least so many likely terms: the recent ones, and those near a guess."""
        near = {guess.centre + step for guess in self._guesses for step in range(-count, count + 1)}
        return near.union(*self._tallies)

    def sample(self, random: Random) -> int:
        """Draw a next term."""
        (part,) = random.choices(range(_PARTS), [2**weight for weight in self._log_weights])
        if part < _GUESSES:
            return self._guesses[part].sample(random)
        if part == _PARTS - 1:
            return random.randint(*self._range)
        return random.choice(list(self._tallies[part - _GUESSES].elements()))

    @cached_property
    def _tallies(self) -> list[Counter[int]]:
        """Counts of the recent terms, of those that followed the last one, and of recent steps."""
        recent = self._recent or (0,)
        last, pairs = recent[-1], list(pairwise(recent))
        followers = [b for a, b in pairs if a == last] * (len(recent) // 2)
        steps = [last + b - a for a, b in pairs] or [last]
        return [Counter(recent), Counter([*recent, *followers]), Counter(steps)]

    @cached_property
    def _range(self) -> tuple[int, int]:
        """From 0 or the least recent term to the greatest, with the room that a new one needs."""
        low, high = min((0, *self._recent)), max((0, *self._recent))
        count = max(1, len(self._recent))
        return low + low // count, high + high // count + (count < 3) * 9

    def _log_masses(self, term: int) -> list[float]:
        shares = (tally.get(term, 0) / tally.total() for tally in self._tallies)
        low, high = self._range
        return [
            *(guess.log_mass(term) for guess in self._guesses),
            *(log2(share) if share else -inf for share in shares),
            -log2(high - low + 1) if low <= term <= high else -inf,
        ]


@lru_cache(maxsize=1 << 12)
def _after(terms: Terms) -> Fallback:
    return _after(terms[:-1]).after(terms[-1]) if terms else Fallback()


def literal_bits(terms: Terms) -> float:
    """The length of a few terms that a formula spells out, such as its initial values."""
    return _after(terms).bits
