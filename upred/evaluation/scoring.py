"""`upred.score` and `upred.compare`: what data costs a model, and how often its guess is right."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from upred.core.alphabet import Symbols
from upred.core.checks import checked_integer
from upred.core.model import Model
from upred.evaluation.scorer import BLOCK, Scorer
from upred.evaluation.scores import Positions, ScoreResult
from upred.predictors.changes.mixture import Restarting
from upred.predictors.names import ModelLike, labelled
from upred.predictors.quick import model_for
from upred.readers.corpus import Corpus

type Advance = Callable[[float], None]
type ProgressBar = Callable[[str, int], AbstractContextManager[Advance]]
"""Given a label and a number of symbols, it yields a function that is told of each block."""


def score(
    data: Symbols,
    train: Symbols | None = None,
    model: ModelLike | None = None,
    top: int | Iterable[int] = (1, 5),
) -> ScoreResult:
    """The bits that the data costs, and the accuracy of the `top` k guesses for each k.

    `data` and `train` are each a `Corpus` or a sequence. Without `train` the model learns as it
    reads. With it, each sentence, record or file starts from the trained state. `model` is as in
    `predict`. Accuracy takes time in proportion to the alphabet, and `top=()` leaves it out.
    """
    trained = None if train is None else Corpus.of(train)
    return score_each([Corpus.of(data)], trained, model, top)[0]


def compare(
    models: Mapping[str, ModelLike] | Iterable[str],
    data: Symbols,
    train: Symbols | None = None,
    top: int | Iterable[int] = (1, 5),
) -> dict[str, ScoreResult]:
    """The `score` of each model, by label. `models` maps labels to models, or lists names."""
    data, train, top = Corpus.of(data), None if train is None else Corpus.of(train), _checked(top)
    return {label: score(data, train, model, top) for label, model in labelled(models).items()}


def no_progress(label: str, total: int) -> AbstractContextManager[Advance]:
    """A `ProgressBar` that shows nothing."""
    return nullcontext(lambda _: None)


def score_each(
    tests: Sequence[Corpus],
    train: Corpus | None,
    model: ModelLike | None,
    top: int | Iterable[int] = (),
    open: bool | None = None,
    cuts: Callable[[Corpus], Positions] = lambda corpus: corpus.offsets,
    progress: ProgressBar = no_progress,
    entropy: bool = False,
    apart: bool = False,
    training: Callable[[Model, str], AbstractContextManager[None]] = lambda *_: nullcontext(),
) -> list[ScoreResult]:
    """`score` for each test, training only once. Costs are kept between the `cuts` of a test.

    With `apart`, each sentence starts from the same state even without training. The training
    takes place inside the context that `training` makes of the model and the unit.
    """
    top, results = _checked(top), []
    if train is not None:
        if len(units := {corpus.unit for corpus in (train, *tests)} - {"symbol"}) > 1:
            raise ValueError(f"the training and test data differ in unit: {sorted(units)}")
        trained, choice = model_for(model, [train], tests, open)
        trained.expect_training(len(train))
        with training(trained, train.unit):
            feed_corpus(trained, train, len(train), progress)
    for number, test in enumerate(tests, 1):
        if train is None:
            learner, choice = model_for(model, [], [test], open)
        else:
            learner = trained if number == len(tests) else trained.copy()
        with progress("scoring", len(test)) as advance:
            scorer, start = Scorer(test, cuts(test), top, entropy, advance), time.process_time()
            if train is None and not apart:
                scorer.feed(learner, 0, len(test))
            else:
                scorer.try_pieces(learner)
        found = scorer.costs, scorer.peaks, scorer.hits, scorer.entropies
        seconds = time.process_time() - start
        proven = learner.guarantees() if train is None and learner.seen == len(test) else []
        changes = learner.changes if train is None and isinstance(learner, Restarting) else ()
        results.append(ScoreResult(test, train, choice, *found, seconds, proven, changes))
    return results


def feed_corpus(model: Model, corpus: Corpus, length: int, progress: ProgressBar) -> None:
    """Feed the model the first symbols of the corpus."""
    with progress("learning", length) as advance:
        for start in range(0, length, BLOCK):
            advance(len(model.feed(corpus[start : min(start + BLOCK, length)])))


def _checked(top: int | Iterable[int]) -> list[int]:
    ks = top if isinstance(top, Iterable) else [top]
    return [checked_integer(k, "each k in top", least=1) for k in ks]
