"""Lists what a worktree holds beside its branch, and keeps the agent's own files among that from being lost."""

import asyncio
import contextlib
import itertools
import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from airside_daemon.sandbox.layers import Layers
from airside_daemon.worktrees import inside
from airside_daemon.worktrees.folder import Record, SessionFolder
from airside_daemon.worktrees.git import listed
from airside_daemon.worktrees.ledger import Ledger
from airside_daemon.worktrees.origins import origin_of
from airside_daemon.worktrees.products import Files
from airside_daemon.worktrees.saving import Saved
from airside_daemon.worktrees.sieve import is_under, lineage
from airside_protocol.failures import AttemptFailed
from airside_protocol.reports import LeftOut, LeftOutReason

_COUNTED_FILES = 2_000
"""Counting stops here for each path, so that a huge folder costs no more than a small one."""
_NAMED_FILES = 20
_DOCUMENTS = (".md", ".pdf", ".csv", ".rst", ".docx", ".xlsx", ".patch", ".diff", ".ipynb")


class File(NamedTuple):
    path: str
    stat: os.stat_result
    root: Path
    """The worktree, or the layer beneath it that has the file."""


def _look_up(path: str, roots: list[Path]) -> tuple[File | None, list[Path]]:
    """Find a path as an overlay would. Return the file that it is, or else the roots whose folders it merges."""
    merged: list[Path] = []
    for root in roots:
        try:
            found = os.lstat(f"{root}/{path}")
        except OSError:
            continue
        if not stat.S_ISDIR(found.st_mode):  # a device here is a whiteout, which hides what was deleted
            is_file = stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)
            return File(path, found, root) if is_file and not merged else None, merged
        merged.append(root)
        with contextlib.suppress(OSError):
            if len(roots) > 1 and "user.overlay.opaque" in os.listxattr(f"{root}/{path}"):
                break  # the folder was deleted and made anew
    return None, merged


def shown(path: str) -> str:
    """Spell a path so that it can be sent, even if it is not valid UTF-8."""
    return os.fsencode(path).decode(errors="replace")


class Leftovers:
    """The files that a save left out of a worktree, as its agent sees them: over the layers of its environment."""

    def __init__(self, folder: SessionFolder, record: Record, saved: Saved) -> None:
        self.root, self._ledger = folder.work / record.name, Ledger.of(folder, record)
        layers = (layer for layer in Layers.load(folder.root).layers if layer.own == self.root)
        self._roots = [self.root, *(shared for layer in layers for shared in reversed(layer.shared))]
        self._skipped = {*saved.source, *record.copied}
        self._files, self._source = Files(self._roots), Files((), saved.source)
        self.tops = dict(saved.left_out)
        """Why each topmost path was left out."""
        for path in record.made if len(self._roots) > 1 else ():
            if self.tops.get(path) == "setup" or not is_under(path, self.tops):
                self.tops[path] = self._files.kind_of(path) or "setup"

    def files(self, top: str, *, products: bool = True) -> Iterator[File]:
        """Yield the files and links at or under `top`, following no link.

        Without `products`, skip the environment's layers and whatever a tool is seen to have made.
        """
        roots = self._roots if products else [self.root]
        pending = [(top, [root for root in roots if not _has_link_above(root, top)])]
        while pending:
            path, roots = pending.pop()
            file, roots = _look_up(path, roots)
            if not (file or roots) or path in self._skipped:
                continue
            if not products and path != top and self._files.kind_of(path):
                continue
            if file:
                yield file
            else:
                pending += ((f"{path}/{name}", roots) for name in sorted(self._files.names_in(path), reverse=True))

    def own_files(self, top: str, reason: LeftOutReason, most: int | None = None) -> Iterator[File]:
        """Yield the files at or under `top` that no tool is known to have made, looking at no more than `most`."""
        files: Iterator[File] = itertools.islice(self.files(top, products=False), most)
        if reason in ("setup", "check"):
            files = (file for file in files if self._is_agents(file, reason))
        elif reason not in ("ignored", "rejected"):  # a report that was put beside the output of a build
            names = self._files.names_in(top) if reason == "build" or top.rpartition("/")[2] == "target" else ()
            files = (file for name in names if name.endswith(_DOCUMENTS) for file in self.files(f"{top}/{name}"))
        return (file for file in files if file.root == self.root and not file.path.endswith("/.gitignore"))

    def _is_agents(self, file: File, reason: LeftOutReason) -> bool:
        """Say whether a file that lies where the setup or a check wrote has changed while neither was running."""
        changed, set_up_at = file.stat.st_ctime_ns, self._ledger.set_up_at
        if reason == "setup" and (set_up_at is None or changed <= set_up_at):
            return False
        return not any(began <= changed <= ended for began, ended in self._ledger.check_runs)

    def grouped(self) -> dict[str, LeftOutReason]:
        """Gather paths into their topmost folder that has no source, where they share a reason."""
        groups: dict[str, dict[str, LeftOutReason]] = defaultdict(dict)
        for path, reason in self.tops.items():
            groups[next((each for each in lineage(path) if each not in self._source), path)][path] = reason
        gathered: dict[str, LeftOutReason] = {}
        for paths in groups.values():
            reasons = set(paths.values())
            gathered |= {os.path.commonpath(list(paths)): reasons.pop()} if len(reasons) == 1 else paths
        return dict(sorted(gathered.items()))

    def describe(self, top: str, reason: LeftOutReason) -> tuple[LeftOut, int] | None:
        """Measure a left-out path, and give the time of the agent's newest file in it. None if it holds no file."""
        files = list(itertools.islice(self.files(top), _COUNTED_FILES + 1))
        if not files:
            return None
        own = list(self.own_files(top, reason, _COUNTED_FILES))
        entry = LeftOut(
            path=shown(files[0].path if len(files) == 1 and (own or files[0].path == top) else f"{top}/"),
            reason=reason,
            files=min(len(files), _COUNTED_FILES),
            bytes=sum(file.stat.st_size for file in files),
            partly_counted=len(files) > _COUNTED_FILES,
            own_files=[shown(file.path) for file in own[:_NAMED_FILES]],
        )
        return entry, max((file.stat.st_mtime_ns for file in own), default=0)


