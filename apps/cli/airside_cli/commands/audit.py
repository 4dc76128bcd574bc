"""Show the audit log, newest first."""

from airside_cli import output, signin
from airside_cli.options import Json, Limit

_COLUMNS: output.Columns = (
    "at", "actor", "type", "subject",
    ("details", lambda entry: {key: value for key, value in entry["data"].items() if key != "name"}),
)  # fmt: skip


def command(*, type: str | None = None, actor: str | None = None, limit: Limit = None, json: Json = False) -> None:
    """Show who signed in, and who changed members, tokens, apps, agents and machines, newest first.

    Args:
        type: A type, or its start, such as `token` or `sign_in.failed`.
    """
    output.listing(signin.connect().each("audit", type=type, actor=actor), limit, json, _COLUMNS, "Nothing matches.")
