"""Callers, and transactions that write their events to the outbox."""

import contextlib
import dataclasses
import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Self

import asyncpg
from opentelemetry.propagate import inject

from airside_protocol import subjects
from airside_protocol.states import ActorType, Role
from airside_store import queries
from airside_store.batching import Batcher, K, V
from airside_store.clocks import Clocks
from airside_store.vault import Vault

sql = queries.load(__file__)

Row = asyncpg.Record
Publish = Callable[[str, bytes], Awaitable[None]]

UNAVAILABLE = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
)
"""PostgreSQL is down, restarting or out of room. The same request may work later."""

before_commit: ContextVar[Callable[["Transaction"], Awaitable[None]] | None] = ContextVar("before_commit", default=None)
"""A last step for each transaction of the current request."""


def traceparent() -> str | None:
    carrier: dict[str, str] = {}
    inject(carrier)
    return carrier.get("traceparent")


@dataclass(slots=True)
class Database:
    connection: "asyncpg.Pool[Row]"
    publish: Publish
    """Best effort: every message is a hint that a timer repeats."""
    vault: Vault
    clocks: Clocks
    _batchers: dict[object, Batcher[Any, Any]] = field(default_factory=dict)

    def batched(self, fetch: Callable[["Database", list[K]], Awaitable[Sequence[V]]], key: K) -> Awaitable[V]:
        """`fetch` gives one value for each key, in order."""
        if fetch not in self._batchers:
            self._batchers[fetch] = Batcher(functools.partial(fetch, self))
        return self._batchers[fetch].get(key)

    def system(self, workspace_id: str) -> "Caller":
        return Caller(self, self.connection, workspace_id, workspace_id, "system")


@dataclass(slots=True)
class Caller:
    """An actor in a workspace, with a connection to read through."""

    db: Database
    connection: Any
    workspace_id: str
    actor_id: str
    type: ActorType
    member_id: str | None = None
    """The member themselves, or the one for whom an agent or an app acts."""
    role: Role | None = None
    """The role of that member."""
    task_id: str | None = None
    """For an agent, the task that it is working on."""
    scopes: Sequence[str] = ("read", "write", "admin")
    voice: str | None = None
    """The member whose own words its writes are. An agent has the voice of the private machine that it runs on."""
    is_screened: bool = False
    """An agent on a private machine may read only what that member wrote or approved."""
    asks: bool = False
    """An agent whose tool calls need approval."""

    @property
    def is_admin(self) -> bool:
        return self.type == "member" and self.role in ("owner", "admin") and "admin" in self.scopes

    @contextlib.asynccontextmanager
    async def write(self) -> AsyncIterator["Transaction"]:
        async with self.db.connection.acquire() as connection, connection.transaction():
            tx = Transaction(
                self.db, connection, self.workspace_id, self.actor_id, self.type,
                self.member_id, self.role, self.task_id, self.scopes, self.voice, self.is_screened, self.asks,
            )  # fmt: skip
            yield tx
            if last_step := before_commit.get():
                await last_step(tx)
            if tx.events:
                await sql.write_events(tx, events=tx.events, traceparent=traceparent())
                tx.after_commit(subjects.OUTBOX)
        for subject, payload in tx.messages:
            await self.db.publish(subject, payload)


@dataclass(slots=True)
class Transaction(Caller):
    """Takes its locks in this order: issue, session, task, attempt."""

    events: list[dict[str, Any]] = field(default_factory=list)
    messages: dict[tuple[str, bytes], None] = field(default_factory=dict)

    def emit(
        self,
        type: str,
        subject_id: str | None = None,
        *,
        issue_id: str | None = None,
        private_to: str | None = None,
        **data: Any,
    ) -> None:
        self.events.append(
            {
                "workspace_id": self.workspace_id,
                "type": type,
                "actor_id": self.actor_id,
                "subject_id": subject_id,
                "issue_id": issue_id,
                "private_to": private_to,
                "data": data,
            }
        )

    def after_commit(self, subject: str, payload: bytes = b"") -> None:
        self.messages[subject, payload] = None

    def dispatch(self) -> None:
        """Have a scheduler look for tasks to offer in this workspace."""
        self.after_commit(subjects.DISPATCH, self.workspace_id.encode())

    def acting_as(
        self,
        actor_id: str,
        type: ActorType,
        member_id: str | None = None,
        role: Role | None = None,
        task_id: str | None = None,
    ) -> Self:
        """The same transaction under another name."""
        voice = member_id if type in ("member", "system") else None
        return dataclasses.replace(
            self, actor_id=actor_id, type=type, member_id=member_id, role=role, task_id=task_id, voice=voice, asks=False
        )

    def in_voice(self, voice: str | None, *, asks: bool = False) -> Self:
        """Return the same transaction, writing words that are this member's, or nobody's."""
        return dataclasses.replace(self, voice=voice, asks=asks)

    def as_system(self, workspace_id: str | None = None) -> Self:
        workspace_id = workspace_id or self.workspace_id
        return dataclasses.replace(self.acting_as(workspace_id, "system"), workspace_id=workspace_id)
