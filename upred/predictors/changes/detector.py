"""An alarm for when the latest symbols are better predicted by their own counts than by the model.

For each of a few orders, a Markov chain is estimated from a sliding window, and Page's CUSUM test
(1954) compares it with the model. Another such test compares plain guessing with the model, and so
notices at once when a confident model starts to go wrong. A third notices when the model's own
costs fall: it has then begun to learn a new pattern, which a program may fit far better.
"""

from typing import Any

import numpy as np

from upred.kernels.arrays import record
from upred.kernels.jit import inline, natural
from upred.kernels.numerics import extended_key

# Chosen on junk followed by a named source, for the shortest delay with few false alarms.
_ORDERS = (0, 1, 2, 4, 6, 9)
_TESTS = len(_ORDERS) + 2
_FALL, _MEMORY = 0.8, 256  # costs have fallen below this share of their mean over so many symbols
_WINDOW = 96
_CHAIN_ODDS, _GUESSING_ODDS = 2.0**14, 2.0**11  # at which the alarm is raised
_LEARNING_TIME = 32  # about how long after a change a chain starts to gain
_SLOT_BITS = 10

DETECTOR = record(
    time=np.int64,
    usual=np.float64,  # the mean cost
    distinct=np.int64,  # about how many symbols are in the window
    contexts=(np.uint64, max(_ORDERS) + 1),  # the hash of the last k symbols
    odds=(np.float64, _TESTS),  # of each chain, of guessing, and of a fall in costs
    onsets=(np.int64, _TESTS),  # when each was last behind the model
    onset=np.int64,  # where the latest alarm puts the change
    counted=(np.uint16, (_WINDOW, len(_ORDERS), 2)),  # the slots, to take the counts back
    counts=(np.uint8, (len(_ORDERS), 2, 1 << _SLOT_BITS)),  # of contexts, and of what followed
)


@inline
def _slot(key: Any) -> Any:
    return key >> np.uint64(64 - _SLOT_BITS)


@inline
def _cusum(detector: Any, test: int, ratio: float, threshold: float, delay: int) -> bool:
    detector.odds[test] *= ratio
    if detector.odds[test] <= 1:
        detector.odds[test], detector.onsets[test] = 1.0, detector.time + 1
    if detector.odds[test] > threshold:
        detector.onset = max(0, detector.onsets[test] - delay)
    return detector.odds[test] > threshold  # type: ignore[no-any-return]


@inline
def observe(detector: Any, size: int, symbol: int, cost: float) -> bool:
    """Count a symbol that had this cost. Returns whether to raise an alarm."""
    at, base, alarm = natural(detector.time % _WINDOW), 1 / size, False
    probability = np.exp2(-cost)
    for k in range(len(_ORDERS)):
        counts, counted = detector.counts[k], detector.counted[at, k]
        if detector.time >= _WINDOW:
            counts[0, counted[0]] -= 1
            counts[1, counted[1]] -= 1
            detector.distinct -= k == 0 and counts[1, counted[1]] == 0
        context = detector.contexts[_ORDERS[k]]
        counted[0], counted[1] = _slot(context), _slot(extended_key(context, symbol))
        total = counts[0, counted[0]]
        own = (min(counts[1, counted[1]], total) + base) / (total + 1)
        counts[0, counted[0]] += 1
        counts[1, counted[1]] += 1
        if k == 0:
            base = own
            detector.distinct += counts[1, counted[1]] == 1
        alarm |= _cusum(detector, k, own / probability, _CHAIN_ODDS, _LEARNING_TIME)
    alarm |= _cusum(detector, len(_ORDERS), 1 / (size * probability), _GUESSING_ODDS, 0)
    fall = np.exp2(_FALL * detector.usual - cost)
    alarm |= _cusum(detector, _TESTS - 1, fall, _CHAIN_ODDS, _LEARNING_TIME)
    detector.usual += (cost - detector.usual) / min(detector.time + 1, _MEMORY)
    for length in range(len(detector.contexts) - 1, 0, -1):
        detector.contexts[length] = extended_key(detector.contexts[length - 1], symbol)
    detector.time += 1
    if alarm:
        detector.usual *= _FALL  # lest one fall raise many alarms
        for test in range(_TESTS):
            detector.odds[test], detector.onsets[test] = 1.0, detector.time
    return alarm
