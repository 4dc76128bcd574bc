"""Reading and writing the YAML."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from airside_cli.arguments import read_text
from airside_cli.config.sections import SECRET_FIELDS, SECTIONS, Entry, Section
from airside_protocol import limits, remotes, yaml_text
from airside_protocol.problems import Problem
from airside_protocol.repo_file import clean_folder
from airside_protocol.resources.agents import runtime_kind

Document = dict[str, list[Entry]]

_MOST_BYTES = 64 * limits.MIB
_CHOICES = ("runtime", "approval", "mode", "priority", "per")


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        """Several lines stay lines, so that a change to one is one line of a diff."""
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def write(document: Document) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def _folded(mapping: Any, where: str) -> dict[str, Any]:
    if not isinstance(mapping, dict):
        raise Problem("invalid_file", f"{where} must be made of `key: value` lines.")
    folded = {"_".join(str(key).lower().replace("-", " ").split()): value for key, value in mapping.items()}
    if len(folded) < len(mapping):
        raise Problem("invalid_file", f"{where} has a key twice, in different spellings.")
    return folded


def read(path: Path) -> Document:
    """The whole file is checked before anything is changed."""
    loaded = yaml_text.load(read_text(path, _MOST_BYTES), "invalid_file", str(path))
    given, known = _folded(loaded, str(path)), {section.name: section for section in SECTIONS}
    if unknown := given.keys() - known.keys():
        raise Problem("invalid_file", f"{path} has a section '{min(unknown)}'; the sections are {', '.join(known)}.")
    return {name: _entries(known[name], entries or []) for name, entries in given.items()}


def _entries(section: Section, entries: Any) -> list[Entry]:
    if not isinstance(entries, list):
        raise Problem("invalid_file", f"The section {section.name} must be a list, each entry starting with `- name:`.")
    shape: TypeAdapter[Entry] = TypeAdapter(section.shape)
    checked: dict[str, Entry] = {}
    for number, entry in enumerate(filter(None, entries), 1):
        where = f"Entry {number} of {section.name}"
        fields = _folded(entry, where)
        if secret := min(fields.keys() & SECRET_FIELDS.keys(), default=None):
            remedy = f"use `airside {SECRET_FIELDS[secret]} edit`"
            raise Problem("invalid_file", f"{where} has {secret}, which can be secret; {remedy}.")
        fields |= {name: fields[name].lower() for name in _CHOICES if isinstance(fields.get(name), str)}
        try:
            fields = shape.validate_python(fields)
        except ValidationError as error:
            first = error.errors()[0]
            hint = " Put it in quotes." if first["type"] == "string_type" else ""
            raise Problem("invalid_file", f"{where}, {first['loc'][0]}: {first['msg']}.{hint}") from None
        if "runtime" in fields:
            fields["runtime"] = runtime_kind(fields["runtime"])
        if fields.get("remote"):
            fields["remote"] = remotes.identify(fields["remote"]) or fields["remote"]
        if "folder" in fields:
            fields["folder"] = clean_folder(fields["folder"])
        if checked.setdefault(fields["name"].lower(), fields) is not fields:
            raise Problem("invalid_file", f"Two entries of {section.name} are called '{fields['name']}'.")
    return list(checked.values())
