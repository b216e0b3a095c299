"""Expressions, and their enumeration from the shortest up, with one kept for each list of values.

Values are held as doubles, with NaN wherever they are undefined or too large to be exact.
"""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from upred.programs.arithmetic.functions import FAST_GROWING, UNARY, binomial, power
from upred.programs.arithmetic.tables import Advance, Arrays, stored

EXACT = 2.0**52
_MAX_BITS = 60  # ends an enumeration whose points tell too few expressions apart
_LOOKUP_SIZE = 1 << 13

VARIABLE_BITS = 2  # shared among the variables
CONSTANT_BITS = {1: 4, 2: 4, 3: 5, 4: 6, 5: 7, 6: 7, 7: 8, 8: 8, 9: 8, 10: 7}
UNARY_BITS = 7


def _tabulate(function: Callable[..., int], *arguments: int) -> float:
    try:
        value = function(*arguments)
    except ArithmeticError:
        return math.nan
    return value if abs(value) < EXACT else math.nan


def _index(values: np.ndarray, size: int) -> np.ndarray:
    """The values as indices, with `size` for those out of range."""
    return np.where((values >= 0) & (values < size), values, size).astype(np.intp)


def _tabulate_unary(advance: Advance) -> Arrays:
    table = {}
    for index, (name, function) in enumerate(UNARY.items()):
        size = 300 if name in FAST_GROWING else _LOOKUP_SIZE
        table[str(index)] = np.array([*(_tabulate(function, n) for n in range(size)), math.nan])
        advance(1 / len(UNARY))
    return table


@cache
def _lookups() -> list[np.ndarray]:
    """The values of each function of one argument, followed by NaN."""
    return list(stored("functions", _tabulate_unary).values())


@cache
def _pascal() -> np.ndarray:
    rows = [[_tabulate(binomial, n, k) for k in range(200)] for n in range(200)]
    return np.pad(rows, (0, 1), constant_values=math.nan)


def _on_integers(function: np.ufunc) -> Callable[..., np.ndarray]:
    return lambda x, y: function(x.astype(np.int64), y.astype(np.int64)) + 0 * (x + y)


class Operation(NamedTuple):
    """An operation on two arguments, in an exact form and a form for arrays."""

    text: str
    bits: int
    commutes: bool
    exact: Callable[[int, int], int]
    on_arrays: Callable[..., np.ndarray]


BINARY = (
    Operation("({} + {})", 5, True, operator.add, np.add),
    Operation("({} − {})", 5, False, operator.sub, np.subtract),
    Operation("({}·{})", 4, True, operator.mul, np.multiply),
    Operation("⌊{}/{}⌋", 5, False, operator.floordiv, lambda x, y: np.floor(x / y)),
    Operation("({} mod {})", 5, False, operator.mod, lambda x, y: x - y * np.floor(x / y)),
    Operation("({}^{})", 4, False, power, lambda x, y: np.where(y >= 0, x**y + 0 * x, np.nan)),
    Operation("gcd({}, {})", 7, True, math.gcd, _on_integers(np.gcd)),
    Operation(
        "C({}, {})", 6, False, binomial, lambda x, y: _pascal()[_index(x, 200), _index(y, 200)]
    ),
    Operation(
        "numerator({}/{})",
        7,
        False,
        lambda x, y: x // math.gcd(x, y),
        lambda x, y: x / _on_integers(np.gcd)(x, y),
    ),
    Operation("({} xor {})", 8, True, operator.xor, _on_integers(np.bitwise_xor)),
    Operation("({} and {})", 8, True, operator.and_, _on_integers(np.bitwise_and)),
    Operation("({} or {})", 8, True, operator.or_, _on_integers(np.bitwise_or)),
    Operation("max({}, {})", 8, True, max, np.maximum),
    Operation("min({}, {})", 8, True, min, np.minimum),
)
_UNARY_NAMES = tuple(UNARY)
VARIABLE, CONSTANT = -1, -2  # other kinds of node number BINARY and then UNARY


