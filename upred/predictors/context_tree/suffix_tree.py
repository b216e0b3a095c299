"""The kernels of context-tree weighting (Willems, Shtarkov and Tjalkens 1995).

The tree is path-compressed: a chain of contexts that have always occurred together shares its
counts, so it is one node, and each symbol adds at most two. A node keeps the ratio of its own
estimate Pe to the product of its children's weighted probabilities. Over a chain of L contexts,
the posterior odds of stopping there are (2^L − 1) times that ratio.
"""

from typing import Any, NamedTuple

import numpy as np

from upred.kernels.arrays import Floats, Indices, Records, record
from upred.kernels.driver import FINISHED
from upred.kernels.estimators import HALF, escape_after_new, escape_after_seen
from upred.kernels.jit import inline, kernel, natural, routine
from upred.kernels.numerics import SMALLEST_PROBABILITY
from upred.kernels.tables import KEY_FIELDS, NONE, Rows, append, find, has_room, insert, save, used

ROOT = 0
NO_CHILD = 0  # the root is nobody's child
IN_NODE = 2  # symbols below this are kept in the node itself, the others in a hash table
MAX_DEPTH = 200

# A ratio can outgrow a float, so it is stored as `ratio` × STEP^`scale`. While scale is not 0,
# `ratio` stays past STEP^±1, where the odds are already 0 or ∞ in effect: predictions ignore scale.
_STEP = 2.0**300
_LOWEST = _STEP ** np.array([-2, -2, 1])  # the limits of `ratio` for a scale below, at and above 0
_HIGHEST = _STEP ** np.array([-1, 2, 2])

NODE = record(
    ratio=np.float64,
    weight=np.float64,  # of the symbols seen here: see upred.kernels.estimators
    escape=np.float64,
    count=(np.uint32, IN_NODE),
    child=(np.int32, IN_NODE),
    depth=np.int32,  # the length of the longest context in the chain
    position=np.int32,  # a place in the history that has this context
    scale=np.int32,
    unseen=np.int32,
    entries=np.int32,  # the latest of its entries that have a count
)
ENTRY = record(
    *KEY_FIELDS,
    symbol=np.int32,
    count=np.uint32,
    child=np.int32,
    earlier=np.int32,  # the node's previous entry that has a count
)
STATUS = record(
    size=np.int64,  # of the alphabet
    depth=np.int64,
    escapes=np.bool_,  # the escape estimator, or else KT
    most_rows=np.int64,  # the tree stops growing at this many nodes and entries
    now=np.int64,  # the length of the padded history
    path_length=np.int64,  # of the path
    odds=(np.float64, MAX_DEPTH + 2),  # prior odds of stopping within a chain, by length
    path=(np.int32, MAX_DEPTH + 2),  # the nodes of the present context, root first
    next_path=(np.int32, MAX_DEPTH + 2),  # those of the next one, while they are being found
)


class SuffixTree(NamedTuple):
    """A context tree as kernels see it."""

    nodes: Rows
    entries: Rows
    history: Indices
    status: Records


def root_counts(tree: SuffixTree) -> Indices:
    """How often each symbol has occurred."""
    size, entries = tree.status["size"][0], tree.entries.data[: used(tree.entries)]
    counts = np.zeros(max(size, IN_NODE), np.int32)
    own = entries[(entries["key"] >> 32 == ROOT) & (entries["count"] > 0)]
    counts[:IN_NODE], counts[own["symbol"]] = tree.nodes.data["count"][ROOT], own["count"]
    return counts[:size]


@inline
def _node(tree: SuffixTree, index: int) -> Any:
    return tree.nodes.data[natural(index)]


@inline
def _key(node: int, symbol: int) -> Any:
    return (np.int64(node) << 32) + symbol


@inline
def _find(tree: SuffixTree, node: int, symbol: int) -> int:
    return find(tree.entries, _key(node, symbol))


@routine
def _writable_entry(tree: SuffixTree, node: int, symbol: int) -> int:
    index = _find(tree, node, symbol)
    if index != NONE:
        save(tree.entries, index)
        return index
    index = insert(tree.entries, _key(node, symbol))
    entry = tree.entries.data[index]
    entry.symbol, entry.count, entry.child, entry.earlier = symbol, 0, NO_CHILD, NONE
    return index


@inline
def _count(tree: SuffixTree, node: int, symbol: int) -> Any:
    if symbol < IN_NODE:
        return _node(tree, node).count[natural(symbol)]
    index = _find(tree, node, symbol)
    return np.uint32(0) if index == NONE else tree.entries.data[index].count


@inline
def _add_count(tree: SuffixTree, node: int, symbol: int, amount: int) -> None:
    record = _node(tree, node)
    if symbol < IN_NODE:
        record.count[natural(symbol)] += amount
        return
    index = _writable_entry(tree, node, symbol)
    entry = tree.entries.data[index]
    if entry.count == 0:
        entry.earlier, record.entries = record.entries, index
    entry.count += amount


