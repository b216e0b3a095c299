"""Deterministic sources: each is one infinite sequence, and the next symbol is certain."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upred.core.alphabet import Alphabet, AlphabetLike, Symbols
from upred.core.checks import checked_integer
from upred.descriptions import ContextTree, Description, Device, HiddenChain, Key, Machine, Rule
from upred.kernels.arrays import Floats, Indices
from upred.sources.base import Rules, Source
from upred.sources.markov import stateless

type Terms = NDArray[np.integer[Any]]

_SHORTEST_PREFIX = 1 << 10
_DEEPEST_TREE = 256  # no context tree here goes deeper, and looking further takes quadratic time


@lru_cache(maxsize=32)
def _prefix(terms: Callable[..., Terms], n: int, *parameters: Hashable) -> Terms:
    return terms(n, *parameters)


class Deterministic(Source[int]):
    """The sequence whose first n indices are `terms(n, *parameters)`. The state is the position."""

    def __init__(
        self,
        name: str,
        alphabet: AlphabetLike,
        terms: Callable[..., Terms],
        parameters: tuple[Hashable, ...] = (),
        descriptions: tuple[Description, ...] = (),
    ) -> None:
        super().__init__(name, alphabet, 0)
        self._terms, self._parameters, self._descriptions = terms, parameters, descriptions

    def describe(self) -> tuple[Description, ...]:
        """The programs and trees that produce the sequence."""
        return self._descriptions

    def hidden_chain(self) -> HiddenChain:
        """A state for each position."""
        symbols = self.alphabet.symbols
        return HiddenChain(
            {self._state: 1.0}, lambda t: [(symbols[self._between(t, t + 1)[0]], 1.0, t + 1)]
        )

    def _coming(self, count: int) -> Terms:
        return self._between(self._state, self._state + count)

    def _between(self, start: int, stop: int) -> Terms:
        n = max(_SHORTEST_PREFIX, 1 << (stop - 1).bit_length())
        return _prefix(self._terms, n, *self._parameters)[start:stop]

    def _predict(self) -> Floats:
        prediction = np.zeros(len(self.alphabet))
        prediction[self._coming(1)[0]] = 1
        return prediction

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        coming = self._coming(len(indices))
        costs[:] = np.where(indices == coming, 0.0, np.inf)
        if predictions is not None:
            predictions[:] = coming[:, None] == np.arange(len(self.alphabet))
        self._state += len(indices)

    def draw_indices(self, uniforms: Floats) -> Indices:
        return self._coming(len(uniforms)).astype(np.int32)


def periodic(pattern: Symbols | int = "abracadabra") -> Deterministic:
    """The pattern, over and over."""
    symbols = list(str(pattern) if isinstance(pattern, int | float) else pattern)
    if not symbols:
        raise ValueError("the pattern is empty")
    alphabet = Alphabet(sorted(set(symbols), key=lambda symbol: (type(symbol).__name__, symbol)))
    indices = alphabet.encode(symbols)
    cycle: Rules = {(phase,): Rule((phase + 1) % len(symbols)) for phase in range(len(symbols))}
    descriptions: list[Description] = [Machine(cycle, (1,) * len(symbols), key=Key.NOTHING)]
    if tree := _cycle_tree(alphabet.decode(indices)):
        descriptions.append(tree)
        if tree.depth == 1:
            descriptions.append(stateless((1,) * (len(alphabet) + 1), last=True))
    name = f"periodic({pattern!r})"
    return Deterministic(name, alphabet, _repeated, (indices.tobytes(),), tuple(descriptions))


def thue_morse() -> Deterministic:
    """0110100110010110…: the parity of the ones in each position's binary digits."""
    return Deterministic("thue_morse", 2, _thue_morse, descriptions=(_half_speed(2, 5),))


def period_doubling() -> Deterministic:
    """0100010101000100…: the fixed point of 0 → 01, 1 → 00."""
    return Deterministic("period_doubling", 2, _period_doubling, descriptions=(_half_speed(2, 5),))


def paper_folding() -> Deterministic:
    """1101100111001001…: the creases in a strip that is folded in half again and again."""
    # A stack that holds the last crease at an even position saves two of the four states.
    rules: Rules = {(0,): Rule(1, (1, 0)), (1,): Rule(0, (0, 1))}
    stacked = Machine(rules, (1,) * 9, (Device.STACK, Device.HEAD), Key.NOTHING)
    descriptions = stacked, _half_speed(4, 9)
    return Deterministic("paper_folding", 2, _paper_folding, descriptions=descriptions)


def rudin_shapiro() -> Deterministic:
    """0001001000011101…: the parity of the pairs 11 in each position's binary digits."""
    return Deterministic("rudin_shapiro", 2, _rudin_shapiro, descriptions=(_half_speed(4, 9),))


