"""The functions of number theory that expressions are made of, on exact integers.

Each raises ArithmeticError where it is undefined or would take too long.
"""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache, lru_cache
from math import comb, factorial, isqrt, lcm, prod

import numpy as np
from flint import fmpz

from upred.programs.arithmetic.formula import MAX_TERM_BITS

SIEVE_SIZE = 1 << 22


def _within(n: int, low: int, high: int) -> int:
    if not low <= n <= high:
        raise ArithmeticError("the argument is out of range")
    return n


@cache
def sieve() -> np.ndarray:
    """Whether each number below SIEVE_SIZE is prime."""
    flags = np.ones(SIEVE_SIZE, bool)
    flags[:2] = False
    for p in range(2, isqrt(SIEVE_SIZE) + 1):
        if flags[p]:
            flags[p * p :: p] = False
    return flags


@cache
def primes() -> list[int]:
    """The primes below SIEVE_SIZE."""
    return list(np.flatnonzero(sieve()).tolist())


def is_prime(n: int) -> bool:
    """Whether n is prime, by the Baillie-PSW test."""
    return n > 1 and bool(fmpz(_within(n, 2, 1 << 512)).is_probable_prime())


def prime(n: int) -> int:
    """The n-th prime, from prime(1) = 2."""
    return primes()[_within(n, 1, len(primes())) - 1]


def next_prime(n: int) -> int:
    """The least prime above n."""
    return prime(prime_count(n) + 1)


def prime_count(n: int) -> int:
    """The number of primes up to n."""
    return bisect_right(primes(), _within(n, 0, SIEVE_SIZE))


@lru_cache(maxsize=1 << 16)
def factors(n: int) -> list[tuple[int, int]]:
    """The primes that divide n in increasing order, each with its exponent."""
    return sorted((int(p), int(e)) for p, e in fmpz(_within(n, 1, 1 << 64)).factor())


@lru_cache(maxsize=1 << 12)
def divisors(n: int) -> list[int]:
    """The divisors of n."""
    found = [1]
    for p, e in factors(n):
        found = [d * p**k for d in found for k in range(e + 1)]
    return found


def power(base: int, exponent: int) -> int:
    """A power, refused before it is built if it is huge."""
    _within(exponent * max(0, base.bit_length() - 1), 0, MAX_TERM_BITS)
    return int(base ** _within(exponent, 0, 1 << 62))


def binomial(n: int, k: int) -> int:
    """A binomial coefficient, refused before it is built if it is huge."""
    _within(min(n, k * n.bit_length()), 0, MAX_TERM_BITS)
    return comb(_within(n, 0, 1 << 62), _within(k, 0, 1 << 62))


def digits(n: int, base: int) -> list[int]:
    """The digits of n, lowest first."""
    found = []
    _within(n, 0, 1 << 1024)
    while n:
        n, digit = divmod(n, base)
        found.append(digit)
    return found


def _rebase(n: int, source: int, target: int) -> int:
    return sum(digit * target**place for place, digit in enumerate(digits(n, source)))


def _reverse(n: int, base: int) -> int:
    return sum(digit * base**place for place, digit in enumerate(digits(n, base)[::-1]))


def _multiplicative(rule: Callable[[int, int], int]) -> Callable[[int], int]:
    return lambda n: prod(rule(p, e) for p, e in factors(n))


def _order_of_two(n: int) -> int:
    odd = _within(n, 1, 1 << 40) // (n & -n)
    totient = prod(p ** (e - 1) * (p - 1) for p, e in factors(odd))
    return min(d for d in divisors(totient) if pow(2, d, odd) == 1 % odd)


