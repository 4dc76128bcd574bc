"""Reads the CLIs' to-do lists as a plan."""

import re
from typing import Any

from airside_protocol.reports import Plan, Step
from airside_protocol.states import StepStatus

_STATUSES: dict[str, StepStatus] = {
    "in_progress": "in_progress",
    "inProgress": "in_progress",
    "completed": "completed",
    "done": "completed",
    "cancelled": "cancelled",
    "deleted": "cancelled",
}
_CHECKBOX = re.compile(r"^\s*[-*] \[(.)\] (.+)$", re.M)


def plan_of(entries: Any) -> Plan:
    """From a list of entries, or a Markdown checklist."""
    if isinstance(entries, str):
        entries = [
            {"content": content, "status": "done" if mark in "xX" else "pending"}
            for mark, content in _CHECKBOX.findall(entries)
        ]
    return Plan(
        steps=[
            Step(content=content, status=_STATUSES.get(entry.get("status"), "pending"))
            for entry in entries
            if (
                content := next(
                    filter(None, map(entry.get, ("content", "step", "subject", "title", "description"))), ""
                )
            )
        ]
    )
