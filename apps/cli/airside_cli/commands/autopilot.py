"""Start routine work by a schedule, by a webhook or by hand."""

from dataclasses import dataclass
from typing import Any, Literal

from cyclopts import App, Parameter

from airside_cli import output, signin
from airside_cli.arguments import clearable, given, listed, text_or_file
from airside_cli.named import Named
from airside_cli.options import Body, File, Flag, Json, Limit
from airside_protocol.problems import Problem
from airside_protocol.states import Priority

command = App(name="autopilot", help=__doc__)
autopilots = Named("autopilots", "autopilot")
_LISTED = ("name", "agent", "mode", "cron", "timezone", "paused", "next_at")
autopilots.add_list_and_delete(command, _LISTED, "The issues and tasks of its runs stay.")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Fields:
    """What an autopilot is created with, or changed to.

    Args:
        prompt: What the agent is to do in each run.
        cron: Its schedule, such as '0 9 * * MON-FRI' or @daily.
        timezone: Of the schedule, such as Europe/Berlin. UTC by default.
        mode: Whether each run gets an issue (the default), or only a session.
        repo: A repository to work in. May be repeated.
        overlap: Start a run even if the one before has not ended.
    """

    prompt: Body = None
    prompt_file: File = None
    cron: str | None = None
    timezone: str | None = None
    mode: Literal["create_issue", "run_only"] | None = None
    priority: Priority | None = None
    project: str | None = None
    repo: list[str] | None = None
    overlap: bool | None = None

    def request(self) -> Any:
        prompt, repos = text_or_file(self.prompt, self.prompt_file), listed(self.repo)
        options = given(timezone=self.timezone, mode=self.mode, priority=self.priority, overlap=self.overlap)
        return options | given(prompt=prompt, repos=repos) | clearable(cron=self.cron, project=self.project)


NO_FIELDS = Fields()


@command.command
def create(name: str, /, *, agent: str, fields: Fields = NO_FIELDS, json: Json = False) -> None:
    """Create an autopilot for an agent or a squad."""
    request = fields.request()
    if "prompt" not in request:
        raise Problem("invalid", "Say what the agent is to do, with --prompt or --prompt-file.")
    autopilots.create(request | {"name": name, "agent": agent}, json)


@command.command
def edit(
    autopilot: str,
    /,
    *,
    name: str | None = None,
    agent: str | None = None,
    fields: Fields = NO_FIELDS,
    json: Json = False,
) -> None:
    """Change an autopilot, and become its owner. An empty --cron removes its schedule."""
    autopilots.edit(autopilot, fields.request() | given(name=name, agent=agent), json)


@command.command
def show(name: str, /, *, json: Json = False) -> None:
    """Show an autopilot."""
    rest = ("pause_reason", "squad", "owner", "priority", "project", "repos", "overlap", "webhook_path", "prompt")
    output.details(autopilots.get(name), json, (*_LISTED, *rest))


@command.command
def pause(name: str, /, *, json: Json = False) -> None:
    """Stop its schedule and its webhook from starting runs."""
    autopilots.edit(name, {"paused": True}, json, "Paused")


@command.command
def resume(name: str, /, *, json: Json = False) -> None:
    """Carry on from its next slot."""
    autopilots.edit(name, {"paused": False}, json, "Resumed")


@command.command
def run(name: str, /, *, json: Json = False) -> None:
    """Start a run now."""
    started = signin.connect().post(autopilots.path(name, "runs"))
    sentence = f"Skipped. {started['reason']}"
    if task_id := started["task_id"]:
        sentence = f"Started {started['issue'] or 'a run'}; follow it with `airside task logs {task_id[:8]} --follow`."
    output.result(started, json, sentence)


@command.command
def runs(name: str, /, *, limit: Limit = 50, json: Json = False) -> None:
    """List its runs, newest first."""
    columns: output.Columns = (
        "created_at", "trigger", "status", "issue", ("task", lambda run: (run["task_id"] or "")[:8]),
        ("missed", lambda run: run["missed"] or None), "reason",
    )  # fmt: skip
    output.listing(signin.connect().each(autopilots.path(name, "runs")), limit, json, columns, "It has not run.")


@command.command(name="next")
def next_slots(name: str, /, *, after: str | None = None, count: int = 5, json: Json = False) -> None:
    """List its next slots.

    Args:
        after: An ISO 8601 time, by default now. With no offset, it is in the autopilot's time zone.
    """
    slots = signin.connect().get(autopilots.path(name, "next"), after=after, count=count)["items"]
    output.result(slots, json, "\n".join(slots) or "It has no schedule; give it one with --cron.")


@command.command
def webhook(name: str, /, *, off: Flag = False, json: Json = False) -> None:
    """Give it a webhook, or a new secret for the one that it has."""
    client = signin.connect()
    if off:
        client.delete(autopilots.path(name, "webhook"))
        output.result(autopilots.get(name), json, "Its webhook is closed.")
    else:
        hook = client.post(autopilots.path(name, "webhook"))
        sentence = f"Post to {hook['url']}, signed with this secret, which is not shown again.\n\n  {hook['secret']}"
        output.result(hook, json, sentence)
