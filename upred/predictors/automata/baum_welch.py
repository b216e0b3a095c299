"""Fitting an automaton's edges to the history, with every pass charged to a budget of work.

Stepwise EM (Liang and Klein 2009) finds the fitted shape. Passes of variational Bayes (MacKay 1997)
then starve the edges that are not needed, and bound the evidence.
"""

import numpy as np
from numpy.typing import NDArray

from upred.core.interrupts import interrupt_pending
from upred.kernels.arrays import Floats, Indices
from upred.predictors.automata.forward_backward import Lattice, Singles, expect
from upred.predictors.automata.machine import CONCENTRATION, Automaton
from upred.predictors.automata.sample import NO_RESET, Observations, batches

_BATCH = 3000  # symbols in a step: fewer, and weighing the edges takes longer than counting them
_EPOCH_RATE = 0.3  # steps this large are noisy, but the sum of their counts is not
_TURNOVER = 16  # the most times that an epoch replaces the running counts, lest rare edges be lost
_DISCOUNT = 0.5  # variational Bayes weighs a count c as exp ψ(c), which is close to c² / (c + ½)
_CHUNK = 1 << 16  # symbols between looks for Ctrl-C; float32 counts them accurately enough
_SENTENCE_WORK = 500  # to count a sentence, in the whole and in its batch
_OPENING = 256  # the symbols that decide which state a stream began in


class Interrupted(Exception):
    """Ctrl-C is waiting, so the fit was given up."""


class Fitter:
    """One history, and the work spent on it, in steps that take about a nanosecond each."""

    def __init__(self, history: Indices, rng: np.random.Generator) -> None:
        self.history, self.rng = history, rng
        self.work = 0
        self._samples: dict[int, Observations] = {}
        self._batches: dict[int, list[Observations]] = {}

    def charge(self, work: int) -> None:
        """Count work that was done, and give up if Ctrl-C is waiting."""
        self.work += work
        if interrupt_pending():
            raise Interrupted

    def sample(self, reset: int) -> Observations:
        """The history, in sentences that end with this symbol."""
        if reset not in self._samples:
            self._samples[reset] = Observations.of(self.history, reset)
            self.charge(_SENTENCE_WORK * int(np.count_nonzero(self.history == reset)))
        return self._samples[reset]

    def _minibatches(self, reset: int) -> list[Observations]:
        if len(self.sample(reset).symbols) <= _BATCH:
            return [self.sample(reset)]
        if reset not in self._batches:
            self._batches[reset] = batches(self.history, reset, _BATCH)
        return self._batches[reset]

    def stepwise_em(
        self, counts: Floats, reset: int, steps: int, rate: float, tied: bool = False
    ) -> Floats:
        """Each step moves the counts by `rate` towards those of a random batch.

        With `tied`, the automaton is a hidden Markov model.
        """
        order = self.rng.integers(len(self._minibatches(reset)), size=steps)
        recent = self._steps(counts, reset, order, rate, tied)[0]
        return recent * (len(self.history) / float(recent.sum()))

    def epoch(self, counts: Floats, reset: int, tied: bool = False) -> Floats:
        """The sum of the counts of a step on each batch, which cancels the noise of the steps.

        This is the averaging of Polyak and Juditsky (1992).
        """
        order = self.rng.permutation(len(self._minibatches(reset)))
        total = self._steps(counts, reset, order, min(_EPOCH_RATE, _TURNOVER / len(order)), tied)[1]
        return _tied(total, reset) if tied else total

    def _steps(
        self, counts: Floats, reset: int, order: NDArray[np.int64], rate: float, tied: bool
    ) -> tuple[Floats, Floats]:
        """The running counts after steps on these batches, and the sum of the batches' counts."""
        minibatches = self._minibatches(reset)
        rate = max(rate, 1 / len(minibatches))
        remembered = len(self.history) / len(minibatches) / rate
        recent = (counts * (remembered / counts.sum())).astype(np.float32)
        total = np.zeros_like(recent)
        for batch in order:
            edges = _m_step(_tied(recent, reset) if tied else recent, reset, discount=False)
            lattice = Lattice.of(edges, _start(recent, reset))
            taken = self._e_step(lattice, minibatches[batch], len(counts[0]))[0]
            recent *= 1 - rate
            recent += taken
            total += taken
        return recent.astype(np.float64), total.astype(np.float64)

    def variational(self, counts: Floats, reset: int, passes: int) -> Automaton:
        """The machine after so many passes of variational Bayes over the whole history."""
        sample, states = self.sample(reset), len(counts[0])
        if reset == NO_RESET:
            counts = self._opening_first(counts)
        for _ in range(passes):
            edges = _m_step(counts.astype(np.float32), reset, discount=True)
            lattice = Lattice.of(edges, _start(counts, reset))
            counts, log_chance = np.zeros(counts.shape), 0.0
            for start in range(0, len(sample.symbols), _CHUNK):
                part = self._e_step(lattice, sample.part(start, start + _CHUNK), states)
                counts += part[0]
                log_chance += part[1]
        taken = counts > 0
        entropy = log_chance - float(counts[taken] @ np.log2(edges[taken], dtype=np.float64))
        return Automaton.of(counts, reset, lattice.belief(states), entropy)

    def belief(self, counts: Floats, reset: int) -> Floats:
        """P(state | history), as the latest symbols tell it."""
        edges = _m_step(counts.astype(np.float32), reset, discount=False)
        lattice, latest = Lattice.of(edges, _start(counts, NO_RESET)), self.history[-_BATCH:]
        self._e_step(lattice, Observations(latest, np.ones(len(latest)), reset), len(edges[0]))
        return lattice.belief(len(edges[0]))

    def _e_step(self, lattice: Lattice, sample: Observations, states: int) -> tuple[Singles, float]:
        """The expected count of each edge, and log2 P(sample)."""
        gradient = np.zeros_like(lattice.forward)
        log_chance = expect(lattice, sample, gradient)
        # As measured: for the calls, for each weight, and for each symbol and state.
        self.charge(70_000 + 5 * gradient.size + len(sample.symbols) * (80 + 8 * len(gradient[0])))
        gradient *= lattice.forward
        return gradient[:, :states, :states], log_chance

    def _opening_first(self, counts: Floats) -> Floats:
        """Renumber the states so that the one in which a stream likeliest began is state 0."""
        start = _start(counts, NO_RESET)
        lattice = Lattice.of(_m_step(counts.astype(np.float32), NO_RESET, discount=True), start)
        self._e_step(lattice, self.sample(NO_RESET).part(0, _OPENING), len(start))
        order = np.argsort(-start * lattice.betas[0, : len(start)], kind="stable")
        return counts.take(order, 1).take(order, 2)


