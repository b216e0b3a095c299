"""Sources whose next symbol depends on the last few: coins, Markov chains and context trees."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from upred.core.alphabet import Alphabet, AlphabetLike, Symbol
from upred.core.checks import checked_distribution
from upred.descriptions import ContextTree, Description, Key, Machine, Rule
from upred.kernels.arrays import Floats, Indices
from upred.kernels.jit import kernel
from upred.kernels.numerics import draw
from upred.sources.base import TabledSource, checked_probability, checked_rows

type Context = tuple[int, ...]
"""Indices of symbols, oldest first."""
type Laws = dict[Context, Floats]
type States = NDArray[np.intp]

MOST_CELLS = 1 << 24
"""The largest table of contexts × symbols that a chain may need."""


@kernel
def _follow(successors: States, state: int, indices: Indices, states: States) -> int:
    """Record the state before each symbol, and return the one after the last."""
    for t in range(len(indices)):
        states[t] = state
        state = successors[state, indices[t]]
    return state


@kernel
def _draw(
    successors: States, cumulatives: Floats, state: int, uniforms: Floats, out: Indices
) -> None:
    """Draw a symbol for each uniform number."""
    for t in range(len(uniforms)):
        out[t] = draw(cumulatives[state], uniforms[t])
        state = successors[state, out[t]]


class Markov(TabledSource[int]):
    """A Markov chain of any order, or a context tree.

    `transitions` is a matrix whose rows are "from", or `{context: {symbol: probability}}`, where a
    context is a tuple or a str of symbols, oldest first, and the longest that fits applies. Until
    one fits, symbols are drawn from `initial`; by default evenly, from those that lead to one.

    The states are the prefixes of the contexts, as in Aho and Corasick's matcher.
    """

    def __init__(
        self,
        transitions: ArrayLike | Mapping[Any, Mapping[Any, float]],
        initial: ArrayLike | Mapping[Any, float] | None = None,
        alphabet: AlphabetLike | None = None,
    ) -> None:
        read = _from_contexts if isinstance(transitions, Mapping) else _from_matrix
        alphabet, given = read(transitions, alphabet)
        prefixes = {context[:end] for context in given for end in range(len(context) + 1)}
        states = sorted(prefixes, key=lambda prefix: (len(prefix), prefix))
        _check_size(len(states), len(alphabet))
        self._contexts = {state: number for number, state in enumerate(states) if state in given}
        self._successors, fits = _matcher(states, self._contexts, len(alphabet))
        first = None if initial is None else _law_of(initial, "initial", alphabet)
        lengths = np.array([len(state) for state in states])
        laws = []
        for state, successors, fit in zip(states, self._successors, fits, strict=True):
            onward = (fits[successors] >= 0) | (lengths[successors] > len(state))
            start = onward / max(1, onward.sum()) if first is None else first
            laws.append(given[states[fit]] if fit >= 0 else start)
        self.order = int(lengths[-1])
        super().__init__(f"Markov(order {self.order} on {alphabet!r})", alphabet, 0, laws)
        self._cumulatives = self._laws.cumsum(axis=1)
        self._reachable = self._reachable_states(states, fits >= 0)

    def describe(self) -> tuple[Description, ...]:
        """Its context tree and, up to order 1, the program that looks at the last symbol."""
        tree = ContextTree(dict(self._leaves()))
        if self.order > 1:
            return (tree,)
        # Symbols without a context of their own share a state here, but not in the program.
        laws = self._laws[self._reachable] > 0
        lasts = self._successors[0, laws.any(axis=0)].tolist() if self.order else []
        supports = np.count_nonzero(self._laws[[0, *lasts]], axis=1)
        return tree, stateless(tuple(supports.tolist()), last=self.order == 1)

    def _law(self, state: int) -> int:
        return state

    def _next(self, state: int, index: int) -> int:
        successor: int = self._successors.item(state, index)
        return successor

    _recover = _next

    def _walk(self, indices: Indices) -> States:
        states = np.empty(len(indices), np.intp)
        self._state = _follow(self._successors, self._state, indices, states)
        return states

    def draw_indices(self, uniforms: Floats) -> Indices:
        indices = np.empty(len(uniforms), np.int32)
        _draw(self._successors, self._cumulatives, self._state, uniforms, indices)
        return indices

    def _reachable_states(self, states: list[Context], covered: NDArray[np.bool_]) -> list[int]:
        """The states that can occur. Once the start is over, each must have a context that fits."""
        reachable, known = [0], {0}
        for state in reachable:
            possible = np.flatnonzero(self._laws[state])
            _, firsts = np.unique(self._successors[state, possible], return_index=True)
            for index in possible[firsts].tolist():
                successor = self._next(state, index)
                history = (*states[state], index)
                starting = not covered[state] and states[successor] == history
                if not (covered[successor] or starting):
                    shown = self.alphabet.decode(history)
                    raise ValueError(f"the history can end in {shown!r}, which no context fits")
                if successor not in known:
                    known.add(successor)
                    reachable.append(successor)
        return reachable

    def _leaves(self) -> Iterator[tuple[tuple[Symbol, ...], dict[Symbol, float]]]:
        """The contexts, with each that is a suffix of another split as far as it can occur."""
        inner = {context[cut:] for context in self._contexts for cut in range(1, len(context) + 1)}
        children = [(index, *node) for node in sorted(inner) for index in range(len(self.alphabet))]
        symbols = self.alphabet.symbols
        for leaf in children or [()]:
            suffixes = (leaf[cut:] for cut in range(len(leaf) + 1))
            fit = next((suffix for suffix in suffixes if suffix in self._contexts), None)
            if leaf not in inner and fit is not None and (fit == leaf or self._occurs(leaf)):
                law = self._laws[self._contexts[fit]]
                possible = {symbols[i]: float(law[i]) for i in np.flatnonzero(law)}
                yield tuple(symbols[i] for i in leaf), possible

    def _occurs(self, context: Context) -> bool:
        states = np.array(self._reachable)
        for index in context:
            states = self._successors[states[self._laws[states, index] > 0], index]
        return len(states) > 0


class Bernoulli(Markov):
    """Independent flips of a coin on the symbols 0 and 1, with P(1) = p."""

    def __init__(self, p: float = 0.3) -> None:
        self.p = checked_probability(p, "p", strict=False)
        super().__init__({(): {0: 1 - self.p, 1: self.p}}, alphabet=2)
        self._name = f"Bernoulli({self.p})"


def stateless(supports: tuple[int, ...], last: bool) -> Machine:
    """The program with one state and no memory."""
    return Machine({(0,): Rule(0)}, supports, key=Key.NOTHING, last=last)


def _matcher(
    states: list[Context], contexts: Mapping[Context, int], size: int
) -> tuple[States, States]:
    """Each state's successors, and the state of the longest context that fits it, or −1."""
    number = {state: i for i, state in enumerate(states)}
    children: list[list[int]] = [[] for _ in states]
    for state in states[1:]:
        children[number[state[:-1]]].append(number[state])
    successors, fits = np.zeros((len(states), size), np.intp), np.full(len(states), -1, np.intp)
    shorter = [0] * len(states)  # the longest proper suffix that is a state
    for i, state in enumerate(states):
        successors[i] = successors[shorter[i]]
        fits[i] = contexts.get(state, fits[shorter[i]])
        for child in children[i]:
            shorter[child] = successors[i, states[child][-1]]
            successors[i, states[child][-1]] = child
    return successors, fits


