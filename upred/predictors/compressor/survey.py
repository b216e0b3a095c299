"""Which probes are worth making, and a memory of their answers.

A digit that does not follow a context follows no longer one. So each stretch is asked about ever
longer contexts only while two candidates are left, and only as far as its *reach*: the longest
context that the earlier answers have shown it to hold.
"""

from typing import NamedTuple

import numpy as np

from upred.kernels.arrays import Indices, IntArray
from upred.kernels.jit import inline, natural
from upred.kernels.numerics import hashed
from upred.predictors.compressor.probes import MOST_RADIX

LONGEST = 24
"""The longest context that is probed, in symbols."""

_MEMORY = 1 << 10  # answers for each stretch, several times what one of 32 symbols is asked
_MOST_STEPS = 16
_MASK = (1 << 8) - 1  # an answer is kept in the low bits, below a hash of its question


class Survey(NamedTuple):
    """What is known of each stretch, at each place of the symbol that is being spelled."""

    context: IntArray  # the last symbols, newest first
    symbols: Indices  # by position and stretch; −1 past its end
    reach: IntArray  # by place and stretch; past the first place, only of those that are live
    live: IntArray  # by place: the stretches with a reach of 1 or more
    live_counts: IntArray  # by place
    orders: IntArray  # by place and stretch: see `longest`
    names: IntArray  # a hash of each stretch's text
    keys: IntArray  # a hash of the context at each order
    memory: IntArray  # by key and stretch
    questions: IntArray  # rows of stretch, order, ranking and room
    answers: IntArray  # one for each question
    unsettled: IntArray  # see `_sift`
    digit_counts: IntArray  # in one stretch
    holds: Indices  # whether each stretch holds the last symbol

    @classmethod
    def empty(cls, places: int, stretches: int, length: int) -> Survey:
        return cls(
            context=np.zeros(LONGEST, np.int64),
            symbols=np.full((length, stretches), -1, np.int32),
            reach=np.zeros((places, stretches), np.int64),
            live=np.zeros((places, stretches), np.int64),
            live_counts=np.zeros(places, np.int64),
            orders=np.zeros((places, stretches), np.int64),
            names=np.zeros(stretches, np.int64),
            keys=np.zeros(LONGEST + 1, np.int64),
            memory=np.zeros((_MEMORY, stretches), np.int64),
            questions=np.zeros((stretches, 4), np.int64),
            answers=np.zeros(stretches, np.int64),
            unsettled=np.zeros(stretches, np.int64),
            digit_counts=np.zeros(MOST_RADIX, np.int64),
            holds=np.zeros(stretches, np.int32),
        )

    def replace(self, stretch: int, symbols: Indices) -> None:
        """Give a stretch other symbols, and forget its answers."""
        self.symbols[: len(symbols), stretch], self.symbols[len(symbols) :, stretch] = symbols, -1
        self.names[stretch], self.memory[:, stretch] = hash(symbols.tobytes()), 0


@inline
def _tag(survey: Survey, stretch: int, order: int) -> int:
    return int(survey.keys[natural(order)] ^ survey.names[natural(stretch)]) & ~_MASK


@inline
def _row(survey: Survey, stretch: int, order: int) -> np.uint64:
    """Where the answer is or belongs, by linear probing. In a crowd it displaces another."""
    tag, row = _tag(survey, stretch, order), natural(0)
    for step in range(_MOST_STEPS):
        row = natural(((survey.keys[natural(order)] >> 40) + step) & (_MEMORY - 1))
        entry = survey.memory[row, natural(stretch)]
        if entry & ~_MASK == tag or not entry:
            break
    return row


@inline
def _recall(survey: Survey, stretch: int, order: int) -> int:
    """The remembered answer, or −1."""
    entry = int(survey.memory[_row(survey, stretch, order), natural(stretch)])
    return entry & _MASK if entry & ~_MASK == _tag(survey, stretch, order) else -1


@inline
def _store(survey: Survey, stretch: int, order: int, answer: int) -> None:
    survey.memory[_row(survey, stretch, order), stretch] = _tag(survey, stretch, order) | answer


@inline
def begin(survey: Survey, node: int) -> None:
    """Start on the digit that follows the start of a symbol, which `node` numbers."""
    if not node:
        count = 0
        for stretch in range(survey.reach.shape[1]):
            survey.live[0, natural(count)] = stretch
            count += survey.reach[0, stretch] > 0
        survey.live_counts[0] = count
    key = hashed(hashed(0, node), 0)
    for order in range(LONGEST):
        survey.keys[order] = key
        key = hashed(key, survey.context[order])
    survey.keys[LONGEST] = key


@inline
def note(survey: Survey, answered: int) -> None:
    """Remember the answers to the last questions."""
    for i in range(answered):
        _store(survey, survey.questions[i, 0], survey.questions[i, 1], survey.answers[i])


@inline
def longest(survey: Survey, place: int, stretch: int, digit: int) -> int:
    """The longest context after which the digit is found in a live stretch. Each has a byte."""
    return int(survey.orders[place, natural(stretch)]) >> 8 * digit & 0xFF


@inline
def _ones(digits: int) -> int:
    """A 1 in the byte of each digit in a mask."""
    return digits * 0x204081 & 0x1010101


