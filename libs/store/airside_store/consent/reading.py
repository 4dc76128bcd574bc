"""Withholds from an agent on a private machine whatever it asks the board for that the owner has not cleared."""

import functools
import importlib
import pkgutil
import re
from collections.abc import Callable
from typing import Any

from typing_extensions import is_typeddict

from airside_protocol import resources
from airside_protocol.digests import digest
from airside_protocol.problems import Forbidden
from airside_store import queries
from airside_store.consent import pieces, wordings
from airside_store.consent.pieces import Piece
from airside_store.database import Caller
from airside_store.issues.statuses import CATEGORIES
from airside_store.paging import as_id, id_range
from airside_store.sessions import activities
from airside_store.tasks import queue

sql = queries.load(__file__)

WITHHELD = "(withheld)"
_EXPLAINED = (
    "(Withheld: the owner of this private machine has not approved this text. Reading an issue asks them to. "
    "If you need it, say so with the `ask` tool, and read it again afterwards.)"
)


async def screen(caller: Caller, document: Any, issue_id: str | None = None, *, is_own_output: bool = False) -> Any:
    """Return the document without the texts that the owner neither wrote nor approved.

    If it is about one issue, and some of that is withheld, the owner is asked for it. In output that her own machines
    made, only the names of repositories can be another's.
    """
    standing = await wordings.standing(caller, str(caller.voice), document)
    lacking: list[Piece] = []

    def clear(piece: Piece) -> str | None:
        if standing.has_seen(piece) or (is_own_output and piece.field != "repo"):
            return piece.text
        if piece.field == "next_cursor":
            return None
        if piece.field == "status" and "category" in piece.holder:
            return str(piece.holder["category"])
        if piece.key not in standing.declined and (piece.field in ("title", "body") or "uploader" in piece.holder):
            lacking.append(piece)
        return _EXPLAINED if piece.field == "body" else WITHHELD

    def is_known(key: str) -> bool:
        return key in _field_names() or key in CATEGORIES or digest(key) in standing.digests

    screened = pieces.rewrite(_with_only(document, is_known), clear)
    if issue_id and lacking:
        async with caller.write() as tx:
            task = await queue.lock(tx, str(caller.task_id))
            if await sql.want(tx, issue_id=issue_id):
                activities.announce(tx, task, "task.updated")
    return screened


@functools.cache
def _field_names() -> set[str]:
    """Return the name of every field of every resource. Any other key may be someone's text, as a status is."""
    found = pkgutil.iter_modules(resources.__path__, f"{resources.__name__}.")
    types = [each for module in found for each in vars(importlib.import_module(module.name)).values()]
    return {"changes", "from", "to", *(name for each in types if is_typeddict(each) for name in each.__annotations__)}


def _with_only(document: Any, keeps_key: Callable[[str], bool]) -> Any:
    if isinstance(document, dict):
        return {key: _with_only(each, keeps_key) for key, each in document.items() if keeps_key(key)}
    return [_with_only(each, keeps_key) for each in document] if isinstance(document, list) else document


async def screen_sentence(caller: Caller, sentence: str) -> str:
    """Return one of Airside's own sentences, such as a refusal, without the names in it that are not cleared."""
    named = await sql.names_in(caller, sentence=sentence)
    standing = await wordings.standing(caller, str(caller.voice), named)
    for piece in sorted(pieces.of(named), key=lambda piece: -len(piece.text)):
        if not standing.has_seen(piece):
            sentence = re.sub(rf"(?<!\w){re.escape(piece.text)}(?!\w)", WITHHELD, sentence)
    return sentence


async def is_own_work(caller: Caller, session_reference: str) -> bool:
    """Tell whether all of a session's work was done on the owner's private machines."""
    return bool(await sql.is_own_work(caller, **id_range(session_reference)))


async def require_file(caller: Caller, *, attachment: str | None, skill: str | None, version: int | None) -> None:
    """Refuse a download, unless it is an attachment that the owner cleared or a skill that the agent has."""
    file = await sql.file(caller, attachment_id=attachment and as_id(attachment), skill=skill, version=version)
    if file is None or not await wordings.are_all_by(caller, str(caller.voice), file):
        raise Forbidden("not_approved", "The owner of this private machine has not approved this for it.")
