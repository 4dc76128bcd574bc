"""Printing. Text from members and agents never reaches the terminal as control sequences."""

import json
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

from cyclopts import Parameter

Json = Annotated[bool, Parameter(name="--json", negative=(), help="Print the REST resource and nothing else.")]
Flag = Annotated[bool, Parameter(negative=())]
Text = Annotated[str, Parameter(allow_leading_hyphen=True)]

Column = str | Callable[[Any], object]
"""A field's name, or a function of the row."""

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CELL_CHARACTERS = 80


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


def _value(row: Any, column: Column) -> str:
    return word(row[column] if isinstance(column, str) else column(row))


def details(resource: Any, json: bool, fields: Mapping[str, Column] | Iterable[str]) -> None:
    """One resource, a field on each line. Empty fields are left out."""
    columns = fields if isinstance(fields, Mapping) else {name.replace("_", " "): name for name in fields}
    width = max(map(len, columns))
    lines = (f"{label:{width}}  {value}" for label, column in columns.items() if (value := _value(resource, column)))
    result(resource, json, "" if json else "\n".join(lines))


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def table(rows: Iterable[Any], json: bool, columns: Mapping[str, Column] | Iterable[str], empty: str) -> None:
    """A list of resources. `empty` says what to do when there are none."""
    rows = list(rows)
    if json or not rows:
        result(rows, json, empty)
        return
    named = columns if isinstance(columns, Mapping) else {name.replace("_", " "): name for name in columns}
    cells = [[heading.upper() for heading in named]]
    cells += [[_cell(_value(row, column)) for column in named.values()] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    padded = ([cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)] for line in cells)
    say("\n".join("  ".join(line).rstrip() for line in padded))


def _cell(text: str) -> str:
    line = " ".join(text[: 4 * _CELL_CHARACTERS].split())
    return line if len(line) <= _CELL_CHARACTERS else line[: _CELL_CHARACTERS - 1] + "…"


def dollars(ticks: int | None) -> str:
    return "unknown" if ticks is None else f"${ticks // 10**10}.{ticks % 10**10 // 10**6:04}"
