"""Agents that an OAuth app hosts elsewhere. The app hears by webhook, and answers through the sessions API."""

from airside_protocol.problems import Conflict
from airside_protocol.resources.agents import HostedAgentCreate
from airside_protocol.resources.webhooks import WebhookCreate
from airside_store import actors, queries
from airside_store.agents import roster
from airside_store.database import Database, Row, Transaction
from airside_store.notices import addresses, deliveries, webhooks
from airside_store.sessions import briefs
from airside_store.tasks import endings, queue, reports

sql = queries.load(__file__)

_SENT = {
    "session_id",
    "task_id",
    "workspace",
    "issue",
    "title",
    "instructions",
    "context",
    "summary",
    "prompts",
    "attachments",
}


async def create(tx: Transaction, fields: HostedAgentCreate, allowed: addresses.Networks) -> tuple[str, str]:
    """The agent's id, and the secret with which its webhooks are signed."""
    app = await actors.find(tx, fields["app"], ("app",))
    if not app["active"]:
        raise Conflict("app_removed", f"The app {app['name']} was removed; register another.")
    agent_id = await roster.create(tx, {"name": fields["name"], "runtime": "app"})
    endpoint: WebhookCreate = {"name": f"agent {agent_id}", "url": fields["url"]}
    endpoint_id, secret = await webhooks.create(tx, endpoint, allowed, follows_events=False)
    await sql.host(tx, id=agent_id, app_id=app["id"], endpoint_id=endpoint_id)
    return agent_id, secret


async def forward(tx: Transaction, events: list[Row]) -> None:
    """Send each task's pending prompts, or its stop, to the app. They count as delivered once they are queued."""
    for event in events:
        system = tx.as_system(event["workspace_id"])
        task = await queue.lock(system, event["subject_id"])
        if task is None:
            continue
        endpoint_id = await sql.endpoint_of(system, id=task["agent_id"])
        if event["type"] == "hosted.stop":
            stop = {"session_id": task["session_id"], "task_id": task["id"]}
            await deliveries.queue(system, endpoint_id, "session.stopped", stop)
        elif task["live"] and (pending := await briefs.pending_prompts(system, task, None)):
            brief = (await briefs.write(system, task, None, task["attempt"])).model_copy(update={"prompts": pending})
            kind = "session.created" if await sql.is_new(system, session_id=task["session_id"]) else "session.prompted"
            await deliveries.queue(system, endpoint_id, kind, brief.model_dump(mode="json", include=_SENT))
            await reports.mark_delivered(system, task, [prompt.id for prompt in pending])


async def give_up_on_silent(db: Database) -> None:
    for row in await sql.silent(db, seconds=db.clocks.hosted_silence):
        async with db.system(row["workspace_id"]).write() as tx:
            task = await queue.lock(tx, row["id"])
            if task["live"]:
                await endings.give_up(
                    tx, task, endings.describe("inactive", "The app that hosts the agent fell silent.")
                )
