"""A mixture whose weights recover, and which adds the models that its reviews propose."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from upred.core.bounds import Bound, Guarantee
from upred.core.hypotheses import Hypothesis
from upred.core.model import Model
from upred.kernels.arrays import Floats, Indices, Offsets, Records, chosen_pieces, record
from upred.kernels.driver import rows_of
from upred.kernels.jit import direct, kernel
from upred.kernels.vectors import copy as copy_vector
from upred.predictors import weighting
from upred.predictors.changes import detector
from upred.predictors.changes.proposals import HORIZON, Past, Proposal
from upred.predictors.changes.review import FIRST_REVIEW, NEVER, Reviewer
from upred.predictors.mixture import Mixture, add_shares
from upred.programs.realtime.machine import MAX_SYMBOLS

_MOST_ADDED = 3
_RETIRED_BELOW = -60.0  # the log weight of an added model
_TREES_LEAD_ABOVE = -20.0  # the log weight of the first two components, while no program beats them
_LEAST_AHEAD = 64  # symbols that an added model learns at once, or a quarter of what it has seen
_LONGEST_SENTENCE = 256  # past this, the weights recover without waiting for its end

_STATUS = record(
    size=np.int64,  # of the alphabet
    end=np.int64,  # its index, or -1
    fixed=np.int64,  # how many components there are from the start
    now=np.int64,
    boundary=np.int64,  # when weights could last be handed over
    handovers=np.int64,
    due=np.int64,  # when the next review is
    quiet=np.int64,  # an alarm waits until then
    alarm=np.bool_,
    review=np.bool_,  # whether the kernel stopped for one
    paid=(np.float64, HORIZON),  # the latest costs, in a ring
)


@direct
@kernel
def _weigh(
    arrays: tuple[Records, Records, Floats, Floats],
    indices: Indices,
    part_costs: Floats,
    costs: Floats,
    before: Floats,
) -> int:
    """Move the weights along a block until a review is needed. Returns how many symbols it did."""
    status, watch, logs, lows = arrays[0][0], arrays[1][0], arrays[2], arrays[3]
    for t in range(len(indices)):
        copy_vector(logs, 0, before[t], 0, len(logs))
        status.paid[status.now % HORIZON] = costs[t] = weighting.bayes_step(logs, part_costs[:, t])
        status.now += 1
        status.alarm |= detector.observe(watch, status.size, indices[t], costs[t])
        ended = status.end < 0 or indices[t] == status.end
        if ended or status.now - status.boundary >= _LONGEST_SENTENCE:
            status.boundary = status.now
            status.handovers = weighting.recover(logs, lows, status.fixed, status.handovers)
            alarm = status.alarm and status.now >= status.quiet and watch.distinct <= MAX_SYMBOLS
            fading = False
            for i in range(status.fixed, len(logs)):
                fading |= logs[i] < _RETIRED_BELOW
            if alarm or fading or status.now >= status.due:
                status.review = True
                return t + 1
    return len(indices)


class Restarting(Mixture):
    """A mixture that follows changes, and costs at most one bit more than `Mixture` would.

    Its first two components must be the ones that are not programs. If the alphabet has an end,
    it changes course only between sentences.
    """

    _STATE = "_logs", "models", "_prior", "_lows", "_status", "_detector", "_reviewer", "_added"

    tail_mass = Mixture.tail_mass  # it still holds, though the weights move otherwise

    def __init__(self, models: Iterable[Model], weights: ArrayLike) -> None:
        super().__init__(models, weights)
        self._fixed = len(self.models)
        self._reset()

    @property
    def changes(self) -> tuple[int, ...]:
        """The positions, from 0, at which a new pattern is thought to have begun."""
        return self._reviewer.changes

    @property
    def unseen_equally_likely(self) -> bool:  # type: ignore[override]
        # An added model names only symbols that were fed.
        return all(model.unseen_equally_likely for model in self.models[: self._fixed])

    def bound(self, source: Model, n: int) -> Bound:
        """The plain mixture's, plus the bit that recovering can cost. An added model may retire."""
        if (own := Model.bound(self, source, n)).bits is not None:  # it is the source itself
            return own
        bound = self._component_bound(source, n, self._fixed)
        return bound.plus(1, "and a bit for following changes")

    def guarantees(self) -> list[Guarantee]:
        """The plain mixture's, each a bit weaker. An added model has not paid for its past."""
        return [own._replace(regret=own.regret + 1) for own in self._guarantees(self._fixed)]

    def try_indices(
        self, indices: Indices, offsets: Offsets, predictions: Floats | None = None
    ) -> Floats:
        """Bayes' rule holds within a sentence, so short ones are tried as by any mixture."""
        room = _LONGEST_SENTENCE - (self.seen - int(self._status["boundary"][0]))
        slow = np.diff(offsets) > (1 if self.alphabet.end is None else room)
        ends = np.flatnonzero(indices == self.alphabet.end_index) + 1
        slow[offsets.searchsorted(ends[~np.isin(ends, offsets)]) - 1] = True
        if self._fixed == 1 or not slow.any():
            return super().try_indices(indices, offsets, predictions)
        costs = np.empty(len(indices))
        for chosen, try_indices in (slow, Model.try_indices), (~slow, Mixture.try_indices):
            own, own_offsets = chosen_pieces(offsets, chosen)
            rows = None if predictions is None else predictions[own]
            costs[own] = try_indices(self, indices[own], own_offsets, rows)
            if predictions is not None:
                predictions[own] = rows
        return costs

    def _reset(self) -> None:
        del self.models[self._fixed :]
        self._prior = self._prior[: self._fixed]
        super()._reset()
        self._lows = self._logs.copy()
        self._status, self._detector = np.zeros(1, _STATUS), np.zeros(1, detector.DETECTOR)
        self._status["size"], self._status["end"] = len(self.alphabet), self.alphabet.end_index
        self._status["fixed"], self._status["due"] = self._fixed, FIRST_REVIEW
        if self._fixed == 1:  # there is nothing to follow changes with
            self._status["due"] = self._status["quiet"] = NEVER
        self._reviewer = Reviewer()
        self._added: tuple[Proposal, ...] = ()

    def _alive(self) -> list[int]:
        return [i for i, log in enumerate(self._logs.tolist()) if log > -np.inf]

    def _update(self, index: int) -> float:
        part_costs, cost = np.zeros((len(self.models), 1)), np.empty(1)
        for i in self._alive():
            part_costs[i] = self.models[i].learn_index(index)
        self._weigh(np.array([index], np.int32), part_costs, cost, np.empty((1, len(self.models))))
        return cost.item()

    def _feed(self, indices: Indices, costs: Floats, predictions: Floats | None) -> None:
        """The parts learn ahead of the weights, but an added one, which may retire, not by much."""
        ahead: dict[Model, tuple[Floats, Floats]] = {}
        wanted = rows_of(predictions)
        while len(indices):
            alive = {i: self.models[i] for i in self._alive()}
            for i, model in alive.items():
                if model not in ahead or not len(ahead[model][0]):
                    count = len(indices) if i < self._fixed else max(_LEAST_AHEAD, model.seen // 4)
                    rows = np.empty_like(wanted[:count])
                    own = model.feed_indices(indices[:count], rows if len(rows) else None)
                    ahead[model] = own, rows
            count = min(len(ahead[model][0]) for model in alive.values())
            part_costs = np.zeros((len(self.models), count))
            before = np.empty((count, len(self.models)))
            for i, model in alive.items():
                part_costs[i] = ahead[model][0][:count]
            done = self._weigh(indices[:count], part_costs, costs, before)
            wanted[:done] = 0
            for i, model in alive.items():
                own, rows = ahead[model]
                add_shares(before, i, rows, wanted[:done])
                ahead[model] = own[done:], rows[done:]
            indices, costs, wanted = indices[done:], costs[done:], wanted[done:]

    def _weigh(self, indices: Indices, part_costs: Floats, costs: Floats, before: Floats) -> int:
        arrays = self._status, self._detector, self._logs, self._lows
        done = _weigh(arrays, indices, part_costs, costs, before)
        if self._status["review"].item():
            self._review()
        return done

    def _review(self) -> None:
        status, fixed = self._status[0], self._fixed
        now, status["review"] = int(status["now"]), False
        self._keep(self._logs[fixed:] >= _RETIRED_BELOW)
        alarm = bool(status["alarm"]) and now >= status["quiet"]
        if not (alarm or now >= status["due"]):
            return
        status["alarm"] &= not alarm
        paid = np.roll(status["paid"], -now)[-min(now, HORIZON) :]
        past = Past(self.alphabet, now, self._kept_history, paid)
        onset = int(self._detector["onset"][0]) if alarm else None
        best = int(self._logs.argmax())
        leader = self._added[best - fixed] if best >= fixed else None
        self._reviewer = reviewer = copy.copy(self._reviewer)  # a trial keeps the old one
        trees_lead = bool(self._logs[:2].max() > _TREES_LEAD_ABOVE)
        proposal = reviewer.review(past, onset, leader, trees_lead)
        status["due"], status["quiet"] = reviewer.next_review(past, alarm)
        if proposal:
            self._add(proposal)

    def _add(self, proposal: Proposal) -> None:
        self._keep(np.array([not proposal.supersedes(old) for old in self._added], bool))
        if len(self._added) == _MOST_ADDED:
            self._keep(np.arange(_MOST_ADDED) != self._logs[self._fixed :].argmin())
        self.models.append(proposal.model)
        self._added += (proposal,)
        self._prior, self._logs = np.append(self._prior, 0.0), np.append(self._logs, -np.inf)
        handovers = int(self._status["handovers"][0])
        weighting.hand_over(self._logs, len(self._logs) - 1, self._fixed, handovers)
        self._lows = np.append(self._lows, self._logs[-1])
        self._status["handovers"] += 1

    def _keep(self, added: Any) -> None:
        """Retire the added models that are not marked, and give their weight to the others."""
        if not added.all():
            kept = np.flatnonzero(np.concatenate([np.ones(self._fixed), added]))
            self.models[:] = [self.models[i] for i in kept]
            self._added = tuple(self._added[i] for i in np.flatnonzero(added))
            self._prior, self._lows = self._prior[kept], self._lows[kept]
            self._logs = self._logs[kept] - np.logaddexp2.reduce(self._logs[kept])

    def _hypotheses_of(self, i: int, k: int) -> list[Hypothesis]:
        hypotheses = self.models[i].explain(k)
        if i < self._fixed or not (start := self._reviewer.began(self._added[i - self._fixed])):
            return hypotheses
        return [h._replace(text=f"after the first {start:,} symbols, {h.text}") for h in hypotheses]
