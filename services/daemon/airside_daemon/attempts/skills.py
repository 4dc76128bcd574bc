"""An agent's skills, fetched once for each digest."""

import asyncio
import contextlib
import io
import tempfile
import zipfile
from pathlib import Path

import aiohttp

from airside_daemon.server import Backoff, Server
from airside_daemon.settings import state_folder
from airside_protocol.briefs import SkillBrief
from airside_protocol.digests import digest
from airside_protocol.failures import AttemptFailed


async def fetch_skills(server: Server, token: str, skills: list[SkillBrief]) -> list[Path]:
    """Folders that each hold a SKILL.md. Waits for a server that is away."""
    folders = []
    for skill in skills:
        if skill.name in ("", ".", "..") or "/" in skill.name or not skill.path.startswith("/"):
            raise AttemptFailed("prepare_failed", f"The skill {skill.name!r} has a name that no folder can have.")
        folder = state_folder() / "skills" / digest(f"{server.url} {skill.digest}") / skill.name
        if not folder.exists():
            await asyncio.to_thread(_unpack, await _download(server, token, skill), folder)
        folders.append(folder)
    return folders


async def _download(server: Server, token: str, skill: SkillBrief) -> bytes:
    backoff = Backoff()
    while True:
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            async with server.session(token) as session, session.get(server.url + skill.path) as response:
                if response.ok:
                    return await response.read()
                if response.status < 500 and response.status != 429:
                    sentence = f"The server answered {response.status} when asked for the skill {skill.name}."
                    raise AttemptFailed("prepare_failed", sentence)
        await backoff.pause()


def _unpack(archive: bytes, folder: Path) -> None:
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "skill")
        draft.mkdir()
        try:
            with zipfile.ZipFile(io.BytesIO(archive)) as files:
                for member in files.infolist():
                    path = Path(files.extract(member, draft))
                    if member.external_attr >> 16 & 0o100:
                        path.chmod(0o755)
        except zipfile.BadZipFile as error:
            raise AttemptFailed("prepare_failed", f"The skill {folder.name} is no zip archive: {error}.") from None
        try:
            draft.rename(folder)
        except OSError:
            if not folder.exists():  # or else another attempt fetched it first
                raise
