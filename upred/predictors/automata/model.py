"""The model: refit at growing checkpoints, and predict in between."""

import contextlib
import math
from typing import Any, Self

import numpy as np

from upred.core.alphabet import AlphabetLike, separator_index
from upred.core.checks import checked_integer
from upred.core.hypotheses import Hypothesis
from upred.core.state import Parameter, Predictor
from upred.kernels.arrays import Floats, Indices
from upred.kernels.driver import rows_of
from upred.predictors.automata import ensemble, forward, listing, refitting
from upred.predictors.automata.baum_welch import Fitter, Interrupted
from upred.predictors.automata.machine import Automaton
from upred.predictors.search import MOST_EFFORT

MAX_SYMBOLS = 4096

MOST_HISTORY = 1 << 20
"""How many of the latest symbols a refit reads."""

_FIRST_CHECKPOINT = 12
_GROWTH = 0.25  # between refits: then all together read the history five times
_LONG, _LEAST_GROWTH = 30_000, 0.05  # from so many symbols on, a high effort refits more often
_WORK = 3e5  # makes a unit of effort about a quarter of a second on 1,000 short strings
_SHORT = 1024
_MOST_LAG = 1024  # the most symbols that a refit leaves out
_TEMPERED_FROM = 1000
"""Past so many symbols, evidence counts as if there were no more, so near ties are averaged."""


def _growth(effort: int, length: int) -> float:
    """By what share the history grows before the next refit."""
    return _GROWTH if length < _LONG else min(max(1 / effort, _LEAST_GROWTH), _GROWTH)


def _allowance(effort: int, length: int) -> float:
    """A refit's budget. A very short history has little to find, and frequent refits get less."""
    rarity = math.sqrt(_growth(effort, length) / _GROWTH)
    return effort * rarity * _WORK * min(math.sqrt(length), length / _SHORT**0.5)


class _Fit:
    """The automata that the first `length` symbols gave. Copies of a model share it."""

    def __init__(
        self,
        problem: refitting.Problem,
        machines: list[Automaton],
        members: list[ensemble.Member],
        length: int,
        credits: tuple[float, float],
    ) -> None:
        self.machines, self.members, self.length = machines, members, length
        self.credits = credits  # what was left of the budgets of the search and of the ensemble
        self.successor: tuple[bytes, _Fit] | None = None  # what these further symbols last led to
        # Below a deterministic leader, the hidden ones are as a rule blurred copies of it.
        self.voters = [m for m in machines if m.deterministic or not machines[0].deterministic]
        temper = _TEMPERED_FROM / min(max(length, _TEMPERED_FROM), MOST_HISTORY)
        scores = np.array([problem.score(machine) for machine in self.voters])
        odds = np.exp2((scores.min() - scores) * temper)
        self.shares = odds / odds.sum()
        weights = [member.weight for member in members]
        self.transitions, self.beliefs = forward.compiled(
            self.voters + [member.machine for member in members],
            np.append(self.shares * max(0, 1 - sum(weights)), weights),
            temper,
        )

    def reweighed(self, news: Indices) -> list[ensemble.Member]:
        """The members of the ensemble, weighed on the symbols that came next."""
        temper = self.transitions.temper
        return ensemble.reweighed(self.members, self.voters, self.shares, temper, news)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"successor": None}


