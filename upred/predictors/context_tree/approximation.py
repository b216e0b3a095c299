"""A context tree near a source with hidden states, and the most that it loses to that source.

A predictor who is told the hidden state of d steps ago needs only the last d symbols, and does at
least as well as the source's own conditionals. So the tree's loss to that predictor is a bound.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.descriptions import ContextTree, HiddenChains
from upred.kernels.arrays import Floats, Offsets
from upred.kernels.estimators import HALF
from upred.predictors.context_tree.hidden_states import LOST, StateTable, explore, occupy
from upred.predictors.context_tree.pruning import best_leaves

# These limit only how tight a bound is. They keep its computation to about a second.
_DEPTHS = 0, 1, 2, 3, 4, 6, 8, 12, 16
_MOST_PATHS, _LEAST_VISITS = 1 << 18, 1e-7


class _Windows(NamedTuple):
    """A row for each state, each d symbols that may follow it, and each symbol after those."""

    origins: Offsets
    codes: Offsets  # the d symbols as the digits of a number, the latest lowest
    symbols: Offsets
    chances: Floats  # of all d + 1 symbols, given the state
    bits: Floats  # what the last costs, given the state and the others


class _TreeFit(NamedTuple):
    """A tree, and what it saves on the worst cost d steps after each state."""

    total: float  # an estimate of the bound that it will give
    depth: int
    leaves: dict[tuple[int, int], Floats]  # by length and code; the others predict evenly
    worst: float  # the most that it charges for a symbol
    savings: Floats


def nearest_tree(
    source: HiddenChains, n: int, deepest: int, leaf_bits: float
) -> tuple[ContextTree, Floats]:
    """A complete tree, and a bound on E log2 μ(x)/tree(x) for each length up to n.

    The tree is chosen to make that small, if each of its leaves costs `leaf_bits`.
    """
    size, indices = len(source.symbols), {s: i for i, s in enumerate(source.symbols)}
    spans = pairwise(min(n, position) for position in (0, *source.changes, n))
    parts = [
        (explore(chain, indices, stop - start), start, stop)
        for chain, (start, stop) in zip(source.chains, spans, strict=True)
        if start < stop
    ]
    visits = np.concatenate([occupy(part, part.start, b - a)[0] for part, a, b in parts])
    best: _TreeFit | None = None
    for depth, windows in enumerate(_windows(_joined([p[0] for p in parts]), visits, size)):
        unknown = n - visits[windows.origins] @ windows.chances
        if depth > min(deepest, _DEPTHS[-1]) or (best and unknown * best.worst >= best.total):
            break
        if depth in _DEPTHS:
            fit = _fit(windows, visits, size, depth, leaf_bits)
            fit = fit._replace(total=fit.total + (n + depth * len(parts)) * fit.worst)
            best = fit if best is None or fit.total < best.total else best
    assert best is not None
    losses, first = np.full(n, best.worst), 0
    for part, start, stop in parts:
        known = losses[start + best.depth : stop]
        known -= occupy(part, best.savings[first : first + len(part.start)], len(known))[1]
        first += len(part.start)
    return _completed(best.leaves, source.symbols), np.maximum(losses, 0).cumsum()


def _joined(parts: list[StateTable]) -> StateTable:
    """All the parts' states in one table."""
    offsets = np.cumsum([0, *(len(part.start) for part in parts)])
    moved = [
        part._replace(
            firsts=np.diff(part.firsts),
            targets=np.where(part.targets == LOST, LOST, part.targets + offset),
        )
        for part, offset in zip(parts, offsets, strict=False)
    ]
    joined = StateTable._make(map(np.concatenate, zip(*moved, strict=True)))
    return joined._replace(firsts=np.append(0, joined.firsts.cumsum()))


