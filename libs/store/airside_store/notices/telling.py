"""Turns a batch of events into subscriptions and notices, with one statement for each."""

from airside_store import queries
from airside_store.database import Row, Transaction

sql = queries.load(__file__)

_SUBSCRIBING = ("issue.created", "issue.updated", "comment.created", "comment.updated")
_OF_TASKS = ("task.completed", "task.failed", "task.cancelled", "task.stranded", "session.asked")
_MAY_NEED_APPROVAL = (
    "task.queued", "task.updated", "task.retrying", "session.prompted",
    "machine.online", "machine.offline", "machine.updated", "agent.updated",
)  # fmt: skip
EVENT_TYPES = (*_SUBSCRIBING, *_OF_TASKS, *_MAY_NEED_APPROVAL, "issue.needs_person", "notice")


async def tell(tx: Transaction, events: list[Row]) -> list[Row]:
    """Returns the `id`, `member_id` and `workspace_id` of each new notice."""

    def positions(*types: str, quiet: bool = False) -> list[int]:
        return [e["position"] for e in events if e["type"] in types and (quiet or not e["data"].get("quiet"))]

    if subscribing := positions(*_SUBSCRIBING, quiet=True):
        await sql.subscribe(tx, positions=subscribing)
    notices: list[Row] = []
    if telling := positions(*_SUBSCRIBING, *_OF_TASKS, "issue.needs_person", "notice"):
        notices += await sql.tell(tx, positions=telling)
    if waiting := positions(*_MAY_NEED_APPROVAL):
        notices += await sql.ask_for_approval(tx, positions=waiting)
    for workspace_id, member_id in {(notice["workspace_id"], notice["member_id"]) for notice in notices}:
        tx.as_system(workspace_id).emit("inbox.received", member_id, private_to=member_id)
    return notices
