"""A grammar under revision, scored by its rule counts alone.

As in Stolcke's model merging, an edit is taken to leave each sentence's derivations as they were,
so its worth follows from the rules that it touches, with no parsing.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from upred.language.comparison.priors import Kind, nonterminal_bits, rule_bits, structure_bits
from upred.language.grammar.coding import Size
from upred.language.grammar.rules import Rule, Weights, nonterminal_count

_LEAST_GAIN = 1e-6  # bits; above rounding, so that a climb cannot go round in a circle


class Edit(NamedTuple):
    """Rules to take out, and counts to add afterwards."""

    removed: Iterable[Rule]
    added: Iterable[tuple[Rule, float]]


type Move = Callable[[Draft], Edit]


class Draft:
    """Rule counts, with the sums that the posterior needs and an index by symbol."""

    def __init__(self, counts: Weights, kind: Kind, words: int) -> None:
        self.kind, self._words = kind, words
        self.counts: Weights = {}
        # Dicts serve as sets that keep their order, so that a search can be repeated.
        self.rules_of: dict[int, dict[Rule, None]] = defaultdict(dict)
        self.users_of: dict[int, dict[Rule, None]] = defaultdict(dict)
        self.unused = nonterminal_count(counts)
        """A number that no nonterminal has."""
        self._totals: dict[int, float] = defaultdict(float)
        self._size = Size(0, 0, 0, 0)
        self.apply(Edit((), counts.items()))

    @property
    def nonterminals(self) -> list[int]:
        """Those that have rules."""
        return sorted(left for left, rules in self.rules_of.items() if rules)

    def gain(self, edit: Edit) -> float:
        """The bits that the edit would save."""
        changes = self._changes(edit)
        size, added = self._resized(changes)
        uses: dict[int, float] = defaultdict(float)
        gain = 0.0
        for (left, _), (old, new) in changes.items():
            uses[left] += new - old
            gain += rule_bits(old) - rule_bits(new)
        for left, more in added.items():
            rules, total = len(self.rules_of[left]), self._totals[left]
            gain += nonterminal_bits(rules, total)
            gain -= nonterminal_bits(rules + more, total + uses[left])
        before = structure_bits(self.kind, self._size, self._words)
        return gain + before - structure_bits(self.kind, size, self._words)

    def apply(self, edit: Edit) -> None:
        """Make the edit."""
        changes = self._changes(edit)
        self._size, _ = self._resized(changes)
        for rule, (old, new) in changes.items():
            self._totals[rule[0]] += new - old
            self.unused = max(self.unused, rule[0] + 1)
            indexes = self.rules_of[rule[0]], *(self.users_of[symbol] for symbol in rule[1])
            for index in indexes:
                index[rule] = None
                if not new:
                    del index[rule]
            self.counts[rule] = new
            if not new:
                del self.counts[rule]

    def improve(self, moves: Iterable[Move]) -> bool:
        """Make the moves that save bits, best first, and say whether any did."""
        gains = ((self.gain(move(self)), move) for move in moves)
        queue = [(-gain, i, move) for i, (gain, move) in enumerate(gains) if gain > _LEAST_GAIN]
        heapq.heapify(queue)
        improved = bool(queue)
        while queue:
            _, order, move = heapq.heappop(queue)
            gain = self.gain(move(self))  # earlier moves may have changed its worth
            if gain > _LEAST_GAIN and queue and gain < -queue[0][0]:
                heapq.heappush(queue, (-gain, order, move))
            elif gain > _LEAST_GAIN:
                self.apply(move(self))
        return improved

    def _changes(self, edit: Edit) -> dict[Rule, tuple[float, float]]:
        """The count of each touched rule, before and after. A rule A → A does nothing, and goes."""
        after = dict.fromkeys(edit.removed, 0.0)
        for rule, count in edit.added:
            if rule[1] != rule[:1]:
                after[rule] = after.get(rule, self.counts.get(rule, 0.0)) + count
        return {rule: (self.counts.get(rule, 0.0), count) for rule, count in after.items()}

    def _resized(self, changes: dict[Rule, tuple[float, float]]) -> tuple[Size, dict[int, int]]:
        """The size after the changes, and how many rules they add to each nonterminal."""
        n, rules, symbols, empties = self._size
        added: dict[int, int] = defaultdict(int)
        for (left, right), (old, new) in changes.items():
            more = (new > 0) - (old > 0)
            added[left] += more
            rules, symbols = rules + more, symbols + more * len(right)
            empties += more * (not right)
        for left, more in added.items():
            n += bool(len(self.rules_of[left]) + more) - bool(self.rules_of[left])
        return Size(n, rules, symbols, empties), added
