"""The mixture of the formulas and regularities found so far and the fallback, after some terms.

A formula's weight is 2^−bits, and the fallback's is its probability of the terms. The lengths are
not those of a prefix code, so the weights are normalised at each step, and no bound follows.
"""

import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from math import inf, log2
from random import Random
from typing import NamedTuple

from upred.core.hypotheses import Hypothesis
from upred.programs.arithmetic.fallback import Fallback, literal_bits, log_sum
from upred.programs.arithmetic.formula import Formula, Terms, list_text
from upred.programs.arithmetic.regularities import REGULARITIES, Regularity
from upred.programs.arithmetic.shortest import MOST_TERMS, find_formulas

_SEARCH_LENGTHS = {3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30}  # then 40, 80, 160 and so on
_CONVINCING = 30  # bits saved; such a formula is seldom wrong, so no other is looked for
_HOPELESS = -20  # a formula that saves fewer bits is dropped
_MOST_CANDIDATES = 12
_REMEMBERED = 256  # terms; a regularity ends here
_SHORT, _DISTRUST = 30, 0.15  # bits past the first 30 count more, since long formulas overfit
# A formula of over 12 bits that has saved few is often a coincidence, and is doubted as if it had
# made errors. These were chosen on the first 8 terms of the development rows.
_PLAIN, _BITS_PER_DOUBT, _HALVING = 12, 3, 12
_REGULARITY_BITS = 4
_WRONG_LISTED = 3
_FALLBACK_TEXT = "no formula: the terms keep near their recent sizes and steps"


class _Run:
    """A formula's terms, each computed once. The first is at position `start`."""

    def __init__(self, formula: Formula, start: int) -> None:
        self.bits, self.start = formula.bits, start
        self.text = (f"from term {start + 1} on, " if start else "") + formula.text
        self._stream = formula.terms()
        self._terms: list[int] = []

    def at(self, position: int) -> int | None:
        """The term at a position, or None past the formula's end."""
        index = position - self.start
        self._terms += islice(self._stream, max(0, index + 1 - len(self._terms)))
        return self._terms[index] if index < len(self._terms) else None


class _Candidate(NamedTuple):
    """A rule, the bits that it saves over the fallback, its record, and its next term."""

    rule: _Run | Regularity
    saving: float
    tries: int = 0
    errors: int = 0
    wrong: tuple[tuple[int, int], ...] = ()  # the first few, each a position and the term given
    term: int | None = None

    @property
    def error_rate(self) -> float:
        """The probability that the next term is an exception, which the fallback then gives."""
        if self.term is None:
            return 1.0
        if isinstance(self.rule, Regularity):
            return (self.errors + 1 / 2) / (self.tries + 1)
        overfit = max(0.0, self.rule.bits - _PLAIN) * 2 ** (-self.saving / _HALVING)
        doubt = 1 / 8 + overfit / _BITS_PER_DOUBT
        return (self.errors + doubt) / (self.tries + 2 * doubt)

    def after(self, position: int, term: int, fallback_bits: float) -> _Candidate:
        """The candidate with this term scored."""
        if self.term is None:
            return self
        rate, tries = self.error_rate, self.tries + 1
        if term == self.term:
            gain = log_sum([log2(1 - rate) + fallback_bits, log2(rate)])
            return self._replace(saving=self.saving + gain, tries=tries)
        wrong = (*self.wrong, (position, term))[:_WRONG_LISTED]
        return _Candidate(self.rule, self.saving + log2(rate), tries, self.errors + 1, wrong)

    def facing(self, position: int, recent: Terms) -> _Candidate:
        """The candidate with its term for this position."""
        if isinstance(self.rule, _Run):
            return self._replace(term=self.rule.at(position))
        return self._replace(term=self.rule.guess(recent) if position == len(recent) else None)

    def text(self) -> str:
        if isinstance(self.rule, Regularity):
            return f"no formula, but {'often' if self.errors else 'so far'}: {self.rule.text}"
        lines = [
            f"term {i + 1} is {list_text([x])}, but should be {list_text([self.rule.at(i) or 0])}"
            for i, x in self.wrong
        ]
        if more := self.errors - len(lines):
            lines.append(f"and {more:,} more of the terms differ")
        return "\n".join([self.rule.text, *lines])


def _formulas(terms: Terms, start: int, tables: bool) -> Iterator[_Candidate]:
    for formula in find_formulas(terms, tables):
        wrong = tuple((start + i, terms[i]) for i in formula.wrong)
        saving = literal_bits(terms) - formula.bits - _DISTRUST * max(0, formula.bits - _SHORT)
        yield _Candidate(_Run(formula, start), saving, len(terms), len(wrong), wrong)


def _regularities(terms: Terms) -> Iterator[_Candidate]:
    costs = [literal_bits(terms[: i + 1]) - literal_bits(terms[:i]) for i in range(len(terms))]
    for rule in REGULARITIES:
        guesses = [rule.guess(terms[:i]) for i in range(len(terms))]
        if sum(map(operator.eq, guesses, terms, strict=False)) > 2:
            candidate = _Candidate(rule, -rule.bits - _REGULARITY_BITS)
            for i, guess in enumerate(guesses):
                candidate = candidate._replace(term=guess).after(i, terms[i], costs[i])
            if candidate.saving > 0:
                yield candidate


