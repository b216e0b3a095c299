"""Tables whose rows are put in order, and gathered into a sentence for each case, user or row."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upred.readers import times
from upred.readers.builder import Groups, Numbering
from upred.readers.columns import Rows
from upred.readers.inputs import Lines, Tally, place

_BATCH = 1 << 14  # rows held as text at once
_MISSING = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"}


class Log:
    """The rows of some tables. Each row has its group's cells, then its time's, then symbols."""

    def __init__(self, group: Sequence[str | int], order: Sequence[str | int]) -> None:
        self._group, self._order = group, order
        self.files: list[str] = []
        self._names, self._cells = Numbering(), Numbering({"": 0})
        self._times: list[list[str]] = [[] for _ in order]  # a batch's values, one to a line
        self._rows = [np.empty((3, 0), np.uint32)]  # file, line and group
        self._codes: list[NDArray[np.int32]] = []

    def add(self, file: str, rows: Rows) -> None:
        """Add a table's rows."""
        self.files.append(file)
        keys = [*self._group, *self._order]
        while batch := list(islice(rows, _BATCH)):
            lines, cells = zip(*batch, strict=True)
            columns = list(map(_with_plain_spaces, zip(*cells, strict=True)))
            for name, column in zip(keys, columns, strict=False):
                if "" in column:
                    where = place(file, lines[column.index("")])
                    raise ValueError(f"{where}: {name!r} is empty, so the row has no place")
            names = zip(*columns[: len(self._group)], strict=True)
            groups = list(map(self._names.__getitem__, names)) or [0] * len(lines)
            numbers = [[len(self.files) - 1] * len(lines), lines, groups]
            self._rows.append(np.array(numbers, np.uint32))
            for kept, column in zip(self._times, columns[len(self._group) :], strict=False):
                kept.append("\n".join(column))
            codes = [list(map(self._cells.__getitem__, column)) for column in columns[len(keys) :]]
            if self._codes and len(codes) != self._codes[0].shape[1]:
                raise ValueError(f"{file} has other columns in that range than {self.files[0]}")
            self._codes.append(np.array(codes, np.int32).T)

    def lines(self) -> Iterator[Lines]:
        """The cells of a single column, in order of time."""
        (_, lines, groups), cells = np.hstack(self._rows), np.array(list(self._cells), object)
        order, codes = self._arranged(groups), self._all_codes()[:, 0]
        for start in range(0, len(order), _BATCH):
            rows = order[start : start + _BATCH]
            yield Lines(lines[rows].tolist(), cells[codes[rows]].tolist())

    def groups(self, keep_empty: bool, notes: list[str]) -> Groups:
        """A sentence for each group or, if there are none, for each row."""
        files, lines, groups = np.hstack(self._rows)
        if not self._group:
            groups = np.arange(len(lines), dtype=np.uint32)
        order = self._arranged(groups)
        codes, groups = self._all_codes()[order], groups[order]
        firsts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1])[: len(order)])
        # The cells after the last of a row are padding, and not symbols that are missing.
        meant = np.logical_or.accumulate(codes[:, ::-1] > 0, axis=1)[:, ::-1]
        meant[:, 0] |= codes.shape[1] == 1
        kept = meant if keep_empty else codes > 0
        if len(gaps := order[(meant & ~kept).any(axis=1)]):
            blanks, file = Tally(len(gaps), int(lines[gaps.min()])), self.files[files[gaps.min()]]
            notes += blanks.notes(file, "skipped an empty cell; the keep-empty option counts it")
        lengths = np.add.reduceat(kept.sum(axis=1), firsts)
        for name in sorted(_MISSING.intersection(chain.from_iterable(self._names))):
            notes.append(f"the rows of the group {name!r} were taken for one case, not as missing")
        filled = (lengths > 0) | keep_empty
        firsts, names = firsts[filled], [", ".join(name) for name in self._names]
        return Groups(
            cells=list(self._cells),
            codes=codes[kept],
            lengths=lengths[filled],
            files=files[order[firsts]],
            lines=lines[order[firsts]],
            names=tuple(names[group] for group in groups[firsts].tolist()) if names else (),
        )

    def _all_codes(self) -> NDArray[np.int32]:
        return np.vstack(self._codes or [np.empty((0, 1), np.int32)])

    def _arranged(self, groups: NDArray[Any]) -> NDArray[np.int64]:
        """The rows group by group. Every reading of the times must give the same order."""
        columns = [self._readings(column).items() for column in range(len(self._order))]
        (ways, order), *others = (
            ([way for way, _ in choice], _by_start(groups, [keys for _, keys in choice]))
            for choice in product(*columns)
        )
        for other_ways, other in others:
            if len(differ := np.flatnonzero(order != other)):
                column = next(i for i, way in enumerate(ways) if way != other_ways[i])
                raise ValueError(
                    f"{self._quoted(column, order[differ[0]])} is ambiguous: the column can be "
                    f"read {ways[column]} or {other_ways[column]}, and the order differs. Write "
                    "dates as 2026-03-01, and numbers with no marks between thousands"
                )
        return order

    def _readings(self, column: int) -> dict[str, NDArray[Any]]:
        try:
            return times.readings(partial(self._texts, column))
        except times.UnorderedError as error:
            problem = "is not a number, a date or a time" + " like those above it" * bool(error.row)
            raise ValueError(
                f"{self._quoted(column, error.row)} {problem}. Write them all as 2026-03-01 "
                "09:30:00, and give all of them a time zone or none"
            ) from None

    def _texts(self, column: int) -> Iterator[str]:
        for batch in self._times[column]:
            yield from batch.split("\n")

    def _quoted(self, column: int, row: int) -> str:
        file, line, _ = np.hstack(self._rows)[:, row].tolist()
        text = next(islice(self._texts(column), row, None))
        return f"{place(self.files[file], line)}: {text!r} under {self._order[column]!r}"


def _with_plain_spaces(cells: Sequence[str]) -> list[str]:
    return [cell.replace("\N{NO-BREAK SPACE}", " ") for cell in cells]


def _by_start(groups: NDArray[Any], keys: list[NDArray[Any]]) -> NDArray[np.int64]:
    """Each group's rows in order, and the groups by their first rows. Ties keep their order."""
    order = np.lexsort(keys[::-1]) if keys else np.arange(len(groups))
    _, starts = np.unique(groups[order], return_index=True)
    return order.take(np.argsort(starts[groups[order]], kind="stable"))
