"""The cheapest pruning of a context tree, when each node has a cost as a leaf and as a split."""

import numpy as np

from upred.kernels.arrays import Floats, IntArray


def best_leaves(
    parents: IntArray, depths: IntArray, stop: Floats, split: Floats
) -> tuple[IntArray, float]:
    """The leaves of the pruning with the least total cost, and that cost. Node 0 is the root."""
    order = np.argsort(depths.astype(np.int16), kind="stable")
    levels = np.split(order, np.flatnonzero(np.diff(depths[order])) + 1)[1:]
    split = split.copy()
    for level in reversed(levels):
        np.add.at(split, parents[level], np.minimum(stop[level], split[level]))
    splits = split < stop
    reached = np.arange(len(parents)) == 0
    for level in levels:
        above = parents[level]
        reached[level] = reached[above] & splits[above]
    return np.flatnonzero(reached & ~splits), float(min(stop[0], split[0]))
