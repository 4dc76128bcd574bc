"""Connectors to outside services, their logs, and what they record about an issue."""

from typing import Annotated, Any, Literal, NotRequired

from annotated_types import Interval, MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Name, Reference, Time

MandateScope = Literal["answer", "change", "pull_request"]
Outcome = Literal["pending", "triaging", "accepted", "followed_up", "applied", "unaddressed", "ignored"]
SettingValues = Annotated[dict[Name, Annotated[str, MaxLen(16_384)] | bool | None], MaxLen(50)]


class ConnectorKind(TypedDict):
    """`settings` is a JSON Schema. A `forge` opens pull requests; `oauth` needs authorizing once it is added."""

    kind: str
    title: str
    settings: dict[str, Any]
    forge: bool
    webhooks: bool
    oauth: bool


class OutsideIdentity(TypedDict):
    sender: str
    member: Actor


class Connector(TypedDict):
    """`settings` leaves out the secrets. `waiting` counts triggers, and `unsent` replies and pull requests."""

    id: str
    name: str
    kind: str
    settings: dict[str, Any]
    agent: Actor
    sponsor: Actor
    triage_agent: Actor | None
    repo: str | None
    scope: MandateScope
    allow: list[str]
    policy: str
    policy_version: int
    poll_seconds: float
    enabled: bool
    oauth: bool
    webhook_url: str | None
    health: Literal["ok", "failing", "paused"]
    problems: list[str]
    waiting: int
    unsent: int
    identities: list[OutsideIdentity]
    created_at: Time


class ConnectorRules(Input, total=False):
    repo: Reference | None
    scope: MandateScope
    allow: Annotated[list[Reference], MaxLen(1000)]
    triage_agent: Reference | None
    policy: Annotated[str, MaxLen(65_536)]
    poll_seconds: Annotated[float, Interval(ge=0.1, le=86_400)]
    enabled: bool


class ConnectorCreate(ConnectorRules):
    name: Name
    kind: Name
    settings: SettingValues
    agent: Reference


class ConnectorPatch(ConnectorRules, total=False):
    """Settings that are left out stay as they are, and null restores one's default."""

    name: Name
    settings: SettingValues
    agent: Reference


class ConnectorTest(TypedDict):
    ok: bool
    message: str


class ConnectorAuthorization(TypedDict):
    url: str


class IdentityCode(TypedDict):
    """Sending `message` to the connector within 15 minutes links its sender to the caller."""

    message: str


class LoggedTrigger(TypedDict):
    seq: int
    id: str
    thread: str
    kind: str
    sender: str
    sender_name: str
    summary: str
    url: str | None
    outcome: Outcome
    reason: str
    issue: str | None
    created_at: Time


class Mandate(TypedDict):
    connector: Actor
    sender: str
    sender_name: str
    sponsor: Actor
    policy_version: int
    scope: MandateScope
    url: str | None
    created_at: Time


class PullRequest(TypedDict):
    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    repo: str
    branch: str
    session_id: str


class Outside(TypedDict):
    """`forges` names the issue's repositories in which a pull request can be opened."""

    mandate: Mandate | None
    pull_requests: list[PullRequest]
    forges: list[str]


class PullRequestCreate(Input):
    repo: NotRequired[Reference]
