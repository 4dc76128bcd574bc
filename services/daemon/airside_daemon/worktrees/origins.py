"""Where a repository comes from and its branches go: a member's checkout or a remote, each with a mirror here."""

import asyncio
import functools
import hashlib
import os
import re
import shlex
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from airside_chassis.home import home, is_local_repo_allowed
from airside_daemon.worktrees.adoption import adopt
from airside_daemon.worktrees.folder import Sparse, lock
from airside_daemon.worktrees.git import (
    Git,
    GitFailed,
    config_entries,
    is_true,
    lines,
    quoted,
    write_git_folder,
    write_whole,
)
from airside_daemon.worktrees.mirror_git import Mirror
from airside_daemon.worktrees.refs import HEADS, OWNERS, REMOTES, TAGS, Refs
from airside_protocol.briefs import RepoBrief
from airside_protocol.failures import AttemptFailed

_HIDDEN = "refs/airside/"
_FETCHED = "refs/fetched/"
_CARRIED_SETTINGS = (
    r"^(core\.(autocrlf|eol|ignorecase|precomposeunicode|excludesfile|sparsecheckout(cone)?)"
    r"|(remote|branch)\..*|url\..*\.insteadof|extensions\.partialclone)$"
)


def mirrors_root() -> Path:
    return home() / "mirrors"


def mirror_path(repo: RepoBrief) -> Path:
    kind = "local" if repo.path else "remote"
    return mirrors_root() / f"{kind}-{hashlib.sha256(os.fsencode(repo.path or repo.url or '')).hexdigest()[:16]}.git"


class Origin(ABC):
    """One is made for each preparation or delivery, and reads its settings and status once."""

    git: Git

    def __init__(self, repo: RepoBrief) -> None:
        path = mirror_path(repo)
        self.objects = path / "objects"
        self.large_files = path / "lfs"
        self.mirror = Mirror.at(path)
        self._settings: dict[str, str] | None = None

    async def settings(self) -> dict[str, str]:
        """The member's git settings that decide how files look, which are ignored, and what the remotes are."""
        if self._settings is None:
            done = await self.git.attempt("config", "-z", "--get-regexp", _CARRIED_SETTINGS)
            entries = config_entries(done.stdout)
            # The last value counts, except that a remote is fetched from its first URL.
            self._settings = dict(entries) | {
                key: value for key, value in entries[::-1] if key.endswith((".url", ".fetch"))
            }
        return self._settings

    async def sparse(self) -> Sparse | None:
        """Return what the member's checkout holds, if it is sparse."""
        return None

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
    from git import InvalidGitRepositoryError, NoSuchPathError, Repo  # importing it needs git on PATH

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

    async def sparse(self) -> Sparse | None:
        settings, patterns = await self.settings(), self.git_dir / "info/sparse-checkout"
        if self.bare or not is_true(settings.get("core.sparsecheckout")) or not patterns.exists():
            return None
        text = patterns.read_text(encoding="utf-8", errors="replace")
        return Sparse(patterns=text, cone=is_true(settings.get("core.sparsecheckoutcone")))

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
                status, refs = await asyncio.gather(self.status(), self.look())
                found = _surveys[self.path] = _Survey(began, refs, status, await self.settings())
        self._status, self._settings = found.status, found.settings
        return found.refs

    async def look(self) -> Refs:
        refs, settings = await asyncio.gather(self._list(HEADS, OWNERS, TAGS, REMOTES), self.settings())
        await adopt(self.common_dir / "objects", self.objects)
        await self.mirror.use_promisors(self.git, settings)
        if self.mirror.source != (source := (self.common_dir / "objects").resolve()):
            (self.mirror.cwd / "source").unlink(missing_ok=True)
            (self.mirror.cwd / "source").symlink_to(source)
        if (shallow := self.common_dir / "shallow").exists():
            write_whole(self.mirror.cwd / "shallow", shallow.read_bytes())
        else:
            (self.mirror.cwd / "shallow").unlink(missing_ok=True)
        return refs

    async def list_refs(self) -> Refs:
        return await self._list(HEADS, OWNERS)

    async def _list(self, *prefixes: str) -> Refs:
        refs = Refs()
        fields = "--format=%(objectname)%00%(HEAD)%00%(refname)%00%(symref)%00%(worktreepath)%00"
        listing = await self.git("for-each-ref", fields, *prefixes)
        for line in f"{listing}\n".split("\0\n")[:-1]:
            commit, star, name, alias, worktree = line.split("\0")
            if name.startswith((HEADS, OWNERS)):
                refs.tips[name] = commit
            if alias:
                refs.aliases[name] = alias
            elif not name.startswith(OWNERS):
                refs.cloned[name] = commit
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
            await both("pack-objects", "-q", "--revs", "--stdout", stdin=lines(revisions), stdout=pack)
            pack.seek(0)
            await self.git.unpack(pack)

    async def move(self, refs: Refs, branch: str, commit: str, hidden: dict[str, str | None]) -> None:
        await self.send(refs, branch, [commit, *filter(None, hidden.values())])
        updates = [f"update {HEADS}{branch} {commit} {refs.branch(branch) or '0' * len(commit)}"]
        updates += [f"update {name} {value}" if value else f"delete {name}" for name, value in hidden.items()]
        await self.git("update-ref", "-m", "airside", "--stdin", stdin=lines(updates))


