"""Conditions with parameters, which are fitted so that all the terms meet them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial, reduce
from itertools import combinations, groupby, islice, pairwise, product
from math import comb, gcd, inf, isqrt, lcm, log2
from typing import NamedTuple

import numpy as np
from flint import fmpz

from upred.programs.arithmetic.formula import (
    Terms,
    integer_bits,
    linear_text,
    list_text,
    natural_bits,
    polynomial_text,
)
from upred.programs.arithmetic.functions import (
    FAST_GROWING,
    SIEVE_SIZE,
    UNARY,
    digits,
    factors,
    is_prime,
    sieve,
)

_BASES = range(2, 17)
_LARGEST_SQUARE = 300  # the size of a number that is tried as a square modulo each term
_LARGEST_ROOT = 2048  # of a polynomial's argument, so that its values are in the sieve or near it


class Condition(NamedTuple):
    """A property of a number k."""

    bits: float
    text: str
    holds: Callable[[int], bool]


def is_square(n: int) -> bool:
    return n >= 0 and isqrt(n) ** 2 == n


def prime_flags(values: np.ndarray) -> np.ndarray:
    """Whether each value is prime. Those past the sieve pass, and are tested exactly later."""
    return np.asarray(sieve()[values.clip(0, SIEVE_SIZE - 1)] | (values >= SIEVE_SIZE))


def residues(terms: Terms) -> Iterator[Condition]:
    """Conditions on the remainder, for the moduli where the terms take few."""
    for modulus in range(2, min(terms[-1] // 2, 200) + 1):
        found = {term % modulus for term in terms}
        if len(found) < min(modulus, 0.6 * len(terms)):
            yield Condition(
                natural_bits(modulus - 2)
                + natural_bits(len(found) - 1)
                + log2(comb(modulus, len(found))),
                f"k is {' or '.join(map(str, sorted(found)))} mod {modulus}",
                partial(lambda m, allowed, k: k % m in allowed, modulus, found),
            )


@cache
def _polynomials() -> np.ndarray:
    """The coefficients of k⁴ down to 1. The higher the degree, the smaller they are."""
    grids = [
        np.mgrid[0:1, 0:1, 0:1, 1:121, -120:121],
        np.mgrid[0:1, 0:1, 1:13, -12:13, -20:42],
        np.mgrid[0:3, 0:3, -2:3, -2:3, -5:6],
    ]
    return np.unique(np.hstack([grid.reshape(len(grid), -1) for grid in grids]), axis=1).T


def _is_prime_at(coefficients: list[int], k: int) -> bool:
    return is_prime(reduce(lambda value, c: value * k + c, coefficients))


def primality(terms: Terms) -> Iterator[Condition]:
    """Conditions that a polynomial in k, of degree 1 to 4, is prime."""
    left = _polynomials()
    left = left[left[:, :-1].any(axis=1)]
    for k in [term for term in terms if term < _LARGEST_ROOT][:14]:
        left = left[prime_flags(left @ k ** np.arange(5)[::-1])]
    rows = sorted(left.tolist(), key=lambda row: integer_bits(*row))
    fitting = (row for row in rows if all(_is_prime_at(row, k) for k in terms))
    for row in islice(fitting, 6):
        bits = integer_bits(*(row if any(row[:2]) else row[2:]))
        text = polynomial_text(row[::-1], "k") + " is prime"
        yield Condition(bits, text, partial(_is_prime_at, row))


def _has_digits(base: int, allowed: set[int], k: int) -> bool:
    return allowed.issuperset(digits(k, base))


def _digit_sum(base: int, k: int) -> int:
    return sum(digits(k, base))


def _digit_sets(terms: Terms) -> Iterator[Condition]:
    for base in _BASES[1:]:
        found = {digit for term in terms for digit in digits(term, base)}
        if len(found) < base:
            text = f"k has only the digits {list_text(sorted(found))} in base {base}"
            bits = base + (1 if base == 10 else 5)
            yield Condition(bits, text, partial(_has_digits, base, found))


def _runs(base: int, k: int) -> int:
    return len(list(groupby(digits(k, base))))


def _count(base: int, digit: int, other: int | None, k: int) -> int:
    return (found := digits(k, base)).count(digit) - sum(x == other for x in found)


def _has_pair(base: int, pair: tuple[int, int], k: int) -> bool:
    return pair in pairwise(digits(k, base)[::-1])


def _digit_counts(terms: Terms) -> Iterator[Condition]:
    """Conditions on how many runs or digits of a kind there are, and on adjacent digits."""
    for base in range(2, 11):
        used = sorted({digit for term in terms for digit in digits(term, base)})
        counts = {"runs": partial(_runs, base)}
        counts |= {f"{d}s": partial(_count, base, d, None) for d in used}
        for d, e in combinations(used, 2):
            counts[f"more {d}s than {e}s"] = partial(_count, base, d, e)
        for name, function in counts.items():
            value = function(terms[-1])
            bits = 4 + log2(len(counts)) + integer_bits(value)
            text = f"k has {list_text([value])} {name} in base {base}"
            yield Condition(bits, text, partial(_has_value, function, 0, value))
        for pair in sorted(set(pairwise(digits(terms[-1], base)[::-1]))):
            text = f"k has the digits {pair[0]}{pair[1]} in base {base}"
            yield Condition(5 + 2 * log2(base), text, partial(_has_pair, base, pair))


def _has_value(function: Callable[[int], int], modulus: int, value: int, k: int) -> bool:
    return (function(k) % modulus if modulus else function(k)) == value


def _fixed_values(terms: Terms) -> Iterator[Condition]:
    """Conditions that a function of k has one value, or one remainder."""
    sums = {f"digit_sum({{}}, {base})": partial(_digit_sum, base) for base in _BASES[2:]}
    for name, function in (UNARY | sums).items():
        if name in FAST_GROWING:
            continue
        with suppress(ArithmeticError):
            first, modulus = function(terms[-1]), 0
            for term in filter(None, terms):
                if (modulus := gcd(modulus, function(term) - first)) == 1:
                    break
            else:
                value = first % modulus if modulus else first
                text = f"{name.format('k')} is {value}" + f" mod {modulus}" * bool(modulus)
                bits = 5 + natural_bits(modulus) + natural_bits(abs(value))
                yield Condition(bits, text, partial(_has_value, function, modulus, value))


def _is_within(function: Callable[[int], int], low: float, high: float, k: int) -> bool:
    return low <= function(k) <= high


def _distance(function: Callable[[int], int], k: int) -> int:
    return abs(function(k) - k)


def _limits(terms: Terms) -> Iterator[Condition]:
    """Conditions that a function of k, or its distance from k, is at least or at most so much."""
    slow = {name.format("k"): own for name, own in UNARY.items() if name not in FAST_GROWING}
    for name, own in slow.items():
        for label, function, extra in (name, own, 7), (f"|{name} − k|", partial(_distance, own), 8):
            with suppress(ArithmeticError):
                values = [function(term) for term in terms[1:]]
                low, high = min(values), max(values)
                sides = [("=", low, float(low), float(high))] if low == high else []
                sides += [("≥", low, low, inf), ("≤", high, -inf, high)]
                for sign, limit, least, most in sides:
                    if values.count(limit) > 1:  # or else the limit is an accident
                        text = f"{label} {sign} {list_text([limit])}"
                        holds = partial(_is_within, function, least, most)
                        yield Condition(extra + integer_bits(limit), text, holds)


def _divisibility(terms: Terms) -> Iterator[Condition]:
    """Conditions that k divides a number, and on the sums of its digits."""
    if multiple := lcm(*terms):
        bits = 4 + 1.5 * log2(multiple)
        yield Condition(bits, f"k divides {multiple}", lambda k: multiple % k == 0)
    for base, other in product(_BASES, (0, *_BASES)):
        text = f"digit_sum(k, {base}) " + (f"= digit_sum(k, {other})" if other else "divides k")
        if other < base:
            yield Condition(8 + 3 * bool(other), text, partial(_has_digit_sums, base, other))


def _has_digit_sums(base: int, other: int, k: int) -> bool:
    return _digit_sum(base, k) == _digit_sum(other, k) if other else k % _digit_sum(base, k) == 0


def _is_power(a: int, degree: int, wanted: bool, p: int) -> bool:
    return (p < 2 or a % p == 0 or pow(a, (p - 1) // gcd(degree, p - 1), p) == 1) == wanted


def _is_primitive_root(a: int, p: int) -> bool:
    return p > 1 and a % p > 0 and all(pow(a, (p - 1) // q, p) > 1 for q, _ in factors(p - 1))


def _kronecker(a: int, wanted: int, p: int) -> bool:
    symbol = (0, 1, 0, -1, 0, -1, 0, 1)[a % 8] if p % 2 == 0 else int(fmpz(a).jacobi(p))
    return symbol == wanted


def _of_primes() -> Iterator[Condition]:
    """What is a square, a power or a primitive root modulo a prime k."""
    squares = [(a, 2) for a in range(-_LARGEST_SQUARE, _LARGEST_SQUARE)]
    powers = product((2, 3, 5, -2, -3), range(3, 65))
    for (a, degree), wanted in product([*squares, *powers], (True, False)):
        text = f"x^{degree} = {list_text([a])} has {'a' if wanted else 'no'} solution mod k"
        bits = 2 + integer_bits(a) + natural_bits(degree - 2)
        yield Condition(bits, text, partial(_is_power, a, degree, wanted))
    for a, sign in product(range(-_LARGEST_SQUARE, _LARGEST_SQUARE), (1, -1)):
        text = f"the Kronecker symbol ({list_text([a])}/k) is {list_text([sign])}"
        yield Condition(3 + integer_bits(a), text, partial(_kronecker, a, sign))
    for a in range(-20, 100):
        text = f"{list_text([a])} is a primitive root mod k"
        yield Condition(2 + integer_bits(a), text, partial(_is_primitive_root, a))


def _is_represented(a: int, b: int, c: int, k: int) -> bool:
    size = 4 * a * c - b * b
    squares = ((4 * a * k - size * y * y, b * y) for y in range(isqrt(4 * a * k // size) + 1))
    return any(
        is_square(s) and any((isqrt(s) + t) % (2 * a) == 0 for t in (by, -by)) for s, by in squares
    )


def _quadratic_forms(terms: Terms) -> Iterator[Condition]:
    """Conditions that k is a value of a reduced positive form in x and y."""
    forms = np.mgrid[1:16, 0:16, 1:200].reshape(3, -1)
    forms = forms[:, (forms[1] <= forms[0]) & (forms[0] <= forms[2])]
    for k in terms[:12]:
        (a, b, c), y = forms, np.arange(isqrt(2 * k) + 1 if forms.size < 600 else 12)[:, None]
        squares = 4 * a * k - (4 * a * c - b * b) * y * y
        roots = np.sqrt(abs(squares)).astype(np.int64)
        whole = ((roots + b * y) % (2 * a) == 0) | ((roots - b * y) % (2 * a) == 0)
        forms = forms[:, (whole & (roots**2 == squares)).any(axis=0) | (squares[-1] > 0)]
    for a, b, c in sorted(forms.T.tolist(), key=lambda f: f[1] ** 2 - 4 * f[0] * f[2])[:4]:
        text = "k is of the form " + linear_text([(a, "x^2"), (b, "x·y"), (c, "y^2")])
        bits = 1 + natural_bits(a - 1) + natural_bits(b) + natural_bits(c - a)
        yield Condition(bits, text, partial(_is_represented, a, b, c))


def rarer(terms: Terms) -> list[Condition]:
    """Conditions on digits, values of functions, quadratic forms and residues of powers."""
    found = [
        *_digit_sets(terms),
        *_digit_counts(terms),
        *_fixed_values(terms),
        *_limits(terms),
        *_divisibility(terms),
        *_quadratic_forms(terms),
    ]
    if all(map(is_prime, terms)):
        found += _of_primes()
    return [condition for condition in found if all(passes([condition], k) for k in terms[::-1])]


def passes(conditions: Sequence[Condition], k: int) -> bool:
    try:
        return all(condition.holds(k) for condition in conditions)
    except ArithmeticError:
        return False
