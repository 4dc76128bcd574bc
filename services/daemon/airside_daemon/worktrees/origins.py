"""Where a repository comes from and its branches go: a member's checkout or a remote, each with a mirror here."""

import asyncio
import functools
import hashlib
import os
import re
import shlex
import shutil
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from git import InvalidGitRepositoryError, NoSuchPathError, Repo

from airside_chassis.home import home, is_local_repo_allowed
from airside_daemon.worktrees.adoption import adopt
from airside_daemon.worktrees.folder import lock
from airside_daemon.worktrees.git import Git, GitFailed, quoted, write_git_folder
from airside_daemon.worktrees.refs import HEADS, OWNERS, Refs
from airside_protocol.briefs import RepoBrief
from airside_protocol.failures import AttemptFailed

_CARRIED_SETTINGS = r"^(core\.(autocrlf|eol|ignorecase|precomposeunicode|excludesfile)|remote\.origin\.url)$"


def mirrors_root() -> Path:
    return home() / "mirrors"


def mirror_path(repo: RepoBrief) -> Path:
    kind = "local" if repo.path else "remote"
    return mirrors_root() / f"{kind}-{hashlib.sha256(os.fsencode(repo.path or repo.url or '')).hexdigest()[:16]}.git"


def borrowed_objects(repo: RepoBrief) -> Path:
    """The object store that a worktree of this repository reads, and that its sandbox must show."""
    return mirror_path(repo) / "objects"


class Origin(ABC):
    """One is made for each preparation or delivery, and reads its settings and status once."""

    git: Git

    def __init__(self, repo: RepoBrief) -> None:
        path = mirror_path(repo)
        self.objects = path / "objects"
        self.large_files = path / "lfs"
        self.mirror = Git(path, {"GIT_DIR": str(path)})
        self._settings: dict[str, str] | None = None

    async def settings(self) -> dict[str, str]:
        """The member's git settings that decide how files look and which are ignored."""
        if self._settings is None:
            done = await self.git.attempt("config", "-z", "--get-regexp", _CARRIED_SETTINGS)
            entries = (entry.partition("\n") for entry in os.fsdecode(done.stdout).split("\0")[:-1])
            self._settings = {key: value or "true" for key, _, value in entries}
        return self._settings

    def create_mirror(self, *, sha256: bool) -> None:
        if not (self.mirror.cwd / "HEAD").exists():
            write_git_folder(self.mirror.cwd, "mirror", {"core.bare": "true"}, {}, sha256=sha256)
        self.mirror.cwd.touch()  # its time says when it was last used

    @abstractmethod
    async def list_refs(self) -> Refs: ...

    @abstractmethod
    async def look(self) -> Refs:
        """The branches as they are now, with their commits brought into the mirror."""

    @abstractmethod
    async def move(self, refs: Refs, branch: str, commit: str, hidden: dict[str, str | None]) -> None:
        """Set a branch, provided that it is still where `refs` saw it, and set or delete hidden refs with it."""


def _require_added(path: Path) -> None:
    if not (is_local_repo_allowed(path) or is_local_repo_allowed(path.resolve())):
        raise AttemptFailed("prepare_failed", f"{path} was not added on this machine: run `airside repo add` there.")


@functools.lru_cache(maxsize=256)
def _layout(path: Path, _changed: object) -> tuple[Path, Path, bool, bool] | None:
    """Return its git folder, the one that it shares, and whether it is bare and uses SHA-256. None if it is gone."""
    try:
        with Repo(path, expand_vars=False) as opened:
            git_dir, common_dir = Path(opened.git_dir), Path(opened.common_dir).resolve()
            sha256 = opened.config_reader("repository").get_value("extensions", "objectformat", "") == "sha256"
            return git_dir, common_dir, opened.bare and git_dir == common_dir, sha256
    except (InvalidGitRepositoryError, NoSuchPathError):
        return None


class _Survey(NamedTuple):
    began: float
    refs: Refs
    status: list[str]
    settings: dict[str, str]


_surveys: dict[Path, _Survey] = {}


