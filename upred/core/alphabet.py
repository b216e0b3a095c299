"""Symbols to indices and back: the one place where symbols are checked."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upred.characters import characters
from upred.kernels.arrays import Indices

type Symbol = Hashable
type Symbols = Iterable[Any]
"""A str, bytes, list or integer array."""
type AlphabetLike = Alphabet | int | Iterable[Any]

MAX_SIZE = 1 << 24
_UNKNOWN = -1


class _Unseen(Enum):
    UNSEEN = "UNSEEN"

    def __repr__(self) -> str:
        return self.name

    __str__ = __repr__


UNSEEN = _Unseen.UNSEEN
"""The last entry of an open alphabet, which stands for every symbol that it does not hold yet."""


class Alphabet:
    """The ordered symbols that a model predicts: a str, a list, or n for 0..n-1.

    `end` is the symbol that closes a sentence. It is added to the symbols if it is missing.
    A model on an `open` alphabet takes new symbols as they come. Such an alphabet may be empty,
    and its `symbols` end in `UNSEEN`. No `Alphabet` ever changes: the model makes a longer one.
    """

    def __init__(
        self, symbols: AlphabetLike, end: Symbol | None = None, open: bool = False
    ) -> None:
        if isinstance(symbols, Alphabet) and end is None:
            end = symbols.end
        if isinstance(symbols, set | frozenset):
            symbols = sorted(symbols, key=repr)  # a set's own order changes from run to run
        if isinstance(symbols, int | np.integer):
            _check_size(int(symbols), least=0 if open else 1)
            symbols = range(symbols)
        if not isinstance(symbols, Iterable):
            raise TypeError(f"an alphabet is a str, a list or a number of symbols, not {symbols!r}")
        listed = list(symbols)
        index = _positions(_plain(symbol) for symbol in listed if symbol is not UNSEEN)
        if end is not None:
            index.setdefault(_plain(end), len(index))
        self._adopt(index, _plain(end), open or any(symbol is UNSEEN for symbol in listed))

    def _adopt(self, index: dict[Symbol, int], end: Symbol | None, open: bool) -> None:
        self._index, self.end, self.open = index, end, open
        self.known: tuple[Symbol, ...] = tuple(self._index)
        """The symbols, without `UNSEEN`."""
        if self.open:
            self._index[UNSEEN] = len(self._index)
        _check_size(len(self._index))
        self.symbols = (*self.known, UNSEEN) if self.open else self.known

    @classmethod
    def of(cls, alphabet: AlphabetLike) -> Alphabet:
        """The argument itself if it is an `Alphabet`, else one made from it."""
        return alphabet if isinstance(alphabet, Alphabet) else cls(alphabet)

    def __len__(self) -> int:
        return len(self.symbols)

    def __iter__(self) -> Iterator[Symbol]:
        return iter(self.symbols)

    def __contains__(self, symbol: object) -> bool:
        return symbol in self._index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Alphabet) and (self.symbols, self.end) == (
            other.symbols,
            other.end,
        )

    def __hash__(self) -> int:
        return hash((self.symbols, self.end))

    def __deepcopy__(self, memo: object) -> Alphabet:
        return self  # it never changes

    def __repr__(self) -> str:
        end = "" if self.end is None else f", end={self.end!r}"
        return f"Alphabet({self._listing()}{end}{', open=True' * self.open})"

    @cached_property
    def is_characters(self) -> bool:
        """Whether every symbol is a single character, so that a str is a sequence of them."""
        return all(isinstance(symbol, str) and len(symbol) == 1 for symbol in self.known)

    @property
    def end_index(self) -> int:
        """The position of `end`, or −1 if there is none."""
        return _UNKNOWN if self.end is None else self._index[self.end]

    def index(self, symbol: Symbol) -> int:
        """The symbol's position in the alphabet."""
        try:
            return self._index[symbol]
        except KeyError, TypeError:
            raise self._unknown(symbol, "") from None

    def encode(self, sequence: Symbols) -> Indices:
        """The index of every symbol. Raises ValueError at the first that is not in the alphabet."""
        if isinstance(sequence, bytes | bytearray | memoryview):
            sequence = np.frombuffer(sequence, np.uint8)
        if isinstance(sequence, str):
            indices = self._encode_text(sequence)
        elif isinstance(sequence, np.ndarray):
            indices = self._encode_array(sequence)
        elif isinstance(sequence, Iterable):
            sequence = list(column_values(sequence))
            indices = self._encode_each(sequence)
        else:
            raise TypeError(f"expected a sequence of symbols, not {sequence!r}")
        if len(indices) and indices[position := int(indices.argmin())] == _UNKNOWN:
            raise self._unknown(sequence[position], f" at position {position}")
        return indices

    def encode_sentences(self, sentences: Iterable[Symbols]) -> tuple[Indices, NDArray[np.int64]]:
        """The sentences in one run, each followed by `end`, and the m + 1 offsets between them."""
        if self.end is None:
            raise ValueError("sentences need an alphabet with an end: Alphabet(symbols, end='#')")
        if isinstance(sentences, str | bytes):
            raise ValueError("expected a list of sentences, not one string: put it in a list")
        pieces = [s if isinstance(s, list | tuple) else self._listed(s) for s in sentences]
        offsets = np.cumsum([0, *(len(piece) + 1 for piece in pieces)], dtype=np.int64)
        try:
            return self.encode(_terminated(pieces, self.end)), offsets
        except ValueError:
            for number, piece in enumerate(pieces):
                try:
                    self.encode(piece)
                except ValueError as error:
                    raise ValueError(f"sentence {number}: {error}") from None
            raise

    def decode(self, indices: Sequence[int] | Indices) -> str | list[Symbol]:
        """The symbols at these indices: a str on an alphabet of characters, else a list."""
        symbols: list[Any] = self._objects.take(np.asarray(indices, np.intp)).tolist()
        return "".join(symbols) if self.is_characters else symbols

    def _listed(self, sentence: Symbols) -> Sequence[Any]:
        if isinstance(sentence, str):
            return self._split(sentence)
        if not isinstance(sentence, Iterable):
            raise TypeError(f"a sentence is a sequence of symbols, not {sentence!r}")
        return list(
            sentence.tolist() if isinstance(sentence, np.ndarray) else column_values(sentence)
        )

    def _encode_each(self, symbols: Iterable[Any]) -> Indices:
        try:
            return np.fromiter(self._look_up_each(symbols), np.int32)
        except TypeError as error:
            raise ValueError(f"expected a flat sequence of symbols ({error})") from None

    def _look_up_each(self, symbols: Iterable[Any]) -> Iterable[int]:
        return map(self._index.get, symbols, repeat(_UNKNOWN))

    def _split(self, text: str) -> Sequence[str]:
        """The text's code points, but a letter with its marks stays whole if it is a symbol."""
        if text and self._has_words:
            raise ValueError("this alphabet holds words, so split the string first: text.split()")
        if isinstance(run := characters(text), str) or self._index.keys().isdisjoint(
            character for character in run if len(character) > 1
        ):
            return text
        return [symbol for whole in run for symbol in ([whole] if whole in self._index else whole)]

    def _encode_text(self, text: str) -> Indices:
        if len(text) < 64 or self.open or not self.is_characters:  # short input is quicker so
            return self._encode_each(self._split(text))
        return self._look_up(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32))

    def _encode_array(self, array: NDArray[Any]) -> Indices:
        if array.ndim != 1:
            raise ValueError(f"expected a flat sequence of symbols, not shape {array.shape}")
        if array.dtype.kind in "iu" and self._is_numbers:
            return self._look_up(array)
        return self._encode_each(array.tolist())

    def _look_up(self, codes: NDArray[Any]) -> Indices:
        table = self._table
        if len(codes) and not 0 <= codes.min() <= codes.max() < len(table):
            codes = np.minimum(codes.astype(np.uint64), len(table) - 1)
        return table.take(codes)

    @cached_property
    def _table(self) -> Indices:
        """The index of each code point or number, ending in an entry for all that are larger."""
        codes = [ord(symbol) if isinstance(symbol, str) else symbol for symbol in self.symbols]
        table = np.full(np.max(np.array(codes)) + 2, _UNKNOWN, np.int32)
        table[np.array(codes)] = np.arange(len(codes))
        return table

    @cached_property
    def _objects(self) -> NDArray[np.object_]:
        return np.fromiter(self.known, object, len(self.known))

    @cached_property
    def _is_numbers(self) -> bool:
        return all(type(symbol) is int and 0 <= symbol < MAX_SIZE for symbol in self.symbols)

    @cached_property
    def _has_words(self) -> bool:
        return any(_is_word(symbol, self.end) for symbol in self.symbols)

    def _listing(self, most: int = 12) -> str:
        rest = f", … {len(self.known):,} in all" if len(self.known) > most else ""
        return f"[{', '.join(map(repr, self.known[:most]))}{rest}]"

    def _unknown(self, symbol: object, where: str) -> ValueError:
        return ValueError(
            f"symbol {_plain(symbol)!r}{where} is not in the alphabet {self._listing()}"
        )


