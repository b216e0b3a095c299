"""The four errors of a prediction ξ when the truth is μ, and what B allows of each.

The equation numbers are those of Hsu, Chater and Vitányi, "Language learning from positive
evidence, reconsidered". Each function takes one row for each step, and returns one number for each.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.core.alphabet import Alphabet
from upred.kernels.arrays import Floats

SMALLEST_SHARE = 1e-100
"""What stands for a divisor of B that rounds to 0, as it does when f is next to 1."""


class Errors[T](NamedTuple):
    """Something for each of the four errors."""

    squared_error: T
    overgeneralisation: T
    undergeneralisation: T
    kl: T


def squared_error(mu: Floats, xi: Floats) -> Floats:
    """½ Σ (ξ − μ)², which on two symbols is equation (5)."""
    difference = xi - mu
    return _dot(difference, difference) / 2


def overgeneralisation(mu: Floats, xi: Floats) -> Floats:
    """Equation (9): the probability that ξ gives to what cannot come next."""
    return _dot(xi, np.equal(mu, 0))


def undergeneralisation(mu: Floats, xi: Floats, f: float) -> Floats:
    """Equation (12): the probability that what comes next is underestimated f times or more."""
    return _dot(mu, f * xi <= mu)


def kl(mu: Floats, xi: Floats) -> Floats:
    """Σ μ log2 μ/ξ, which is infinite if ξ rules out something that can come next."""
    possible = mu > 0
    with np.errstate(divide="ignore"):
        logs = np.log2(np.where(possible, mu, 1)) - np.log2(np.where(possible, xi, 1))
    divergence: Floats = np.maximum(_dot(mu, logs), 0)  # rounding can leave it just below 0
    return divergence


def multiples_of_b(f: float) -> Errors[float]:
    """The most that each expected total can be, over B: (8), and (11) and (14) tightened."""
    share = max(math.log(f) + math.expm1(-math.log(f)), SMALLEST_SHARE)
    return Errors(math.log(2) / 2, math.log(2), math.log(2) / share, 1.0)


def printed_multiples(f: float) -> dict[str, float]:
    """The looser multiples of B that the paper prints: (11), and (14) where it applies."""
    under = {"undergeneralisation": 1 / math.log2(f / math.e)} if f > math.e else {}
    return {"overgeneralisation": 1 / math.log(2), **under}


def step_errors(mu: Floats, xi: Floats, f: float) -> Floats:
    """The four errors at each step, as four rows."""
    return np.array(
        Errors(
            squared_error(mu, xi),
            overgeneralisation(mu, xi),
            undergeneralisation(mu, xi, f),
            kl(mu, xi),
        )
    )


class Matching:
    """Moves a source's predictions to the columns of a model's, whose alphabet may be larger."""

    def __init__(self, model: Alphabet, source: Alphabet) -> None:
        if missing := [symbol for symbol in source if symbol not in model]:
            raise ValueError(
                f"the source's symbol {missing[0]!r} is not in the model's {model!r}: "
                "make the model on source.alphabet"
            )
        self._size = len(model)
        self._columns = None if model.symbols == source.symbols else model.encode(list(source))

    def __call__(self, mu: Floats) -> Floats:
        if self._columns is None:
            return mu
        moved = np.zeros((len(mu), self._size))
        moved[:, self._columns] = mu
        return moved


def _dot(values: Floats, weights: Floats | NDArray[np.bool_]) -> Floats:
    sums: Floats = np.einsum("ta,ta->t", values, weights)  # far faster than sum on short rows
    return sums
