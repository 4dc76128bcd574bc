"""Who wrote the texts of a document, and which of them a member has approved or declined."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from airside_store import queries
from airside_store.consent import pieces
from airside_store.consent.pieces import Piece
from airside_store.database import Caller, Transaction
from airside_store.paging import as_id

sql = queries.load(__file__)

_KEY = re.compile(r"[A-Z][A-Z0-9]{0,9}-(\d{1,9})")

Key = tuple[str | None, str, str]


@dataclass(slots=True)
class Standing:
    """How one member stands to the texts of the rows that a document mentions."""

    member_id: str
    cleared: set[Key] = field(default_factory=set)
    declined: set[Key] = field(default_factory=set)
    authors: dict[Key, str] = field(default_factory=dict)
    digests: set[str] = field(default_factory=set)

    def clears(self, piece: Piece) -> bool:
        """Tell whether she wrote or approved this text in this very place. A `voice` beside it says who did."""
        return piece.holder.get("voice") == self.member_id or piece.key in self.cleared

    def has_seen(self, piece: Piece) -> bool:
        """Tell whether she wrote or approved this text in any of the rows, as a repository's name on an issue."""
        return piece.key[2] in self.digests


async def standing(caller: Caller, member_id: str, document: Any) -> Standing:
    """Look up the rows whose ids or issue keys are in the document."""
    strings = set(pieces.strings(document))
    ids = [each for each in strings if as_id(each)]
    numbers = [int(match[1]) for each in strings if (match := _KEY.fullmatch(each))]
    found = Standing(member_id)
    for row in await sql.of_subjects(caller, ids=ids, numbers=numbers, owner_id=member_id):
        key = row["subject_id"], row["field"], row["digest"]
        if row["standing"] == "declined":
            found.declined.add(key)
        elif row["voice"] == member_id:
            found.cleared.add(key)
            found.digests.add(row["digest"])
        elif row["author"]:
            found.authors[key] = row["author"]
    return found


async def record(tx: Transaction, decided: Iterable[Piece], verdict: Literal["approved", "declined"]) -> None:
    """Store the caller's verdict on these texts. It lasts until a text is changed."""
    keys = [dict(zip(("subject_id", "field", "digest"), piece.key, strict=True)) for piece in decided]
    await sql.record(tx, keys=keys, standing=verdict)


async def foreign_secrets(caller: Caller, member_id: str, agent_id: str | None, repo_ids: list[str]) -> list[Any]:
    """Describe, by name only, the secrets of this agent and these repositories that someone else has set."""
    return list(await sql.foreign_secrets(caller, owner_id=member_id, agent_id=agent_id, repo_ids=repo_ids))


async def are_all_by(caller: Caller, member_id: str, document: Any) -> bool:
    """Tell whether the member wrote or approved every text of the document."""
    if await sql.is_sole_voice(caller, owner_id=member_id):
        return True
    found = await standing(caller, member_id, document)
    return all(map(found.clears, pieces.of(document)))
