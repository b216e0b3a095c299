"""Predictors that count symbols after the most recent ones: KT at one order, CTW over all."""

import math
from abc import abstractmethod
from collections.abc import Hashable

import numpy as np

from upred.core import patterns
from upred.core.alphabet import AlphabetLike
from upred.core.bounds import Bound, Guarantee, RunBound
from upred.core.checks import checked_integer
from upred.core.hypotheses import Hypothesis
from upred.core.state import Parameter, Predictor
from upred.descriptions import ContextTree, Description, HiddenChains
from upred.kernels.arrays import Floats, Indices, grown
from upred.kernels.driver import FINISHED, drive, rows_of
from upred.kernels.estimators import escape_bits, kt_bits
from upred.kernels.jit import direct
from upred.kernels.tables import Table
from upred.predictors.context_tree import suffix_tree
from upred.predictors.context_tree.approximation import nearest_tree
from upred.predictors.context_tree.hindsight import best_tree
from upred.predictors.context_tree.suffix_tree import (
    ENTRY,
    MAX_DEPTH,
    NODE,
    STATUS,
    SuffixTree,
    step_room,
)

MOST_ROWS = 1 << 23
"""The nodes and entries at which a tree stops growing, and goes on with those it has: 0.5 GB."""

_TYPICAL_LEAVES = 16  # a guess, which affects only how tight a bound is
_FIRST_ROOM = 512  # rows. Growing to this by doubling takes longer than learning 100 symbols
_EAGER_SIZE = 16  # up to here, preparing the next prediction in `update` is cheaper than a call
_advance, _predict = direct(suffix_tree.advance), direct(suffix_tree.predict)