@inline
def _count_digits(survey: Survey, stretch: int, first: int, span: int, stop: int) -> int:
    """Count each digit among the stretch's symbols from `first` to `stop`. Returns their mask."""
    digits = 0
    survey.digit_counts.fill(0)
    for position in range(len(survey.symbols)):
        symbol = survey.symbols[position, natural(stretch)]
        if first <= symbol < stop:
            digit = (symbol - first) // span
            survey.digit_counts[digit] += 1
            digits |= 1 << digit
    return digits


@inline
def _ranking(counts: IntArray, candidates: int) -> int:
    """The candidates in two bits each below a leading 1, with the commonest lowest."""
    ranking = 1
    while candidates:
        rarest = -1
        for digit in range(MOST_RADIX):
            if candidates >> digit & 1 and (rarest < 0 or counts[digit] < counts[rarest]):
                rarest = digit
        ranking, candidates = ranking << 2 | rarest, candidates ^ 1 << rarest
    return ranking


@inline
def _room(survey: Survey, place: int, stretch: int, order: int) -> int:
    """The most digits that can be found: no more than the count of any context symbol."""
    symbols = survey.symbols[:, natural(stretch)]
    followers, others = len(symbols), 0
    for back in range(order):
        count = 0
        for position in range(1, len(symbols)):
            count += (symbols[position - 1] == survey.context[back]) & (symbols[position] >= 0)
        followers = min(followers, count)
    for earlier in range(place):  # followers that are known to start differently
        found = 0
        for digit in range(MOST_RADIX):
            found += longest(survey, earlier, stretch, digit) >= order
        others += max(found - 1, 0)
    return max(followers - others, min(followers, 1))


@inline
def _sift(survey: Survey, place: int) -> int:
    """Settle the live stretches that one look at the memory settles, and list the others.

    That is most of them, and without a branch the looks do not wait for each other.
    """
    row, count = survey.memory[(survey.keys[1] >> 40) & (_MEMORY - 1)], 0
    for i in range(survey.live_counts[place]):
        stretch = survey.live[place, i]
        entry, reach = row[natural(stretch)], survey.reach[place, natural(stretch)]
        found, is_known = entry & _MASK, entry & ~_MASK == _tag(survey, stretch, 1)
        survey.orders[place, natural(stretch)] = _ones(found) * reach
        survey.unsettled[natural(count)] = stretch
        count += 1 - (is_known & ((reach == 1) | (found & (found - 1) == 0)))
    return count


@inline
def advance(survey: Survey, place: int, first: int, span: int, radix: int, answered: int) -> int:
    """Go as deep as memory allows. Returns the number of questions for the backend.

    Each digit at this place stands for `span` symbols, of which the lowest is `first`.
    """
    asked = 0
    for i in range(answered or _sift(survey, place)):
        stretch, order, orders, candidates = survey.unsettled[i], 1, 0, _MASK
        if answered:
            stretch, order = survey.questions[i, 0], survey.questions[i, 1]
            orders = survey.orders[place, stretch]
        reach = survey.reach[place, natural(stretch)]
        while True:
            found = _recall(survey, stretch, order)
            if found < 0:
                found = candidates & _count_digits(
                    survey, stretch, first, span, first + span * radix
                )
                if found & (found - 1):
                    question = survey.questions[asked]
                    question[0], question[1] = stretch, order
                    question[2] = _ranking(survey.digit_counts, found)
                    question[3] = _room(survey, place, stretch, order)
                    asked += 1
                    break
                _store(survey, stretch, order, found)
            if (order == reach) | (found & (found - 1) == 0):
                orders += _ones(found) * (reach - order + 1)  # a sole candidate goes all the way
                break
            orders, order, candidates = orders + _ones(found), order + 1, found
        survey.orders[place, natural(stretch)] = orders
    return asked


@inline
def narrow(survey: Survey, place: int, digit: int) -> None:
    """Pass on to the next place."""
    count = 0
    for i in range(survey.live_counts[place]):
        stretch = survey.live[place, i]
        reach = longest(survey, place, stretch, digit)
        survey.reach[place + 1, natural(stretch)] = reach
        survey.live[place + 1, natural(count)] = stretch
        count += reach > 0
    survey.live_counts[place + 1] = count


@inline
def extend(survey: Survey, symbol: int, digit: int) -> None:
    """Add a symbol, whose last digit this is, to the context."""
    holds, last, sought = survey.holds, len(survey.reach) - 1, np.int32(symbol)
    holds.fill(0)
    for position in range(len(survey.symbols)):
        for stretch in range(len(holds)):
            holds[stretch] |= survey.symbols[position, stretch] == sought
    for stretch in range(len(holds)):
        survey.reach[0, stretch] = holds[stretch]
    for i in range(survey.live_counts[last]):
        stretch = survey.live[last, i]
        reach = longest(survey, last, stretch, digit)
        survey.reach[0, natural(stretch)] = min(reach + 1, LONGEST) * holds[natural(stretch)]
    for order in range(LONGEST - 1, 0, -1):
        survey.context[order] = survey.context[order - 1]
    survey.context[0] = symbol
