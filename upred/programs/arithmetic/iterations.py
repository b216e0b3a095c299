"""Recurrences that are any short expression in the last term and either n or the term before."""

from collections.abc import Iterator
from functools import partial
from itertools import count, takewhile

import numpy as np

from upred.programs.arithmetic.expressions import (
    EXACT,
    Expression,
    enumerate_expressions,
    expression,
)
from upred.programs.arithmetic.fallback import literal_bits
from upred.programs.arithmetic.formula import Formula, Terms, linear_text

_EXPRESSIONS = 5000  # they depend on the terms, so each search enumerates them anew
_WORTH_TRYING = 22  # bits; under this bound a search rarely succeeds
_EQUATIONS = 16
_MULTIPLES = (0, 1, 2, -1)  # of the last term, which is added to the expression


def _generate(start: Terms, multiple: int, rule: Expression) -> Iterator[int]:
    yield from start
    before, last = start[0], start[-1]
    for n in count(len(start) + 1):
        value = rule.evaluate(last, n if len(start) == 1 else before)
        before, last = last, multiple * last + value
        yield last


def propose(terms: Terms, bound: float) -> Iterator[Formula]:
    """A small multiple of the last term, plus the shortest expression that gives the rest."""
    shown = list(takewhile(lambda term: abs(term) < EXACT, terms[: _EQUATIONS + 2]))
    if len(shown) < 5 or bound < _WORTH_TRYING:
        return
    for order, other in ((1, "n"), (2, "a(n−2)")):
        lasts, start = np.array(shown[order - 1 : -1]), terms[:order]
        others = np.arange(2, len(shown) + 1) if order == 1 else shown[:-2]
        table = enumerate_expressions(np.array([lasts, others]), _EXPRESSIONS)
        for multiple in _MULTIPLES:
            matches = (table["values"] == shown[order:] - multiple * lasts).all(axis=1)
            for row in np.flatnonzero(matches & (table["bits"] > 0))[:1]:
                rule = expression(table["nodes"], row)
                text = linear_text([(multiple, "a(n−1)"), (1, rule.text("a(n−1)", other))])
                bits = 3 + table["bits"][row].item() + literal_bits(start)
                yield Formula(bits, f"a(n) = {text}", partial(_generate, start, multiple, rule))
