"""An attempt's allow-list: it tells the session what was refused, and follows what members allow."""

from collections.abc import Callable

from airside_daemon.attempts.ending import failed
from airside_daemon.attempts.transcript import Transcript
from airside_daemon.sandbox.launcher import Launcher
from airside_protocol.briefs import Brief, Prompts
from airside_protocol.reports import Finished, RefusedHost

_MOST_SHOWN = 20
_UNENFORCED = "This task should reach only the hosts on its allow-list, but this machine's sandbox is turned off."
_NARROWED = "This session now needs an allow-list of hosts, so the agent must start again under it."


class AllowList:
    def __init__(self, brief: Brief, transcript: Transcript, stop: Callable[[Finished], None]) -> None:
        self.hosts = brief.allowed_hosts
        """None if the attempt began with the internet open."""
        self._session = brief.session_id[:8]
        self._transcript = transcript
        self._stop = stop
        self._launcher: Launcher | None = None
        self._refused: set[str] = set()

    def watch(self, launcher: Launcher, *, sandboxed: bool) -> None:
        self._launcher, launcher.on_refusal = launcher, self.show_refusal
        if self.hosts is not None and not sandboxed:
            self._transcript.think(_UNENFORCED)

    def show_refusal(self, host: str) -> None:
        if host in self._refused or len(self._refused) >= _MOST_SHOWN:
            return
        self._refused.add(host)
        if (shown := self._transcript.shown(host)) != host:
            self._transcript.think(f"The allow-list refused `{shown}`, a name that holds a secret.")
            return
        self._transcript.add(RefusedHost(host=host))
        command = f"airside session allow {self._session} {host}"
        self._transcript.think(f"The allow-list refused `{host}`. To allow it, run `{command}`.")

    def follow(self, prompts: Prompts) -> None:
        """Take in the list as the server has it now. A network that began open cannot be closed, only left."""
        if prompts.withheld:
            self._stop(failed("network_narrowed", _NARROWED))
        elif self._launcher and self.hosts is not None and prompts.allowed_hosts is not None:
            reachable = self._launcher.reach.hosts
            reachable.difference_update(self.hosts)
            reachable.update(prompts.allowed_hosts)
            self.hosts = prompts.allowed_hosts
