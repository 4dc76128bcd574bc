"""Finding and reading tasks. A chat's tasks are found only by its member, and by the agent at work on one."""

from airside_protocol.problems import NotFound
from airside_store import queries
from airside_store.database import Caller
from airside_store.paging import Window, id_range

sql = queries.load(__file__)


async def find(caller: Caller, reference: str) -> str:
    """By its id, or the start of it."""
    ids: list[str] = await sql.find(caller, **id_range(reference))
    if len(ids) != 1:
        raise NotFound("task_not_found", f"There is no task {reference}; `airside task list` shows the ids.")
    return ids[0]


async def show(caller: Caller, task_id: str) -> str:
    return str(await sql.show(caller, id=task_id))


async def page(caller: Caller, window: Window, issue_id: str | None, live: bool) -> str:
    """An issue's tasks in the order that they happened; the workspace's newest first."""
    query = sql.of_issue if issue_id else sql.live if live else sql.page
    return window.page(await query(caller, issue_id=issue_id, only_live=live, **window.arguments))


async def attempts(caller: Caller, task_id: str, window: Window) -> str:
    return window.page(await sql.attempts(caller, id=task_id, **window.arguments))


async def raw_output(caller: Caller, task_id: str, window: Window) -> str:
    return window.page(await sql.raw_output(caller, id=task_id, **window.arguments))
