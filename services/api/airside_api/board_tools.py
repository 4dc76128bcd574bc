"""The board tools. Each is a call of the REST API with the caller's own token, so it can do no more than that can."""

import base64
import binascii
import contextlib
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import httpx
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette

from airside_api import sandbox_files
from airside_chassis.service import Service
from airside_client.transport import segment
from airside_protocol import limits
from airside_protocol.briefs import Attachment
from airside_protocol.file_calls import Attached, AttachFile, Placed, PlaceFiles
from airside_protocol.problems import Problem
from airside_protocol.resources.sessions import Step
from airside_protocol.states import Priority

server = MCPServer("airside", instructions="The team's issue board. An `issue` is a key such as AIR-12.")
server.streamable_http_app(
    json_response=True,
    stateless_http=True,
    max_request_body_size=limits.REQUEST_BYTES,
    transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # every request has a token
)
tool = server.tool(structured_output=False)

_LIST_FIELDS = ("key", "title", "status", "priority", "assignee", "delegate")


@dataclass(frozen=True, slots=True)
class Board:
    http: httpx.AsyncClient
    task_id: str | None
    service: Service

    async def call(self, method: str, *path: str, **options: Any) -> Any:
        response = await self.http.request(method, "/".join(map(segment, path)), **options)
        if response.is_error:
            raise ToolError(response.json()["detail"])
        return response.json()

    async def own_task(self) -> Any:
        if self.task_id is None:
            raise ToolError("Only an agent at work on a task has an issue, a plan or questions of its own.")
        return await self.call("GET", "tasks", self.task_id)

    async def key(self, issue: str | None) -> str:
        if key := issue or (await self.own_task())["issue"]:
            return str(key)
        raise ToolError("This task has no issue; name one.")


def connect(app: Starlette, base_path: str, token: str, task_id: str | None) -> Board:
    headers = {"Authorization": f"Bearer {token}"}
    return Board(
        httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=f"http://api{base_path}/", headers=headers),
        task_id,
        app.state.service,
    )


def _board(ctx: Context) -> Board:
    request: Any = ctx.request_context.request
    board: Board = request.scope["board"]
    return board


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _summary(issue: dict[str, Any]) -> dict[str, Any]:
    return {name: value["name"] if isinstance(value := issue[name], dict) else value for name in _LIST_FIELDS}


async def _attachments(board: Board, key: str) -> list[dict[str, Any]]:
    """List an issue's attachments. Those of the caller's own issue are put in its sandbox, and get their `path`."""
    listed = (await board.call("GET", "issues", key, "attachments", params={"limit": limits.PAGE_ROWS}))["items"]
    files = [Attachment(**each | {"uploader": each["uploader"]["name"]}) for each in listed]
    paths: dict[str, str] = {}
    if files and board.task_id and (await board.own_task())["issue"] == listed[0]["issue"]:
        with contextlib.suppress(Problem):  # the URLs still serve
            reply = await sandbox_files.ask(board.service, PlaceFiles(task_id=board.task_id, attachments=files))
            paths = Placed.model_validate_json(reply).paths
    return [file.model_dump(exclude={"id"}) | _given(path=paths.get(file.id)) for file in files]


@tool
async def read_issue(ctx: Context, issue: str | None = None, cursor: str | None = None) -> dict[str, Any]:
    """Read an issue (by default your own) with its comments. Pass `next_cursor` back as `cursor` for more comments.

    A link to an attachment's `url` means the file at its `path`. Fetch one that has none from $AIRSIDE_URL plus its
    `url`, with $AIRSIDE_TOKEN as the bearer token.
    """
    board = _board(ctx)
    key = await board.key(issue)
    page = await board.call("GET", "issues", key, "comments", params=_given(cursor=cursor))
    comments = [{"id": c["id"], "author": c["author"]["name"], "body": c["body"]} for c in page["items"]]
    return {
        "issue": await board.call("GET", "issues", key),
        "attachments": await _attachments(board, key),
        "comments": comments,
        "next_cursor": page["next_cursor"],
    }


@tool
async def list_issues(
    ctx: Context, status: str | None = None, parent: str | None = None, cursor: str | None = None
) -> dict[str, Any]:
    """List issues, all or those with a status or a parent."""
    page = await _board(ctx).call("GET", "issues", params=_given(status=status, parent=parent, cursor=cursor))
    return {"issues": [_summary(issue) for issue in page["items"]], "next_cursor": page["next_cursor"]}


@tool
async def search_issues(ctx: Context, query: str) -> dict[str, Any]:
    """Search the text of issues and comments."""
    page = await _board(ctx).call("GET", "search", params={"q": query, "limit": 20})
    return {"matches": [_summary(hit["issue"]) | {"snippet": hit["snippet"]} for hit in page["items"]]}


@tool
async def list_colleagues(ctx: Context) -> dict[str, Any]:
    """List the members, agents and squads to whom you can give an issue."""
    board = _board(ctx)
    page, squads = await board.call("GET", "assignables"), await board.call("GET", "squads", params={"limit": 200})
    return {
        "colleagues": [row["actor"] | {"online": row["online"]} for row in page["items"] if not row["refusal"]],
        "squads": [{"name": squad["name"], "leader": squad["leader"]["name"]} for squad in squads["items"]],
    }


