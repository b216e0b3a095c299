"""Regularities that give some terms from earlier ones, and are silent on the rest.

A function may be multiplicative, or a triangle symmetric, although no formula for it is found.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from math import log2
from typing import NamedTuple

from upred.programs.arithmetic.formula import Terms, linear_text, natural_bits
from upred.programs.arithmetic.functions import SIEVE_SIZE, factors, next_prime
from upred.programs.arithmetic.layouts import row_and_column

_LONGEST_LAG = 12
_Rule = Callable[[Callable[[int], int], int], int | None]
"""Gives a(n), if it can, from the function a."""


class Regularity(NamedTuple):
    """A guess at the term after some others, which is None where it has nothing to say."""

    bits: float
    text: str
    guess: Callable[[Terms], int | None]


def _guess(rule: _Rule, first: int, step: int, terms: Terms) -> int | None:
    """The rule's guess if the terms start at that index, and it speaks at every step-th one."""

    def term(index: int) -> int:
        if index < first:
            raise IndexError(index)
        return terms[index - first]

    n = first + len(terms)
    try:
        return rule(term, n) if n and n % step == 0 else None
    except IndexError:
        return None


def _on_coprime_parts(join: Callable[[int, int], int]) -> _Rule:
    def rule(a: Callable[[int], int], n: int) -> int | None:
        part = max((p**e for p, e in factors(n)), default=1)
        return join(a(part), a(n // part)) if part < n else None

    return rule


def _by_exponents(a: Callable[[int], int], n: int) -> int | None:
    def exponents(m: int) -> list[int]:
        return sorted(e for _, e in factors(m))

    return next((a(m) for m in range(n - 1, 1, -1) if exponents(m) == exponents(n)), None)


def _along_primes(a: Callable[[int], int], n: int) -> int | None:
    """The line through the last two terms at m·p, where p is the greatest prime factor of n."""
    p = max(factors(n), default=(1, 1))[0]
    earlier = [q for q in range(p - 1, max(2, n // p), -1) if factors(q) == [(q, 1)]][:2]
    if len(earlier) < 2 or n % (p * p) == 0:
        return None
    (q, r), m = earlier, n // p
    return a(m * q) + (a(m * q) - a(m * r)) * (p - q) // (q - r)


def _mirrored(a: Callable[[int], int], n: int) -> int | None:
    row, column = row_and_column(n)
    return a(n + row - 2 * column) if 2 * column > row else None


def _above(left: int, a: Callable[[int], int], n: int) -> int | None:
    row, column = row_and_column(n)
    return a(n - row - left) if 0 <= column - left < row else None


def _along_diagonal(a: Callable[[int], int], n: int) -> int | None:
    """The polynomial through the earlier entries of a triangle's diagonal."""
    row, column = row_and_column(n)
    entries = [a((row - d) * (row - d + 1) // 2 + column - d) for d in range(1, min(column, 4) + 1)]
    weights = {2: (2, -1), 3: (3, -3, 1), 4: (4, -6, 4, -1)}.get(len(entries))
    return sum(map(operator.mul, weights, entries, strict=False)) if weights else None


def _prime_after(a: Callable[[int], int], n: int) -> int | None:
    return next_prime(a(n - 1)) if 0 < a(n - 1) < SIEVE_SIZE // 2 else None


def _lagged(parts: list[tuple[int, int]], a: Callable[[int], int], n: int) -> int:
    return sum(c * a(n - lag) for c, lag in parts)


def _of_half(factor: int, constant: int, a: Callable[[int], int], n: int) -> int:
    return factor * a(n // 2) + constant


def _regularities() -> Iterator[Regularity]:
    indexed: list[tuple[float, str, _Rule, int]] = [
        (0, "multiplicative", _on_coprime_parts(operator.mul), 1),
        (2, "additive", _on_coprime_parts(operator.add), 1),
        (2, "a(n) depends on the exponents of the primes in n", _by_exponents, 1),
        (2, "a(m·p) is linear in the prime p", _along_primes, 1),
        (1, "a symmetric triangle, read by rows", _mirrored, 1),
        (3, "T(n, k) = T(n−1, k), read by rows", partial(_above, 0), 1),
        (3, "T(n, k) = T(n−1, k−1), read by rows", partial(_above, 1), 1),
        (3, "a triangle whose diagonals are polynomials", _along_diagonal, 1),
    ]
    for factor, constant in [(1, 0), (2, 0), (1, 1), (3, 0), (4, 0), (2, 1), (-1, 0), (-1, 1)]:
        text = "a(2·n) = " + linear_text([(factor, "a(n)"), (constant, "")])
        indexed.append((2 + abs(factor) + constant, text, partial(_of_half, factor, constant), 2))
    for bits, text, rule, step in indexed:
        for first in (0, 1):
            guess = partial(_guess, rule, first, step)
            yield Regularity(bits + 1, text + ", from n = 0" * (not first), guess)
    yield Regularity(1, "each term is the next prime", partial(_guess, _prime_after, 0, 1))
    for lag in range(2, _LONGEST_LAG + 1):
        for parts in ([(1, lag)], [(1, 1), (1, lag), (-1, lag + 1)], [(2, lag), (-1, 2 * lag)]):
            text = "a(n) = " + linear_text((c, f"a(n−{back})") for c, back in parts)
            bits, rule = 2 + natural_bits(lag - 2), partial(_lagged, parts)
            yield Regularity(bits, text, partial(_guess, rule, 0, 1))
            for first in range(lag if lag <= 5 else 0):
                where = f"{text} where n is {(1 - first) % lag} mod {lag}"
                yield Regularity(bits + log2(lag), where, partial(_guess, rule, first, lag))


REGULARITIES = list(_regularities())
