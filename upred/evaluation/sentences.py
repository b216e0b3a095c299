"""The errors whose unit is a whole sentence y, after the history x of earlier ones.

Each is a sum over all sentences. A step of a sequence from μ adds the terms of the sentences that
end or go wrong there, reweighted by the ratio ξ/μ of the sentence so far, so the mean is unbiased.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from upred.evaluation.errors import multiples_of_b, overgeneralisation
from upred.kernels.arrays import Floats

_LEAST_LOG = -2000.0  # it stands for the log of a ratio of 0, and can be summed


class SentenceErrors[T](NamedTuple):
    """Something for each of the three errors by sentence."""

    overgeneralisation: T
    """The probability that the sentence which the model would say is ungrammatical."""
    undergeneralisation: T
    """The probability of hearing a sentence that the model underestimates f times or more."""
    production: T
    """The mean of (√(ξ(y|x) / μ(y|x)) − 1)², which is 0 in the limit of equation (15)."""


def sentence_multiples(f: float) -> SentenceErrors[float]:
    """The most that each expected total can be, over B."""
    by_symbol = multiples_of_b(f)
    return SentenceErrors(by_symbol.overgeneralisation, by_symbol.undergeneralisation, math.log(2))


def sentence_errors(mu: Floats, xi: Floats, logs: Floats, end: int, f: float) -> Floats:
    """The three errors at each step, as rows. `logs` is log2 ξ/μ of the sentence before it."""
    ratios = np.exp2(logs)
    true, believed = mu[:, end], ratios * xi[:, end]
    return np.array(
        SentenceErrors(
            ratios * overgeneralisation(mu, xi),
            true * (f * believed <= true),
            (np.sqrt(believed) - np.sqrt(true)) ** 2 * (true > 0),
        )
    )


def log_ratios(mu: Floats, xi: Floats) -> Floats:
    """log2 ξ/μ of symbols that had these probabilities, all possible under μ."""
    with np.errstate(divide="ignore"):
        logs: Floats = np.maximum(np.log2(xi) - np.log2(mu), _LEAST_LOG)
    return logs


def within_sentences(logs: Floats, ends: NDArray[np.bool_], first: float) -> Floats:
    """The sums of the logs since the last end: before each symbol, and after the last."""
    totals = np.append(0.0, first + logs.cumsum())
    starts = np.maximum.accumulate(np.append(0, ends * np.arange(1, len(logs) + 1)))
    sums: Floats = totals - totals[starts]
    sums[0] = first
    return sums
