"""Runs the owner's key helpers outside the sandbox, where their key stores are, and hands in only what they print."""

import asyncio
import os
from collections.abc import Callable

from airside_chassis.home import write_private
from airside_daemon import processes
from airside_daemon.owner_setup.documents import credentials_in
from airside_daemon.owner_setup.plan import Difference, KeyHelper
from airside_daemon.sandbox.view import user_home

_PATIENCE_SECONDS = 30
_RENEW_SECONDS = 120
"""The CLIs ask their helper again every five minutes."""


async def run_helper(helper: KeyHelper, mask: Callable[[str], None]) -> Difference | None:
    """Write the helper's output to its file, or return why there is none."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("AIRSIDE_")}
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            done = await processes.run(helper.argv, env=env, cwd=user_home())
    except TimeoutError:
        reason = f"gave no answer in {_PATIENCE_SECONDS} seconds"
    except OSError as error:
        reason = f"could not start ({error.strerror})"
    else:
        if not done.returncode:
            output = done.stdout.decode(errors="replace")
            for secret in credentials_in(output):
                mask(secret)
            write_private(helper.output, output)
            return None
        reason = f"exited with {done.returncode}"  # its own words could hold the key
    return Difference(f"The key helper ({helper.name}) {reason}.", "Run it in a terminal on the machine to see why.")


async def keep_renewing(helper: KeyHelper, mask: Callable[[str], None]) -> None:
    """After a failure, the last key stays."""
    while True:
        await asyncio.sleep(_RENEW_SECONDS)
        await run_helper(helper, mask)
