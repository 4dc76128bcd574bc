"""The unchangeable record of who asked for an issue from outside, and of how far its work may go."""

from typing import Any, get_args

from airside_protocol.connectors import Trigger
from airside_protocol.problems import Forbidden
from airside_protocol.resources.connectors import MandateScope
from airside_store import queries
from airside_store.database import Caller, Row, Transaction

sql = queries.load(__file__)

SCOPES: tuple[MandateScope, ...] = get_args(MandateScope)
"""Narrowest first."""

TERMS = {
    "answer": "Only an answer is wanted. Changes to files cannot be merged or published, nor issues created.",
    "change": "Changes are wanted on a branch, for a member to review.",
    "pull_request": "Changes are wanted as a pull request, which Airside opens itself.",
}


def draft(asker: Caller, issue_id: str, trigger: Trigger, scope: str) -> dict[str, Any]:
    sender = {"sender_id": trigger.sender.id, "sender_name": trigger.sender.name, "sponsor_id": asker.member_id}
    return {"issue_id": issue_id, "scope": scope, "title": trigger.title, "url": trigger.url, **sender}


async def record(tx: Transaction, connector: Row, drafts: list[dict[str, Any]]) -> None:
    if drafts:
        await sql.record(tx, connector_id=connector["id"], policy_version=connector["policy_version"], drafts=drafts)


async def require_changes(caller: Caller, issue_id: str | None) -> None:
    if await sql.scope(caller, issue_id=issue_id) == "answer":
        detail = (
            "This issue's mandate is only to answer, so its changes cannot land; create an issue that asks for them."
        )
        raise Forbidden("outside_mandate", detail)


async def require_more_work(caller: Caller, unless_on: str | None = None) -> None:
    """An agent that was asked only for an answer must not have the changes made on another issue."""
    if caller.task_id and await sql.only_answers(caller, unless_on=unless_on):
        detail = "This task's mandate is only to answer, so it cannot create or assign other issues."
        raise Forbidden("outside_mandate", detail)


async def show(caller: Caller, issue_id: str) -> str:
    return str(await sql.show(caller, issue_id=issue_id))
