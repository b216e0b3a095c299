"""A model's state as JSON and raw arrays: the cache that spares a saved model from learning again.

Objects are taken apart as `copy.deepcopy` takes them, so no class needs code for it. Only upred's
own classes and a few containers are put together again, and no other name is ever looked up.

A node of the JSON is a scalar, or a list that starts with its kind. Each list has a number, in
order of writing, and `["same", number]` stands for a thing that was met before.
"""

import copyreg
import importlib
import re
from array import array
from collections import Counter, OrderedDict, deque
from collections.abc import Callable
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upred.core.alphabet import Alphabet
from upred.core.open_alphabet import OpenModel
from upred.core.open_class import open_class
from upred.core.saving.recipes import from_plain, plain
from upred.core.slots import Slot
from upred.kernels.arrays import aligned_bytes

_OWN_MODULE = re.compile(
    r"compressors\.\w+|upred\.(core|descriptions|kernels|programs|predictors|language)[.\w]*"
)
_CONTAINERS = {
    kind.__name__: kind
    for kind in (set, frozenset, deque, Counter, OrderedDict, Fraction, complex, range, slice)
}
_SCALARS = {str, float, bool, type(None)}
_NEW = vars(copyreg)["__newobj__"]
_PAGE = 1 << 16  # bytes at the end of an array that are checked for zeros at once


class NotPlainData(Exception):
    """The state holds something that cannot be written, such as a function."""


class Writer:
    """Turns objects into nodes, and collects the bytes of their arrays in order."""

    def __init__(self) -> None:
        self.buffers: list[NDArray[np.uint8]] = []
        self._met: dict[int, tuple[int, Any]] = {}  # it holds each, so that no id is used twice
        self._unfinished: set[int] = set()

    def node(self, value: Any) -> Any:
        if type(value) in _SCALARS:
            return value
        if type(value) is int:
            return plain(value)
        if id(value) in self._unfinished:
            raise NotPlainData("a tuple that holds itself")
        if met := self._met.get(id(value)):
            return ["same", met[0]]
        self._met[id(value)] = len(self._met), value
        if isinstance(value, tuple):
            self._unfinished.add(id(value))
        kind, *fields = self._fields(value)
        node = [kind, *map(self.node, fields)]
        self._unfinished.discard(id(value))
        return node

    def _fields(self, value: Any) -> tuple[Any, ...]:
        kind = type(value)
        if kind in (list, tuple):
            return kind.__name__, *value
        if kind is dict:
            return "dict", *value, *value.values()
        if kind is Alphabet:  # the rest of it is large, and quick to make again
            named = [symbol for symbol in value.known if type(symbol) is not Slot]
            return "alphabet", named, len(value.known), value.end, value.open
        if kind is np.ndarray and not value.dtype.hasobject:
            transposed = not value.flags.c_contiguous and value.flags.f_contiguous
            rows = value.T if transposed else value
            return "array", value.dtype, rows.shape, transposed, self._keep(rows)
        if isinstance(value, np.generic):
            return "scalar", np.asarray(value)
        if kind in (bytes, bytearray):
            return kind.__name__, np.frombuffer(bytes(value), np.uint8)
        if kind is array:
            return "typed", np.frombuffer(value.tobytes(), np.uint8), value.typecode
        if isinstance(value, np.dtype):
            return "dtype", *_dtype_arguments(value)
        if isinstance(value, type):
            return _class_fields(value)
        if isinstance(value, Enum):
            return "enum", kind, value.name
        return _object_fields(value)

    def _keep(self, rows: NDArray[Any]) -> int:
        """Keep an array's bytes but for its spare room, which is zero, and return how many."""
        raw = np.ascontiguousarray(rows).reshape(-1).view(np.uint8)
        while len(raw) and not raw[-_PAGE:].any():
            raw = raw[:-_PAGE]
        self.buffers.append(raw)
        return len(raw)


def _dtype_arguments(dtype: np.dtype[Any]) -> tuple[Any, bool]:
    """What `np.dtype` takes. NumPy's own format forgets alignment, which kernels are typed by."""
    if dtype.fields is None:
        return dtype.subdtype or dtype.str, False
    formats, offsets = ([field[i] for field in dtype.fields.values()] for i in range(2))
    layout = {"names": dtype.names, "formats": formats, "offsets": offsets}
    return layout | {"itemsize": dtype.itemsize}, dtype.isalignedstruct