@inline
def _child(tree: SuffixTree, node: int, symbol: int) -> Any:
    if symbol < IN_NODE:
        return _node(tree, node).child[natural(symbol)]
    index = _find(tree, node, symbol)
    return np.int32(NO_CHILD) if index == NONE else tree.entries.data[index].child


@routine
def _set_child(tree: SuffixTree, node: int, symbol: int, child: int) -> None:
    if symbol < IN_NODE:
        save(tree.nodes, node)
        tree.nodes.data[node].child[symbol] = child
    else:
        tree.entries.data[_writable_entry(tree, node, symbol)].child = child


@inline
def is_full(tree: SuffixTree) -> bool:
    """Whether the tree has reached its memory cap."""
    return used(tree.nodes) + used(tree.entries) >= tree.status[0]["most_rows"]  # type: ignore[no-any-return]


@routine
def _new_node(tree: SuffixTree, depth: int) -> int:
    status, node = tree.status[0], append(tree.nodes)
    record = tree.nodes.data[node]
    record.ratio, record.scale, record.entries = 1.0, 0, NONE
    record.depth, record.position = depth, status.now
    for symbol in range(IN_NODE):
        record.count[symbol], record.child[symbol] = 0, NO_CHILD
    if status.escapes:
        record.weight, record.escape, record.unseen = 0.0, 1.0, status.size
    else:
        record.weight, record.escape, record.unseen = status.size * HALF, 0.0, 0
    return node


@inline
def _rescale(record: Any) -> None:
    """Restore the convention for `ratio` and `scale`."""
    side = natural(1 + (record.scale > 0) - (record.scale < 0))
    if record.ratio > _HIGHEST[side]:
        record.ratio, record.scale = record.ratio / _STEP, record.scale + 1
    elif record.ratio < _LOWEST[side]:
        record.ratio, record.scale = record.ratio * _STEP, record.scale - 1


@routine
def _split(tree: SuffixTree, lower: int, depth: int) -> int:
    """Cut a node's chain below `depth`, and return the new upper part."""
    status, upper = tree.status[0], _new_node(tree, depth)
    old, new = tree.nodes.data[lower], tree.nodes.data[upper]
    new.weight, new.escape, new.unseen = old.weight, old.escape, old.unseen
    for symbol in range(IN_NODE):
        new.count[symbol] = old.count[symbol]
    index = old.entries
    while index != NONE:
        entry = tree.entries.data[index]
        _add_count(tree, upper, np.int64(entry.symbol), np.int64(entry.count))  # type: ignore[arg-type]
        index = entry.earlier
    if old.depth < status.depth:  # below a leaf the ratio is 1
        odds = status.odds[old.depth - depth]
        new.ratio = (odds + 1) * old.ratio / (odds * old.ratio + 1)
        new.scale = min(old.scale, 0)
        _rescale(new)
    _set_child(tree, upper, np.int64(tree.history[old.position - 1 - depth]), lower)  # type: ignore[arg-type]
    return upper


@inline
def _step_down(tree: SuffixTree, node: int, length: int) -> tuple[int, int]:
    """Follow the present context to the node's child, if any, and note that in `next_path`."""
    status = tree.status[0]
    symbol = tree.history[natural(status.now - 1 - _node(tree, node).depth)]
    child = _child(tree, node, symbol)
    status.next_path[natural(length)] = child
    return (node, length) if child == NO_CHILD else (child, length + 1)


@inline
def _descend(tree: SuffixTree, node: int, length: int) -> None:
    """Finish the path of the present context from this node, adding the nodes that are missing."""
    status, history, shorter = tree.status[0], tree.history, 0
    # Follow only the symbols at which the tree branches, then check the skipped ones once.
    while shorter < length and _node(tree, node).depth < status.depth:
        shorter = length
        node, length = _step_down(tree, node, length)
    for step in range(1, length):
        status.path[natural(step)] = status.next_path[natural(step)]
    latest, other = status.now - 1, _node(tree, node).position - 1
    matched, depth = 0, _node(tree, node).depth
    while matched < depth:
        if history[natural(latest - matched)] != history[natural(other - matched)]:
            break
        matched += 1
    status.path_length = length
    if matched < status.depth:
        _branch_off(tree, matched)


@routine
def _branch_off(tree: SuffixTree, matched: int) -> None:
    """End the path in a new leaf, for a context that is known only to the depth `matched`."""
    status, nodes = tree.status[0], tree.nodes.data
    path, latest, length = status.path, status.now - 1, status.path_length
    while nodes[path[length - 1]].depth > matched:
        length -= 1
    if not is_full(tree):
        node: Any = np.int64(path[length - 1])
        if nodes[node].depth < matched:
            upper = _split(tree, np.int64(path[length]), matched)  # type: ignore[arg-type]
            _set_child(tree, node, np.int64(tree.history[latest - nodes[node].depth]), upper)  # type: ignore[arg-type]
            path[length] = node = upper
            length += 1
        path[length] = leaf = _new_node(tree, status.depth)
        _set_child(tree, node, np.int64(tree.history[latest - matched]), leaf)  # type: ignore[arg-type]
        length += 1
    status.path_length = length


