"""The E step of Baum-Welch: how often a sample is expected to take each edge of an automaton.

Each step adds up only the rows of the transition matrix that matter there, but whole rows, so an
edge of almost no weight still learns that it is wanted. Without that, fits stall far from the best.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.kernels.arrays import Floats
from upred.kernels.jit import inline, kernel, natural, routine
from upred.kernels.vectors import copy
from upred.predictors.automata.sample import Observations

Singles = NDArray[np.float32]

BEAM = 1e-3
"""The share of a step's probability below which a row is left out. Below 1 / states, one stays."""

LANES = 8
"""Rows are padded to a multiple of this, which is what one vector instruction takes."""

_WINDOW = 256  # symbols whose beliefs are kept at once, few enough to stay in the cache
_LOOKAHEAD = 24  # symbols past a window that inform it, unless a reset comes sooner


class Lattice(NamedTuple):
    """An automaton's weights, laid out for both directions, and the two passes' variables."""

    forward: Singles  # [symbol, source, target]
    backward: Singles  # [symbol, target, source]
    leaving: Singles  # [symbol, source]: the sum over targets
    entering: Singles  # [symbol, target]: the largest over sources
    alphas: Singles  # [step, state]: P(state | earlier symbols). Step 0 lasts between calls
    chances: Floats  # [step]: P(symbol | earlier symbols)
    betas: Singles  # [step mod 2, state]: P(later symbols | state), scaled
    overlap: Floats  # [1]: α · β at the step last done, which keeps the scale near 1
    shares: Singles  # [state]
    picks: NDArray[np.uint32]  # the states whose rows matter
    factors: Singles  # and what their rows are multiplied by

    @classmethod
    def of(cls, edges: Singles, start: Floats) -> Lattice:
        """From weights by [symbol, source, target], and the distribution of the first state."""
        size, states, _ = edges.shape
        steps, width = _WINDOW + _LOOKAHEAD, -(-states // LANES) * LANES
        forward = np.zeros((size, width, width), np.float32)
        forward[:, :states, :states] = edges
        backward = np.ascontiguousarray(forward.swapaxes(1, 2))
        alphas = np.zeros((steps + 1, width), np.float32)
        alphas[0, : len(start)] = start
        return cls(
            forward,
            backward,
            leaving=backward.sum(axis=1),
            entering=forward.max(axis=1),
            alphas=alphas,
            chances=np.empty(steps),
            betas=np.empty((2, width), np.float32),
            overlap=np.empty(1),
            shares=np.empty(width, np.float32),
            picks=np.empty(width + 4, np.uint32),
            factors=np.empty(width + 4, np.float32),
        )

    def belief(self, states: int) -> Floats:
        """P(state | the symbols so far), without the padding."""
        belief = self.alphas[0, :states].astype(np.float64)
        return belief / float(belief.sum())


@inline
def _multiply(first: Singles, second: Singles, lattice: Lattice) -> None:
    for state in range(len(first)):
        lattice.shares[state] = first[state] * second[state]


@inline
def _sum(values: Singles) -> float:
    """The sum, in four parts that the processor adds at once."""
    a = b = c = d = np.float32(0)
    for k in range(len(values) // 4):
        a += values[natural(4 * k)]
        b += values[natural(4 * k + 1)]
        c += values[natural(4 * k + 2)]
        d += values[natural(4 * k + 3)]
    return float(a + b + c + d)


@inline
def _pick(factors: Singles, least: float, lattice: Lattice) -> tuple[int, float]:
    """List the states with more than the least share. Returns their number and total share."""
    shares, picks = lattice.shares, lattice.picks
    count, total, bar = 0, 0.0, np.float32(least)
    for state in range(len(shares)):
        picks[natural(count)] = state
        count += shares[state] > bar
    for slot in range(count):
        total += shares[picks[slot]]
        lattice.factors[slot] = factors[picks[slot]]
    return count, total


@routine
def _combine(rows: Singles, picks: NDArray[np.uint32], factors: Singles, out: Singles) -> None:
    """out = Σ factor × row. Four rows at a time spare loads and stores."""
    for j in range(len(out)):
        out[j] = 0
    for k in range(0, len(picks), 4):
        a, b, c, d = rows[picks[k]], rows[picks[k + 1]], rows[picks[k + 2]], rows[picks[k + 3]]
        w, x, y, z = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
        for j in range(len(out)):
            out[j] += (w * a[j] + x * b[j]) + (y * c[j] + z * d[j])


@inline
def _add_picked(rows: Singles, count: int, scale: float, lattice: Lattice, out: Singles) -> None:
    picks, factors = lattice.picks, lattice.factors
    for slot in range(count):
        factors[slot] *= np.float32(scale)
    for spare in range(3):
        picks[natural(count + spare)], factors[natural(count + spare)] = picks[0], 0
    _combine(rows, picks[: (count + 3) & ~3], factors, out)


@inline
def _forward(lattice: Lattice, symbol: int, step: int) -> None:
    """Fill in the chance of this step's symbol, and the belief after it."""
    belief = lattice.alphas[step]
    _multiply(belief, lattice.leaving[symbol], lattice)
    lattice.chances[step] = chance = _sum(lattice.shares)
    count, kept = _pick(belief, BEAM * chance, lattice)
    _add_picked(lattice.forward[symbol], count, 1 / kept, lattice, lattice.alphas[step + 1])


@inline
def _backward(lattice: Lattice, symbol: int, repeats: float, step: int, gradient: Singles) -> None:
    """Carry β back over one step, and add the derivative by each weight to `gradient`."""
    after, before = lattice.betas[(step + 1) & 1], lattice.betas[step & 1]
    whole = lattice.chances[step] * lattice.overlap[0]
    _multiply(after, lattice.entering[symbol], lattice)
    count, _ = _pick(after, BEAM * whole, lattice)
    _add_picked(lattice.backward[symbol], count, 1 / whole, lattice, before)
    _multiply(lattice.alphas[step], before, lattice)
    count, lattice.overlap[0] = _pick(lattice.alphas[step], BEAM, lattice)
    scale = np.float32(repeats / (whole * lattice.overlap[0]))
    for slot in range(count):
        row, factor = gradient[lattice.picks[slot]], lattice.factors[slot] * scale
        for target in range(len(row)):  # `add_scaled` makes the whole pass a third slower
            row[target] += factor * after[target]


@kernel
def expect(lattice: Lattice, sample: Observations, gradient: Singles) -> float:
    """Return log2 P(sample), and add to `gradient` each edge's expected count over its weight."""
    symbols, states = sample.symbols, len(lattice.shares)
    log_chance, start = 0.0, 0
    while start < len(symbols):
        steps = 0
        while start + steps < len(symbols) and steps < _WINDOW + _LOOKAHEAD:
            _forward(lattice, symbols[start + steps], steps)
            steps += 1
            if symbols[start + steps - 1] == sample.reset:
                break
        counted = _WINDOW if steps == _WINDOW + _LOOKAHEAD else steps
        lattice.overlap[0] = 1
        lattice.betas[steps & 1] = 1
        for step in range(steps - 1, -1, -1):
            symbol, repeats = symbols[start + step], sample.repeats[start + step] * (step < counted)
            log_chance += repeats * math.log2(lattice.chances[step])
            _backward(lattice, symbol, repeats, step, gradient[symbol])
        copy(lattice.alphas[counted], 0, lattice.alphas[0], 0, states)
        start += counted
    return log_chance
