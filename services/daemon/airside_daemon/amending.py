"""Answers a member's request to take left-out files in, with the branch's new diff, masked and in parts."""

from airside_daemon.sealing import masker_of
from airside_daemon.worktrees import taking_in
from airside_daemon.worktrees.git import listed
from airside_protocol.failures import AttemptFailed
from airside_protocol.landings import Landing, Part

_unsent: dict[tuple[str, str], list[Part]] = {}
"""By session and repository, the parts of a diff until its last has been asked for."""


async def take_in(session_id: str, repo_id: str, paths: list[str]) -> Landing:
    handover = await taking_in.take_in(session_id, repo_id, paths)
    if not handover.deliveries:
        raise AttemptFailed("delivery_failed", handover.failure.message if handover.failure else "Nothing was saved.")
    [delivery], masker, last = handover.deliveries, masker_of(session_id), handover.changes[-1]
    _unsent[session_id, repo_id] = [
        Part(delivery=delivery, changes=masker.report(changes), is_last=changes is last) for changes in handover.changes
    ]
    sentences = [f"Took {listed(paths)} into {delivery.branch}.", *handover.notes]
    if delivery.checks:
        sentences.append("The checks have not run on this commit; a comment to the agent has them run again.")
    landing = await part(session_id, repo_id, 0)
    return landing.model_copy(update={"message": masker.text(" ".join(sentences))})


async def part(session_id: str, repo_id: str, number: int) -> Landing:
    parts = _unsent.get((session_id, repo_id), [])
    if number >= len(parts):
        return Landing(outcome="unreachable", message="The machine lost the new diff. Trying again is safe.")
    if parts[number].is_last:
        del _unsent[session_id, repo_id]
    return Landing(outcome="landed", message="Here is a part of the diff.", part=parts[number])
