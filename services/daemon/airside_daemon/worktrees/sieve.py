"""Decides which of a worktree's new files are the agent's work, and why each of the others is left out."""

from collections.abc import Collection, Iterator

from airside_daemon.worktrees.folder import Record
from airside_daemon.worktrees.ledger import Ledger
from airside_daemon.worktrees.products import Files, Kind
from airside_daemon.worktrees.rejections import is_forbidden_name
from airside_protocol.reports import LeftOutReason

Verdict = tuple[str, LeftOutReason]
"""The topmost path that is left out, and why."""


def lineage(path: str) -> Iterator[str]:
    """Yield `a`, `a/b` and `a/b/c` for `a/b/c`."""
    end = 0
    while (end := path.find("/", end + 1)) > 0:
        yield path[:end]
    yield path


def is_under(path: str, tops: Collection[str]) -> bool:
    """Say whether the path is one of `tops`, or lies in one."""
    return any(each in tops for each in lineage(path))


class Sieve:
    """`tracked` are the target's files, and `delivered` those that the branch has added. Both are always source."""

    def __init__(
        self,
        record: Record,
        ledger: Ledger,
        files: Files,
        tracked: Collection[str] = (),
        delivered: Collection[str] = (),
    ) -> None:
        self._files, self._target = files, Files((), tracked)
        self.source = {*tracked, *delivered}
        self._taken = set(ledger.taken)
        by_checks = set(ledger.made_by_checks)
        self._made: dict[str, LeftOutReason] = {
            path.rstrip("/"): "check" if path in by_checks else "setup" for path in record.made
        }
        self._verdicts: dict[str, Verdict | None] = {"": None}

    def verdict(self, path: str) -> Verdict | None:
        """Say why a file or folder is left out, or None if it is source."""
        if path in self.source or (self._taken and is_under(path, self._taken)):
            return None
        return self._inherited(path)

    def _inherited(self, path: str) -> Verdict | None:
        if path in self._verdicts:
            return self._verdicts[path]
        verdict = self._inherited(path.rpartition("/")[0])
        if not verdict and (reason := self.kind_of(path) or self._made.get(path)):
            verdict = path, reason
        if not verdict and is_forbidden_name(self._files.root, path):
            verdict = path, "rejected"
        self._verdicts[path] = verdict
        return verdict

    def kind_of(self, path: str) -> Kind | None:
        """Recognise a tool's product. In a folder that the target has, only a new install counts as one."""
        if path not in self._target:
            return self._files.kind_of(path)
        installs = (rule for rule in self._files.rules_for(path) if rule.kind == "dependencies" and rule.name != "*")
        return next((rule.kind for rule in installs if not self._target.shows(path, *rule.evidence)), None)
