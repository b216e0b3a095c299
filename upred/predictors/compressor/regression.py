"""The calibration: a softmax regression from the answers to probes to a digit's probabilities."""

import math
from typing import NamedTuple

import numpy as np

from upred.kernels.arrays import Floats, IntArray
from upred.kernels.jit import natural, routine
from upred.kernels.vectors import add_scaled, dot
from upred.predictors.compressor.probes import MOST_RADIX
from upred.predictors.compressor.survey import LONGEST, Survey, longest

_ORDERS = (1, 2, 3, 4, 6, 8, 12, 16, LONGEST)  # the context lengths that have features
_LEVELS = len(_ORDERS)
_LEVELS_WITHIN = np.searchsorted(_ORDERS, np.arange(LONGEST + 1), side="right")
_BLEND, _FREQUENCY, _RECENCY = range(2 * _LEVELS, 2 * _LEVELS + 3)
_FEATURES = _RECENCY + 1
# These, and the features' scales, were chosen on English, C, a Markov chain and Thue-Morse.
_PRIOR_PRECISION, _FORGETTING = 3.0, 0.0005
_FIRST_WEIGHTS = -1.0, 0.3  # of the blend and the frequency
_ESCAPE = 4.0  # the weight of the shorter context in the blend, for each digit that is found
_RECENT = 24  # older stretches would have almost no say
_SAY = 0.3 * 0.7 ** np.arange(_RECENT)  # of a stretch in the recency feature, by its age
_NEGLIGIBLE = 0.002  # a probability whose share of the curvature is not worth adding
_LARGEST_GAP = 50.0  # between two logits, so that no probability is zero


class Regression(NamedTuple):
    """A Gaussian belief about the weights, kept up by one Newton step for each symbol."""

    weights: Floats
    precision: Floats  # only the lower triangle is kept

    @classmethod
    def prior(cls) -> Regression:
        weights = np.zeros(_FEATURES)
        weights[_BLEND], weights[_FREQUENCY] = _FIRST_WEIGHTS
        return cls(weights, np.eye(_FEATURES) * _PRIOR_PRECISION)


class Evidence(NamedTuple):
    """Room for the features of one symbol's digits, and for learning from them."""

    features: Floats  # by place, digit and feature
    probabilities: Floats  # by place and digit
    counts: IntArray  # of stretches, by digit and longest context
    found: Floats  # by level and digit
    gradient: Floats
    mean: Floats
    centred: Floats
    factor: Floats

    @classmethod
    def empty(cls, places: int, radix: int) -> Evidence:
        return cls(
            features=np.zeros((places, radix, _FEATURES)),
            probabilities=np.zeros((places, radix)),
            counts=np.zeros((MOST_RADIX, LONGEST + 1), np.int64),
            found=np.zeros((_LEVELS, radix)),
            gradient=np.zeros(_FEATURES),
            mean=np.zeros(_FEATURES),
            centred=np.zeros(_FEATURES),
            factor=np.zeros((_FEATURES, _FEATURES)),
        )


@routine
def tally(evidence: Evidence, survey: Survey, place: int, stretches: int, newest: int) -> None:
    """Count the stretches in which each digit is found, at each of the orders."""
    found, features = evidence.found, evidence.features[place]
    found.fill(0.0)
    features.fill(0.0)
    counts = evidence.counts
    counts.fill(0)
    for i in range(survey.live_counts[place]):
        stretch = survey.live[place, i]
        for digit in range(MOST_RADIX):
            counts[digit, natural(longest(survey, place, stretch, digit))] += 1
        age = newest - stretch + stretches * (stretch > newest)
        if age < _RECENT:
            for digit in range(len(features)):
                levels = _LEVELS_WITHIN[longest(survey, place, stretch, digit)]
                features[digit, _RECENCY] += _SAY[age] * levels
    for digit in range(len(features)):
        for order in range(1, LONGEST + 1):
            found[_LEVELS_WITHIN[order] - 1, digit] += counts[digit, order]
    for level in range(_LEVELS - 1, 0, -1):
        add_scaled(found[level - 1], 1.0, found[level])


