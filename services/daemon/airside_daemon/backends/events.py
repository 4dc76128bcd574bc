"""What every agent CLI's stream is turned into. Fields are validated, since they come from another program."""

from dataclasses import field
from typing import Any, Literal

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from airside_protocol.reports import Failure, Plan, Usage

ResumeOutcome = Literal["fresh", "resumed", "rejected", "unavailable"]

_LAZY = ConfigDict(defer_build=True)


@dataclass(frozen=True, slots=True, config=_LAZY)
class Text:
    """A passage for people. The last one of a turn is repeated as the result's `text`."""

    text: str


@dataclass(frozen=True, slots=True, config=_LAZY)
class Thinking:
    text: str


@dataclass(frozen=True, slots=True, config=_LAZY)
class Progress:
    """The CLI is at work, with nothing whole to show yet. `text` is the passage so far, if one is streaming."""

    text: str = ""


@dataclass(frozen=True, slots=True, config=_LAZY)
class Notice:
    """A passing remark of the CLI's own, such as a retry. It does not count as meaningful output."""

    text: str
    lasting: bool = False


@dataclass(frozen=True, slots=True, config=_LAZY)
class ToolUse:
    id: str
    tool: str
    input: Any


@dataclass(frozen=True, slots=True, config=_LAZY)
class ToolResult:
    """Repeats its call's tool and input, which some CLIs complete only after the call has begun."""

    id: str
    tool: str
    input: Any
    result: str
    failed: bool = False


@dataclass(frozen=True, slots=True, config=_LAZY)
class Question:
    """The CLI waits for `Backend.answer`. A CLI that asks several things at once asks them here in turn."""

    key: str
    text: str
    options: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True, config=_LAZY)
class Approval:
    """The CLI waits for `Backend.decide`. Only an agent that is set to ask raises these."""

    key: str
    tool: str
    input: Any


@dataclass(frozen=True, slots=True, config=_LAZY)
class Delivered:
    """The CLI has taken these prompts into its conversation."""

    prompt_ids: list[int]


@dataclass(frozen=True, slots=True, config=_LAZY)
class Conversation:
    """The id with which to resume. It comes once the CLI has something to resume."""

    resume_id: str


@dataclass(frozen=True, slots=True, config=_LAZY)
class BackgroundJobs:
    """How many jobs the CLI says are still running. When one ends, the CLI may take another turn unasked."""

    count: int
    wakes: bool = True
    """False for a CLI that takes no such turn. It gives a `JobEnded` for each instead."""


@dataclass(frozen=True, slots=True, config=_LAZY)
class JobEnded:
    """A background job's result, worded for the model, which gets it only if it is prompted with it."""

    text: str


@dataclass(frozen=True, slots=True, config=_LAZY)
class RawLines:
    """Lines of stdout or stderr, each cut to the size that is shown and without its line ending."""

    lines: list[str]


@dataclass(frozen=True, slots=True, config=_LAZY)
class Result:
    """Ends a turn, also when the CLI dies in it. With `resume="rejected"`, start afresh and drop the id."""

    text: str = ""
    failure: Failure | None = None
    interrupted: bool = False
    resume: ResumeOutcome = "fresh"


Event = (
    Text | Thinking | Progress | Notice | ToolUse | ToolResult | Plan | Question | Approval | Delivered
    | Conversation | BackgroundJobs | JobEnded | RawLines | Usage | Result
)  # fmt: skip
"""`Plan` and `Usage` are the protocol's reports. `Usage` holds this process's totals so far, priced."""
