"""What the built-in sources share: a state that is replaced at each step, never changed."""

import copy
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from upred.core.alphabet import AlphabetLike
from upred.core.checks import checked_distribution
from upred.core.model import Model
from upred.core.state import BuiltInModel
from upred.descriptions import Description, HiddenChain, HiddenChains, Rule
from upred.kernels.arrays import Floats, Indices
from upred.kernels.numerics import draw

type Rules = dict[tuple[Hashable, ...], Rule]


class Source[State](BuiltInModel):
    """A fixed law with an immutable state, so that a checkpoint or a copy costs nothing."""

    _block_size = 1 << 16
    _STATE = ("_state",)

    def __init__(self, name: str, alphabet: AlphabetLike, start: State) -> None:
        super().__init__(alphabet)
        self._name = name
        self._start = self._state = start

    def __repr__(self) -> str:
        return self._name

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        other = copy.copy(self)
        if not self._trusted:  # a user's subclass may hold what changes
            other.__dict__ = copy.deepcopy(vars(self), memo | {id(self): other})
        return other

    def _reset(self) -> None:
        self._state = self._start


class TabledSource[State](Source[State]):
    """A source whose state selects one of a few laws, the rows of a table.

    An impossible symbol leaves the state as it was, except that `end` starts a new sentence.
    """

    def __init__(self, name: str, alphabet: AlphabetLike, start: State, laws: ArrayLike) -> None:
        super().__init__(name, alphabet, start)
        self._laws = np.array(laws, np.float64)
        with np.errstate(divide="ignore"):
            self._bits = 0.0 - np.log2(self._laws)

    @abstractmethod
    def _law(self, state: State) -> int:
        """The row of the table that holds in this state."""

    @abstractmethod
    def _next(self, state: State, index: int) -> State:
        """The state after a symbol that was possible."""

    def _recover(self, state: State, index: int) -> State:
        """The state after a symbol that was not."""
        return self._start if self.alphabet.symbols[index] == self.alphabet.end else state

    def hidden_chain(self) -> HiddenChain:
        """Its own states."""

        def moves(state: State) -> Iterator[tuple[Hashable, float, Any]]:
            law = self._laws[self._law(state)]
            for index in np.flatnonzero(law).tolist():
                yield self.alphabet.symbols[index], law.item(index), self._next(state, index)

        return HiddenChain({self._state: 1.0}, moves)

    def _predict(self) -> Floats:
        prediction: Floats = self._laws[self._law(self._state)].copy()
        return prediction

    def _update(self, index: int) -> float:
        cost: float = self._bits.item(self._law(self._state), index)
        self._state = (self._next if cost < np.inf else self._recover)(self._state, index)
        return cost

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        laws = self._walk(indices)
        costs[:] = self._bits[laws, indices]
        if predictions is not None:
            self._laws.take(laws, axis=0, out=predictions)

    def _walk(self, indices: Indices) -> NDArray[np.intp]:
        """Move along the symbols, and return the law that held before each."""
        state, law_of, step, probability = self._state, self._law, self._next, self._laws.item
        met = []
        for index in indices.tolist():
            met.append(law := law_of(state))
            state = step(state, index) if probability(law, index) else self._recover(state, index)
        self._state = state
        return np.array(met, np.intp)

    def draw_indices(self, uniforms: Floats) -> Indices:
        state, law_of, step = self._state, self._law, self._next
        cumulatives, indices = self._laws.cumsum(axis=1).tolist(), []
        for uniform in uniforms.tolist():
            indices.append(index := draw(cumulatives[law_of(state)], uniform))
            state = step(state, index)
        return np.array(indices, np.int32)


def as_hidden_chains(
    source: Model, parts: Sequence[Model] = (), changes: tuple[int, ...] = ()
) -> tuple[Description, ...]:
    """The description of a source as its own hidden chain, or as those of its parts in turn."""
    chains = tuple(chain for part in parts or [source] if (chain := part.hidden_chain()))
    if len(chains) <= len(changes):
        return ()
    return (HiddenChains(source.alphabet.symbols, chains, changes),)


def checked_probability(value: Any, name: str, strict: bool = True) -> float:
    """The value as a float, if it is between 0 and 1, which are allowed unless `strict`."""
    number: Any = value
    if not isinstance(value, Real) or not (0 < number < 1 if strict else 0 <= number <= 1):
        limits = "above 0 and below 1" if strict else "from 0 to 1"
        raise ValueError(f"{name} must be a probability {limits}, not {value!r}")
    return float(number)


def checked_rows(rows: Any, name: str, size: int | None = None) -> Floats:
    """The rows as a matrix, if each is a distribution over `size` outcomes, or all over as many."""
    if not isinstance(rows, list | tuple | np.ndarray) or not len(rows):
        raise ValueError(f"{name} must be a matrix with a distribution in each row, not {rows!r}")
    size = size or len(checked_distribution(rows[0], f"row 0 of {name}"))
    return np.array(
        [checked_distribution(row, f"row {i} of {name}", size) for i, row in enumerate(rows)]
    )
