"""Learning to map sentences to meanings and back, by predicting ⟨sentence, meaning⟩ pairs.

This is section 6 of Hsu, Chater and Vitányi, "Language learning from positive evidence,
reconsidered". A pair is one symbol, so any model can be the learner.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from upred.core.alphabet import Alphabet
from upred.core.checks import checked_integer
from upred.core.model import Model
from upred.evaluation.errors import Matching, kl, multiples_of_b, squared_error
from upred.evaluation.measure import MOST_RUNS, MOST_SYMBOLS
from upred.evaluation.result import Average, Curve
from upred.evaluation.runs import run_seed
from upred.files import PathLike
from upred.kernels.arrays import Floats
from upred.language.records import read_records
from upred.predictors.names import ModelLike, make_model
from upred.sources import Markov

type Pair = tuple[Hashable, Hashable]

DIRECTIONS = "pair", "meaning given sentence", "sentence given meaning"
MAX_PAIRS = 1 << 18
"""The most sentences × meanings."""

_SENTENCE, _MEANING = 0, 1
_OF_B = multiples_of_b(f=math.inf)


class MappingErrors(NamedTuple):
    """For each of `DIRECTIONS`, the expected errors as they add up, with their bounds."""

    squared_error: dict[str, Curve]
    kl: dict[str, Curve]
    bound_reason: str


def pair_source(weights: Mapping[Pair, float], alphabet: Alphabet | None = None) -> Model:
    """Independent pairs, drawn in proportion to their weights.

    By default the alphabet pairs every sentence with every meaning, so it gives nothing away.
    """
    for pair, weight in weights.items():
        if not (isinstance(pair, tuple) and len(pair) == 2 and 0 <= weight < math.inf):
            raise ValueError(
                f"expected (sentence, meaning): a weight ≥ 0, not {pair!r}: {weight!r}"
            )
    if not (total := sum(weights.values())):
        raise ValueError("no pair has a positive weight")
    if alphabet is None:
        sentences, meanings = (dict.fromkeys(side) for side in zip(*weights, strict=True))
        _check_size(len(sentences), len(meanings))
        alphabet = Alphabet(product(sentences, meanings))
    law = {pair: weight / total for pair, weight in weights.items()}
    return Markov({(): law}, alphabet=alphabet)


def read_pairs(path: PathLike) -> dict[Pair, float]:
    """The weights in a CSV file with columns sentence, meaning and, if rows differ, weight."""
    weights: dict[Pair, float] = defaultdict(float)
    for record in read_records(path, ("sentence", "meaning")):
        weight = record.number("weight", least=0) if "weight" in record.cells else 1.0
        weights[record.cells["sentence"], record.cells["meaning"]] += weight
    return dict(weights)


def meanings_of(model: Model, sentence: Hashable) -> dict[Hashable, float]:
    """P(meaning | sentence) for the model's next pair, likeliest first."""
    return _conditional(model, _SENTENCE, sentence)


def sentences_for(model: Model, meaning: Hashable) -> dict[Hashable, float]:
    """P(sentence | meaning) for the model's next pair, likeliest first."""
    return _conditional(model, _MEANING, meaning)


def measure_mapping(
    model: ModelLike, source: Model, n: int = 1000, runs: int = 32, seed: int = 0
) -> MappingErrors:
    """The model's errors on n pairs from the source: on the pair, and in each direction.

    A direction's error is averaged over what is given, as often as the source gives it. The bound
    on the pair's error holds for both (docs/theory.md).
    """
    n = checked_integer(n, "n", least=1, most=MOST_SYMBOLS)
    seed = checked_integer(seed, "seed")
    model = make_model(model, source.alphabet)
    average = Average((2, len(DIRECTIONS), n))
    for run in range(checked_integer(runs, "runs", least=1, most=MOST_RUNS)):
        average.add(_sampled(model.copy(), source.copy(), n, run_seed(seed, run)).cumsum(axis=-1))
    bits, reason = model.bound(source, n)
    curves = []
    multiples = _OF_B.squared_error, _OF_B.kl
    for multiple, means, stderrs in zip(multiples, average.mean(), average.stderr(), strict=True):
        bound = None if bits is None else bits * multiple
        rows = zip(DIRECTIONS, means, stderrs, strict=True)
        curves.append({name: Curve(mean, stderr, bound) for name, mean, stderr in rows})
    return MappingErrors(curves[0], curves[1], reason)


