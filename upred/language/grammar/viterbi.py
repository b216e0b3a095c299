"""The likeliest parse of a sentence, by CYK over the prefixes of the rules' right sides.

Within a span, Knuth's (1977) shortest-derivation search takes care of unit and empty rules.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from upred.language.grammar.rules import START
from upred.language.grammar.text import NamedRules
from upred.readers.trees import Tree

MAX_LENGTH = 200
"""The most words in a sentence. Parsing it can take time in proportion to their cube."""

_MOST_CELLS_KEPT = 50_000


@dataclass(eq=False, slots=True)
class _Prefix:
    """The start of some right sides: the symbols that may follow, and the rules that end here."""

    longer: dict[int, _Prefix] = field(default_factory=dict)
    rules: list[tuple[int, float]] = field(default_factory=list)  # the left side, and the bits


type _Analysis = tuple[float, tuple[Tree | str, ...]]
"""The bits of some phrases and words in a row, and those themselves."""


class _Cell(NamedTuple):
    """The best analysis of some words as each symbol, and as each prefix that can grow."""

    symbols: dict[int, _Analysis]
    prefixes: dict[_Prefix, _Analysis]


class Viterbi:
    """Parses sentences with one grammar. Words that recur in a row are analysed once."""

    def __init__(self, grammar: NamedRules) -> None:
        self._names = grammar.names
        self._numbers = {word: ~index for index, word in enumerate(grammar.words)}
        root = _Prefix()
        for (left, right), probability in grammar.probabilities.items():
            if probability:
                prefix = root
                for symbol in right:
                    prefix = prefix.longer.setdefault(symbol, _Prefix())
                prefix.rules.append((left, -math.log2(probability)))
        self._empty = _Cell({}, {})
        self._close(self._empty, {root: (0.0, ())})
        self._cells: dict[tuple[str, ...], _Cell] = {}

    def parse(self, sentence: Sequence[Any]) -> Tree | None:
        """The likeliest tree, or None if there is none."""
        words, n = tuple(sentence), len(sentence)
        if n > MAX_LENGTH:
            opening = " ".join(map(str, words[:5]))
            raise ValueError(
                f"a tree is found for at most {MAX_LENGTH} words, and {opening!r}… has {n:,}"
            )
        if not all(word in self._numbers for word in words):
            return None
        if len(self._cells) > _MOST_CELLS_KEPT:
            self._cells.clear()
        ending = [self._empty]
        starting: list[list[_Cell]] = []  # [i][j]: of the j + 1 words from word i on
        for stop in range(1, n + 1):
            ending = []  # of the words up to `stop`, shortest first
            starting.append([])
            for start in reversed(range(stop)):
                if (part := words[start:stop]) not in self._cells:
                    self._cells[part] = self._cell(part, starting[start], ending[::-1])
                ending.append(self._cells[part])
                starting[start].append(ending[-1])
        _, (tree,) = ending[-1].symbols.get(START, (0.0, ("",)))
        return tree if isinstance(tree, Tree) else None

    def _cell(self, words: tuple[str, ...], lefts: list[_Cell], rights: list[_Cell]) -> _Cell:
        """The cell of some words, from the cells on either side of each cut in them."""
        found: dict[_Prefix | int, _Analysis] = {}
        if len(words) == 1:
            found[self._numbers[words[0]]] = 0.0, words
        for left, right in zip(lefts, rights, strict=True):
            for symbol, (more, child) in right.symbols.items():
                for prefix, (bits, children) in left.prefixes.items():
                    longer = prefix.longer.get(symbol)
                    if longer and (longer not in found or bits + more < found[longer][0]):
                        found[longer] = bits + more, children + child
        self._close(cell := _Cell({}, {}), found)
        return cell

    def _close(self, cell: _Cell, found: dict[_Prefix | int, _Analysis]) -> None:
        """Fill the cell with what was found and all that follows from it, cheapest first."""
        order, done = count(), set()
        queue = [(bits, next(order), item, children) for item, (bits, children) in found.items()]
        heapq.heapify(queue)

        def offer(item: _Prefix | int | None, bits: float, row: tuple[Tree | str, ...]) -> None:
            if item is not None and item not in done:
                heapq.heappush(queue, (bits, next(order), item, row))

        while queue:
            bits, _, item, row = heapq.heappop(queue)
            if item in done:
                continue
            done.add(item)
            if isinstance(item, int):
                cell.symbols[item] = bits, row
                for prefix, (more, before) in self._empty.prefixes.items():
                    offer(prefix.longer.get(item), bits + more, before + row)
                continue
            if item.longer:
                cell.prefixes[item] = bits, row
            for symbol, (more, after) in self._empty.symbols.items():
                offer(item.longer.get(symbol), bits + more, row + after)
            for left, more in item.rules:
                offer(left, bits + more, (Tree(self._names[left], row, bits + more),))
