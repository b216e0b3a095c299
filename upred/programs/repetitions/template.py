"""A template is a row of runs, each a word repeated as often as a formula says.

The formulas' variables are hidden, so a sentence is read by threads, one for each way to have got
so far. A variable is drawn in the first run that uses it. It starts at its least value, and each
time that the run is as long as its formula says, it either stops or goes up by one.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from upred.programs.arithmetic.expressions import Expression, expression

Word = tuple[int, ...]
Nodes = tuple[tuple[int, int, int], ...]
"""An expression as plain data, with its root last."""

VARIABLES = "nmk"
ANY: Word = ()
"""As a template's first word it is any one symbol. As its second, it is all that the first read."""

_LINE = [(2 + t, 10 - t, 3 + 2 * t) for t in range(8)]  # a sum changes evenly along these points


@lru_cache(1 << 10)
def _expression(nodes: Nodes) -> Expression:
    return expression(np.array(nodes), len(nodes) - 1)


class Variable(NamedTuple):
    """The chance of stopping at each value from the least on. The last holds for all higher."""

    least: int
    hazards: tuple[float, ...]

    def hazard(self, value: int) -> float:
        """The chance of stopping at a value, once it is reached."""
        return self.hazards[min(value - self.least, len(self.hazards) - 1)]


class Run(NamedTuple):
    """A word, the formula for its count, and the variable that the run draws, if any."""

    word: Word
    formula: Nodes
    variable: Variable | None = None

    def count(self, values: Sequence[int]) -> int:
        """How often the word comes. It is negative where the formula has no value."""
        try:
            return _expression(self.formula).evaluate(*values)
        except ArithmeticError:
            return -1


class Thread(NamedTuple):
    """One way to be partway through a template: `done` of the `length` symbols of a run."""

    template: Template
    weight: float
    run: int = -1
    values: tuple[int, ...] = ()
    word: Word = ANY
    done: int = 0
    length: int = 0

    def expected(self, end: int) -> int | None:
        """The next symbol, or None if it may be any but the end."""
        if self.run == len(self.template.runs):
            return end
        return self.word[self.done % len(self.word)] if self.word else None

    def after(self, sentence: Word, weight: float) -> Iterator[Thread]:
        """What becomes of the thread once it has read the last symbol of the sentence so far."""
        moved = Thread(self.template, weight, *self[2:5], self.done + 1, self.length)
        return moved.branches(sentence)

    def branches(self, sentence: Word) -> Iterator[Thread]:
        """The thread itself or, at the end of its run, each way to go on."""
        if self.done < self.length:
            yield self
        elif self.done == self.length:
            run = self.template.runs[self.run]
            hazard = run.variable.hazard(self.values[-1]) if run.variable else 1.0
            yield from self._replace(weight=self.weight * hazard).next_run(sentence)
            if run.variable:
                longer = self.holding((*self.values[:-1], self.values[-1] + 1))
                if longer.length > self.length:
                    yield longer._replace(weight=self.weight * (1 - hazard))

    def next_run(self, sentence: Word) -> Iterator[Thread]:
        """The threads that begin the next run, or that wait for the end after the last."""
        thread = self._replace(run=self.run + 1, done=0)
        if thread.run == len(self.template.runs):
            yield thread
            return
        word, _, variable = self.template.runs[thread.run]
        thread = thread._replace(word=word or sentence, done=0 if word else len(sentence))
        values = (*self.values, variable.least) if variable else self.values
        yield from thread.holding(values).branches(sentence)

    def holding(self, values: tuple[int, ...]) -> Thread:
        """The thread with these values, and the length that they give its run."""
        count = self.template.runs[self.run].count(values)
        return self._replace(values=values, length=count * max(1, len(self.word)))


class Template(NamedTuple):
    """Some runs, and their length under the prior."""

    runs: tuple[Run, ...]
    bits: float

    @property
    def is_linear(self) -> bool:
        """Whether counters that only add could keep its counts."""
        lengths = [[run.count(point) for run in self.runs] for point in _LINE]
        if self.runs[0].word == ANY:
            lengths = [[width, width * count] for width, count in lengths]
        return not np.diff(np.array(lengths, object), 2, axis=0).any()

    def text(self, symbols: Sequence[object]) -> str:
        """The pattern, and then where its variables start."""
        formulas = [_expression(run.formula) for run in self.runs]
        powers = [_power(formula.text(*VARIABLES)) for formula in formulas]
        if self.runs[0].word == ANY:
            pattern = f"w{powers[1]}, where w is any word of length {formulas[0].text(*VARIABLES)}"
        else:
            words = (_spelled([str(symbols[i]) for i in run.word]) for run in self.runs)
            pattern = " ".join(word + power for word, power in zip(words, powers, strict=True))
        drawn = (run.variable for run in self.runs if run.variable)
        ranges = [f"{name} ≥ {own.least}" for name, own in zip(VARIABLES, drawn, strict=False)]
        return f"{pattern}, for {', '.join(ranges)}" if ranges else pattern


def _power(count: str) -> str:
    return "" if count == "1" else f"^{count}" if count.isalnum() else f"^({count})"


def _spelled(symbols: list[str]) -> str:
    gap = " " if max(map(len, symbols)) > 1 else ""
    shown = gap.join(s if s.isprintable() and s.strip() else repr(s) for s in symbols)
    return shown if len(symbols) == 1 else f"({shown})"
