"""Turns a table's rows into issues, and refuses the file at the first row that cannot be one."""

import bisect
import graphlib
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from airside_protocol import limits
from airside_store.imports import comments, dates
from airside_store.imports.tables import Table, Unreadable, squeeze

MOST_ROWS = 200_000
_LAST_ROW = 2**20  # of a spreadsheet, which may save them all, empty
_MOST_NAMES = {"status": 100, "labels": 5000, "project": 1000, "assignee": 5000, "author": 5000}
_LISTS = ("labels", "blocked_by")
_ITEM = re.compile(r'"((?:[^"]|"")++)"|([^\s,;，；][^,;，；\n]*)')
_FENCE = re.compile(r"\s*`{3,}\w*\s*")
_CONTROLS = re.compile(r"[\x00-\x20\x7f\xa0]+")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PRIORITIES = {
    word: priority
    for priority, words in {
        "urgent": "urgent highest blocker critical p0 紧急 最高",
        "high": "high major p1 高",
        "medium": "medium normal p2 中",
        "low": "low lowest minor trivial p3 p4 低 最低",
        "none": "none nopriority na 无",
    }.items()
    for word in words.split()
} | {"": "none"}

Issue = dict[str, Any]


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)


def _line(text: str) -> str:
    return unicodedata.normalize("NFC", _CONTROLS.sub(" ", text).strip())


def _items(cell: Any) -> list[str]:
    if isinstance(cell, list):
        return [_line(item) for item in cell]
    return [_line(quoted.replace('""', '"') or bare) for quoted, bare in _ITEM.findall(_text(cell))]


def _value(field: str, cells: list[Any], at: list[int]) -> Any:
    """A row may end before its header does."""
    if field in _LISTS:
        return [item for index in at[: bisect.bisect_left(at, len(cells))] for item in _items(cells[index]) if item]
    cell = cells[at[0]] if at[0] < len(cells) else None
    return cell if field == "comments" else _text(cell)


def _is_empty(cells: list[Any]) -> bool:
    """Or the fence of a table that was copied out of Markdown."""
    filled = [text for cell in cells if (text := _text(cell)).strip()]
    return not filled or (len(filled) == 1 and bool(_FENCE.fullmatch(filled[0])))


def some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(name[:60] for name in listed[:8]) + (f" and {len(listed) - 8} more" if len(listed) > 8 else "")


