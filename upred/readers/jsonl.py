"""JSON Lines: one object a line, whose keys are the columns."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from upred.readers.columns import NoColumnError, Rows
from upred.readers.inputs import Lines, numbered, place

_LINE_END = re.compile(r"\r\n?|\n")


def looks_like_jsonl(lines: list[str]) -> bool:
    """Whether the first line is an object with some key."""
    return lines[0].startswith("{") and bool(_object(lines[0]))


def has_column(head: list[str], name: str) -> bool:
    """Whether the first object has this key."""
    return name in (_object(next(filter(str.strip, head), "")) or {})


def selected(file: str, batches: Iterator[Lines], keys: Sequence[str | int | None]) -> Rows:
    """Each object's values under the keys, as text. A list gives its items with spaces between."""
    absent: type[ValueError] = NoColumnError
    for number, line in numbered(batches):
        if line.strip():
            where, record = place(file, number), _object(line)
            if record is None:
                raise ValueError(
                    f"{where}: not a JSON object. If it is no JSON Lines, set format to text"
                )
            yield number, [_value(where, record, key, absent) for key in keys]
            absent = ValueError  # a key that only later objects lack is a mistake in the file


def _object(line: str) -> dict[str, Any] | None:
    try:
        value = json.loads(line, parse_int=str, parse_float=str)
    except ValueError, RecursionError:
        return None
    return value if isinstance(value, dict) else None


def _value(
    where: str, record: dict[str, Any], key: str | int | None, absent: type[ValueError]
) -> str:
    if not isinstance(key, str) or key not in record:
        problem = "this is JSON Lines" if key is None else f"there is no key {key!r}"
        keys = ", ".join(map(repr, list(record)[:20])) or "none"
        raise absent(f"{where}: {problem}: choose a column from {keys}")
    items = record[key] if isinstance(record[key], list) else [record[key]]
    if any(isinstance(item, list | dict) for item in items):
        raise ValueError(f"{where}: {key!r} holds nested data, not text")
    text = " ".join(str(item) for item in items if item is not None)
    return unicodedata.normalize("NFC", _LINE_END.sub(" ", text).strip())
