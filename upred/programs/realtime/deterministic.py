"""The shortest program that prints a stretch of symbols by itself, but for a few flips.

Such a program gives each context one output, and its heads and stack read what it printed, not
what was observed, so a flipped symbol costs it once. Nearly every program goes wrong within a few
symbols, which makes this depth-first search far quicker than running a population.
"""

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from upred.core.hypotheses import Hypothesis
from upred.kernels.arrays import Records, record
from upred.kernels.jit import inline, kernel, natural
from upred.programs.realtime import listing, machine, prior
from upred.programs.realtime.machine import (
    HEADER,
    MAX_CELLS,
    NO_SYMBOL,
    PROGRAM,
    REGISTERS,
    UNSET,
    Bytes,
    Cells,
    Record,
)
from upred.programs.realtime.population import Program
from upred.programs.realtime.summary import run

FLIP_BITS = 7.0
"""What the search charges for a flip: about its cost at a rate of 1%."""

_SYMBOLS_PER_FLIP = 16  # a run is given up when it has more flips than this allows
_MOST_RULES = 64
_RUNNING, _BEST = range(2)
_RUN = record(*HEADER, *REGISTERS, score=np.float64)
_CHOICE = record(cell=np.int64, number=np.int64, bits=np.float64, reached=np.int16, moved=np.int16)
_FIELDS = list(PROGRAM.names or ())


class DeterministicProgram(NamedTuple):
    """A program with an output for each context, and the bits of both."""

    program: Program
    outputs: Cells
    bits: float

    def terms(self, n: int) -> Bytes:
        """The first n symbols that it prints. A rule that it never needed does nothing."""
        header, rules = self.program
        staying = np.arange(len(rules), dtype=np.int32) // header["keys"][0]
        complete = Program(header, np.where(rules == UNSET, staying, rules))
        return run(complete, np.maximum(self.outputs, 0), b"", n)[0]

    def hypothesis(self, names: Sequence[Hashable], n: int) -> Hypothesis:
        """The program in words, with the pattern of its first n symbols."""
        return listing.hypothesis(self.program, names, 1.0, self.terms(n))


class _Memory(NamedTuple):
    """The running program and the best so far, each with a row of rules and of outputs."""

    programs: Records
    rules: Cells
    outputs: Cells
    choices: Records  # the rules that were filled in, and the program's length before each
    tape: Bytes
    stack: Bytes


def shortest_program(
    symbols: Bytes, size: int, max_bits: float, ceiling: float, early_flips: int
) -> tuple[DeterministicProgram | None, int]:
    """The best program of at most `max_bits`, if its total is below the ceiling, and the work."""
    memory = _allocate(len(symbols))
    memory.programs["score"][_BEST] = ceiling
    work = _search(memory, _headers(size, max_bits), symbols, float(max_bits), early_flips)
    if memory.programs["score"][_BEST] >= ceiling:
        return None, work
    header = np.zeros(1, PROGRAM)
    header[:] = memory.programs[_FIELDS][_BEST : _BEST + 1]
    program = Program(header, memory.rules[_BEST, : header["rules"][0]])
    outputs = memory.outputs[_BEST, : header["contexts"][0]]
    bits = header["bits"][0] + (outputs != UNSET).sum() * math.log2(size)
    return DeterministicProgram(program, outputs, float(bits)), work


@lru_cache(maxsize=16)
def _headers(size: int, max_bits: float) -> Records:
    headers = prior.headers(size, NO_SYMBOL, max_bits)
    headers = headers[headers["separator"] == NO_SYMBOL]
    runs = np.zeros(len(headers), _RUN)
    runs[_FIELDS] = headers
    return runs


def _allocate(n: int) -> _Memory:
    rules, outputs = np.full((2, 2, MAX_CELLS), UNSET, np.int32)
    tape, stack = np.zeros(n, np.uint8), np.zeros(n + 2, np.uint8)
    return _Memory(np.zeros(2, _RUN), rules, outputs, np.zeros(_MOST_RULES, _CHOICE), tape, stack)


@inline
def _run(memory: _Memory, symbols: Bytes, early_flips: int) -> tuple[int, int]:
    """Run and score the program. Returns the rule that it lacks, or UNSET, and how far it got."""
    program, tape, stack = memory.programs[_RUNNING], memory.tape, memory.stack
    outputs, flips, score = memory.outputs[_RUNNING], 0, program.bits
    for number in range(program.contexts):
        outputs[number] = UNSET
    machine.start(program, program)
    stack[0] = program.size
    program.score = math.inf
    for time in range(len(symbols)):
        context = natural(machine.context(program, program, stack, tape, time))
        if outputs[context] == UNSET:
            outputs[context] = symbols[time]
            score += prior.LOG2[program.size]
        elif outputs[context] != symbols[time]:
            flips, score = flips + 1, score + FLIP_BITS
        too_many = flips > early_flips + time // _SYMBOLS_PER_FLIP
        if too_many or score >= memory.programs[_BEST].score:
            return UNSET, time
        tape[time] = outputs[context]
        cell = machine.rule_due(program, program, stack, tape, time + 1)
        if memory.rules[_RUNNING, cell] == UNSET:
            return cell, time
        machine.apply(program, program, memory.rules[_RUNNING, cell], stack, tape[time], time + 1)
    program.score = score
    return UNSET, len(symbols)


@inline
def _next_choice(memory: _Memory, choice: Record, max_bits: float) -> bool:
    """Put the next affordable rule in the choice's cell, or else leave the cell unset."""
    program = memory.programs[_RUNNING]
    program.bits, program.reached, program.moved = choice.bits, choice.reached, choice.moved
    rule, choice.number = prior.next_rule(program, choice.number, max_bits - program.bits)
    memory.rules[_RUNNING, choice.cell] = rule
    if rule != UNSET:
        prior.add_rule(program, rule)
    return rule != UNSET


@kernel
def _search(
    memory: _Memory, headers: Records, symbols: Bytes, max_bits: float, early_flips: int
) -> int:
    """Try every way to fill in each header's rules, as they are needed. Returns the steps run."""
    program, work = memory.programs[_RUNNING], 0
    for number in range(len(headers)):
        memory.programs[_RUNNING], depth = headers[number], 0
        while True:
            cell, steps = _run(memory, symbols, early_flips)
            work += steps + 1
            if program.score < memory.programs[_BEST].score:
                memory.programs[_BEST] = program
                for at in range(MAX_CELLS):
                    memory.rules[_BEST, at] = memory.rules[_RUNNING, at]
                    memory.outputs[_BEST, at] = memory.outputs[_RUNNING, at]
            if cell != UNSET and depth < _MOST_RULES:
                choice, depth = memory.choices[depth], depth + 1
                choice.cell, choice.number, choice.bits = cell, 0, program.bits
                choice.reached, choice.moved = program.reached, program.moved
            while depth and not _next_choice(memory, memory.choices[depth - 1], max_bits):
                depth -= 1
            if not depth:
                break
    return work
