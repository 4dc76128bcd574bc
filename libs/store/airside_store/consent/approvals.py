"""Showing a machine's owner what a task would bring to it, and taking her answer."""

import unicodedata
from dataclasses import dataclass

import orjson

from airside_protocol.digests import digest
from airside_protocol.problems import Conflict, Forbidden, NotFound
from airside_protocol.resources.tasks import ApprovalPart, TaskApproval
from airside_store import queries
from airside_store.consent import gate, wordings
from airside_store.consent.pieces import Piece
from airside_store.database import Caller, Row, Transaction
from airside_store.paging import id_range
from airside_store.sessions import activities, briefs
from airside_store.tasks import cancelling, queue

sql = queries.load(__file__)

_HIDDEN = ("Cc", "Cf", "Co", "Cn")
"""The categories of characters that a screen does not show, and a model reads."""


@dataclass(frozen=True, slots=True)
class _Request:
    machine: Row
    verdict: gate.Verdict
    prompt_ids: list[int]

    @property
    def digest(self) -> str:
        keys = sorted(piece.key for piece in self.verdict.unapproved)
        return digest(orjson.dumps([keys, self.prompt_ids]).decode())[:32]


async def find(caller: Caller, reference: str) -> str:
    """Return the id of a task that the caller may see, or of a connector's triage that would run on her machine."""
    ids: list[str] = await sql.find(caller, **id_range(reference))
    if len(ids) != 1:
        raise NotFound("task_not_found", f"There is no task {reference}; `airside task list` shows the ids.")
    return ids[0]


async def _request(caller: Caller, task_id: str) -> _Request:
    task = await sql.task(caller, id=task_id)
    if not task["live"] and not (task["outcome"] == "parked" and task["wanted_ids"]):
        raise Conflict("task_ended", "This task has ended, so it needs no approval.")
    machine = await sql.machine(caller, id=task_id)
    if machine is None:
        raise Forbidden("not_owner", "No private machine that is online would run this task, so nobody can approve it.")
    material = await briefs.material_to_approve(caller, task, machine)
    material["wanted"] = await sql.wanted(caller, ids=task["wanted_ids"])
    prompt_ids = [prompt["number"] for prompt in (*material["prompts"], *material["later"])]
    return _Request(machine, await gate.judge(caller, machine["owner_id"], material), prompt_ids)


async def show(caller: Caller, task_id: str) -> TaskApproval:
    request = await _request(caller, task_id)
    shown = sorted(
        request.verdict.unapproved, key=lambda piece: (gate.is_mere_name(piece), piece.path != "issue.title")
    )
    return {
        "machine": request.machine["name"],
        "owner": orjson.loads(request.machine["owner"]),
        "digest": request.digest,
        "parts": [_part(piece, request) for piece in shown],
    }


def _part(piece: Piece, request: _Request) -> ApprovalPart:
    holder, field = piece.holder, piece.path.replace("later.", "prompts.", 1)
    author = request.verdict.standing.authors.get(piece.key) or (holder.get("author") or {}).get("name")
    base = f"/api/v1/workspaces/{request.machine['slug']}"
    urls = {
        "attachments.name": f"{base}/attachments/{piece.subject_id}/content",
        "wanted.attachments.name": f"{base}/attachments/{piece.subject_id}/content",
        "skills.name": f"{base}/skills/{piece.text}/versions/{holder.get('version')}",
    }
    about = holder.get("key") or (holder.get("name") if piece.field != "name" else None)
    return {
        "field": field,
        "of": about and _visible(about),
        "author": author and _visible(author),
        "text": _visible(piece.text),
        "url": urls.get(field),
    }


def _visible(text: str) -> str:
    """Spell out the characters that would be invisible, or would move a terminal's cursor."""
    text = text.replace("\r\n", "\n")
    hidden = {
        c for c in set(text) - set("\n\t") if unicodedata.category(c) in _HIDDEN or "\U000e0100" <= c <= "\U000e01ef"
    }
    return text.translate({ord(c): f"\\u{{{ord(c):x}}}" for c in hidden})


async def _own_request(tx: Transaction, task: Row, seen: str | None) -> _Request:
    request = await _request(tx, task["id"])
    if request.machine["owner_id"] != tx.actor_id:
        raise Forbidden("not_owner", "Only the owner of the private machine that would run a task can approve it.")
    if seen not in (None, request.digest):
        raise Conflict("approval_changed", "What this task is given has changed since you read it; read it again.")
    return request


async def approve(tx: Transaction, task: Row, seen: str | None) -> None:
    """Let a locked task bring its present texts to the caller's machines. `seen` is the digest of what she read."""
    request = await _own_request(tx, task, seen)
    await wordings.record(tx, request.verdict.unapproved, "approved")
    place = await sql.clear(tx, id=task["id"], session_id=task["session_id"], prompt_ids=request.prompt_ids)
    activities.announce(tx, task, "task.approved")
    if task["status"] in ("dispatched", "running"):
        queue.order(tx, "prompted", place)
    tx.dispatch()


async def decline(tx: Transaction, task: Row, seen: str | None) -> None:
    """Leave others' messages and files out of a locked task. One that is waiting and cannot do without is stopped."""
    request = await _own_request(tx, task, seen)
    await wordings.record(tx, filter(gate.is_omissible, request.verdict.unapproved), "declined")
    has_own = await sql.withdraw(tx, id=task["id"], session_id=task["session_id"], prompt_ids=request.prompt_ids)
    activities.announce(tx, task, "task.declined")
    if task["status"] != "queued":
        return
    if has_own and all(map(gate.is_omissible, request.verdict.blocking)):
        await sql.clear(tx, id=task["id"], session_id=task["session_id"], prompt_ids=[])
        tx.dispatch()
    else:
        await cancelling.cancel(tx, task, "stopped")


async def await_owner(tx: Transaction, task: Row) -> None:
    """Take back the offer of a locked task whose brief is not cleared. A shared machine may still take it."""
    if await sql.await_owner(tx, id=task["id"]):
        activities.announce(tx, task, "task.updated")
        tx.dispatch()
