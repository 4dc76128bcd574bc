"""The comments that each issue has in Airside's own export."""

from typing import Any

from airside_protocol import limits
from airside_store.imports import dates
from airside_store.imports.tables import Unreadable


def read(line: int, exported: Any) -> list[dict[str, Any]]:
    """A reply's `parent` is the place of its thread's first comment: the first that is left, if any were deleted."""
    threads: dict[str, int] = {}
    try:
        return [_comment(place, comment, threads) for place, comment in enumerate(exported or ())]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unreadable(f"Line {line} has a comment that is over 1 MiB, or not as Airside exports it.") from None


def _comment(place: int, comment: dict[str, Any], threads: dict[str, int]) -> dict[str, Any]:
    body, author = comment["body"], " ".join(comment["author"]["name"].split())[: limits.NAME_CHARACTERS]
    if not body.strip() or len(body.encode()) > limits.BODY_BYTES:
        raise ValueError
    first = threads.setdefault(comment.get("parent_id") or comment["id"], place)
    return {
        "place": place,
        "parent": None if first == place else first,
        "author": author,
        "member": author if comment["author"]["type"] == "member" else "",
        "body": body,
        "created_at": dates.moment(comment["created_at"]),
        "edited_at": dates.moment(comment["edited_at"]) if comment.get("edited_at") else None,
    }
