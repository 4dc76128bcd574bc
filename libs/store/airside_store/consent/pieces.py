"""Finds every text in a JSON document, so that each can be cleared or withheld.

Nothing is listed as needing consent. Every string does, unless it has one of the forms here that cannot carry words.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, get_args

import orjson

from airside_protocol import states
from airside_protocol.briefs import ATTACHMENT_ID
from airside_protocol.digests import digest

_STATUSES = {
    word
    for words in (states.StatusCategory, states.TaskStatus, states.AgentStatus, states.StepStatus)
    for word in get_args(words)
}
_FORMS = {
    r"(.*_)?ids?|voice": r"[0-9a-f-]{36}|\d+",
    r".*_at|at|since|due_date|next_cursor|cursor": r"[\d :.TZ+-]+",
    r"next_cursor": r"[0-9a-f-]{36}",
    r"base|head|commit|digest": r"[0-9a-f]{40}|[0-9a-f]{64}",
    r"key|issue|parent|blocked_by": r"[A-Z][A-Z0-9]{0,9}-\d+",
    r"type|category|priority|trigger|outcome|state|kind|role|signal|approval|arrives|verdict|code|scope": r"[a-z_.]+",
    r"status": "|".join(_STATUSES),
    r"network": r"open|restricted",
    r"color": r"#[0-9a-fA-F]{6}",
    r"url": rf"/api/v1/workspaces/[a-z0-9-]{{1,40}}/attachments/{ATTACHMENT_ID}/content",
    r"content_type": r"[\w.+-]+/[\w.+-]+",
}
_WORDLESS = [(re.compile(field), re.compile(form)) for field, form in _FORMS.items()]
_SIDES = ("from", "to")
"""The two sides of a change stand for the field that changed."""


@dataclass(frozen=True, slots=True)
class Piece:
    """One text. It belongs to the nearest object around it that has an `id`."""

    path: str
    """The keys that lead to it, as in `issue.labels.name`."""
    subject_id: str | None
    field: str
    text: str
    holder: dict[str, Any]
    """The object that it lies in."""

    @property
    def key(self) -> tuple[str | None, str, str]:
        return self.subject_id, self.field, digest(self.text)


def rewrite(document: Any, replace: Callable[[Piece], str | None]) -> Any:
    """Return a copy of the document in which each text is what `replace` gives for it."""

    def visit(value: Any, path: tuple[str, ...], subject_id: str | None, holder: dict[str, Any]) -> Any:
        field = next((key for key in reversed(path) if key not in _SIDES), "")
        if field == "input" and value is not None:  # a tool's arguments, whose keys are text as well
            text = orjson.dumps(value).decode()
            replaced = replace(Piece(".".join(path), subject_id, field, text, holder))
            return value if replaced == text else replaced
        if isinstance(value, dict):
            subject_id = value["id"] if isinstance(value.get("id"), str) else subject_id
            return {key: visit(each, (*path, key), subject_id, value) for key, each in value.items()}
        if isinstance(value, list):
            return [visit(each, path, subject_id, holder) for each in value]
        if isinstance(value, str) and value and not _is_wordless(field, value):
            return replace(Piece(".".join(path), subject_id, field, value, holder))
        return value

    return visit(document, (), None, {})


def _is_wordless(field: str, text: str) -> bool:
    return any(fields.fullmatch(field) and form.fullmatch(text) for fields, form in _WORDLESS)


def of(document: Any) -> list[Piece]:
    found: list[Piece] = []
    rewrite(document, found.append)
    return found


def strings(document: Any) -> Iterator[str]:
    """Yield every string, wordless or not."""
    if isinstance(document, str):
        yield document
    elif isinstance(document, dict | list):
        for each in document.values() if isinstance(document, dict) else document:
            yield from strings(each)