@inline
def _stop_odds(tree: SuffixTree, step: int) -> Any:
    """The posterior odds that the context ends within the chain at this step of the path."""
    status = tree.status[0]
    record = _node(tree, status.path[natural(step)])
    above = _node(tree, status.path[natural(step - 1)]).depth if step else -1
    return status.odds[natural(record.depth - above)] * record.ratio


@inline
def _observe_any(tree: SuffixTree, node: int, symbol: int) -> Any:
    record, count = _node(tree, node), _count(tree, node, symbol)
    weight, escape = record.weight, record.escape
    new = count == 0 and record.unseen > 0
    estimate = escape / record.unseen if new else (1 - escape) * (count + HALF) / weight
    if count == 0 and symbol >= IN_NODE and is_full(tree):
        return estimate
    _add_count(tree, node, symbol, 1)
    record.weight = weight + 1
    if new:
        record.weight += HALF
        record.unseen -= 1
        record.escape = escape_after_new(record.weight, record.unseen)
    else:
        record.escape = escape_after_seen(escape, weight)
    return estimate


@inline
def _observe(tree: SuffixTree, node: int, symbol: int, binary: bool) -> Any:
    """Count a symbol in a node, and return the probability that the node gave it."""
    save(tree.nodes, node)
    if not binary:
        return _observe_any(tree, node, symbol)
    record, at = _node(tree, node), natural(symbol)
    estimate = (record.count[at] + HALF) / record.weight
    record.count[at] += 1
    record.weight += 1
    return estimate


@inline
def _learn(tree: SuffixTree, symbol: int, binary: bool) -> Any:
    """Update the path from its leaf up, move to the next context, and return the probability."""
    status, below, length = tree.status[0], ROOT, 1
    tree.history[natural(status.now)] = symbol
    status.now += 1
    probability = _observe(tree, status.path[status.path_length - 1], symbol, binary)
    for step in range(status.path_length - 2, -1, -1):
        node, odds = status.path[natural(step)], _stop_odds(tree, step)
        record, estimate = _node(tree, node), _observe(tree, node, symbol, binary)
        record.ratio *= estimate / probability
        _rescale(record)
        go_on = 1 / (odds + 1)
        probability = odds * go_on * estimate + go_on * probability
        # Each step down waits for the last, so the next context's are spread among this work.
        below, length = _step_down(tree, below, length)
    _descend(tree, below, length)
    return probability


@routine
def _predict(tree: SuffixTree, out: Floats) -> None:
    status = tree.status[0]
    for symbol in range(len(out)):
        out[symbol] = 0.0
    # Every node gives all symbols one base probability, and adds to it for those it has counted.
    remaining, base = 1.0, 0.0
    for step in range(status.path_length):
        record, share = tree.nodes.data[status.path[step]], remaining
        if step < status.path_length - 1:
            odds = _stop_odds(tree, step)
            remaining /= odds + 1
            share = remaining * odds
        unit = share * (1 - record.escape) / max(record.weight, HALF)
        floor = share * record.escape / record.unseen if record.unseen else 0.0
        if not status.escapes:
            floor = HALF * unit
        base += floor
        for symbol in range(min(IN_NODE, len(out))):
            if record.count[symbol]:
                out[symbol] += (record.count[symbol] + HALF) * unit - floor
        index = record.entries
        while index != NONE:
            entry = tree.entries.data[index]
            out[entry.symbol] += (entry.count + HALF) * unit - floor
            index = entry.earlier
    for symbol in range(len(out)):
        out[symbol] = max(out[symbol] + base, SMALLEST_PROBABILITY)


@inline
def step_room(size: int, depth: int) -> tuple[int, int, int]:
    """The most nodes and entries that one symbol adds, and the most rows that it changes."""
    return 2, (size + depth + 4 if size > IN_NODE else 0), 2 * depth + 6


@kernel
def advance(tree: SuffixTree, indices: Indices, chances: Floats, predictions: Floats) -> int:
    """Learn symbols, as `drive` asks.

    `chances` gets the probability that each had: numpy takes the logarithms much faster.
    Row t of `predictions`, if it has that row, gets the prediction made after symbol t.
    """
    status = tree.status[0]
    nodes, entries, saves = step_room(status.size, status.depth)
    for t in range(len(indices)):
        roomy = has_room(tree.nodes, nodes, saves) and has_room(tree.entries, entries, saves)
        if not roomy or status.now == len(tree.history):
            return t
        # With `binary` a constant, the compiler gives that case a tighter loop of its own.
        if status.size <= IN_NODE:
            chances[t] = _learn(tree, indices[t], True)
        else:
            chances[t] = _learn(tree, indices[t], False)
        if t < len(predictions):
            _predict(tree, predictions[t])
    return FINISHED


@kernel
def predict(tree: SuffixTree, out: Floats) -> None:
    """Write the next-symbol distribution. The first call also plants the tree."""
    if used(tree.nodes) == 0:
        _new_node(tree, np.int64(0))  # type: ignore[arg-type]
        _descend(tree, ROOT, 1)
    _predict(tree, out)
