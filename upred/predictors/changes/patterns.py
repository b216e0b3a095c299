"""Proposals that are deterministic patterns: a period, or a program that prints the symbols."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from upred.core.interrupts import interrupt_pending
from upred.predictors.changes.noisy import NoisyPattern, Pattern
from upred.predictors.changes.proposals import MARGIN, Past, Plan, Proposal, best_of
from upred.programs.realtime.deterministic import FLIP_BITS, shortest_program
from upred.programs.realtime.machine import MAX_SYMBOLS

_SEARCHED = 128  # the symbols, from its start, that a program is sought on
_MAX_BITS = (16, 19, 21)  # of the programs in each round: a start takes 3, 12 and 35 ms
_CEILING = 48.0  # bits of a program with its outputs and flips
_BEFORE, _AFTER = 96, 48  # how far from the estimated start the true one is sought
_SHORTEST = 20  # fewer symbols than this fit too many programs
_SHORTEST_RETURN = 8
_LONGEST_PERIOD = 128


def followed(past: Past, pattern: Pattern, start: int, bits: float | None = None) -> Proposal:
    """The pattern from this start on. It pays these bits, by default those of its description."""
    bits = pattern.bits if bits is None else bits
    return past.judged(NoisyPattern(past.alphabet, pattern), Plan(start), bits)


def program_despite_flips(past: Past, start: int) -> tuple[Pattern | None, int]:
    """The shortest program from this start, where even an early symbol may be flipped."""
    return _shortest(past, start, _MAX_BITS[-1], min(_CEILING + 2 * FLIP_BITS, past.now - start), 1)


def late_program(past: Past, near: int, budget: int) -> tuple[Proposal | None, int]:
    """A program that starts near a position, and the work spent. A head needs the exact start."""
    starts = range(max(past.first, near - _BEFORE), min(near + _AFTER, past.now - _SHORTEST))
    best: Proposal | None = None
    spent = 0
    for max_bits in _MAX_BITS:
        for start in sorted(starts, key=lambda start: abs(start - near)):
            paid = past.paid[start - past.first :][:_SEARCHED].sum()
            pattern, work = _shortest(
                past, start, max_bits, min(paid - MARGIN - past.position_bits, _CEILING), 0
            )
            spent += work
            if pattern:
                best = best_of([best, followed(past, pattern, start)])
            if spent > budget or interrupt_pending():
                return best, spent
        if best and best.saving > MARGIN and not getattr(best.model, "flips", 0):
            break
    return best, spent


def returned(past: Past, patterns: Sequence[Pattern]) -> Iterator[Proposal]:
    """Earlier patterns, each started again where it fits best."""
    recent = past.since(max(past.first, past.now - _SEARCHED))
    paid = past.paid[::-1][: len(recent)].cumsum()
    for pattern in patterns:
        clean = pattern.terms(len(recent))
        flips = [(recent[-age:] != clean[:age]).sum() for age in range(1, len(recent) + 1)]
        age = 1 + int(np.argmax(paid - FLIP_BITS * np.array(flips)))
        if age >= _SHORTEST_RETURN:
            yield followed(past, pattern, past.now - age, math.log2(len(patterns)))


def periodic(past: Past, start: int) -> Proposal | None:
    """The period that fits best from this start on, with the commonest symbol of each phase."""
    symbols, ranks = np.unique(past.since(start), return_inverse=True)
    periods = np.arange(1, min(_LONGEST_PERIOD, len(ranks) // 3) + 1)
    if not len(periods) or len(symbols) < 2:
        return None
    # A flip differs from both the symbol a period before it and the one a period after.
    flips = np.array([(ranks[p:] != ranks[:-p]).mean() for p in periods]) * len(ranks) / 2
    bits = 2 * np.log2(periods + 1) + periods * math.log2(len(symbols))
    best = int(np.argmin(bits + FLIP_BITS * flips))
    if flips[best] > len(ranks) / 8:
        return None
    period = best + 1
    cycle = np.array([np.bincount(ranks[phase::period]).argmax() for phase in range(period)])
    return followed(past, Pattern(symbols[cycle], float(bits[best])), start)


def _shortest(
    past: Past, start: int, max_bits: float, ceiling: float, early_flips: int
) -> tuple[Pattern | None, int]:
    stretch = past.read(start, start + _SEARCHED)
    symbols, ranks = np.unique(stretch, return_inverse=True)
    if not 1 < len(symbols) <= MAX_SYMBOLS:
        return None, 0
    task = ranks.astype(np.uint8), len(symbols), max_bits, ceiling, early_flips
    program, work = shortest_program(*task)
    return program and Pattern(symbols, program.bits, program), work
