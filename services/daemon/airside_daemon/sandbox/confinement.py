"""Chooses the best sandbox that starts on this machine."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Protocol

from airside_daemon import processes
from airside_daemon.sandbox import bubblewrap, landlock, seatbelt
from airside_daemon.sandbox.view import View, user_home
from airside_protocol.failures import AttemptFailed

Spawn = AbstractContextManager[dict[str, Any]]


class Kind(Protocol):
    """What each sandbox's module offers."""

    NAME: str
    MOUNTS: bool
    """Whether it has namespaces, and so shows folders at other paths and gives a task a loopback of its own."""

    async def locate(self) -> str: ...
    async def has_layers(self) -> bool: ...
    def lacks(self) -> list[str]: ...
    def command(self, program: str, view: View, argv: Sequence[str], env: Mapping[str, str], cwd: Path) -> Spawn: ...


_BEST_FIRST: list[Kind] = [seatbelt] if sys.platform == "darwin" else [bubblewrap, landlock]

_chosen: dict[str | None, Kind] = {}
"""By the PATH on which it was found."""
passed_over: dict[str, str] = {}
"""Why each better kind did not start."""


async def chosen() -> Kind:
    """Install the sandbox if need be, and prove that it starts."""
    path = os.environ.get("PATH")
    if path not in _chosen:
        passed_over.clear()
        for kind in _BEST_FIRST:
            if (reason := await _fault_of(kind)) is None:
                _chosen[path] = kind
                break
            passed_over[kind.NAME] = reason
        else:
            reasons = "; ".join(f"{name}: {reason}" for name, reason in passed_over.items())
            raise AttemptFailed(
                "sandbox_unavailable",
                f"The sandbox cannot start on this machine ({reasons}). Allow unprivileged user namespaces, or "
                "pass --no-sandbox if this machine is itself a sandbox.",
            )
    return _chosen[path]


async def _fault_of(kind: Kind) -> str | None:
    try:
        with kind.command(await kind.locate(), View((), ()), ["/bin/sh", "-c", ":"], {}, Path("/")) as command:
            probe = await processes.spawn(**command)
        reason = (await probe.stderr.read()).decode(errors="replace").strip()[-500:]
        return reason if await probe.wait() else None
    except Exception as error:
        return str(error)


def home_as_seen(session_home: Path) -> Path:
    """Return where a confined process finds its home. Call it once a sandbox has been chosen."""
    return user_home() if _chosen.get(os.environ.get("PATH"), _BEST_FIRST[0]).MOUNTS else session_home


async def confined(view: View | None, argv: Sequence[str], env: Mapping[str, str], cwd: Path) -> Spawn:
    """The arguments that start `argv` with this view of the machine, or unconfined if there is none."""
    if view is None:
        return nullcontext({"argv": argv, "env": env, "cwd": cwd})
    kind = await chosen()
    return kind.command(await kind.locate(), view, argv, env, cwd)
