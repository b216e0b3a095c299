"""A model's expected errors on a source, beside the bounds that are proven for them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import islice, repeat
from numbers import Real

import numpy as np

from upred.core.bounds import RunBound
from upred.core.checks import checked_integer
from upred.core.model import Model
from upred.evaluation.errors import Errors, Matching, multiples_of_b
from upred.evaluation.jobs import Job, Pair, WorkerPool
from upred.evaluation.result import Average, Curve, Result
from upred.evaluation.runs import expected_errors, is_certain, run_seed, sampled_errors
from upred.evaluation.sentences import SentenceErrors, sentence_multiples
from upred.evaluation.single_runs import RunTally
from upred.evaluation.store import Record
from upred.evaluation.violations import ViolationTest
from upred.predictors.names import ModelLike, make_model

MOST_SYMBOLS = 10_000_000
"""The longest sequence. Measuring takes about 250 bytes for each symbol, or 450 in sentences."""
MOST_RUNS = 1_000_000

_BY_SYMBOL = len(Errors._fields)  # the rows of a run that come before those by sentence


def measure(
    model: ModelLike,
    source: Model,
    n: int = 1000,
    runs: int = 32,
    seed: int = 0,
    f: float = 4.0,
    exact: bool = False,
    workers: int | None = 1,
) -> Result:
    """The model's expected errors on the source's next n symbols, and their bounds.

    They are averaged over `runs` sequences, which depend on the source and the seed alone, or with
    `exact` summed over all sequences. Undergeneralisation counts what is underestimated by a factor
    of f or more. Neither argument is changed, and `workers` does not change the result.
    """
    settings = Settings(n, runs, seed, f, exact)
    (result,) = measure_pairs([paired(model, source)], settings, WorkerPool(workers))
    return result


@dataclass(frozen=True)
class Settings:
    """How to measure: the arguments of `measure` that affect the result."""

    n: int
    runs: int
    seed: int
    f: float
    exact: bool

    def __post_init__(self) -> None:
        checked_integer(self.n, "n", least=1, most=MOST_SYMBOLS)
        checked_integer(self.runs, "runs", least=1, most=MOST_RUNS)
        checked_integer(self.seed, "seed")
        f: object = self.f
        if not (isinstance(f, Real) and 1 < self.f < math.inf):
            raise ValueError(f"f must be a finite number above 1, not {f!r}")


def measure_pairs(pairs: Sequence[Pair], settings: Settings, pool: WorkerPool) -> list[Result]:
    """`measure` for each pair, with all their runs shared out together."""
    sources = {id(pair.source): pair.source for pair in pairs}
    certain = cache(lambda key: is_certain(sources[key].copy(), settings.n))
    plans = [_Plan(pair, settings, certain(id(pair.source))) for pair in pairs]
    with closing(pool.records([job for plan in plans for job in plan.jobs])) as records:
        return [plan.result(records) for plan in plans]


class _Plan:
    """The jobs of one measurement, and how their records make its result."""

    def __init__(self, pair: Pair, settings: Settings, certain: bool) -> None:
        self._pair = pair
        self._n, self._f = n, f = int(settings.n), float(settings.f)
        self._sampled = bool(certain or not settings.exact)
        self._exact = bool(settings.exact or certain)
        if certain:
            self._runs = [Job(_sample, pair, (n, f, 0))]
        elif settings.exact:
            self._runs = [Job(_expect, pair, (n, f))]
        else:
            seeds = (run_seed(settings.seed, run) for run in range(settings.runs))
            self._runs = [Job(_sample, pair, (n, f, seed)) for seed in seeds]
        self.jobs = [Job(_prove, pair, (n,), is_run=False), *self._runs]

    def result(self, records: Iterator[Record]) -> Result:
        """Reduce the next records, which are those of `jobs`."""
        proof, source = next(records), self._pair.source
        by_sentence = () if source.alphabet.end is None else sentence_multiples(self._f)
        multiples = *multiples_of_b(self._f), *by_sentence
        average = Average((len(multiples), self._n))
        bounds = np.outer(multiples, proof["bits"]) if "bits" in proof else None
        test = None if bounds is None else ViolationTest(bounds)
        tally = RunTally(proof["bits"], self._f) if proof["each_run"] else None
        for record in islice(records, len(self._runs)):
            average.add(errors := record["errors"].cumsum(axis=1))
            if test:
                test.add(errors)
            if tally and self._sampled:
                tally.add(errors[:_BY_SYMBOL])
        means = average.mean()
        stderrs = np.zeros_like(means) if self._exact else average.stderr()
        curves = list(
            map(Curve, means, stderrs, repeat(None) if bounds is None else bounds, strict=False)
        )
        return Result(
            **Errors._make(curves[:_BY_SYMBOL])._asdict(),
            sentences=SentenceErrors._make(curves[_BY_SYMBOL:]) if by_sentence else None,
            single_runs=tally.by_error() if tally else {},
            bound_reason=str(proof["reason"]),
            violations=test.violations(means, self._exact) if test else [],
            runs=len(self._runs),
            exact=self._exact,
            f=self._f,
            model=repr(self._pair.model),
            source=source.copy(),
        )


def _sample(model: Model, source: Model, n: int, f: float, seed: int) -> Record:
    return {"errors": sampled_errors(model, source, n, f, seed)}


def _expect(model: Model, source: Model, n: int, f: float) -> Record:
    return {"errors": expected_errors(model, source, n, f)}


def _prove(model: Model, source: Model, n: int) -> Record:
    bits, reason = bound = model.bound(source, n)
    record = {"reason": np.array(reason), "each_run": np.array(isinstance(bound, RunBound))}
    return record | ({} if bits is None else {"bits": np.asarray(bits)})


def paired(model: ModelLike, source: object) -> Pair:
    """The model, made on the source's alphabet unless it is one already, with the source."""
    if not isinstance(source, Model):
        hint = ": use upred.sources.get" if isinstance(source, str) else ""
        raise ValueError(f"the source must be a upred.Model, not {source!r}{hint}")
    if source.alphabet.open:
        raise ValueError(f"a source needs a closed alphabet, not {source.alphabet!r}")
    made = model if isinstance(model, Model) else make_model(model, source.alphabet)
    Matching(made.alphabet, source.alphabet)
    return Pair(made, source)