@routine
def describe(evidence: Evidence, place: int, stretches: int) -> None:
    """Turn the tally into features, and the order-0 frequencies into a blend of all orders."""
    features, blend = evidence.features[place], evidence.probabilities[place]
    for digit in range(len(blend)):
        if blend[digit]:
            features[digit, _FREQUENCY] = 0.3 * math.log(blend[digit])
    for level in range(_LEVELS):
        found, total, escape = evidence.found[level], 0.0, 0.0
        for digit in range(len(blend)):
            if found[digit]:
                # Were occurrences Poisson, this many would be found in that many of the stretches.
                found[digit] = -stretches * math.log1p(found[digit] / -(stretches + 0.5))
                total, escape = total + found[digit], escape + _ESCAPE
        if not total:
            break
        for digit in range(len(blend)):
            if found[digit]:
                features[digit, 2 * level] = 0.3 * math.log1p(found[digit] / blend[digit])
                features[digit, 2 * level + 1] = found[digit] / (total + 0.5)
            blend[digit] = (found[digit] + escape * blend[digit]) / (total + escape)
    for digit in range(len(blend)):
        if blend[digit]:
            features[digit, _BLEND] = 0.3 * math.log(blend[digit])


@routine
def tilt(regression: Regression, features: Floats, probabilities: Floats) -> None:
    """Tilt the probabilities of a place's digits by the evidence."""
    top, total = -math.inf, 0.0
    for digit in range(len(probabilities)):
        if probabilities[digit]:
            top = max(top, dot(regression.weights, features[digit]))
    for digit in range(len(probabilities)):
        if probabilities[digit]:
            logit = dot(regression.weights, features[digit])
            probabilities[digit] *= math.exp(max(logit - top, -_LARGEST_GAP))
            total += probabilities[digit]
    for digit in range(len(probabilities)):
        probabilities[digit] /= total


@routine
def observe(regression: Regression, evidence: Evidence, place: int, outcome: int) -> None:
    """Add a digit's gradient and curvature."""
    features, probabilities = evidence.features[place], evidence.probabilities[place]
    mean, centred = evidence.mean, evidence.centred
    mean.fill(0.0)
    for digit in range(len(probabilities)):
        add_scaled(mean, probabilities[digit], features[digit])
    for i in range(_FEATURES):
        evidence.gradient[i] += features[outcome, i] - mean[i]
    for digit in range(len(probabilities)):
        if digit != outcome and probabilities[digit] < _NEGLIGIBLE:
            continue
        for i in range(_FEATURES):
            centred[i] = features[digit, i] - mean[i]
        for i in range(_FEATURES):
            scaled = probabilities[digit] * centred[i]
            if scaled:
                add_scaled(regression.precision[i, : i + 1], scaled, centred)


@routine
def newton_step(regression: Regression, evidence: Evidence) -> None:
    """Move the weights by precision⁻¹ gradient, by Cholesky's method, and forget a little."""
    precision, factor, step = regression.precision, evidence.factor, evidence.gradient
    for i in range(_FEATURES):
        for j in range(i + 1):
            rest = precision[i, j] - dot(factor[i, :j], factor[j])
            factor[i, j] = rest / factor[j, j] if j < i else math.sqrt(rest)
            precision[i, j] *= 1 - _FORGETTING
        precision[i, i] += _PRIOR_PRECISION * _FORGETTING
        step[i] = (step[i] - dot(factor[i, :i], step)) / factor[i, i]
    for i in range(_FEATURES - 1, -1, -1):
        step[i] /= factor[i, i]
        regression.weights[i] += step[i]
        add_scaled(step[:i], -step[i], factor[i])
    step.fill(0.0)
