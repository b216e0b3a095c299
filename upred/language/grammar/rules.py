"""Numbered rules, and what follows from their probabilities alone.

Nonterminals are numbered from 0, which is the start. Word i is written ~i, so it is negative.
"""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from upred.kernels.arrays import Floats
from upred.kernels.jit import kernel

type Side = tuple[int, ...]
type Rule = tuple[int, Side]
type Weights = dict[Rule, float]
"""A probability or a count for each rule."""

START = 0

_ROUNDING = 1e-15
# A grammar whose expected size is just infinite still ends. This keeps rounding from tipping it.
_CRITICAL_MARGIN = 1e-9
_NEWTON_STEPS = 200  # at worst, Newton's method gains a bit a step


def nonterminal_count(rules: Iterable[Rule]) -> int:
    """One more than the highest nonterminal that has a rule."""
    return 1 + max((left for left, _ in rules), default=START)


def totals(weights: Weights) -> dict[int, float]:
    """The weight of each nonterminal's rules together."""
    sums: dict[int, float] = defaultdict(float)
    for (left, _), weight in weights.items():
        sums[left] += weight
    return sums


def normalised(weights: Weights) -> Weights:
    """The rules of positive weight, scaled so that each nonterminal's sum to 1."""
    sums = totals(weights)
    return {rule: weight / sums[rule[0]] for rule, weight in weights.items() if weight > 0}


def reachable(weights: Weights) -> Weights:
    """The rules of positive weight that a derivation from the start can come to."""
    children: dict[int, set[int]] = defaultdict(set)
    for (left, right), weight in weights.items():
        if weight > 0:
            children[left].update(right)
    found, frontier = {START}, [START]
    while frontier:
        new = children[frontier.pop()] - found
        found |= new
        frontier += new
    return {rule: weight for rule, weight in weights.items() if weight > 0 and rule[0] in found}


def productive(weights: Weights) -> Weights:
    """The rules that some finite derivation begins with."""
    missing = {rule: {symbol for symbol in rule[1] if symbol >= 0} for rule in weights}
    users: dict[int, list[Rule]] = defaultdict(list)
    for rule, symbols in missing.items():
        for symbol in symbols:
            users[symbol].append(rule)
    frontier = [rule[0] for rule, symbols in missing.items() if not symbols]
    while frontier:
        for rule in users.pop(symbol := frontier.pop(), ()):
            missing[rule].remove(symbol)
            if not missing[rule]:
                frontier.append(rule[0])
    return {rule: weight for rule, weight in weights.items() if not missing[rule]}


@kernel
def _eliminate(matrix: Floats, k: int) -> float:
    """Add the paths that pass through row k, and return the weight of the loops on it."""
    onward, loop = matrix[k], matrix[k, k]
    loops = 1 / max(1 - loop, _ROUNDING)
    for i in range(len(matrix)):
        if i != k and matrix[i, k] > 0:
            row, through = matrix[i], matrix[i, k] * loops
            for j in range(len(row)):
                row[j] += through * onward[j]
    for j in range(len(onward)):
        onward[j] *= loops
    return loop  # type: ignore[no-any-return]


def closure(matrix: Floats) -> Floats:
    """I + M + M² + …: the total weight of the paths between each two rows.

    This is Lehmann's elimination. Unlike a general inverse it keeps zeros exact and skips them.
    """
    paths = matrix.astype(np.float64)
    for k in range(len(paths)):
        _eliminate(paths, k)
    return paths + np.eye(len(paths))


def expected_children(probabilities: Weights, size: int) -> Floats:
    """How many of each nonterminal (column) one rewriting of each (row) is expected to give."""
    matrix = np.zeros((size, size))
    for (left, right), probability in probabilities.items():
        for symbol in right:
            if symbol >= 0:
                matrix[left, symbol] += probability
    return matrix


def runaway(probabilities: Weights) -> int | None:
    """A nonterminal that multiplies faster than it dies out, so that derivations may never end."""
    children = expected_children(probabilities, nonterminal_count(probabilities))
    children *= 1 - _CRITICAL_MARGIN
    return next((k for k in range(len(children)) if _eliminate(children, k) >= 1), None)


def ending_probabilities(probabilities: Weights, size: int) -> Floats:
    """For each nonterminal, the probability of a finite derivation that uses only these rules.

    It is the least solution of x = f(x), found by Newton's method (Etessami and Yannakakis).
    """
    terms: Weights = defaultdict(float)
    for (left, right), probability in productive(probabilities).items():
        terms[left, tuple(symbol for symbol in right if symbol >= 0)] += probability
    ending = np.zeros(size)
    for _ in range(_NEWTON_STEPS):
        image, slopes, values = np.zeros(size), np.zeros((size, size)), ending.tolist()
        for (left, right), probability in terms.items():
            factors = [values[symbol] for symbol in right]
            image[left] += probability * math.prod(factors)
            for i, symbol in enumerate(right):
                slopes[left, symbol] += probability * math.prod(factors[:i] + factors[i + 1 :])
        if (image - ending <= _ROUNDING * image).all():
            break
        ending = np.minimum(1, ending + closure(slopes) @ np.maximum(0, image - ending))
    return ending


def given_ending(probabilities: Weights, ending: Floats) -> Weights:
    """The probabilities of the rules in the derivations that `ending_probabilities` counts."""
    return normalised(
        {
            rule: probability * math.prod(float(ending[s]) for s in rule[1] if s >= 0)
            for rule, probability in probabilities.items()
        }
    )


def proper(weights: Weights) -> Weights:
    """Probabilities in proportion to the weights, and given that the derivation ends."""
    probabilities = normalised(productive(weights))
    if runaway(probabilities) is None:
        return probabilities
    size = nonterminal_count(probabilities)
    return given_ending(probabilities, ending_probabilities(probabilities, size))
