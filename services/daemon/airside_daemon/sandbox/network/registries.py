"""Finds the package registries that this machine's package managers use, by asking them."""

import asyncio
import contextlib
import os
import re
import shutil
from pathlib import Path

import aiohttp

from airside_daemon import processes
from airside_daemon.sandbox.network.reach import endpoints_in

_QUESTIONS = (
    ("npm", "config", "get", "registry"),
    ("pnpm", "config", "get", "registry"),
    ("yarn", "config", "get", "registry"),
    ("go", "env", "GOPROXY"),
)
_SECONDS = 20

_found: set[str] = set()


async def hosts() -> set[str]:
    """The answer is kept for as long as the daemon runs."""
    if not _found:
        answers = await asyncio.gather(*(_ask(*question) for question in _QUESTIONS), _python_index())
        _found.update(endpoint.host for endpoint in endpoints_in(answers))
    return _found


async def _ask(*argv: str) -> str:
    if not shutil.which(argv[0]):
        return ""
    with contextlib.suppress(OSError):
        done = await asyncio.wait_for(processes.run(argv, env=os.environ, cwd=Path("/")), _SECONDS)
        return os.fsdecode(done.stdout)
    return ""


async def _python_index() -> str:
    """Return the index's address, with that of the host which its pages link to for the files themselves."""
    usage = await _ask("uv", "pip", "install", "--help") + await _ask("pip3", "download", "--help")
    index = next((word.strip("<>().,") for word in usage.split() if "://" in word and "/simple" in word), "")
    if index:
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            as_json = {"Accept": "application/vnd.pypi.simple.v1+json"}
            async with (
                aiohttp.ClientSession(trust_env=True, timeout=aiohttp.ClientTimeout(_SECONDS)) as session,
                session.get(f"{index.rstrip('/')}/pip/", headers=as_json) as page,
            ):
                links = re.findall(r'(?:"url":\s*|href=)"(\w+://[^"]+)', await page.text())
                index = " ".join([index, *links[:1]])
    return index
