"""Chooses this platform's sandbox."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from airside_daemon.sandbox import bubblewrap, seatbelt
from airside_daemon.sandbox.view import View, user_home

_platform = seatbelt if sys.platform == "darwin" else bubblewrap


def home_as_seen(session_home: Path) -> Path:
    """Return where a confined process finds its home. Only a sandbox that can mount shows it at the user's."""
    return user_home() if _platform is bubblewrap else session_home


async def has_layers() -> bool:
    """Whether this machine's sandbox can give copy-on-write views of folders."""
    return bool(await _platform.has_layers())


async def confined(
    view: View | None, argv: Sequence[str], env: Mapping[str, str], cwd: Path
) -> AbstractContextManager[dict[str, Any]]:
    """The arguments that start `argv` with this view of the machine, or unconfined if there is none."""
    if view is None:
        return nullcontext({"argv": argv, "env": env, "cwd": cwd})
    spawn: AbstractContextManager[dict[str, Any]] = _platform.command(await _platform.locate(), view, argv, env, cwd)
    return spawn
