"""A daemon's work between tasks: freeing disk, and running repositories' setups before a task needs them."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

import structlog

from airside_daemon import disk, erasing, sessions
from airside_daemon.connection import Refused
from airside_daemon.environments import shelf
from airside_daemon.environments.providing import build_ahead
from airside_daemon.environments.recipes import recipe_for
from airside_daemon.link import Link
from airside_daemon.sandbox import Sandbox
from airside_daemon.settings import Settings
from airside_daemon.worktrees import SessionFolder, cleanup
from airside_daemon.worktrees.preparation import starting_record
from airside_protocol.briefs import RepoBrief
from airside_protocol.failures import AttemptFailed
from airside_protocol.upkeep import AskUpkeep, Upkeep

log = structlog.get_logger()

_FIRST_SECONDS = 60
"""Starting up and recovering come first."""
_FREE_SECONDS = 3600
_WARM_SECONDS = 600
_IN_USE_SECONDS = 24 * 3600
"""A repository is kept warm for this long after its last task."""
_ASK_SECONDS = 30
_BUSY_SECONDS = 2


class Housekeeper:
    def __init__(self, settings: Settings, link: Link, sandbox: Sandbox) -> None:
        self._settings, self._link, self._sandbox = settings, link, sandbox
        self._may_free, self._may_warm = asyncio.Event(), asyncio.Event()
        self._changed_repo_ids: set[str] = set()
        self._notes: dict[str, str] = {}

    def nudge(self, repo_id: str | None) -> None:
        """The server says that this repository has changed or, with None, that a session has finished."""
        if repo_id:
            self._changed_repo_ids.add(repo_id)
        (self._may_warm if repo_id else self._may_free).set()

    async def run(self) -> None:
        max_age = self._settings.worktree_days * 86_400
        await asyncio.gather(
            _repeat(self._free_finished, _FREE_SECONDS, self._may_free),
            _repeat(self._free_idle, min(_FREE_SECONDS, max(60, max_age / 4)), asyncio.Event()),
            _repeat(self._warm, _WARM_SECONDS, self._may_warm),
        )

    async def ask(self, session_ids: list[str] | None = None) -> Upkeep:
        """Ask the server what to do, and hand it the notes. A server that is away or too old has nothing to say."""
        notes, self._notes = self._notes, {}
        with contextlib.suppress(TimeoutError, Refused):
            async with asyncio.timeout(_ASK_SECONDS):
                reply = await self._link.request(
                    "upkeep", lambda secret: AskUpkeep(secret=secret, session_ids=session_ids or [], notes=notes)
                )
            return Upkeep.model_validate_json(reply)
        self._notes |= notes
        return Upkeep(finished=[], repos=[], setup_secrets={})

    async def _free_finished(self) -> None:
        chat_ids = sessions.ids_with("chat")
        if not (session_ids := [*chat_ids.union(folder.session_id for folder in cleanup.sessions_on_disk())]):
            return
        for session_id in (await self.ask(session_ids)).finished:
            if sessions.is_busy(session_id):  # closing its issue stopped it, and its work is being saved
                asyncio.get_running_loop().call_later(_BUSY_SECONDS, self._may_free.set)
            elif session_id in chat_ids:
                await erasing.erase(session_id)
            elif await cleanup.free(SessionFolder(session_id), sessions.is_busy, self._notes.__setitem__):
                sessions.forget(session_id)
        if self._notes:
            await self.ask()

    async def _free_idle(self) -> None:
        """Spare environments go first, since they can be made again, and then the longest idle sessions."""
        max_age, quota = self._settings.worktree_days * 86_400, int(self._settings.worktree_gib * 2**30)
        await shelf.tidy(max_age)
        if await disk.size(shelf.environments_root()) > quota // 2:
            await shelf.tidy(max_age, keep=1)
        quota -= await disk.size(shelf.environments_root())
        for session_id in await cleanup.clean_up(sessions.is_busy, max_age, quota, self._notes.__setitem__):
            sessions.forget(session_id)
        if self._notes:
            await self.ask()

    async def _warm(self) -> None:
        """Look at the repositories that have changed or, on the timer, at all that are in use."""
        changed, self._changed_repo_ids = self._changed_repo_ids, set()
        upkeep = await self.ask()
        for repo in upkeep.repos:
            if changed and repo.id not in changed:
                continue
            kept = await shelf.Shelf.of(repo.id, self._sandbox, for_owner=True)
            if changed or kept.last_used() is None:
                kept.note_use()
            if time.time() - (kept.last_used() or 0) < _IN_USE_SECONDS:
                await self._warm_one(repo, upkeep.setup_secrets.get(repo.id, {}))

    async def _warm_one(self, repo: RepoBrief, secrets: dict[str, str]) -> None:
        try:
            await self._sandbox.check()
            async with asyncio.timeout(self._settings.prepare_seconds):
                recipe = await recipe_for(await starting_record(repo), secrets, for_owner=True)
        except (AttemptFailed, OSError) as error:  # a task will meet the same fault, and report it
            log.info("a repository cannot be set up ahead of need", repo=repo.name, reason=str(error))
            return
        if recipe:
            await build_ahead(recipe, self._sandbox, self._settings.prepare_seconds)


async def _repeat(work: Callable[[], Awaitable[None]], seconds: float, sooner: asyncio.Event) -> NoReturn:
    pause = min(_FIRST_SECONDS, seconds)
    while True:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(sooner.wait(), pause)
        sooner.clear()
        pause = seconds
        try:
            await work()
        except Exception:
            log.exception("upkeep failed")