class Reading:
    """The `issues` of a table, the `names` that they use, and `warnings` of all that is left out."""

    def __init__(self, table: Table, date_order: dates.Order | None) -> None:
        self.warnings = table.warnings
        self.names: dict[str, dict[str, str]] = {field: {} for field in _MOST_NAMES}
        self.categories: dict[str, str] = {}
        self._left_out: dict[str, dict[str, None]] = {}
        self.issues = [self._issue(number, cells) for number, cells in self._records(table)]
        if not self.issues:
            raise Unreadable("The file has a header but no issues under it.")
        self._read_dates(date_order)
        self._identify()
        self._link()
        self.warnings += [f"{what}: {some(values)}." for what, values in self._left_out.items()]

    def _leave_out(self, what: str, value: str) -> None:
        self._left_out.setdefault(what, {})[value] = None

    def _records(self, table: Table) -> Iterator[tuple[int, dict[str, Any]]]:
        width, count = len(table.header), 0
        used = {index for field, at in table.columns.items() for index in (at if field in _LISTS else at[:1])}
        unused = set(range(width)) - used
        for number, cells in table.rows:
            if number > _LAST_ROW:
                raise Unreadable(f"A file can have at most {_LAST_ROW:,} rows, empty ones included; split it.")
            if cells == table.header or _is_empty(cells):
                continue
            if (count := count + 1) > MOST_ROWS:
                raise Unreadable(f"A file can hold at most {MOST_ROWS:,} issues; split it.")
            if any(_text(cell).strip() for cell in cells[width:]):
                raise Unreadable(f"Row {number} has more cells than the header; put a cell with a separator in quotes.")
            for index in [index for index, cell in enumerate(cells) if index in unused and cell != ""]:
                self._leave_out("These columns are left out", _line(_text(table.header[index])) or f"no. {index + 1}")
                unused.remove(index)
            yield number, {field: _value(field, cells, at) for field, at in table.columns.items()}

    def _name(self, number: int, field: str, text: str) -> str | None:
        """The first spelling in the file stands for the others."""
        if not (name := _line(text)):
            return None
        known = self.names[field]
        if len(name) > limits.NAME_CHARACTERS and field not in ("assignee", "author"):
            raise Unreadable(f"Row {number} has a name of more than {limits.NAME_CHARACTERS} characters in {field}.")
        name = known.setdefault(re.sub("[ -]", "_", name.lower()) if field == "status" else name.lower(), name)
        if len(known) > _MOST_NAMES[field]:
            raise Unreadable(f"The {field} column has more than {_MOST_NAMES[field]:,} different names; check it.")
        return name

    def _issue(self, number: int, cells: dict[str, Any]) -> Issue:
        title, body = _line(cells["title"]), cells.get("body", "").replace("\r\n", "\n").rstrip()
        if not title:
            raise Unreadable(f"Row {number} has no title; give it one, or delete the row.")
        if len(title) > limits.TITLE_CHARACTERS:
            raise Unreadable(f"Row {number} has a title of more than {limits.TITLE_CHARACTERS} characters.")
        if len(body.encode()) > limits.BODY_BYTES or "\0" in body:
            raise Unreadable(f"Row {number} has a description of more than 1 MiB, or with NUL characters.")
        priority = _PRIORITIES.get(squeeze(cells.get("priority", "")))
        if priority is None:
            self._leave_out("These priorities are unknown and become none", _line(cells["priority"]))
        names = {field: self._name(number, field, cells.get(field, "")) for field in ("status", "assignee", "project")}
        if names["status"] and cells.get("category"):
            self.categories[names["status"]] = cells["category"]
        labels = {self._name(number, "labels", label) for label in cells.get("labels", [])}
        fields: Issue = {"title": title, "body": body, "priority": priority or "none"}
        fields["labels"] = sorted(filter(None, labels))
        if said := comments.read(number, cells.get("comments")):
            for comment in said:
                comment["member"] = self._name(number, "author", comment["member"])
            fields["comments"] = said
        return {"row": number, "cells": cells, **fields, **names}

    def _read_dates(self, order: dates.Order | None) -> None:
        texts = (issue["cells"].get(field, "").strip() for issue in self.issues for field in ("due_date", "created_at"))
        order = order or dates.order_of(texts)
        day_of = cache(lambda text: dates.parse(text, order).isoformat())
        for issue in self.issues:
            due, created = (issue["cells"].get(field, "").strip() for field in ("due_date", "created_at"))
            try:
                issue["due_date"] = day_of(due) if squeeze(due) not in ("", "na", "none", "null") else None
            except ValueError as error:
                cause = "is not a date; write it as 2030-01-31"
                if isinstance(error, dates.Ambiguous):
                    cause = "could be day-first or month-first; say which, as with --dates day-first"
                raise Unreadable(f"Row {issue['row']} is due '{_line(due)[:60]}', which {cause}.") from None
            try:
                if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:", created):
                    issue["created_at"] = dates.moment(created)
                elif created:
                    issue["created_at"] = day_of(created)
            except ValueError:
                self._leave_out("These dates of creation are unclear and become today", _line(created))

    def _identify(self) -> None:
        """A tracker's row is known by its key, whatever has changed in it. Any other, by its text."""
        seen: Counter[str] = Counter()
        for place, issue in enumerate(self.issues):
            cells = issue["cells"]
            key, uuid = cells.get("key", "").strip().upper(), cells.get("uuid", "").strip().lower()
            if not _UUID.fullmatch(uuid):
                from_tracker = "created_at" in cells and re.fullmatch(r"[A-Z][A-Z0-9_]*-\d+", key)
                known_by = key if from_tracker else f"{key}\0{issue['title']}\0{issue['body']}"
                uuid = hashlib.blake2b(unicodedata.normalize("NFC", known_by).encode(), digest_size=16).hexdigest()
            uuid = uuid.replace("-", "")
            seen[uuid] += 1
            issue |= {"place": place, "key": f"{(int(uuid, 16) + seen[uuid] - 1) % 2**128:032x}"}

    def _link(self) -> None:
        by_key = {
            issue["cells"].get(field, "").strip().upper(): issue for field in ("number", "key") for issue in self.issues
        }

        def found(references: list[str]) -> list[Issue]:
            keys = [key for reference in references if (key := reference.strip().upper())]
            for key in keys:
                if key not in by_key:
                    self._leave_out("Links to issues that are not in the file are left out", _line(key))
            return [by_key[key] for key in keys if key in by_key]

        parents = {issue["place"]: found([issue["cells"].get("parent", "")]) for issue in self.issues}
        blockers = {issue["place"]: found(issue["cells"].get("blocked_by", [])) for issue in self.issues}
        for issue in self.issues:
            issue |= {"depth": 0, "blockers": [blocker["key"] for blocker in blockers[issue["place"]]]}
            del issue["cells"]
        self._in_order(blockers, "blocked by")
        for issue in self._in_order(parents, "a sub-issue of"):
            for parent in parents[issue["place"]]:
                issue |= {"parent": parent["key"], "depth": parent["depth"] + 1}
            if issue["depth"] > limits.SUB_ISSUE_DEPTH:
                raise Unreadable(f"Row {issue['row']} is a sub-issue more than {limits.SUB_ISSUE_DEPTH} deep.")

    def _in_order(self, links: dict[int, list[Issue]], relation: str) -> list[Issue]:
        graph = {place: [issue["place"] for issue in issues] for place, issues in links.items() if issues}
        try:
            return [self.issues[place] for place in graphlib.TopologicalSorter(graph).static_order()]
        except graphlib.CycleError as error:
            row = self.issues[error.args[1][0]]["row"]
            raise Unreadable(f"Row {row} is {relation} itself, directly or through other rows.") from None