@tool
async def comment(ctx: Context, body: str, issue: str | None = None, reply_to: str | None = None) -> dict[str, Any]:
    """Comment on an issue (by default your own). Your final message is posted for you, so do not repeat it here."""
    board = _board(ctx)
    posted = await board.call(
        "POST", "issues", await board.key(issue), "comments", json={"body": body, "parent_id": reply_to}
    )
    return {"id": posted["id"], "refusals": posted["refusals"]}


@tool
async def update_issue(
    ctx: Context,
    issue: str | None = None,
    status: str | None = None,
    title: str | None = None,
    body: str | None = None,
    priority: Priority | None = None,
    labels: list[str] | None = None,
    due_date: str | None = None,
    blocked_by: list[str] | None = None,
) -> dict[str, Any]:
    """Set the status or fields of an issue (by default your own). With unmerged changes, done means in_review."""
    board = _board(ctx)
    fields = _given(
        status=status,
        title=title,
        body=body,
        priority=priority,
        labels=labels,
        due_date=due_date,
        blocked_by=blocked_by,
    )
    return _summary(await board.call("PATCH", "issues", await board.key(issue), json=fields))


@tool
async def create_issue(
    ctx: Context,
    title: str,
    body: str = "",
    parent: str | None = None,
    to: str | None = None,
    priority: Priority | None = None,
    blocked_by: list[str] | None = None,
) -> dict[str, Any]:
    """Create an issue. With `parent` it is a sub-issue, and with `to` it goes to that member, agent or squad."""
    board = _board(ctx)
    fields = _given(title=title, body=body, parent=parent, to=to, priority=priority, blocked_by=blocked_by)
    if parent and (project := (await board.call("GET", "issues", parent))["project"]):
        fields["project"] = project["id"]  # so that the project's notes and budgets hold for it too
    return _summary(await board.call("POST", "issues", json=fields))


@tool
async def assign_issue(ctx: Context, to: str, issue: str | None = None) -> dict[str, Any]:
    """Give an issue (by default your own) to a member or an agent. `me` takes it on in your present task."""
    board = _board(ctx)
    return _summary(await board.call("POST", "issues", await board.key(issue), "assign", json={"to": to}))


@tool
async def attach_file(
    ctx: Context,
    path: str | None = None,
    name: str | None = None,
    content: str | None = None,
    is_base64: bool = False,
    issue: str | None = None,
) -> dict[str, Any]:
    """Attach a file to an issue (by default your own), and get a URL to use in Markdown.

    Give the `path` of any file of yours, up to 100 MiB; or else a `name` and a short `content`.
    """
    board = _board(ctx)
    if path and not content:
        return await _attach_path(board, path, name or PurePosixPath(path).name, issue)
    if path or content is None or not name:
        raise ToolError("Give either a `path`, or a `name` and a `content`.")
    try:
        data = base64.b64decode(content) if is_base64 else content.encode()
    except binascii.Error:
        raise ToolError("The content is not valid base64.") from None
    attached = await board.call(
        "POST", "attachments", params={"name": name, "issue": await board.key(issue)}, content=data
    )
    return {"name": attached["name"], "url": attached["url"]}


async def _attach_path(board: Board, path: str, name: str, issue: str | None) -> dict[str, Any]:
    """Have the agent's daemon upload the file. The path means nothing on this server, and is never opened here."""
    if board.task_id is None:
        raise ToolError("The server cannot read your files: run `airside issue attach KEY FILE`, or give `content`.")
    call = AttachFile(task_id=board.task_id, path=path, name=name, issue=await board.key(issue))
    try:
        return Attached.model_validate_json(await sandbox_files.ask(board.service, call)).model_dump()
    except Problem as problem:
        raise ToolError(problem.detail) from None


@tool
async def set_plan(ctx: Context, steps: list[Step]) -> str:
    """Replace your plan, the checklist that your team sees."""
    board = _board(ctx)
    await board.call("PUT", "sessions", (await board.own_task())["session_id"], "plan", json={"steps": steps})
    return "The plan is shown."


@tool
async def ask(ctx: Context, question: str, options: list[str] | None = None, sign_in_url: str | None = None) -> str:
    """Ask a member a question, to choose among options, or to sign in at a URL. Then end your turn."""
    board = _board(ctx)
    fields = _given(type="elicitation", body=question, options=options or None, url=sign_in_url)
    await board.call("POST", "sessions", (await board.own_task())["session_id"], "activities", json=fields)
    return "Your question is shown. End your turn now; the answer will be your next message."


@tool
async def propose_project_note(ctx: Context, note: str, project: str | None = None) -> str:
    """Propose a lasting note for a project (by default your issue's). Once a member accepts it, every task sees it."""
    board = _board(ctx)
    if project is None:
        own = (await board.call("GET", "issues", await board.key(None)))["project"]
        if own is None:
            raise ToolError("Your issue is in no project; name one.")
        project = str(own["id"])
    await board.call("POST", "note-proposals", json={"project": project, "body": note})
    return "The note waits for a member to accept it."
