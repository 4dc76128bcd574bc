"""Change one issue, or several at once."""

from airside_cli import output, signin
from airside_cli.arguments import given
from airside_cli.issue_commands._options import NO_FIELDS, Fields
from airside_cli.options import Body, Flag, Json


def command(
    key: str,
    /,
    *more: str,
    title: Body = None,
    fields: Fields = NO_FIELDS,
    add_label: list[str] | None = None,
    remove_label: list[str] | None = None,
    before: str | None = None,
    fresh_snapshot: Flag = False,
    json: Json = False,
) -> None:
    """Change one issue, or several at once.

    An empty value clears a field.

    Args:
        more: Further keys. If one issue refuses the change, none is changed.
        add_label: Add a label, and keep the others.
        remove_label: Remove a label, and keep the others.
        before: Move it ahead of this issue in the manual order.
        fresh_snapshot: Have the next task see your working directory as it is by then.
    """
    change = fields.request() | given(
        title=title,
        add_labels=add_label,
        remove_labels=remove_label,
        before=before,
        fresh_snapshot=fresh_snapshot or None,
    )
    issues = signin.connect().post("bulk-edits", {"keys": [key, *more], "change": change})["items"]
    output.result(issues if more else issues[0], json, f"Changed {', '.join(issue['key'] for issue in issues)}.")