def _class_fields(kind: type) -> tuple[Any, ...]:
    if kind in _CONTAINERS.values():
        return "container", kind.__name__
    if issubclass(kind, OpenModel):
        return "open", *kind._made_of  # noqa: SLF001
    if _own_class(kind.__module__, kind.__name__) is not kind:
        raise NotPlainData(kind)
    return "class", kind.__module__, kind.__name__


def _object_fields(value: Any) -> tuple[Any, ...]:
    kind = type(value)
    if isinstance(value, OpenModel):
        return "object", kind, False, (), vars(value), None, None
    _class_fields(kind)
    reduced: list[Any] = [*value.__reduce_ex__(4), None, None, None]
    make, arguments, state, items, pairs = reduced[:5]
    if make not in (kind, _NEW):
        raise NotPlainData(kind)
    arguments = arguments[make is _NEW :]
    return "object", kind, make is kind, arguments, state, items and [*items], pairs and dict(pairs)


def _own_class(module: str, name: str) -> type | None:
    if not _OWN_MODULE.fullmatch(module):
        return None
    found = vars(importlib.import_module(module)).get(name)
    return found if isinstance(found, type) and found.__module__ == module else None


class Reader:
    """The inverse of `Writer`. `fill` puts the next bytes of the arrays into a buffer."""

    def __init__(self, fill: Callable[[NDArray[np.uint8]], None]) -> None:
        self._fill = fill
        self._met: dict[int, Any] = {}
        self._count = 0

    def value(self, node: Any) -> Any:
        if not isinstance(node, list):
            return from_plain(node) if isinstance(node, dict) else node
        if node[0] == "same":
            return self._met[node[1]]
        number, self._count = self._count, self._count + 1
        fields = map(self.value, node[1:])  # lazy: what can hold itself is noted before its parts
        match node[0]:
            case "list":
                self._met[number] = []
                self._met[number] += fields
            case "dict":
                self._met[number] = {}
                both, half = list(fields), len(node) // 2
                self._met[number].update(zip(both[:half], both[half:], strict=True))
            case "object":
                kind, called, arguments = next(fields), next(fields), next(fields)
                if not isinstance(kind, type):
                    raise TypeError(f"{kind!r} is no class")
                if called and kind not in _CONTAINERS.values() and "__reduce__" not in vars(kind):
                    raise TypeError(f"{kind.__name__} is never saved as a call")
                new: Any = kind.__new__
                self._met[number] = kind(*arguments) if called else new(kind, *arguments)
                _restore(self._met[number], *fields)
            case "array":
                self._met[number] = self._array(*fields)
            case kind:
                self._met[number] = _MAKERS[kind](*fields)
        return self._met[number]

    def _array(self, dtype: Any, shape: Any, transposed: bool, stored: int) -> NDArray[Any]:
        raw = aligned_bytes(int(np.prod(shape)) * dtype.itemsize)
        self._fill(raw[:stored])
        rows: NDArray[Any] = raw.view(dtype).reshape(shape)  # which refuses a dtype of objects
        return rows.T if transposed else rows


def _restore(thing: Any, state: Any, items: Any, pairs: Any) -> None:
    if state is not None and hasattr(thing, "__setstate__"):
        thing.__setstate__(state)
    elif state is not None:
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        if attributes:
            vars(thing).update(attributes)
        for name, value in slots.items():
            object.__setattr__(thing, name, value)
    if items:
        thing.extend(items)
    for key, value in (pairs or {}).items():
        thing[key] = value


def _alphabet(named: list[Any], size: int, end: Any, open: bool) -> Alphabet:
    return Alphabet([*named, *map(Slot, range(len(named), size))], end, open)


def _required_class(module: str, name: str) -> type:
    if (kind := _own_class(module, name)) is None:
        raise ValueError(f"{module}.{name} is not one of upred's classes")
    return kind


_MAKERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *items: items,
    "alphabet": _alphabet,
    "scalar": lambda held: held[()],
    "bytes": lambda raw: raw.tobytes(),
    "bytearray": lambda raw: bytearray(raw.data),
    "typed": lambda raw, code: array(code, raw.tobytes()),
    "dtype": np.dtype,
    "container": _CONTAINERS.__getitem__,
    "open": open_class,
    "class": _required_class,
    "enum": lambda kind, name: kind[name],
}