def _carmichael(n: int) -> int:
    return lcm(*(p ** (e - 1) * (p - 1) // (1 + (p == 2 and e > 2)) for p, e in factors(n)))


def _composite(n: int) -> int:
    found = _within(n, 1, SIEVE_SIZE // 2) + 3
    while found < n + 1 + prime_count(found):
        found = n + 1 + prime_count(found)
    return found


def _stern(n: int) -> int:
    a, b = 1, 0
    for bit in digits(n, 2):
        a, b = (a, a + b) if bit else (a + b, b)
    return b


UNARY: dict[str, Callable[[int], int]] = {
    "prime({})": prime,
    "π({})": prime_count,
    "nextprime({})": next_prime,
    "φ({})": _multiplicative(lambda p, e: p ** (e - 1) * (p - 1)),
    "σ({})": _multiplicative(lambda p, e: (p ** (e + 1) - 1) // (p - 1)),
    "τ({})": _multiplicative(lambda p, e: e + 1),
    "μ({})": _multiplicative(lambda p, e: -(e == 1)),
    "ψ({})": _multiplicative(lambda p, e: p ** (e - 1) * (p + 1)),
    "rad({})": _multiplicative(lambda p, e: p),
    "squarefree_part({})": _multiplicative(lambda p, e: p ** (e % 2)),
    "odd_part({})": _multiplicative(lambda p, e: 1 if p == 2 else p**e),
    "ω({})": lambda n: len(factors(n)),
    "Ω({})": lambda n: sum(e for _, e in factors(n)),
    "least_prime_factor({})": lambda n: min(factors(n), default=(1, 1))[0],
    "greatest_prime_factor({})": lambda n: max(factors(n), default=(1, 1))[0],
    "sum_of_prime_factors({})": lambda n: sum(p * e for p, e in factors(n)),
    "ν₂({})": lambda n: dict(factors(n)).get(2, 0),
    "⌊√({})⌋": lambda n: isqrt(_within(n, 0, 1 << 1024)),
    "bit_length({})": lambda n: len(digits(n, 2)),
    "bit_count({})": lambda n: sum(digits(n, 2)),
    "bit_reversal({})": lambda n: _reverse(n, 2),
    "binary({})": lambda n: _rebase(n, 2, 10),
    "ternary_digit_sum({})": lambda n: sum(digits(n, 3)),
    "digit_sum({})": lambda n: sum(digits(n, 10)),
    "digit_product({})": lambda n: prod(digits(n, 10) or [0]),
    "reversal({})": lambda n: _reverse(n, 10),
    "factorial({})": lambda n: factorial(_within(n, 0, 8000)),
    "Fibonacci({})": lambda n: int(fmpz.fib_ui(_within(n, 0, MAX_TERM_BITS))),
    "partitions({})": lambda n: int(fmpz(_within(n, 0, 20_000)).partitions_p()),
    "triangular({})": lambda n: n * (n + 1) // 2,
    "Catalan({})": lambda n: comb(2 * _within(n, 0, 8000), n) // (n + 1),
    "primorial({})": lambda n: prod(primes()[: _within(n, 0, 5000)]),
    "lcm(1..{})": lambda n: lcm(*range(1, _within(n, 0, 2000) + 1)),
    "composite({})": _composite,
    "[{} is prime]": lambda n: int(is_prime(n)),
    "σ₂({})": _multiplicative(lambda p, e: (p ** (2 * e + 2) - 1) // (p * p - 1)),
    "unitary_σ({})": _multiplicative(lambda p, e: p**e + 1),
    "Carmichael_λ({})": _carmichael,
    "order_of_2({})": _order_of_two,
    "primes_raised({})": _multiplicative(lambda p, e: next_prime(p) ** e),
    "primes_lowered({})": _multiplicative(
        lambda p, e: prime(prime_count(p) - 1) ** e if p > 2 else 1
    ),
    "arithmetic_derivative({})": lambda n: sum(n // p * e for p, e in factors(n or 1)),
    "greatest_proper_divisor({})": lambda n: n // min(factors(n), default=(1, 1))[0],
    "greatest_exponent({})": lambda n: max((e for _, e in factors(n)), default=0),
    "sum_of_distinct_primes({})": lambda n: sum(p for p, _ in factors(n)),
    "sum_of_prime_indices({})": lambda n: sum(prime_count(p) * e for p, e in factors(n)),
    "ν₃({})": lambda n: dict(factors(n)).get(3, 0),
    "Stern({})": _stern,
    "bit_runs({})": lambda n: sum(digits(n ^ n >> 1, 2)),
    "prevprime({})": lambda n: prime(prime_count(n - 1)),
    "sum_of_cofactors({})": lambda n: sum(n // p for p, _ in factors(n)),
    "Gray_code({})": lambda n: _within(n, 0, 1 << 1024) ^ n >> 1,
}
"""Functions of one argument, by how they are written."""

FAST_GROWING = {
    *("factorial({})", "Fibonacci({})", "partitions({})"),
    *("Catalan({})", "primorial({})", "lcm(1..{})"),
}
