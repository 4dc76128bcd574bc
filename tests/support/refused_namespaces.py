"""Has the kernel refuse new namespaces, as a restricted container or stock Ubuntu 24.04 does.

`python -m tests.support.refused_namespaces COMMAND ...` runs a command so, as an ordinary user.
"""

import asyncio
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

from airside_chassis import conda


def _bwrap():
    with ThreadPoolExecutor(1) as thread:  # the caller may have an event loop running
        return str(
            thread.submit(asyncio.run, conda.install("bubblewrap", ["bubblewrap 0.11.*"])).result() / "bin/bwrap"
        )


def prefix(*options):
    """The words to put before a command."""
    user = str(os.getuid() or 65534)
    return [_bwrap(), "--unshare-user", "--disable-userns", "--uid", user, *options, "--dev-bind", "/", "/"]


def refusing_bwrap(folder):
    """Make a folder for PATH, whose `bwrap` is the real one in such a place."""
    folder.mkdir()
    (folder / "bwrap").write_text(f'#!/bin/sh\nexec {shlex.join([*prefix(), _bwrap()])} "$@"\n')
    (folder / "bwrap").chmod(0o755)
    return folder


if __name__ == "__main__":
    command = [*prefix(), *sys.argv[1:]]
    os.execv(command[0], command)
