"""The context tree that suits the history best, and what CTW or KT can have lost to it."""

import numpy as np

from upred.core.bounds import Guarantee
from upred.kernels.arrays import Floats, IntArray, Records
from upred.kernels.estimators import context_bits, x_log_x
from upred.predictors.context_tree.pruning import best_leaves
from upred.predictors.context_tree.suffix_tree import NO_CHILD
from upred.printing import counted


def best_tree(nodes: Records, entries: Records, status: Records, weighted: bool) -> Guarantee:
    """The tree with the lowest sum of its own bits and the regret. KT has only the full one."""
    depth, size = int(status["depth"][0]), int(status["size"][0])
    owners = entries["key"] >> 32

    def by_node(own: Floats, listed: Floats) -> Floats:
        sums: Floats = np.einsum("na->n", own) + np.bincount(owners, listed, len(nodes))
        return sums

    counts = nodes["count"].astype(float), entries["count"].astype(float)
    visits = by_node(*counts)
    fits = x_log_x(visits) - by_node(*map(x_log_x, counts))
    if status["escapes"][0]:
        regrets = context_bits(size - nodes["unseen"], visits, size)
    else:
        regrets = context_bits(np.full(len(nodes), size), visits)

    # A node is a chain of contexts. A tree stops at the first of them, or splits them all.
    parents, depths = _parents(nodes, entries, owners), nodes["depth"].copy()
    above = np.append(-1, depths[parents[1:]])
    stop = (
        (above + 1 < depth) * np.sign(visits) if weighted else np.where(depths < depth, np.inf, 0.0)
    )
    split = np.where(depths < depth, (depths - above) * float(weighted), np.inf)
    leaves, total = best_leaves(parents, depths, fits + regrets + stop, split)
    bits, contexts = float(fits[leaves].sum()), int(np.count_nonzero(visits[leaves]))
    return Guarantee("context tree", counted(contexts, "context"), bits, total - bits)


def _parents(nodes: Records, entries: Records, owners: IntArray) -> IntArray:
    parents = np.zeros(len(nodes), np.intp)
    parents[nodes["child"]] = np.arange(len(nodes))[:, None]
    parents[entries["child"]] = owners
    parents[NO_CHILD] = 0
    return parents