def _from_matrix(transitions: Any, symbols: AlphabetLike | None) -> tuple[Alphabet, Laws]:
    rows = checked_rows(transitions, "transitions")
    alphabet = Alphabet.of(len(rows) if symbols is None else symbols)
    if rows.shape != (len(alphabet),) * 2:
        raise ValueError(f"transitions has shape {rows.shape}, but the alphabet is {alphabet!r}")
    return alphabet, {(index,): row for index, row in enumerate(rows)}


def _from_contexts(transitions: Any, symbols: AlphabetLike | None) -> tuple[Alphabet, Laws]:
    if not transitions:
        raise ValueError("transitions holds no context")
    if symbols is None:
        symbols = _symbols_named(transitions)
    alphabet = Alphabet.of(symbols)
    _check_size(len(transitions), len(alphabet))
    given: Laws = {}
    for key, law in transitions.items():
        try:
            context = tuple(alphabet.encode(_spelled(key, alphabet)).tolist())
        except ValueError as error:
            raise ValueError(f"context {key!r}: {error}") from None
        if context in given:
            raise ValueError(f"context {key!r} is given twice")
        given[context] = _law_of(law, f"the row of context {key!r}", alphabet)
    return alphabet, given


def _symbols_named(transitions: Mapping[Any, Any]) -> list[Symbol]:
    """The symbols of the rows and of the contexts, sorted if they can be."""
    for key, law in transitions.items():
        if not isinstance(law, Mapping):
            raise ValueError(f"the row of context {key!r} names no symbols: pass an alphabet")
    drawn = Alphabet(dict.fromkeys(symbol for law in transitions.values() for symbol in law))
    named = dict.fromkeys([*drawn, *(s for key in transitions for s in _spelled(key, drawn))])
    return sorted(named, key=lambda symbol: (type(symbol).__name__, symbol))


def _spelled(key: Any, alphabet: Alphabet) -> tuple[Symbol, ...]:
    """The symbols of a context: those of a tuple or of a str of characters, else the key itself."""
    if key not in alphabet and (
        isinstance(key, tuple) or (isinstance(key, str) and (alphabet.is_characters or not key))
    ):
        return tuple(key)
    return (key,)


def _law_of(law: Any, what: str, alphabet: Alphabet) -> Floats:
    if isinstance(law, Mapping):
        if strays := [symbol for symbol in law if symbol not in alphabet]:
            raise ValueError(f"{what} names {strays[0]!r}, which is not in {alphabet!r}")
        law = [law.get(symbol, 0) for symbol in alphabet]
    return checked_distribution(law, what, len(alphabet))


def _check_size(contexts: int, size: int) -> None:
    if contexts * size > MOST_CELLS:
        raise ValueError(
            f"{contexts:,} contexts over {size:,} symbols exceed the limit of {MOST_CELLS:,} "
            "probabilities for a Markov source"
        )
