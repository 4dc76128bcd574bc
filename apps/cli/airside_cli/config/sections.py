"""Each section of the file: how its entries are read from the board, and written back."""

import base64
import io
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, NotRequired, Required

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from airside_client import Client, Problem
from airside_client.transport import segment
from airside_protocol.resources.agents import AgentCreate
from airside_protocol.resources.autopilots import AutopilotCreate
from airside_protocol.resources.base import Input, Line, Name
from airside_protocol.resources.budgets import TICKS_PER_DOLLAR, BudgetCreate
from airside_protocol.resources.planning import LabelCreate
from airside_protocol.resources.repos import RepoPatch
from airside_protocol.resources.squads import SquadCreate

Entry = dict[str, Any]

SECRET_FIELDS = {"env": "agent", "mcp_servers": "agent", "setup_env": "repo"}
"""Each with the command that sets it."""


def _by_name(value: Any) -> Any:
    if isinstance(value, list):
        return [_by_name(item) for item in value]
    return value["name"] if isinstance(value, dict) else value


class Section:
    """An entry has the fields of the request that creates it, with names in place of ids."""

    def __init__(self, name: str, shape: Any) -> None:
        self.name, self.shape = name, shape

    def current(self, client: Client) -> Iterator[Entry]:
        return (self.entry(client, resource) for resource in client.each(self.name))

    def entry(self, client: Client, resource: Any) -> Entry:
        fields = dict.fromkeys(["name", *self.shape.__annotations__])
        return {
            field: _by_name(resource[field]) for field in fields if field in resource and field not in SECRET_FIELDS
        }

    def request(self, fields: Entry) -> Entry:
        return fields

    def write(self, client: Client, entry: Entry, changed: list[str] | None) -> None:
        """Create it, or set the fields that have changed."""
        if changed is None:
            client.post(self.name, self.request(entry))
        else:
            client.patch(f"{self.name}/{segment(entry['name'])}", self.request({f: entry[f] for f in changed}))


class Agents(Section):
    def current(self, client: Client) -> Iterator[Entry]:
        """One that an app hosts belongs to that app's set-up."""
        return (entry for entry in super().current(client) if entry["runtime"] != "app")


class RepoEntry(RepoPatch):
    name: Required[Name]  # type: ignore[misc]
    url: NotRequired[Line]


class Repos(Section):
    """Paths belong to machines, so a repository that has them is written as its `remote`."""

    def entry(self, client: Client, resource: Any) -> Entry:
        entry = super().entry(client, resource)
        del entry["remote" if resource["url"] else "url"]
        return entry

    def write(self, client: Client, entry: Entry, changed: list[str] | None) -> None:
        if changed is None and not entry.keys() & {"url", "remote"}:
            raise Problem("invalid", "A new repository needs a `url`, or the `remote` of its clones.")
        if changed is None:
            if (name := client.post(self.name, entry)["name"]) != entry["name"]:
                raise Problem("invalid", f"That URL is listed already, as {name}.")
        elif "url" in changed:
            raise Problem("invalid", "A repository's URL cannot be changed; remove it first.")
        else:
            super().write(client, entry, changed)


class Autopilots(Section):
    def entry(self, client: Client, resource: Any) -> Entry:
        return super().entry(client, resource | {"agent": resource["squad"] or resource["agent"]})


class BudgetEntry(BudgetCreate):
    dollars: NotRequired[Annotated[float, Field(allow_inf_nan=False)] | None]


class Budgets(Section):
    def entry(self, client: Client, resource: Any) -> Entry:
        entry = super().entry(client, resource)
        ticks = entry.pop("cost_ticks")
        return entry | {"dollars": ticks and ticks / TICKS_PER_DOLLAR}

    def request(self, fields: Entry) -> Entry:
        request = dict(fields)
        if "dollars" in request:
            dollars = request.pop("dollars")
            request["cost_ticks"] = None if dollars is None else int(Decimal(str(dollars)) * TICKS_PER_DOLLAR)
        return request


def _decodable(text: str) -> str:
    base64.b64decode("".join(text.split()), validate=True)
    return text


class BinaryFile(TypedDict):
    base64: Annotated[str, AfterValidator(_decodable)]


class SkillEntry(Input):
    name: Name
    agents: NotRequired[list[Name]]
    executable: NotRequired[list[str]]
    files: dict[str, str | BinaryFile]


def _file(content: bytes) -> str | BinaryFile:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(content).decode()}


class Skills(Section):
    def entry(self, client: Client, resource: Any) -> Entry:
        packed = client.send("GET", f"skills/{resource['id']}/versions/{resource['version']}").data
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            return {
                "name": resource["name"],
                "agents": _by_name(resource["agents"]),
                "executable": [file.filename for file in archive.infolist() if file.external_attr >> 16 & 0o100],
                "files": {name: _file(archive.read(name)) for name in archive.namelist()},
            }

    def write(self, client: Client, entry: Entry, changed: list[str] | None) -> None:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for path, content in entry["files"].items():
                file = zipfile.ZipInfo(f"{entry['name']}/{path}")
                file.external_attr = (0o755 if path in entry.get("executable", []) else 0o644) << 16
                archive.writestr(file, content if isinstance(content, str) else base64.b64decode(content["base64"]))
        skill = client.send("POST", "skills", packed.getvalue()).json()["items"][0]
        holders = {name.lower() for name in _by_name(skill["agents"])}
        wanted = {name.lower() for name in entry.get("agents", holders)}
        for agent in wanted - holders:
            client.put(f"agents/{segment(agent)}/skills/{skill['id']}", {})
        for agent in holders - wanted:
            client.delete(f"agents/{segment(agent)}/skills/{skill['id']}")


# Each comes after those that it can name.
SECTIONS = [
    Section("labels", LabelCreate),
    Repos("repos", RepoEntry),
    Agents("agents", AgentCreate),
    Skills("skills", SkillEntry),
    Section("squads", SquadCreate),
    Autopilots("autopilots", AutopilotCreate),
    Budgets("budgets", BudgetEntry),
]
