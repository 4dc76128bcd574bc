"""Putting tasks in the queue, and keeping their places there right."""

from typing import Literal

from airside_protocol import subjects
from airside_protocol.leases import Order
from airside_protocol.reports import Activity
from airside_store import queries
from airside_store.database import Row, Transaction, traceparent
from airside_store.repos import choice
from airside_store.sessions import activities

sql = queries.load(__file__)

REPOSITORY_QUESTION = "repository"

# Holds. Each completes the sentence "The task waits for …".
NEEDS_REPOSITORY = "a member to choose its repository"
TAKEN_OVER = "the member who took over its session to hand it back"


async def lock(tx: Transaction, task_id: str) -> Row:
    """Lock the task's issue and session too."""
    task: Row = await sql.lock(tx, id=task_id)
    return task


def order(tx: Transaction, type: Literal["stop", "prompted"], place: Row) -> None:
    if place["hosted"]:
        tx.emit(f"hosted.{type}", place["task_id"], private_to=tx.workspace_id)
    elif place["lease_id"]:
        message = Order(type=type, task_id=place["task_id"], attempt=place["attempt"])
        tx.after_commit(subjects.orders(place["machine_id"], place["lease_id"]), message.model_dump_json().encode())


def vacate(tx: Transaction, task: Row) -> None:
    """The attempt at work has ended: its slot is free, and the sockets that its token opened must close."""
    tx.dispatch()
    tx.after_commit(subjects.REVOKED, task["agent_id"].encode())


async def enqueue(tx: Transaction, session_id: str, priority: str | None = None) -> Row | None:
    """Start a task for the pending prompts of a locked session that has no live one. None if there are none."""
    waiting = await sql.latest_pending(tx, session_id=session_id)
    if waiting is None:
        return None
    choices = await choice.settle(tx, waiting["issue_id"]) if waiting["issue_id"] and not waiting["hosted"] else []
    task: Row = await sql.enqueue(
        tx,
        session_id=session_id,
        prompt_id=waiting["id"],
        priority=priority,
        hosted=waiting["hosted"],
        hold=NEEDS_REPOSITORY if choices else TAKEN_OVER if waiting["taken_over_by"] else None,
        handover=tx.db.clocks.handover,
        traceparent=traceparent(),
    )
    activities.announce(tx, task, "task.queued")
    if task["hosted"]:
        order(tx, "prompted", task)
    if choices:
        text = "Which repository should I work in?"
        question = Activity(type="elicitation", signal="select", body=text, options=choices, key=REPOSITORY_QUESTION)
        await activities.append(tx, task, [question])
    tx.dispatch()
    return task


async def release(tx: Transaction, session_id: str, hold: str) -> None:
    for task in await sql.release(tx, session_id=session_id, hold=hold):
        activities.announce(tx, task, "task.updated")
        tx.dispatch()


async def repos_changed(tx: Transaction, issue_id: str) -> None:
    for task in await sql.move_to_repos(tx, issue_id=issue_id):
        if task["hold"] == NEEDS_REPOSITORY and task["has_repos"]:
            await activities.close_question(tx, task["session_id"])
            await release(tx, task["session_id"], NEEDS_REPOSITORY)
        tx.dispatch()


async def paths_changed(tx: Transaction, repo_id: str) -> None:
    """Let the queued tasks of a repository run wherever it now has a path."""
    await sql.follow_paths(tx, repo_id=repo_id)
    tx.dispatch()


async def priority_changed(tx: Transaction, issue_id: str, priority: str) -> None:
    await sql.rerank(tx, issue_id=issue_id, priority=priority)
