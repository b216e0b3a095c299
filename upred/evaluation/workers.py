"""Calling functions in local processes or on a Dask cluster. Results come as they are ready."""

import logging
import os
import threading
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from typing import Any

import joblib

type Call = tuple[Callable[[bytes], Any], bytes]
"""A function and its argument, which may be large and shared with other calls."""

_CONNECT_SECONDS = 10
_NO_WORKER_SECONDS = 30  # several times what Dask takes to restart a worker
_POLL_SECONDS = 0.1


def in_processes(calls: Sequence[Call], workers: int) -> Generator[Any]:
    """The calls' results, from local processes that end when this one does."""
    parallel = joblib.Parallel(
        workers, return_as="generator_unordered", initializer=_exit_with, initargs=(os.getpid(),)
    )
    results = parallel(joblib.delayed(function)(data) for function, data in calls)
    try:
        for result in results:  # noqa: UP028, `yield from` would close it outside the filter below
            yield result
    except BrokenExecutor as error:
        raise ChildProcessError(
            "a worker process died: it crashed, was killed or ran out of memory"
        ) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib's advice on leaving early
            results.close()


def _exit_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    if os.name == "posix":  # where an orphan gets another parent
        threading.Thread(target=watch, daemon=True).start()


def on_cluster(calls: Sequence[Call], address: str) -> Generator[Any]:
    """The calls' results, from the workers of the Dask scheduler at this address."""
    try:
        from distributed import Client, KilledWorker, as_completed
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise ImportError(
            "a cluster needs the extra upred[cluster]: pip install distributed"
        ) from None
    lost = ConnectionError(f"lost the connection to the scheduler at {address}")
    with (
        silence_logging_cmgr(logging.CRITICAL),  # Dask logs a traceback for each loss
        Client(address, timeout=_CONNECT_SECONDS, set_as_default=False) as client,
    ):
        # Sent as a task, since scattered data would be lost with the worker that holds it.
        sent = {data: client.submit(bytes, data, pure=False) for data in {d for _, d in calls}}
        futures = (client.submit(function, sent[data], pure=False) for function, data in calls)
        results = as_completed(list(futures), loop=client.loop, with_results=True)
        while not results.is_empty():
            if not results.has_ready():
                try:
                    client.wait_for_workers(1, timeout=_NO_WORKER_SECONDS)
                except TimeoutError:
                    raise ConnectionError(f"the cluster at {address} has no workers") from None
                except OSError, CancelledError:
                    raise lost from None
                time.sleep(_POLL_SECONDS)
                continue
            try:
                future, result = next(results)
            except KilledWorker as error:
                raise ChildProcessError(
                    "a job killed every worker that tried it: it crashes or runs out of memory"
                ) from error
            if future.cancelled():
                raise lost
            yield result
