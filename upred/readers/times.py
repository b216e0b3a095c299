"""The column that puts rows in order: numbers as numbers, and dates as dates.

A column is read in every way that fits all its values, so that the caller can refuse one whose
readings disagree.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TICK = timedelta(microseconds=1)
_SECOND, _DAY = 10**6, 86_400 * 10**6  # in ticks
_EPOCH = datetime(1970, 1, 1)
_CLOCK = re.compile(
    r"(?:^|[ T:])(\d\d?):([0-5]\d)(?::([0-6]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
    r" ?(Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE,
)
_FILLER = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|[-/.,]")
_NAMED_MONTHS = [
    form.replace("%b", month)
    for form in ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y")
    for month in ("%b", "%B")
]
_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = "%d %m %y", "%m %d %y", "%y %m %d"


class UnorderedError(ValueError):
    """The value in this row, counted from 0, is not of the same kind as those above it."""

    def __init__(self, row: int) -> None:
        self.row = row


def readings(texts: Callable[[], Iterator[str]]) -> dict[str, NDArray[Any]]:
    """The column as numbers, under the name of each way to read it that fits every value."""
    furthest = 0
    for dtype, ways in _KINDS:
        found: dict[str, NDArray[Any]] = {}
        for name, parse in ways.items():
            numbered = enumerate(texts())
            try:
                found[name] = np.fromiter((parse(text) for _, text in numbered), dtype)
            except ValueError, TypeError, OverflowError:
                following, _ = next(numbered, None) or (sum(1 for _ in texts()), "")
                furthest = max(furthest, following - 1)
        if found:
            return found
    raise UnorderedError(furthest)


def _decimal(mark: str) -> Callable[[str], float]:
    """Reads numbers that have this decimal mark, and may have others between thousands."""
    gaps = " '\u00a0\u202f" + ".,".replace(mark, "")
    number = re.compile(rf"[-+]?([1-9]\d?\d?([{gaps}]\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?")
    plain = str.maketrans(mark, ".", gaps)

    def parse(text: str) -> float:
        if not (number.fullmatch(text) and isfinite(value := float(text.translate(plain)))):
            raise ValueError(text)
        return value

    return parse


def _iso(epoch: datetime, text: str) -> int:
    return (datetime.fromisoformat(text) - epoch) // _TICK


def _time_of_day(text: str) -> int:
    if not (clock := _CLOCK.match(text)):
        raise ValueError(text)
    return _ticks(clock)


def _moment(form: str, zoned: bool, text: str) -> int:
    """A date with any time of day. Times with and without a zone cannot be compared."""
    clock = _CLOCK.search(text)
    if zoned != bool(clock and (clock[5] or clock[6])):
        raise ValueError(text)
    return _date(form, text[: clock.start()]) + _ticks(clock) if clock else _date(form, text)


def _ticks(clock: re.Match[str]) -> int:
    hour, minute, second, half, _, sign, zone_hours, zone_minutes = clock.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half in "pP")
    zone = (60 * int(zone_hours) + int(zone_minutes)) * (-1 if sign == "-" else 1)
    seconds = 60 * (60 * hours + int(minute) - zone) + float(second.replace(",", "."))
    return round(seconds * _SECOND)


@lru_cache(maxsize=1 << 14)
def _date(form: str, text: str) -> int:
    forms = ["%Y %m %d", "%Y %m", *_NAMED_MONTHS]
    # By custom, a date with dots starts with the day, and one with a short year first has dashes.
    if form == _DAY_FIRST or ("-" in text if form == _YEAR_FIRST else "." not in text):
        forms += form, form.replace("%y", "%Y")
    fields = " ".join(_FILLER.sub(" ", text.lower()).split())
    for each in forms:
        with suppress(ValueError):
            return datetime.strptime(fields, each).toordinal() * _DAY
    raise ValueError(text)


_FORMS = {"day first": _DAY_FIRST, "month first": _MONTH_FIRST, "year first": _YEAR_FIRST}
_KINDS: list[tuple[Any, dict[str, Any]]] = [
    (np.int64, {"whole numbers": int}),
    (np.float64, {"with a decimal point": _decimal("."), "with a decimal comma": _decimal(",")}),
    (np.int64, {"local times": partial(_iso, _EPOCH)}),
    (np.int64, {"times with zones": partial(_iso, _EPOCH.replace(tzinfo=UTC))}),
    (np.int64, {"times of day": _time_of_day}),
    *(
        (np.int64, {name: partial(_moment, form, zoned) for name, form in _FORMS.items()})
        for zoned in (False, True)
    ),
]
