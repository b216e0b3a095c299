"""Is there any pattern in a sequence? Ryabko's test by compression, valid whenever one stops."""

from dataclasses import dataclass, field

import numpy as np

from upred.core.alphabet import Alphabet, AlphabetLike, Symbols
from upred.core.checks import checked_integer
from upred.evaluation.scorer import BLOCK
from upred.evaluation.scoring import ProgressBar, no_progress
from upred.kernels.arrays import Floats, Indices, IntArray
from upred.kernels.estimators import x_log_x
from upred.predictors.names import ModelLike, make_model
from upred.readers.alphabets import IN_THE_INPUT, choose_alphabet
from upred.readers.corpus import Corpus

LEVEL = 0.05
"""The p-value up to which a pattern is named."""

MOST_ORDER = 64


@dataclass(frozen=True, eq=False)
class RandomnessResult:
    """The evidence against the hypothesis that a Markov chain of some order made the sequence."""

    p_value: float
    """2^-bits_saved. It underflows to 0 past 1,074 bits."""
    bits_saved: float
    """The most bits by which the model beat the best such chain, on any start of the sequence."""
    explanation: str
    """The model's best hypothesis, or "no pattern found" if the p-value is above 5%."""
    evidence: Floats = field(repr=False)
    """The bits saved on the first 1..n symbols."""


def randomness(
    sequence: Symbols,
    order: int = 0,
    alphabet: AlphabetLike | None = None,
    model: ModelLike | None = None,
) -> RandomnessResult:
    """Test whether each symbol depends on nothing but the `order` symbols before it.

    At order 0 that is whether they are independent draws, however biased. The p-value stays valid
    if you test again as the sequence grows. The alphabet is by default the symbols that occur: give
    it if the source may have others. `model`, which is as in `predict`, must be chosen before you
    look at the sequence.
    """
    return randomness_of(Corpus.of(sequence), order, alphabet, model)


def randomness_of(
    corpus: Corpus,
    order: int,
    alphabet: AlphabetLike | None,
    model: ModelLike | None,
    progress: ProgressBar = no_progress,
) -> RandomnessResult:
    """`randomness`, with a progress bar."""
    order = checked_integer(order, "order", most=MOST_ORDER)
    if not len(corpus):
        raise ValueError(f"there is no {corpus.unit} to test")
    told = False
    if alphabet is None:
        alphabet, basis, _ = choose_alphabet([corpus], open=False)
        told = basis == IN_THE_INPUT
    learner = make_model(model, Alphabet.of(alphabet))
    costs, blocks = [], []
    with progress("testing", len(corpus)) as advance:
        for start in range(0, len(corpus), BLOCK):
            costs.append(learner.feed(block := corpus[start : start + BLOCK]))
            blocks.append(learner.alphabet.encode(block))
            advance(len(block))
    indices = np.concatenate(blocks)
    evidence = (_chain_costs(indices, order) - np.concatenate(costs)).cumsum()
    evidence -= _alphabet_bits(indices) if told else 0.0
    bits = max(0.0, float(evidence.max()))
    explanation = learner.explain(1)[0].text if 2**-bits <= LEVEL else "no pattern found"
    return RandomnessResult(2**-bits, bits, explanation, evidence)


def _alphabet_bits(indices: Indices) -> float:
    """What a model is charged for being told which symbols will occur: see docs/theory.md."""
    counts = np.unique(indices, return_counts=True)[1]
    return float(np.exp(1.0 - counts).sum() / np.log(2))


def _chain_costs(indices: Indices, order: int) -> Floats:
    """What each symbol adds to −log2 of the maximum likelihood. The first `order` are free."""
    costs, count = np.zeros(len(indices)), len(indices) - order
    if count > 0:
        size, contexts = int(indices.max()) + 1, np.zeros(count, np.int64)
        for lag in range(order):
            contexts = np.unique(contexts * size + indices[lag:][:count], return_inverse=True)[1]
        costs[order:] = _growth(contexts) - _growth(contexts * size + indices[order:])
    return costs


def _growth(keys: IntArray) -> Floats:
    """What each key adds to Σ n log2 n, over the counts n of the keys so far."""
    order = np.argsort(keys, kind="stable")
    earlier = np.empty(len(keys))
    earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return x_log_x(earlier + 1) - x_log_x(earlier)
