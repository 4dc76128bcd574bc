"""Printing. Text from members and agents never reaches the terminal as control sequences."""

import json
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

Column = str | tuple[str, Callable[[Any], object]]
"""A field's name, or a heading with a function of the row."""
Columns = Sequence[Column]
SHORT_ID: Column = ("id", lambda row: row["id"][:8])

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CELL_CHARACTERS = 80
_DEFAULT_ROWS = 100


def plain(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str) -> None:
    print(plain(text), flush=True)


def note(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def as_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False)
    print(_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text), flush=True)


def result(resource: object, json: bool, sentence: str) -> None:
    if json:
        as_json(resource)
    else:
        say(sentence)


def word(value: Any) -> str:
    """Any value of a resource as short text."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case {"name": name}:
            return str(name)
        case list():
            return ", ".join(map(word, value))
        case dict():
            return ", ".join(f"{name} {word(part)}" for name, part in value.items() if part is not None)
    return str(value)


def when(time: str) -> str:
    """In this machine's time zone."""
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S}"


def _heading(column: Column) -> str:
    return column.replace("_", " ") if isinstance(column, str) else column[0]


def _value(row: Any, column: Column) -> str:
    if not isinstance(column, str):
        return word(column[1](row))
    return when(row[column]) if row[column] and column.rpartition("_")[2] == "at" else word(row[column])


def details(resource: Any, json: bool, columns: Columns) -> None:
    """One resource, a field on each line. Empty fields are left out."""
    width = max(len(_heading(column)) for column in columns)
    lines = (f"{_heading(column):{width}}  {value}" for column in columns if (value := _value(resource, column)))
    result(resource, json, "" if json else "\n".join(lines))


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def table(rows: Iterable[Any], json: bool, columns: Columns, empty: str) -> None:
    """A list of resources. `empty` says what to do when there are none."""
    rows = list(rows)
    if json or not rows:
        result(rows, json, empty)
        return
    cells = [[_heading(column).upper() for column in columns]]
    cells += [[_cell(_value(row, column)) for column in columns] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    padded = ([cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)] for line in cells)
    say("\n".join("  ".join(line).rstrip() for line in padded))


def listing(rows: Iterable[Any], limit: int | None, json: bool, columns: Columns, empty: str) -> None:
    """The start of a list that has no bound. Only JSON with no limit has all of it."""
    rows, most = iter(rows), limit or (None if json else _DEFAULT_ROWS)
    table(islice(rows, most), json, columns, empty)
    if not json and next(rows, None):
        note(f"These are the first {most}; a higher --limit shows more.")


def _cell(text: str) -> str:
    line = " ".join(text[: 4 * _CELL_CHARACTERS].split())
    return line if len(line) <= _CELL_CHARACTERS else line[: _CELL_CHARACTERS - 1] + "…"


def dollars(ticks: int | None) -> str:
    if ticks is None:
        return "unknown"
    return f"${ticks // 10**10}.{ticks % 10**10 // 10**6:04}".removesuffix("00")
