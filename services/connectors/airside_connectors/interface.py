"""What an adapter is. Each is a module or folder in `adapters/`, named for its kind, that exposes `adapter`."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import aiohttp
import orjson
from pydantic import BaseModel, ConfigDict, Field

from airside_protocol.connectors import Reply, Trigger

MALFORMED = (LookupError, TypeError, AttributeError, ValueError, OverflowError)
"""What reading an event of the wrong shape raises."""


class Unavailable(Exception):
    """Worth another try, after `seconds` if the service said so. Members read the message: keep secrets out."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class Refused(Exception):
    """This very request can never work, so a reply is given up. A bad credential can be mended: it is `Unavailable`."""


class Unverified(Exception):
    """A webhook with a bad signature or a stale timestamp."""


class Settings(BaseModel):
    """Forms are drawn from its JSON Schema: flat fields of str, SecretStr, bool or Literal, each made by `setting`.

    A SecretStr is never shown again.
    """

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=16_384)


def setting(title: str, zh: str, default: Any = ..., *, pattern: str | None = None, **hints: Any) -> Any:
    """A field of `Settings`, with its title in English and in Chinese."""
    return Field(default, title=title, pattern=pattern, json_schema_extra={"zh": zh, **hints})


@dataclass(frozen=True, slots=True)
class Webhook:
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes
    next_page: str | None = None
    """From the `Link` header."""

    def json(self) -> Any:
        try:
            return orjson.loads(self.body)
        except orjson.JSONDecodeError:
            raise Unavailable(f"The service answered {self.status} with something other than JSON.") from None


class Link(Protocol):
    """What the pipeline does for one connector's adapter."""

    id: str
    created_at: datetime
    """Nothing older should start work."""

    @property
    def http(self) -> aiohttp.ClientSession:
        """Connects only where the operator allows. For WebSockets; otherwise use `request`."""

    async def request(self, method: str, url: str, *, seconds: float = 30, **options: Any) -> Answer:
        """Takes aiohttp's options. Follows no redirect. A network failure, a 429 or a 5xx raises `Unavailable`."""

    async def take(self, triggers: Sequence[Trigger], cursor: Mapping[str, Any] | None = None) -> None:
        """Store new triggers, and set these keys of the cursor, in one transaction. Acknowledge only afterwards."""

    async def cursor(self) -> dict[str, Any]: ...

    async def threads(self) -> dict[str, dict[str, Any]]:
        """The address of each thread whose issue is open or was closed within 14 days."""

    async def repos(self) -> dict[str, str | None]:
        """The workspace's repositories by name, with the URL of each that has one."""

    def tokens(self) -> AbstractAsyncContextManager[dict[str, Any]]:
        """Encrypted values that rotate, locked against every other replica. Changes are saved on a clean exit."""

    async def open_pulls(self) -> list[int]:
        """The numbers of the open pull requests that this connector opened."""

    async def poll_soon(self) -> None: ...

    async def connected(self) -> None:
        """`listen` has its connection, so the connector is healthy again."""


S = TypeVar("S", bound=Settings)


class Adapter(Generic[S]):
    """Override what the service offers. Any replica may `test`, `receive` and authorize; one at a time does the rest.

    An instance lasts until its connector is changed. Failures are retried with backoff and shown as its health.
    """

    title: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    progress_seconds: ClassVar[float | None] = None
    """If set, `send` gets thoughts, actions and plans too: the newest, at most this often in a thread.
    And each addressed message is acknowledged at once, with `accepted`, `thought` or `declined`."""

    def __init__(self, settings: S, link: Link) -> None:
        self.settings, self.link = settings, link

    async def test(self) -> str:
        """A sentence that says who Airside is signed in as."""
        raise NotImplementedError

    async def send(self, reply: Reply) -> None:
        """A thread's replies come in order, each until this returns or raises `Refused`."""
        raise NotImplementedError

    async def receive(self, webhook: Webhook) -> dict[str, Any] | None:
        """Verify it and `take` its triggers, with no outside request. What it returns is the answer's JSON."""
        raise Unverified(f"{self.title} connectors take no webhooks.")

    async def poll(self) -> None:
        """`take` whatever is past the cursor, page by page."""

    async def listen(self) -> None:
        """Hold an outbound connection and `take` what it brings. Called again whenever it ends."""

    async def may_ask(self, trigger: Trigger) -> bool:
        """Whether the service vouches for a sender who is neither on the allow-list nor linked to a member."""
        return False

    async def suggest_repo(self, trigger: Trigger) -> str | None:
        """One of `link.repos()` for a new issue, when the connector names none."""
        return None

    def authorize_url(self, redirect_uri: str, state: str) -> str:
        """Where an admin grants access by OAuth."""
        raise Refused(f"{self.title} connectors need no authorization.")

    async def authorized(self, code: str, redirect_uri: str) -> None:
        """Exchange the code, and keep the result in `link.tokens()`."""
