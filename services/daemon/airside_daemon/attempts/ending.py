"""The last step of every attempt, however it ended: saving its work and saying so."""

from airside_daemon.attempts.transcript import Transcript
from airside_daemon.spool import Header
from airside_daemon.worktrees import deliver
from airside_protocol.failures import FailureCode
from airside_protocol.reports import Activity, Failure, Finished


def failed(code: FailureCode, message: str) -> Finished:
    return Finished(outcome="failed", failure=Failure(code=code, message=message))


async def save_work(transcript: Transcript, header: Header, ending: Finished, *, fenced: bool) -> Finished:
    """Call with the session locked and its processes gone. `fenced`: another attempt may own the branch by now."""
    handover = await deliver(header.session_id, fenced=header.attempt if fenced else None)
    for note in handover.notes:
        transcript.think(note)
    for part in handover.changes:
        transcript.add(transcript.masker.report(part))
    update: dict[str, object] = {"deliveries": handover.deliveries}
    if handover.failure and ending.outcome == "completed":
        update |= {"outcome": "failed", "failure": handover.failure}
    elif handover.failure and handover.failure.code != "conflict_markers":
        transcript.add(Activity(type="error", body=transcript.shown(handover.failure.message)))
    return ending.model_copy(update=update)


def finish(transcript: Transcript, ending: Finished) -> None:
    if ending.outcome == "stopped":
        branches = ", ".join(dict.fromkeys(each.branch for each in ending.deliveries if each.changed))
        body = f"Stopped. The work so far is on {branches}." if branches else "Stopped."
        transcript.add(Activity(type="response", body=body, signal="stop"))
    failure = transcript.shown_failure(ending.failure) if ending.failure else None
    transcript.add(ending.model_copy(update={"failure": failure}))
