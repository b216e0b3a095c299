"""Open alphabets, for every learner: a new symbol costs an escape plus its spelling.

A learner sees only a closed alphabet of slots: one for each known symbol, in order of arrival, and
any that are spare up to a power of two. What it gives to the spare slots is the probability of
something new. With none spare, it runs exactly as on a closed alphabet, and the escape is charged
here. When the slots run out, a learner with twice as many is built and fed the history, so the
state depends on the history alone, and not on how it was cut.
"""

import copy
import inspect
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from upred.core.alphabet import MAX_SIZE, Alphabet, Encoder, Symbol, Vocabulary
from upred.core.bounds import Bound
from upred.core.contract import IndexModel
from upred.core.history import History
from upred.core.hypotheses import Hypothesis
from upred.core.interrupts import interrupt_deferred
from upred.core.recipe import Recipe
from upred.core.slots import (
    Slot,
    escape_chance,
    most_known,
    most_with_a_spare,
    renumbered,
    size_for,
    slot_costs,
)
from upred.core.speller import Speller
from upred.kernels.arrays import Floats, Indices, Offsets, chosen_pieces

_MOST_CELLS = 1 << 20  # of a block's predictions, and of a piece of history that is fed again


class _Trial(NamedTuple):
    """What a rollback returns to. A learner is marked when the trial first uses it."""

    position: int
    known: int
    last_arrival: int
    speller: Any
    learners: dict[int, tuple[int, Any]]


