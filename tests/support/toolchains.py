"""Installs uv, pnpm and Go for the tests that use real package managers.

`python -m tests.support.toolchains` installs them ahead of the tests.
"""

import asyncio
import fcntl
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from airside_chassis import conda
from airside_chassis.home import cache
from tests.support.real_clis import node_folder

PNPM = "pnpm@12.31.0"
_CONDA = {"uv": "uv", "go": "go-nocgo 1.*"}


def _from_conda(name):
    with ThreadPoolExecutor(1) as thread:  # the caller may have an event loop running
        return thread.submit(asyncio.run, conda.install(name, [_CONDA[name]])).result() / "bin"


def _pnpm():
    prefix = cache() / "test-clis" / PNPM
    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            env = os.environ | {"PATH": f"{node_folder()}{os.pathsep}{os.environ['PATH']}"}
            subprocess.run(["npm", "install", "--loglevel=error", "--prefix", prefix, PNPM], env=env, check=True)
            (prefix / ".complete").touch()
    return prefix / "node_modules/.bin"


def search_path():
    """The folders that put them on a PATH."""
    return [str(folder) for folder in (*map(_from_conda, _CONDA), _pnpm(), node_folder())]


if __name__ == "__main__":
    print(*search_path(), sep="\n")
