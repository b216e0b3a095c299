"""Phrases of `+ - > <` that mean the same, so that the enumeration runs only one of each.

Two such phrases of one length, with one effect on the tape and the head, are interchangeable
anywhere in a program. So are a whole program and its mirror image. Both facts are compiled into a
weighted automaton over instructions, which accepts one program of each class and multiplies up the
size of the class.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.kernels.tables import NONE
from upred.programs.monotone.machine import ADD, INSTRUCTIONS, LEFT, OPEN, RIGHT, SUBTRACT

_LONGEST_PHRASE = 6  # a longer one is cut in two; few programs within reach hold one


class Synonyms(NamedTuple):
    """For each state and instruction: the next state, or `NONE` to skip it, and a factor.

    A program starts in state 0. Any instruction but `+ - > <` ends the phrase, and its factor is
    the number of phrases that this one stands for.
    """

    after: NDArray[np.int32]
    factor: NDArray[np.int64]


class _Effect(NamedTuple):
    """What a phrase does, and whether the program's head has moved by the end of it."""

    moved: bool
    head: int = 0
    cells: frozenset[tuple[int, int]] = frozenset()

    def then(self, op: int, size: int) -> _Effect:
        if op in (RIGHT, LEFT):
            return _Effect(True, self.head + (1 if op == RIGHT else -1), self.cells)
        cells = dict(self.cells)
        cells[self.head] = (cells.get(self.head, 0) + (1 if op == ADD else -1)) % size
        return self._replace(cells=frozenset(item for item in cells.items() if item[1]))


@cache
def synonyms(size: int) -> Synonyms:
    """The automaton for cells modulo `size`."""
    # A state is (whether the head had moved before the phrase, its length, its effect).
    states = [(moved, 0, _Effect(moved)) for moved in (False, True)]
    numbers = {state: number for number, state in enumerate(states)}
    phrases, edges = [1, 1], []
    for number, (before, length, effect) in enumerate(states):  # the list grows, breadth first
        for op in (ADD, SUBTRACT, RIGHT, LEFT) if length < _LONGEST_PHRASE else ():
            # The first move is to the right, and stands for its mirror image too.
            mirrored = op in (RIGHT, LEFT) and not effect.moved
            state = before, length + 1, effect.then(RIGHT if mirrored else op, size)
            if state not in numbers:
                numbers[state] = len(states)
                states.append(state)
                phrases.append(0)
                edges.append((number, op, numbers[state]))
            phrases[numbers[state]] += phrases[number]
    shape = len(states), len(INSTRUCTIONS)
    after, factor = np.full(shape, NONE, np.int32), np.ones(shape, np.int64)
    for (number, (_, _, effect)), op in product(enumerate(states), range(OPEN, len(INSTRUCTIONS))):
        after[number, op], factor[number, op] = effect.moved, phrases[number]
    for number, op, target in edges:
        after[number, op] = target
        if states[target][1] == _LONGEST_PHRASE:
            after[number, op], factor[number, op] = after[target, OPEN], phrases[target]
    return Synonyms(after, factor)