class Automata(Predictor):
    """The average of a few probabilistic automata, refitted to the history as it grows.

    With `alphabet.end`, sentences are independent. Without, it looks both for a symbol that resets
    the source and for a hidden Markov model of the stream. The search for automata takes time in
    proportion to `effort`. No theorem covers it.
    """

    effort = Parameter[int]()
    _STATE = "_fit", "_beliefs", "_due"
    unseen_equally_likely = True

    def __init__(self, alphabet: AlphabetLike, effort: int = 1) -> None:
        super().__init__(alphabet)
        self.effort = checked_integer(effort, "effort", 1, MOST_EFFORT)
        symbols = self.alphabet
        if len(symbols) > MAX_SYMBOLS:
            raise ValueError(
                f"Automata takes at most {MAX_SYMBOLS:,} symbols, not {len(symbols):,}"
            )
        self._problem = refitting.Problem(len(symbols), symbols.end_index, separator_index(symbols))
        self._block_size = (1 << 20) // (len(symbols) + 64)
        self._reset()

    def _reset(self) -> None:
        empty = Automaton.of(np.zeros((len(self.alphabet), 1, 1)), self._problem.end, np.ones(1))
        self._fit = _Fit(self._problem, [empty], [], length=0, credits=(0.0, 0.0))
        self._beliefs = self._fit.beliefs.copy()
        self._due = _FIRST_CHECKPOINT

    def _predict(self) -> Floats:
        prediction = np.empty(len(self.alphabet))
        forward.predict(self._fit.transitions, self._beliefs, prediction)
        return prediction

    def _update(self, index: int) -> Any:
        if self.seen + 1 == self._due:  # fit first, so that Ctrl-C leaves the model as it was
            with contextlib.suppress(Interrupted):
                self._next_fit(self._kept_history.read(0, self._due))
        return super()._update(index)

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        seen, start = self.seen, 0
        while start < len(indices):
            part = slice(start, min(len(indices), self._due - seen))
            rows = rows_of(predictions)[part]
            forward.advance(self._fit.transitions, self._beliefs, indices[part], costs[part], rows)
            start = part.stop
            if seen + start == self._due:
                with contextlib.suppress(Interrupted):  # the old automata serve until the next
                    self._refit(self._kept_history.read(0, self._due))
                growth = _growth(self.effort, self._due)
                self._due += max(_FIRST_CHECKPOINT, int(self._due * growth))

    def _refit(self, history: Indices) -> None:
        self._fit = fit = self._next_fit(history)
        self._beliefs = fit.beliefs.copy()
        forward.costs(fit.transitions, self._beliefs, history[fit.length :])

    def _settled_length(self, history: Indices) -> int:
        """How much of the history a refit reads: not the sentence in progress, or the last few.

        So when many strings are scored from one state and each crosses a checkpoint, they all ask
        for the same fit, which is made once.
        """
        earliest = max(self._fit.length, len(history) - _MOST_LAG)
        ends = np.flatnonzero(history[earliest:] == self._fit.machines[0].reset)
        if len(ends):
            return earliest + int(ends[-1]) + 1
        return len(history) - min(_MOST_LAG, len(history) // 8)

    def _next_fit(self, history: Indices) -> _Fit:
        last, history = self._fit, history[: self._settled_length(history)]
        news = history[last.length :].tobytes()
        if last.successor is None or last.successor[0] != news:
            last.successor = news, self._fitted(history)
        return last.successor[1]

    def _fitted(self, history: Indices) -> _Fit:
        """The effort is shared between the search and the ensemble, by how well each predicts."""
        last, problem, recent = self._fit, self._problem, self._recent(history)
        fitter = Fitter(recent, np.random.default_rng(len(recent)))
        allowance = _allowance(self.effort, len(recent))
        room = ensemble.room(self.effort, len(recent), last.machines[0])
        members = last.reweighed(history[last.length :]) if room else []
        share = ensemble.share(members) if room else 0.0
        budget = last.credits[0] + (1 - share) * allowance
        machines, credit = refitting.refit(problem, last.machines, fitter, budget)
        budget = last.credits[1] + share * allowance
        members, left = ensemble.refit(
            members, machines[0], problem.most_states, room, fitter, budget
        )
        return _Fit(problem, machines, members, len(history), (credit, left))

    def _recent(self, history: Indices) -> Indices:
        """The latest symbols, from the start of a sentence if there are sentences."""
        if len(history) <= MOST_HISTORY:
            return history
        recent = history[-MOST_HISTORY:]
        opening = recent[: MOST_HISTORY // 2] == self._fit.machines[0].reset
        return recent[int(opening.argmax()) + 1 :]

    def _explain(self, k: int) -> list[Hypothesis]:
        """The small automata. The ensemble's are not meant to be read."""
        return [
            listing.hypothesis(machine, self.alphabet.symbols, self._problem.separator, share)
            for machine, share in zip(self._fit.voters, self._beliefs.shares.tolist(), strict=False)
        ]
