"""A probabilistic automaton as counts on its edges, and the prior that gives it a length.

Each state has a Dirichlet prior over its edges, (symbol, next state), so small that an edge costs
about the bits that name it plus those that state its probability.
"""

import math
from typing import NamedTuple

import numpy as np

from upred.kernels.arrays import Floats
from upred.kernels.estimators import log_rising
from upred.kernels.jit import kernel
from upred.predictors.automata.sample import NO_RESET

CONCENTRATION = 0.5
"""The total prior count of a state's edges."""

NEGLIGIBLE = 0.01
"""An expected count below which an edge is taken not to exist."""

RARE = 0.5
"""An expected count below which an edge still predicts, but is not shown."""


class Automaton(NamedTuple):
    """An automaton fitted to a history. It starts in state 0, and is never changed.

    `bits + history_bits` is the variational bound on −log2 P(automaton, history), which is exact
    for a deterministic automaton.
    """

    counts: Floats  # [symbol, source, target]: how often the history is expected to take each edge
    reset: int  # the symbol that leads every state to state 0, or NO_RESET
    belief: Floats  # P(state | history)
    bits: float  # its description length: its size, its edges and their probabilities
    history_bits: float  # what the history costs, given all that
    deterministic: bool  # whether a state and a symbol decide the next state, rare edges aside

    @classmethod
    def of(cls, counts: Floats, reset: int, belief: Floats, entropy: float = 0.0) -> Automaton:
        """The machine with these counts, whose hidden path has so many bits of entropy."""
        _, sources, _ = taken = counts.nonzero()
        chances = counts[taken] / counts.sum(axis=(0, 2))[sources]
        best_path_bits = -float(counts[taken] @ np.log2(chances))
        bits = _path_bits(counts, reset) - best_path_bits
        deterministic = bool(np.count_nonzero(counts >= RARE, axis=2).max() <= 1)
        return cls(counts, reset, belief, bits, best_path_bits - entropy, deterministic)

    @property
    def states(self) -> int:
        """How many states it has."""
        return len(self.belief)

    def resembles(self, other: Automaton) -> bool:
        """Whether its states are visited as often as the other's, as when they are the same."""
        mine, others = (np.sort(machine.counts.sum(axis=(0, 2))) for machine in (self, other))
        return self.states == other.states and np.allclose(mine, others, rtol=1e-3, atol=1.5)


def _path_bits(counts: Floats, reset: int) -> float:
    """The bits of an automaton's size, its reset symbol, and paths that have these counts."""
    size, states, _ = counts.shape
    header = math.log2(states * (states + 1)) + 1 + (reset != NO_RESET) * math.log2(size)
    # The states after the first can be numbered in any order, and each order is the same machine.
    return header - (_log_marginal(counts, reset) + math.lgamma(states)) / math.log(2)


@kernel
def _log_marginal(counts: Floats, reset: int) -> float:
    """ln P(paths), with the probabilities of the edges integrated out."""
    size, states, _ = counts.shape
    total = 0.0
    for source in range(states):
        visits = 0.0
        for symbol in range(size):
            prior = CONCENTRATION / (size if symbol == reset else size * states)
            for count in counts[symbol, source]:
                if count > 0:
                    visits += count
                    total += log_rising(prior, count)
        total -= log_rising(CONCENTRATION, visits)
    return total
