"""Learning curves on minimal pairs: how a model's preference grows with the corpus."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.core.alphabet import Alphabet, Symbols
from upred.core.checks import checked_integer
from upred.core.model import Model
from upred.files import PathLike, write_csv
from upred.kernels.arrays import Floats
from upred.predictors.names import ModelLike, make_model
from upred.readers import END

HEADER = ("pair", "good", "bad", "sentences", "symbols", "margin_bits")

_RANGE = 1000  # with less of the corpus, the margins show little but the lengths of spellings
_TIE = 1e-9  # a smaller margin is rounding error


class MinimalPair(NamedTuple):
    """The two sentences of a minimal pair, as text."""

    good: str
    bad: str


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Each pair's margin after each amount of training."""

    pairs: tuple[MinimalPair, ...]
    sentences: NDArray[np.int64]
    """How many sentences had been learned at each point."""
    symbols: NDArray[np.int64]
    """How many symbols those hold, counting each end."""
    margins: Floats
    """Points × pairs: the bits of the bad sentence minus those of the good. Above 0 is right."""

    def __getitem__(self, pairs: slice) -> LearningCurve:
        """The curve of some of the pairs."""
        return replace(self, pairs=self.pairs[pairs], margins=self.margins[:, pairs])

    @property
    def accuracy(self) -> Floats:
        """The share of the pairs that are right at each point. A tie counts a half."""
        share: Floats = (np.sign(self.margins).mean(axis=1) + 1) / 2
        return share

    @property
    def learned_after(self) -> list[int | None]:
        """For each pair, the symbols after which it is right at every point, or None."""
        settled = np.logical_and.accumulate(self.margins[::-1] > 0)[::-1]
        return [int(self.symbols[own.argmax()]) if own[-1] else None for own in settled.T]

    def rows(self) -> Iterator[tuple[object, ...]]:
        """One row under `HEADER` for each pair and point."""
        for number, (pair, margins) in enumerate(zip(self.pairs, self.margins.T, strict=True), 1):
            columns = self.sentences.tolist(), self.symbols.tolist(), margins.tolist()
            yield from ((number, *pair, *point) for point in zip(*columns, strict=True))

    def to_csv(self, path: PathLike) -> None:
        """Write `rows`."""
        write_csv(path, HEADER, self.rows())


def learning_curve(
    model: ModelLike,
    sentences: Iterable[Symbols],
    pairs: Iterable[tuple[Symbols, Symbols]],
    points: int | Iterable[int] = 25,
) -> LearningCurve:
    """Train on the sentences in order, and score each (good, bad) pair at each point.

    `points` are numbers of sentences, or how many to space geometrically from a thousandth of the
    corpus to all of it. The pairs are never learned, and the model is unchanged. With an open
    alphabet, a word is new to the model until the corpus has used it. A name, class or function
    gets an open alphabet that starts empty.
    """
    corpus = _listed(getattr(sentences, "sentences", sentences), "sentence")
    probes = [
        sentence for n, pair in enumerate(_listed(pairs, "pair")) for sentence in _two(pair, n)
    ]
    sizes = _sizes(points, len(corpus))
    model = make_model(model, Alphabet((), END, open=True))
    start = model.seen
    if not model.alphabet.open:
        model.alphabet.encode_sentences(corpus)  # so that an error counts from the first sentence
    symbols, margins = [], []
    for done, size in pairwise([0, *sizes.tolist()]):
        model.feed_sentences(corpus[done:size])
        symbols.append(model.seen - start)
        margins.append(_margins(model, probes))
    texts = [_text(sentence) for sentence in probes]
    labels = tuple(map(MinimalPair, texts[::2], texts[1::2], strict=True))
    return LearningCurve(labels, sizes, np.array(symbols), np.array(margins))


def _sizes(points: int | Iterable[int], total: int) -> NDArray[np.int64]:
    if not isinstance(points, Iterable):
        count = min(checked_integer(points, "points", least=1), total)
        points = map(round, np.geomspace(total, max(1, total / _RANGE), count))
    return np.unique([checked_integer(n, "a point", 1, total) for n in _listed(points, "point")])


def _margins(model: Model, probes: list[Any]) -> Floats:
    try:
        bits = model.score_sentences(probes)
    except ValueError as error:
        raise ValueError(f"in the pairs, two sentences to each: {error}") from None
    good, bad = bits[::2], bits[1::2]
    differ = ~np.isclose(good, bad, rtol=0, atol=_TIE)  # two impossible sentences tie as well
    margins: Floats = np.subtract(bad, good, out=np.zeros(len(good)), where=differ)
    return margins


def _listed(items: Iterable[Any], noun: str) -> list[Any]:
    if isinstance(items, str | bytes) or not (items := list(items)):
        raise ValueError(f"a learning curve needs a list of at least one {noun}")
    return items


def _two(pair: Any, number: int) -> list[Any]:
    if isinstance(pair, str | bytes) or len(pair := list(pair)) != 2:
        raise ValueError(f"pair {number} is not two sentences, the good and the bad: {pair!r}")
    return [sentence if isinstance(sentence, str) else list(sentence) for sentence in pair]


def _text(sentence: Symbols) -> str:
    return sentence if isinstance(sentence, str) else " ".join(map(str, sentence))
