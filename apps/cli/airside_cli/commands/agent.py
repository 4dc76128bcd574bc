"""Create, list and change agents."""

import shlex
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from airside_chassis.home import home
from airside_cli import output, signin
from airside_cli.arguments import clearable, given, listed, pairs, text_or_file
from airside_cli.named import Named
from airside_cli.options import Body, File, Json
from airside_client import Client, Problem

command = App(name="agent", help=__doc__)
agents = Named("agents", "agent")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Fields:
    model: str | None = None
    effort: str | None = None
    """How hard the model thinks, in the CLI's own words."""
    instructions: Body = None
    instructions_file: File = None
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
    allow_machine: list[str] | None = None
    """Another member's shared machine, or an enrolment token, on which a private agent may run. May be repeated."""
    slots: int | None = None
    """How many tasks it may work on at once."""
    private: bool | None = None
    """Take work only from its owner and from admins, and run only on machines that its owner chose."""
    fallback: str | None = None
    """The agent that takes over when this one's quota runs out."""

    def request(self) -> Any:
        servers = {name: _mcp_server(value) for name, value in pairs(self.mcp, "--mcp").items()}
        return clearable(model=self.model, effort=self.effort, machine=self.machine, fallback=self.fallback) | given(
            instructions=text_or_file(self.instructions, self.instructions_file),
            env=pairs(self.env, "--env") or None,
            args=listed(self.arg),
            mcp_servers=servers or None,
            approval=self.approval,
            labels=listed(self.label),
            allowed_machines=listed(self.allow_machine),
            slots=self.slots,
            private=self.private,
        )


NO_FIELDS = Fields()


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
def create(name: str, /, *, runtime: str, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Create an agent.

    Args:
        runtime: The kind of CLI that it uses, such as claude or codex.
    """
    client = signin.connect()
    _check_kind(client, runtime)
    agent = client.agents.create(fields.request() | {"name": name, "runtime": runtime})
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
    rows = signin.connect().agents.each(archived=archived)
    columns = ["name", "runtime", "model", "status", "owner", "private", *["archived"] * archived]
    output.table(rows, json, columns, "No agents yet; run `airside agent create NAME --runtime KIND`.")


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show an agent's settings."""
    agent = agents.get(name)
    output.details(agent, json, [field for field in agent if field not in ("id", "type")])


@command.command
def edit(
    agent: str,
    /,
    *,
    name: str | None = None,
    runtime: str | None = None,
    unset_env: list[str] | None = None,
    fields: Fields = NO_FIELDS,
    json: Json = False,
) -> None:
    """Change an agent. An empty value clears a setting, and --mcp NAME= removes a server."""
    if runtime:
        _check_kind(signin.connect(), runtime)
    request = fields.request() | given(name=name, runtime=runtime)
    if unset_env:
        request["env"] = dict.fromkeys(unset_env) | request.get("env", {})
    agents.edit(agent, request, json)


@command.command
def archive(name: str, /, *, json: Json = False) -> None:
    """Stop an agent's tasks and give it no more. Its history stays."""
    agents.edit(name, {"archived": True}, json, "Archived")


@command.command
def restore(name: str, /, *, json: Json = False) -> None:
    """Bring back an archived agent."""
    agents.edit(name, {"archived": False}, json, "Restored")
