"""How `CTW(open_alphabet)` comes to be both a `CTW` and an `OpenModel`."""

import inspect
from abc import ABC
from functools import cache
from operator import attrgetter
from typing import Any

from upred.core.alphabet import Alphabet
from upred.core.contract import IndexModel
from upred.core.open_alphabet import OpenModel, first_argument


def asks_for_open(kind: type, arguments: tuple[Any, ...], named: dict[str, Any]) -> bool:
    """Whether a constructor's first argument is an open alphabet, or a list of models on one."""
    first = first_argument(kind, arguments, named)
    if isinstance(first, list | tuple):
        return bool(first) and all(isinstance(part, OpenModel) for part in first)
    return isinstance(first, Alphabet) and first.open


@cache
def open_class(kind: type, base: type) -> Any:
    """The subclass of `kind` for open alphabets.

    Its methods on indices are `OpenModel`'s, and its methods on symbols are still `kind`'s. What is
    particular to `kind`, such as a mixture's `weights`, it reads from its learner. `base` is
    `Model`, which this module cannot import.
    """
    opened = type(kind)("OpenBase", (OpenModel, base), {"__module__": __name__})
    names = {*vars(IndexModel), *vars(OpenModel), "describe", "hidden_chain", "guarantees"} - {
        "update",
        *vars(ABC),
        "__init_subclass__",
    }
    members = {name: inspect.getattr_static(opened, name) for name in names}
    for name in set(dir(kind)) - set(dir(base)) - names:
        if not callable(inspect.getattr_static(kind, name)) and not name.startswith("_"):
            members[name] = property(attrgetter(f"learner.{name}"))
    members |= {"__module__": __name__, "_made_of": (kind, base)}
    members["__reduce_ex__"] = lambda self, _: (_unpickled, (kind, base), vars(self))
    return type(kind)(kind.__name__, (kind, opened), members)


def _unpickled(kind: type, base: type) -> Any:
    return object.__new__(open_class(kind, base))
