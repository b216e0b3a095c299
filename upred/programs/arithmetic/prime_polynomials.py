"""Polynomials in the n-th prime, and in it and the next one or n."""

from collections.abc import Iterator
from functools import partial
from itertools import count, product

from upred.programs.arithmetic.algebra import coefficient_bits, relations
from upred.programs.arithmetic.formula import (
    Formula,
    Terms,
    exact_quotient,
    linear_text,
    natural_bits,
    power_text,
    product_text,
    quotient_text,
)
from upred.programs.arithmetic.functions import prime

_Powers = tuple[int, int, int]
_NAMES = "prime(n)", "prime(n + 1)", "n"
_SHAPES: list[list[_Powers]] = [
    [(i, 0, 0) for i in range(8)],
    [(i, j, 0) for i in range(4) for j in range(4 - i)],
    [(i, 0, k) for i in range(4) for k in range(4 - i)],
]


def _monomial(powers: _Powers, n: int) -> int:
    return int(prime(n) ** powers[0] * prime(n + 1) ** powers[1] * n ** powers[2])


def _generate(parts: list[tuple[int, _Powers]], divisor: int, first: int) -> Iterator[int]:
    for n in count(first):
        total = sum(c * _monomial(powers, n) for c, powers in parts)
        yield exact_quotient(total, divisor) if n > 1 else total // divisor  # 2 is not odd


def propose(terms: Terms, bound: float) -> Iterator[Formula]:
    """A relation between the monomials and the terms but the first, where 2 may break it."""
    for shape, first in product(_SHAPES, range(1, 5)):
        if len(terms) < len(shape) + 3:
            continue
        ns = range(first + 1, first + len(terms))
        columns = [list(terms[1:]), *([_monomial(powers, n) for n in ns] for powers in shape)]
        for lead, *rest in relations(columns)[:1]:
            pairs = zip(rest, shape, strict=True)
            parts = [(-c if lead > 0 else c, powers) for c, powers in pairs if c][::-1]
            if lead and any(powers[0] for _, powers in parts):
                top = linear_text(
                    (c, product_text(*map(power_text, _NAMES, p, strict=False))) for c, p in parts
                )
                text = f"a(n) = {quotient_text(top, str(abs(lead)))}"
                text += f", from n = {first}" * (first > 1)
                bits = 4 + natural_bits(first - 1) + coefficient_bits([lead, *rest])
                yield Formula(bits, text, partial(_generate, parts, abs(lead), first))
