"""The review: when to look back over the recent past, and which proposals are worth their time.

Cheap proposals are made at every review. Costly ones need a sign that there is something to find,
and are paid for out of the `Allowance`.
"""

import math
from dataclasses import dataclass, field
from itertools import chain

from upred.predictors.changes import learners, patterns
from upred.predictors.changes.allowance import Allowance
from upred.predictors.changes.noisy import NoisyPattern, Pattern
from upred.predictors.changes.proposals import MARGIN, Past, Plan, Proposal, Span, best_of

FIRST_REVIEW = 32
NEVER = 1 << 62

# Ages of a segment, in symbols. These and the budgets were chosen on the named sources.
_YOUNG = 400  # until then it is reviewed unasked, each time that it has grown by half
_SEARCH_AGES = (36, 80, 180, NEVER)  # when deterministic programs are sought
_RETRY_AGES = (56, 150, NEVER)  # when the programs are started again, past any junk
_SAME_CHANGE = 64  # starts this close are estimates of one change

# Work, as the allowance counts it.
_RESERVE = 180_000_000  # of the credit, kept for changes that are confirmed
_FOR_LEARNERS = 80_000_000  # of that, what the search for deterministic programs may not touch
_LEARNER_WORK = 6_000_000
_SEARCH_WORK = (5_000_000, 18_000_000, 25_000_000)  # at each age, after a change
_IDLE_SEARCH_WORK = 800_000

_SMALL_LOSS = -3.0  # bits saved by a learner that is still worth adding, if its plan is sound
_BEYOND_DOUBT = 6.0  # standard errors
_REMEMBERED = 6  # earlier segments and patterns


