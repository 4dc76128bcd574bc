"""Finished work: its diff, its checks, what reviewers said, and its merge."""

from typing import Annotated, Literal, NotRequired

from annotated_types import Interval, Len, MaxLen
from typing_extensions import TypedDict

from airside_protocol.reports import LeftOutReason
from airside_protocol.resources.base import Actor, Input, Line, Markdown, Reference, Time
from airside_protocol.resources.sessions import Branch, Session

Side = Literal["old", "new"]
Head = Annotated[str, Len(7, 64)]
"""The id of the commit that was read, or the start of it."""


class Merged(TypedDict):
    by: Actor
    target: str | None
    commit: str | None
    at: Time


class ProposedBranch(Branch):
    files: int
    additions: int
    deletions: int
    flagged: int
    checks: Literal["passed", "failed", "not_run", "none"]
    """`none` if the repository has no checks; `not_run` if the task ended before they did, or files were taken in."""
    rounds: int
    approved_by: list[Actor]
    merged: Merged | None


class Opinion(TypedDict):
    agent: Actor
    body: str


class Proposal(TypedDict):
    """One agent's work on an issue."""

    session: Session
    is_delegate: bool
    part: Literal["rival", "set_aside"] | None
    """In a comparison: still in it, or passed over."""
    seconds: float
    response: str | None
    """The start of what the agent said last."""
    opinions: list[Opinion]
    """What reviewer agents said of these very commits."""
    branches: list[ProposedBranch]
    left_out: int
    """How many files and folders were left out of the branches."""
    left_out_own: int
    """How many of them hold files that the agent wrote itself."""


class ChangedFile(TypedDict):
    id: int
    """Also a cursor, for the files after this one."""
    repo: str
    path: str
    old_path: str | None
    status: Literal["added", "modified", "deleted", "renamed"]
    additions: int
    deletions: int
    binary: bool
    flag: Literal["test", "build"] | None
    """An existing test, or a file that decides how the code is built or checked."""
    truncated: bool
    patch: str | None


class LeftOutPath(TypedDict):
    """A file or a folder that is in the agent's worktree and not on its branch."""

    repo: str
    path: str
    """A folder's ends in a slash."""
    reason: LeftOutReason
    files: int
    bytes: int
    partly_counted: bool
    """Whether it holds more than `files` and `bytes` say."""
    own_files: list[str]
    """Up to 20 files in it that no tool is known to have made."""


class TakeInCreate(Input):
    paths: Annotated[list[Annotated[str, Len(1, 4096)]], Len(1, 200)]
    """Each is a left-out path, lies in one or holds some."""
    repo: NotRequired[Reference]


class TakeInResult(TypedDict):
    repo: str
    branch: str
    head: str | None
    message: str


class CheckResult(TypedDict):
    repo: str
    round: int
    command: str
    exit_code: int
    seconds: float
    output: str


class LineCommentCreate(Input):
    repo: NotRequired[Reference]
    path: Line
    side: NotRequired[Side]
    line: Annotated[int, Interval(ge=1, le=2**31 - 1)]
    body: Annotated[str, Len(1, 65_536)]


class ReviewCreate(Input, total=False):
    """Goes to the agent as one prompt, unless it approves."""

    body: Markdown
    comments: Annotated[list[LineCommentCreate], MaxLen(200)]
    approves: bool
    heads: Annotated[list[Head], MaxLen(20)]
    """Of the branches as they were read. If one has moved since, the review is refused."""


class LineComment(TypedDict):
    repo: str
    path: str
    side: Side
    line: int
    quote: str
    """The line as it was then."""
    body: str


class Review(TypedDict):
    id: int
    author: Actor
    approves: bool
    body: str
    comments: list[LineComment]
    created_at: Time


class MergeCreate(Input):
    head: Head
    repo: NotRequired[Reference]
    squash: NotRequired[bool]
    message: NotRequired[Annotated[str, MaxLen(16_384)]]
    into: NotRequired[Reference]
    despite_checks: NotRequired[bool]


class MergeResult(TypedDict):
    repo: str
    branch: str
    target: str | None
    commit: str | None
    message: str


class Comparison(Input):
    agents: Annotated[list[Reference], Len(1, 8)]
    when_online: NotRequired[bool]


class ReviewerChoice(Input):
    agent: Reference | None


class Reviewer(TypedDict):
    repo: str
    agent: Actor | None