class Vocabulary:
    """The known symbols of one model on an open alphabet, which grow and shrink in place."""

    def __init__(self, end: Symbol | None) -> None:
        self.symbols: list[Symbol] = []
        self._end = end
        self._index: dict[Symbol, int] = {}
        self._words = 0  # how many symbols are longer than a character

    def __len__(self) -> int:
        return len(self.symbols)

    def find(self, symbol: Symbol) -> int | None:
        """The symbol's position, if it is known."""
        try:
            return self._index.get(symbol)
        except TypeError:
            return None

    def extend(self, symbols: Iterable[Symbol]) -> None:
        """Add symbols that are not known yet."""
        for symbol in symbols:
            self._index[symbol] = len(self.symbols)
            self.symbols.append(symbol)
            self._words += _is_word(symbol, self._end)

    def truncate(self, size: int) -> None:
        """Forget all but the first symbols."""
        while len(self.symbols) > size:
            del self._index[symbol := self.symbols.pop()]
            self._words -= _is_word(symbol, self._end)

    def alphabet(self) -> Alphabet:
        """The open alphabet as it is now. Its symbols need no second check."""
        alphabet = Alphabet.__new__(Alphabet)
        alphabet._adopt(self._index.copy(), self._end, open=True)  # noqa: SLF001
        return alphabet

    def encoder(self) -> Encoder:
        """An encoder for one input."""
        return Encoder(self._index, self._end, self._words > 0)


