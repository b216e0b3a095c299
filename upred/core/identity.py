"""When a model is known to be the source itself.

Equal contents do not show that two of a user's objects behave alike. So a user's model counts only
if it is a copy of the source, and nothing in either has changed since.
"""

import io
import pickle
from types import FunctionType, ModuleType
from typing import Any, Self

import numpy as np

from upred.core.alphabet import Alphabet


class Lineage:
    """A mark that a model shares with its copies, and with nothing else."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class _Contents(pickle.Pickler):
    """Writes functions, classes and lineages by identity, and all else by value."""

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, Lineage | FunctionType | ModuleType | type):
            return id(thing)
        # These are written in full each time, so that it does not matter which are shared.
        if isinstance(thing, Alphabet):
            return [*thing.symbols, thing.end]
        if isinstance(thing, str | np.dtype):
            return repr(thing).encode()
        if isinstance(thing, dict) and "_origin" in thing:  # the attributes of a model
            history = thing.get("_kept_history")
            fed = history and history.read(0, thing["seen"]).tobytes()
            label = (
                {"_name": None} if thing.get("_lineage") is None else {}
            )  # it only names a source
            return list((thing | label | {"_origin": None, "_kept_history": fed}).items())
        return None


def is_same(first: object, second: object) -> bool:
    """Whether the two are known to give the same predictions after any further symbols."""
    if first is second:
        return True
    try:
        return type(first) is type(second) and _contents(first) == _contents(second)
    except pickle.PicklingError, TypeError:
        return False


def _contents(model: object) -> bytes:
    stream = io.BytesIO()
    _Contents(stream).dump(model)
    return stream.getvalue()
