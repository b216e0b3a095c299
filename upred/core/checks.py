"""Checks on arguments, with errors that name the value."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# A float32 softmax over 50,000 words misses 1 by about 1e-6; a mistyped table, by 1e-3 or more.
_SUM_TOLERANCE = 1e-4


def checked_integer(value: object, name: str, least: int = 0, most: int | None = None) -> int:
    """The value as an int, if it is a whole number within the limits."""
    whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    number: Any = value
    if not whole or number < least or (most is not None and number > most):
        limits = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise ValueError(f"{name} must be a whole number {limits}, not {value!r}")
    return int(number)


def checked_amount(value: float, name: str) -> float:
    """The value as a float, if it is finite and not negative."""
    if not 0 <= value < np.inf:
        raise ValueError(f"{name} must be a number ≥ 0, not {value!r}")
    return float(value)


def checked_list(items: Iterable[Any], plural: str) -> list[Any]:
    """The items as a list, unless they are one string, which would pass for its letters."""
    if isinstance(items, str | bytes):
        raise ValueError(f"expected a list of {plural}, not one string: put it in a list")
    return list(items)


def checked_distribution(
    values: ArrayLike, what: str, size: int | None = None
) -> NDArray[np.float64]:
    """The values as a new float64 array that sums to 1, if they do so to within rounding."""
    try:
        probabilities = np.asarray(values, np.float64)
    except TypeError, ValueError:
        raise ValueError(f"{what} is not a list of probabilities: {values!r}") from None
    if probabilities.ndim != 1 or size not in (None, len(probabilities)):
        expected = "a flat list of" if size is None else size
        raise ValueError(f"{what} has shape {probabilities.shape}, not {expected} probabilities")
    if not (valid := probabilities >= 0).all():
        position = int(valid.argmin())
        raise ValueError(f"{what} holds {probabilities[position]} at index {position}")
    total = float(probabilities.sum())
    if abs(total - 1) > _SUM_TOLERANCE:
        raise ValueError(f"{what} sums to {total:.6g}, not to 1: {probabilities}")
    return probabilities / total


def agree(first: ArrayLike, second: ArrayLike) -> bool:
    """Whether probabilities are equal but for the rounding of a float32 network."""
    return bool(np.allclose(first, second, rtol=1e-3, atol=1e-6))
