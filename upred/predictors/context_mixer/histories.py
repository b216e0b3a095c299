"""Bit histories, and the hash table that keeps one for each context and binary decision.

A history is one byte: roughly how many zeros and ones a context has seen lately, and which came
last. The idea is that of Mahoney's PAQ ("Adaptive weighing of context models", 2005). A slot holds
the 15 histories of four successive decisions, and three slots share a cache line.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.kernels.arrays import Records, grown, record
from upred.kernels.jit import inline, kernel
from upred.kernels.tables import Rows, Table, save

GROUP = 4
"""How many successive decisions share a slot."""
WAYS, SLOT = 3, 2**GROUP - 1
LINE = record(
    keys=(np.uint32, WAYS),
    position=np.uint32,  # where a context that hashes here last occurred, for matches
    saved=np.uint16,  # the depth of the latest trial that has logged this line
    histories=(np.uint8, WAYS * SLOT),
)
_LINE_BYTES = LINE.itemsize
_FIRST_HISTORY = _LINE_BYTES - 1 - WAYS * SLOT  # the last byte is padding
ABSENT = _FIRST_HISTORY
"""The address of a slot that stays empty: no key leads to line 0."""

# The largest count that is kept beside an opposite count of 0, 1, 2, ...: what fits in a byte.
_LIMITS = (44, 24, 14, 9, 7, 6)


class _BitHistory(NamedTuple):
    counts: tuple[int, int]
    last: int

    def after(self, bit: int) -> _BitHistory:
        same, other = self.counts[bit] + 1, self.counts[1 - bit]
        if other > 2:  # a surprise discounts the past
            other = min((other + 3) // 2, 7 + other // 16)
        while min(same, other) >= len(_LIMITS) or max(same, other) > _LIMITS[min(same, other)]:
            same, other = (same - same // (other + 1), other - 1) if other else (same - 1, 0)
        return _BitHistory((other, same) if bit else (same, other), bit)


def _enumerate_histories() -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Each history's two counts, and its successor after each bit. The shortest come first."""
    histories = [_BitHistory((0, 0), 0)]
    for history in histories:
        histories += [new for new in map(history.after, (0, 1)) if new not in histories]
    histories.sort(key=lambda history: sum(history.counts))
    number = {history: index for index, history in enumerate(histories)}
    successors = [[number[history.after(bit)] for history in histories] for bit in (0, 1)]
    return np.array([history.counts for history in histories]), np.array(successors, np.uint8)


COUNTS, SUCCESSOR = _enumerate_histories()


def new_table(lines: int) -> Table:
    """An empty table of this many lines, each of which starts where a cache line does."""
    table = Table(LINE, lines)
    table.rows = table.rows._replace(data=grown(np.zeros(0, LINE), lines))
    return table


@inline
def line_of(key: Any, shift: Any) -> Any:
    """The line for a 32-bit key. It comes from the top bits, so that doubling splits each line."""
    return np.uint32((key >> shift) + 1)


@inline
def find(lines: Records, key: Any, shift: Any) -> Any:
    """The address, in bytes, of the key's slot, or `ABSENT`. It does not branch."""
    line = line_of(key, shift)
    keys = lines[line].keys
    way = (keys[0] != key) * (1 + (keys[1] != key))
    return ABSENT + (line * _LINE_BYTES + way * SLOT) * ((way < 2) | (keys[2] == key))


@inline
def log_line(rows: Rows, line: Any, trials: int) -> None:
    """Log a line that is about to change, once in each trial, so that the log stays bounded."""
    if trials and rows.data[line].saved != trials:
        save(rows, line)
        rows.data[line].saved = trials


@inline
def claim(lines: Records, key: Any, shift: Any) -> Any:
    """Give the key the least used slot of its line, emptied, and return its address."""
    index = line_of(key, shift)
    line = lines[index]
    least: Any = 1 << 16
    for way in range(WAYS):
        use = np.int64(line.histories[way * SLOT])  # longer histories have higher numbers
        least = min(least, use << 2 | way)
    way = least & 3
    line.keys[way] = key
    for node in range(SLOT):
        line.histories[way * SLOT + node] = 0
    return np.int64(index) * _LINE_BYTES + _FIRST_HISTORY + way * SLOT


@kernel
def spread(lines: Records, larger: Records, shift: Any) -> None:
    """Move every slot into a table that is a power of two times as large."""
    factor = (len(larger) - 1) // (len(lines) - 1)
    for old in range(1, len(lines)):
        for new in range((old - 1) * factor + 1, old * factor + 1):
            larger[new] = lines[old]
            line = larger[new]
            line.saved = 0
            for way in range(WAYS):
                kept = line_of(line.keys[way], shift) == new
                line.keys[way] *= kept
                line.histories[way * SLOT] *= kept
