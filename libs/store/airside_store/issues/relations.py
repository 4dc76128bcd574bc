"""Sub-issues and blockers, neither of which may form a cycle."""

from collections.abc import Sequence

from airside_protocol import limits
from airside_protocol.problems import Problem
from airside_store import queries
from airside_store.database import Row, Transaction
from airside_store.issues import records

sql = queries.load(__file__)


async def set_parent(tx: Transaction, issue: Row, reference: str | None) -> None:
    parent = await records.find(tx, reference) if reference else None
    parent_id = parent["id"] if parent else None
    if parent_id == issue["parent_id"]:
        return
    if parent:
        await sql.take_turn(tx)
        tree = await sql.tree(tx, id=issue["id"], parent_id=parent_id)
        if tree["is_cycle"]:
            raise Problem("cycle", f"{parent['key']} is {issue['key']} or lies under it, so it cannot be its parent.")
        if tree["depth"] > limits.SUB_ISSUE_DEPTH:
            raise Problem("too_deep", f"Sub-issues may be nested at most {limits.SUB_ISSUE_DEPTH} deep.")
    await sql.set_parent(tx, id=issue["id"], parent_id=parent_id)
    for changed_id in filter(None, (issue["parent_id"], parent_id)):
        tx.emit("issue.updated", changed_id, issue_id=changed_id, changes={})


async def set_blockers(tx: Transaction, issue: Row, references: Sequence[str]) -> None:
    blockers = [await records.find(tx, reference) for reference in references]
    if blockers:
        await sql.take_turn(tx)
        waiting = set(await sql.waiting_on(tx, id=issue["id"]))
        if key := next((blocker["key"] for blocker in blockers if blocker["id"] in waiting), None):
            raise Problem("cycle", f"{key} is {issue['key']} or already waits for it, so it cannot block it.")
    await sql.set_blockers(tx, id=issue["id"], blocker_ids=[blocker["id"] for blocker in blockers])
