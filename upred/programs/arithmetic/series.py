"""Transforms of a sequence as a power series or a Dirichlet series (Bernstein and Sloane 1995)."""

import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, islice
from math import comb, factorial

from flint import fmpz

from upred.programs.arithmetic.formula import Terms, exact_quotient, power_text
from upred.programs.arithmetic.functions import divisors
from upred.programs.arithmetic.transforms import View

_LONGEST = 500  # each term costs a pass over those before it, so a sequence ends here


def _dot(left: list[int], right: list[int]) -> int:
    """The last coefficient of the product of two series."""
    return sum(map(operator.mul, left, reversed(right), strict=False))


def _binomial(sign: int, terms: Iterable[int]) -> Iterator[int]:
    row: list[int] = []
    for term in islice(terms, _LONGEST):
        row = list(accumulate(row, lambda new, old: new + sign * old, initial=term))
        yield row[-1]


def _divisor_sums(terms: Iterable[int]) -> Iterator[int]:
    seen = [0]
    for n, term in enumerate(terms, 1):
        seen.append(term)
        yield sum(seen[d] for d in divisors(n))


def _weighted_divisor_sums(exponent: int, terms: Iterable[int]) -> Iterator[int]:
    return _divisor_sums(n**exponent * x for n, x in enumerate(terms, 1))


def moebius(terms: Iterable[int]) -> Iterator[int]:
    """The sequence whose sums over the divisors of n are the terms."""
    found = [0]
    for n, term in enumerate(terms, 1):
        found.append(term - sum(found[d] for d in divisors(n) if d < n))
        yield found[-1]


def _lyndon(words: Iterable[int]) -> Iterator[int]:
    return (exact_quotient(x, n) for n, x in enumerate(moebius(words), 1))


def _necklaces(words: Iterable[int]) -> Iterator[int]:
    return _divisor_sums(_lyndon(words))


def _euler(exponents: Iterable[int]) -> Iterator[int]:
    """The coefficients of the product of (1 − x^n)^−b(n)."""
    found, sums = [1], []
    yield 1
    weighted = (n * b for n, b in enumerate(islice(exponents, _LONGEST), 1))
    for n, total in enumerate(_divisor_sums(weighted), 1):
        sums.append(total)
        found.append(_dot(sums, found) // n)
        yield found[-1]


def _inverse_euler(terms: Iterable[int]) -> Iterator[int]:
    known = list(terms)
    sums: list[int] = []
    for n in range(1, len(known)):
        sums.append(n * known[n] - _dot(sums, known[1:n]))
    return (total // n for n, total in enumerate(moebius(sums), 1))


def _doubling(undo: bool, exponents: Iterable[int]) -> Iterator[int]:
    """Turns exponents of 1 + x^n into those of 1/(1 − x^n), or back."""
    plain = [0]
    for n, x in enumerate(exponents, 1):
        half = 0 if n % 2 else plain[n // 2]
        plain.append(x + half if undo else x)
        yield x + half if undo else x - half


def _weigh(exponents: Iterable[int]) -> Iterator[int]:
    return _euler(_doubling(False, exponents))


def _power(top: int, bottom: int, terms: Iterable[int]) -> Iterator[int]:
    """A rational power of a series that starts with 1, by J. C. P. Miller's recurrence."""
    seen: list[int] = []
    found = [1]
    yield 1
    for n, term in enumerate(islice(terms, 1, _LONGEST), 1):
        seen.append(term)
        weighted = [((top + bottom) * k - bottom * n) * a for k, a in enumerate(seen, 1)]
        found.append(exact_quotient(_dot(weighted, found), bottom * n))
        yield found[-1]


def _binomial_dot(left: list[int], right: list[int]) -> int:
    """The last coefficient of the product of two exponential series."""
    return _dot([comb(len(left) - 1, k) * x for k, x in enumerate(left)], right)


def _exponential(terms: Iterable[int]) -> Iterator[int]:
    seen, found = [], [1]
    yield 1
    for term in islice(terms, _LONGEST):
        seen.append(term)
        found.append(_binomial_dot(seen, found))
        yield found[-1]


def _logarithm(terms: Terms) -> list[int]:
    found: list[int] = []
    for n in range(1, len(terms)):
        found.append(terms[n] - _binomial_dot([*found, 0], list(terms[:n])))
    return found


def _exponential_reciprocal(terms: Iterable[int]) -> Iterator[int]:
    seen: list[int] = []
    found: list[int] = []
    for term in islice(terms, _LONGEST):
        seen.append(term)
        found.append(-_binomial_dot([*found, 0], seen) if found else 1)
        yield found[-1]


def _stirling(number: Callable[[int, int], int], terms: Iterable[int]) -> Iterator[int]:
    seen = []
    for n, term in enumerate(islice(terms, _LONGEST)):
        seen.append(term)
        yield sum(int(number(n, k)) * x for k, x in enumerate(seen))


def exponential_views(terms: Terms) -> Iterator[View]:
    """Transforms of the exponential generating function, for terms that grow like factorials."""
    if len(terms) < 8 or max(map(abs, terms[-2:])) ** 2 < factorial(len(terms)):
        return
    first, second = partial(_stirling, fmpz.stirling_s1), partial(_stirling, fmpz.stirling_s2)
    yield View(2, "the Stirling transform of", first(terms), second)
    yield View(3, "the inverse Stirling transform of", second(terms), first)
    if terms[0] == 1:
        yield View(1, "the exponential transform of", _logarithm(terms), _exponential)
        reciprocal = _exponential_reciprocal
        yield View(2, "the reciprocal exponential series of", reciprocal(terms), reciprocal)


def views(terms: Terms) -> Iterator[View]:
    """The binomial, Möbius and Euler transforms, and the series' reciprocal and roots."""
    if len(terms) < 8:
        return
    yield View(2, "the binomial transform of", _binomial(-1, terms), partial(_binomial, 1))
    yield View(3, "the inverse binomial transform of", _binomial(1, terms), partial(_binomial, -1))
    yield View(1, "the sums over the divisors of n of", moebius(terms), _divisor_sums)
    yield View(2, "the Möbius transform of", _divisor_sums(terms), moebius)
    inverted = list(moebius(terms))
    if abs(terms[-1]) > len(terms) ** 2:
        for name, words, rebuild in (
            ("Lyndon words", terms, _lyndon),
            ("necklaces", inverted, _necklaces),
        ):
            yield View(2, f"the {name} among", _weighted_divisor_sums(1, words), rebuild)
    for exponent in range(1, 4):
        if not any(x % n**exponent for n, x in enumerate(inverted, 1)):
            text = f"the sums over the divisors d of n of {power_text('d', exponent)} times"
            parts = [x // n**exponent for n, x in enumerate(inverted, 1)]
            yield View(1 + exponent, text, parts, partial(_weighted_divisor_sums, exponent))
    if terms[0] != 1:
        return
    yield View(0, "the Euler transform of", _inverse_euler(terms), _euler)
    yield View(2, "the weigh transform of", _doubling(True, _inverse_euler(terms)), _weigh)
    yield View(2, "the reciprocal series of", _power(-1, 1, terms), partial(_power, -1, 1))
    for degree in (2, 3, 4):
        with suppress(ArithmeticError):
            root = list(_power(1, degree, terms))
            yield View(degree, f"power {degree} of the series", root, partial(_power, degree, 1))
