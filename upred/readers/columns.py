"""CSV and TSV tables. The header shows where the table starts, and its delimiter."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, tee
from typing import TYPE_CHECKING, NamedTuple

from upred.readers.inputs import BLOCK, HEAD, Lines, Tally, place

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = "\t;,|"  # on a tie, the one that is least often part of a cell
_NO_DELIMITER = "\0"  # for a table of one column; lines never hold it
_TOTALS = ("total", "totals", "grand total")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')

Rows = Iterator[tuple[int, list[str]]]
"""Rows of cells, each with the line on which it starts."""


class NoColumnError(ValueError):
    """A table lacks the column that was asked for."""


class TableLayout(NamedTuple):
    """How a table's rows are split, and which cell is wanted."""

    delimiter: str
    header: list[str]  # or, if there is none, a typical row
    column: int  # counted from 0
    skipped: int  # lines above the data


def has_column(head: list[str], name: str) -> bool:
    """Whether the header, which is the first of the widest rows, holds this name."""
    return key(name) in map(key, _typical_row(head)[1])


def selected(
    file: str, batches: Iterator[Lines], columns: Sequence[str | int | None], notes: list[str]
) -> Rows:
    """The cells under a header's names or, in a table with no header, in columns counted from 1.

    `first..last` stands for those two columns and all between them.
    """
    head, lines = _head(batches)
    if not "".join(head).strip():
        raise ValueError(f"{file} is empty, so it has no columns")
    spans = [_span(file, head, column) for column in columns]
    layout = spans[-1][0]
    if any(end.skipped != layout.skipped for span in spans for end in span):
        raise no_header(file, list(map(str, columns)))
    indices = [i for first, last in spans for i in range(first.column, last.column + 1)]
    rows = _data_rows(file, lines, layout, notes, indices if len(indices) > 1 else ())
    return ((number, [_cell(row[i]) for i in indices]) for number, row in rows)


def _span(file: str, head: list[str], column: str | int | None) -> tuple[TableLayout, TableLayout]:
    """The first and the last of the columns that a name or a number stands for."""
    if isinstance(column, int):
        return (layout := _layout_by_number(file, head, column)), layout
    if column is not None and (found := _layout_by_name(file, head, column)):
        return found, found
    if column is None or not all(ends := column.partition("..")):
        raise _no_column(file, head, column)
    first, last = _span(file, head, ends[0])[0], _span(file, head, ends[2])[0]
    if first.column > last.column:
        raise ValueError(f"{file}: the column {ends[0]!r} comes after {ends[2]!r}")
    return first, last


def named_rows(
    file: str, batches: Iterator[Lines], names: Sequence[str], notes: list[str]
) -> tuple[TableLayout, Rows]:
    """The whole rows of a table whose header holds all these names."""
    head, lines = _head(batches)
    layouts = [layout for name in names if (layout := _layout_by_name(file, head, name))]
    if len(layouts) < len(names) or len({layout.skipped for layout in layouts}) > 1:
        raise no_header(file, names)
    width = len(layouts[0].header)
    rows = _data_rows(file, lines, layouts[0], notes, [layout.column for layout in layouts])
    return layouts[0], ((number, list(map(_cell, row[:width]))) for number, row in rows)


def no_header(file: str, names: Sequence[str]) -> ValueError:
    """The error for a table that lacks these columns, or any row."""
    return ValueError(f"{file}: expected rows under a header with {', '.join(names)}")


def _head(batches: Iterator[Lines]) -> tuple[list[str], Iterator[str]]:
    """The first lines, fewer if they are very long, and then all the lines."""
    lines = chain.from_iterable(batch.texts for batch in batches)
    head, size = [], 0
    for line in islice(lines, HEAD):
        head.append(line)
        if (size := size + len(line)) > BLOCK and len(head) > 2:
            break
    return head, chain(head, lines)


