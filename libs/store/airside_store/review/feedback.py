"""A review: line comments that go back to the agent as one prompt, or an approval."""

import re

from airside_protocol.problems import Conflict, Forbidden, Problem
from airside_protocol.resources.review import LineComment, LineCommentCreate, ReviewCreate, Side
from airside_store import queries
from airside_store.agents import access
from airside_store.comments import posting
from airside_store.database import Caller, Row, Transaction
from airside_store.issues import records as issues
from airside_store.issues import waking
from airside_store.paging import Window
from airside_store.review import proposals

sql = queries.load(__file__)

_HUNK = re.compile(r"@@ -(?P<old>\d+)(?:,\d+)? \+(?P<new>\d+)(?:,\d+)? @@")
_QUOTE_CHARACTERS = 500


async def page(caller: Caller, session_id: str, window: Window) -> str:
    return window.page(await sql.page(caller, session_id=session_id, **window.arguments))


async def submit(tx: Transaction, session: Row, fields: ReviewCreate) -> str:
    """On a locked session. The review is also a comment on its issue."""
    if session["issue_id"] is None:
        raise Conflict("no_issue", "Only work on an issue can be reviewed; write to the agent in its session.")
    approves, body = fields.get("approves", False), fields.get("body", "").strip()
    if approves and tx.type != "member":
        raise Forbidden("members_only", "Only a person can approve work.")
    if approves and fields.get("comments"):
        raise Problem("invalid", "Line comments ask for changes, so send them without approving.")
    if not (approves or body or fields.get("comments")):
        raise Problem("invalid", "A review needs some text, a line comment or an approval.")
    branches = await proposals.branches(tx, session["id"])
    if "heads" in fields:
        for branch in branches:
            proposals.require_unmoved(branch, fields["heads"])
    comments = [await _placed(tx, branches, comment) for comment in fields.get("comments", [])]

    parts = [f"Approved {', '.join(as_code(branch['name']) for branch in branches)}."] if approves else []
    parts += [body, *(_written(comment, with_repo=len(branches) > 1) for comment in comments)]
    text, issue = "\n\n".join(filter(None, parts)), await issues.lock_by_id(tx, session["issue_id"])
    comment_id = await posting.post(tx, issue, {"body": text}, heard_by={})
    if not approves:
        await access.require(tx, session["agent_id"])
        if problem := await waking.wake(tx, issue, session["agent_id"], "review", text, comment_id=comment_id):
            raise problem
    heads = [branch["head"] for branch in branches]
    review_id = await sql.add(
        tx, session_id=session["id"], heads=heads, approves=approves, body=body, comments=comments
    )
    tx.emit("session.reviewed", session["id"], issue_id=issue["id"], approves=approves)
    return str(await sql.show(tx, id=review_id))


async def _placed(tx: Transaction, branches: list[Row], comment: LineCommentCreate) -> LineComment:
    branch = proposals.choose(branches, comment.get("repo"))
    path, side, line = comment["path"], comment.get("side", "new"), comment["line"]
    patch = await sql.patch(tx, session_id=branch["session_id"], repo_id=branch["repo_id"], path=path)
    if patch is None:
        raise Problem("not_in_diff", f"{path} is not among the changed files.")
    quote = _line_of(patch, side, line)
    if quote is None:
        raise Problem("not_in_diff", f"The diff of {path} does not show line {line} of the {side} file.")
    return {"repo": branch["repo"], "path": path, "side": side, "line": line, "quote": quote, "body": comment["body"]}


def _line_of(patch: str, side: Side, wanted: int) -> str | None:
    number, marks = None, (" ", "+" if side == "new" else "-")
    for line in patch.split("\n"):
        if hunk := _HUNK.match(line):
            number = int(hunk[side])
        elif line.startswith("diff --git "):
            number = None
        elif number is not None and line.startswith(marks):
            if number == wanted:
                return line[1:].removesuffix("\r")[:_QUOTE_CHARACTERS]
            number += 1
    return None


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def as_code(text: str) -> str:
    """Write any text as a Markdown code span."""
    fence = _fence(text, 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}"


def _written(comment: LineComment, with_repo: bool) -> str:
    place = f"{comment['repo']}/" * with_repo + f"{comment['path']}:{comment['line']}"
    fence, before = _fence(comment["quote"], 3), " (before the change)" * (comment["side"] == "old")
    return f"{as_code(place)}{before}\n{fence}\n{comment['quote']}\n{fence}\n{comment['body'].strip()}"
