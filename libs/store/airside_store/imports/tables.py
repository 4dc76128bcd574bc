"""Finds the table of issues in a CSV, xlsx or JSON Lines file."""

import contextlib
import csv
import io
import itertools
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson

from airside_protocol import limits
from airside_protocol.problems import Problem

# What each field is called in Airside, Linear, Jira and people's own sheets. An earlier name wins.
_HEADINGS = {
    "title": "title summary issuetitle taskname 标题 概要",
    "body": "description body 描述",
    "status": "status state 状态",
    "category": "statuscategory",
    "priority": "priority 优先级",
    "labels": "labels label tags 标签",
    "assignee": "assignee assignedto 负责人 经办人",
    "due_date": "duedate due deadline 截止日期 到期日",
    "project": "project projectname 项目",
    "uuid": "uuid",
    "key": "key issuekey id",
    "number": "issueid",
    "parent": "parentkey parentissue parent parentid",
    "blocked_by": "blockedby inwardissuelinkblocks",
    "created_at": "created createdat",
    "comments": "exportedcomments",
}
_ROWS_ABOVE_HEADER = 50
_MOST_COLUMNS = 16_384
_UNPACKED_BYTES = 1024 * limits.MIB

Cells = list[Any]


class Unreadable(Problem):
    def __init__(self, detail: str) -> None:
        super().__init__("unreadable_file", detail)


def squeeze(name: object) -> str:
    """Makes "Due Date", "due_date" and "DUE DATE:" the same."""
    return re.sub(r"[\W_]+", "", str(name).lower())


@dataclass
class Table:
    header: Cells
    rows: Iterator[tuple[int, Cells]]
    """Each with its number as a spreadsheet shows it."""
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.header) > _MOST_COLUMNS:
            raise Unreadable(f"A file can have at most {_MOST_COLUMNS:,} columns.")
        self.columns = _columns(self.header)


def _columns(header: Cells) -> dict[str, list[int]]:
    """Where each field is. Jira repeats a column for each further label."""
    names = [squeeze(cell) for cell in header]
    found = {}
    for wanted, headings in _HEADINGS.items():
        if heading := next((heading for heading in headings.split() if heading in names), None):
            found[wanted] = [index for index, name in enumerate(names) if name == heading]
    return found


def _likeness(cells: Cells) -> int:
    columns = _columns(cells[:_MOST_COLUMNS])
    return len(columns) if "title" in columns else 0


def _under_header(rows: Iterable[Cells]) -> Table | None:
    """The header is the first of the top rows that names a title and at least one more field, or else only a title."""
    numbered = enumerate(rows, 1)
    top = []
    for number, cells in itertools.islice(numbered, _ROWS_ABOVE_HEADER):
        if _likeness(cells) > 1:
            return Table(cells, numbered)
        top.append((number, cells))
    for number, cells in top:
        if _likeness(cells):
            return Table(cells, itertools.chain(top[number:], numbered))
    return None


def _csv_rows(text: str, separator: str) -> Iterator[Cells]:
    csv.field_size_limit(limits.BODY_BYTES + 1)
    number = 0
    try:
        for cells in csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
        ):
            number += 1
            yield cells
    except csv.Error as error:
        cause = "a cell of more than 1 MiB, or " if "limit" in str(error) else ""
        raise Unreadable(
            f'Row {number + 1} has {cause}a quotation mark with no partner; write one inside a cell as "".'
        ) from None


def _separator(text: str) -> str:
    """The one with which a top row reads most like a header."""

    def likeness(separator: str) -> int:
        lines = text[: limits.BODY_BYTES].splitlines()[:_ROWS_ABOVE_HEADER]
        return max((_likeness(line.split(separator)) * (1 + (separator in line)) for line in lines), default=0)

    return max(",;\t|", key=likeness)


def _from_workbook(data: bytes) -> Table | None:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _UNPACKED_BYTES:
            raise Unreadable("A workbook is at most 1 GiB once unpacked; save its issues alone as CSV.")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in opened}
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise Unreadable("A sheet spans at most 100 million cells; delete those far from the table.") from None
        raise Unreadable(f"The workbook cannot be opened ({error}); save it again as xlsx, with no password.") from None
    tables = {name: table for name, rows in sheets.items() if (table := _under_header(rows))}
    if not tables:
        return None
    chosen = max(tables, key=lambda name: len(tables[name].columns))
    tables[chosen].warnings += [
        f"The sheet '{name}' is left out; only '{chosen}' is read." for name in tables if name != chosen
    ]
    return tables[chosen]


def _from_json_lines(text: str) -> Table:
    """Airside's own export, where a label, a project or a member is an object with a name."""
    fields = ["id", "key", "title", "body", "status", "category", "priority", "labels", "assignee", "due_date"]
    fields += ["project", "parent", "blocked_by", "created_at"]

    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [str(plain(item)) for item in value]
        return value["name"] if isinstance(value, dict) else value

    def rows() -> Iterator[tuple[int, Cells]]:
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            try:
                issue = orjson.loads(line.strip() or "{}")
                if "\\u0000" in line.replace("\\\\", ""):
                    raise Unreadable(f"Line {number} has NUL characters.")
                yield number, [*(plain(issue.get(name)) for name in fields), issue.get("comments") or None]
            except (ValueError, AttributeError, KeyError, RecursionError):
                raise Unreadable(f"Line {number} is not an issue as `airside issue export` writes it.") from None

    header = [{"id": "uuid", "category": "status category"}.get(name, name) for name in fields]
    return Table([*header, "exported comments"], rows())


def find(data: bytes) -> Table:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        table = _from_workbook(data)
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise Unreadable("The file is not UTF-8 text; save it as “CSV UTF-8” or as xlsx.") from None
        if "\0" in text:
            raise Unreadable("The file has NUL characters, as UTF-16 does; save it as “CSV UTF-8” or as xlsx.")
        if text.lstrip().startswith("{"):
            return _from_json_lines(text)
        table = _under_header(map(_unguarded, _csv_rows(text, _separator(text))))
    if table is None:
        raise Unreadable(f"None of the first {_ROWS_ABOVE_HEADER} rows is a header with a Title (or Summary) column.")
    return table


FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
"""The start of a cell that an export guards with an apostrophe, lest a spreadsheet run it."""


def _unguarded(cells: Cells) -> Cells:
    return [cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell for cell in cells]
