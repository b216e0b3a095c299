"""A large alphabet seen through a few classes, for a predictor that handles only a few symbols."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from upred.kernels.arrays import Floats, Indices


class Classes(NamedTuple):
    """The first symbols to occur get a class each, and all later ones share the last class."""

    size: int  # of the alphabet
    classes: int
    named: tuple[int, ...] = ()

    def spread(self, predictions: Floats) -> Floats:
        """Predictions over classes as predictions over symbols. Unnamed symbols share equally."""
        count = len(self.named)
        rest = predictions[..., count:].sum(axis=-1, keepdims=True) / (self.size - count)
        spread: Floats = np.repeat(rest, self.size, axis=-1)
        spread[..., list(self.named)] = predictions[..., :count]
        return spread

    def feed(
        self,
        learn: Callable[[Indices, Floats, Floats | None], None],
        indices: Indices,
        costs: Floats,
        predictions: Floats | None,
    ) -> Classes:
        """Pass a block through `learn` as classes, and return the classes as they are after it."""
        done = 0
        while done < len(indices):
            count = len(self.named)
            classes = np.full(len(indices) - done, count, np.int32)
            for number, index in enumerate(self.named):
                classes[indices[done:] == index] = number
            naming = count < self.classes - 1 and count in classes
            if naming:
                classes = classes[: np.argmax(classes == count) + 1]
            part, unnamed = slice(done, done + len(classes)), classes == count
            wanted = naming or predictions is not None
            rows = np.empty((len(classes), self.classes)) if wanted else None
            learn(classes, costs[part], rows)
            if naming and rows is not None:
                costs[part][-1] = -np.log2(rows[-1, count:].sum())
            costs[part][unnamed] += np.log2(self.size - count)
            if predictions is not None and rows is not None:
                predictions[part] = self.spread(rows)
            done = part.stop
            if naming:
                self = self._replace(named=(*self.named, int(indices[done - 1])))
        return self
