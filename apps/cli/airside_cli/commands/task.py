"""List, follow, stop, retry and approve tasks."""

import signal
import sys
import textwrap
from typing import Any

from cyclopts import App

from airside_cli import following, output, signin
from airside_cli.options import Flag, Json, Limit
from airside_client import Problem

command = App(name="task", help=__doc__)


def _usage(task: Any) -> str:
    used = task["usage"]
    return f"{used['input_tokens']} tokens in, {used['output_tokens']} out, cost {output.dollars(used['cost_ticks'])}"


def _failure(task: Any) -> str | None:
    return task["failure"] and "{code}: {message} {next_step}".format(**task["failure"])


def _note(task: Any) -> str | None:
    return f"waiting for {task['waiting_for']}" if task["waiting_for"] else _failure(task) or task["branch"]


_FIELDS: output.Columns = (
    "id", "issue", "agent", "trigger", "status", "outcome", "attempt", "machine", "waiting_for", "branch",
    ("session", lambda task: task["session_id"]), ("usage", _usage), ("failure", _failure),
)  # fmt: skip


@command.command(name="list")
def list_tasks(*, issue: str | None = None, live: Flag = False, limit: Limit = None, json: Json = False) -> None:
    """List tasks: an issue's in order, or the workspace's newest first.

    Args:
        live: Only those that are queued or at work.
    """
    columns = (output.SHORT_ID, "issue", "agent", "status", ("note", _note))
    empty = "No task matches." if issue or live else 'No tasks yet; start one with `airside run "TEXT"`.'
    output.listing(signin.connect().tasks.each(issue=issue, live=live), limit, json, columns, empty)


@command.command
def show(id: str, /, *, json: Json = False) -> None:
    """Show a task. The first 8 characters of its id are enough."""
    output.details(signin.connect().tasks.get(id), json, _FIELDS)


@command.command
def logs(id: str, /, *, follow: Flag = False, raw: Flag = False, given: Flag = False, json: Json = False) -> None:
    """Show a task's activities.

    Args:
        follow: Keep showing them until the task ends.
        raw: Show the CLI's own output instead.
        given: Show exactly what the agent was given instead.
    """
    client = signin.connect()
    task = client.tasks.get(id)
    if raw or given:
        rows = client.all(f"tasks/{task['id']}/{'raw-output' if raw else 'attempts'}")
        parts = [row["text"] if raw else f"--- attempt {row['number']}\n{row['given']}\n" for row in rows]
        output.result(rows, json, "".join(parts))
    elif follow and not json:
        following.show_live(client, task)
    else:
        if follow:
            client.tasks.wait(task["id"])
        activities = client.sessions.activities(task["session_id"], task=task["id"])
        if json:
            output.as_json(list(activities))
            return
        transcript = following.Transcript()
        for activity in activities:
            transcript.show(activity)


@command.command
def wait(id: str, /, *, timeout: float | None = None, json: Json = False) -> int:
    """Wait until a task ends. Exits with 0 only if it completed.

    Args:
        timeout: Give up after this many seconds.
    """

    def give_up(*_: object) -> None:
        raise Problem("timeout", f"The task has not ended after {timeout:g} seconds; it goes on.")

    client = signin.connect()
    task = client.tasks.get(id)
    if not task["saved"]:
        if timeout is not None:
            signal.signal(signal.SIGALRM, give_up)
            signal.setitimer(signal.ITIMER_REAL, min(max(timeout, 0.001), 1e8))
        task = client.tasks.wait(id)
        signal.setitimer(signal.ITIMER_REAL, 0)
    output.details(task, json, _FIELDS)
    return following.exit_status(task)


@command.command
def stop(id: str, /, *, json: Json = False) -> None:
    """Stop a task at once. Its work so far is saved on its branch."""
    task = signin.connect().tasks.stop(id)
    output.result(
        task, json, "Stopped." if task["outcome"] == "stopped" else f"The task had already ended: {task['outcome']}."
    )


@command.command
def retry(id: str, /, *, json: Json = False) -> None:
    """Give an ended task's prompts to a new task, which continues from the saved work."""
    task = signin.connect().tasks.retry(id)
    output.result(task, json, f"Queued task {task['id'][:8]}.")


def _show_approval(approval: Any) -> None:
    owner, machine = approval["owner"]["name"], approval["machine"]
    if not approval["parts"]:
        output.say(f"It brings no text to {machine} that {owner} has not written or approved.")
        return
    output.say(f"It would bring this to {machine}, and {owner} has not approved it:")
    for part in approval["parts"]:
        said = [part["field"], part["of"] and f"of {part['of']}", part["author"] and f"by {part['author']}"]
        output.say("\n" + " ".join(filter(None, said)))
        output.say(textwrap.indent(part["text"], "  | ", lambda _: True))
        if part["url"]:
            output.say(f"  Its content: {part['url']}")
    output.say("")


@command.command
def approval(id: str, /, *, json: Json = False) -> None:
    """Show what a task would bring to a private machine that its owner has not approved."""
    found = signin.connect().tasks.approval(id)
    if json:
        output.as_json(found)
        return
    _show_approval(found)
    output.say(f"To approve exactly this: airside task approve {id} --digest {found['digest']}")


@command.command
def approve(id: str, /, *, digest: str | None = None, yes: Flag = False, json: Json = False) -> None:
    """Let a task run on your private machine, with what others wrote in it. That is shown first.

    Args:
        digest: Approve only if it is still what `airside task approval` showed.
        yes: Do not ask in a terminal.
    """
    tasks = signin.connect().tasks
    if digest is None and not json:
        found = tasks.approval(id)
        _show_approval(found)
        digest = found["digest"]
        if found["parts"] and not yes and sys.stdin.isatty():
            print("Approve? [y/N] ", end="", flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise Problem("unconfirmed", f"Nothing was approved; `airside task decline {id}` turns it down.")
    output.result(tasks.approve(id, digest), json, "Approved.")


@command.command
def decline(id: str, /, *, json: Json = False) -> None:
    """Keep others' comments and files from a task on your private machine. One that needs more is stopped."""
    task = signin.connect().tasks.decline(id)
    output.result(task, json, "Stopped." if task["outcome"] == "stopped" else "It goes on without them.")