def _data_rows(
    file: str,
    lines: Iterator[str],
    layout: TableLayout,
    notes: list[str],
    filled: Sequence[int] = (),
) -> Rows:
    """The rows at full width, but not blank ones, a repeated header or a footer.

    A last row that has something in all the columns `filled` is not a footer.
    """
    delimiter, header, index, skipped = layout
    width, short = len(header), Tally()
    split = _tsv_rows if delimiter in ("\t", _NO_DELIMITER) else _csv_rows
    every = split(file, islice(lines, skipped, None), layout)
    rows = ((number, row) for number, row in every if "".join(row).strip())
    for (number, row), (following, _) in pairwise(chain(rows, [(0, header)])):
        if not following and width > 1 and _is_footer(row, lone=not short.count):
            is_data = filled and all(i < len(row) and row[i].strip() for i in filled)
            if not is_data:
                notes.append(f"{place(file, number)}: left out as a footer: {row[0]!r}")
                break
        if len(row) > width and "".join(row[width:]).strip():
            raise ValueError(
                f"{place(file, number)}: {len(row)} cells in a table of {width} columns. "
                f"Put a cell that holds {delimiter!r} in double quotes"
            )
        if len(row) < width:
            short.add(number)
            row += [""] * (width - len(row))
        is_header = row[index].strip() == header[index] and _tidy(row) == header
        if not (skipped and width > 1 and is_header):
            yield number, row
    notes += short.notes(file, f"fewer than {width} cells; the last were taken to be missing")


def _reader(lines: Iterable[str], delimiter: str) -> Reader:
    ended = (line.rstrip(" ") + "\n" for line in lines)
    return csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)


def _csv_rows(file: str, lines: Iterator[str], layout: TableLayout) -> Rows:
    rows, end = _reader(lines, layout.delimiter), layout.skipped
    try:
        for row in rows:
            yield end + 1, row
            end = layout.skipped + rows.line_num
    except csv.Error as error:
        cause = "a quoted cell does not end properly"
        if "field limit" in str(error):
            cause = "a cell is too long, or a quoted cell does not end"
        raise ValueError(f"{place(file, end + 1)}: {cause} ({error})") from None


def _tsv_rows(file: str, lines: Iterator[str], layout: TableLayout) -> Rows:
    """TSV has no quoting, but spreadsheets quote it all the same. Each row shows which it has."""
    number = layout.skipped + 1
    while (line := next(lines, None)) is not None:
        row, span = line.split(layout.delimiter), 1
        if '"' in line:
            lines, ahead = tee(lines)
            row, span = _quoted_row(line, ahead, layout) or (list(map(_unquoted, row)), 1)
            del ahead  # or it would keep every later line
            for _ in range(span - 1):
                next(lines)
        yield number, row
        number += span


def _quoted_row(
    line: str, ahead: Iterator[str], layout: TableLayout
) -> tuple[list[str], int] | None:
    """The row as a spreadsheet means it and its number of lines, or None if quotes are text."""
    lines, again = tee(chain([line], ahead))
    reader, width = _reader(lines, layout.delimiter), len(layout.header)
    try:
        row = next(reader)
    except csv.Error:
        return None
    plain = [text.split(layout.delimiter) for text in islice(again, reader.line_num) if text]
    plain_fits, has_lone_quote = all(len(cells) == width for cells in plain), '"' in plain[0]
    if width == 1:
        is_text = has_lone_quote
    elif any("\t" in cell and "\n" in cell for cell in row):  # it may have swallowed rows
        is_text = plain_fits or has_lone_quote or len(row) != width
    else:
        is_text = plain_fits and len(row) != width
    return None if is_text else (row, reader.line_num)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _cell(text: str) -> str:
    return text.strip().replace("\n", " ")


def _is_footer(last_row: list[str], lone: bool) -> bool:
    """Whether the last row is a total or, if no other row is short, a remark in a single cell."""
    return key(last_row[0]).rstrip(":") in _TOTALS or (lone and len(last_row) == 1)