def _m_step(counts: Singles, reset: int, discount: bool) -> Singles:
    """The edges' weights. A state's prior count is shared out as all the states' edges are."""
    prior = counts.sum(axis=1) + np.float32(1 / len(counts[0]))
    if reset != NO_RESET:
        prior[reset, 1:] = 0
    prior *= CONCENTRATION / prior.sum()
    visits = counts.sum(axis=(0, 2)) + np.float32(CONCENTRATION)
    if discount:
        counts = counts * (counts / (counts + np.float32(_DISCOUNT)))
    edges: Singles = counts + prior[:, None]
    edges /= visits[:, None]
    return edges


def _tied[Real: (np.float32, np.float64)](counts: NDArray[Real], reset: int) -> NDArray[Real]:
    """The counts if each state chose its symbol and its move independently.

    The reset still leads to state 0, which stays free so as to stand for a mixture of first states.
    """
    free = np.arange(len(counts)) == reset
    transitions = counts[~free].sum(axis=0)
    transitions /= np.maximum(transitions.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    tied: NDArray[Real] = counts.sum(axis=2, keepdims=True) * transitions
    tied[free], tied[:, 0] = counts[free], counts[:, 0]
    return tied


def _start(counts: Floats | Singles, reset: int) -> Floats:
    """A sentence starts in state 0. A stream starts in any state, as often as it visits it."""
    if reset != NO_RESET:
        return np.ones(1)
    visits: Floats = counts.sum(axis=(0, 2), dtype=np.float64) + CONCENTRATION
    return visits / float(visits.sum())