@dataclass
class Reviewer:
    """What is believed about the present segment, and remembered of the earlier ones."""

    origin: int = 0
    """Where the present segment is thought to begin."""
    confirmed: bool = False
    """Whether a model started there has saved bits."""
    searches: int = 0
    retries: int = 0
    plan: Plan | None = None
    """That of the latest learner to be tried."""
    pattern: Pattern | None = None
    """The deterministic program that fits from the origin on, if one was found."""
    segments: tuple[Span, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    changes: tuple[int, ...] = ()
    """The origins of the segments that were confirmed."""
    allowance: Allowance = field(default_factory=Allowance)

    def next_review(self, past: Past, alarm: bool) -> tuple[int, int]:
        """When to look again unasked, and until when an alarm must wait."""
        age, soon = past.now - self.origin, FIRST_REVIEW // 2
        quiet = self.allowance.quiet_until(past)
        due = past.now + (soon if alarm else max(soon, age // 2))
        return (max(due, quiet) if alarm or age < _YOUNG else NEVER), quiet

    def began(self, proposal: Proposal) -> int:
        """Where the pattern that an added model follows began. The model may start later."""
        near = range(proposal.start - _YOUNG, proposal.start + _SAME_CHANGE)
        late = proposal.start if proposal.start > FIRST_REVIEW // 8 else 0
        if isinstance(proposal.model, NoisyPattern):
            return proposal.start
        return next((change for change in reversed(self.changes) if change in near), late)

    def review(
        self, past: Past, onset: int | None, leader: Proposal | None, trees_lead: bool
    ) -> Proposal | None:
        """A model to add to the mixture, if there is one.

        `leader` is the added model that has most of the weight. `trees_lead` says that no
        program has it. `onset` is where an alarm, if there was one, puts the change.
        """
        changes, proposal = len(self.changes), None
        if past.is_worth_reviewing():
            proposal = self._proposal(past, onset, leader, trees_lead)
        elif onset and not (leader or past.is_settled()):
            self._begin(onset, False)
        if self.confirmed and self.origin:
            earlier = [
                change for change in self.changes[-1:] if change <= self.origin - _SAME_CHANGE
            ]
            self.changes = *self.changes[:-1], *earlier, self.origin
        young_change = self.confirmed and past.now - self.origin < _YOUNG
        if len(self.changes) == changes and not young_change:
            self.allowance = self.allowance.after_idle_review(past)
        return proposal

    def _proposal(
        self, past: Past, onset: int | None, leader: Proposal | None, trees_lead: bool
    ) -> Proposal | None:
        following = leader is not None and isinstance(leader.model, NoisyPattern)
        noisy = None if onset is None or following else self._noisy(past, past.is_often_sure())
        quick = learners.screened(past, self.origin, self.segments)
        saving = quick.saving if quick else -math.inf
        known = best_of(chain([noisy], patterns.returned(past, self.patterns)))
        if known and self._is_news(known, saving, leader):
            return self._adopted(known, past)
        if quick and saving > MARGIN:
            self._begin(quick.start if quick.start > past.first else self.origin, True)
        elif onset and self._is_new_onset(past, onset):
            self._begin(onset, False)
        self.confirmed |= past.has_new_symbols(self.origin)
        found = [patterns.periodic(past, max(self.origin, past.first))]
        if self._may_hold_program(past, quick, trees_lead) and not past.has_sentences():
            found += self._deterministic(past)
        if (best := best_of(found)) and self._is_news(best, saving, leader):
            return self._adopted(best, past)
        return self._learner(past, quick, leader, trees_lead)

    def _is_new_onset(self, past: Past, onset: int) -> bool:
        """While a new pattern is being learned, further alarms are its echoes."""
        learning = self.confirmed or past.has_become_cheaper(self.origin)
        return onset > self.origin + (_YOUNG if learning else _SAME_CHANGE)

    def _is_news(self, pattern: Proposal, to_beat: float, leader: Proposal | None) -> bool:
        """Whether a pattern saves enough, and is not the one that leads already."""
        if leader and isinstance(leader.model, NoisyPattern) and leader.start == pattern.start:
            assert isinstance(pattern.model, NoisyPattern)
            if leader.model.pattern.is_like(pattern.model.pattern):
                return False
        return pattern.saving > max(MARGIN / 2, to_beat)

    def _spend(self, past: Past, work: int) -> None:
        self.allowance = self.allowance.after_work(past, work)

    def _affords(self, past: Past, kept: int = 0) -> bool:
        # At the start of a large alphabet no programs run yet, so they need no excuse.
        needed = self.confirmed or (past.has_large_alphabet and past.now < _YOUNG)
        return self.allowance.credit(past) > (kept if needed else _RESERVE)

    def _begin(self, start: int, confirmed: bool) -> None:
        """Move the origin, to a new segment or to a better estimate of the present one's start."""
        if start > self.origin + _SAME_CHANGE:
            if self.confirmed or not self.segments:
                self.segments = (*self.segments, (self.origin, start))[-_REMEMBERED:]
            self.searches, self.retries, self.confirmed = 0, 0, False
        if start != self.origin:
            self.origin, self.pattern = start, None
        self.confirmed |= confirmed

    def _adopted(self, proposal: Proposal, past: Past) -> Proposal:
        assert isinstance(proposal.model, NoisyPattern)
        if proposal.start > past.first:
            self._begin(proposal.start, True)
        self._remember(proposal.model.pattern)
        return proposal

    def _remember(self, pattern: Pattern) -> None:
        others = [known for known in self.patterns if not known.is_like(pattern)]
        self.patterns = (*others, pattern)[-_REMEMBERED:]

    def _noisy(self, past: Past, may_search: bool) -> Proposal | None:
        """The deterministic program from the origin on, with its mistakes taken as noise."""
        if self.pattern is None and may_search and self._affords(past):
            self.pattern, work = patterns.program_despite_flips(past, self.origin)
            self._spend(past, work)
            if self.pattern:
                self._remember(self.pattern)
        return patterns.followed(past, self.pattern, self.origin) if self.pattern else None

    def _deterministic(self, past: Past) -> list[Proposal | None]:
        age = past.now - self.origin
        if not (
            _SEARCH_AGES[self.searches] <= age < 2 * _YOUNG and self._affords(past, _FOR_LEARNERS)
        ):
            return []
        self.searches = sum(age >= due for due in _SEARCH_AGES)
        changed = self.confirmed or past.has_become_cheaper(self.origin, _BEYOND_DOUBT)
        budget = _SEARCH_WORK[self.searches - 1] if changed else _IDLE_SEARCH_WORK
        late, work = patterns.late_program(past, self.origin, budget)
        self._spend(past, work)
        return [self._noisy(past, may_search=True), late]

    def _learner(
        self, past: Past, quick: Proposal | None, leader: Proposal | None, trees_lead: bool
    ) -> Proposal | None:
        """Learners started anew, if there is a reason to think that they will do better."""
        age, least = past.now - self.origin, MARGIN
        if quick and quick.saving > MARGIN and quick.plan != self.plan:
            plan, least = quick.plan, _SMALL_LOSS
            if leader and leader.turns == quick.turns and quick.late_saving < MARGIN / 2:
                return None  # it only saves what was lost before the leader was added
        elif leader and learners.lacks_symbols(leader, past):
            plan, least = leader.plan, _SMALL_LOSS
        elif past.has_large_alphabet and not leader and age < _YOUNG:
            plan, least = Plan(self.origin), _SMALL_LOSS
        elif self._is_retry_due(past, self._may_hold_program(past, quick, trees_lead)):
            self.retries = sum(age >= due for due in _RETRY_AGES)
            plan = Plan(self.origin + age // 3, leader.turns if leader else 1)
        else:
            return None
        suits = not past.has_large_alphabet or past.has_few_rare_symbols(plan.start)
        costly, self.plan = suits and self._affords(past), plan
        self._spend(past, costly * _LEARNER_WORK * plan.turns)
        build = learners.full_learner if costly else learners.quick_learner
        proposal = learners.restarted(
            past, build, plan._replace(start=past.sentence_start(plan.start))
        )
        if proposal and max(proposal.saving + past.position_bits, proposal.late_saving) > least:
            self.confirmed |= proposal.saving > MARGIN
            return proposal
        return None

    def _may_hold_program(self, past: Past, quick: Proposal | None, trees_lead: bool) -> bool:
        """Whether the segment may hold a pattern that the running programs have missed."""
        if self.confirmed:
            return True
        if not self.origin:  # the first search needs no sign
            return trees_lead and (past.now < _SEARCH_AGES[1] or past.is_often_sure())
        nearly_saves = quick is not None and quick.saving > -MARGIN / 2
        has_gained = nearly_saves or past.has_become_cheaper(self.origin)
        return has_gained and past.is_often_sure()

    def _is_retry_due(self, past: Past, may_help: bool) -> bool:
        age = past.now - self.origin
        first = self.retries if self.origin else max(self.retries, 1)  # no alarm: only the last
        return _RETRY_AGES[first] <= age < 2 * _YOUNG and may_help and self._affords(past)