def _sampled(model: Model, source: Model, n: int, seed: int) -> Floats:
    """Both errors in each direction at each step of one sample."""
    matched, grid = Matching(model.alphabet, source.alphabet), _Grid(model.alphabet)
    pairs, length = source.sample(n, seed), MAX_PAIRS // grid.cells
    blocks = []
    for start in range(0, n, length):
        block = pairs[start : start + length]
        mu, xi = grid(matched(source.feed_predictions(block))), grid(model.feed_predictions(block))
        whole = [table.reshape(len(block), 1, -1) for table in (mu, xi)]
        views = whole, (mu, xi), (mu.swapaxes(1, 2), xi.swapaxes(1, 2))
        blocks.append(np.stack([_conditional_errors(*view) for view in views], axis=1))
    return np.concatenate(blocks, axis=-1)


def _conditional_errors(mu: Floats, xi: Floats) -> Floats:
    """Squared error and KL between the rows of two joint tables, weighted by μ's row sums."""
    steps, rows, columns = mu.shape
    given = mu.sum(axis=2)
    truth, guess = (_by_row(table.reshape(-1, columns)) for table in (mu, xi))
    errors = np.array([squared_error(truth, guess), kl(truth, guess)]).reshape(2, steps, rows)
    weighted: Floats = (errors * given).sum(axis=2)
    return weighted


def _by_row(table: Floats) -> Floats:
    sums = table.sum(axis=1, keepdims=True)
    return table / np.where(sums > 0, sums, 1)


class _Grid:
    """Lays predictions out as tables of sentences × meanings."""

    def __init__(self, alphabet: Alphabet) -> None:
        sides = [Alphabet(dict.fromkeys(side)) for side in _sides(alphabet)]
        self._shape = len(sides[_SENTENCE]), len(sides[_MEANING])
        _check_size(*self._shape)
        self.cells = math.prod(self._shape)
        self._rows, self._columns = map(Alphabet.encode, sides, _sides(alphabet), strict=True)

    def __call__(self, predictions: Floats) -> Floats:
        tables = np.zeros((len(predictions), *self._shape))
        tables[:, self._rows, self._columns] = predictions
        return tables


def _sides(alphabet: Alphabet) -> list[tuple[Hashable, ...]]:
    """The sentence of each symbol, and the meaning of each."""
    pairs = [symbol for symbol in alphabet if isinstance(symbol, tuple) and len(symbol) == 2]
    if len(pairs) < len(alphabet):
        raise ValueError(f"expected symbols that are (sentence, meaning) pairs, not {alphabet!r}")
    return list(zip(*pairs, strict=True))


def _conditional(model: Model, side: int, given: Hashable) -> dict[Hashable, float]:
    sides = _sides(model.alphabet)
    joint = zip(sides[side], sides[1 - side], model.predict().tolist(), strict=True)
    shares = {other: p for own, other, p in joint if own == given and p > 0}
    if not (total := sum(shares.values())):
        raise ValueError(f"the model gives {given!r} no probability")
    return {other: shares[other] / total for other in sorted(shares, key=lambda o: -shares[o])}


def _check_size(sentences: int, meanings: int) -> None:
    if sentences * meanings > MAX_PAIRS:
        raise ValueError(
            f"{sentences:,} sentences × {meanings:,} meanings exceed the limit of {MAX_PAIRS:,}"
        )
