"""Dates as trackers and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from typing import Literal

Order = Literal["day-first", "month-first"]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAMED = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)(?![\d:])"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PLAIN = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)(?!\d)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
        rf"{_WEEKDAY}{_DAY}[-/. ]+{_NAMED}[-/, ]+{_YEAR}",
        rf"{_WEEKDAY}{_NAMED}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        rf"{_DAY}\. ?(?P<month>\d\d?)\. ?{_YEAR}",
    )
]
_EITHER_WAY = re.compile(rf"(\d\d?)[-/](\d\d?)[-/]{_YEAR}", re.ASCII)
_SERIAL = re.compile(r"([3-6]\d{4})(\.\d+)?", re.ASCII)
_SERIAL_START = date(1899, 12, 30)


class Ambiguous(ValueError):
    pass


def order_of(texts: Iterable[str]) -> Order | None:
    """What a date such as 31/01/2030 shows about all the others."""
    pairs = {(int(found[1]) > 12, int(found[2]) > 12) for text in texts if (found := _EITHER_WAY.match(text))}
    day_first, month_first = (True, False) in pairs, (False, True) in pairs
    return None if day_first == month_first else "day-first" if day_first else "month-first"


def _date(year: str, month: str, day: str) -> date:
    number = int(month) if month.isdigit() else _MONTHS.index(month.lower()) + 1
    return date(int(year) + (2000 if len(year) == 2 else 0), number, int(day))


def moment(text: str) -> str:
    """In UTC, since PostgreSQL takes fewer offsets than ISO 8601 has. Raises ValueError."""
    time = datetime.fromisoformat(text)
    try:
        return (time.astimezone(UTC) if time.tzinfo else time).isoformat()
    except OverflowError:
        raise ValueError(text) from None


def parse(text: str, order: Order | None) -> date:
    """The day as it is written, whatever time or zone follows. Raises ValueError."""
    for pattern in _PLAIN:
        if found := pattern.match(text):
            return _date(**found.groupdict())
    if found := _SERIAL.fullmatch(text):
        return _SERIAL_START + timedelta(int(found[1]))
    if found := _EITHER_WAY.match(text):
        first, second, year = found.groups()
        if order is None and int(first) != int(second):
            raise Ambiguous(text)
        return _date(year, second, first) if order == "day-first" else _date(year, first, second)
    raise ValueError(text)
