"""Showing a task's work in the terminal as it happens."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from airside_cli import output
from airside_client import Client

if TYPE_CHECKING:
    from airside_protocol.resources.sessions import Activity
    from airside_protocol.resources.tasks import Task

_RESULT_LINES = 6
_PLAN_TOOL = re.compile(r"todo_?write|(update|set)_plan$", re.IGNORECASE)


def activities(client: Client, task: Task, *, tell: bool) -> Iterator[Activity]:
    """Every activity of the task, once and in order, until it has ended and its work is saved."""
    seen, waiting_for = 0, None
    for event in client.events(session=task["session_id"]):
        if event["type"] in ("ready", "reset", "ping"):
            task = client.tasks.get(task["id"])
        elif event["task"] and event["task"]["id"] == task["id"]:
            task = event["task"]
        lines = event.get("activities") or []
        # An event shows the task as it stands by now, which may be ahead of the activities that came before it.
        if event["type"] in ("ready", "reset") or task["saved"]:
            lines = list(client.sessions.activities(task["session_id"], after=seen, task=task["id"]))
        for activity in lines:
            if activity["seq"] > seen and activity["task_id"] == task["id"]:
                seen = activity["seq"]
                yield activity
        if task["saved"]:
            return
        if (
            tell
            and task["waiting_for"] not in (None, waiting_for)
            and not str(task["waiting_for"]).endswith("accept it")
        ):
            hint = f" `airside task approval {task['id'][:8]}` shows what waits." * task["needs_approval"]
            output.note(f"Waiting for {task['waiting_for']}.{hint}")
        waiting_for = task["waiting_for"]


def _action(activity: Activity) -> str:
    given = activity["input"]
    if isinstance(given, dict):
        given = next((given[name] for name in ("command", "cmd", "file_path", "path") if name in given), given)
    summary = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    return f"→ {activity['tool']} {summary[:300] if given else activity['body']}"


class Transcript:
    """Prints activities. A lasting one is not printed again after the ephemeral one that announced it."""

    def __init__(self) -> None:
        self._announced = ""

    def show(self, activity: Activity) -> None:
        if _PLAN_TOOL.search(activity["tool"] or "") and activity["type"] == "action":
            return  # `airside session show` has the plan
        text = _action(activity) if activity["type"] == "action" else activity["body"]
        news = text.removeprefix(self._announced).lstrip("\n") if self._announced else text
        self._announced = text if activity["ephemeral"] else ""
        if activity["type"] == "elicitation":
            news = "\n".join([f"? {text}", *_choices(activity)])
        elif activity["type"] == "error":
            news = f"! {text}"
        if news:
            output.say(news)
        if result := (activity["result"] or "").splitlines():
            more = [f"… {len(result) - _RESULT_LINES} more lines"] if len(result) > _RESULT_LINES else []
            output.say("\n".join(f"    {line[:300]}" for line in result[:_RESULT_LINES] + more))


def _choices(question: Activity) -> list[str]:
    if question["signal"] == "approval":
        return [f"  {question['tool']} {json.dumps(question['input'], ensure_ascii=False)}", "  - allow", "  - deny"]
    return [f"  - {option}" for option in question["options"] or []] + (
        [f"  {question['url']}"] if question["url"] else []
    )


def show_live(client: Client, task: Task, *, quiet: bool = False, interactive: bool = False) -> Task:
    """Follow the task to its end, and return it. If `interactive`, its questions are answered at the terminal."""
    transcript = Transcript()
    for activity in activities(client, task, tell=not quiet):
        if not quiet:
            transcript.show(activity)
        if activity["type"] == "elicitation" and not quiet:
            _offer_to_answer(client, activity, interactive and sys.stdin.isatty())
    return client.tasks.get(task["id"])


def _offer_to_answer(client: Client, question: Activity, here: bool) -> None:
    session = client.sessions.get(question["session_id"])
    if not session["question"] or session["question"]["seq"] != question["seq"]:
        return
    if here and (answer := input("> ").strip()):
        client.post(f"sessions/{session['id']}/prompts", {"body": answer, "answers": question["seq"]})
    else:
        output.note(f"Answer with: airside session answer {session['id'][:8]} TEXT")


def show_to_the_end(client: Client, task: Task, *, quiet: bool = False) -> Task:
    """Follow a session through the tasks that follow at once, as when a comment came too late for the last."""
    while True:
        task = show_live(client, task, quiet=quiet, interactive=True)
        latest = client.sessions.get(task["session_id"])["task"]
        if latest is None or latest["id"] == task["id"]:
            return task
        task = latest


def exit_status(task: Task) -> int:
    """Says why on standard error, unless the task completed."""
    if task["failure"] and task["status"] == "failed":
        output.note(
            f"The task failed ({task['failure']['code']}): {task['failure']['message']} {task['failure']['next_step']}"
        )
    elif task["status"] == "cancelled":
        output.note(f"The task was {task['outcome']}.")
    return 0 if task["status"] == "completed" else 1
