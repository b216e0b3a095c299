"""Sources made of others: they take turns by position, or one is seen through noise."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upred.core.alphabet import Alphabet
from upred.core.checks import checked_integer
from upred.core.model import Model
from upred.core.state import BuiltInModel
from upred.descriptions import Description, HiddenChain
from upred.kernels.arrays import Floats, Indices
from upred.kernels.numerics import draw
from upred.sources.base import as_hidden_chains, checked_probability

_FOREIGN = -1
_MOST_STARTS = 1 << 16  # first states that are listed; a bound pays for those left out
_GLANCE = 32  # symbols enough to show that nearly any random source is random


class _Scheduled(BuiltInModel):
    """Sources, each of which sees only the symbols of its own turns."""

    _STATE = ("_parts",)

    def __init__(self, parts: Sequence[Model], keeps_end: bool) -> None:
        for part in parts:
            if not isinstance(part, Model):
                raise ValueError(f"expected a source, not {part!r}")
        ends = {part.alphabet.end for part in parts}
        symbols = dict.fromkeys(symbol for part in parts for symbol in part.alphabet)
        order = sorted(symbols, key=lambda symbol: symbol in ends)  # last, as in the parts
        super().__init__(Alphabet(order, ends.pop() if keeps_end and len(ends) == 1 else None))
        self._parts = [part.copy() for part in parts]
        self._columns = [self.alphabet.encode(list(part.alphabet)) for part in self._parts]
        self._block_size = min(part.symbols_per_block for part in parts)

    @abstractmethod
    def _owners(self, positions: NDArray[np.int64]) -> NDArray[np.integer]:
        """The number of the source that each position belongs to."""

    def _turns(self, count: int) -> Iterator[tuple[Model, Indices, NDArray[np.intp]]]:
        """Each source, our indices of its symbols, and its turns among the next `count`."""
        owners = self._owners(np.arange(self.seen, self.seen + count))
        for number in np.unique(owners).tolist():
            yield self._parts[number], self._columns[number], np.flatnonzero(owners == number)

    def _predict(self) -> Floats:
        prediction = np.zeros(len(self.alphabet))
        part, columns, _ = next(self._turns(1))
        prediction[columns] = part.predict()
        return prediction

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        for part, columns, turns in self._turns(len(indices)):
            inverse = np.full(len(self.alphabet), _FOREIGN, np.int32)
            inverse[columns] = np.arange(len(columns))
            # A symbol that the source does not have is impossible, and is kept from it.
            own = inverse[indices[turns]]
            known = own != _FOREIGN
            rows = None if predictions is None else np.empty((known.sum(), len(columns)))
            costs[turns] = np.inf
            costs[turns[known]] = part.feed_indices(own[known], rows)
            if predictions is not None and rows is not None:
                rows = np.vstack([rows, part.predict()])
                predictions[turns] = 0
                predictions[turns[:, None], columns] = rows[known.cumsum() - known]

    def draw_indices(self, uniforms: Floats) -> Indices:
        if any((np.diff(columns) < 0).any() for columns in self._columns):
            return super().draw_indices(uniforms)  # the parts would invert in another order
        indices = np.empty(len(uniforms), np.int32)
        for part, columns, turns in self._turns(len(uniforms)):
            indices[turns] = columns[part.draw_indices(uniforms[turns])]
        return indices

    def _reset(self) -> None:
        for part in self._parts:
            part.reset()


class Switching(_Scheduled):
    """One source after another, each from its own start.

    `Switching(first, second, at)` changes once. `Switching([first, second, third], at=...)` changes
    at each position in a list, or every `at` symbols.
    """

    def __init__(
        self,
        first: Model | Sequence[Model],
        second: Model | None = None,
        at: int | Sequence[int] = 500,
    ) -> None:
        parts: list[Any] = (
            list(first) if isinstance(first, Sequence) and second is None else [first, second]
        )
        if len(parts) < 2:
            raise ValueError(f"Switching needs at least two sources, not {len(parts)}")
        if np.ndim(at):
            changes = [checked_integer(position, "at") for position in np.asarray(at).tolist()]
        else:
            changes = [checked_integer(at, "at") * number for number in range(1, len(parts))]
        if len(changes) != len(parts) - 1 or changes != sorted(changes):
            raise ValueError(f"{len(parts)} sources need a rising position between each two: {at}")
        self.at, self.changes = at, tuple(changes)
        super().__init__(parts, keeps_end=True)

    def __repr__(self) -> str:
        parts = ", ".join(map(repr, self._parts))
        return f"Switching({parts if len(self._parts) == 2 else f'[{parts}]'}, at={self.at})"

    def describe(self) -> tuple[Description, ...]:
        """The hidden chains of its parts, if they all have one."""
        return as_hidden_chains(self, self._parts, self.changes)

    def _owners(self, positions: NDArray[np.int64]) -> NDArray[np.integer]:
        return np.searchsorted(self.changes, positions, "right")


class Interleaved(_Scheduled):
    """A symbol of the first source, then one of the second, and so on in a round."""

    def __init__(self, first: Model, second: Model, *others: Model) -> None:
        super().__init__([first, second, *others], keeps_end=False)

    def __repr__(self) -> str:
        return f"Interleaved{tuple(self._parts)!r}"

    def describe(self) -> tuple[Description, ...]:
        """Its hidden chain, if all its parts have one."""
        return as_hidden_chains(self)

    def hidden_chain(self) -> HiddenChain | None:
        """A state is whose turn it is, and a state of each part."""
        chains = [chain for part in self._parts if (chain := part.hidden_chain())]
        if len(chains) < len(self._parts):
            return None

        def moves(state: tuple[int, tuple[Any, ...]]) -> Iterator[tuple[Hashable, float, Any]]:
            turn, parts = state
            for symbol, p, target in chains[turn].moves(parts[turn]):
                moved = *parts[:turn], target, *parts[turn + 1 :]
                yield symbol, p, ((turn + 1) % len(chains), moved)

        firsts = itertools.product(*(chain.start.items() for chain in chains))
        start = {
            (self.seen % len(chains), tuple(s for s, _ in first)): math.prod(p for _, p in first)
            for first in itertools.islice(firsts, _MOST_STARTS)
        }
        return HiddenChain(start, moves)

    def _owners(self, positions: NDArray[np.int64]) -> NDArray[np.integer]:
        return positions % len(self._parts)


class Noisy(BuiltInModel):
    """A deterministic source, each symbol of which is changed to another with chance `rate`."""

    _STATE = ("source",)

    def __init__(self, source: Model, rate: float = 0.01) -> None:
        if not isinstance(source, Model) or len(source.alphabet) < 2:
            raise ValueError(f"expected a source of at least two symbols, not {source!r}")
        super().__init__(source.alphabet)
        self.source, self.rate = source.copy(), checked_probability(rate, "rate", strict=False)
        self._block_size = source.symbols_per_block
        with self.trial():
            self._clean(_GLANCE)

    def __repr__(self) -> str:
        return f"Noisy({self.source!r}, rate={self.rate})"

    def describe(self) -> tuple[Description, ...]:
        """Its hidden chain, if its source has one."""
        return as_hidden_chains(self)

    def hidden_chain(self) -> HiddenChain | None:
        """The source's states, each of whose moves may emit any symbol."""
        if (clean := self.source.hidden_chain()) is None:
            return None

        def moves(state: Any) -> Iterator[tuple[Hashable, float, Hashable]]:
            stray = self.rate / (len(self.alphabet) - 1)
            for meant, p, target in clean.moves(state):
                for symbol in self.alphabet:
                    yield symbol, p * (1 - self.rate if symbol == meant else stray), target

        return HiddenChain(clean.start, moves)

    def draw_indices(self, uniforms: Floats) -> Indices:
        with self.trial():
            cumulatives = self._rows(self._clean(len(uniforms))).cumsum(axis=1)
        drawn = map(draw, cumulatives.tolist(), uniforms.tolist(), strict=True)
        return np.fromiter(drawn, np.int32)

    def _reset(self) -> None:
        self.source.reset()

    def _predict(self) -> Floats:
        row: Floats = self._rows(self.source.predict().argmax(axis=0, keepdims=True))[0]
        return row

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        rows = self._rows(self._clean(len(indices)))
        with np.errstate(divide="ignore"):
            costs[:] = 0.0 - np.log2(rows[np.arange(len(indices)), indices])
        if predictions is not None:
            predictions[:] = rows

    def _clean(self, count: int) -> Indices:
        """Move the source on by so many of its own symbols."""
        clean = self.source.draw_indices(np.zeros(count))
        if self.source.feed_indices(clean).any():
            raise ValueError(
                f"{self.source!r} is random, and Noisy takes a deterministic source. A chain "
                "seen through noise is a HiddenMarkov"
            )
        return clean

    def _rows(self, clean: NDArray[np.integer]) -> Floats:
        size = len(self.alphabet)
        return np.where(clean[:, None] == np.arange(size), 1 - self.rate, self.rate / (size - 1))
