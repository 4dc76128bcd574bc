"""Tells an agent that waits for its background jobs from one that has finished and left them running.

No CLI says which it is, and a dev server looks like a slow test. So the agent is asked.
"""

import contextlib
import os
import re
import sys
from pathlib import Path

import psutil

from airside_daemon.sandbox.network.listeners import listeners

QUESTION = (
    "Airside here: your turn has ended with background jobs still running. Reply with one word, which is shown to "
    'nobody. Say "waiting" if you need a job to finish before your work is complete, and you will get its result. '
    'Say "done" if your last message stands as your answer, and the jobs will be ended.'
)
_REPLY = re.compile(r"\W*(?:(?P<waiting>waiting)|done)\W*", re.I)


def says_waiting(reply: str) -> bool | None:
    """Read the agent's reply to `QUESTION`. None if it is neither word."""
    match = _REPLY.fullmatch(reply)
    return match and match["waiting"] is not None


def _listens(process: psutil.Process) -> bool:
    """On Linux, psutil knows only the daemon's network, and a task has one of its own."""
    if sys.platform != "linux":
        return any(socket.status == psutil.CONN_LISTEN for socket in process.net_connections("tcp"))
    listening = listeners(process.pid)
    return any(str(descriptor.readlink()) in listening for descriptor in Path(f"/proc/{process.pid}/fd").iterdir())


def count_servers(pid: int) -> int:
    """Count the jobs under this process that listen on a port. CLIs give each job a terminal session of its own."""
    sessions = set()
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error, OSError):
                if _listens(process):
                    sessions.add(os.getsid(process.pid))
    return len(sessions - {pid})
