"""What a daemon asks between tasks: whose files it may remove, and which environments it should build."""

from pydantic import Field

from airside_protocol.briefs import RepoBrief
from airside_protocol.landings import Sentence
from airside_protocol.wire import LeasedRequest, Message


class AskUpkeep(LeasedRequest):
    session_ids: list[str]
    """The sessions whose files are on this machine."""
    notes: dict[str, Sentence] = Field(default_factory=dict)
    """By session, what its members should know about the files that were removed since the last request."""


class Upkeep(Message):
    finished: list[str]
    """Those of the sessions whose issue is closed or whose chat is deleted, and that have no live task."""
    repos: list[RepoBrief]
    setup_secrets: dict[str, dict[str, str]] = Field(repr=False)
