"""Parse trees, and the unlabelled brackets by which two parses of a sentence are compared."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, Self

type Span = tuple[int, int]
"""The position of a phrase's first word, and of the word after its last."""

_PENN_SPELLING = str.maketrans({"(": "-LRB-", ")": "-RRB-", " ": "␣"})


class Bracketing(NamedTuple):
    """A sentence, and the spans of its phrases of two or more words, itself included."""

    words: tuple[str, ...]
    spans: frozenset[Span]

    @classmethod
    def of(cls, words: Sequence[str], spans: Sequence[Span] | frozenset[Span]) -> Self:
        """The bracketing that is left when the words that are empty strings are taken out."""
        place = [0, *accumulate(map(bool, words))]
        moved = ((place[start], place[stop]) for start, stop in [*spans, (0, len(words))])
        return cls(tuple(filter(None, words)), frozenset(s for s in moved if s[1] - s[0] > 1))

    @classmethod
    def from_heads(cls, words: Sequence[str], heads: Sequence[int]) -> Self:
        """A bracket round each word with all that depends on it, if these stand together.

        Heads are numbered from 1, and a root's is 0. Raises ValueError if they form no tree.
        """
        below: list[list[int]] = [[] for _ in words]
        for position, word in enumerate(words):
            head, steps = position + 1, 0
            while head:
                if not 0 < head <= len(words) or (steps := steps + 1) > len(words):
                    raise ValueError("the heads form no tree")
                below[head - 1] += [position] * bool(word)
                head = heads[head - 1]
        spans = [
            (own[0], own[-1] + 1)
            for own in below
            if own and sum(map(bool, words[own[0] : own[-1] + 1])) == len(own)
        ]
        return cls.of(words, spans)


class Tree(NamedTuple):
    """A phrase: its label, its words and smaller phrases, and the bits of the rules in it."""

    label: str
    children: tuple[Tree | str, ...]
    bits: float = 0.0

    def __str__(self) -> str:
        """The tree in the Penn Treebank's brackets, which NLTK's `Tree.fromstring` reads."""
        pieces = []
        for node in self.walk():
            text = node.label if isinstance(node, Tree) else node or ""
            opening = ")" if node is None else " (" if isinstance(node, Tree) else " "
            pieces.append(opening + text.translate(_PENN_SPELLING))
        return "".join(pieces).lstrip()

    def walk(self) -> Iterator[Tree | str | None]:
        """Each phrase as it opens, each word, and None as a phrase closes."""
        stack: list[Tree | str | None] = [self]
        while stack:
            yield (node := stack.pop())
            if isinstance(node, Tree):
                stack += [None, *reversed(node.children)]

    def bracketing(self) -> Bracketing:
        """The words, and where the phrases start and stop."""
        words: list[str] = []
        starts, spans = [], []
        for node in self.walk():
            if isinstance(node, Tree):
                starts.append(len(words))
            elif node is None:
                spans.append((starts.pop(), len(words)))
            else:
                words.append(node)
        return Bracketing.of(words, spans)
