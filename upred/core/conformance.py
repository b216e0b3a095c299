"""The checks that every model must pass, the built-in ones and users' own alike."""

import pickle
from collections.abc import Callable
from itertools import compress, count

import numpy as np

from upred.core.alphabet import UNSEEN, Symbol
from upred.core.checks import checked_distribution, checked_integer
from upred.core.model import Model
from upred.kernels.arrays import Floats


class ConformanceError(AssertionError):
    """A model broke a promise of the `Model` interface."""


def check_model(model: Model, n: int = 60, seed: int = 0, tolerance: float = 1e-4) -> None:
    """Raise `ConformanceError`, naming the promise, if the model breaks one on n symbols.

    The reference is the plainest use: `predict`, then `update`, one symbol at a time. Every other
    route must agree with it. The model is unchanged. The default tolerance is 1e-4, which allows
    for float32 arithmetic; upred's own learners agree to 1e-9.
    """
    reference = _Reference(model, checked_integer(n, "n", least=4), seed, tolerance)
    for check in _CHECKS:
        try:
            check(model.copy(), reference)
        except (ConformanceError, ValueError) as error:
            raise ConformanceError(f"{model!r} breaks this: {check.__doc__} ({error})") from None


class _Reference:
    """A sequence that the model holds possible, with its predictions and costs along it.

    On an open alphabet the sequence brings new symbols, and the rows have the final width.
    """

    def __init__(self, model: Model, n: int, seed: int, tolerance: float) -> None:
        self.tolerance = tolerance
        self.symbols: list[Symbol] = []
        self.costs = np.empty(n)
        self.open = model.alphabet.open
        model, generator = model.copy(), np.random.default_rng(seed)
        rows = [self._prediction(model)]
        for t in range(n):
            index = generator.choice(len(rows[t]), p=rows[t] / rows[t].sum())
            symbol, self.costs[t] = model.alphabet.symbols[index], -np.log2(rows[t][index])
            if symbol is UNSEEN:
                new = model.top(len(rows[t])) if model.names_unseen else map(chr, count(97))
                symbol = next(each for each in new if each not in model.alphabet)
                self.costs[t] = max(self.costs[t], model.update(symbol))  # spelling is on top
            else:
                model.update(symbol)
            self.symbols.append(symbol)
            rows.append(self._prediction(model))
        self._width = len(rows[-1])
        self.predictions = np.array([self.widened(row) for row in rows])

    def _prediction(self, model: Model) -> Floats:
        what = f"the prediction at position {len(self.symbols)}"
        try:
            row = np.array(model.predict(), np.float64)
            normalised = checked_distribution(row, what, len(model.alphabet))
        except ValueError as error:
            raise ConformanceError(f"{model!r} gives no distribution: {error}") from None
        self.expect(row, normalised, f"{model!r}: the sum of {what}")
        return row

    def widened(self, row: Floats) -> Floats:
        """The prediction, with zeros for the symbols that an open alphabet has yet to meet."""
        return np.insert(row, -1, np.zeros(self._width - len(row))) if self.open else row

    def expect(self, actual: Floats | float, expected: Floats | float, what: str) -> None:
        if np.shape(actual) != np.shape(expected):
            raise ConformanceError(f"{what} has shape {np.shape(actual)}")
        if not np.allclose(actual, expected, rtol=self.tolerance, atol=self.tolerance):
            raise ConformanceError(f"{what} is off by {np.max(np.abs(actual - expected)):.3g}")

    def expect_rest(self, model: Model, start: int) -> None:
        """The model, `start` symbols in, must go on as the reference did."""
        rows = model.feed_predictions(self.symbols[start:])
        self.expect(rows, self.predictions[start:-1], "feed_predictions")
        self.expect(model.predict(), self.predictions[-1], "the last prediction")

    def half_fed(self, model: Model) -> int:
        half = len(self.symbols) // 2
        model.feed(self.symbols[:half])
        return half


def _check_update(model: Model, reference: _Reference) -> None:
    """update costs −log2 of what was predicted, whether or not predict is called."""
    costs = [model.update(symbol) for symbol in reference.symbols]
    reference.expect(np.array(costs), reference.costs, "update")


def _check_predict(model: Model, reference: _Reference) -> None:
    """predict changes nothing, and returns an array of the caller's own."""
    half = reference.half_fed(model)
    model.predict()[:] = 0
    again = reference.widened(model.predict())
    reference.expect(again, reference.predictions[half], "a second predict")
    reference.expect_rest(model, half)


def _check_blocks(model: Model, reference: _Reference) -> None:
    """a sequence gives the same results however it is cut, so no block looks ahead."""
    reference.expect_rest(model.copy(), 0)
    reference.expect(model.copy().feed(reference.symbols), reference.costs, "feed")
    pieces = [reference.symbols[:1], [], reference.symbols[1:4], reference.symbols[4:]]
    costs = np.concatenate([model.feed(piece) for piece in pieces])
    reference.expect(costs, reference.costs, "feed in pieces")


