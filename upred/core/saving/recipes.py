"""A model's recipe as JSON and arrays: the part of a saved file that every later release opens."""

import inspect
import json
import math
import pkgutil
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from upred.core.alphabet import Alphabet
from upred.core.model import Model
from upred.core.recipe import Recipe
from upred.kernels.arrays import Indices

_PUBLIC_NAME = re.compile(r"upred(\.language\.[a-z]+)?\.[A-Z]\w*")
_BLOCK = 1 << 16  # symbols that are decoded at once


def to_json(recipe: Recipe, store: Callable[[Indices], str]) -> dict[str, Any]:
    """The recipe as JSON. `store` keeps a history and returns its name."""
    name = _public_name(recipe.kind)
    firsts = [] if recipe.first is None else [recipe.first]
    signature = inspect.signature(recipe.kind.__init__)
    bound = signature.bind(None, *firsts, *recipe.arguments, **recipe.named)
    bound.apply_defaults()  # a later release may have others
    parameters = {
        key: plain(value, f"{recipe.kind.__name__}'s {key}")
        for key, value in list(bound.arguments.items())[1 + len(firsts) :]
    }
    start: dict[str, Any] = {}
    if isinstance(first := recipe.first, Alphabet):
        start["alphabet"] = {"size": len(first.known), "end": plain(first.end), "open": first.open}
    elif first is not None:
        start["parts"] = [to_json(part, store) for part in first]
    learned = {"symbols": plain(list(recipe.symbols)), "history": store(recipe.history)}
    if recipe.training:
        start["training"] = int(recipe.training)
    return {"class": name, "parameters": parameters, **start, **learned}


def relearned(entry: dict[str, Any], fetch: Callable[[str], Indices]) -> Model:
    """The model that `to_json` described, built anew and fed its history."""
    if (kind := _learner_named(entry["class"])) is None:
        raise ValueError(f"this release has no learner {entry['class']!r}")
    symbols, history = from_plain(entry["symbols"]), fetch(entry["history"])
    firsts: list[Any] = []
    if start := entry.get("alphabet"):
        firsts = [Alphabet(symbols[: start["size"]], from_plain(start["end"]), start["open"])]
    elif parts := entry.get("parts"):
        firsts = [[relearned(part, fetch) for part in parts]]
    model = kind(*firsts, **{key: from_plain(value) for key, value in entry["parameters"].items()})
    if "training" in entry:
        model.expect_training(entry["training"])
    for at in range(0, len(history), _BLOCK):
        model.feed([symbols[index] for index in history[at : at + _BLOCK].tolist()])
    return model


def alphabet_of(entry: dict[str, Any]) -> Alphabet:
    """The alphabet of the model that `to_json` described, as it is after the history."""
    symbols = from_plain(entry["symbols"])
    if start := entry.get("alphabet"):
        return Alphabet(symbols, from_plain(start["end"]), start["open"])
    parts = [alphabet_of(part) for part in entry.get("parts", ())]
    end = next((part.end for part in parts if part.end is not None), None)
    return Alphabet(symbols, end, open=all(part.open for part in parts))


def plain(value: Any, what: str = "the symbol") -> Any:
    """A symbol or a parameter as strict JSON. What JSON lacks becomes `{type: contents}`."""
    kind = type(value)
    if value is None or kind in (str, bool):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist(), what)
    if kind is int:
        return value if abs(value) < 1 << 63 else {"int": hex(value)}
    if kind is float:
        return value if math.isfinite(value) else {"float": str(value)}
    if kind is bytes:
        return {"bytes": value.hex()}
    if kind in (list, tuple, set):
        items = [plain(item, what) for item in value]
        return items if kind is list else {kind.__name__: items}
    raise ValueError(
        f"cannot save {what} {value!r}, of type {kind.__name__}: a saved model holds no code, "
        "only str, bytes, int, float, bool, None and tuples of those"
    )


def json_bytes(data: Any) -> bytes:
    """JSON in UTF-8. Escapes would join two surrogates into one character, so none is escaped."""
    return json.dumps(data, ensure_ascii=False).encode(errors="surrogatepass")


def from_plain(value: Any) -> Any:
    """The inverse of `plain`."""
    if isinstance(value, list):
        return list(map(from_plain, value))
    if isinstance(value, dict):
        [(kind, contents)] = value.items()
        return _READERS[kind](from_plain(contents))
    return value


_READERS: dict[str, Callable[[Any], Any]] = {
    "int": lambda digits: int(digits, 16),
    "float": float,
    "bytes": bytes.fromhex,
    "tuple": tuple,
    "set": set,
}


def _public_name(kind: type) -> str:
    """The name that users know the class by, which stays when its module moves."""
    for package in "upred", ".".join(kind.__module__.split(".")[:3]):
        if _learner_named(name := f"{package}.{kind.__name__}") is kind:
            return name
    raise ValueError(
        f"cannot save a {kind.__name__}: a saved model holds no code, so only upred's own "
        "learners and mixtures of them can be saved"
    )


def _learner_named(name: str) -> Callable[..., Model] | None:
    try:
        found = _PUBLIC_NAME.fullmatch(name) and pkgutil.resolve_name(name)
    except AttributeError:
        return None
    if isinstance(found, type) and issubclass(found, Model):
        return None if found._recipe is Model._recipe else found  # noqa: SLF001
    return None