@dataclass(frozen=True)
class Posterior:
    """A distribution on the next term. It never changes: `after` makes the next one.

    It searches at fixed lengths, unless each term since the last search was the likeliest.
    """

    tables: bool = True
    """Whether searches may use the families that need tables."""
    seen: int = 0
    fallback: Fallback = field(default_factory=Fallback)
    _recent: Terms = ()
    _earlier: tuple[_Candidate, ...] = ()
    _surprised: bool = True
    _search_is_due: bool = False

    @classmethod
    def of(cls, terms: Iterable[int], tables: bool = True) -> Posterior:
        """The posterior after these terms, without the searches that only short prefixes need."""
        posterior = cls(tables)
        for term in terms:
            if posterior.seen < MOST_TERMS:
                posterior = replace(posterior, _search_is_due=False)
            posterior = posterior.after(term)
        return replace(posterior, _search_is_due=True) if posterior.seen > 2 else posterior

    def __deepcopy__(self, memo: object) -> Posterior:
        return self

    def after(self, term: int) -> Posterior:
        """The posterior once this term has been read."""
        fallback, seen = self.fallback.after(term), self.seen + 1
        bits, recent = fallback.bits - self.fallback.bits, (*self._recent, term)[-_REMEMBERED:]
        scored = (candidate.after(self.seen, term, bits) for candidate in self._candidates)
        best = max((candidate.saving for candidate in self._candidates), default=0)
        least = max(_HOPELESS, min(best / 2, best - 3 * _CONVINCING))
        faced = (c.facing(seen, recent) for c in scored if c.saving > least)
        kept = tuple(
            c
            for c in faced
            if c.term is not None or (isinstance(c.rule, Regularity) and seen < _REMEMBERED)
        )
        surprised = (self._surprised and not self._search_is_due) or term != self.likeliest
        doubled = seen % MOST_TERMS == 0 and (seen // MOST_TERMS).bit_count() == 1
        is_due = surprised and (seen in _SEARCH_LENGTHS or doubled)
        return Posterior(self.tables, seen, fallback, recent, kept, surprised, is_due)

    def against(self, bits: float) -> Posterior:
        """The formulas' posterior if the fallback had needed so many bits, as another model did."""
        gain = bits - self.fallback.bits
        formulas = (c for c in self._candidates if isinstance(c.rule, _Run))
        candidates = tuple(c._replace(saving=c.saving + gain) for c in formulas)
        return replace(self, _earlier=candidates, _surprised=False, _search_is_due=False)

    def log_probability(self, term: int) -> float:
        """log2 of the probability that this term is next."""
        log_rest, votes = self._votes
        log_rest += self.fallback.log_probability(term)
        return log_sum([log_rest, log2(votes[term])]) if votes.get(term) else log_rest

    def top(self, k: int) -> dict[int, float]:
        """The k likeliest next terms, likeliest first."""
        logs = {x: self.log_probability(x) for x in self.fallback.candidates(k).union(self.votes)}
        return {x: 2 ** logs[x] for x in sorted(logs, key=lambda x: (-logs[x], x))[:k]}

    @cached_property
    def likeliest(self) -> int:
        """The likeliest next term."""
        majority = [term for term, share in self.votes.items() if share > 1 / 2]
        return next(iter(majority or self.top(1)))

    def sample(self, random: Random) -> int:
        """Draw a next term."""
        log_rest, votes = self._votes
        (term,) = random.choices([None, *votes], [2**log_rest, *votes.values()])
        return self.fallback.sample(random) if term is None else term

    @property
    def votes(self) -> dict[int, float]:
        """The probability that the rules give to each next term. The fallback has the rest."""
        return self._votes[1]

    @property
    def formula_bits(self) -> float:
        """The code length of the terms by the best rule."""
        return self.fallback.bits - max((c.saving for c in self._candidates), default=-inf)

    def rules(self) -> list[Hypothesis]:
        """The formulas, each with the terms that it takes to be wrong, and the regularities."""
        shares = ((c, 2 ** (c.saving - self._saving)) for c in self._candidates)
        return [Hypothesis(c.text(), c.rule.bits, share) for c, share in shares]

    def hypotheses(self) -> list[Hypothesis]:
        """The rules and the fallback, best first."""
        fallback = Hypothesis(_FALLBACK_TEXT, self.fallback.bits, 2**-self._saving)
        return sorted([*self.rules(), fallback], key=lambda hypothesis: -hypothesis.posterior)

    @cached_property
    def _saving(self) -> float:
        return log_sum([0, *(candidate.saving for candidate in self._candidates)])

    @cached_property
    def _candidates(self) -> tuple[_Candidate, ...]:
        """The rules that have lasted, and the result of a search if one is due."""
        exact = (c for c in self._earlier if isinstance(c.rule, _Run) and not c.errors)
        if not self._search_is_due or any(c.saving > _CONVINCING for c in exact):
            return self._earlier
        window = self._recent[-MOST_TERMS:]
        start = self.seen - len(window)
        new = [*_formulas(window, start, self.tables), *(() if start else _regularities(window))]
        faced = (candidate.facing(self.seen, self._recent) for candidate in new)
        # Or a formula that has stopped working would live on its savings, ahead of any new one.
        working = (c for c in self._earlier if not start or c.errors <= 2 + c.tries / 20)
        found = {candidate.rule.text: candidate for candidate in (*working, *faced)}
        return tuple(sorted(found.values(), key=lambda c: -c.saving)[:_MOST_CANDIDATES])

    @cached_property
    def _votes(self) -> tuple[float, dict[int, float]]:
        """log2 of the fallback's share, which covers the rules' exceptions, and `votes`."""
        votes: dict[int, float] = {}
        for c in self._candidates:
            if c.term is not None:
                share = (1 - c.error_rate) * 2 ** (c.saving - self._saving)
                votes[c.term] = votes.get(c.term, 0) + share
        rest = log_sum([0, *(c.saving + log2(c.error_rate) for c in self._candidates)])
        return rest - self._saving, votes
