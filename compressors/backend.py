"""What every backend offers: C(x) and C(x | history), in bits, without the header."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property


class Backend(ABC):
    """A compressor at one level. It holds no state of its library's, so it pickles."""

    levels: range
    default_level: int
    window: int | None
    """How many bytes back it can look, if that is known."""
    takes_dictionary = False
    """Whether `given` spares it from compressing the history again on every call."""

    def __init__(self, level: int | None = None) -> None:
        if level is not None and (isinstance(level, bool | float) or level not in self.levels):
            first, last = self.levels[0], self.levels[-1]
            raise ValueError(f"{self.name} has levels {first} to {last}, not {level!r}")
        self.level = self.default_level if level is None else operator.index(level)

    def __deepcopy__(self, memo: object) -> Backend:
        return self  # it never changes, and a user's function may not be copyable

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    @property
    def reach(self) -> int | None:
        """How many bytes of its window it can be trusted to remember."""
        return self.window

    @abstractmethod
    def compress(self, data: bytes) -> bytes:
        """The compressed data, in the library's barest format."""

    def code_length(self, data: bytes) -> int:
        """C(data): the bits beyond those that empty input takes."""
        return 8 * (len(self.compress(data)) - self._overhead)

    def given(self, history: bytes) -> Callable[[bytes], int]:
        """The function from data to C(data | history), by default C(history data) − C(history)."""
        before = self.code_length(history)
        return lambda data: self.code_length(history + data) - before

    @cached_property
    def _overhead(self) -> int:
        return len(self.compress(b""))


class Function(Backend):
    """A user's own function from bytes to bytes."""

    default_level, window = 0, None

    def __init__(self, function: Callable[[bytes], bytes], level: int | None = None) -> None:
        if level is not None:
            raise ValueError(f"a function has no levels, so it cannot take level={level!r}")
        super().__init__()
        self.function = function
        self.code_length(b"")  # a function that returns the wrong thing fails now, not midstream

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", self.function))

    def compress(self, data: bytes) -> bytes:
        packed = self.function(data)
        if not isinstance(packed, bytes | bytearray):
            raise ValueError(f"the backend {self.name} must return bytes, not {packed!r:.40}")
        return packed
