"""Prediction by the forward algorithm, which sums exactly over the hidden states of each automaton.

Between refits the transitions are fixed. Which symbols each state emits goes on being learned:
each symbol is counted in every state, by the probability that it came from there.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.kernels.arrays import Floats, Indices
from upred.kernels.driver import NO_PREDICTIONS
from upred.kernels.jit import inline, kernel
from upred.kernels.vectors import dot
from upred.predictors.automata.machine import CONCENTRATION, NEGLIGIBLE, Automaton
from upred.predictors.automata.sample import NO_RESET

_LEAST_SHARE = 1e-100  # keeps an automaton that has fallen behind from rounding to nothing


class Transitions(NamedTuple):
    """P(target | source, symbol) for several automata, whose states are numbered as one run.

    It is an edge's chance, plus the chance of an escape times where the symbol usually leads.
    """

    firsts: NDArray[np.uint32]  # [automaton + 1]: its first state
    offsets: NDArray[np.uint32]  # [symbol + 1]: its first edge
    sources: NDArray[np.uint32]  # [edge]
    targets: NDArray[np.uint32]  # [edge]
    chances: Floats  # [edge]
    escapes: Floats  # [symbol, source]
    usual: Floats  # [symbol, target]
    temper: float  # the power of a symbol's probability by which an automaton's share moves


class Beliefs(NamedTuple):
    """What changes with each symbol."""

    emissions: Floats  # [symbol, state]: counts, the prior's included
    visits: Floats  # [state]: their sums
    states: Floats  # [state]: its probability within its automaton
    shares: Floats  # [automaton]: its weight in the average
    scratch: Floats  # [state]

    def copy(self) -> Beliefs:
        """One that changes independently."""
        return Beliefs(*(array.copy() for array in self))


def compiled(
    machines: list[Automaton], shares: Floats, temper: float
) -> tuple[Transitions, Beliefs]:
    """The tables that predict with these automata, from the end of the history that they fit."""
    firsts = np.cumsum([0, *(machine.states for machine in machines)])
    tables = [_tables(machine, first) for machine, first in zip(machines, firsts, strict=False)]
    edges, chances, escapes, usual, emissions = (np.hstack(t) for t in zip(*tables, strict=True))
    order = np.argsort(edges[0], kind="stable")
    symbols, sources, targets = edges.take(order, 1).astype(np.uint32)
    offsets = symbols.searchsorted(np.arange(len(emissions) + 1)).astype(np.uint32)
    transitions = Transitions(
        firsts.astype(np.uint32), offsets, sources, targets, chances[order], escapes, usual, temper
    )
    states = np.concatenate([machine.belief for machine in machines])
    visits, scratch = emissions.sum(axis=0), np.zeros_like(states)
    return transitions, Beliefs(emissions, visits, states, shares, scratch)


def _tables(machine: Automaton, first: int) -> tuple[NDArray[Any], ...]:
    """Its edges and their chances, escapes, usual targets and emissions."""
    counts = np.where(machine.counts > NEGLIGIBLE, machine.counts, 0.0)
    # What is new to a state is likely to be common among states, however rarely each takes it.
    users = np.minimum(counts, 1).sum(axis=1)
    common = users.sum(axis=1, keepdims=True) + 0.5
    # And something new is about as likely as what the state has emitted just once (Good-Turing).
    emitted = counts.sum(axis=2)
    once = np.maximum(1 - np.abs(emitted - 1), 0).sum(axis=0)
    prior = common / common.sum() * (CONCENTRATION + once)
    usual = users + 1 / machine.states
    if machine.reset != NO_RESET:
        usual[machine.reset, 1:] = 0
    emissions = emitted + prior
    symbols, sources, targets = counts.nonzero()
    chances = counts[symbols, sources, targets] / emissions[symbols, sources]
    edges = np.array([symbols, sources + first, targets + first])
    return edges, chances, prior / emissions, usual / usual.sum(axis=1, keepdims=True), emissions


def costs(transitions: Transitions, beliefs: Beliefs, symbols: Indices) -> Floats:
    """Learn the symbols, and return the bits of each."""
    bits = np.empty(len(symbols))
    advance(transitions, beliefs, symbols, bits, NO_PREDICTIONS)
    return bits


@kernel
def predict(transitions: Transitions, beliefs: Beliefs, out: Floats) -> None:
    """P(next symbol)."""
    firsts, weights = transitions.firsts, beliefs.scratch
    for automaton, share in enumerate(beliefs.shares):
        for state in range(firsts[automaton], firsts[automaton + 1]):
            weights[state] = share * beliefs.states[state] / beliefs.visits[state]
    for symbol in range(len(out)):
        out[symbol] = dot(weights, beliefs.emissions[symbol])


@inline
def _observe(transitions: Transitions, beliefs: Beliefs, automaton: int, symbol: int) -> float:
    """Count the symbol, leave P(state | symbol) in `scratch`, and return P(symbol)."""
    span = slice(transitions.firsts[automaton], transitions.firsts[automaton + 1])
    emissions, visits = beliefs.emissions[symbol][span], beliefs.visits[span]
    states, posterior = beliefs.states[span], beliefs.scratch[span]
    escapes, usual = transitions.escapes[symbol][span], transitions.usual[symbol][span]
    chance = escaped = 0.0
    for state in range(len(states)):
        posterior[state] = states[state] * emissions[state] / visits[state]
    for state in range(len(states)):
        chance += posterior[state]
        escaped += posterior[state] * escapes[state]
    scale = 1 / chance
    for state in range(len(states)):
        posterior[state] *= scale
        emissions[state] += posterior[state]
        visits[state] += posterior[state]
        states[state] = escaped * scale * usual[state]
    return chance


@kernel
def advance(
    transitions: Transitions, beliefs: Beliefs, symbols: Indices, costs: Floats, predictions: Floats
) -> None:
    """Learn the symbols, with their costs and, if it has rows, the prediction before each."""
    shares = beliefs.shares
    for t in range(len(symbols)):
        if len(predictions):
            predict(transitions, beliefs, predictions[t])
        symbol, average, total = symbols[t], 0.0, 0.0
        for automaton in range(len(shares)):
            chance = _observe(transitions, beliefs, automaton, symbol)
            average += shares[automaton] * chance
            shares[automaton] = max(shares[automaton] * chance**transitions.temper, _LEAST_SHARE)
            total += shares[automaton]
        for automaton in range(len(shares)):
            shares[automaton] /= total
        for edge in range(transitions.offsets[symbol], transitions.offsets[symbol + 1]):
            flow = beliefs.scratch[transitions.sources[edge]] * transitions.chances[edge]
            beliefs.states[transitions.targets[edge]] += flow
        costs[t] = max(0.0, -math.log2(average))
