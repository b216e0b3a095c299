"""The BrainPhoque machine of Grau-Moya et al. (2024), "Learning Universal Predictors".

A program is a graph that grows: every instruction has a *next* slot, `[` also has a *body* slot,
and when execution reaches an empty slot, the next instruction of a stream fills it. `run` is the
one interpreter. It returns whenever something must come from outside, so that its caller may
sample, replay or enumerate.

A machine is two int32 arrays. `control` holds the registers and then the code. `tape` holds the
arc of the ring that the head has visited, with room to grow either way.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from upred.core.checks import checked_integer
from upred.kernels.jit import inline, natural, routine
from upred.kernels.vectors import copy

type Words = NDArray[np.int32]

INSTRUCTIONS = "+-><[].,"
ADD, SUBTRACT, RIGHT, LEFT, OPEN, CLOSE, PRINT, COIN = range(len(INSTRUCTIONS))

MEMORY = 200
"""The cells of the published machine."""
MOST_MEMORY = 1 << 16
MOST_STEPS = 10**7
"""The longest that the interpreter may be asked to run in one call: a twentieth of a second."""

# The registers.
NOW = 0  # the address in `control` of the instruction to run next
END = 1  # how much of `control` is in use
LOOP = 2  # the latest `[` that is still open, or 0
HEAD, FIRST, LAST = 3, 4, 5  # the head, and the ends of the visited arc
FUEL = 6  # steps left
LENGTH = 7  # instructions read
# These belong to the machine's callers, and are here to be copied and compared with the rest.
POSITION = 8  # symbols matched
PENDING = 9  # whether the cell under the head has been printed, and not yet matched
FLIPS = 10  # coins whose values are fixed
GUESSES = 11  # those of them that a `[` needed before any `.` showed them
PHRASE = 12  # the state of `synonyms`
START = 13  # the first instruction

# Instructions lie in the order read, ending in `_EMPTY`. A `]` is followed by the address of its
# `[`, and a `[` by these three, which are 0 until they are needed.
_NEXT, _BODY, _OUTER = 1, 2, 3
_EMPTY = len(INSTRUCTIONS)
_PASS = _EMPTY + 1  # a `]` that found no loop open

HIDDEN = -1
"""A cell that holds a coin nobody has looked at. `run` treats any negative cell so."""

# Why `run` returned.
PRINTED, FLIPPED, WANTS_INSTRUCTION, WANTS_COIN, STALLED = range(5)


def instruction_count(coin: bool) -> int:
    """How many instructions the stream chooses among."""
    return len(INSTRUCTIONS) - (not coin)


def checked_memory(memory: int) -> int:
    """The number of cells, if it is one that a machine can have."""
    return checked_integer(memory, "memory", least=1, most=MOST_MEMORY)


def parse(code: str) -> NDArray[np.uint8]:
    """The instructions that the text spells."""
    if not isinstance(code, str):
        raise ValueError(f"a program is a string of {INSTRUCTIONS}, not {code!r}")
    for position, character in enumerate(code):
        if character not in INSTRUCTIONS:
            raise ValueError(
                f"{character!r} at position {position} of the program is not one of {INSTRUCTIONS}"
            )
    return np.array([INSTRUCTIONS.index(character) for character in code], np.uint8)


def allocate(length: int, memory: int, *rows: int) -> tuple[Words, Words]:
    """Room for a machine, or for rows of them, that will read at most `length` instructions."""
    control = np.zeros((*rows, START + 1 + (1 + _OUTER) * length), np.int32)
    return control, np.zeros((*rows, 2 * memory), np.int32)


@inline
def _wide(word: Any) -> int:
    """The word as a 64-bit integer, so that numba gives a variable one type throughout."""
    return np.int64(word)  # type: ignore[return-value]


@inline
def forget_code(control: Words) -> None:
    """Start with no instructions."""
    control[NOW], control[END], control[LOOP], control[START] = START, START + 1, 0, _EMPTY


@inline
def boot(control: Words, tape: Words, fuel: int) -> None:
    """Put the machine in its first state."""
    for register in range(START):
        control[register] = 0
    forget_code(control)
    control[HEAD] = control[FIRST] = control[LAST] = len(tape) // 2
    control[FUEL] = fuel
    tape[control[HEAD]] = 0


@inline
def at_empty_slot(control: Words) -> bool:
    """Whether the next step needs a new instruction."""
    return bool(control[control[NOW]] == _EMPTY)


@inline
def read(control: Words, tape: Words, size: int, op: int) -> None:
    """Fill the empty slot that execution has reached."""
    here, loop = control[NOW], control[LOOP]
    control[here], end = op, here + 1
    if op == OPEN:
        control[here + _NEXT] = control[here + _BODY] = control[here + _OUTER] = 0
        end += _OUTER
    elif op == CLOSE and not loop:
        control[here] = _PASS
    elif op == CLOSE:
        control[here + _NEXT], control[LOOP] = loop, control[loop + _OUTER]
        end += _NEXT
        if _hangs(control, control[loop + _BODY], size, len(tape) // 2):
            control[FUEL] = 0
    control[end], control[END] = _EMPTY, end + 1
    control[LENGTH] += 1


@inline
def _hangs(control: Words, address: int, size: int, memory: int) -> bool:
    """Whether a loop that has just run this body is straight, silent and back where it began."""
    offset = change = 0
    while control[address] < OPEN:
        if not -memory < offset < memory:
            return False  # it goes round the ring: let it run
        op = control[address]
        offset += int(op == RIGHT) - int(op == LEFT)
        change += (offset == 0) * (int(op == ADD) - int(op == SUBTRACT))
        address += 1
    return bool(control[address] == CLOSE and offset == 0 and (not change or not change % size))


@inline
def run(control: Words, tape: Words, size: int, output: NDArray[Any]) -> tuple[int, int]:
    """Take steps, with cells modulo `size`. Returns why it stopped, and the symbols written.

    `PRINTED` is a symbol that `output` had no room for: it is the cell under the head. After
    `FLIPPED` the caller sets that cell. `WANTS_COIN` comes before a `[` on a negative cell.
    """
    now, fuel, head = _wide(control[NOW]), _wide(control[FUEL]), _wide(control[HEAD])
    cell = _wide(tape[head])
    event, written = STALLED, 0
    while fuel:
        op = control[natural(now)]
        now, fuel = now + 1, fuel - 1
        if op <= SUBTRACT:
            total = cell + (1 if op == ADD else size - 1)
            total -= size * (total >= size)
            cell = cell if cell < 0 else total  # a uniform coin, plus one, is a uniform coin
        elif op <= LEFT:
            tape[natural(head)] = cell
            head = _move(control, tape, head + (1 if op == RIGHT else -1))
            cell = _wide(tape[natural(head)])
        elif op == PRINT and written < len(output):
            output[natural(written)] = cell
            written += 1
        elif op == CLOSE:
            now = _wide(control[natural(now)])
            if cell > 0 and fuel:  # take the `[` in the same stride
                now, fuel = _wide(control[natural(now + _BODY)]), fuel - 1
        elif op == OPEN and cell >= 0:
            now = _branch(control, now - 1, cell != 0)
        elif PRINT <= op <= COIN:
            event = PRINTED if op == PRINT else FLIPPED
            break
        elif op != _PASS:
            event = WANTS_COIN if op == OPEN else WANTS_INSTRUCTION
            now, fuel = now - 1, fuel + 1
            break
    tape[head] = cell
    control[NOW], control[FUEL], control[HEAD] = now, fuel, head
    return event, written


@inline
def _branch(control: Words, loop: int, enter: bool) -> int:
    """Where a `[` goes. The first time that it goes either way, that is to the empty slot."""
    slot = natural(loop + _NEXT + enter)
    if not control[slot]:
        control[slot] = control[END] - 1
        if enter:
            control[loop + _OUTER], control[LOOP] = control[LOOP], loop
    return _wide(control[slot])


@inline
def _move(control: Words, tape: Words, head: int) -> int:
    """Where the head lands: on a visited cell, on a new one, or round the ring."""
    first, last = _wide(control[FIRST]), _wide(control[LAST])
    if first <= head <= last:
        return head
    if last - first + 1 == len(tape) // 2:
        return first if head > last else last
    control[FIRST], control[LAST], tape[head] = min(first, head), max(last, head), 0
    return head


@routine
def pack(control: Words, tape: Words, words: Words) -> int:
    """Write the machine into `words` and return how many it takes.

    Machines that differ only in where they are on the ring, or in code that cannot run again, give
    the same words. Code is reached again only through a `]` that closes a loop now open.
    """
    if at_empty_slot(control) and not control[LOOP]:
        forget_code(control)
    end, head, first, last = control[END], control[HEAD], control[FIRST], control[LAST]
    while first < head and tape[first] == 0:
        first += 1
    while last > head and tape[last] == 0:
        last -= 1
    copy(control, 0, words, 0, end)
    copy(tape, first, words, end, last - first + 1)
    words[HEAD], words[FIRST], words[LAST] = end + head - first, end, end + last - first
    return words[LAST] + 1  # type: ignore[no-any-return]


@routine
def unpack(words: Words, control: Words, tape: Words) -> None:
    """The reverse of `pack`."""
    end, width = words[END], words[LAST] - words[FIRST] + 1
    first = len(tape) // 2 - width
    copy(words, 0, control, 0, end)
    copy(words, end, tape, first, width)
    for register in range(HEAD, LAST + 1):
        control[register] += first - end


def first_words(fuel: int) -> Words:
    """The machine that has read nothing, packed."""
    control, tape = allocate(0, 1)
    boot(control, tape, fuel)
    words = np.zeros(len(control) + 1, np.int32)
    return words[: pack(control, tape, words)]
