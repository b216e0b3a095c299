"""Ctrl-C between blocks of work, so that an interrupted model is still a consistent one."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` is ten times slower
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class interrupt_deferred:
    """A `with` block that holds the first Ctrl-C back until it ends. A second goes through at once.

    Inside another such block it does nothing, and costs almost nothing.
    """

    outermost: interrupt_deferred | None = None
    pending = allowed = False
    _previous: Any = None

    def __init__(self, owner: object = None) -> None:
        self.owner = owner

    def __enter__(self) -> None:
        if not self.outermost and callable(signal.getsignal(signal.SIGINT)):
            try:
                self._previous = signal.signal(signal.SIGINT, self._hold)
            except ValueError:  # only the main thread gets signals
                return
            interrupt_deferred.outermost = self

    def __exit__(self, *_: object) -> None:
        if self._previous is not None:
            interrupt_deferred.outermost = None
            signal.signal(signal.SIGINT, self._previous)
            if self.pending:
                self._previous(signal.SIGINT, None)

    def _hold(self, number: int, frame: object) -> None:
        self.pending = not (self.pending or self.allowed)
        if not self.pending:  # it is the second Ctrl-C, or one that need not wait
            self._previous(number, frame)


@contextmanager
def interrupt_allowed(owner: object) -> Iterator[None]:
    """Let Ctrl-C stop work that changes nothing, unless a model around this one holds it back."""
    block = interrupt_deferred.outermost
    if block is None or block.owner is not owner:
        yield
        return
    if block.pending:
        block.pending = False
        raise KeyboardInterrupt
    block.allowed = True
    try:
        yield
    finally:
        block.allowed = False


def interrupt_pending() -> bool:
    """Whether a Ctrl-C is being held back, so that optional work is best put off."""
    block = interrupt_deferred.outermost
    return block is not None and block.pending
