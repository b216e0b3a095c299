"""The predictor for words and other large alphabets: n-grams, skips and caches, mixed online."""

import numpy as np

from upred.core.alphabet import AlphabetLike
from upred.core.checks import checked_integer
from upred.core.hypotheses import Hypothesis
from upred.core.state import Parameter, Predictor
from upred.kernels.arrays import Floats, Indices, Offsets, in_blocks
from upred.kernels.backoff import BackoffCounts
from upred.kernels.backoff.levels import MAX_ORDER, NAMES

# With longer sentences, all are scored one by one, so that the undo logs stay small.
_LONGEST_PIECE = 256


class Backoff(Predictor):
    """Interpolates what followed the last `order` symbols or fewer, with and without gaps.

    It is Kneser-Ney smoothing made online, with recency caches, and with its discounts and its
    trust in each context learned as it goes. A symbol's cost takes the same time on any alphabet.
    No context reaches back beyond the alphabet's `end`. No bound is proven for it.
    """

    order = Parameter[int]()
    _STATE = ("_counts",)
    _block_size = 1 << 15
    unseen_equally_likely = True

    def __init__(self, alphabet: AlphabetLike, order: int = MAX_ORDER) -> None:
        super().__init__(alphabet)
        self.order = checked_integer(order, "order", most=MAX_ORDER)
        self._reset()

    def try_indices(
        self, indices: Indices, offsets: Offsets, predictions: Floats | None = None
    ) -> Floats:
        if np.diff(offsets).max(initial=0) > _LONGEST_PIECE:
            return super().try_indices(indices, offsets, predictions)
        costs = np.empty(len(indices))
        with self.trial():
            for edges in in_blocks(offsets, self._block_size):
                self._counts.score(indices, edges, costs, predictions)
        return costs

    def _reset(self) -> None:
        self._counts = BackoffCounts(len(self.alphabet), self.alphabet.end_index, self.order)

    def _predict(self) -> Floats:
        return self._counts.predict()

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        self._counts.feed(indices, costs, predictions)

    def _explain(self, k: int) -> list[Hypothesis]:
        """Each level's weight in the present prediction."""
        weights = self._counts.level_shares()
        shares = {name: weight for name, weight in zip(NAMES, weights, strict=True) if weight}
        shares["the symbols not seen yet"] = max(0.0, 1 - sum(weights))
        return [Hypothesis(f"backoff: here, going by {name}", 0.0, w) for name, w in shares.items()]
