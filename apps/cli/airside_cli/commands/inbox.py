"""Read your inbox, and choose which issues you hear of."""

from cyclopts import App

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.options import Flag, Json, Limit
from airside_client.transport import segment

command = App(name="inbox", help=__doc__)


@command.default
def list_notices(*, unread: Flag = False, archived: Flag = False, limit: Limit = None, json: Json = False) -> None:
    """List your notices, newest first.

    Args:
        unread: Only those that you have not read.
        archived: Those that you archived.
    """
    columns: output.Columns = (
        "id", ("new", lambda notice: "" if notice["read"] else "*"), "issue", "title",
        ("what", lambda notice: ": ".join(filter(None, (notice["summary"], notice["body"])))),
    )  # fmt: skip
    notices = signin.connect().each("inbox", unread=unread, archived=archived)
    output.listing(notices, limit, json, columns, "Nothing here.")


command.command(list_notices, name="list")


def _mark(verb: str, marks: dict[str, bool], id: str | None, issue: str | None, json: bool) -> None:
    client = signin.connect()
    if id is None:
        left = client.post(f"inbox/{verb}", given(issue=issue))
        output.result(left, json, f"{left['unread']} unread.")
    else:
        output.details(client.patch(f"inbox/{segment(id)}", marks), json, ("issue", "title", "summary", "body"))


@command.command
def read(id: str | None = None, /, *, issue: str | None = None, json: Json = False) -> None:
    """Show a notice and mark it read. With no id, mark them all, or those of one issue."""
    _mark("read", {"read": True}, id, issue, json)


@command.command
def archive(id: str | None = None, /, *, issue: str | None = None, json: Json = False) -> None:
    """Archive a notice. With no id, archive them all, or those of one issue."""
    _mark("archive", {"archived": True}, id, issue, json)


@command.command
def subscribe(key: str, /, *, json: Json = False) -> None:
    """Hear of an issue's comments and status."""
    output.result(signin.connect().put(f"issues/{segment(key)}/subscription"), json, f"Subscribed to {key.upper()}.")


@command.command
def unsubscribe(key: str, /, *, json: Json = False) -> None:
    """Stop hearing of an issue, until you are mentioned or assigned, or you comment."""
    left = signin.connect().delete(f"issues/{segment(key)}/subscription")
    output.result(left, json, f"Unsubscribed from {key.upper()}.")
