"""Chooses this platform's sandbox."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from airside_daemon.sandbox import bubblewrap, seatbelt
from airside_daemon.sandbox.view import View

_platform = seatbelt if sys.platform == "darwin" else bubblewrap


async def confined(
    view: View | None, argv: Sequence[str], env: Mapping[str, str], cwd: Path
) -> AbstractContextManager[dict[str, Any]]:
    """The arguments that start `argv` with this view of the machine, or unconfined if there is none."""
    if view is None:
        return nullcontext({"argv": argv, "env": env, "cwd": cwd})
    spawn: AbstractContextManager[dict[str, Any]] = _platform.command(await _platform.locate(), view, argv, env, cwd)
    return spawn
