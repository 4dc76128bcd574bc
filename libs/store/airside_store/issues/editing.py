"""Creating, changing and deleting issues."""

from typing import Any

import orjson

from airside_protocol import subjects
from airside_protocol.problems import Forbidden
from airside_protocol.resources.issues import BulkEdit, IssueCreate, IssueFields, IssuePatch
from airside_store import queries
from airside_store.attachments import records as attachments
from airside_store.comments import mentions
from airside_store.connectors import mandates
from airside_store.consent import handing_on
from airside_store.database import Caller, Row, Transaction, before_commit, traceparent
from airside_store.issues import delegation, labels, progress, projects, records, relations, statuses, waking
from airside_store.network import outside_text
from airside_store.repos import catalog, choice
from airside_store.tasks import cancelling, queue

sql = queries.load(__file__)

_COLUMNS = ("title", "body", "priority", "base_branch", "due_date", "position")
_LINKS = ("repos", "parent", "blocked_by")
_IN_TIMELINE = ("title", "priority", "base_branch", "due_date", "labels", "project", *_LINKS)


async def create(tx: Transaction, fields: IssueCreate) -> Row:
    issue = await _insert(tx, fields)
    tx.after_commit(subjects.OUTBOX)
    await _link(tx, issue, fields)
    if "home_id" in fields:
        await sql.set_asked_from(tx, id=issue["id"], home_id=fields["home_id"])
    await attachments.claim(tx, issue["id"], fields.get("attachments", []))
    if to := fields.get("to"):
        await delegation.assign(tx, issue, {"to": to, "when_online": fields.get("when_online", False)})
    return issue


async def create_started(tx: Transaction, title: str, body: str, agent_id: str, repos: list[Row]) -> Row:
    """Delegated from its first write, which spares its row three more. The caller has checked who may use the agent."""
    roles = {"assignee_id": tx.member_id, "delegate_id": agent_id, "delegated_by_id": tx.actor_id}
    issue = await _insert(tx, {"title": title, "body": body}, **roles, sponsor_id=tx.member_id)
    shown = orjson.loads(issue["resource"])
    changes = {role: {"from": None, "to": shown[role]} for role in ("assignee", "delegate")}
    tx.emit("issue.updated", issue["id"], issue_id=issue["id"], changes=changes)
    if repos:
        await choice.set_repos(tx, issue["id"], repos)
    await waking.prompt(tx, issue, agent_id, "assignment", waking.assignment(issue))
    return issue


async def create_and_show(caller: Caller, fields: IssueCreate) -> str:
    """An issue with no links and nobody to do it takes one statement, so it needs no transaction around it."""
    has_links = any(fields.get(name) for name in (*_LINKS, "to", "attachments", "home_id"))
    if has_links or attachments.linked_from(fields.get("body", "")) or before_commit.get() or caller.task_id:
        async with caller.write() as tx:
            issue = await create(tx, fields)
        return await records.show(caller, issue["key"])
    issue = await _insert(caller, fields)
    await caller.db.publish(subjects.OUTBOX, b"")
    return str(issue["resource"])


async def _insert(caller: Caller, fields: IssueCreate, **roles: str | None) -> Row:
    await mandates.require_more_work(caller)
    columns = {"body": "", "priority": "none", "label_ids": [], **roles, **await _columns(caller, fields)}
    columns["status"] = columns["category"] = fields.get("status", "todo")
    if columns["status"] not in statuses.CATEGORIES:
        status = await statuses.find(caller, fields["status"])
        columns |= {"status": status["name"], "category": status["category"]}
    data = {"mentions": [actor["id"] for actor in await mentions.actors_in(caller, fields.get("body", ""))]}
    issue: Row = await sql.create(caller, columns=columns, data=data, traceparent=traceparent())
    await outside_text.pass_on(caller, issue["id"])
    return issue


async def _columns(caller: Caller, fields: IssueFields) -> dict[str, Any]:
    columns: dict[str, Any] = {name: value for name, value in fields.items() if name in _COLUMNS}
    if "title" in columns:
        columns["title"] = columns["title"].strip()
    if "labels" in fields:
        columns["label_ids"] = list(await labels.ids(caller, fields["labels"]))
    if "project" in fields:
        columns["project_id"] = fields["project"] and (await projects.find(caller, fields["project"]))["id"]
    return columns


