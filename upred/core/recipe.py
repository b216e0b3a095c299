"""How to make a model again: its class, its arguments and the symbols that it has learned."""

from dataclasses import dataclass
from typing import Any

from upred.core.alphabet import Alphabet, Symbol
from upred.kernels.arrays import Indices


@dataclass(frozen=True, eq=False)
class Recipe:
    """The model that `kind(first, *arguments, **named)` is, once it has been fed the history."""

    kind: Any
    first: Alphabet | tuple[Recipe, ...] | None
    """The alphabet that it started with, or a mixture's parts as they were then, or neither."""
    arguments: tuple[Any, ...]
    named: dict[str, Any]
    symbols: tuple[Symbol, ...]
    """The symbols known after the history."""
    history: Indices
    """Positions in `symbols`."""
    training: int = 0
    """What `expect_training` was told before the history."""
