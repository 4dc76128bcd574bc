"""How a daemon gets and keeps its lease, and the orders that it hears on it."""

from typing import Literal

from pydantic import ConfigDict, Field

from airside_protocol.states import RuntimeState
from airside_protocol.wire import AttemptId, LeasedRequest, Message

CONNECT_PATH = "/api/v1/daemon/connect"
RELAY_PATH = "/api/v1/daemon/nats"


class Connect(Message):
    """Posted to `CONNECT_PATH` with a machine's token or an enrolment token as the bearer."""

    model_config = ConfigDict(defer_build=False)

    protocol: int
    hostname: str


class Connected(Message):
    machine_id: str
    name: str
    token: str | None = None
    """After an enrolment, the new machine's own token, for all later requests."""


class Runtime(Message):
    kind: str
    version: str | None = None
    state: RuntimeState = "ready"
    detail: str | None = None
    models: list[str] = Field(default_factory=list)
    steerable: bool = False
    """Whether a prompt can reach this CLI in mid-turn."""


class Hello(Message):
    """Opens a lease, and ends the machine's previous one."""

    token: str
    version: str
    home_id: str
    """Names the Airside home, whose worktrees and local repositories this daemon can reach."""
    hostname: str
    platform: str
    slots: int = Field(ge=1, le=10_000)
    labels: list[str] = Field(default_factory=list)
    sandboxed: bool


class Welcome(Message):
    lease_id: str
    secret: str
    heartbeat_seconds: float
    failover_seconds: float
    """A movable attempt is given to another machine no sooner than this after the last renewal was sent."""


class Heartbeat(LeasedRequest):
    """The first one, sent once the daemon listens for orders, brings the machine online."""

    held: list[AttemptId]
    """Every attempt that is running, or has reports left in the spool."""
    runtimes: list[Runtime] | None = None
    """Sent with the first heartbeat of a lease, and when they change."""
    draining: bool = False
    sandbox: str | None = Field(None, pattern=r"^\w{1,40}$")
    """The name of the sandbox in force, or `off` or `unavailable`. None until the daemon has tried it."""


class Order(Message):
    """Sent on the lease's subject. Any may be lost: heartbeats and timers repeat them.

    offer: claim this task. stop: end this attempt. prompted: ask for this attempt's pending prompts.
    upkeep: ask what to remove and to build, since an issue has closed or this repository has changed.
    """

    type: Literal["offer", "stop", "prompted", "upkeep"]
    task_id: str = ""
    attempt: int = 0
    repo_id: str | None = None


class Renewed(Message):
    orders: list[Order] = Field(default_factory=list)


class Goodbye(LeasedRequest):
    """Takes the machine offline at once. An enrolled machine vanishes."""
