"""The numerators or denominators of a series' partial sums, such as 1 + 1/2 + … + 1/n."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import accumulate, count, product

import numpy as np

from upred.programs.arithmetic.expressions import Expression, enumerate_expressions, expression
from upred.programs.arithmetic.formula import Formula, Terms
from upred.programs.arithmetic.tables import Arrays

_TOPS, _BOTTOMS = 24, 5000  # how many of the shortest expressions may be each part of a fraction
_SCREENED = 6  # terms, which are summed for all the series at once
_LARGEST = 1 << 31  # so that products fit in 64 bits
_PARTS = "numerators", "denominators"
_FORM_BITS = 3  # the part, the sign and the first index


@cache
def _table() -> Arrays:
    table = enumerate_expressions(np.arange(16)[None], _BOTTOMS)
    values = np.where(abs(table["values"]) < _LARGEST, table["values"], 0)
    return table | {"values": values.astype(np.int64)}


def _generate(
    top: Expression, bottom: Expression, sign: int, first: int, part: int
) -> Iterator[int]:
    ks = count(first)
    terms = (Fraction(sign ** (k - first) * top.evaluate(k), bottom.evaluate(k)) for k in ks)
    return (total.as_integer_ratio()[part] for total in accumulate(terms))


def _screened(terms: Terms, sign: int, first: int, part: int) -> np.ndarray:
    """The rows of the numerator and denominator of each series that gives the first terms."""
    pairs = np.indices((_TOPS, _BOTTOMS)).reshape(2, -1)
    sums = np.repeat([[0], [1]], pairs.shape[1], axis=1)
    for step, term in enumerate(terms[:_SCREENED]):
        top, bottom = _table()["values"][pairs, first + step]
        sums = np.array([sums[0] * bottom + sign**step * top * sums[1], sums[1] * bottom])
        sums //= np.gcd(*sums).clip(1)
        kept = (sums[part] == term) & (bottom > 0) & (abs(sums) < _LARGEST).all(axis=0)
        pairs, sums = pairs[:, kept], sums[:, kept]
    return pairs.T


def propose(terms: Terms, bound: float) -> Iterator[Formula]:
    """Sums of ±f(k)/g(k), for terms that grow as unevenly as such fractions' parts do."""
    if len(terms) < _SCREENED or max(terms) < len(terms) ** 2:
        return
    nodes, lengths = _table()["nodes"], _table()["bits"]
    for sign, first, part in product((1, -1), (0, 1), (0, 1)):
        pairs = _screened(terms, sign, first, part)
        for pair in pairs[np.argsort(lengths[pairs].sum(axis=1), kind="stable")[:3]]:
            top, bottom = (expression(nodes, row) for row in pair)
            fraction = "/".join(side.text("k", enclosed=True) for side in (top, bottom))
            signs = ", with alternating signs" * (sign < 0)
            text = f"the {_PARTS[part]} of Σ_{{k={first}..n}} {fraction}{signs}"
            generate = partial(_generate, top, bottom, sign, first, part)
            yield Formula(_FORM_BITS + lengths[pair].sum().item(), text, generate)
