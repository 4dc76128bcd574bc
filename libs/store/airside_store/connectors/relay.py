"""Turning what an agent does on an issue into replies to its outside thread."""

import orjson

from airside_store import queries
from airside_store.connectors import pull_requests, threads, triage
from airside_store.database import Row, Transaction

sql = queries.load(__file__)

_ENDS = ("task.completed", "task.failed", "task.cancelled")
EVENT_TYPES = ("activity.created", "session.updated", *_ENDS)


async def relay(tx: Transaction, events: list[Row]) -> None:
    if ended := [event["subject_id"] for event in events if event["type"] in _ENDS and not event["issue_id"]]:
        await triage.finish(tx, ended)
    for event in await sql.heard_outside(tx, positions=[event["position"] for event in events if event["issue_id"]]):
        thread, data = event["thread"], event["data"]
        if event["type"] == "activity.created":
            for activity in await sql.activities(tx, session_id=event["session_id"], streams=event["streams"], **data):
                await _relay_activity(tx, thread, activity)
        elif event["type"] == "session.updated" and event["streams"] and event["plan"]:
            await threads.reply(tx, thread, "plan", "", steps=event["plan"])
        elif event["type"] == "task.completed" and not data["parked"]:
            response = await sql.response(tx, session_id=event["session_id"], task_id=event["subject_id"])
            await threads.reply(tx, thread, "response", (response or "").strip() or "Finished.")
            await pull_requests.queue(tx, event["session_id"])


async def _relay_activity(tx: Transaction, thread: Row, activity: Row) -> None:
    body, options = activity["body"], activity["options"] or []
    match activity["type"]:
        case "elicitation":
            call = activity["tool"] and f"    {activity['tool']} {orjson.dumps(activity['input']).decode()}"
            listed = "\n".join(f"{number}. {option}" for number, option in enumerate(options, 1))
            asked = "\n\n".join(filter(None, (body, call)))
            text = "\n\n".join(filter(None, (asked, listed, activity["url"])))
            data = {"body": asked, "signal": activity["signal"], "options": options, "url": activity["url"]}
            await threads.reply(tx, thread, "question", text, **data)
        case "response":
            await threads.reply(tx, thread, "stopped", body or "Stopped.")
        case kind:
            data = {name: activity[name] for name in ("tool", "input", "result", "ephemeral")}
            await threads.reply(tx, thread, kind, body or activity["tool"] or "…", **data)
