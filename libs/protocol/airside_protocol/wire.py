"""The base of every message between a daemon and the server."""

from pydantic import BaseModel, ConfigDict

PROTOCOL_VERSION = 1
OLDEST_PROTOCOL_VERSION = 1


class Message(BaseModel):
    """Unknown fields are ignored, so adding an optional one needs no new protocol version."""

    model_config = ConfigDict(defer_build=True)


class AttemptId(Message):
    model_config = ConfigDict(frozen=True)

    task_id: str
    attempt: int


class LeasedRequest(Message):
    """A subject does not prove its sender, so every request carries the secret of its lease."""

    secret: str


class Refusal(Message):
    """The server's answer in place of the expected one, sent with the header `REFUSAL_HEADER`.

    Codes: `lease_unknown` (say hello again), `revoked`, `protocol`, `not_offered`, `unknown_attempt`,
    `invalid`, and `unavailable` (try again).
    """

    code: str
    message: str


REFUSAL_HEADER = "Airside-Refusal"
