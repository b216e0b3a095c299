"""What the benchmarks share: the data folder, a clock, and a table."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def arguments(description: str | None, data: str | None = None) -> argparse.ArgumentParser:
    """A parser. With `data`, which says what the folder must hold, it requires `--data DIR`."""
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("--data", type=Path, required=True, help=f"a folder that holds {data}")
    return parser


def print_table(*table: Any, **named: Any) -> None:
    """Print upred's table. It is imported late, as a benchmark may also run on an older upred."""
    from upred import printing

    printing.print_table(*table, **named)


def timed[T](work: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """What `work` returns, and the least processor time in seconds that it took."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)
