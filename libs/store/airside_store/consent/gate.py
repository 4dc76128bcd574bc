"""Decides which of a task's material may go to a private machine. Every brief and every prompt passes here."""

from dataclasses import dataclass
from typing import Any

from airside_protocol.briefs import RepoBrief
from airside_store.consent import pieces, wordings
from airside_store.consent.pieces import Piece
from airside_store.database import Caller

Material = dict[str, Any]
"""All that a brief is made from, as JSON. An object's `id` says whose row its texts are."""

_DISPENSABLE = (
    "workspace.name", "sponsor.name", "issue.status", "issue.labels.name", ".author.name", "attachments.uploader",
    "squad.members.runtime",
)  # fmt: skip
"""Names that a task can do without. They are left out until approved, and hold nothing up."""

_OMISSIBLE = ("comments", "attachments", "history", "prompts")
"""The lists whose items an owner can have left out by declining them."""

_CHECKED_ELSEWHERE = {"branch", "start_from", "base_branch"}
"""Fields of a repository that come from the material's `work`, its `issue`, or the agent's name."""


@dataclass(frozen=True, slots=True)
class Verdict:
    material: Material
    """With None for each text that is not cleared, and without the items that were declined."""
    unapproved: list[Piece]
    standing: wordings.Standing

    @property
    def blocking(self) -> list[Piece]:
        """Return the unapproved texts that the task cannot start without."""
        return [piece for piece in self.unapproved if not is_dispensable(piece)]


def is_mere_name(piece: Piece) -> bool:
    return piece.path.endswith(_DISPENSABLE)


def is_dispensable(piece: Piece) -> bool:
    """Tell whether the task can start without it. What was only wanted, or is for later, is not in the brief."""
    return is_mere_name(piece) or piece.path.startswith(("wanted.", "later."))


def is_omissible(piece: Piece) -> bool:
    return piece.path.partition(".")[0] in (*_OMISSIBLE, "later") and not is_mere_name(piece)


async def judge(caller: Caller, owner_id: str, material: Material) -> Verdict:
    """Sort the material's texts into those that the owner wrote or approved, and the rest."""
    standing = await wordings.standing(caller, owner_id, material)
    unapproved: dict[wordings.Key, Piece] = {}

    def is_declined(item: Material) -> bool:
        return any(piece.key in standing.declined and not standing.clears(piece) for piece in pieces.of(item))

    def clear(piece: Piece) -> str | None:
        if standing.clears(piece) or (is_mere_name(piece) and standing.has_seen(piece)):
            return piece.text
        if piece.key not in unapproved or not is_dispensable(piece):
            unapproved[piece.key] = piece
        return None

    kept = {name: [item for item in material[name] if not is_declined(item)] for name in _OMISSIBLE if name in material}
    cleared = pieces.rewrite(material | kept, clear)
    return Verdict(cleared, list(unapproved.values()), standing)


async def of_repos(
    caller: Caller, owner_id: str, repos: list[RepoBrief], with_secrets: list[str], agent_id: str | None = None
) -> Material:
    """Return the material for these repositories, and for the secrets that go with them and with the agent."""
    return {
        "repos": [repo.model_dump(mode="json", exclude=_CHECKED_ELSEWHERE) for repo in repos],
        "secrets": await wordings.foreign_secrets(caller, owner_id, agent_id, with_secrets),
    }


async def may_set_up(caller: Caller, owner_id: str, repo: RepoBrief, *, with_secrets: bool) -> bool:
    """Tell whether the owner's private machine may build this repository's environment with no task."""
    material = await of_repos(caller, owner_id, [repo], [repo.id] * with_secrets)
    return await wordings.are_all_by(caller, owner_id, material)
