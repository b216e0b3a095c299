"""The work that reviews may do. It grows with the history, so that the time stays linear.

Work is counted in steps of the search for deterministic programs: a million take about 0.07 s.
"""

from typing import NamedTuple, Self

from upred.predictors.changes.proposals import Past

_MOST_CREDIT = 200_000_000
_CREDIT_PER_REVIEW = 400_000  # earned in the time that earns a review
_DEARER = 8  # work counts so many times over on a large alphabet, where all else is quick

# A review takes about 5 ms. Those that find nothing may add about a tenth to the time.
_SPARE_REVIEWS = 40
_SYMBOLS_PER_REVIEW, _ON_LARGE_ALPHABETS = 4000, 40_000


class Allowance(NamedTuple):
    """What has been used up."""

    spent: int = 0
    """The work done so far, plus any credit that has lapsed."""
    reviewed: int = 0
    """The time up to which reviews that found nothing have used up their share."""

    def credit(self, past: Past) -> int:
        """The work that can be afforded now."""
        return _MOST_CREDIT - max(0, self.spent - _earned(past))

    def quiet_until(self, past: Past) -> int:
        """The time before which no further review can be afforded."""
        return self.reviewed - _SPARE_REVIEWS * _review_time(past)

    def after_work(self, past: Past, work: int) -> Self:
        """The allowance once this work is paid for."""
        price = work * (_DEARER if past.has_large_alphabet else 1)
        return self._replace(spent=max(self.spent, _earned(past)) + price)

    def after_idle_review(self, past: Past) -> Self:
        """The allowance after a review that found nothing."""
        return self._replace(reviewed=max(self.reviewed, past.now) + _review_time(past))


def _review_time(past: Past) -> int:
    return _ON_LARGE_ALPHABETS if past.has_large_alphabet else _SYMBOLS_PER_REVIEW


def _earned(past: Past) -> int:
    return _CREDIT_PER_REVIEW * past.now // _review_time(past)
