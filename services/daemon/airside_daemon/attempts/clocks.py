"""How long a CLI may stay silent."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from airside_daemon.settings import Settings
from airside_protocol.failures import AttemptFailed, FailureCode


def spoken(seconds: float) -> str:
    for unit, size in (("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:g} {unit}"
    return f"{seconds:g} s"


@contextlib.asynccontextmanager
async def within(seconds: float, code: FailureCode, unfinished: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise AttemptFailed(code, f"{unfinished} within {spoken(seconds)}.") from None


class Silence:
    """The time since a CLI's last meaningful output, against the limit for what it is doing."""

    def __init__(self, settings: Settings, cli_name: str) -> None:
        self.tools: dict[str, str] = {}
        """The names of the calls that are under way, by id."""
        self._settings = settings
        self._cli_name = cli_name
        self._heard = False
        self._since = time.monotonic()

    def restart(self) -> None:
        self._since = time.monotonic()

    def broken(self) -> None:
        self._heard = True
        self.restart()

    def limit(self) -> tuple[float, AttemptFailed]:
        """When the silence becomes too long, and the failure that it then is."""
        code: FailureCode = "inactive"
        if not self._heard:
            code, seconds, what = "no_progress", self._settings.first_output_seconds, "gave no first output in"
        elif self.tools:
            names = ", ".join(dict.fromkeys(self.tools.values()))
            seconds, what = self._settings.tool_seconds, f"had no result from its tool {names} in"
        else:
            seconds, what = self._settings.inactive_seconds, "was silent for"
        return self._since + seconds, AttemptFailed(code, f"{self._cli_name} {what} {spoken(seconds)}.")
