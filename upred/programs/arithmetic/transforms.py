"""Invertible transforms: a formula for the transformed terms is a formula for the terms."""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate, chain, count, cycle, islice, pairwise, repeat
from math import gcd, isqrt
from typing import NamedTuple

from upred.programs.arithmetic.fallback import literal_bits
from upred.programs.arithmetic.formula import (
    Terms,
    integer_bits,
    list_text,
    natural_bits,
)
from upred.programs.arithmetic.functions import SIEVE_SIZE, is_prime, power, prime, prime_count

_LONGEST_GAP = 100_000  # a sequence ends when this many steps in a row give no term
_LONGEST_VIEW = 60


class View(NamedTuple):
    """Other terms, how to rebuild the sequence from them, and the words that go before theirs."""

    bits: float
    text: str
    terms: Iterable[int]
    rebuild: Callable[[Iterator[int]], Iterable[int]]


def _differences(terms: Iterable[int]) -> Iterator[int]:
    return (b - a for a, b in pairwise(terms))


def steps(terms: Terms) -> Iterator[View]:
    """Differences, ratios and partial sums."""
    first = terms[0]
    bits, start = integer_bits(first), f"from {list_text([first])}, the"
    yield View(
        bits, f"{start} differences are", _differences(terms), partial(accumulate, initial=first)
    )
    yield View(2, "the partial sums are", accumulate(terms), lambda b: _differences(chain([0], b)))
    if all(a and b % a == 0 for a, b in pairwise(terms)):
        ratios = [b // a for a, b in pairwise(terms)]
        products = partial(accumulate, func=operator.mul, initial=first)
        yield View(bits, f"{start} ratios are", ratios, products)


def tails(terms: Terms) -> Iterator[View]:
    """The terms after an irregular start, and the terms with a missing start restored."""
    for size in range(1, min(4, len(terms) // 3)):
        head = terms[:size]
        bits = natural_bits(size - 1) + literal_bits(head)
        yield View(bits, f"{list_text(head)}, then", terms[size:], partial(chain, head))
    yield View(2, "without its first term, 1,", (1, *terms), lambda b: islice(b, 1, None))


def _scaled(factors: Callable[[], Iterable[int]], terms: Iterator[int]) -> Iterator[int]:
    return map(operator.mul, factors(), terms, strict=False)


def _mapped(function: Callable[[int], int]) -> Callable[[Iterator[int]], Iterable[int]]:
    return partial(map, function)


def values(terms: Terms) -> Iterator[View]:
    """Each term without a common factor, a pattern of signs, or a function applied to it."""
    scales: list[tuple[float, str, Callable[[], Iterable[int]]]] = [
        (3, "n times", partial(count, 1)),
        (4, "n^2 times", lambda: (n * n for n in count(1))),
        (3, "n! times", lambda: accumulate(count(1), operator.mul)),
        (3, "(n−1)! times", lambda: accumulate(count(1), operator.mul, initial=1)),
        (4, "2^(n−1) times", lambda: (1 << n for n in count())),
    ]
    if min(terms) < 0:
        scales.append((1, "with alternating signs,", partial(cycle, (1, -1))))
        scales.append((1, "the negatives of", partial(repeat, -1)))
    if (common := gcd(*terms)) > 1:
        scales.append((natural_bits(common - 2), f"{common} times", partial(repeat, common)))
    for bits, text, scale in scales:
        if not any(map(operator.mod, terms, scale(), strict=False)):
            quotients = map(operator.floordiv, terms, scale(), strict=False)
            yield View(bits, text, quotients, partial(_scaled, scale))
    step = gcd(*_differences(terms))
    if step > 1 and (rest := terms[0] % step):
        bits, text = natural_bits(step - 2) + natural_bits(rest - 1), f"{rest} plus {step} times"
        yield View(bits, text, [x // step for x in terms], _mapped(lambda x: step * x + rest))
    if min(terms) < 0 or max(terms) < 4:
        return
    if max(terms) < SIEVE_SIZE and all(map(is_prime, terms)):
        yield View(1, "the primes whose ranks are", map(prime_count, terms), _mapped(prime))
    if all(isqrt(x) ** 2 == x for x in terms):
        yield View(2, "the squares of", map(isqrt, terms), _mapped(lambda x: x * x))
    if max(terms) < SIEVE_SIZE and all(is_prime(x + 1) for x in terms):
        ranks = [prime_count(x + 1) for x in terms]
        yield View(
            3, "1 less than the primes whose ranks are", ranks, _mapped(lambda x: prime(x) - 1)
        )
    if all(x.bit_count() == 1 for x in terms):
        yield View(
            2, "2 to the power", [x.bit_length() - 1 for x in terms], _mapped(partial(power, 2))
        )
    if all(set(str(x)) <= {"0", "1"} for x in terms):
        yield View(2, "in binary,", [int(str(x), 2) for x in terms], _mapped(_in_binary))


def _in_binary(n: int) -> int:
    return sum(power(10, place) for place in range(n.bit_length()) if n >> place & 1)


def _marks(inside: int, outside: int, first: int, members: Iterable[int]) -> Iterator[int]:
    """One value at the members' positions, and another elsewhere."""
    for before, member in pairwise(chain([first - 1], members)):
        if not 0 < member - before < _LONGEST_GAP:
            return
        yield from repeat(outside, member - before - 1)
        yield inside


def _positions(first: int, flags: Iterable[int]) -> Iterator[int]:
    last = first
    for position, flag in enumerate(flags, first):
        if flag:
            yield (last := position)
        elif position - last > _LONGEST_GAP:
            return


def _complement(first: int, members: Iterable[int]) -> Iterator[int]:
    return _positions(first, _marks(0, 1, first, members))


def _runs(first: int, lengths: Iterator[int]) -> Iterator[int]:
    empty = 0
    for value, length in enumerate(lengths, first):
        empty = 0 if length > 0 else empty + 1
        if empty > _LONGEST_GAP:
            return
        yield from (value for _ in range(length))


def inverses(terms: Terms) -> Iterator[View]:
    """Where the values occur, how often they do, and which numbers are missing."""
    first, letters, rises = terms[0], sorted(set(terms)), list(_differences(terms))
    if len(letters) == 2:
        for inside, outside in (letters, letters[::-1]):
            for origin in (0, 1):
                places = [i for i, x in enumerate(terms, origin) if x == inside]
                text = f"{outside}, but {inside} at these positions from {origin}:"
                yield View(
                    integer_bits(*letters), text, places, partial(_marks, inside, outside, origin)
                )
    if min(rises) == 0 and terms[-1] - first < _LONGEST_VIEW:
        text = f"each number from {first}, as many times as"
        lengths = [terms.count(x) for x in range(first, terms[-1])]
        yield View(integer_bits(first), text, lengths, partial(_runs, first))
    if min(rises) > 0 and terms[-1] - first < 4 * _LONGEST_VIEW:
        missing = [x for x in range(first, terms[-1]) if x not in terms][:_LONGEST_VIEW]
        text = f"the numbers from {first} that are not among"
        yield View(integer_bits(first - 1), text, missing, partial(_complement, first))
