"""The likely states of a hidden chain as arrays, and how they are occupied as time goes on."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from upred.descriptions import HiddenChain
from upred.kernels.arrays import Floats, Offsets
from upred.kernels.jit import kernel

LOST = -1
"""The target of a move to a state that was not explored."""

# These limit only how tight a bound is. They keep its computation to about a second.
_MOST_UNCERTAIN_STATES, _MOST_MOVES, _LEAST_CHANCE = 2048, 1 << 18, 2.0**-64
_NEGLIGIBLE = 2.0**-80  # mass below this is counted as lost, before it is subnormal and slow
_MOVES_PER_BLOCK = 1 << 25


class StateTable(NamedTuple):
    """The moves of state s are those from `firsts[s]` up to `firsts[s + 1]`."""

    start: Floats
    firsts: Offsets
    symbols: Offsets
    chances: Floats
    targets: Offsets


def explore(chain: HiddenChain, indices: Mapping[Hashable, int], n: int) -> StateTable:
    """The states that the likeliest paths of up to n steps reach."""
    numbers: dict[Hashable, int] = {}
    pending = [(-p, 0, i, state) for i, (state, p) in enumerate(chain.start.items()) if p]
    heapq.heapify(pending)
    moves: list[tuple[Hashable, float, Hashable]] = []
    firsts, uncertain = [0], 0
    while pending and uncertain < _MOST_UNCERTAIN_STATES and len(moves) < _MOST_MOVES:
        negated, steps, _, state = heapq.heappop(pending)
        if state in numbers:
            continue
        numbers[state], onward = len(numbers), defaultdict[Hashable, float](float)
        for move in filter(lambda move: move[1], chain.moves(state)):
            moves.append(move)
            onward[move[2]] -= move[1] * negated
        firsts.append(len(moves))
        uncertain += negated > -0.5
        for tie, (target, p) in enumerate(onward.items(), firsts[-2]):
            if p > _LEAST_CHANCE and steps < n and target not in numbers:
                heapq.heappush(pending, (-p, steps + 1, tie, target))
    return StateTable(
        np.array([chain.start.get(state, 0.0) for state in numbers], float),
        np.array(firsts),
        np.array([indices[symbol] for symbol, _, _ in moves]),
        np.array([p for _, p, _ in moves], float),
        np.array([numbers.get(target, LOST) for _, _, target in moves]),
    )


def occupy(states: StateTable, values: Floats, n: int) -> tuple[Floats, Floats]:
    """Each state's expected visits in n steps, and the mean of its value at each step."""
    mass, visits, means = states.start.copy(), np.zeros(len(values)), np.zeros(n)
    block = _MOVES_PER_BLOCK // len(states.targets) + 1
    for start in range(0, n, block):
        _advance(states, (mass, np.zeros(len(mass)), visits), values, means[start : start + block])
    return visits, means


@kernel
def _advance(
    states: StateTable, arrays: tuple[Floats, Floats, Floats], values: Floats, means: Floats
) -> None:
    mass, onward, visits = arrays
    low, high = 0, len(mass)  # all the mass is between these
    for t in range(len(means)):
        lowest, highest = len(mass), 0
        for state in range(low, high):
            share, mass[state] = mass[state], 0.0
            if share > _NEGLIGIBLE:
                visits[state] += share
                means[t] += share * values[state]
                for move in range(states.firsts[state], states.firsts[state + 1]):
                    target = states.targets[move]
                    if target != LOST:
                        onward[target] += share * states.chances[move]
                        lowest, highest = min(lowest, target), max(highest, target + 1)
        low, high = lowest, highest
        for state in range(low, high):
            mass[state], onward[state] = onward[state], 0.0
