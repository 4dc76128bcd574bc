"""Creating and changing issues."""

from airside_protocol.resources.issues import IssueCreate, IssuePatch
from airside_store import queries
from airside_store.database import Row, Transaction
from airside_store.issues import delegation, progress, records, statuses
from airside_store.repos import catalog, choice
from airside_store.tasks import queue

sql = queries.load(__file__)


async def create(tx: Transaction, fields: IssueCreate) -> Row:
    status = await statuses.find(tx, fields["status"]) if "status" in fields else {"name": "todo", "category": "todo"}
    repos = [await catalog.find(tx, name) for name in fields.get("repos", [])]
    issue: Row = await sql.create(
        tx,
        title=fields["title"].strip(),
        body=fields.get("body", ""),
        status=status["name"],
        category=status["category"],
        priority=fields.get("priority", "none"),
        base_branch=fields.get("base_branch"),
    )
    tx.emit("issue.created", issue["id"], issue_id=issue["id"])
    if repos:
        await choice.set_repos(tx, issue["id"], repos)
    if to := fields.get("to"):
        await delegation.assign(tx, issue, {"to": to, "when_online": fields.get("when_online", False)})
    return issue


async def update(tx: Transaction, issue: Row, fields: IssuePatch) -> None:
    if "title" in fields:
        fields = {**fields, "title": fields["title"].strip()}
    plain = {name: value for name, value in fields.items() if name in ("title", "body", "priority", "base_branch")}
    changes = {name: {"from": issue[name], "to": value} for name, value in plain.items() if value != issue[name]}
    if "body" in changes:
        changes["body"] = {}
    if "repos" in fields:
        repos = [await catalog.find(tx, name) for name in fields["repos"]]
        await choice.set_repos(tx, issue["id"], repos)
        await queue.repos_changed(tx, issue["id"])
        changes["repos"] = {"to": [repo["name"] for repo in repos]}
    if "priority" in changes:
        await queue.priority_changed(tx, issue["id"], fields["priority"])
    if changes or fields.get("fresh_snapshot"):
        await sql.update(tx, id=issue["id"], changes=plain, snapshots=int(fields.get("fresh_snapshot", False)))
        tx.emit("issue.updated", issue["id"], issue_id=issue["id"], changes=changes)
    if "status" in fields:
        await progress.set_status(tx, await records.lock_by_id(tx, issue["id"]), fields["status"])
