"""What differs between a file and the board, and making the board match."""

from dataclasses import dataclass
from typing import Any

from airside_cli.config.document import Document
from airside_cli.config.sections import SECTIONS, Entry, Section
from airside_client import Client, Problem

_NAMES = ("name", "agent", "agents", "leader", "members", "fallback", "machine", "project", "repos", "labels", "color")


@dataclass(frozen=True, slots=True)
class Change:
    section: Section
    entry: Entry
    before: Entry | None

    @property
    def fields(self) -> list[str]:
        before = self.before or {}
        return [f for f, value in self.entry.items() if _comparable(f, value) != _comparable(f, before.get(f))]

    def resource(self) -> dict[str, Any]:
        fields = {f: {"from": (self.before or {}).get(f), "to": self.entry[f]} for f in self.fields if f != "name"}
        action = "create" if self.before is None else "update"
        return {"section": self.section.name, "name": self.entry["name"], "action": action, "fields": fields}


def _comparable(field: str, value: Any) -> Any:
    """Names match in any letter case and order."""
    if field not in _NAMES or value is None:
        return value
    return {name.lower() for name in value} if isinstance(value, list) else value.lower()


def export(client: Client) -> Document:
    return {section.name: list(section.current(client)) for section in SECTIONS}


def plan(client: Client, document: Document) -> list[Change]:
    """What the file leaves out is left as it is."""
    changes = []
    for section in (section for section in SECTIONS if document.get(section.name)):
        current = {entry["name"].lower(): entry for entry in section.current(client)}
        changes += [Change(section, entry, current.get(entry["name"].lower())) for entry in document[section.name]]
    return [change for change in changes if change.fields]


def apply(client: Client, changes: list[Change]) -> None:
    """Fallbacks are set last, since agents may name each other."""
    steps = []
    for change in changes:
        entry = {field: value for field, value in change.entry.items() if field != "fallback"}
        changed = None if change.before is None else [field for field in change.fields if field in entry]
        steps.append((change.section, entry, changed))
    steps += [(change.section, change.entry, ["fallback"]) for change in changes if "fallback" in change.fields]
    for section, entry, changed in steps:
        try:
            section.write(client, entry, changed)
        except Problem as problem:
            detail = f"Stopped at {entry['name']} in {section.name}, after the changes before it: {problem.detail}"
            raise Problem(problem.code, detail, problem.status) from None
