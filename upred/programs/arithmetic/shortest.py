"""The search for short formulas. All families share one bound in bits, which each find lowers.

Every family does a fixed amount of work on a bounded number of terms, so the same terms always give
the same formulas.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice, takewhile
from math import log2

from upred.programs.arithmetic import (
    algebraic,
    alternations,
    closed_forms,
    congruences,
    divisibility,
    euler_products,
    expansions,
    fraction_sums,
    interleavings,
    iterations,
    multiplicative,
    periods,
    polynomials,
    prime_polynomials,
    prime_values,
    products,
    properties,
    recurrences,
    reflections,
    regular,
    roundings,
    rows,
    series,
    substitutions,
    transforms,
    triangles,
)
from upred.programs.arithmetic.fallback import literal_bits
from upred.programs.arithmetic.formula import Family, Formula, Terms, integer_bits

_FEWEST_TERMS = 3
MOST_TERMS = 40  # formulas are fitted to this many terms, and checked against all
_LARGEST_BITS = 1000  # fitting stops before a longer term
_MARGIN = 6  # formulas this many bits longer than the shortest are kept
_SLACK = 12  # and so are those this much longer than the fallback
_DECISIVE = 45  # a formula that saves this many bits, and two thirds of all, ends the search
_SHORTEST = 8  # no formula is shorter, so a search under this bound is skipped
_FAMILY_BITS = 3
_VIEW_BITS = 5
EXCEPTION_BITS = 3
_TERMS_PER_EXCEPTION = 20

_QUICK: tuple[Family, ...] = (
    polynomials.propose,
    periods.propose,
    closed_forms.single,
    expansions.beatty,
)
_PLAIN: tuple[Family, ...] = (
    *_QUICK,
    reflections.propose,
    divisibility.propose,
    recurrences.propose,
    closed_forms.arranged,
    properties.propose,
    multiplicative.propose,
    euler_products.propose,
    substitutions.propose,
    regular.propose,
    products.propose,
)
_SIMPLE: tuple[Family, ...] = (
    alternations.propose,
    rows.propose,
    polynomials.propose,
    periods.propose,
    recurrences.propose,
)
"""The families that need no table."""
_DIRECT: tuple[Family, ...] = (
    alternations.propose,
    rows.propose,
    *_QUICK,
    partial(properties.propose, thorough=True),
    *_PLAIN[len(_QUICK) :],
    roundings.propose,
    algebraic.propose,
    congruences.propose,
    expansions.continued_fractions,
    expansions.digits,
    closed_forms.joined,
    prime_values.propose,
    prime_polynomials.propose,
    fraction_sums.propose,
    iterations.propose,
)
_VIEWS = (
    transforms.steps,
    transforms.values,
    transforms.inverses,
    transforms.tails,
    series.views,
    series.exponential_views,
)


def find_formulas(terms: Iterable[int], tables: bool = True) -> list[Formula]:
    """The shortest formulas found for the terms, shortest first. There may be none.

    A formula may disagree with a few terms. It lists them in `wrong`, and pays for them in `bits`.
    """
    given = tuple(map(operator.index, terms))
    fitted = tuple(takewhile(lambda x: x.bit_length() <= _LARGEST_BITS, given[:MOST_TERMS]))
    if len(fitted) < _FEWEST_TERMS:
        return []
    allowed = len(given) // _TERMS_PER_EXCEPTION + (len(given) > 4)
    found = _found(fitted, allowed, tables)
    if len(given) > len(fitted):
        found = [f for formula in found if (f := _checked(formula, given, allowed))]
    return sorted(found, key=lambda formula: formula.bits)


@lru_cache(maxsize=256)
def _found(terms: Terms, allowed: int, tables: bool) -> list[Formula]:
    families: tuple[Family, ...] = (
        *_DIRECT,
        partial(triangles.propose, partial(_shortest, _PLAIN)),
        partial(interleavings.propose, partial(_shortest, _PLAIN)),
        partial(_viewed, (*_PLAIN, closed_forms.joined)),
        partial(_viewed, (partial(_viewed, _QUICK),)),
        partial(_viewed, (_marked,), kinds=(transforms.steps, series.views)),
        _stepped,
        _mended,
    )
    if not tables:
        families = (*_SIMPLE, _stepped)
    literal = literal_bits(terms)
    enough = min(literal / 3, literal - _DECISIVE)
    return _search(families, terms, literal + _SLACK, _MARGIN, allowed, enough)


def _search(
    families: Sequence[Family],
    terms: Terms,
    bound: float,
    margin: float,
    allowed: int,
    enough: float = 0,
) -> list[Formula]:
    """The formulas within a margin of the shortest, with at most `allowed` exceptions each.

    The search ends once an exact formula is shorter than `enough`.
    """
    found: dict[str, Formula] = {}
    for family in families:
        if bound < _SHORTEST or any(f.bits < enough and not f.wrong for f in found.values()):
            break
        for proposed in family(terms, bound - _FAMILY_BITS):
            if proposed.bits + _FAMILY_BITS >= bound:
                continue
            formula = _checked(replace(proposed, bits=proposed.bits + _FAMILY_BITS), terms, allowed)
            if (
                formula
                and formula.bits < found.get(formula.text, replace(formula, bits=bound)).bits
            ):
                found[formula.text] = formula
                bound = min(bound, formula.bits + margin)
    return [formula for formula in found.values() if formula.bits <= bound]


def _shortest(families: Sequence[Family], terms: Terms, bound: float) -> Formula | None:
    if len(terms) < _FEWEST_TERMS:
        return None
    found = _search(families, terms, bound, margin=0, allowed=0)
    return min(found, key=lambda formula: formula.bits, default=None)


def _checked(formula: Formula, terms: Terms, allowed: int) -> Formula | None:
    """The formula with its exceptions paid for, if they are few and it has a further term."""
    bits, wrong, stream = formula.bits, list(formula.wrong), formula.terms()
    for position, term in enumerate(terms):
        if (value := next(stream, None)) is None:
            return None
        if value != term and position not in formula.wrong:
            wrong.append(position)
            bits += EXCEPTION_BITS + log2(len(terms))
            bits += min(integer_bits(term - value), integer_bits(term))
            if len(wrong) > allowed:
                return None
    return None if next(stream, None) is None else replace(formula, bits=bits, wrong=tuple(wrong))


def _rebuilt(view: transforms.View, inner: Formula) -> Iterable[int]:
    return view.rebuild(inner.terms())


def _marked(terms: Terms, bound: float) -> Iterator[Formula]:
    """Terms of two values, one of which marks the numbers with a property."""
    kinds = [transforms.inverses] if len(set(terms)) == 2 else []
    return _viewed((*_QUICK, properties.propose), terms, bound, kinds)


def _stepped(terms: Terms, bound: float) -> Iterator[Formula]:
    """Simple rules for the differences, the ratios or the ranks."""
    kinds = (transforms.steps, transforms.values)
    return _viewed((alternations.propose, rows.propose), terms, bound, kinds)


def _viewed(
    families: Sequence[Family],
    terms: Terms,
    bound: float,
    kinds: Sequence[Callable[[Terms], Iterator[transforms.View]]] = _VIEWS,
) -> Iterator[Formula]:
    """Formulas for a transform of the terms, with the transform undone."""
    for view in chain.from_iterable(views(terms) for views in kinds):
        bits = view.bits + _VIEW_BITS - _FAMILY_BITS  # the search adds a family's bits
        if bound - bits > _SHORTEST and (
            inner := _shortest(families, viewed := tuple(view.terms), bound - bits)
        ):
            text = f"{view.text} [{inner.text}]"
            formula = Formula(bits + inner.bits, text, partial(_rebuilt, view, inner))
            # What the transform alone saves is no evidence for the formula inside.
            if _checked(formula, terms, 0) and inner.bits < literal_bits(viewed) + _MARGIN:
                bound = min(bound, formula.bits + _MARGIN)
                yield formula


def _mended(terms: Terms, bound: float) -> Iterator[Formula]:
    """Formulas fitted to the terms before a wrong one, or to those after it, run backwards."""
    size = len(terms)
    bound -= EXCEPTION_BITS + log2(size) - _FAMILY_BITS
    reversible = (polynomials.propose, periods.propose, recurrences.propose)
    for kept in sorted({size - 1, 3 * size // 4, size // 2, size // 3}, reverse=True):
        found = [_shortest(_PLAIN, terms[:kept], bound)]
        if backwards := _shortest(
            reversible, terms[::-1][:kept], bound + integer_bits(*terms[-3:])
        ):
            mended = tuple(islice(backwards.terms(), size))[::-1]
            if len(mended) == size and sum(map(operator.ne, mended, terms, strict=False)) == 1:
                found.append(_shortest(_PLAIN, mended, bound))
        yield from (replace(f, bits=f.bits - _FAMILY_BITS) for f in found if f)
        for first in {1, terms[0]} if kept >= _FEWEST_TERMS and terms[0] >= 0 else ():
            yield from properties.propose(terms[-kept:], bound, first)