class Checkout(Origin):
    """A repository added by path."""

    def __init__(self, repo: RepoBrief, path: Path) -> None:
        super().__init__(repo)
        _require_added(path)
        config = path / ".git/config"
        changed = config.stat().st_ctime_ns if config.exists() else object()  # other layouts are read each time
        if (layout := _layout(path, changed)) is None:
            remedy = f"If it was moved, run `airside repo edit {shlex.quote(repo.name)} --path DIR` on this machine."
            raise AttemptFailed("prepare_failed", f"{path} is no longer a git repository. {remedy}")
        self.git_dir, self.common_dir, self.bare, sha256 = layout
        self.path = path
        self.git = Git(path)
        self._status: list[str] | None = None
        self.create_mirror(sha256=sha256)

    @property
    def reading_files(self) -> Git:
        """Clean filters run, so large files must land in the mirror's store too."""
        return self.git.using({"lfs.storage": str(self.large_files)})

    async def status(self) -> list[str]:
        if self._status is None:
            options = ("--porcelain=v2", "--untracked-files=all", "--no-renames")
            self._status = [] if self.bare else await self.reading_files.paths("status", *options)
        return self._status

    async def survey(self) -> Refs:
        """`look`, and read all else that a new session wants. Those that ask during one survey share the next."""
        asked = time.monotonic()
        async with lock(self.objects):
            if (found := _surveys.get(self.path)) is None or found.began <= asked:
                began = time.monotonic()
                status, refs, settings = await asyncio.gather(self.status(), self.look(), self.settings())
                found = _surveys[self.path] = _Survey(began, refs, status, settings)
        self._status, self._settings = found.status, found.settings
        return found.refs

    async def look(self) -> Refs:
        refs = await self.list_refs()
        await adopt(self.common_dir / "objects", self.objects)
        if (shallow := self.common_dir / "shallow").exists():
            draft = self.mirror.cwd / f"shallow.{os.getpid()}"
            Path(shutil.copyfile(shallow, draft)).replace(self.mirror.cwd / "shallow")
        else:
            (self.mirror.cwd / "shallow").unlink(missing_ok=True)
        return refs

    async def list_refs(self) -> Refs:
        refs = Refs()
        fields = "--format=%(objectname)%00%(HEAD)%00%(refname)%00%(worktreepath)%00"
        listing = await self.git("for-each-ref", fields, HEADS, OWNERS)
        for line in f"{listing}\n".split("\0\n")[:-1]:
            commit, star, name, worktree = line.split("\0")
            refs.tips[name] = commit
            if star == "*":
                refs.head, refs.current = commit, name.removeprefix(HEADS)
            if worktree and not (self.bare and Path(worktree) == self.git_dir):
                refs.checked_out[name.removeprefix(HEADS)] = Path(worktree)
        if refs.head is None:
            refs.current = os.fsdecode((await self.git.attempt("branch", "--show-current")).stdout).strip() or None
            if refs.current is None:
                refs.head = await self.git("rev-parse", "HEAD")
            elif not self.bare:
                refs.checked_out[refs.current] = self.path
        return refs

    def is_being_rebased(self, branch: str) -> bool:
        names = [*self.common_dir.glob("rebase-*/head-name"), *self.common_dir.glob("worktrees/*/rebase-*/head-name")]
        return any(os.fsdecode(name.read_bytes()).strip() == HEADS + branch for name in names)

    async def send(self, refs: Refs, branch: str, commits: list[str]) -> None:
        # Leaving out Airside's other branches keeps this quick however many there are.
        members = [tip for name, tip in refs.tips.items() if not name.startswith((OWNERS, f"{HEADS}airside/"))]
        revisions = [*commits, *(f"^{tip}" for tip in {refs.head, refs.branch(branch), *members} if tip)]
        with tempfile.TemporaryFile(dir=self.mirror.cwd, buffering=0) as pack:
            both = self.git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(self.objects))
            await both("pack-objects", "-q", "--revs", "--stdout", stdin=_lines(revisions), stdout=pack)
            pack.seek(0)
            await self.git.unpack(pack)

    async def move(self, refs: Refs, branch: str, commit: str, hidden: dict[str, str | None]) -> None:
        await self.send(refs, branch, [commit, *filter(None, hidden.values())])
        updates = [f"update {HEADS}{branch} {commit} {refs.branch(branch) or '0' * len(commit)}"]
        updates += [f"update {name} {value}" if value else f"delete {name}" for name, value in hidden.items()]
        await self.git("update-ref", "-m", "airside", "--stdin", stdin=_lines(updates))


