"""Take work from GitHub, GitLab, Gitea, Linear and chat."""

import getpass
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from airside_cli import output, signin
from airside_cli.arguments import clearable, given, listed, pairs, read_text, text_or_file
from airside_cli.named import Named
from airside_cli.options import Body, File, Json, Limit
from airside_protocol.problems import Problem
from airside_protocol.resources.connectors import MandateScope, Outcome

command = App(name="connector", help=__doc__)
connectors = Named("connectors", "connector")


_FIELDS = ("name", "kind", "health", "problems", "agent", "repo", "scope", "allow", "triage_agent", "policy_version",
           "sponsor", "settings", "identities", "waiting", "unsent", "webhook_url")  # fmt: skip


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Fields:
    set: list[str] | None = None
    """A setting, as NAME=VALUE."""
    set_file: list[str] | None = None
    """A setting read from a file, as NAME=PATH. The path - is standard input."""
    repo: str | None = None
    """The repository in which its issues are worked on."""
    scope: MandateScope | None = None
    """How far work may go."""
    allow: list[str] | None = None
    """A sender who may ask, by the id that the log shows."""
    triage_agent: str | None = None
    """An agent that judges each request by the policy."""
    policy: Body = None
    policy_file: File = None
    poll_seconds: float | None = None

    def request(self) -> dict[str, Any]:
        files = {name: read_text(Path(path)) for name, path in pairs(self.set_file, "--set-file").items()}
        rules = given(scope=self.scope, allow=listed(self.allow), poll_seconds=self.poll_seconds)
        rules |= given(policy=text_or_file(self.policy, self.policy_file))
        rules |= clearable(repo=self.repo, triage_agent=self.triage_agent)
        return {"settings": pairs(self.set, "--set") | files, **rules}


NO_FIELDS = Fields()


def _settings(kind: str) -> list[dict[str, Any]]:
    known = {each["kind"]: each["settings"] for each in signin.connect().each("connector-kinds")}
    if kind not in known:
        raise Problem("unknown_kind", f"There is no kind of connector called '{kind}'; choose {', '.join(known)}.")
    return [
        {
            "name": name,
            "required": name in known[kind].get("required", []),
            "secret": any(each.get("writeOnly") for each in (field, *field.get("anyOf", []))),
            "default": field.get("default"),
            "meaning": field["title"],
        }
        for name, field in known[kind]["properties"].items()
    ]


@command.command
def kinds(kind: str | None = None, /, *, json: Json = False) -> None:
    """List the kinds of connector, or one kind's settings."""
    if kind:
        output.table(_settings(kind), json, ("name", "required", "secret", "default", "meaning"), "")
    else:
        output.table(signin.connect().each("connector-kinds"), json, ("kind", "title", "forge", "webhooks"), "")


@command.command
def add(kind: str, /, *, agent: str, name: str | None = None, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Add a connector. In a terminal, it asks for the required settings that are missing."""
    can_ask, body = sys.stdin.isatty(), fields.request()
    for setting in _settings(kind) if can_ask else []:
        if setting["required"] and setting["name"] not in body["settings"]:
            ask = getpass.getpass if setting["secret"] else input
            body["settings"][setting["name"]] = ask(f"{output.plain(setting['meaning'])}: ")
    connector = signin.connect().post("connectors", {"kind": kind, "name": name or kind, "agent": agent, **body})
    hook = f" Its webhooks go to {connector['webhook_url']}." if connector["webhook_url"] else ""
    step = f"airside connector {'authorize' if connector['oauth'] else 'test'} {connector['name']}"
    output.result(connector, json, f"Added {connector['name']}; now run `{step}`.{hook}")


@command.command(name="list")
def list_connectors(*, json: Json = False) -> None:
    """List the connectors and their health."""
    empty = "No connectors yet; `airside connector kinds` shows what can be added."
    output.table(signin.connect().each("connectors"), json, ("name", "kind", "agent", "health", "problems"), empty)


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show a connector's rules and health."""
    output.details(connectors.get(name), json, _FIELDS)


@command.command
def edit(
    name: str,
    /,
    *,
    agent: str | None = None,
    enabled: Annotated[bool | None, Parameter(negative="--paused")] = None,
    fields: Fields = NO_FIELDS,
    json: Json = False,
) -> None:
    """Change a connector. An empty value clears an option or a setting."""
    body = fields.request() | given(agent=agent, enabled=enabled)
    output.details(signin.connect().patch(connectors.path(name), body), json, _FIELDS)


@command.command
def remove(name: str, /, *, json: Json = False) -> None:
    """Delete a connector and its log. Its issues stay."""
    connectors.delete(name, json, "Removed")


@command.command
def test(name: str, /, *, json: Json = False) -> None:
    """Check that a connector can sign in."""
    result = signin.connect().post(connectors.path(name, "test"))
    if not result["ok"]:
        raise Problem("connector_failed", result["message"])
    output.result(result, json, result["message"])


@command.command
def authorize(name: str, /, *, json: Json = False) -> None:
    """Print the address at which to grant a connector its access."""
    result = signin.connect().post(connectors.path(name, "authorize"))
    output.result(result, json, f"Open this within 15 minutes:\n\n  {result['url']}")


@command.command
def log(name: str, /, *, outcome: Outcome | None = None, limit: Limit = 50, json: Json = False) -> None:
    """List a connector's triggers, newest first, with why each did or did not start work."""
    rows = signin.connect().each(connectors.path(name, "triggers"), outcome=outcome)
    output.listing(
        rows, limit, json, ("seq", "sender", "summary", "outcome", "issue", "reason"), "Nothing has arrived."
    )


@command.command
def retry(name: str, seq: int, /, *, json: Json = False) -> None:
    """Judge an ignored trigger again."""
    output.result(signin.connect().post(connectors.path(name, "triggers", seq, "retry")), json, "Queued.")


@command.command
def link(name: str, /, *, json: Json = False) -> None:
    """Link your account on the outside service to your membership."""
    code = signin.connect().post(connectors.path(name, "identities"))
    output.result(code, json, f"Within 15 minutes, say this to Airside there:\n\n  {code['message']}")


@command.command
def unlink(name: str, member: str = "me", /, *, json: Json = False) -> None:
    """Undo a link."""
    signin.connect().delete(connectors.path(name, "identities", member))
    output.result({"member": member}, json, "Unlinked.")
