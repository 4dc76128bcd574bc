"""The unchangeable record of who asked for an issue from outside, and of how far its work may go."""

from typing import Any, get_args

from airside_protocol.connectors import Trigger
from airside_protocol.problems import Forbidden
from airside_protocol.resources.connectors import MandateScope
from airside_store import queries
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import records as issues

sql = queries.load(__file__)

SCOPES: tuple[MandateScope, ...] = get_args(MandateScope)
"""Narrowest first."""

TERMS = {
    "answer": "Only an answer is wanted. Changes to files cannot be merged or published, nor issues created.",
    "change": "Changes are wanted on a branch, for a member to review.",
    "pull_request": "Changes are wanted as a pull request, which Airside opens itself.",
}

_IN_OWN_SESSION = ("post_activity", "set_plan", "add_reaction", "remove_reaction")
_ON_OWN_ISSUE = ("post_comment", "edit_issue", "assign_issue", "add_attachment")
"""The API's operations that are left to a task that is only to answer."""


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


async def require_within(caller: Caller, action: str, issue: str | None) -> None:
    """Refuse a write by an agent that is only to answer, or to triage, unless it stays on its own issue and session."""
    key = await sql.confined_to(caller)
    if key is None or action in _IN_OWN_SESSION:
        return
    if not (key and issue and action in _ON_OWN_ISSUE and (await issues.find(caller, issue))["key"] == key):
        detail = "This task's mandate is only to answer, so it cannot create issues, or write on others than its own."
        raise Forbidden("outside_mandate", detail)


async def show(caller: Caller, issue_id: str) -> str:
    return str(await sql.show(caller, issue_id=issue_id))
