"""What some data cost a model: its bits, its guesses, and its most surprising symbols."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.core.alphabet import Symbol
from upred.core.bounds import Guarantee
from upred.kernels.arrays import Floats
from upred.readers.alphabets import AlphabetChoice
from upred.readers.corpus import Corpus

type Positions = NDArray[np.int64]

FEWEST_SENTENCES = 30
"""Below this, the normal approximation gives no interval that can be trusted."""

_Z = NormalDist().inv_cdf(0.975)


class Costs(NamedTuple):
    """The bits between each cut and the next."""

    cuts: Positions
    bits: Floats

    def between(self, edges: Positions) -> Floats:
        """The bits between each edge and the next. Every edge is one of the cuts."""
        owners = edges.searchsorted(self.cuts[:-1], "right") - 1
        return np.bincount(owners, self.bits, len(edges) - 1).astype(np.float64, copy=False)


class Peaks(NamedTuple):
    """The most surprising symbol of each sentence, record or file."""

    positions: Positions
    """From 0 in its piece: the first of equals, and -1 in an empty piece."""
    bits: Floats


class Difference(NamedTuple):
    """A difference for each symbol, and half the width of its 95% interval over sentences."""

    mean: float
    margin: float


@dataclass(frozen=True, eq=False)
class ScoreResult:
    """What some data cost a model. A sentence's end counts as a symbol."""

    corpus: Corpus
    train: Corpus | None
    choice: AlphabetChoice
    costs: Costs
    """By default, the bits of each sentence, record or file."""
    peaks: Peaks
    hits: dict[int, Positions]
    """For each k, how many symbols of each sentence, record or file were among the k likeliest."""
    entropies: Floats | None
    """If they were asked for, the entropy of the prediction before each symbol, in bits."""
    seconds: float
    """The processor time of the scoring, without the training."""
    guarantees: list[Guarantee]
    """What is proven of `bits`, if the model has seen nothing else."""
    changes: tuple[int, ...]
    """Where the model, if it has seen nothing else, found that a new pattern began."""

    def __repr__(self) -> str:
        accuracy = {k: round(share, 4) for k, share in self.accuracy.items()}
        bits = f"bits={self.bits:.1f}, bits_per_symbol={self.bits_per_symbol:.4g}"
        return f"ScoreResult({bits}, accuracy={accuracy})"

    @property
    def bits(self) -> float:
        """The code length of all the data."""
        return float(self.costs.bits.sum())

    @property
    def bits_per_symbol(self) -> float:
        """The mean cost, which is NaN if there are no symbols."""
        return self.bits / (len(self.corpus) or np.nan)

    @property
    def accuracy(self) -> dict[int, float]:
        """For each k, the share of the symbols that were among the k likeliest."""
        return {k: int(hits.sum()) / (len(self.corpus) or np.nan) for k, hits in self.hits.items()}

    @cached_property
    def unseen(self) -> Counter[Symbol]:
        """How often each symbol occurs that the training data lacks."""
        known = self.corpus if self.train is None else self.train
        new = set(self.corpus.vocabulary) - set(known.vocabulary)
        if self.choice.alphabet.open:  # a saved model may have met them earlier
            new -= set(self.choice.alphabet.known)
        return Counter(filter(new.__contains__, self.corpus) if new else ())

    def minus(self, other: ScoreResult, top: int | None = None) -> Difference:
        """The bits per symbol, or the accuracy of the `top` guesses, less another model's.

        The sentences are paired, and taken to be independent. With too few the margin is NaN.
        """
        offsets = self.corpus.offsets
        if not np.array_equal(offsets, other.corpus.offsets):
            raise ValueError("only results on the same data can be compared")
        if top is not None and not (top in self.hits and top in other.hits):
            raise ValueError(f"both results need the accuracy of the top {top}")
        own, theirs = (r.hits[top] if top else r.costs.between(offsets) for r in (self, other))
        count, symbols = len(own), len(self.corpus) or np.nan
        with np.errstate(invalid="ignore"):  # a model may rule a sentence out
            mean = float((own - theirs).sum() / symbols)
            if count < FEWEST_SENTENCES:
                return Difference(mean, np.nan)
            residuals = own - theirs - mean * np.diff(offsets)  # of a ratio, by the delta method
            return Difference(mean, float(_Z * residuals.std(ddof=1) * count**0.5 / symbols))
