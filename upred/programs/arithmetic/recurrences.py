"""Recurrences that are a linear relation among products of n and of recent terms.

These have constant coefficients, polynomial coefficients, or products of two terms.
"""

import operator
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import count
from math import prod
from typing import NamedTuple

from upred.programs.arithmetic.algebra import are_independent, coefficient_bits, relations
from upred.programs.arithmetic.fallback import literal_bits
from upred.programs.arithmetic.formula import (
    Formula,
    Terms,
    exact_quotient,
    linear_text,
    list_text,
    natural_bits,
    polynomial_text,
    power_text,
    product_text,
    quotient_text,
)

_MAX_ORDER = 16
_MOST_UNCHECKED = 16  # with more terms, less time goes to relations that no term confirms


class Monomial(NamedTuple):
    """A power of n times the terms at some lags. Lag 0 is the term to be found."""

    degree: int
    lags: tuple[int, ...]


class Shape(NamedTuple):
    """The monomials that a recurrence may use, and the bits that say so."""

    bits: float
    order: int
    monomials: list[Monomial]


def _linear(order: int, degree: int, forcing: int) -> Shape:
    monomials = [Monomial(d, (lag,)) for lag in range(order + 1) for d in range(degree + 1)]
    monomials += [Monomial(d, ()) for d in range(forcing)]
    return Shape(sum(map(natural_bits, (order - 1, degree, forcing))), order, monomials)


def _quadratic(order: int) -> Shape:
    pairs = [(i, j) for j in range(1, order + 1) for i in range(j + 1)]
    lags = [*((lag,) for lag in range(order + 1)), (), *pairs]
    return Shape(4 + natural_bits(order - 1), order, [Monomial(0, each) for each in lags])


@cache
def _chains() -> list[list[Shape]]:
    """Lists of shapes in which each holds the one before."""
    kinds = [(0, 0), (0, 1), (0, 3), (1, 0), (1, 2), (2, 0), (3, 0), (4, 0)]
    chains = [[_linear(order, *kind) for order in range(1, _MAX_ORDER + 1)] for kind in kinds]
    return [*chains, [_quadratic(order) for order in range(1, 5)]]


def _generate(start: Terms, parts: Sequence[tuple[int, Monomial]]) -> Iterator[int]:
    yield from start
    recent = deque([1, *start[::-1]])  # with 1 at lag 0, a monomial gives the new term's factor
    for n in count(len(start) + 1):
        sums = [0, 0]
        for c, (degree, lags) in parts:
            sums[0 in lags] += c * n**degree * prod(recent[lag] for lag in lags)
        yield (term := exact_quotient(-sums[0], sums[1]))
        recent.insert(1, term)
        recent.pop()


def _side_text(parts: Sequence[tuple[int, Monomial]]) -> str:
    """A sum of monomials, with those of the same terms collected."""
    collected = []
    for lags in dict.fromkeys(m.lags for _, m in parts):
        factor = {m.degree: c for c, m in parts if m.lags == lags}
        name = product_text(
            *(power_text(f"a(n−{i})", lags.count(i)) for i in sorted({*lags} - {0}))
        )
        if len(factor) == 1 or not name:
            ordered = sorted(factor.items(), reverse=True)
            collected += [(c, product_text(power_text("n", d), name)) for d, c in ordered]
        else:
            sign = 1 if factor[max(factor)] > 0 else -1
            text = polynomial_text([sign * factor.get(d, 0) for d in range(max(factor) + 1)], "n")
            collected.append((sign, f"({text})·{name}"))
    return linear_text(collected)


def _formula(terms: Terms, shape: Shape, vector: list[int], bound: float) -> Formula | None:
    parts = [(c, m) for c, m in zip(vector, shape.monomials, strict=True) if c]
    leading = [c for c, m in parts if 0 in m.lags]
    if not leading or coefficient_bits(vector) > bound:
        return None
    parts = [(c if leading[-1] > 0 else -c, m) for c, m in parts]
    start = terms[: shape.order]
    text = quotient_text(
        _side_text([(-c, m) for c, m in parts if 0 not in m.lags]),
        _side_text([(c, m) for c, m in parts if 0 in m.lags]),
    )
    if not any(max(m.lags, default=0) == shape.order for _, m in parts):
        text += f", after {list_text(start)}"  # some terms do not follow the rule
    monic = len(leading) == 1 and abs(vector[0]) == 1  # one bit says so, in place of the sign
    bits = shape.bits + literal_bits(start)
    bits += 1 + coefficient_bits(vector[1:]) if monic else coefficient_bits(vector)
    return Formula(bits, f"a(n) = {text}", partial(_generate, start, parts))


def propose(terms: Terms, bound: float) -> Iterator[Formula]:
    """In each chain of shapes, the recurrences of the smallest shapes that have any."""

    @cache
    def column(degree: int, lags: tuple[int, ...]) -> list[int]:
        if not lags:
            return [n**degree for n in range(1, len(terms) + 1)]
        shifted = [0] * lags[0] + list(terms)
        return list(map(operator.mul, column(degree, lags[1:]), shifted, strict=False))

    def columns(shape: Shape) -> list[list[int]]:
        return [column(*monomial)[shape.order :] for monomial in shape.monomials]

    for position, chain in enumerate(_chains()):
        spare = 6 if position == 0 else 1 if position == 1 else -1  # unknowns beyond the equations
        tries = 4 if position == 0 else 1
        checkable = [shape for shape in chain if len(shape.monomials) + shape.order <= len(terms)]
        fruitless = len(checkable) if checkable and are_independent(columns(checkable[-1])) else 0
        if fruitless and len(terms) > _MOST_UNCHECKED:
            tries = min(tries, 2)
        for shape in chain[fruitless:]:
            equations = len(terms) - shape.order
            if equations < 2 or len(shape.monomials) > equations + spare or not tries:
                break
            if shape.bits + 2 * shape.order + 5 > bound:
                break
            vectors = relations(columns(shape))
            formulas = [f for vector in vectors[:2] if (f := _formula(terms, shape, vector, bound))]
            tries -= bool(vectors)
            yield from formulas