def fibonacci() -> Deterministic:
    """0100101001001010…: the fixed point of 0 → 01, 1 → 0."""
    machine = _expanding(short=1, long=0, contexts=4, last=False)
    return Deterministic("fibonacci", 2, _fibonacci, descriptions=(machine,))


def kolakoski() -> Deterministic:
    """1221121221221121…: the sequence of its own run lengths."""
    machine = _expanding(short=1, long=2, contexts=8, last=True)
    return Deterministic("kolakoski", [1, 2], _kolakoski, descriptions=(machine,))


def pi() -> Deterministic:
    """3141592653589793…: the decimal digits of π, whose short program no predictor here finds."""
    return Deterministic("pi", 10, _pi)


def prng(seed: int = 0) -> Deterministic:
    """The bits of SHAKE-256 on the seed: certain, and indistinguishable from coin flips."""
    return Deterministic(f"prng(seed={seed})", 2, _shake, (checked_integer(seed, "seed"),))


def _half_speed(states: int, contexts: int) -> Machine:
    """The program that knows the position t modulo `states`, and reads the symbol at t // 2."""
    rules: Rules = {(state,): Rule((state + 1) % states, (state % 2,)) for state in range(states)}
    return Machine(rules, (1,) * contexts, (Device.HEAD,), Key.NOTHING)


def _expanding(short: int, long: int, contexts: int, last: bool) -> Machine:
    """The program whose head spends one step on each `short` symbol and two on each `long` one."""
    rules: Rules = {(0, short): Rule(0, (1,)), (0, long): Rule(1, (0,)), (1, long): Rule(0, (1,))}
    return Machine(rules, (1,) * contexts, (Device.HEAD,), Key.VIEW, last=last)


def _cycle_tree(cycle: str | list[Hashable]) -> ContextTree | None:
    """The smallest tree that determines each symbol of a cycle, unless it is very deep."""
    leaves: dict[tuple[Hashable, ...], dict[Hashable, float]] = {}
    pending: list[tuple[tuple[Hashable, ...], list[int]]] = [((), list(range(len(cycle))))]
    for context, phases in pending:
        if len({cycle[phase] for phase in phases}) == 1:
            leaves[context] = {cycle[phases[0]]: 1.0}
            continue
        if len(context) == _DEEPEST_TREE:
            return None
        split = defaultdict(list)
        for phase in phases:
            split[cycle[(phase - len(context) - 1) % len(cycle)], *context].append(phase)
        pending.extend(split.items())
    return ContextTree(leaves)


def _repeated(n: int, pattern: bytes) -> Terms:
    cycle = np.frombuffer(pattern, np.int32)
    return np.tile(cycle, n // len(cycle) + 1)


def _parity(numbers: Terms) -> Terms:
    return np.bitwise_count(numbers) & 1


def _thue_morse(n: int) -> Terms:
    return _parity(np.arange(n))


def _rudin_shapiro(n: int) -> Terms:
    positions = np.arange(n)
    return _parity(positions & (positions >> 1))


def _period_doubling(n: int) -> Terms:
    """The parity of the trailing zeros of 1, 2, 3…"""
    counts = np.arange(1, n + 1)
    return _parity((counts & -counts) - 1)


def _paper_folding(n: int) -> Terms:
    """Whether the bit above the lowest one of 1, 2, 3… is clear."""
    counts = np.arange(1, n + 1)
    return 1 - _parity(counts & ((counts & -counts) << 1))


def _fibonacci(n: int) -> Terms:
    shorter, word = b"\0", b"\0\1"
    while len(word) < n:
        shorter, word = word, word + shorter
    return np.frombuffer(word, np.uint8)


def _kolakoski(n: int) -> Terms:
    indices = np.array([0, 1], np.uint8)
    while len(indices) < n:
        indices = (np.arange(len(indices)) % 2).astype(np.uint8).repeat(indices + 1)
    return indices


def _shake(n: int, seed: int) -> Terms:
    return np.unpackbits(np.frombuffer(hashlib.shake_256(b"%d" % seed).digest(n // 8), np.uint8))


def _pi(n: int) -> Terms:
    """From Arb's ball arithmetic, which prints only digits that it has proved."""
    import flint  # it takes 40 ms to load, and only this source needs it

    guard = 30  # digits, so that the rounding of the last does not reach the first n
    with flint.ctx.workdps(n + guard):
        digits = flint.arb.pi().str(n + guard, radius=False).replace(".", "")
    return np.frombuffer(digits[:n].encode(), np.uint8) - np.uint8(ord("0"))
