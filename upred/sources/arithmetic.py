"""Deterministic sources that calculate: recurrences modulo m, and lists of numerals."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from operator import mul
from typing import Any

import numpy as np

from upred.core.alphabet import MAX_SIZE, Alphabet
from upred.core.checks import checked_integer
from upred.descriptions import ModularRecurrence, NumeralList
from upred.sources.sequences import Deterministic, Terms

_DIGITS = "0123456789"
_LONGEST_REGISTER = 4096
_MOST_NUMBERS = 64  # in a list of coefficients or taps
_LARGEST = 10**18  # of a coefficient or a first term

Numbers = tuple[int, ...]


def lfsr(taps: Sequence[int] = (3, 31), seed: int = 0) -> Deterministic:
    """A shift register: each bit is the sum modulo 2 of those `taps` before it.

    The seed draws the first bits, of which the very first is 1, so that not all are 0.
    """
    taps = _checked_numbers(taps, "taps", 1, _LONGEST_REGISTER)
    coefficients = tuple(taps.count(lag) for lag in range(1, max(taps) + 1))
    bits = np.random.default_rng(checked_integer(seed, "seed")).integers(2, size=max(taps) - 1)
    return _modular(f"lfsr(taps={taps}, seed={seed})", coefficients, 0, (1, *bits.tolist()), 2)


def lcg(a: int = 21, c: int = 7, modulus: int = 100, start: int = 1) -> Deterministic:
    """A linear congruential generator: x(n) = a·x(n−1) + c modulo `modulus`."""
    modulus = checked_integer(modulus, "modulus", 2, MAX_SIZE)
    a, c = checked_integer(a, "a"), checked_integer(c, "c")
    first = checked_integer(start, "start", 0, modulus - 1)
    return _modular(f"lcg({a=}, {c=}, {modulus=}, {start=})", (a,), c, (first,), modulus)


def counting(separator: str = " ") -> Deterministic:
    """1 2 3 4 5 6 7 8 9 10 11 …, as text."""
    return _numerals(f"counting({separator=})", separator, _polynomial, ((0, 1),), 1)


def polynomial(coefficients: Sequence[int] = (0, 0, 1), separator: str = " ") -> Deterministic:
    """c₀ + c₁·n + c₂·n² + … for n = 1, 2, 3…, as text: by default the squares."""
    coefficients = _checked_numbers(coefficients, "coefficients")
    name = f"polynomial({coefficients=}, {separator=})"
    return _numerals(name, separator, _polynomial, (coefficients,), max(1, len(coefficients) - 1))


def recurrence(
    coefficients: Sequence[int] = (1, 1), start: Sequence[int] = (1, 1), separator: str = " "
) -> Deterministic:
    """a(n) = c₁·a(n−1) + c₂·a(n−2) + …, as text: by default the Fibonacci numbers."""
    coefficients = _checked_numbers(coefficients, "coefficients")
    if len(start := _checked_numbers(start, "start")) != len(coefficients):
        raise ValueError(f"start must have a term for each of {coefficients}, not {start}")
    name = f"recurrence({coefficients=}, {start=}, {separator=})"
    return _numerals(name, separator, _recurrence, (coefficients, start), len(start))


def _checked_numbers(
    values: Any, name: str, least: int = -_LARGEST, most: int = _LARGEST
) -> Numbers:
    values = list(values) if isinstance(values, list | tuple | np.ndarray) else [values]
    checked_integer(len(values), f"the number of {name}", 1, _MOST_NUMBERS)
    return tuple(checked_integer(value, f"each of {name}", least, most) for value in values)


def _recurrence(
    coefficients: Numbers, start: Numbers, constant: int = 0, modulus: int | None = None
) -> Iterator[int]:
    yield from start
    window = deque(start[::-1], len(start))
    while True:
        term = sum(map(mul, coefficients, window, strict=False), constant)
        window.appendleft(term if modulus is None else term % modulus)
        yield window[0]


def _polynomial(coefficients: Numbers) -> Iterator[int]:
    return (sum(c * n**power for power, c in enumerate(coefficients)) for n in count(1))


def _modular(
    name: str, coefficients: Numbers, constant: int, start: Numbers, modulus: int
) -> Deterministic:
    description = ModularRecurrence(tuple(range(modulus)), len(start))
    parameters = coefficients, start, constant, modulus
    return Deterministic(name, modulus, _residues, parameters, (description,))


def _residues(n: int, *parameters: Any) -> Terms:
    return np.fromiter(_recurrence(*parameters), np.int32, n)


def _numerals(
    name: str,
    separator: str,
    terms: Callable[..., Iterator[int]],
    parameters: tuple[Numbers, ...],
    order: int,
) -> Deterministic:
    digits = _DIGITS + "-" * (min(map(min, parameters)) < 0)
    if not isinstance(separator, str) or not separator or set(separator) & set(digits):
        raise ValueError(
            f"the separator must be some text with none of {digits}, not {separator!r}"
        )
    alphabet = Alphabet(sorted({*digits, *separator}))
    first = tuple(islice(_written(terms(*parameters)), 2 * order + 1))
    description = NumeralList(first, separator, digits, order, terms is _polynomial)
    arguments = alphabet, separator, terms, parameters
    return Deterministic(name, alphabet, _text, arguments, (description,))


def _written(terms: Iterator[int]) -> Iterator[str]:
    from flint import fmpz  # Python refuses to write a long integer

    return (str(fmpz(term)) for term in terms)


def _text(
    n: int,
    alphabet: Alphabet,
    separator: str,
    terms: Callable[..., Iterator[int]],
    parameters: tuple[Numbers, ...],
) -> Terms:
    text = (symbol for numeral in _written(terms(*parameters)) for symbol in numeral + separator)
    return alphabet.encode(list(islice(text, n)))
