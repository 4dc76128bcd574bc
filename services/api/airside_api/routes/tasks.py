"""Tasks."""

from fastapi import Response

from airside_api.callers import Colleague, Member
from airside_api.routing import Paging, make_router, reply
from airside_protocol.resources.base import Page
from airside_protocol.resources.tasks import ApprovalAnswer, Attempt, RawOutput, Task, TaskApproval
from airside_store.consent import approvals
from airside_store.issues import records as issues
from airside_store.tasks import controls, queue, records

router = make_router("tasks")


@router.get("/tasks", response_model=Page[Task])
async def list_tasks(caller: Colleague, window: Paging, issue: str | None = None, live: bool = False) -> Response:
    """An issue's tasks come oldest first, and the workspace's newest first."""
    return reply(await records.page(caller, window, issue and (await issues.find(caller, issue))["id"], live))


@router.get("/tasks/{id}", response_model=Task)
async def show_task(caller: Colleague, id: str) -> Response:
    return reply(await records.show(caller, await records.find(caller, id)))


@router.get("/tasks/{id}/attempts", response_model=Page[Attempt])
async def list_attempts(caller: Member, id: str, window: Paging) -> Response:
    return reply(await records.attempts(caller, await records.find(caller, id), window))


@router.get("/tasks/{id}/raw-output", response_model=Page[RawOutput])
async def list_raw_output(caller: Member, id: str, window: Paging) -> Response:
    return reply(await records.raw_output(caller, await records.find(caller, id), window))


@router.post("/tasks/{id}/stop", response_model=Task)
async def stop_task(caller: Colleague, id: str) -> Response:
    task_id = await records.find(caller, id)
    async with caller.write() as tx:
        await controls.stop(tx, await queue.lock(tx, task_id))
    return reply(await records.show(caller, task_id))


@router.post("/tasks/{id}/retry", status_code=201, response_model=Task)
async def retry_task(caller: Member, id: str) -> Response:
    """Gives the new task."""
    async with caller.write() as tx:
        again = await controls.retry(tx, await queue.lock(tx, await records.find(tx, id)))
        return reply(await records.show(tx, again), 201)


@router.get("/tasks/{id}/approval", response_model=TaskApproval)
async def show_approval(caller: Member, id: str) -> TaskApproval:
    """Gives every text that the task would bring to a private machine, and that its owner has not approved."""
    return await approvals.show(caller, await approvals.find(caller, id))


@router.post("/tasks/{id}/approve", response_model=Task)
async def approve_task(caller: Member, id: str, body: ApprovalAnswer | None = None) -> Response:
    """Lets the task run on the caller's private machine, with the texts that it has now."""
    async with caller.write() as tx:
        task_id = await approvals.find(tx, id)
        await approvals.approve(tx, await queue.lock(tx, task_id), (body or {}).get("digest"))
        return reply(await records.show(tx, task_id))


@router.post("/tasks/{id}/decline", response_model=Task)
async def decline_task(caller: Member, id: str, body: ApprovalAnswer | None = None) -> Response:
    """Leaves others' comments and files out of the task. If it cannot start without an approval, it is stopped."""
    async with caller.write() as tx:
        task_id = await approvals.find(tx, id)
        await approvals.decline(tx, await queue.lock(tx, task_id), (body or {}).get("digest"))
        return reply(await records.show(tx, task_id))
