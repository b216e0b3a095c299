"""From a network's next token to the next character or word of an alphabet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from upred.core.alphabet import Alphabet
from upred.kernels.arrays import Floats, Indices
from upred.kernels.numerics import SMALLEST_PROBABILITY
from upred.predictors.function import window_start
from upred.predictors.pretrained.network import CausalNetwork, Tokens

_CUTS = 4  # on 520 characters of a novel, 2 costs 0.24 bit a character more, and 8 gains nothing


class Tokenisation:
    """How symbols become tokens. It never changes, so the copies of a model share it."""

    block_size = 4

    def __init__(self, alphabet: Alphabet, network: CausalNetwork) -> None:
        self._alphabet, self._network = alphabet, network

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _fitted(self, tokens: Tokens, spare: int = 0) -> Tokens:
        """The start token, and as many of the last tokens as fit with some places to spare."""
        room = self._network.window - 1 - spare
        return [self._network.start, *tokens[window_start(len(tokens), room) :]]


class CharacterTokens(Tokenisation):
    """The text is cut into tokens as usual, and its end may lie inside a longer token.

    So a character's weight is a sum over the last few cuts: the probability of the tokens before
    the cut, times that of all the tokens that start with the rest of the text and the character.
    This keeps the main terms of the exact sum (Vieira et al. 2025).
    """

    def __init__(self, alphabet: Alphabet, network: CausalNetwork) -> None:
        super().__init__(alphabet, network)
        self._extensions: dict[str, tuple[Indices, Indices]] = {}
        self._texts = np.array(network.texts, np.dtypes.StringDType())
        # Characters that take several tokens share the probability of their first.
        split = {i: network.encode(str(s), after="\n") for i, s in enumerate(alphabet)}
        self._firsts = {i: tokens[0] for i, tokens in split.items() if len(tokens) > 1}
        self._sharers = Counter(self._firsts.values())

    def predict(self, history: Indices) -> Floats:
        tokens = self._fitted(self._network.encode(str(self._alphabet.decode(history))))
        rows = self._network.rows(tokens, min(_CUTS, len(tokens)))
        weights, before = np.zeros(len(self._alphabet)), 1.0
        for cut, row in enumerate(rows, len(tokens) + 1 - len(rows)):
            longer, following = self._extending("".join(self._texts[tokens[cut:]]))
            weights += before * np.bincount(following, row[longer], len(weights))
            before *= row[tokens[cut]] if cut < len(tokens) else 1.0
        for index, first in self._firsts.items():
            weights[index] += before * rows[-1][first] / self._sharers[first]
        return _normalised(weights)

    def chances(self, histories: Sequence[Indices], indices: Indices) -> Iterator[float]:
        return (self.predict(past)[index] for past, index in zip(histories, indices, strict=True))

    def _extending(self, text: str) -> tuple[Indices, Indices]:
        """The tokens that start with the text and then a symbol, and that symbol's index."""
        if text not in self._extensions:
            starting = np.flatnonzero(np.strings.startswith(self._texts, text)).tolist()
            after = {t: self._network.texts[t][len(text) : len(text) + 1] for t in starting}
            found = {t: self._alphabet.index(s) for t, s in after.items() if s in self._alphabet}
            tokens, indices = np.array([[*found], [*found.values()]], np.int32)
            self._extensions[text] = tokens, indices
        return self._extensions[text]


@dataclass
class _TokenNode:
    """The words whose tokens start alike: those that end here, and the others by next token."""

    words: list[int] = field(default_factory=list)
    children: dict[int, _TokenNode] = field(default_factory=dict)


class WordTokens(Tokenisation):
    """Words stand between spaces, and a sentence's end is a new line.

    The network spells each word token by token, choosing only among the alphabet's words.
    """

    block_size = 32

    def __init__(self, alphabet: Alphabet, network: CausalNetwork) -> None:
        super().__init__(alphabet, network)
        self._spaces = np.flatnonzero([text[:1].isspace() for text in network.texts])
        self._spellings: dict[bool, list[Tokens]] = {}  # by whether the word starts a line
        self._roots = {False: _TokenNode(), True: _TokenNode()}
        for first, root in self._roots.items():
            gap, anchor = ("", "\n") if first else (" ", "a")
            texts = (
                f"{gap}{s}" if i != alphabet.end_index else "\n" for i, s in enumerate(alphabet)
            )
            self._spellings[first] = [network.encode(text, anchor) for text in texts]
            for index, tokens in enumerate(self._spellings[first]):
                node = root
                for token in tokens:
                    node = node.children.setdefault(token, _TokenNode())
                node.words.append(index)
        self._longest = max(len(tokens) for each in self._spellings.values() for tokens in each)
        if self._longest > network.window // 2:
            raise ValueError(f"a symbol of {self._longest:,} tokens is too long for the network")

    def predict(self, history: Indices) -> Floats:
        prediction = np.empty(len(self._alphabet))
        context, first = self._context(history)
        pending = [(self._roots[first], context, 1.0)]
        while pending:
            node, tokens, weight = pending.pop()
            stop, onward = self._choices(node, tokens)
            prediction[node.words] = weight * stop
            pending += [(node.children[t], [*tokens, t], weight * p) for t, p in onward.items()]
        return np.maximum(prediction, SMALLEST_PROBABILITY)

    def chances(self, histories: Sequence[Indices], indices: Indices) -> Iterator[float]:
        """Each word's probability after its history, from its own tokens alone."""
        for history, index in zip(histories, indices.tolist(), strict=True):
            tokens, first = self._context(history)
            node, chance = self._roots[first], 1.0
            for token in self._spellings[first][index]:
                chance *= self._choices(node, tokens)[1][token]
                node, tokens = node.children[token], [*tokens, token]
            yield max(chance * self._choices(node, tokens)[0], SMALLEST_PROBABILITY)

    def prefetch(self, history: Indices, extended: Indices) -> None:
        """Run a block in one pass, unless the window moves within it."""
        (before, _), (after, _) = self._context(history), self._context(extended)
        if after[: len(before)] == before:
            self._network.rows(after, len(after) - len(before) + 1)

    def _context(self, history: Indices) -> tuple[Tokens, bool]:
        """The history's tokens, and whether the next word starts a line."""
        tokens, first, end = [], True, self._alphabet.end_index
        for index in history.tolist():
            tokens += self._spellings[first][index]
            first = index == end
        return self._fitted(tokens, spare=self._longest), first

    def _choices(self, node: _TokenNode, tokens: Tokens) -> tuple[float, dict[int, float]]:
        """The probability of each word that ends at a node, and of each token that goes on."""
        if len(node.children) + bool(node.words) == 1:
            return 1 / max(1, len(node.words)), dict.fromkeys(node.children, 1.0)
        [row] = self._network.rows(tokens)
        stop = row[self._spaces].sum() if node.words else 0.0
        *onward, stop = _normalised(np.append(row[list(node.children)], stop)).tolist()
        return stop / max(1, len(node.words)), dict(zip(node.children, onward, strict=True))


def _normalised(weights: Floats) -> Floats:
    weights = np.maximum(weights, SMALLEST_PROBABILITY)
    return weights / weights.sum()