def _windows(states: StateTable, visits: Floats, size: int) -> Iterator[_Windows]:
    """The likeliest windows of 0, 1, 2… symbols, by the forward algorithm from every state."""
    count, degrees = len(visits), np.diff(states.firsts)
    origins, codes = np.arange(count), np.zeros(count, np.int64)
    # A path is a window with a state at its end.
    owners, ends = np.arange(count), np.arange(count)
    chances: NDArray[Any] = np.ones(count)
    for _ in range(int(62 / math.log2(size + 1))):  # while the codes fit
        masses = np.bincount(owners, chances, len(origins))
        work = np.bincount(owners, degrees[ends], len(origins))
        repeats = degrees[ends] * _likeliest(visits[origins] * masses, work)[owners]
        paths = np.arange(len(ends)).repeat(repeats)
        moves = np.arange(len(paths)) + (states.firsts[ends] + repeats - repeats.cumsum())[paths]
        chances, ends = chances[paths] * states.chances[moves], states.targets[moves]
        keys, owners = np.unique(owners[paths] * size + states.symbols[moves], return_inverse=True)
        shorter, symbols = np.divmod(keys, size)
        longer = np.maximum(np.bincount(owners, chances, len(keys)), np.finfo(float).tiny)
        origins, codes = origins[shorter], codes[shorter]
        yield _Windows(origins, codes, symbols, longer, np.log2(masses[shorter] / longer))
        codes, kept = codes * size + symbols, ends != LOST
        keys, merged = np.unique(owners[kept] * count + ends[kept], return_inverse=True)
        (owners, ends), chances = np.divmod(keys, count), np.bincount(merged, chances[kept])


def _likeliest(visits: Floats, work: NDArray[Any]) -> Offsets:
    """1 for each of the most visited windows, as far as the work allows, and else 0."""
    kept, order = np.zeros(len(visits), np.int64), np.argsort(-visits, kind="stable")
    kept[order] = (work[order].cumsum() <= _MOST_PATHS) & (visits[order] > _LEAST_VISITS)
    return kept


def _fit(windows: _Windows, visits: Floats, size: int, depth: int, leaf_bits: float) -> _TreeFit:
    """The best tree of at most this depth for the windows."""
    contexts, rows = np.unique(windows.codes, return_inverse=True)
    weights = visits[windows.origins] * windows.chances
    table = np.zeros((len(contexts), size))
    np.add.at(table, (rows, windows.symbols), weights)
    # A node is a length and a code. Row k of `paths` has each context's node of length k.
    lengths = np.arange(depth + 1)[:, None]
    keys = lengths * size**depth + contexts % size**lengths
    nodes, paths = np.unique(np.append(0, keys), return_inverse=True)
    paths, (depths, codes) = paths[1:].reshape(keys.shape), np.divmod(nodes, size**depth)
    counts, parents = np.zeros((len(nodes), size)), np.zeros(len(nodes), np.intp)
    np.add.at(counts, paths, table)
    parents[paths[1:]] = paths[:-1]
    laws = (counts + HALF) / (counts.sum(axis=1, keepdims=True) + size * HALF)
    stop = leaf_bits - (counts * np.log2(laws)).sum(axis=1)
    absent = size - np.bincount(parents[1:], minlength=len(nodes))
    leaves, _ = best_leaves(
        parents, depths, stop, np.where(depths < depth, absent * leaf_bits, np.inf)
    )
    ends = (paths * np.isin(paths, leaves)).sum(axis=0)
    losses = -np.log2(laws[ends[rows], windows.symbols]) - windows.bits
    worst = -math.log2(laws[leaves].min())
    savings = np.bincount(windows.origins, windows.chances * (worst - losses), len(visits))
    named = {(int(depths[leaf]), int(codes[leaf])): laws[leaf] for leaf in leaves}
    total = len(leaves) * leaf_bits - float(visits @ savings)
    return _TreeFit(total, depth, named, worst, savings.astype(float))


def _completed(leaves: dict[tuple[int, int], Floats], symbols: Sequence[Hashable]) -> ContextTree:
    """The tree with these leaves, and even ones for the contexts that they leave out."""
    size = len(symbols)
    inner = {(k, code % size**k) for length, code in leaves for k in range(length)}
    children = {(k + 1, code + index * size**k) for k, code in inner for index in range(size)}
    even, tree = np.full(size, 1 / size), {}
    for length, code in children - inner or [(0, 0)]:
        context = tuple(symbols[code // size**k % size] for k in reversed(range(length)))
        tree[context] = dict(zip(symbols, leaves.get((length, code), even).tolist(), strict=True))
    return ContextTree(tree)