@dataclass(frozen=True)
class Expression:
    """An expression's notation, with variables {0}, {1} and so on, and its exact function."""

    template: str
    evaluate: Callable[..., int]

    @property
    def bare(self) -> str:
        """The template without outer brackets."""
        return self.template[1:-1] if self.template[0] == "(" else self.template

    def text(self, *variables: str, enclosed: bool = False) -> str:
        """The notation for these variables, without outer brackets unless it is `enclosed`."""
        return (self.template if enclosed else self.bare).format(*variables)


def expression(nodes: np.ndarray, row: int) -> Expression:
    """The expression whose root is in that row of the nodes."""
    kind, left, right = nodes[row].tolist()
    if kind == VARIABLE:
        return Expression(f"{{{left}}}", lambda *point: point[left])
    if kind == CONSTANT:
        return Expression(str(left), lambda *point: left)
    first = expression(nodes, left)
    if kind >= len(BINARY):
        name = _UNARY_NAMES[kind - len(BINARY)]
        function = UNARY[name]
        text = name.format(first.bare)
        return Expression(text, lambda *point: function(first.evaluate(*point)))
    second, operation = expression(nodes, right), BINARY[kind]
    return Expression(
        operation.text.format(first.template, second.template),
        lambda *point: operation.exact(first.evaluate(*point), second.evaluate(*point)),
    )


def enumerate_expressions(
    points: np.ndarray, limit: int, advance: Advance = lambda share: None
) -> Arrays:
    """The `nodes`, `bits` and `values` of the shortest expressions. Each variable has a row."""
    width = points.shape[1]
    table: Arrays = {
        "nodes": np.zeros((limit, 3), np.int32),
        "bits": np.zeros(limit, np.int16),
        "values": np.zeros((limit, width)),
    }
    weights = np.random.default_rng(0).integers(1 << 62, size=width) * 2 + 1
    levels: dict[int, np.ndarray] = {}
    seen: set[int] = set()
    size = bits = 0
    with np.errstate(all="ignore"):
        while size < limit and bits < _MAX_BITS:
            bits, start = bits + 1, size
            for kind, left, right, values in _candidates(bits, levels, table["values"], points):
                defined = np.abs(values) < EXACT
                keys = np.where(defined, values, -EXACT).astype(np.int64) @ weights
                usable = np.flatnonzero(defined[:, 3:16].all(axis=1))
                new = dict(zip(keys[usable[::-1]].tolist(), usable[::-1].tolist(), strict=True))
                rows = sorted(row for key, row in new.items() if key not in seen)[: limit - size]
                seen.update(new)
                added = slice(size, size + len(rows))
                nodes = np.column_stack([np.full(len(left), kind), left, right])
                table["nodes"][added] = nodes[rows]
                table["values"][added] = np.where(defined[rows], values[rows], np.nan)
                size += len(rows)
                advance(len(rows) / limit)
                if size == limit:
                    break
            table["bits"][start:size] = bits
            if size > start:
                levels[bits] = np.arange(start, size)
    return table


def _candidates(
    bits: int, levels: dict[int, np.ndarray], values: np.ndarray, points: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Batches of the expressions of this length: their kind, their arguments and their values."""
    if bits == VARIABLE_BITS + math.log2(len(points)):
        variables = np.arange(len(points))
        yield VARIABLE, variables, variables, points.astype(float)
    constants = np.array([c for c, length in CONSTANT_BITS.items() if length == bits])
    if len(constants):
        yield CONSTANT, constants, constants, np.outer(constants, np.ones(points.shape[1]))
    if (rows := levels.get(bits - UNARY_BITS)) is not None:
        for kind, lookup in enumerate(_lookups(), len(BINARY)):
            yield kind, rows, rows, lookup[_index(values[rows], len(lookup) - 1)]
    for kind, operation in enumerate(BINARY):
        for left_bits, lefts in levels.items():
            right_bits = bits - operation.bits - left_bits
            if right_bits in levels and not (operation.commutes and left_bits > right_bits):
                left, right = (grid.ravel() for grid in np.meshgrid(lefts, levels[right_bits]))
                yield kind, left, right, operation.on_arrays(values[left], values[right])
