"""The one concept of upred: a model gives P(next symbol | history).

A source is a model, a learner is a model, and so is a grammar. All costs are in bits.
"""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from upred.core.alphabet import UNSEEN, Alphabet, Symbol, Symbols
from upred.core.bounds import Bound, Guarantee, RunBound, tightest
from upred.core.checks import checked_integer
from upred.core.contract import IndexModel
from upred.core.identity import is_same
from upred.core.open_class import asks_for_open, open_class
from upred.descriptions import Description, HiddenChain
from upred.files import PathLike
from upred.kernels.arrays import Floats, Indices

MAX_PREDICTIONS = 1 << 28
"""The most probabilities (n × A) that `feed_predictions` returns: 2 GiB."""


class Model(IndexModel):
    """A distribution over the next symbol that changes as symbols are fed to it.

    A subclass writes `_predict` and `_update`, on indices into the alphabet. It then has every
    method here, and takes an open alphabet if that is its first argument.
    """

    _opens = True
    """Whether the class takes an open alphabet: it must not mind what its symbols are."""

    def __new__(cls, *arguments: Any, **named: Any) -> Self:
        """On an open alphabet, the model is of a subclass that adds symbols as they come."""
        opens = cls._opens and asks_for_open(cls, arguments, named)
        return super().__new__(open_class(cls, Model) if opens else cls)

    # Predicting

    def top(self, k: int = 5) -> dict[Symbol, float]:
        """The k likeliest next symbols with their probabilities, likeliest first."""
        k, prediction = checked_integer(k, "k"), self.predict()
        least = np.partition(prediction, -k)[-k] if 0 < k < len(prediction) else 0.0
        candidates = np.flatnonzero(prediction >= least)
        order = candidates[np.argsort(-prediction[candidates], kind="stable")[:k]]
        return {self.alphabet.symbols[index]: float(prediction[index]) for index in order}

    def continuation(self, n: int) -> str | list[Symbol]:
        """The likeliest symbol at each of n steps, as a str if they are characters."""
        symbols: list[Any] = []
        with self.trial():
            for _ in range(self._checked_length(n)):
                symbols.append(next(symbol for symbol in self.top(2) if symbol is not UNSEEN))
                self.update(symbols[-1])
            return "".join(symbols) if self.alphabet.is_characters else symbols

    def sample(self, n: int, seed: int = 0) -> str | list[Symbol]:
        """A random continuation of n symbols, as a str if they are characters. It is not kept."""
        generator = np.random.default_rng(checked_integer(seed, "seed"))
        return self.alphabet.decode(self.draw_indices(generator.random(self._checked_length(n))))

    # Learning

    def update(self, symbol: Symbol) -> float:
        """Learn one symbol, and return the bits that it cost."""
        return self.learn_index(self.alphabet.index(symbol))

    def feed(self, sequence: Symbols) -> Floats:
        """Learn a sequence, and return the bits that each symbol cost."""
        return self.feed_indices(self.indices_of(sequence))

    def feed_predictions(self, sequence: Symbols) -> Floats:
        """Learn a sequence, and return the prediction made before each symbol, as n rows.

        On an open alphabet the columns follow the alphabet as it is afterwards. A symbol's column
        is zero until it has occurred: its share is then in `UNSEEN`'s.
        """
        encoder = self._symbol_encoder()
        indices = encoder.encode(sequence)
        if len(indices) * len(encoder) > MAX_PREDICTIONS:
            raise ValueError(
                f"{len(indices):,} predictions over {len(encoder):,} symbols exceed the limit of "
                f"{MAX_PREDICTIONS:,} probabilities: pass the sequence in pieces, or use feed for "
                "the costs alone"
            )
        predictions = np.empty((len(indices), len(encoder)))
        self.feed_indices(indices, predictions)
        return predictions

    def feed_sentences(self, sentences: Iterable[Symbols]) -> Floats:
        """Learn each sentence, followed by `alphabet.end`, and return the bits that each cost."""
        indices, offsets = self._symbol_encoder().encode_sentences(sentences)
        return np.add.reduceat(self.feed_indices(indices), offsets[:-1])

    # Scoring, without changing the model

    def code_length(self, sequence: Symbols) -> float:
        """The bits that the sequence costs after the history. The model is unchanged."""
        indices = self.indices_of(sequence)
        return float(self.score_indices(indices, np.array([0, len(indices)]))[0])

    def score_sentences(self, sentences: Iterable[Symbols]) -> Floats:
        """The bits of each sentence with its end, all from the present state, which is kept."""
        return self.score_indices(*self._symbol_encoder().encode_sentences(sentences))

    # Saving

    def save(self, path: PathLike, cache: bool = True) -> None:
        """Write a built-in learner to a file, for `upred.load`.

        The file holds every symbol that was learned. With `cache` it holds the state too, which is
        larger, but spares this version of upred from learning them again.
        """
        from upred.core.saving.archive import save  # which needs this module

        save(self, path, cache)

    def indices_of(self, sequence: Symbols) -> Indices:
        """The indices for the next method that takes some. New symbols follow the known ones."""
        return self._symbol_encoder().encode(sequence)

    # Proving

    def describe(self) -> tuple[Description, ...]:
        """What this model is, as a source that has seen nothing."""
        return ()

    def hidden_chain(self) -> HiddenChain | None:
        """This source from its present state on, for the description of one that is made of it."""
        return None

    def bound(self, source: Model, n: int) -> Bound:
        """What docs/theory.md proves about this model on the source's next n symbols."""
        n = checked_integer(n, "n", least=1)
        if is_same(self, source):
            return RunBound(np.zeros(n), "the source itself")
        if missing := [symbol for symbol in source.alphabet if symbol not in self.alphabet]:
            return Bound(None, f"the model's alphabet lacks the source's symbol {missing[0]!r}")
        unproven = Bound(None, f"no theorem covers {type(self).__name__} on this source")
        if self.seen or source.seen:
            return Bound(None, "the theorems cover a model and a source that have seen nothing")
        bounds = [self._bound(description, n) for description in source.describe()]
        return tightest([bound for bound in bounds if bound is not None] or [unproven])

    def guarantees(self) -> list[Guarantee]:
        """What docs/theory.md proves about the cost of all that this model has been fed."""
        return []

    def _symbol_encoder(self) -> Alphabet:
        return self.alphabet

    def _checked_length(self, n: int) -> int:
        if checked_integer(n, "n") and not self.alphabet.known:
            raise ValueError("the open alphabet is still empty: feed the model before sampling")
        return int(n)
