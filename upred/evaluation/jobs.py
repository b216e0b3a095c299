"""Running pure functions of a model and a source: here, in local processes, or on a cluster.

Every job starts from a fresh copy, and the records come back in the jobs' order, so nothing
depends on who did the work.

A user's code can depend on anything, so it is checked by behaviour. The first run of such a pair,
its reference run, is always made here. Stored runs are filed under its result, and a worker must
reproduce it before its own runs count.
"""

import io
import pickle
import threading
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import joblib

from upred.core.checks import checked_integer
from upred.core.model import Model
from upred.evaluation.fingerprint import Fingerprint, code_version, fingerprint, users_modules
from upred.evaluation.store import Record, RunStore
from upred.evaluation.workers import in_processes, on_cluster

type Progress = Callable[[int, int], None]
"""Told how many jobs are done, and how many there are: at the start, and after each."""

_WARM_UP_SYMBOLS = 64  # enough for Universal to prune and search once
_UNPICKLABLE = TypeError, ValueError, RuntimeError, pickle.PicklingError

_sent_by_value = cloudpickle.list_registry_pickle_by_value
_pickling = threading.Lock()  # cloudpickle's list of modules to send by value is global
_reproduced: dict[str, bool] = {}  # in a worker, for each reference run that it has repeated


@dataclass(eq=False)
class Pair:
    """A model and a source, in the states that every job starts from."""

    model: Model
    source: Model

    @cached_property
    def identity(self) -> Fingerprint:
        """What identifies them in a store. The digest is empty if their state cannot be read."""
        try:
            return fingerprint(self.model, self.source)
        except _UNPICKLABLE:
            return Fingerprint("", built_in=False)

    def __str__(self) -> str:
        return f"{self.model!r} on {self.source!r}"


class Job(NamedTuple):
    """`task(model, source, *arguments)`: one run or, if not `is_run`, a bound."""

    task: Callable[..., Record]
    pair: Pair
    arguments: tuple[Any, ...]
    is_run: bool = True

    def run(self) -> Record:
        """Do the job in this process."""
        return self.task(self.pair.model.copy(), self.pair.source.copy(), *self.arguments)


class _ReferenceRun(NamedTuple):
    """The arguments and the result's digest of a reference run."""

    arguments: tuple[Any, ...]
    digest: str
    token: str  # unique, since a worker's modules may change between two sweeps


@dataclass(frozen=True)
class WorkerPool:
    """Runs jobs in `workers` local processes (None for every core), or on a Dask cluster."""

    workers: int | None = 1
    scheduler: str | None = None
    store: RunStore | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            checked_integer(self.workers, "workers", least=1)

    def records(self, jobs: Sequence[Job]) -> Generator[Record]:
        """Each job's record in turn, from the store if it is there. New ones are stored at once."""
        is_shared = self.store or self.scheduler or self.workers != 1
        ready, references = _run_references(jobs) if is_shared else ({}, {})
        others = {i: job for i, job in enumerate(jobs) if i not in ready}
        keys = _keys(others, references) if self.store else {}
        missing = {i: job for i, job in others.items() if self._stored(keys.get(i)) is None}
        stored = len(others) - len(missing)
        for done in range(stored, stored + len(ready) + 1):
            self._report(done, len(jobs))
        with closing(self._finished(missing, references)) as finished:
            for i, job in enumerate(jobs):
                while i in missing and i not in ready:
                    number, ready[number] = next(finished)
                    if self.store and number in keys:
                        self.store.save(keys[number], ready[number])
                    self._report(done := done + 1, len(jobs))
                # A stored run is read again only now, so that they are never all in memory.
                yield ready.pop(i) if i in ready else self._stored(keys[i]) or job.run()

    def _stored(self, key: str | None) -> Record | None:
        return self.store.load(key) if self.store and key else None

    def _report(self, done: int, total: int) -> None:
        if self.progress:
            self.progress(done, total)

    def _finished(
        self, jobs: dict[int, Job], references: dict[Pair, _ReferenceRun]
    ) -> Generator[tuple[int, Record]]:
        """The jobs' numbers and records, as they end."""
        workers = min(self.workers or joblib.cpu_count(), len(jobs))
        if workers == 0 or (workers == 1 and not self.scheduler):
            yield from ((number, job.run()) for number, job in jobs.items())
            return
        pairs = {job.pair for job in jobs.values()}
        packed = {pair: _pack(pair) for pair in pairs}
        calls = []
        for number, (task, pair, arguments, _) in jobs.items():
            call = partial(_work, code_version(), references.get(pair), number, task, arguments)
            calls.append((call, packed[pair]))
        if not self.scheduler:
            _compile_here(pairs - references.keys())
        work = on_cluster(calls, self.scheduler) if self.scheduler else in_processes(calls, workers)
        with closing(work):
            for number, record in work:
                if record is None:
                    warnings.warn(
                        f"a worker does not reproduce {jobs[number].pair}, so its runs are made "
                        "here: your code is missing or different there, or is random",
                        stacklevel=1,
                    )
                yield number, record or jobs[number].run()


