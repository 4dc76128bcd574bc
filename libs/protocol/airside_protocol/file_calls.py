"""What the board tools ask of the daemon that runs their agent, since only it reaches the sandbox and its secrets."""

from typing import Any, ClassVar

from airside_protocol.briefs import Attachment
from airside_protocol.wire import Message


class FileCall(Message):
    subject: ClassVar[str]
    seconds: ClassVar[float]
    """How long the api waits for the answer."""

    task_id: str


class AttachFile(FileCall):
    """Upload a file that the agent can read, with the agent's token. The answer is `Attached`."""

    subject = "attach_file"
    seconds = 600

    path: str
    name: str
    issue: str


class Attached(Message):
    name: str
    url: str


class PlaceFiles(FileCall):
    """Put these attachments in the sandbox, if they are not there yet. The answer is `Placed`."""

    subject = "place_files"
    seconds = 30

    attachments: list[Attachment]


class Placed(Message):
    paths: dict[str, str]
    """By the attachment's id."""


class Mask(FileCall):
    """Mask the task's secrets in a JSON value that its agent is posting. The answer is `Masked`."""

    subject = "mask"
    seconds = 10

    value: Any


class Masked(Message):
    value: Any


FILE_CALLS: dict[str, type[AttachFile | PlaceFiles | Mask]] = {
    call.subject: call for call in (AttachFile, PlaceFiles, Mask)
}
