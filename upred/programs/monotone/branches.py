"""One program, followed down every branch of its coins: equation (1), and what its bound needs."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.descriptions import Description
from upred.kernels.jit import kernel
from upred.programs.monotone import machine
from upred.programs.monotone.machine import FUEL, GUESSES, HEAD, HIDDEN, LENGTH, Words

MOST_FORKS = 1 << 14
"""The most branches that are followed for one symbol."""

NEGLIGIBLE = 2.0**-64
"""The share of probability at which branches that are still testing coins are ignored."""

_SHOWN = HIDDEN - 1  # a coin that has been printed, whatever it showed
_MOST_CACHED_BYTES = 1 << 12
_MOST_REMEMBERED = 1 << 14
_MOST_CHECKED = 1 << 16  # branches beyond one a symbol: about a second

type Branch = tuple[bytes, float]
"""A packed machine and its probability."""


@dataclass(frozen=True)
class MonotoneProgram(Description):
    """The source is what this code prints, with fair coins, where cell value v is `symbols[v]`."""

    code: str
    symbols: tuple[Hashable, ...]
    memory: int
    steps_per_symbol: int


class Interpreter(NamedTuple):
    """A program, and the machine that runs it."""

    code: str
    size: int
    memory: int
    steps_per_symbol: int


class Outlook(NamedTuple):
    """A program's branches, each having just printed its next symbol."""

    branches: tuple[Branch, ...]
    law: dict[int, float]  # the probability of each symbol, and of `HIDDEN`, a fresh coin
    failure: str = ""  # why some branch printed nothing
    truncated: bool = False  # whether a negligible branch was ignored


@kernel
def _resume(words: Words, stream: NDArray[np.uint8], size: int, control: Words, tape: Words) -> int:
    """Run the packed machine in place until it prints, needs a coin's value, or stops."""
    machine.unpack(words, control, tape)
    while True:
        event, _ = machine.run(control, tape, size, tape[:0])
        if event == machine.WANTS_INSTRUCTION and control[LENGTH] < len(stream):
            machine.read(control, tape, size, stream[control[LENGTH]])
        elif event == machine.FLIPPED:
            tape[control[HEAD]] = HIDDEN
        else:
            machine.pack(control, tape, words)
            return event


_parsed = lru_cache(maxsize=16)(machine.parse)


def _words(packed: bytes) -> Words:
    return np.frombuffer(packed, np.int32)


def _cell(packed: bytes) -> int:
    words = _words(packed)
    return int(words[words[HEAD]])


def _with_cell(packed: bytes, value: int, guesses: int) -> bytes:
    words = _words(packed).copy()
    words[words[HEAD]], words[GUESSES] = value, guesses
    return words.tobytes()


def _look_ahead(program: Interpreter, branches: Iterable[Branch]) -> Outlook:
    """Run each branch to its next symbol, splitting it wherever it tests a coin."""
    stream = _parsed(program.code)
    control, tape = machine.allocate(len(stream), program.memory)
    words = np.empty(len(control) + program.memory, np.int32)
    printed: defaultdict[bytes, float] = defaultdict(float)
    running, forks = dict(branches), 0
    while running and sum(running.values()) >= NEGLIGIBLE * sum(printed.values()):
        split: defaultdict[bytes, float] = defaultdict(float)
        for packed, probability in running.items():
            words[: len(_words(packed))] = _words(packed)
            event = _resume(words, stream, program.size, control, tape)
            resumed = words[: words[machine.LAST] + 1]
            if event == machine.PRINTED:
                resumed[FUEL] = program.steps_per_symbol
                printed[resumed.tobytes()] += probability
            elif event != machine.WANTS_COIN:
                return Outlook((), {}, _why_stopped(program, event))
            elif (forks := forks + program.size) + len(running) > MOST_FORKS:
                return Outlook((), {}, f"its coins split it more than {MOST_FORKS:,} ways")
            else:
                packed = resumed.tobytes()
                guesses = int(words[GUESSES]) + (_cell(packed) == HIDDEN)
                for value in range(program.size):
                    split[_with_cell(packed, value, guesses)] += probability / program.size
        running = split
    law: defaultdict[int, float] = defaultdict(float)
    total = sum(printed.values())
    for packed, probability in printed.items():
        law[_cell(packed)] += probability / total
    return Outlook(tuple(printed.items()), dict(law), truncated=bool(running))


def _why_stopped(program: Interpreter, event: int) -> str:
    reason = f"takes {program.steps_per_symbol:,} steps (steps_per_symbol) without printing"
    if event == machine.WANTS_INSTRUCTION:
        reason = f"needs more than its {len(program.code):,} instructions"
    return f"{'with some coins it' if ',' in program.code else 'it'} {reason}"


def first_outlook(program: Interpreter) -> Outlook:
    """The branches at the first symbol."""
    return _look_ahead(program, [(machine.first_words(program.steps_per_symbol).tobytes(), 1.0)])


def outlook_after(program: Interpreter, branches: tuple[Branch, ...], symbol: int) -> Outlook:
    """The branches at the next symbol, given that they printed this one, which was possible."""
    small = len(branches) * len(branches[0][0]) <= _MOST_CACHED_BYTES
    return (_cached_step if small else _step)(program, branches, symbol)


def _step(program: Interpreter, branches: tuple[Branch, ...], symbol: int) -> Outlook:
    fitting: defaultdict[bytes, float] = defaultdict(float)
    for packed, probability in branches:
        if (cell := _cell(packed)) in (symbol, HIDDEN):
            share = probability / program.size if cell == HIDDEN else probability
            fitting[_with_cell(packed, symbol, 0)] += share
    total = sum(fitting.values())
    return _look_ahead(program, [(packed, share / total) for packed, share in fitting.items()])


_cached_step = lru_cache(maxsize=1 << 11)(_step)  # most programs keep returning to a few states


def instructions_read(program: Interpreter, n: int, max_guesses: int) -> NDArray[np.int64]:
    """The most instructions that any branch has read by each of n symbols.

    Raises ValueError, with the reason, unless every branch prints n symbols and tests at most
    `max_guesses` coins that it has not printed. A printed coin is left open until it is tested, so
    all its values are covered at once.
    """
    lengths = np.zeros(n, np.int64)
    outlook = first_outlook(program)
    met: set[bytes] = set()
    checked = 0
    for position in range(n):
        if outlook.failure or outlook.truncated:
            reason = outlook.failure or "it can go on testing coins"
            raise ValueError(f"after {position:,} symbols {reason}")
        fresh = []
        for packed, _ in outlook.branches:
            words = _words(packed)
            if words[GUESSES] > max_guesses:
                raise ValueError(f"it tests more than {max_guesses} coins before printing them")
            lengths[position] = max(lengths[position], words[LENGTH])
            if _cell(packed) == HIDDEN:
                packed = _with_cell(packed, _SHOWN, words[GUESSES])
            if packed not in met:  # otherwise its future has been checked, and for longer
                met.add(packed)
                fresh.append((packed, 1.0))
        if not fresh:
            break
        if (checked := checked + len(fresh) - 1) > _MOST_CHECKED:
            raise ValueError("it has too many coin branches to check")
        if len(met) > _MOST_REMEMBERED:
            met.clear()
        outlook = _look_ahead(program, fresh)
    return np.maximum.accumulate(lengths)
