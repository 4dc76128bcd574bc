"""The part of the owner's set-up that lies in and above her checkout."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from airside_daemon.owner_setup.documents import Document, is_document
from airside_daemon.owner_setup.places import spoken
from airside_daemon.owner_setup.plan import Difference, Plan, not_visible
from airside_daemon.owner_setup.programs import is_program, named_in
from airside_daemon.owner_setup.settings_files import SettingsFiles
from airside_daemon.owner_setup.showing import Shown, defines_servers, entries, imports_of, is_file, resolved, text_of
from airside_daemon.worktrees.git import git_environment
from airside_protocol.limits import MIB

_MOST_FILES = 500
_MOST_BYTES = 5 * MIB
_DEEPEST = 8


class CheckoutSetup:
    """A file that git ignores is the owner's own. Any other may be anyone's, so it is trusted far less."""

    def __init__(self, plan: Plan, shown: Shown, settings: SettingsFiles, checkout: Path) -> None:
        self._plan, self._shown, self._settings, self._checkout = plan, shown, settings, checkout
        self._setup, self._worktree = plan.task.descriptor.setup, plan.task.worktrees[checkout]
        self._copies = plan.local.setdefault(self._worktree, {})

    def add(self) -> None:
        folder = Path(self._plan.task.folders.get(self._checkout, ""))
        names = [self._checkout / each / name for each in (folder, *folder.parents) for name in self._setup.local]
        present = [path for path in names if os.path.lexists(path)]
        own = self._ignored(present)
        if len(own) > _MOST_FILES:
            what = f"The checkout has over {_MOST_FILES} ignored files of the CLI's, and the deepest stay behind."
            self._plan.differs(Difference(what, "List them with `airside repo edit --copy-ignored`."))
        for path in own[:_MOST_FILES]:
            self._copy(path, is_settings=path in present and is_document(path.name))
        for path in present:
            if path not in own and is_file(path) and resolved(path).is_relative_to(resolved(self._checkout)):
                self._check_shared(path)
        self._add_scripts([self._checkout / folder / name for name in self._plan.project_scripts])
        for above in reversed(self._checkout.parents):
            for path in filter(is_file, (above / name for name in self._setup.above)):
                self._plan.instructions.append(f"Instructions from {path}:\n\n{text_of(path)}")
                self._shown.add_imports(path)

    def _add_scripts(self, named: list[Path]) -> None:
        """Copy the ignored programs that hooks and servers run from the project, with the modules beside them."""
        scripts = set(filter(is_program, named))
        scripts |= {path for script in scripts for path in named_in(text_of(script), script.parent) if is_program(path)}
        for path in self._ignored(sorted(scripts)):
            self._copy(path)

    def _ignored(self, paths: list[Path]) -> list[Path]:
        """Return the files at or under these paths that git ignores, shallowest first."""
        if not paths:
            return []
        asked = {str(self._first_link(path).relative_to(self._checkout)) for path in paths}
        own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        command = ["git", "--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"]
        listing = subprocess.run(
            [*command, *asked], cwd=self._checkout, env=git_environment(own, {}), capture_output=True
        )
        found: set[Path] = set()
        for name in filter(None, os.fsdecode(listing.stdout).split("\0")):
            ignored = self._checkout / name
            for path in [path for path in paths if path.is_relative_to(ignored)] or [ignored]:
                found.update(_files(path))
        return sorted(found, key=lambda path: (len(path.parts), path))

    def _first_link(self, path: Path) -> Path:
        """Git does not look behind a link, so it is asked about the link."""
        inside = [step for step in reversed(path.parents) if self._checkout in step.parents]
        return next(filter(Path.is_symlink, inside), path)

    def _copy(self, path: Path, *, is_settings: bool = False) -> None:
        name = str(path.relative_to(self._checkout))
        if name in self._copies or "__pycache__" in path.parts:
            return
        try:
            if path.stat().st_size > _MOST_BYTES:
                raise ValueError(f"it is larger than {_MOST_BYTES // MIB} MiB")
            content = path.read_bytes()
            if is_settings:
                document = Document(path.name, content)
                self._settings.filter(document, path)
                self._settings.finish(document, path)
                content = document.content()
            elif not self._plan.task.for_owner and defines_servers(path):
                raise ValueError("it defines MCP servers of the machine's owner")
        except (OSError, ValueError) as error:
            self._plan.differs(Difference(f"{spoken(path)} stays behind: {error}.", "Mend it, or commit it."))
            return
        self._copies[name] = content, path.stat().st_mode & 0o777
        if path.suffix == ".md":
            self._add_imports(path, trusted=True)

    def _add_imports(self, path: Path, *, trusted: bool) -> None:
        imported = list(imports_of(path))
        inside = [each for each in imported if self._checkout in each.parents]
        for each in self._ignored([each for each in inside if trusted or each.suffix == ".md"]):
            self._copy(each)
        for each in set(imported) - set(inside):
            if trusted:
                self._shown.add_part(each)
            elif not self._shown.has(each):
                self._plan.differs(not_visible(spoken(path), each))

    def _check_shared(self, path: Path) -> None:
        if path.suffix == ".md":
            self._add_imports(path, trusted=False)
        elif is_document(path.name):
            try:
                document = Document(path.name, path.read_bytes())
            except (OSError, ValueError):
                return  # the CLI finds the same file, and says what is wrong with it
            self._settings.check_hooks(document, path, trusted=self._plan.task.for_owner, editable=False)
            self._settings.check_servers(document, path)


def _files(path: Path) -> Iterator[Path]:
    if is_file(path):
        yield path
    for entry in entries(path, _DEEPEST):
        if entry.is_file():
            yield Path(entry.path)
        elif entry.is_symlink():
            yield from (Path(inner.path) for inner in entries(Path(entry.path), _DEEPEST) if inner.is_file())