def _check_code_length(model: Model, reference: _Reference) -> None:
    """code_length is the sum of the costs, and leaves the model as it was."""
    reference.expect(model.code_length(reference.symbols), reference.costs.sum(), "code_length")
    half = reference.half_fed(model)
    bits = model.code_length(reference.symbols[half:])
    reference.expect(bits, reference.costs[half:].sum(), "code_length")
    reference.expect_rest(model, half)


def _check_pieces(model: Model, reference: _Reference) -> None:
    """sentences are each scored from the present state, which is kept."""
    half = reference.half_fed(model)
    rest, end = reference.symbols[half:], model.alphabet.end
    sentences = [rest[:3], [], rest[::-1], rest]
    if end is not None:
        bits = np.array([model.copy().feed([*sentence, end]).sum() for sentence in sentences])
        possible = np.isfinite(bits)  # a grammar refuses the others
        scored = model.score_sentences(compress(sentences, possible))
        reference.expect(scored, bits[possible], "score_sentences")
    if not reference.open and np.isfinite(reference.costs).all():
        indices = model.indices_of([*rest[:3], *rest])
        rows, offsets = np.empty((len(indices), len(model.alphabet))), [0, len(rest[:3])]
        costs = model.try_indices(indices, np.array([*offsets, len(indices)]), rows)
        reference.expect(costs[offsets[1] :], reference.costs[half:], "try_indices")
        reference.expect(rows[offsets[1] :], model.copy().feed_predictions(rest), "try_indices")
    reference.expect_rest(model, half)


def _check_unseen(model: Model, reference: _Reference) -> None:
    """what a model says of the symbols that it was never fed agrees with its predictions."""
    model.reset()
    if len(model.alphabet) > 2 and not reference.open:
        model.feed([model.alphabet.symbols[0]] * 3)
        others = model.predict()[1:]
        if model.unseen_equally_likely:
            reference.expect(others, np.full(len(others), others[0]), "the prediction")
        reference.expect(model.tail_mass(2), others[1:].sum(), "tail_mass")


def _check_trials(model: Model, reference: _Reference) -> None:
    """trials nest, and each is forgotten."""
    half = reference.half_fed(model)
    with model.trial():
        model.update(reference.symbols[half])
        with model.trial():
            model.feed(model.sample(half, seed=1))
        reference.expect_rest(model, half + 1)
    reference.expect_rest(model, half)


def _check_sample(model: Model, reference: _Reference) -> None:
    """sample draws from the predictions, by its seed alone, and leaves the model as it was."""
    half = reference.half_fed(model)
    uniforms = np.random.default_rng(2).random(half)
    if model.names_unseen:  # indices cannot stand for what it draws
        expected = model.copy().sample(half, seed=2)
    else:
        expected = model.alphabet.decode(Model.draw_indices(model, uniforms))
    if model.sample(half, seed=2) != expected:
        raise ConformanceError("the sample differs")
    reference.expect_rest(model, half)


def _check_copy(model: Model, reference: _Reference) -> None:
    """a copy, or a model that was pickled, goes on alone."""
    half = reference.half_fed(model)
    reference.expect_rest(model.copy(), half)
    try:
        pickled = pickle.dumps(model)
    except pickle.PicklingError, AttributeError:
        pass  # a lambda or a local class is no fault of the model
    else:
        reference.expect_rest(pickle.loads(pickled), half)
    reference.expect_rest(model, half)


def _check_reset(model: Model, reference: _Reference) -> None:
    """reset forgets everything that was fed."""
    untrained = model.copy()
    untrained.reset()
    reference.half_fed(model)
    model.reset()
    symbols = reference.symbols if reference.open else untrained.sample(len(reference.symbols))
    reference.expect(model.feed(symbols), untrained.feed(symbols), "feed after reset")


def _check_explain(model: Model, reference: _Reference) -> None:
    """explain ranks hypotheses by posteriors that sum to at most 1, and changes nothing."""
    half = reference.half_fed(model)
    posteriors = [hypothesis.posterior for hypothesis in model.explain()]
    if posteriors != sorted(posteriors, reverse=True) or sum(posteriors) > 1 + reference.tolerance:
        raise ConformanceError(f"the posteriors are {posteriors}")
    reference.expect_rest(model, half)


_CHECKS: tuple[Callable[[Model, _Reference], None], ...] = (
    _check_update,
    _check_blocks,
    _check_predict,
    _check_code_length,
    _check_pieces,
    _check_unseen,
    _check_trials,
    _check_sample,
    _check_copy,
    _check_reset,
    _check_explain,
)