class OpenModel(IndexModel):
    """What a model on an open alphabet is, beside its own class: see `open_class`.

    `alphabet` holds the symbols known now, and last `UNSEEN`. `sample` draws known symbols only.
    """

    _trusted = True
    _opens = False
    _untrained: Recipe
    _made_of: tuple[type, type]
    _learners: dict[int, IndexModel]  # by size; a trial may have built larger ones than are due
    _arrivals: Encoder | None = None  # of the input being read, which knows its new symbols
    __deepcopy__ = None

    def __init_subclass__(cls) -> None:
        """Its subclasses predict through their learners, so they have nothing to drop."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        kind = self._made_of[0]
        first = first_argument(kind, arguments, named)
        named = {name: _own(value) for name, value in named.items() if value is not first}
        others = tuple(map(_own, arguments[1:]))
        if isinstance(first, Alphabet):
            self._start = first
        else:  # its parts share one vocabulary and one speller
            self._start = shared_alphabet(first)
            first = tuple(part.saving_recipe() for part in first)
        nothing = np.empty(0, np.int32)
        self._untrained = Recipe(kind, first, others, named, self._start.known, nothing)
        self.seen, self._origin, self._kept_history = 0, None, None
        self._reset()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "learner" or "_learners" not in vars(self):
            raise AttributeError(name)
        return getattr(self.learner, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "seen" and name[0] != "_" and name not in vars(self) and hasattr(self, name):
            raise AttributeError(
                f"{name} cannot be set on an open alphabet, where the model is built again as "
                "symbols arrive: pass it to the constructor"
            )
        object.__setattr__(self, name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        learner = self._learner_for(len(self._vocabulary))
        return repr(learner).replace(repr(learner.alphabet), repr(self.alphabet))

    @cached_property
    def alphabet(self) -> Alphabet:  # type: ignore[override]
        """The symbols known now, in order of arrival, and last `UNSEEN`."""
        return self._vocabulary.alphabet()

    @property
    def learner(self) -> IndexModel:
        """The model inside, on its closed alphabet of slots. Read it, but do not feed it."""
        learner = self._learner_for(len(self._vocabulary))
        size = len(learner.alphabet)
        for trial in self._trials:
            if size not in trial.learners:
                _catch_up(learner, self._history, trial.position)
                trial.learners[size] = learner.begin_trial()
        if len(self._learners) > 1 and not self._trials:
            self._learners = {n: model for n, model in self._learners.items() if n >= size}
        return _catch_up(learner, self._history, self.seen)

    @property
    def symbols_per_block(self) -> int:
        return self.learner.symbols_per_block

    def update(self, symbol: Symbol) -> float:
        """Learn one symbol, which may be new, and return the bits that it cost."""
        if (index := self._vocabulary.find(symbol)) is None:
            return float(self.feed_indices(self._symbol_encoder().encode([symbol]))[0])
        return self.learn_index(index)

    def learn_index(self, index: int) -> float:
        learner = self.learner
        with interrupt_deferred():
            self._history.put(self.seen, index)
            cost = learner.learn_index(index)
            if len(self._vocabulary) == len(learner.alphabet):
                cost -= math.log2(1 - escape_chance(self.seen - self._last_arrival))
            self.seen += 1
        return cost

    def feed_indices(self, indices: Indices, predictions: Floats | None = None) -> Floats:
        return self._feed_with(self._new_symbols(), indices, predictions)

    def expect_training(self, n: int) -> None:
        if not self.seen:
            self._training = n
            self.learner.expect_training(n)

    def bound(self, source: IndexModel, n: int) -> Bound:
        """Nothing is proven."""
        return Bound(None, "no theorem covers an open alphabet")

    def _symbol_encoder(self) -> Alphabet:
        self._arrivals = self._vocabulary.encoder()
        return self._arrivals

    def _new_symbols(self) -> list[Symbol]:
        """What the indices past the known symbols stand for, in the input that was just encoded."""
        encoder, self._arrivals = self._arrivals, None
        return [] if encoder is None else encoder.new()

    def _recipe(self) -> Recipe:
        history = self._history.read(0, self.seen)
        return replace(
            self._untrained, symbols=self.alphabet.known, history=history, training=self._training
        )

    def _predict(self) -> Floats:
        known, slots = len(self._vocabulary), self.learner.predict()
        if known == len(slots):
            escape = escape_chance(self.seen - self._last_arrival)
            return np.append(slots * (1 - escape), escape)
        slots[known] = slots[known:].sum()
        return slots[: known + 1]

    def _update(self, index: int) -> None:
        self.learn_index(index)

    def _feed_with(
        self, new: Sequence[Symbol], indices: Indices, predictions: Floats | None = None
    ) -> Floats:
        """Feed indices, of which those past the known symbols stand for the `new` ones."""
        first, costs, done = len(self._vocabulary), np.empty(len(indices)), 0
        if size_for(first + len(new)) not in self._learners:
            # If the learner refuses so many symbols, nothing has changed yet.
            self._new_learner(first + len(new), self._start.known)
        self._history.arrivals.update(enumerate(new, first))
        while done < len(indices):
            known = self._next_block(indices[done:], predictions is not None)
            block = slice(done, done + len(known) - 1)
            with interrupt_deferred():
                rows = None if predictions is None else predictions[block]
                if known[0] == len(self.learner.alphabet):
                    costs[block] = self._full_costs(indices[block], known[0], rows)
                else:
                    costs[block] = slot_costs(self.learner, indices[block], known, rows)
                if arrivals := new[known[0] - first : known[-1] - first]:
                    positions = np.flatnonzero(np.diff(known))
                    costs[block][positions] += self._admit(arrivals)
                    self._last_arrival = self.seen + int(positions[-1]) + 1
                self._history.write(self.seen, indices[block])
                self.seen += len(known) - 1
            done = block.stop
        return costs

    def _next_block(self, indices: Indices, predicting: bool) -> Indices:
        """How many symbols are known along the next block, which ends where the slots run low."""
        learner = self.learner
        size = len(learner.alphabet)
        length = max(1, min(learner.symbols_per_block, _MOST_CELLS // (size if predicting else 1)))
        counts = np.concatenate([[len(self._vocabulary)], indices[:length] + 1])
        known: Indices = np.maximum.accumulate(counts)
        most = size if known[0] == size else most_with_a_spare(size)
        return known[: 1 + known[:-1].searchsorted(most, "right")]

    def _full_costs(self, indices: Indices, size: int, predictions: Floats | None) -> Floats:
        """The costs of a block while no slot is spare. Only its last symbol can be new."""
        escapes = escape_chance(self.seen - self._last_arrival + np.arange(len(indices)))
        old = indices[indices < size]
        rows = None if predictions is None else np.empty((len(old), size))
        costs: Floats = -np.log2(np.where(indices < size, 1 - escapes, escapes))
        costs[: len(old)] += self.learner.feed_indices(old, rows)
        if predictions is not None:
            predictions[:] = 0
            predictions[: len(old), :size] = rows
            if len(old) < len(indices):
                predictions[-1, :size] = self._learners[size].predict()
            predictions *= 1 - escapes[:, None]
            predictions[:, -1] = escapes
        return costs

    def _admit(self, symbols: Sequence[Symbol]) -> Floats:
        """Add new symbols, and return the bits of their spellings, which are learned."""
        self._vocabulary.extend(symbols)
        self.__dict__.pop("alphabet", None)
        return self._speller.learn(symbols)

    def try_indices(
        self, indices: Indices, offsets: Offsets, predictions: Floats | None = None
    ) -> Floats:
        """Predictions can be had only for pieces without a new symbol."""
        new = self._new_symbols()
        learner, known = self.learner, len(self._vocabulary)
        size, costs = len(learner.alphabet), np.zeros(len(indices))
        indices, arrivals = renumbered(indices, offsets, known, new)
        batched, spelled = np.ones(len(offsets) - 1, bool), []
        room = most_with_a_spare(size) - known if learner.unseen_equally_likely else 0
        for number, firsts in arrivals.items():
            if len(firsts) <= room:
                spelled.append(firsts)
                continue
            batched[number], piece = False, slice(offsets[number], offsets[number + 1])
            with self.trial():
                costs[piece] = self._feed_with(list(firsts), indices[piece])
        if positions := [position for firsts in spelled for position in firsts.values()]:
            spellings = self._speller.score(map(list, spelled))
            costs[positions] = spellings - np.log2(size - indices[positions])
        together, offsets = chosen_pieces(offsets, batched)
        slots = None if predictions is None else np.empty((len(indices), size))
        costs[together] += learner.try_indices(indices[together], offsets, slots)
        escapes = np.zeros(offsets[-1])
        if known == size:
            steps = np.arange(offsets[-1]) - offsets[:-1].repeat(np.diff(offsets))
            escapes = escape_chance(self.seen - self._last_arrival + steps)
            costs[together] -= np.log2(1 - escapes)
        if predictions is not None and slots is not None:
            np.multiply(slots[:, :known], 1 - escapes[:, None], out=predictions[:, :known])
            predictions[:, known] = slots[:, known:].sum(axis=1) + escapes
        return costs

    def _checkpoint(self) -> None:
        speller = self._speller.counts.begin_trial()
        self._trials.append(
            _Trial(self.seen, len(self._vocabulary), self._last_arrival, speller, {})
        )

    def _rollback(self, mark: None) -> None:
        trial = self._trials.pop()
        self._speller.counts.end_trial(trial.speller)
        for size, own in trial.learners.items():
            self._learners[size].end_trial(own)
        self._last_arrival = trial.last_arrival
        if trial.known < len(self._vocabulary):
            for size in [n for n in self._learners if self._named(n) > trial.known]:
                del self._learners[size]  # it was built with symbols that are now forgotten
            self._vocabulary.truncate(trial.known)
            self.__dict__.pop("alphabet", None)

    def _reset(self) -> None:
        self._vocabulary = Vocabulary(self._start.end)
        self._history = History(MAX_SIZE)
        self._speller = Speller()
        self._trials: list[_Trial] = []
        self._learners = {}
        self._last_arrival = self._training = 0
        self._admit(self._start.known)
        self._learner_for(len(self._start.known))

    def _explain(self, k: int) -> list[Hypothesis]:
        symbols = self._vocabulary.symbols

        def name(slot: re.Match[str]) -> str:
            index = int(slot[1])
            return str(symbols[index]) if index < len(symbols) else "UNSEEN"

        named = partial(re.sub, r"⟨(\d+)⟩", name)
        return [hypothesis.reworded(named) for hypothesis in self.learner.explain(k)]

    def _named(self, size: int) -> int:
        """How many symbols a learner of this size has by name: those known before it was due."""
        return max(len(self._start.known), most_known(size // 2) if size > 2 else 0)

    def _learner_for(self, known: int) -> IndexModel:
        """The learner for so many known symbols. It may lag behind the history."""
        size = size_for(known)
        if size not in self._learners:
            names = self._vocabulary.symbols[: self._named(size)]
            self._learners[size] = self._new_learner(known, names)
            self._learners[size].share_history(self._history)
            self._learners[size].expect_training(self._training)
        return self._learners[size]

    def _new_learner(self, known: int, names: Sequence[Symbol]) -> IndexModel:
        size = size_for(known)
        try:
            slots = [*names, *map(Slot, range(len(names), size))]
            return _built(self._untrained, Alphabet(slots, self._start.end))
        except ValueError as error:
            if self._learners:
                need = f"an open alphabet of {known:,} symbols needs {size:,} slots"
                raise ValueError(f"{need}: {error}") from None
            raise


def _catch_up(learner: IndexModel, history: History, position: int) -> IndexModel:
    while learner.seen < position:
        learner.feed_indices(history.read(learner.seen, min(position, learner.seen + _MOST_CELLS)))
    return learner


def _built(recipe: Recipe, slots: Alphabet) -> IndexModel:
    """The recipe's learner, on slots that start with the recipe's symbols in any order."""
    if slots.symbols[: len(recipe.symbols)] != recipe.symbols:
        slots = Alphabet(recipe.symbols + slots.symbols[len(recipe.symbols) :], slots.end)
    first = [_built(p, slots) for p in recipe.first] if isinstance(recipe.first, tuple) else slots
    learner: IndexModel = recipe.kind(first, *recipe.arguments, **recipe.named)
    if len(recipe.history):
        learner.feed_indices(recipe.history)
    return learner


def _own(argument: Any) -> Any:
    """An argument for learners that are built later, safe from changes by the caller."""
    return copy.copy(argument) if isinstance(argument, list | dict | set | np.ndarray) else argument


def first_argument(kind: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """What a call of the class gives as the alphabet, or as a mixture's parts."""
    if arguments or not named:
        return next(iter(arguments), None)
    _, first, *_ = *inspect.signature(kind.__init__).parameters, None
    return named.get(first or "", named.get("alphabet"))


def shared_alphabet(models: Sequence[IndexModel]) -> Alphabet:
    """The first alphabet that has an end, if all hold the same symbols."""
    if not models:
        raise ValueError("a mixture needs at least one model")
    for position, model in enumerate(models):
        if not isinstance(model, IndexModel):
            raise TypeError(f"component {position} of the mixture is not a model: {model!r}")
        if set(model.alphabet) != set(models[0].alphabet):
            raise ValueError(
                f"component {position} of the mixture has {model.alphabet!r}, "
                f"but component 0 has {models[0].alphabet!r}"
            )
    ended = (model.alphabet for model in models if model.alphabet.end is not None)
    return next(ended, models[0].alphabet)
