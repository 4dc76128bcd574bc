"""Create, list and change agents."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from airside_chassis.home import home
from airside_cli import output, signin
from airside_cli.arguments import clearable, given, listed, pairs, text_or_file
from airside_cli.output import Json
from airside_client import Client, Problem

command = App(name="agent", help=__doc__)


@Parameter(name="*")
@dataclass(kw_only=True)
class Options:
    model: str | None = None
    effort: str | None = None
    """How hard the model thinks, in the CLI's own words."""
    instructions: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    instructions_file: Path | None = None
    env: list[str] | None = None
    """A variable for the CLI, as NAME=VALUE. It is stored encrypted and never shown. May be repeated."""
    arg: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    """An extra argument for the CLI. May be repeated."""
    mcp: list[str] | None = None
    """An MCP server, as NAME=COMMAND or NAME=URL. May be repeated."""
    approval: Literal["auto", "ask"] | None = None
    """Whether a member approves each tool call."""
    label: list[str] | None = None
    """Run only on machines with this label. May be repeated."""
    machine: str | None = None
    """Run only on this machine."""
    slots: int | None = None
    """How many tasks it may work on at once."""
    private: bool | None = None
    """Take work only from its owner and from admins."""
    fallback: str | None = None
    """The agent that takes over when this one's quota runs out."""

    def fields(self) -> Any:
        servers = {name: _mcp_server(value) for name, value in pairs(self.mcp, "--mcp").items()}
        return clearable(model=self.model, effort=self.effort, machine=self.machine, fallback=self.fallback) | given(
            instructions=text_or_file(self.instructions, self.instructions_file),
            env=pairs(self.env, "--env") or None,
            args=listed(self.arg),
            mcp_servers=servers or None,
            approval=self.approval,
            labels=listed(self.label),
            slots=self.slots,
            private=self.private,
        )


def _mcp_server(value: str) -> dict[str, object] | None:
    if value.startswith(("http://", "https://")):
        return {"url": value}
    try:
        words = shlex.split(value)
    except ValueError as error:
        raise Problem("invalid", f"Check the command after --mcp: {error}.") from None
    return {"command": words[0], "args": words[1:]} if words else None


def _check_kind(client: Client, kind: str) -> None:
    """A machine may have kinds of its own, so any that one offers is known too."""
    if any(runtime["kind"] == kind.lower() for runtime in client.each("runtimes")):
        return
    from airside_daemon.descriptors.catalog import load_catalog

    if kind.lower() not in load_catalog(home()).descriptors:
        raise Problem("unknown_runtime", f"There is no runtime kind '{kind}'; `airside runtime kinds` lists them.")


@command.command
def create(name: str, /, *, runtime: str, options: Options | None = None, json: Json = False) -> None:
    """Create an agent.

    Args:
        runtime: The kind of CLI that it uses, such as claude or codex.
    """
    client = signin.connect()
    _check_kind(client, runtime)
    agent = client.agents.create((options or Options()).fields() | {"name": name, "runtime": runtime})
    offline = f" No online machine has its {agent['runtime']} CLI yet." if agent["status"] == "offline" else ""
    output.result(agent, json, f"Created {agent['name']}.{offline}")


@command.command
def host(name: str, /, *, app: str, url: str, json: Json = False) -> None:
    """Create an agent that an OAuth app runs elsewhere.

    Args:
        url: Where the app receives the agent's webhooks.
    """
    agent = signin.connect().post("hosted-agents", {"name": name, "app": app, "url": url})
    output.result(agent, json, f"Created {agent['name']}. Its webhooks are signed with {agent['secret']}")


@command.command(name="list")
def list_agents(*, archived: bool = False, json: Json = False) -> None:
    """List the agents.

    Args:
        archived: Include archived ones.
    """
    agents = signin.connect().agents.each(archived=archived)
    columns = ["name", "runtime", "model", "status", "owner", "private", *["archived"] * archived]
    output.table(agents, json, columns, "No agents yet; run `airside agent create NAME --runtime KIND`.")


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show an agent's settings."""
    agent = signin.connect().agents.get(name)
    output.details(agent, json, [field for field in agent if field not in ("id", "type")])


@command.command
def edit(
    agent: str,
    /,
    *,
    name: str | None = None,
    runtime: str | None = None,
    unset_env: list[str] | None = None,
    options: Options | None = None,
    json: Json = False,
) -> None:
    """Change an agent. An empty value clears a setting, and --mcp NAME= removes a server."""
    client = signin.connect()
    if runtime:
        _check_kind(client, runtime)
    fields = (options or Options()).fields() | given(name=name, runtime=runtime)
    if unset_env:
        fields["env"] = dict.fromkeys(unset_env) | fields.get("env", {})
    changed = client.agents.edit(agent, fields)
    output.result(changed, json, f"Changed {changed['name']}.")


@command.command
def archive(name: str, /, *, json: Json = False) -> None:
    """Stop an agent's tasks and give it no more. Its history stays."""
    agent = signin.connect().agents.edit(name, {"archived": True})
    output.result(agent, json, f"Archived {agent['name']}.")


@command.command
def restore(name: str, /, *, json: Json = False) -> None:
    """Bring back an archived agent."""
    agent = signin.connect().agents.edit(name, {"archived": False})
    output.result(agent, json, f"Restored {agent['name']}.")
