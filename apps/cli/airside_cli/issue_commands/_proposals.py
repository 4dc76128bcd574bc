"""Choosing and describing agents' work on an issue."""

from typing import Annotated, Any

from cyclopts import Parameter

from airside_cli import output
from airside_client import Client, Problem

Agent = Annotated[str | None, Parameter(help="Whose work, when several agents have some.")]

CHECKS = {"passed": "checks passed", "failed": "checks FAILED", "not_run": "checks not run", "none": "no checks"}


def load(client: Client, key: str) -> list[Any]:
    return client.all(f"{client.issues.path(key)}/proposals")


def choose(client: Client, key: str, agent: str | None) -> Any:
    """By default the delegate's, unless it is being compared with others."""
    everyone = load(client, key)
    if not everyone:
        raise Problem("no_changes", f"No agent has delivered changes for {key} yet; see `airside task list`.")
    if agent:
        found = [each for each in everyone if agent.lower().removeprefix("@") == name_of(each).lower()]
    else:
        found = [each for each in everyone if each["is_delegate"] and each["part"] != "rival"] or everyone
    if len(found) != 1:
        raise Problem("invalid", f"Say whose work with --agent: {', '.join(map(name_of, everyone))}.")
    return found[0]


def name_of(proposal: Any) -> str:
    return str(proposal["session"]["agent"]["name"])


def path_of(proposal: Any, part: str) -> str:
    return f"sessions/{proposal['session']['id']}/{part}"


def size_of(branch: Any) -> str:
    return f"{branch['files']} file{'s' * (branch['files'] != 1)} +{branch['additions']} -{branch['deletions']}"


def table(proposals: list[Any], json: bool) -> None:
    columns: output.Columns = (
        ("agent", name_of),
        ("state", lambda each: "set aside" if each["part"] == "set_aside" else each["session"]["state"]),
        ("changes", lambda each: [size_of(branch) for branch in each["branches"]]),
        ("checks", lambda each: [branch["checks"].replace("_", " ") for branch in each["branches"]]),
        ("flagged", lambda each: sum(branch["flagged"] for branch in each["branches"])),
        ("time", lambda each: f"{each['seconds']:.0f} s"),
        ("cost", lambda each: output.dollars(each["session"]["usage"]["cost_ticks"])),
    )
    output.table(proposals, json, columns, "No agent has work here yet; name some to compare.")
