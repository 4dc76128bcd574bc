"""What an agent adds to its own session through the API: its plan, a question, a line of its work.

For an agent that an app hosts, a response or an error ends the task.
"""

from airside_protocol import limits
from airside_protocol.problems import Conflict, Forbidden, Problem
from airside_protocol.reports import Activity, Step
from airside_protocol.resources.sessions import ActivityCreate, PlanReplace
from airside_store.database import Row, Transaction
from airside_store.tasks import endings, queue, reports


async def own_task(tx: Transaction, session: Row) -> Row:
    is_agent = session["agent_id"] == tx.actor_id and session["task_id"] == tx.task_id
    if not session["task_id"] or not (is_agent or session["app_id"] == tx.actor_id):
        raise Forbidden("not_own_session", "Only the agent at work in a session can add to it.")
    task = await queue.lock(tx, session["task_id"])
    if not task["live"]:
        raise Conflict("task_ended", "The task has ended, so nothing more can be added to it.")
    return task


async def set_plan(tx: Transaction, session: Row, plan: PlanReplace) -> None:
    await reports.set_plan(tx, await own_task(tx, session), [Step(**step) for step in plan["steps"]])


def _checked(fields: ActivityCreate) -> Activity:
    activity = Activity.model_validate(fields)
    if len(activity.model_dump_json()) > 4 * limits.SHOWN_BYTES:
        raise Problem("too_large", "An activity is at most 256 KiB.", 413)
    if activity.ephemeral and activity.type not in ("thought", "action"):
        raise Problem("invalid", "Only a thought or an action can be ephemeral.")
    if (activity.options or activity.url) and activity.type != "elicitation":
        raise Problem("invalid", "Only an elicitation has options or a url.")
    if activity.url and not activity.url.startswith(("https://", "http://")):
        raise Problem("invalid", "A sign-in's url starts with https:// or http://.")
    activity.signal = "auth" if activity.url else "select" if activity.options else None
    return activity


async def post(tx: Transaction, session: Row, fields: ActivityCreate) -> None:
    task, activity = await own_task(tx, session), _checked(fields)
    if activity.type in ("response", "error") and not task["hosted"]:
        raise Problem("invalid", "An agent that a daemon runs responds by finishing its turn.")
    if activity.type == "error":
        await endings.give_up(tx, task, endings.describe("agent_error", activity.body))
        return
    await reports.add_activities(tx, task, task["attempt"], [activity])
    if activity.type == "response":
        await endings.complete(tx, await queue.lock(tx, task["id"]), activity.body, parked=False)
