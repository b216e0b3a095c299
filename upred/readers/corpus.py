"""What was read from users' files, held in one to four bytes a symbol."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.characters import characters
from upred.core.alphabet import Alphabet, Symbol, Symbols, column_values
from upred.core.checks import checked_integer
from upred.kernels.arrays import chosen_pieces
from upred.readers.inputs import BLOCK, place

type Run = str | bytes | list[str]
"""Symbols in a row: characters, bytes, or a list of anything longer."""

END = "\n"
"""The symbol that closes a sentence. No word, line or cell can hold it."""

WHOLE_LINES = ("line", "cell")
ORIGIN = np.dtype([("file", np.int32), ("line", np.uint32), ("speaker", np.uint16)])


class Origin(NamedTuple):
    """Where a sentence starts. In a transcript, also who said it, and the child's age in months."""

    file: str
    line: int  # 0 for a whole file
    speaker: str | None = None
    age: float | None = None

    def __str__(self) -> str:
        return place(self.file, self.line)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """The symbols of some files, in pieces: sentences if it was read so, else records or files."""

    unit: str
    """What one symbol is: byte, character, word, line, cell, category, number, or any symbol."""
    files: tuple[str, ...]
    vocabulary: tuple[Symbol, ...]
    """The symbols that occur, sorted."""
    end: str | None
    """The symbol that follows each sentence, or None in a stream."""
    offsets: NDArray[np.int64]
    """The position at which each piece starts, and then the length."""
    notes: tuple[str, ...]
    """What was left out or taken for granted in reading."""
    given_alphabet: Alphabet | None
    _codes: NDArray[Any]
    _origins: NDArray[Any]
    _jumps: NDArray[np.int64]  # the positions, then the lines, where symbols skip a line
    _ages: dict[int, float | None]  # by file
    _speakers: tuple[str | None, ...]
    groups: tuple[str, ...] = ()
    """The name of each sentence's case, session or user, if rows were grouped."""

    @classmethod
    def of(cls, sequence: Symbols) -> Corpus:
        """The argument itself if it is a `Corpus`, else its symbols as one stream."""
        if isinstance(sequence, Corpus):
            return sequence
        if isinstance(sequence := column_values(sequence), np.ndarray):
            sequence = sequence.tolist()
        if not isinstance(sequence, Iterable):
            raise TypeError(f"expected a sequence of symbols, not {sequence!r}")
        run: Any = characters(sequence) if isinstance(sequence, str) else sequence
        run = run if isinstance(run, str | bytes | list) else list(run)
        try:
            alphabet = Alphabet(sorted_symbols(set(run)), open=not run)
        except TypeError as error:
            raise ValueError(f"expected a flat sequence of symbols ({error})") from None
        return cls(
            unit="character" if isinstance(sequence, str) else "symbol",
            files=("",),
            vocabulary=alphabet.known,
            end=None,
            offsets=np.array([0, len(run)]),
            notes=(),
            given_alphabet=None,
            _codes=alphabet.encode(run),
            _origins=np.zeros(1, ORIGIN),
            _jumps=np.empty((2, 0), np.int64),
            _ages={0: None},
            _speakers=(None,),
        )

    def __len__(self) -> int:
        return len(self._codes)

    def __iter__(self) -> Iterator[Symbol]:
        for start in range(0, len(self), BLOCK):
            yield from self[start : start + BLOCK]

    def __getitem__(self, positions: slice) -> Run:
        values: NDArray[Any] = self._values[self._codes[positions]]
        if self._is_text:
            return values.tobytes().decode("utf-32-le", "surrogatepass")
        return values.tobytes() if values.dtype == np.uint8 else values.tolist()

    def __repr__(self) -> str:
        sentences = f", {len(self.offsets) - 1:,} sentences" if self.end else ""
        return f"Corpus({len(self):,} symbols by {self.unit}{sentences}, {len(self.files):,} files)"

    @cached_property
    def alphabet(self) -> Alphabet:
        """The alphabet that was given, or else all 256 bytes, or else the symbols that occur.

        It is open if fewer than two occur, since that would leave nothing to predict.
        """
        if self.given_alphabet is not None:
            return self.given_alphabet
        if self.unit == "byte":
            return Alphabet(256)
        return Alphabet(self.vocabulary, self.end, open=len(self.vocabulary) < 2)

    @property
    def symbols(self) -> Run:
        """All the symbols in a row, each sentence followed by `end`."""
        return self[:]

    @cached_property
    def sentences(self) -> list[Any]:
        """Each sentence, without its end: a str of characters, or a list of words."""
        if self.end is None:
            raise ValueError("this corpus was read as one stream: pass sentences=True")
        return self.pieces

    @property
    def pieces(self) -> list[Any]:
        """Each sentence without its end, or else each record or file."""
        symbols, end = self.symbols, self.end is not None
        return [symbols[start : stop - end] for start, stop in pairwise(self.offsets.tolist())]

    @cached_property
    def origins(self) -> list[Origin]:
        """Where each sentence, record or file starts."""
        return [self.origin(piece) for piece in range(len(self._origins))]

    def origin(self, piece: int) -> Origin:
        """One of the `origins`."""
        file, line, speaker = self._origins[piece].item()
        return Origin(self.files[file], line, self._speakers[speaker], self._ages[file])

    @property
    def is_events(self) -> bool:
        """Whether each symbol is a whole line or cell, in one stream."""
        return self.unit in WHOLE_LINES and self.end is None

    @property
    def is_cases(self) -> bool:
        """Whether each sentence is a group or a row of whole cells."""
        return self.unit in WHOLE_LINES and self.end is not None

    def event_origin(self, position: int) -> Origin:
        """Where the line or cell at this position stands."""
        positions, lines = self._jumps
        jump = positions.searchsorted(position, "right") - 1
        file = self.origin(int(self.offsets.searchsorted(position, "right")) - 1).file
        return Origin(file, int(lines[jump] + position - positions[jump]))

    def split(self, share: float, seed: int | None = None) -> tuple[Corpus, Corpus]:
        """Training data, and this share held out: the last or, with a seed, random sentences."""
        if not 0 < share < 1:
            raise ValueError(f"the share to hold out lies between 0 and 1, as 0.3 does: {share}")
        count = len(self.offsets) - 1 if self.end else len(self)
        if not 0 < (cut := count - round(share * count)) < count:
            what = "sentences" if self.end else "symbols"
            raise ValueError(f"{count:,} {what} are too few to hold out {share:g} of them")
        if self.end is None:
            if seed is not None:
                raise ValueError("only sentences are held out at random, and this is one stream")
            return self._stretch(0, cut), self._stretch(cut, count)
        held = np.arange(count) >= cut
        if seed is not None:
            np.random.default_rng(checked_integer(seed, "seed")).shuffle(held)
        return self._chosen(~held), self._chosen(held)

    def _chosen(self, sentences: NDArray[np.bool_]) -> Corpus:
        positions, offsets = chosen_pieces(self.offsets, sentences)
        return self._with_codes(
            self._codes[positions],
            offsets=offsets,
            groups=tuple(compress(self.groups, sentences)),
            _origins=self._origins[sentences],
        )

    def _stretch(self, start: int, stop: int) -> Corpus:
        first, last = self.offsets.searchsorted([start + 1, stop])
        return self._with_codes(
            self._codes[start:stop],
            offsets=self.offsets[first - 1 : last + 1].clip(start, stop) - start,
            _origins=self._origins[first - 1 : last],
            _jumps=self._jumps - [[start], [0]],
        )

    def _with_codes(self, codes: NDArray[Any], **changes: Any) -> Corpus:
        """A part of the corpus, whose vocabulary tells nothing of the rest."""
        occurs = np.zeros(len(self.vocabulary), bool)
        occurs[codes] = True
        renumbered = (occurs.cumsum() - 1).astype(codes.dtype)[codes]
        vocabulary = tuple(compress(self.vocabulary, occurs))
        return replace(self, vocabulary=vocabulary, _codes=renumbered, **changes)

    def join(self, symbols: Any) -> str:
        """Symbols of this corpus's unit, written as they would stand in a file."""
        if self.unit == "byte":
            return bytes(symbols).decode("utf-8", "backslashreplace")
        if self.is_cases:
            return ", ".join(symbols).replace(f", {END}", END).replace(f"{END}, ", END)
        gap = {"character": "", "word": " ", "category": " ", "number": ", "}.get(self.unit, "\n")
        text = gap.join(map(str, symbols))
        return text.replace(f" {END}", END).replace(f"{END} ", END) if gap == " " else text

    @cached_property
    def _is_text(self) -> bool:
        """Whether a str can hold the symbols, one to a code point."""
        return self.unit == "character" and all(len(str(s)) == 1 for s in self.vocabulary)

    @cached_property
    def _values(self) -> NDArray[Any]:
        if self._is_text:
            return np.array([ord(str(symbol)) for symbol in self.vocabulary], "<u4")
        small = all(type(symbol) is int and 0 <= symbol < 256 for symbol in self.vocabulary)
        is_bytes = small and self.unit in ("byte", "symbol")
        return np.fromiter(self.vocabulary, np.uint8 if is_bytes else object)


def sorted_symbols(symbols: set[Any]) -> list[Symbol]:
    """The symbols in their own order or, if they are of several types, by their `repr`."""
    try:
        return sorted(symbols)
    except TypeError:
        return sorted(symbols, key=repr)
