"""The one way to run a kernel, which cannot allocate: run it, reserve room, and run it again."""

from collections.abc import Callable
from typing import Any

import numpy as np

from upred.kernels.arrays import Floats

FINISHED = -1
"""What a kernel returns when it has done all that it was given."""

NO_INDICES, NO_COSTS, NO_PREDICTIONS = np.empty(0, np.int32), np.empty(0), np.empty((0, 0))


def drive[View](
    advance: Callable[..., int], view: View, make_room: Callable[[], View], *arrays: Any
) -> None:
    """Call `advance(view, *arrays)` until it returns `FINISHED`.

    The arrays have a row for each symbol. A kernel that stops early returns how many symbols it
    has done, and goes on with the rest, on the view of its tables that `make_room` gives.
    """
    while (done := advance(view, *arrays)) != FINISHED:
        view, arrays = make_room(), tuple(array[done:] for array in arrays)


def rows_of(predictions: Floats | None) -> Floats:
    """The predictions as a kernel takes them: without rows, if they are not wanted."""
    return NO_PREDICTIONS if predictions is None else predictions