class _TreeModel(Predictor):
    """The Python side of a context tree: it reserves room and calls the kernels."""

    _STATE = "_nodes", "_entries", "_status", "_next"
    unseen_equally_likely = True

    def __init__(self, alphabet: AlphabetLike, depth: int, weighted: bool) -> None:
        super().__init__(alphabet)
        self._depth, self._weighted = depth, weighted
        self._escapes = weighted and len(self.alphabet) > 2
        self._block_size = (1 << 20) // (depth + 4)
        self._reset()

    def guarantees(self) -> list[Guarantee]:
        """The guarantee against the best context tree, unless the memory cap was reached."""
        if not self.seen or len(self._nodes) + len(self._entries) >= MOST_ROWS:
            return []
        nodes, entries = (table.data[: len(table)] for table in (self._nodes, self._entries))
        return [best_tree(nodes, entries, self._status, self._weighted)]

    def _reset(self) -> None:
        size = len(self.alphabet)
        self._nodes, self._entries = Table(NODE), Table(ENTRY)
        # The textbook pads the past with symbol 0. A blank keeps the start out of real contexts.
        self._padded = np.full(self._depth, size if self._escapes else 0, np.int32)
        self._status = status = np.zeros(1, STATUS)
        status["size"], status["depth"], status["now"] = size, self._depth, self._depth
        status["escapes"], status["most_rows"] = self._escapes, MOST_ROWS
        status["odds"] = (np.exp2(np.arange(MAX_DEPTH + 2)) - 1) * self._weighted
        self._index, self._chance = np.zeros(1, np.int32), np.zeros(1)
        self._next = np.zeros((int(size <= _EAGER_SIZE), size))
        self._make_room()
        self._refresh()

    def _make_room(self) -> SuffixTree:
        nodes, entries, saves = step_room(len(self.alphabet), self._depth)
        self._nodes.reserve(max(nodes, _FIRST_ROOM - len(self._nodes)), saves)
        self._entries.reserve(entries and max(entries, _FIRST_ROOM - len(self._entries)), saves)
        now = self._forget_unused_history()
        self._padded = grown(self._padded, max(now + 1, _FIRST_ROOM))
        self._tree = SuffixTree(self._nodes.rows, self._entries.rows, self._padded, self._status)
        return self._tree

    def _forget_unused_history(self) -> int:
        """Drop what lies between the last place a node refers to and the present context."""
        now = int(self._status["now"][0])
        if len(self._nodes) and not self._nodes.in_trial and now == len(self._padded):
            needed = int(self._nodes.data["position"].max())
            if needed + self._depth + (1 << 16) < now // 2 + needed // 2:
                self._padded[needed : needed + self._depth] = self._padded[now - self._depth :]
                self._status["now"] = now = needed + self._depth
        return now

    def _refresh(self) -> Floats:
        prediction = np.empty(len(self.alphabet))
        _predict(self._tree, prediction)
        self._next[:] = prediction
        return prediction

    def _predict(self) -> Floats:
        return self._next[0].copy() if len(self._next) else self._refresh()

    def _update(self, index: int) -> float:
        self._index[0] = index
        if _advance(self._tree, self._index, self._chance, self._next) != FINISHED:
            return float(super()._update(index))  # which makes room
        return 0.0 - math.log2(self._chance.item())

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        if predictions is not None:
            predictions[0] = self._predict()
        drive(_advance, self._tree, self._make_room, indices, costs, rows_of(predictions)[1:])
        np.subtract(0.0, np.log2(costs), costs)
        if len(self._next):
            self._refresh()

    def _bound(self, description: Description, n: int) -> Bound | None:
        if isinstance(description, HiddenChains):
            return self._bound_through_tree(description, n)
        if not isinstance(description, ContextTree):
            return None
        name = type(self).__name__
        if description.depth > self._depth:
            return Bound(None, f"the source's depth of {description.depth} is beyond {name}'s")
        # Each node has at most one entry for each symbol; each symbol adds at most two nodes.
        size = len(self.alphabet)
        nodes = min(2 * n + 2, 2 * (size + 1) ** self._depth)
        entries = min(nodes * (size + 1), (n + 1) * (self._depth + 3)) if size > 2 else 0
        if nodes + entries >= MOST_ROWS:
            return Bound(None, f"{name} may reach its memory cap within {n:,} symbols")
        return self._tree_bound(description, n)

    def _bound_through_tree(self, source: HiddenChains, n: int) -> Bound | None:
        """What the model loses to a tree, plus what that tree loses to the source on average."""
        size = len(self.alphabet)
        leaf_bits = 2 + escape_bits([size], size, n // _TYPICAL_LEAVES + 1)[-1]
        tree, losses = nearest_tree(source, n, self._depth, leaf_bits)
        if (bound := self._bound(tree, n)) is None or bound.bits is None:
            return bound
        near = f"a tree of depth {tree.depth} that loses {losses[-1] / n:.2g} bits a symbol"
        return Bound(bound.bits + losses, f"{type(self).__name__}'s redundancy on {near}")

    @abstractmethod
    def _tree_bound(self, source: ContextTree, n: int) -> Bound:
        """The bound on a source that is no deeper than the model."""

    def _dependence(self, shortest: int, longest: int) -> str:
        """What contexts of these lengths say. The empty one gives the root's frequencies."""
        if longest:
            return patterns.dependence(shortest, longest)
        counts = suffix_tree.root_counts(self._tree)
        return patterns.independent(counts, self.alphabet.symbols)

    def _start_bits(self, source: ContextTree, n: int) -> Floats:
        """What KT can lose on the first symbols, if the source's past is not the model's."""
        lengths = np.arange(1, n + 1)
        same_past = source.past is not None and source.past == self.alphabet.symbols[0]
        strays = 0 if same_past else source.depth
        bits: Floats = np.minimum(strays, lengths) * np.log2(2 * lengths + len(self.alphabet))
        return bits


class KT(_TreeModel):
    """The Krichevsky-Trofimov estimator, (n_a + ½) / (n + A/2), after each `order` symbols.

    The past is padded with the alphabet's first symbol.
    """

    order = Parameter[int]()

    def __init__(self, alphabet: AlphabetLike, order: int = 0) -> None:
        self.order = checked_integer(order, "order", most=MAX_DEPTH)
        super().__init__(alphabet, self.order, weighted=False)

    def _explain(self, k: int) -> list[Hypothesis]:
        return [Hypothesis(f"{self._dependence(self.order, self.order)}\nKT", 0.0, 1.0)]

    def _tree_bound(self, source: ContextTree, n: int) -> Bound:
        size = len(self.alphabet)
        contexts = min(size**self.order, n)
        bits = kt_bits([size] * contexts, n) + self._start_bits(source, n)
        return RunBound(bits, f"KT's redundancy in {contexts:,} context{'s' * (contexts > 1)}")


class CTW(_TreeModel):
    """Context-tree weighting: the mixture over every context tree of at most this depth.

    On two symbols it is the textbook one: KT estimators, each node split with probability ½, and
    the past padded with the first symbol. On more, each context also learns which symbols occur
    in it (`upred.kernels.estimators`). Memory grows with the data, whatever the depth.
    """

    depth = Parameter[int]()

    def __init__(self, alphabet: AlphabetLike, depth: int = 32) -> None:
        self.depth = checked_integer(depth, "depth", most=MAX_DEPTH)
        super().__init__(alphabet, self.depth, weighted=True)

    def _explain(self, k: int) -> list[Hypothesis]:
        """A period, or else the posterior over how much of the present context matters."""
        status = self._status[0]
        if period := patterns.learned_period(self, self._padded[self.depth : status["now"]]):
            return [Hypothesis(f"{period}\ncontext tree", 0.0, 1.0)]
        path = self._nodes.data[status["path"][: status["path_length"]]]
        hypotheses: list[Hypothesis] = []
        remaining, shortest = 1.0, 0
        for longest, ratio in zip(path["depth"].tolist(), path["ratio"].tolist(), strict=True):
            odds = (2.0 ** (longest - shortest + 1) - 1) * ratio
            share = remaining if len(hypotheses) == len(path) - 1 else remaining * odds / (odds + 1)
            text = f"{self._dependence(shortest, longest)}\ncontext tree, in the present context"
            hypotheses.append(Hypothesis(text, min(shortest + 1.0, self.depth), share))
            remaining, shortest = remaining / (odds + 1), longest + 1
        return hypotheses

    def _tree_bound(self, source: ContextTree, n: int) -> Bound:
        size = len(self.alphabet)
        inner: set[tuple[Hashable, ...]] = {
            leaf[start:] for leaf in source.leaves for start in range(1, len(leaf) + 1)
        }
        if self._escapes:
            shape = len(inner) + sum(len(leaf) < self.depth for leaf in source.leaves)
            # Until the history is as long as the tree is deep, it may end in a leaf of its own.
            start = source.depth * ((source.depth + 1) / 2 + math.log2(size))
            bits = shape + start + escape_bits(source.supports, size, n)
        else:
            shape = size * len(inner) + 1 - sum(len(leaf) == self.depth for leaf in source.leaves)
            bits = shape + self._start_bits(source, n) + kt_bits([size] * len(source.leaves), n)
        return RunBound(bits, f"CTW's redundancy on the source's tree of depth {source.depth}")