class Remote(Origin):
    """A repository added by URL, reached with the git credentials of this machine's user."""

    def __init__(self, repo: RepoBrief, url: str, access: dict[str, str] | None = None) -> None:
        super().__init__(repo)
        if url.lower().startswith("file:"):
            _require_added(Path(unquote(urlsplit(url).path)))
        elif not re.match(r"(https?|ssh|git)://|[\w@.-]+:(?!:|//)", url):
            _require_added(Path(url))
        self.url = url
        self._default_branch: str | None = None
        self.shown = re.sub(r"(?<=://)[^/]*@", "", url)
        self.git = self.mirror.using({"remote.origin.url": url, "push.gpgSign": "false", **(access or {})})

    async def _reach(self, git: Git, *args: str) -> str:
        done = await git.attempt(*args)
        if done.returncode:
            raise GitFailed(f"git could not reach {self.shown}", done.stderr, "repository_unreachable")
        return os.fsdecode(done.stdout)

    async def settings(self) -> dict[str, str]:
        cloned = {"remote.origin.url": self.url, "remote.origin.fetch": f"+{HEADS}*:{REMOTES}origin/*"}
        if self._default_branch:
            section = f"branch.{self._default_branch}"
            cloned |= {f"{section}.remote": "origin", f"{section}.merge": HEADS + self._default_branch}
        return await super().settings() | cloned

    async def list_refs(self) -> Refs:
        return await self._list(HEADS, _HIDDEN)

    async def _list(self, *prefixes: str) -> Refs:
        refs = Refs()
        anywhere = Git(home(), {"GIT_DIR": os.devnull}, self.git.config)
        patterns = (f"{prefix}*" for prefix in prefixes)
        listing = await self._reach(anywhere, "ls-remote", "--symref", "origin", "HEAD", *patterns)
        for value, name in (line.split("\t") for line in listing.splitlines()):
            if name == "HEAD" and value.startswith("ref: "):
                refs.current = value.removeprefix(f"ref: {HEADS}")
            elif name == "HEAD":
                refs.head = value
            elif name.startswith(prefixes) and not name.endswith("^{}") and not value.startswith("ref: "):
                refs.tips[name] = value
        if refs.head is None:  # HEAD names a branch that was never pushed
            branches = [name.removeprefix(HEADS) for name in refs.tips if name.startswith(HEADS)]
            usual = [name for name in ("main", "master") if name in branches]
            refs.current = [*usual, *(name for name in branches if not refs.start_of(name)), "main"][0]
            refs.head = refs.branch(refs.current)
        return refs

    async def look(self) -> Refs:
        prefixes = HEADS, TAGS, _HIDDEN
        refs = await self._list(*prefixes)
        self.create_mirror(sha256=len(refs.head or "") == 64)
        async with lock(self.mirror.cwd):
            mirrored = await self._mirrored()
            if _under(_FETCHED, mirrored) != _under("refs/", refs.tips):
                for stale in self.mirror.cwd.glob(f"{_FETCHED}**/*.lock"):  # left by a fetch that was killed
                    stale.unlink()
                await self.fetch(*(f"+{prefix}*:{_FETCHED}{prefix.removeprefix('refs/')}*" for prefix in prefixes))
                mirrored = await self._mirrored()
        # The remote may have changed between the listing and the fetch.
        fetched = {f"refs/{name}": tip for name, tip in _under(_FETCHED, mirrored).items()}
        refs.tips = {name: tip for name, tip in fetched.items() if not name.startswith(TAGS)}
        refs.held = _under(HEADS, mirrored)
        refs.cloned = {f"{REMOTES}origin/{name}": tip for name, tip in _under(HEADS, fetched).items()}
        refs.cloned |= {name: tip for name, tip in fetched.items() if name.startswith(TAGS)}
        if default := refs.branch(refs.current):
            refs.head = refs.cloned[f"{HEADS}{refs.current}"] = default
            refs.aliases[f"{REMOTES}origin/HEAD"] = f"{REMOTES}origin/{refs.current}"
        self._default_branch = refs.current
        return refs

    async def _mirrored(self) -> dict[str, str]:
        listing = await self.mirror("for-each-ref", "--format=%(refname) %(objectname)")
        return dict(line.split(" ") for line in listing.split("\n") if line)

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


def _under(prefix: str, refs: dict[str, str]) -> dict[str, str]:
    return {name.removeprefix(prefix): tip for name, tip in refs.items() if name.startswith(prefix)}


def origin_of(repo: RepoBrief) -> Checkout | Remote:
    return Checkout(repo, Path(repo.path)) if repo.path else Remote(repo, repo.url or "")