def _layout_by_name(file: str, head: list[str], name: str) -> TableLayout | None:
    wanted = key(name)
    found = [
        TableLayout(delimiter if len(row) > 1 else _NO_DELIMITER, row, index, number)
        for delimiter in _DELIMITERS
        for number, row in enumerate(_rows(head, delimiter), 1)
        for index, cell in enumerate(row)
        if key(cell) == wanted
    ]
    if not found:
        return None
    # A title may hold the name too, but the header is wider; a data row may, but it comes later.
    best = max(found, key=lambda layout: (sum(map(bool, layout.header)), -layout.skipped))
    best = next(
        layout
        for layout in found
        if layout.delimiter == best.delimiter
        and (layout is best or 2 * sum(map(bool, layout.header)) > len(best.header))
    )
    namesakes = [layout for layout in found if layout.header is best.header]
    exact = [layout for layout in namesakes if layout.header[layout.column] == name] or namesakes
    if len(exact) > 1:
        raise ValueError(f"{place(file, best.skipped)}: {len(exact)} columns are named {name!r}")
    return _with_row_names(exact[0], head)


def _with_row_names(layout: TableLayout, head: list[str]) -> TableLayout:
    """R starts each row with its name, and writes no cell for those in the header."""
    delimiter = "\t" if layout.delimiter == _NO_DELIMITER else layout.delimiter
    lines = [line for line in head[layout.skipped :] if line.strip()]
    rows = _rows(lines, delimiter)
    if (
        all(len(row) == len(layout.header) + 1 for row in rows)
        and any(row[-1] for row in rows)
        and len({row[0] for row in rows}) == len(rows)
        and (layout.delimiter == "\t" or all(line.startswith('"') for line in lines))
    ):
        return TableLayout(delimiter, ["", *layout.header], layout.column + 1, layout.skipped)
    return layout


def _no_column(file: str, head: list[str], name: str | None) -> ValueError:
    problem = "is a table" if name is None else f"has no column {name!r}"
    header = _typical_row(head)[1]
    names = ", ".join(map(repr, header[:20])) or "none"
    more = f" and {len(header) - 20:,} more" * (len(header) > 20)
    return NoColumnError(
        f"{file} {problem}: choose a column from {names}{more}. If it has no header, give "
        "the column's number; if it is no table, set the format to text"
    )


def _layout_by_number(file: str, head: list[str], number: int) -> TableLayout:
    delimiter, row = _typical_row(head)
    if not 1 <= number <= max(len(row), 1):
        raise NoColumnError(f"{file} has columns 1 to {len(row)}, and no column {number}")
    return TableLayout(delimiter, row, number - 1, 0)


def _typical_row(head: list[str]) -> tuple[str, list[str]]:
    """The delimiter that cuts most lines into equally many cells, and the first such row."""
    filled = [line for line in head if line.strip()]
    most, best = len(filled) // 2, (_NO_DELIMITER, _tidy(filled[:1]))
    for delimiter in _DELIMITERS:
        rows = [row for row in _rows(filled, delimiter) if len(row) > 1]
        widths = [len(row) for row in rows]
        count = max(map(widths.count, widths), default=0)
        if count > most:
            alike = (row for row in rows if widths.count(len(row)) == count)
            most, best = count, (delimiter, max(alike, key=lambda row: sum(map(bool, row))))
    return best


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """Each line split by itself, so that a stray quote in a title spoils no other."""
    return [_tidy(_split(line, delimiter)) for line in lines]


def _split(line: str, delimiter: str) -> list[str]:
    strict = delimiter == "\t"
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=strict))
    except csv.Error:  # a quote in TSV is text, or the wrong delimiter made a cell too long
        return list(map(_unquoted, line.split(delimiter)))


def _tidy(row: Iterable[str]) -> list[str]:
    return [cell.strip() for cell in row]


def key(name: str) -> str:
    """A column's name, without the case and spacing that make no difference."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())