def _run_references(jobs: Sequence[Job]) -> tuple[dict[int, Record], dict[Pair, _ReferenceRun]]:
    """Make the first run of each pair with a user's code, and its bound, which no run checks."""
    records, references = {}, {}
    for number, job in enumerate(jobs):
        if job.pair.identity.built_in or (job.is_run and job.pair in references):
            continue
        records[number] = job.run()
        if job.is_run:
            digest = fingerprint(records[number]).digest
            references[job.pair] = _ReferenceRun(job.arguments, digest, uuid.uuid4().hex)
    return records, references


def _keys(jobs: dict[int, Job], references: dict[Pair, _ReferenceRun]) -> dict[int, str]:
    """The key in the store of each job that can be stored."""
    files = sorted(file.read_bytes() for file in users_modules().values()) if references else []
    users_code = fingerprint(files).digest
    keys = {}
    for number, (task, pair, arguments, _) in jobs.items():
        if pair.identity.digest:
            behaviour = (references[pair].digest, users_code) if pair in references else None
            inputs = code_version(), pair.identity.digest, behaviour, task.__name__, arguments
            keys[number] = fingerprint(inputs).digest
        else:
            warnings.warn(f"the runs of {pair} are not stored: it cannot be pickled", stacklevel=1)
    return keys


def _compile_here(pairs: Iterable[Pair]) -> None:
    """Use each kind of model once, so that it is compiled here and not again in every worker."""
    for pair in {type(pair.model): pair for pair in pairs}.values():
        symbols = pair.source.copy().sample(_WARM_UP_SYMBOLS)
        pair.model.copy().feed_predictions(list(symbols))


def _work(
    version: str,
    reference: _ReferenceRun | None,
    number: int,
    task: Callable[..., Record],
    arguments: tuple[Any, ...],
    packed: bytes,
) -> tuple[int, Record | None]:
    """Do a job in a worker. The record is None if the worker fails the reference run."""
    if version != code_version():
        raise ValueError(
            "a worker has another version of upred, of Python or of a numeric package: "
            "install the same everywhere, then start the workers and this program again"
        )
    if reference and reference.token not in _reproduced:
        try:
            digest = fingerprint(task(*pickle.loads(packed), *reference.arguments)).digest
        except Exception:  # the same run succeeded in the caller
            digest = None
        _reproduced[reference.token] = digest == reference.digest
    if reference and not _reproduced[reference.token]:
        return number, None
    return number, task(*pickle.loads(packed), *arguments)


class _ModulePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Also sends modules that refer to each other, as a package and its parts do."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is ModuleType and value.__name__ in _sent_by_value():
            state = vars(value).copy()
            for name in "__builtins__", "__loader__", "__spec__":
                state.pop(name, None)
            return ModuleType, (value.__name__,), state
        return super().reducer_override(value)


def _pack(pair: Pair) -> bytes:
    """The pair for a worker, with the user's modules as they are now if those can be pickled."""
    with _pickling:
        own = [module for module in users_modules() if module.__name__ not in _sent_by_value()]
        for modules in own, []:
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            try:
                _ModulePickler(packed := io.BytesIO()).dump((pair.model, pair.source))
                return packed.getvalue()
            except _UNPICKLABLE as error:
                cause = error
            finally:
                for module in modules:
                    cloudpickle.unregister_pickle_by_value(module)
    raise ValueError(f"{pair} cannot be sent to workers ({cause}): use 1 worker")
