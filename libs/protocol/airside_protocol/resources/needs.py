"""What waits on a member."""

from typing import Literal

from typing_extensions import TypedDict

from airside_protocol.resources.base import Time
from airside_protocol.resources.issues import Issue
from airside_protocol.resources.machines import Machine
from airside_protocol.resources.notes import NoteProposal
from airside_protocol.resources.sessions import Session
from airside_protocol.resources.tasks import Task


class Need(TypedDict):
    """question: answer the session. approval: approve the task for your machine. review: read the delegate's work.

    failure: retry or comment. stranded: no runtime is online for the task. machine_offline: yours, with work on it.
    loop: agents kept waking each other and were paused. note: accept or decline a proposed project note.
    """

    kind: Literal["question", "approval", "review", "failure", "stranded", "machine_offline", "loop", "note"]
    since: Time
    issue: Issue | None
    session: Session | None
    task: Task | None
    machine: Machine | None
    note: NoteProposal | None