async def _link(tx: Transaction, issue: Row, fields: IssueFields) -> None:
    await attachments.adopt(tx, issue["id"], fields.get("body", ""))
    if "repos" in fields:
        await choice.set_repos(tx, issue["id"], [await catalog.find(tx, name) for name in fields["repos"]])
    if "parent" in fields:
        await relations.set_parent(tx, issue, fields["parent"])
    if "blocked_by" in fields:
        await relations.set_blockers(tx, issue, fields["blocked_by"])


async def update(tx: Transaction, issue: Row, fields: IssuePatch) -> None:
    """Change a locked issue. The status comes last, so that a delegate that it starts sees the rest."""
    if fields.keys() - {"status"}:
        await _update_fields(tx, issue, fields)
        if fields.keys() & {"status", "blocked_by"}:
            issue = await records.lock_by_id(tx, issue["id"])
    if "status" in fields:
        await progress.set_status(tx, issue, fields["status"])
    if "blocked_by" in fields:
        await waking.start_if_ready(tx, issue)


async def _update_fields(tx: Transaction, issue: Row, fields: IssuePatch) -> None:
    before = orjson.loads(await records.show(tx, issue["key"]))
    columns = await _columns(tx, fields)
    if "add_labels" in fields or "remove_labels" in fields:
        kept = set(columns.get("label_ids", issue["label_ids"])) - await labels.ids(tx, fields.get("remove_labels", []))
        columns["label_ids"] = list(kept | await labels.ids(tx, fields.get("add_labels", [])))
    if "before" in fields:
        columns["position"] = await sql.position_before(tx, id=(await records.find(tx, fields["before"]))["id"])
    await _link(tx, issue, fields)
    snapshots = int(fields.get("fresh_snapshot", False))
    after = orjson.loads(await sql.update(tx, id=issue["id"], columns=columns, snapshots=snapshots))
    if after == before and not snapshots:
        return
    changes = {name: {"from": before[name], "to": after[name]} for name in _IN_TIMELINE if before[name] != after[name]}
    mentioned = []
    if before["body"] != after["body"]:
        changes["body"] = {}
        mentioned = await mentions.actors_in(tx, after["body"], but_not_in=before["body"])
    if changes.keys() & {"title", "body"}:
        await outside_text.pass_on(tx, issue["id"])
    await sql.touch(tx, id=issue["id"])
    await handing_on.mark(tx, issue["id"])
    tx.emit("issue.updated", issue["id"], issue_id=issue["id"], changes=changes, mentions=[a["id"] for a in mentioned])
    if "repos" in changes:
        await queue.repos_changed(tx, issue["id"])
    if "priority" in changes:
        await queue.priority_changed(tx, issue["id"], after["priority"])


async def update_many(tx: Transaction, request: BulkEdit) -> list[str]:
    """The issues as they are afterwards."""
    keys = {issue["id"]: issue["key"] for issue in [await records.find(tx, key) for key in request["keys"]]}
    await sql.lock_all(tx, ids=list(keys))
    for issue_id in keys:
        if change := request.get("change"):
            await update(tx, await records.lock_by_id(tx, issue_id), change)
        if "assign" in request:
            await delegation.assign(tx, await records.lock_by_id(tx, issue_id), request["assign"])
    return [await records.show(tx, key) for key in keys.values()]


async def delete(tx: Transaction, issue: Row) -> None:
    """With its comments and sessions. Its sub-issues stay, and those that it blocked go ahead."""
    if issue["creator_id"] != tx.actor_id and not tx.is_admin:
        raise Forbidden("not_yours", f"Only its creator or an admin can delete {issue['key']}; cancel it instead.")
    await cancelling.withdraw_issue(tx, issue["id"])
    related = await sql.related(tx, id=issue["id"], parent_id=issue["parent_id"])
    await sql.delete(tx, id=issue["id"])
    tx.after_commit(attachments.SWEEP)
    tx.emit("issue.deleted", issue["id"], issue_id=issue["id"], key=issue["key"])
    for other_id, field in related:
        changes = {"parent": {"from": issue["key"], "to": None}} if field == "parent" else {}
        tx.emit("issue.updated", other_id, issue_id=other_id, changes=changes, quiet=True)
        if field == "blocked_by":
            await waking.start_if_ready(tx, await records.lock_by_id(tx, other_id))
