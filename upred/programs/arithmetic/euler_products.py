"""Multiplicative functions whose values at prime powers are polynomials in the prime.

A polynomial with small coefficients is read off the digits of its value at a large prime.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from math import prod

from upred.programs.arithmetic.algebra import coefficient_bits
from upred.programs.arithmetic.formula import (
    Formula,
    Terms,
    integer_bits,
    linear_text,
    natural_bits,
    polynomial_text,
    power_text,
)
from upred.programs.arithmetic.functions import factors, prime, prime_count

_Zetas = dict[tuple[int, int], int]
"""The exponent of ζ(k·s − j), by k and j."""

_LARGEST_EXPONENTS = 40  # their sum
_POWER_RULES: dict[str, Callable[[int, int, int], int]] = {
    "({})^e": lambda x, p, e: x**e,
    "{}": lambda x, p, e: x,
    "({})·p^(e−1)": lambda x, p, e: x * p ** (e - 1),
}


def _polynomial(value: int, p: int) -> list[int]:
    """The digits of the value in base p, lowest first, each as near to 0 as can be."""
    found = []
    while value:
        found.append(digit := value if abs(value) == 1 else (value + p // 2) % p - p // 2)
        value = (value - digit) // p
    return found


def _local_series(zetas: _Zetas, p: int, length: int) -> list[int]:
    """The values at 1, p, p², and so on."""
    series = [1] + [0] * (length - 1)
    for (k, j), exponent in zetas.items():
        for _ in range(abs(exponent)):
            for e in range(k, length) if exponent > 0 else range(length - 1, k - 1, -1):
                series[e] += (1 if exponent > 0 else -1) * p**j * series[e - k]
    return series


def _generate(at: Callable[[int, int], int]) -> Iterator[int]:
    return (prod(at(p, e) for p, e in factors(n)) for n in count(1))


def _zetas(terms: Terms, orders: int) -> _Zetas:
    """The factors that give the term at the largest prime, then at the largest prime's square."""
    zetas: _Zetas = {}
    for k in range(1, orders + 1):
        p = prime(prime_count(int((len(terms) + 0.5) ** (1 / k))))
        rest = terms[p**k - 1] - _local_series(zetas, p, k + 1)[k]
        zetas |= {(k, j): c for j, c in enumerate(_polynomial(rest, p)) if c}
        if sum(map(abs, zetas.values())) > _LARGEST_EXPONENTS:
            return {}
    return zetas


def _product(terms: Terms, zetas: _Zetas, special: int) -> Formula:
    """The product of zeta functions, times a polynomial that corrects it at one prime."""
    correction = [1]
    usual = _local_series(zetas, special, 6)
    for e in range(1, 6):
        if 1 < special**e <= len(terms):
            known = sum(c * usual[e - i] for i, c in enumerate(correction))
            correction.append(terms[special**e - 1] - known)

    def at(p: int, e: int) -> int:
        series = _local_series(zetas, p, e + 1)[::-1]
        if p != special:
            return series[0]
        return sum(map(int.__mul__, correction, series, strict=False))

    names = [
        power_text(f"ζ({linear_text([(k, 's'), (-j, '')])})", c) for (k, j), c in zetas.items()
    ]
    if any(correction[1:]):
        parts = [(c, f"{special**e}^−s" if e else "") for e, c in enumerate(correction)]
        names.append(f"({linear_text(parts)})")
    bits = sum(
        natural_bits(k - 1) + natural_bits(j) + integer_bits(c) for (k, j), c in zetas.items()
    )
    bits += natural_bits(special - 1) + integer_bits(*correction[1:])
    return Formula(bits, "the Dirichlet series " + "·".join(names), partial(_generate, at))


def _at_power(rule: Callable[[int, int, int], int], coefficients: list[int], p: int, e: int) -> int:
    return rule(sum(c * p**d for d, c in enumerate(coefficients)), p, e)


def propose(terms: Terms, bound: float) -> Iterator[Formula]:
    """Products of zeta functions, and functions that follow from a polynomial at the primes."""
    if (
        len(terms) < 10
        or terms[0] != 1
        or any(terms[2 * p - 1] != terms[1] * terms[p - 1] for p in (3, 5))
    ):
        return
    for orders in range(1, min(4, len(terms).bit_length())):
        if zetas := _zetas(terms, orders):
            yield from (_product(terms, zetas, special) for special in (1, 2, 3, 5))
    p, q = (prime(prime_count(len(terms)) - back) for back in (0, 1))
    slope = (terms[p - 1] - terms[q - 1]) // (p - q)
    for coefficients in (_polynomial(terms[p - 1], p), [terms[p - 1] - slope * p, slope]):
        bits = 2 + natural_bits(len(coefficients)) + coefficient_bits(coefficients)
        for name, rule in _POWER_RULES.items():
            text = "multiplicative with a(p^e) = " + name.format(polynomial_text(coefficients, "p"))
            yield Formula(bits, text, partial(_generate, partial(_at_power, rule, coefficients)))
