"""Short descriptions of a real number that is known to lie in an interval."""

import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import combinations
from math import floor, gamma, log2
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx, fmpz_poly

from upred.programs.arithmetic.algebra import coefficient_bits, reduced
from upred.programs.arithmetic.formula import (
    integer_bits,
    linear_text,
    natural_bits,
    polynomial_text,
    power_text,
    product_text,
    quotient_text,
)
from upred.programs.arithmetic.tables import Advance, Arrays, stored

PRECISION = 4096
"""Irrational numbers are computed to this many bits, and their expansions end before that."""

_TABLE_BITS = 29  # what builds in about two seconds
_METHOD_BITS = 2
_ATOMS: list[tuple[str, int, Callable[[], Any]]] = [
    *((str(n), round(natural_bits(n)) + 1, partial(arb, n)) for n in range(1, 33)),
    *((f"√{n}", 4 + n // 2, partial(lambda n: arb(n).sqrt(), n)) for n in (2, 3, 5)),
    ("π", 4, arb.pi),
    ("e", 5, arb.const_e),
    ("φ", 5, lambda: (1 + arb(5).sqrt()) / 2),
    ("γ", 8, arb.const_euler),
    ("ζ(3)", 8, lambda: arb(3).zeta()),
    ("Catalan", 9, arb.const_catalan),
]
_UNARY: list[tuple[str, int, Callable[..., Any], Callable[..., Any]]] = [
    ("√({})", 4, np.sqrt, arb.sqrt),
    ("log({})", 5, np.log, arb.log),
    ("log_10({})", 7, np.log10, lambda x: x.log() / arb(10).log()),
    ("exp({})", 6, np.exp, arb.exp),
    ("sin({})", 7, np.sin, arb.sin),
    ("cos({})", 7, np.cos, arb.cos),
    ("tan({})", 8, np.tan, arb.tan),
    ("arctan({})", 7, np.arctan, arb.atan),
    ("arcsin({})", 8, np.arcsin, arb.asin),
    ("arccos({})", 8, np.arccos, arb.acos),
    ("sinh({})", 8, np.sinh, arb.sinh),
    ("cosh({})", 8, np.cosh, arb.cosh),
    ("tanh({})", 8, np.tanh, arb.tanh),
    ("Γ({})", 8, np.vectorize(lambda x: gamma(x) if x < 99 else 0.0), arb.gamma),
]
_BINARY: list[tuple[str, int, Callable[..., Any]]] = [
    ("({} + {})", 4, operator.add),
    ("({} − {})", 4, operator.sub),
    ("({}·{})", 4, operator.mul),
    ("({}/{})", 4, operator.truediv),
    ("({}^{})", 5, operator.pow),
]
_BASIS: dict[str, Callable[[], Any]] = {
    **{name: value for name, _, value in _ATOMS if not name.isdigit() and name != "φ"},
    **{f"π^{k}": partial(lambda k: arb.pi() ** k, k) for k in range(2, 7)},
    **{f"log({n})": partial(lambda n: arb(n).log(), n) for n in (2, 3, 5)},
    "1/π": lambda: 1 / arb.pi(),
    "1/π^2": lambda: 1 / arb.pi() ** 2,
    "1/e": lambda: 1 / arb.const_e(),
    "π·√2": lambda: arb.pi() * arb(2).sqrt(),
    "π·√3": lambda: arb.pi() * arb(3).sqrt(),
    "π·log(2)": lambda: arb.pi() * arb(2).log(),
    "log(2)^2": lambda: arb(2).log() ** 2,
}

_FACTORS: dict[str, Callable[[], Any]] = {
    **{str(n): partial(arb, n) for n in (2, 3, 5)},
    **{name: _BASIS[name] for name in ("π", "e", "ζ(3)", "log(2)")},
    "7": partial(arb, 7),
    "φ": lambda: (1 + arb(5).sqrt()) / 2,
    "(1 + √2)": lambda: 1 + arb(2).sqrt(),
    "(1 + √3)": lambda: 1 + arb(3).sqrt(),
    "Γ(1/3)": lambda: (arb(1) / 3).gamma(),
    "Γ(1/4)": lambda: (arb(1) / 4).gamma(),
    "exp(π)": lambda: arb.pi().exp(),
    "exp(γ)": lambda: arb.const_euler().exp(),
}


class Real(NamedTuple):
    """A real number, whose value is exact if it is rational and otherwise good to PRECISION."""

    bits: float
    text: str
    value: Callable[[], Fraction]


def _fraction(compute: Callable[[], Any]) -> Fraction:
    with ctx.workprec(PRECISION):
        ball = compute()
        if not ball.is_finite():
            raise ArithmeticError("the constant is undefined")
        mantissa, exponent = ball.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def _candidates(bits: int, levels: dict[int, np.ndarray], values: np.ndarray) -> Iterator[Any]:
    """Batches of the constants of this length: their kind, their arguments and their values."""
    for index, (_, length, atom) in enumerate(_ATOMS):
        if length == bits:
            yield -1, [index], [index], [float(atom())]
    for kind, (_, length, function, _) in enumerate(_UNARY, len(_BINARY)):
        if len(rows := levels.get(bits - length, np.arange(0))):
            yield kind, rows, rows, function(values[rows])
    for kind, (_, length, function) in enumerate(_BINARY):
        for left_bits, lefts in levels.items():
            if (rights := levels.get(bits - length - left_bits)) is not None:
                left, right = (grid.ravel() for grid in np.meshgrid(lefts, rights))
                yield kind, left, right, function(values[left], values[right])


def _build(advance: Advance) -> Arrays:
    nodes, values, lengths = np.zeros((0, 3), np.int32), np.zeros(0), np.zeros(0, np.int16)
    levels: dict[int, np.ndarray] = {}
    with np.errstate(all="ignore"):
        for bits in range(1, _TABLE_BITS + 1):
            advance(2.0 ** (bits - _TABLE_BITS - 1))
            if batches := list(_candidates(bits, levels, values)):
                new = np.vstack(
                    [np.column_stack([np.full(len(b[1]), b[0]), *b[1:]]) for b in batches]
                )
                new = new[(new[:, 3] > 1e-6) & (new[:, 3] < 1e6)]
                keys = np.log(np.concatenate([values, new[:, 3]])).round(11)
                firsts = np.unique(keys, return_index=True)[1] - len(values)
                new = new[firsts[firsts >= 0]]
                levels[bits] = len(values) + np.arange(len(new))
                nodes = np.vstack([nodes, new[:, :3].astype(np.int32)])
                values = np.concatenate([values, new[:, 3]])
                lengths = np.concatenate([lengths, np.full(len(new), bits, np.int16)])
    order = np.argsort(values)
    return {"nodes": nodes, "bits": lengths, "rows": order, "values": values[order]}


@cache
def _table() -> Arrays:
    return stored("reals", _build)


def _constant(row: int) -> tuple[str, Callable[[], Any]]:
    kind, left, right = _table()["nodes"][row].tolist()
    if kind < 0:
        return _ATOMS[left][0], _ATOMS[left][2]
    text, first = _constant(left)
    if kind >= len(_BINARY):
        name, _, _, function = _UNARY[kind - len(_BINARY)]
        return name.format(_bare(text)), lambda: function(first())
    (name, _, function), (other, second) = _BINARY[kind], _constant(right)
    return name.format(text, other), lambda: function(first(), second())


def _bare(text: str) -> str:
    return text[1:-1] if text[0] == "(" else text


def tabulated(low: float, high: float) -> Iterator[Real]:
    """The two shortest constant expressions in the interval."""
    table = _table()
    start, stop = np.searchsorted(table["values"], [low * (1 - 1e-14), high * (1 + 1e-14)])
    for row in np.sort(table["rows"][start:stop])[:2].tolist():
        text, compute = _constant(row)
        yield Real(table["bits"][row].item() + 1, _bare(text), partial(_fraction, compute))


def _simplest(low: Fraction, high: Fraction) -> Fraction:
    whole = floor(low)
    if whole == low or whole + 1 <= high:
        return Fraction(whole + (whole != low))
    return whole + 1 / _simplest(1 / (high - whole), 1 / (low - whole))


def _relation(numbers: list[Fraction], width: Fraction) -> list[int]:
    scale = floor(1 / width) + 1
    return reduced([[x.numerator * scale // x.denominator] for x in numbers])[0][:-1]


def _root(coefficients: list[int], near: Fraction) -> Any:
    roots = [root for root, _ in fmpz_poly(coefficients).complex_roots()]
    return min(roots, key=lambda root: abs(complex(root) - float(near))).real


def _algebraic(x: Fraction, width: Fraction, degree: int) -> Iterator[Real]:
    vector = _relation([x**d for d in range(degree + 1)], width)
    if vector[-1] and vector[0]:
        vector = [c if vector[-1] > 0 else -c for c in vector]
        text = f"the root of {polynomial_text(vector, 'x')} near {float(x):.4g}"
        if vector[1:] == [0, 1]:
            text = f"√{-vector[0]}"
        bits = _METHOD_BITS + natural_bits(degree - 2) + integer_bits(*vector)
        yield Real(bits, text, partial(_fraction, partial(_root, vector, x)))


@cache
def _basis_value(name: str) -> Fraction:
    return _fraction(_BASIS[name]) if name else Fraction(1)


def _combination(x: Fraction, width: Fraction, names: tuple[str, ...]) -> Real:
    """The nearest short rational combination of 1 and some constants."""
    lead, *rest = _relation([x, *map(_basis_value, names)], width)
    parts = [(-c if lead > 0 else c, name) for c, name in zip(rest, names, strict=True)]
    return Real(
        _METHOD_BITS + (len(names) - 1) * log2(2 * len(_BASIS)) + integer_bits(lead, *rest) - 1,
        quotient_text(linear_text(parts), str(abs(lead))),
        lambda: sum((c * _basis_value(name) for c, name in parts), Fraction()) / abs(lead),
    )


def _power_product(exponents: list[int], names: list[str], root: int) -> Any:
    logs = (c * _FACTORS[name]().log() for c, name in zip(exponents, names, strict=True))
    return (sum(logs, arb(0)) / root).exp()


@cache
def _factor_logarithm(name: str) -> Fraction:
    return _fraction(lambda: _FACTORS[name]().log())


def _products(x: Fraction, width: Fraction) -> Iterator[Real]:
    """Products of rational powers of small primes, π and one more constant."""
    logarithm = _fraction(lambda: (arb(x.numerator) / x.denominator).log())
    for extra in list(_FACTORS)[4:]:
        names = [*list(_FACTORS)[:4], extra]
        root, *rest = _relation([-logarithm, *map(_factor_logarithm, names)], width / x)
        if root and (bits := 6 + coefficient_bits([root, *rest])) < -log2(width / x):
            exponents, root = [c if root > 0 else -c for c in rest], abs(root)
            text = product_text(*map(power_text, names, exponents, strict=False))
            text = text if root == 1 else f"({text})^(1/{root})"
            yield Real(
                bits, text, partial(_fraction, partial(_power_product, exponents, names, root))
            )


def _quotient(name: str, a: int, b: int, c: int, d: int) -> Fraction:
    return -(c * _basis_value(name) + d) / (a * _basis_value(name) + b)


def _quotients(x: Fraction, width: Fraction) -> Iterator[Real]:
    """Quotients of two linear functions of a constant."""
    for name in _BASIS:
        y = _basis_value(name)
        a, b, c, d = _relation([x * y, x, y, Fraction(1)], width)
        sides = linear_text([(-c, name), (-d, "")]), linear_text([(a, name), (b, "")])
        bits = _METHOD_BITS + log2(len(_BASIS)) + integer_bits(a, b, c, d)
        if a * d != b * c:
            yield Real(bits, quotient_text(*sides), partial(_quotient, name, a, b, c, d))


def _logarithm(n: int, base: int) -> Any:
    return arb(n).log() / arb(base).log()


def _logarithms(x: float) -> Iterator[Real]:
    for base in range(2, 33) if x < 8 else ():
        if (n := round(base**x)) > 1 and abs(base**x - n) < 1e-6:
            bits = _METHOD_BITS + natural_bits(base - 2) + natural_bits(n - 2)
            yield Real(bits, f"log_{base}({n})", partial(_fraction, partial(_logarithm, n, base)))


def identify(low: Fraction, high: Fraction) -> Iterator[Real]:
    """Rationals, constant expressions, algebraic numbers and combinations in a narrow interval."""
    if not 0 <= low < high < 1 << 64 or high - low < Fraction(1, 1 << 512):
        return
    x, width = (low + high) / 2, high - low
    top, bottom = _simplest(low, high).as_integer_ratio()
    bits = _METHOD_BITS + natural_bits(top) + natural_bits(bottom - 1)
    yield Real(bits, f"{top}/{bottom}", partial(Fraction, top, bottom))
    yield from tabulated(float(low), float(high))
    yield from _logarithms(float(x))
    for degree in (2, 3, 4, 6):
        yield from _algebraic(x, width, degree)
    if width < 1e-12:
        yield from _products(x, width)
        yield from _quotients(x, width)
        sets = [*combinations(_BASIS, 1), *combinations(_BASIS, 2)]
        yield min((_combination(x, width, (*names, "")) for names in sets), key=lambda r: r.bits)