class Encoder(Alphabet):
    """Encodes as an alphabet does, but numbers new symbols after the known ones."""

    open = True
    _is_numbers = False

    def __init__(self, index: dict[Symbol, int], end: Symbol | None, has_words: bool) -> None:
        self._index, self.end, self._has_words = index, end, has_words
        self._new: dict[Symbol, int] = {}

    def __len__(self) -> int:
        return len(self._index) + len(self._new) + 1

    def new(self) -> list[Symbol]:
        """The new symbols so far, in order of arrival."""
        return [_plain(symbol) for symbol in self._new]

    def _look_up_each(self, symbols: Iterable[Any]) -> Iterable[int]:
        known = self._index
        return [known[symbol] if symbol in known else self._number(symbol) for symbol in symbols]

    def _number(self, symbol: Symbol) -> int:
        if symbol is UNSEEN or symbol != symbol:
            return _UNKNOWN
        return self._new.setdefault(symbol, len(self._index) + len(self._new))

    def _unknown(self, symbol: object, where: str) -> ValueError:
        return ValueError(f"{_plain(symbol)!r}{where} cannot be a symbol, even of an open alphabet")


def separator_index(alphabet: Alphabet) -> int:
    """The position of the alphabet's end, or else of a newline, or else −1."""
    ends = alphabet.end, "\n", ord("\n")
    return next((alphabet.index(s) for s in ends if s is not None and s in alphabet), _UNKNOWN)


def column_values(sequence: Any) -> Any:
    """A pandas or Polars column as a list, if no value is missing. Anything else is unchanged."""
    if hasattr(sequence, "columns"):
        raise ValueError(f"expected one column, not a table of {list(sequence.columns)}")
    if not (find_missing := getattr(sequence, "isna", None) or getattr(sequence, "is_null", None)):
        return sequence
    if len(missing := np.flatnonzero(np.asarray(find_missing()))):
        name = f" {sequence.name!r}" if getattr(sequence, "name", None) else ""
        raise ValueError(
            f"the column{name} has a missing value at position {missing[0]} ({len(missing):,} in "
            "all): drop the missing values, or fill them with a symbol of their own"
        )
    return sequence.tolist() if hasattr(sequence, "tolist") else sequence.to_list()


def _positions(symbols: Iterable[Symbol]) -> dict[Symbol, int]:
    index: dict[Symbol, int] = {}
    for position, symbol in enumerate(symbols):
        if symbol != symbol:
            raise ValueError(f"{symbol!r} at position {position} cannot be a symbol")
        if index.setdefault(symbol, position) != position:
            raise ValueError(f"the alphabet repeats symbol {symbol!r} at position {position}")
    return index


def _terminated(pieces: list[Any], end: Symbol) -> Symbols:
    """The pieces in a row, each followed by `end`: as a str, which encodes faster, if it can be."""
    if isinstance(end, str) and len(end) == 1 and all(isinstance(p, str) for p in pieces):
        return end.join([*pieces, ""])
    return [symbol for piece in pieces for symbol in (*piece, end)]


def _is_word(symbol: Symbol, end: Symbol | None) -> bool:
    return isinstance(symbol, str) and len(characters(symbol)) > 1 and symbol != end


def _plain(symbol: Any) -> Any:
    return symbol.item() if isinstance(symbol, np.generic) else symbol


def _check_size(size: int, least: int = 1) -> None:
    if size < least:
        raise ValueError(f"the alphabet is empty (size {size}): it needs at least one symbol")
    if size > MAX_SIZE:
        raise ValueError(f"an alphabet holds at most {MAX_SIZE:,} symbols, not {size:,}")
