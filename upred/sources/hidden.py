"""Hidden Markov sources. Their exact conditionals come from the forward algorithm."""

import math
from collections.abc import Hashable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from upred.core.alphabet import Alphabet, AlphabetLike
from upred.core.checks import checked_distribution
from upred.descriptions import Description, HiddenChain
from upred.kernels.arrays import Floats, Indices
from upred.kernels.driver import NO_PREDICTIONS, rows_of
from upred.kernels.jit import inline, kernel
from upred.kernels.numerics import cumsum, draw
from upred.kernels.vectors import dot
from upred.sources.base import Source, as_hidden_chains, checked_rows

type _Chain = tuple[Floats, Floats, Floats, Floats, Floats]
_NO_UNIFORMS = np.empty(0)


@inline
def _multiply(vector: Floats, matrix: Floats, out: Floats) -> None:
    out[:] = 0.0
    for i in range(len(vector)):
        for j in range(len(out)):
            out[j] += vector[i] * matrix[i, j]


@kernel
def _forward(
    chain: _Chain, uniforms: Floats, indices: Indices, costs: Floats, predictions: Floats
) -> None:
    """Filter the belief along a block, whose symbols are first drawn if there are uniforms."""
    transitions, emissions, belief, posterior, prediction = chain
    for t in range(len(indices)):
        if len(uniforms):
            _multiply(belief, emissions, prediction)
            indices[t] = draw(cumsum(prediction, prediction), uniforms[t])
        if len(predictions):
            _multiply(belief, emissions, predictions[t])
        likelihoods = emissions[:, indices[t]]
        evidence = dot(belief, likelihoods)
        costs[t] = max(0.0, -math.log2(evidence)) if evidence else math.inf
        for i in range(len(belief)):  # an impossible symbol says nothing about the hidden state
            posterior[i] = belief[i] * likelihoods[i] / evidence if evidence else belief[i]
        _multiply(posterior, transitions, belief)


class HiddenMarkov(Source[Floats]):
    """A chain of hidden states, each of which emits a symbol and then moves on.

    The rows of `transitions` and `emissions` are "from". `initial` is the distribution of the
    first hidden state, even by default.
    """

    def __init__(
        self,
        transitions: ArrayLike = ((0.95, 0.05), (0.1, 0.9)),
        emissions: ArrayLike = ((0.9, 0.1), (0.3, 0.7)),
        initial: ArrayLike | None = None,
        alphabet: AlphabetLike | None = None,
    ) -> None:
        self._emissions = checked_rows(emissions, "emissions")
        states, size = self._emissions.shape
        self._transitions = checked_rows(transitions, "transitions", states)
        alphabet = Alphabet.of(size if alphabet is None else alphabet)
        if (len(self._transitions), len(alphabet)) != (states, size):
            raise ValueError(
                f"emissions has shape {self._emissions.shape}, but there are "
                f"{len(self._transitions)} states and {len(alphabet)} symbols"
            )
        start = np.full(states, 1 / states) if initial is None else initial
        name = f"HiddenMarkov({states} states on {alphabet!r})"
        super().__init__(name, alphabet, checked_distribution(start, "initial", states))
        self._block_size = 1 + (1 << 24) // (states * (states + size) + 64)

    def describe(self) -> tuple[Description, ...]:
        """Its hidden chain."""
        return as_hidden_chains(self)

    def hidden_chain(self) -> HiddenChain:
        """Its own states, as they are now believed to be."""

        def moves(state: int) -> Iterator[tuple[Hashable, float, int]]:
            chances = np.outer(self._emissions[state], self._transitions[state])
            for index, target in np.argwhere(chances).tolist():
                yield self.alphabet.symbols[index], chances.item(index, target), target

        return HiddenChain({s: p for s, p in enumerate(self._state.tolist()) if p}, moves)

    def _predict(self) -> Floats:
        return self._state @ self._emissions

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        self._filter(_NO_UNIFORMS, indices, costs, rows_of(predictions))

    def draw_indices(self, uniforms: Floats) -> Indices:
        indices = np.empty(len(uniforms), np.int32)
        with self.trial():
            for start in range(0, len(uniforms), self._block_size):
                block = slice(start, start + self._block_size)
                costs = np.empty_like(uniforms[block])
                self._filter(uniforms[block], indices[block], costs, NO_PREDICTIONS)
        return indices

    def _filter(self, uniforms: Floats, indices: Indices, costs: Floats, rows: Floats) -> None:
        belief = self._state.copy()
        work = belief, np.empty_like(belief), np.empty(len(self.alphabet))
        _forward((self._transitions, self._emissions, *work), uniforms, indices, costs, rows)
        self._state = belief