def _has_link_above(root: Path, path: str) -> bool:
    return any((root / folder).is_symlink() for folder in list(lineage(path))[:-1])


def take_stock(folder: SessionFolder, record: Record, saved: Saved) -> list[str]:
    """Write down what a save left out. Return the paths in which the agent has written since the last time."""
    ledger = Ledger.of(folder, record)
    if not (saved.left_out or record.made or ledger.listing):
        return []
    leftovers = Leftovers(folder, record, saved)
    described = [found for top, reason in leftovers.grouped().items() if (found := leftovers.describe(top, reason))]
    written = {entry.path: newest for entry, newest in described if entry.own_files}
    fresh = [path for path, newest in written.items() if ledger.announced.get(path) != newest]
    ledger.listing = sorted((entry for entry, _ in described), key=lambda entry: not entry.own_files)
    ledger.announced = written
    ledger.save(folder, record)
    return fresh


def note_setup(folder: SessionFolder, record: Record) -> None:
    """Note that the setup's files are in place, so that those which change from now on count as the agent's."""
    ledger = Ledger.of(folder, record)
    ledger.set_up_at = time.time_ns()
    ledger.save(folder, record)


def _kept(folder: SessionFolder, record: Record) -> Path:
    return folder.root / "left-out" / record.name


async def keep_own_files(folder: SessionFolder) -> str | None:
    """Move the agent's own left-out files out of worktrees that are about to go. Return a sentence if it had any."""
    sentences = []
    for record in folder.records():
        if (root := folder.work / record.name).is_dir() and not root.is_symlink():
            try:
                saved = await inside.save(folder, record, origin_of(record.repo).mirror, record.subject, peek=True)
            except AttemptFailed as error:
                raise OSError(f"The files in {root} could not be listed. {error}") from error
            sentences.append(await asyncio.to_thread(_keep, folder, record, saved))
    return " ".join(filter(None, sentences)) or None


def _keep(folder: SessionFolder, record: Record, saved: Saved) -> str | None:
    root = folder.work / record.name
    leftovers = Leftovers(folder, record, saved)
    paths = [file.path for top, reason in leftovers.tops.items() for file in leftovers.own_files(top, reason)]
    moved = [path for path in paths if _move(root, _kept(folder, record), path, replace=True)]
    if stuck := sorted(set(paths) - set(moved)):
        raise OSError(f"{listed(stuck)} could not be moved from {root} to {_kept(folder, record)}.")
    if not moved:
        return None
    return f"The agent's files that are not on the branch ({listed(moved)}) are kept in {_kept(folder, record)}."


def put_back(folder: SessionFolder, record: Record) -> None:
    """Return to a new worktree the files that were kept from its predecessor, where nothing has taken their place."""
    kept = _kept(folder, record)
    for parent, folders, names in os.walk(kept, topdown=False):
        for path in (Path(parent, name) for name in (*names, *folders)):
            if path.is_symlink() or path.is_file():
                _move(kept, folder.work / record.name, str(path.relative_to(kept)), replace=False)
        with contextlib.suppress(OSError):
            Path(parent).rmdir()


def _move(source: Path, destination: Path, path: str, *, replace: bool) -> bool:
    if _has_link_above(destination, path) or (os.path.lexists(destination / path) and not replace):
        return False
    try:
        (destination / path).parent.mkdir(parents=True, exist_ok=True)
        (source / path).replace(destination / path)
    except FileNotFoundError:
        return not os.path.lexists(source / path)
    except OSError:
        return False
    return True
