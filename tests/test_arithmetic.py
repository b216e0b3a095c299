"""The formula engine, against sequences that are computed here in other ways."""

import math
import random
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, islice, pairwise

import pytest
from flint import fmpz

from upred.programs.arithmetic import Posterior, find_formulas
from upred.programs.arithmetic.expressions import BINARY
from upred.programs.arithmetic.fallback import literal_bits
from upred.programs.arithmetic.functions import UNARY

N = range(1, 36)
PRIMES = [p for p in range(2, 1000) if all(p % d for d in range(2, p))]
FIBONACCI = [round(((1 + 5**0.5) / 2) ** n / 5**0.5) for n in N]


def divisors(n):
    return [d for d in range(1, n + 1) if n % d == 0]


SEQUENCES = {
    "polynomial": [3 * n**4 - 7 * n + 2 for n in N],
    "recurrence": FIBONACCI,
    "holonomic": [math.comb(3 * n, n) // (2 * n + 1) for n in N],
    "product": [sum((n - 7 * k) // 3 + 1 for k in range(n // 7 + 1)) for n in range(35)],
    "property": [p for p in PRIMES if p % 4 == 1][:35],
    "digits": [int(d) for d in str(Decimal(7).sqrt()).replace(".", "")[:27]],
    "beatty": [math.isqrt(3 * n * n) for n in N],
    "congruence": [pow(5, n, 101) for n in N],
    "substitution": [n.bit_count() % 2 for n in range(35)],
    "divisor sum": [sum(d**3 for d in divisors(n)) for n in N],
    "mirrored period": [(n * n % 37) ** 3 % 11 for n in range(35)],
    "partial sums": list(accumulate(PRIMES[:35])),
    "Euler product": [n**3 * sum(d**8 for d in divisors(n)) for n in N],
    "rounding": [math.floor(math.pi * n * n) for n in N],
    "digit set": [p for p in range(2, 9999) if set(str(p)) <= set("135") and divisors(p) == [1, p]],
    "quadratic form": sorted({2 * x * x + 7 * y * y for x in range(20) for y in range(20)})[:35],
    "harmonic": [sum(Fraction(1, 2 * k + 1) for k in range(n)).numerator for n in N],
    "prime polynomial": [(p**3 - p) // 6 + 7 * p * p for p in PRIMES[:35]],
    "divisors": divisors(999999)[:35],
    "prime gap": [p for p, q in pairwise(PRIMES) if q - p == 6][:35],
    "prime quartic": [k for k in range(1, 400) if fmpz(k**4 + k + 1).is_prime()][:35],
    "triangle": [math.comb(n, k) * 3**k for n in range(8) for k in range(n + 1)],
}


def continuation(formula, given, count):
    return list(islice(formula.terms(), given, given + count))


@pytest.mark.parametrize("name", SEQUENCES)
def test_a_sequence_is_continued(name):
    terms = SEQUENCES[name]
    best = find_formulas(terms[:25])[0]
    assert continuation(best, 25, len(terms) - 25) == terms[25:]
    assert best.wrong == ()


@pytest.mark.parametrize(
    ("terms", "text"),
    [
        (FIBONACCI[:6], "a(n) = a(n−1) + a(n−2)"),
        ([1, 4, 9, 16, 25], "a(n) = n^2"),
        (SEQUENCES["property"][:15], "the primes that are 1 mod 4"),
    ],
)
def test_formulas_are_written_plainly(terms, text):
    assert text in [formula.text for formula in find_formulas(terms)]


@pytest.mark.parametrize("position", [4, 11, 19])
@pytest.mark.parametrize("name", ["polynomial", "recurrence", "property"])
def test_a_wrong_term_is_pointed_out(name, position):
    terms = SEQUENCES[name][:20]
    terms[position] += 1
    best = find_formulas(terms)[0]
    assert best.wrong == (position,)
    assert continuation(best, 20, 5) == SEQUENCES[name][20:25]


@pytest.mark.parametrize("name", ["polynomial", "recurrence", "property"])
def test_a_wrong_first_term_is_survived(name):
    terms = [SEQUENCES[name][0] + 1, *SEQUENCES[name][1:20]]
    assert continuation(find_formulas(terms)[0], 20, 5) == SEQUENCES[name][20:25]


@pytest.mark.parametrize("term", [0, 1, -7, 10**40])
def test_a_constant_is_continued(term):
    assert continuation(find_formulas([term] * 12)[0], 12, 3) == [term] * 3


@pytest.mark.parametrize("seed", range(4))
def test_random_numbers_have_no_formula_shorter_than_the_fallback(seed):
    terms = random.Random(seed).choices(range(10 ** (1 + seed)), k=10)
    assert all(formula.bits > literal_bits(tuple(terms)) for formula in find_formulas(terms))


def test_every_function_is_exact_or_undefined_at_awkward_arguments():
    awkward = (-3, -1, 0, 1, 2, 10**30)
    calls = [(f, (x,)) for f in UNARY.values() for x in awkward]
    calls += [(o.exact, (x, y)) for o in BINARY for x in awkward for y in awkward]
    for function, arguments in calls:
        with suppress(ArithmeticError):
            assert type(function(*arguments)) is int


def test_huge_terms_are_refused():
    assert find_formulas([10**100_000 + n for n in range(5)]) == []
    squares = find_formulas([2 ** (2**n) for n in range(7)])[0]
    assert len(list(squares.terms())) < 20


def test_the_fallback_sums_to_one():
    fallback = Posterior.of([3, 1, 4, 1, 5]).fallback
    total = sum(2 ** fallback.log_probability(x) for x in range(-10_000, 10_000))
    assert 0.999 < total <= 1
