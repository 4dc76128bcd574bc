"""Show an issue's comments, oldest first."""

import textwrap
from typing import Any

from airside_cli import output, signin
from airside_cli.options import Json


def command(key: str, /, *, json: Json = False) -> None:
    """Show an issue's comments, oldest first, with replies under the comment that they answer."""
    rows = signin.connect().issues.comments(key)
    place = {comment["id"]: index for index, comment in enumerate(rows)}
    threaded = sorted(rows, key=lambda comment: place[comment["parent_id"] or comment["id"]])
    output.result(rows, json, "\n\n".join(map(_shown, threaded)) or "No comments yet.")


def _shown(comment: Any) -> str:
    author, edited = comment["author"], ", edited" if comment["edited_at"] else ""
    lines = [
        f"{author['name']} ({author['type']}), {output.when(comment['created_at'])}{edited}, {comment['id'][:8]}",
        "(deleted)" if comment["deleted"] else comment["body"],
        "  ".join(f"{reaction['emoji']} {len(reaction['actors'])}" for reaction in comment["reactions"]),
    ]
    return textwrap.indent("\n".join(lines).rstrip(), "    " if comment["parent_id"] else "")