def _lines(lines: list[str]) -> bytes:
    return os.fsencode("".join(f"{line}\n" for line in lines))


class Remote(Origin):
    """A repository added by URL, reached with the git credentials of this machine's user."""

    def __init__(self, repo: RepoBrief, url: str, access: dict[str, str] | None = None) -> None:
        super().__init__(repo)
        if url.lower().startswith("file:"):
            _require_added(Path(unquote(urlsplit(url).path)))
        elif not re.match(r"(https?|ssh|git)://|[\w@.-]+:(?!:|//)", url):
            _require_added(Path(url))
        self.url = url
        self.shown = re.sub(r"(?<=://)[^/]*@", "", url)
        self.git = self.mirror.using({"remote.origin.url": url, "push.gpgSign": "false", **(access or {})})

    async def _reach(self, git: Git, *args: str) -> str:
        done = await git.attempt(*args)
        if done.returncode:
            raise GitFailed(f"git could not reach {self.shown}", done.stderr, "repository_unreachable")
        return os.fsdecode(done.stdout)

    async def list_refs(self) -> Refs:
        refs = Refs()
        anywhere = Git(home(), {"GIT_DIR": os.devnull}, self.git.config)
        listing = await self._reach(anywhere, "ls-remote", "--symref", "origin", "HEAD", f"{HEADS}*", "refs/airside/*")
        for value, name in (line.split("\t") for line in listing.splitlines()):
            if name == "HEAD" and value.startswith("ref: "):
                refs.current = value.removeprefix(f"ref: {HEADS}")
            elif name == "HEAD":
                refs.head = value
            elif name.startswith((HEADS, "refs/airside/")):
                refs.tips[name] = value
        if refs.head is None:  # HEAD names a branch that was never pushed
            branches = [name.removeprefix(HEADS) for name in refs.tips if name.startswith(HEADS)]
            usual = [name for name in ("main", "master") if name in branches]
            refs.current = [*usual, *(name for name in branches if not refs.start_of(name)), "main"][0]
            refs.head = refs.branch(refs.current)
        return refs

    async def look(self) -> Refs:
        refs = await self.list_refs()
        self.create_mirror(sha256=len(refs.head or "") == 64)
        async with lock(self.mirror.cwd):
            fetched = (await self.mirror("for-each-ref", "--format=%(objectname)")).split()
            if not set(fetched).issuperset(refs.tips.values()):
                for stale in self.mirror.cwd.glob("refs/fetched/**/*.lock"):  # left by a fetch that was killed
                    stale.unlink()
                await self.fetch(f"+{HEADS}*:refs/fetched/heads/*", "+refs/airside/*:refs/fetched/airside/*")
        return refs

    async def fetch(self, *refspecs: str) -> None:
        await self._reach(self.git, "fetch", "-q", "--prune", "--no-tags", "origin", *refspecs)

    async def push(self, *refspecs: str) -> None:
        await self._reach(self.git, "push", "-q", "origin", *refspecs)

    async def move(self, refs: Refs, branch: str, commit: str, hidden: dict[str, str | None]) -> None:
        name = HEADS + branch
        lease = f"--force-with-lease={name}:{refs.branch(branch) or ''}"
        others = [f"+{value}:{ref}" if value else f":{ref}" for ref, value in hidden.items()]
        done = await self.git.attempt("push", "--porcelain", lease, "origin", f"{commit}:{name}", *others)
        # Only the branch counts: some hosts refuse refs outside refs/heads.
        if not re.search(rf"^[ +*=]\t\w+:{re.escape(name)}\t", os.fsdecode(done.stdout), re.M):
            raise GitFailed(f"{self.shown} refused {branch}", done.stdout + done.stderr, "repository_unreachable")


def origin_of(repo: RepoBrief) -> Checkout | Remote:
    return Checkout(repo, Path(repo.path)) if repo.path else Remote(repo, repo.url or "")
