"""`Integers`: a model on all the integers, which looks for a short formula."""

import operator
from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from random import Random
from typing import Any

import numpy as np

from upred.core.alphabet import Alphabet, Encoder, Symbol, Vocabulary
from upred.core.checks import checked_integer
from upred.core.hypotheses import Hypothesis
from upred.core.interrupts import interrupt_deferred
from upred.core.recipe import Recipe
from upred.core.state import BuiltInModel, Parameter
from upred.kernels.arrays import Floats, Indices
from upred.programs.arithmetic import Posterior


class Integers(BuiltInModel):
    """A mixture of formulas, weighted by their length, and a fallback that allows any integer.

    `top`, `continuation` and `sample` name integers that have not occurred. The alphabet is open:
    `predict` covers the integers fed so far, and gives all others together to `UNSEEN`.

    The model starts after the terms `given`. That is quicker than feeding them, because their
    costs are not needed.
    """

    given = Parameter[tuple[int, ...]]()
    names_unseen = True
    _arrivals: Encoder | None = None  # of the input being read, which knows its new symbols

    def __init__(self, *, given: Iterable[int] = ()) -> None:
        self.given = tuple(map(_integer, given))
        self.seen, self._origin, self._kept_history = 0, None, None
        self._reset()

    def __repr__(self) -> str:
        return f"Integers(given={list(self.given)})" if self.given else "Integers()"

    def __getstate__(self) -> dict[str, Any]:
        """A formula is a running program, which cannot be pickled, so it is found again."""
        return {name: value for name, value in vars(self).items() if name != "_posterior"}

    def __deepcopy__(self, memo: dict[int, Any]) -> Integers:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _terms=self._terms.copy(), _vocabulary=Vocabulary(None))
        vars(twin)["_vocabulary"].extend(self._vocabulary.symbols)
        return twin

    @cached_property
    def alphabet(self) -> Alphabet:  # type: ignore[override]
        """The integers fed so far, in order of arrival, and last `UNSEEN`."""
        return self._vocabulary.alphabet()

    def top(self, k: int = 5) -> dict[Symbol, float]:
        """The k likeliest next integers with their probabilities, likeliest first."""
        return {**self._posterior.top(checked_integer(k, "k"))}  # type: ignore[dict-item]

    def continuation(self, n: int) -> list[Symbol]:
        """The likeliest integer at each of n steps."""
        return self._extension(n, lambda posterior: posterior.likeliest)

    def sample(self, n: int, seed: int = 0) -> list[Symbol]:
        """A random continuation of n integers. It is not kept."""
        random = Random(checked_integer(seed, "seed"))
        return self._extension(n, lambda posterior: posterior.sample(random))

    def update(self, symbol: Symbol) -> float:
        """Learn one integer, and return the bits that it cost."""
        term = _integer(symbol)
        cost, posterior = -self._posterior.log_probability(term), self._posterior.after(term)
        with interrupt_deferred():
            if self._vocabulary.find(term) is None:
                self._vocabulary.extend([term])
                vars(self).pop("alphabet", None)
            self._terms.append(term)
            self._posterior, self.seen = posterior, self.seen + 1
        return cost

    def learn_index(self, index: int) -> float:
        return self.update(self._vocabulary.symbols[index])

    def feed_indices(self, indices: Indices, predictions: Floats | None = None) -> Floats:
        encoder, self._arrivals = self._arrivals, None
        new = [] if encoder is None else list(map(_integer, encoder.new()))
        symbols, costs = self._vocabulary.symbols + new, np.empty(len(indices))
        for t, index in enumerate(indices.tolist()):
            if predictions is not None:
                row = self._predict()
                predictions[t] = np.insert(row, -1, np.zeros(len(symbols) + 1 - len(row)))
            costs[t] = self.update(symbols[index])
        return costs

    @cached_property
    def _posterior(self) -> Posterior:
        return reduce(Posterior.after, self._terms, Posterior.of(self.given))

    def _extension(self, n: int, choose: Callable[[Posterior], int]) -> list[Symbol]:
        posterior = self._posterior
        terms: list[Symbol] = []
        for _ in range(checked_integer(n, "n")):
            terms.append(term := choose(posterior))
            posterior = posterior.after(term)
        return terms

    def _symbol_encoder(self) -> Alphabet:
        self._arrivals = self._vocabulary.encoder()
        return self._arrivals

    def _predict(self) -> Floats:
        terms = map(_integer, self._vocabulary.symbols)
        known = np.exp2([self._posterior.log_probability(term) for term in terms])
        return np.append(known, max(0.0, 1 - known.sum()))

    def _explain(self, k: int) -> list[Hypothesis]:
        return self._posterior.hypotheses()

    def _recipe(self) -> Recipe:
        history = self.alphabet.encode(self._terms)
        return Recipe(type(self), None, (), self.parameters, self.alphabet.known, history)

    def _checkpoint(self) -> tuple[Posterior, int, int]:
        return self._posterior, len(self._terms), len(self._vocabulary)

    def _rollback(self, mark: tuple[Posterior, int, int]) -> None:
        self._posterior, length, known = mark
        del self._terms[length:]
        self._vocabulary.truncate(known)
        vars(self).pop("alphabet", None)

    def _reset(self) -> None:
        self._terms: list[int] = []
        self._vocabulary = Vocabulary(None)
        vars(self).pop("_posterior", None)
        vars(self).pop("alphabet", None)


def _integer(symbol: Any) -> int:
    try:
        return int(operator.index(symbol))
    except TypeError:
        raise ValueError(f"Integers reads whole numbers, not {symbol!r}") from None
