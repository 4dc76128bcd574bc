"""Finds the agent CLIs on this machine, and learns their versions, models and states."""

import asyncio
import contextlib
import os
import re
import tempfile
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import structlog
from pydantic import BaseModel, ConfigDict

from airside_chassis.home import is_disk_full, write_private
from airside_daemon.backends.events import Event
from airside_daemon.backends.families import create_backend
from airside_daemon.backends.interface import Launch
from airside_daemon.backends.pipes import CliError
from airside_daemon.descriptors.catalog import load_catalog
from airside_daemon.descriptors.schema import SCRIPTED, Descriptor
from airside_daemon.owner_setup.places import XDG_FOLDERS, Places
from airside_daemon.processes import Process, spawn
from airside_protocol.failures import AttemptFailed, FailureCode
from airside_protocol.leases import Runtime

log = structlog.get_logger()

# Where installers put programs under the home. A daemon that a service manager starts has none of them on its PATH.
_INSTALL_FOLDERS = (
    ".local/bin", ".npm-global/bin", ".volta/bin", ".bun/bin", ".local/share/pnpm", ".claude/local", ".opencode/bin",
    ".kimi-code/bin", ".grok/bin", ".cargo/bin",
    ".nvm/versions/node/*/bin", ".config/nvm/versions/node/*/bin", ".local/share/fnm/node-versions/*/installation/bin",
    ".local/share/mise/installs/node/*/bin", ".asdf/installs/nodejs/*/bin",
)  # fmt: skip
_BASIC_VARIABLES = ("PATH", "HOME", "USER", "LANG", "TMPDIR", "*_PROXY", "*_proxy", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS")
_PROBE_SECONDS = 30
_RECHECK_SECONDS = {"ready": 24 * 3600, "signed_out": 600, "broken": 600}
_MOST_MODELS = 200


@dataclass(frozen=True)
class Installed:
    descriptor: Descriptor
    executable: Path

    @property
    def search_path(self) -> list[Path]:
        """A CLI that a version manager installed needs the Node beside it. A one-shot CLI is started by a shell."""
        folder = self.executable.parent
        needed = (folder / "node").exists() or self.descriptor.family == "oneshot"
        return [folder] if needed and folder.name == "bin" else []

    def with_path(self, env: Mapping[str, str]) -> dict[str, str]:
        folders = env.get("PATH", os.defpath).split(os.pathsep)
        missing = [str(folder) for folder in self.search_path if str(folder) not in folders]
        return {**env, "PATH": os.pathsep.join([*missing, *folders])}

    def environment(self) -> dict[str, str]:
        patterns = [*_BASIC_VARIABLES, *self.descriptor.variables, *XDG_FOLDERS]
        allowed = {k: v for k, v in os.environ.items() if any(fnmatchcase(k, each) for each in patterns)}
        return self.with_path(allowed | {name: str(path) for name, path in Places(self.descriptor).moved.items()})

    def fingerprint(self) -> str:
        """Changes when the CLI is upgraded, signed in or set up anew. Files that it rewrites in use do not count."""
        descriptor, program = self.descriptor, self.executable.resolve()
        paths = map(Places(descriptor).real, (*descriptor.sign_in, *descriptor.settings))
        files = [os.access(path, os.F_OK) for path in paths]
        changed = program.stat().st_mtime_ns if program.exists() else None
        return repr([str(program), changed, files, descriptor.family, descriptor.args, sorted(self.environment())])


class _Finding(BaseModel):
    model_config = ConfigDict(defer_build=True)

    fingerprint: str
    at: float
    runtime: Runtime


class _Findings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    kinds: dict[str, _Finding] = {}


def _search_folders() -> list[Path]:
    def version(path: Path) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", str(path))]

    folders = [Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute()]
    for pattern in _INSTALL_FOLDERS:
        folders += sorted(Path.home().glob(pattern), key=version, reverse=True)
    return folders


def _locate(descriptor: Descriptor, folders: list[Path]) -> Installed | None:
    if descriptor.executable == SCRIPTED:
        return Installed(descriptor, Path(__file__).with_name("scripted.py"))
    name = str(Path(descriptor.executable).expanduser())
    candidates = (os.path.join(folder, name) for folder in folders)  # noqa: PTH118 (an idle daemon does little else)
    found = (Path(path) for path in candidates if os.access(path, os.X_OK))
    return next((Installed(descriptor, path) for path in found if path.is_file()), None)


class Discovery:
    """Looking for a CLI takes a moment. Running it takes seconds, so what that showed is kept on disk."""

    def __init__(self, home_path: Path) -> None:
        self._home = home_path
        self._path = home_path / "runtimes-found.json"
        self._problems: list[str] = []
        self._disk_filled = False
        self._refreshing = asyncio.Lock()
        try:
            self._findings = _Findings.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError):
            self._findings = _Findings()
        self._installed = self._scan()

    def runtimes(self) -> list[Runtime]:
        """A CLI that has not been run yet is taken to be ready."""
        found = self._findings.kinds
        self._disk_filled = self._disk_filled and is_disk_full()
        trouble = {"state": "broken", "detail": "The machine's disk is full."} if self._disk_filled else {}
        return [
            (found[kind].runtime if kind in found else Runtime(kind=kind)).model_copy(
                update={"steerable": installed.descriptor.steerable, **trouble}
            )
            for kind, installed in self._installed.items()
        ]

    async def refresh(self) -> bool:
        """Whether `runtimes` has changed."""
        async with self._refreshing:
            before = self.runtimes()
            self._installed = await asyncio.to_thread(self._scan)
            for kind, installed in self._installed.items():
                if installed.descriptor.executable == SCRIPTED:
                    continue
                known = self._findings.kinds.get(kind)
                recent = known and time.time() - known.at < _RECHECK_SECONDS[known.runtime.state]
                if not (known and recent and known.fingerprint == installed.fingerprint()):
                    runtime = await _probe(installed)
                    finding = _Finding(fingerprint=installed.fingerprint(), at=time.time(), runtime=runtime)
                    self._findings.kinds[kind] = finding
                    with contextlib.suppress(OSError):
                        write_private(self._path, self._findings.model_dump_json())
            return self.runtimes() != before

    async def find(self, kind: str) -> Installed:
        if (installed := self._installed.get(kind)) and installed.executable.exists():
            return installed
        descriptor = load_catalog(self._home).descriptors.get(kind)
        if descriptor is None:
            raise AttemptFailed("cli_missing", f"This machine knows no kind of runtime named {kind!r}.")
        if installed := _locate(descriptor, _search_folders()):
            return installed
        hint = f" (`{descriptor.install}`)" if descriptor.install else ""
        raise AttemptFailed("cli_missing", f"{descriptor.name} is not installed on this machine{hint}.")

    def note(self, kind: str, failure: FailureCode | None) -> None:
        """An attempt knows better than a probe whether the provider accepts the sign-in."""
        if (known := self._findings.kinds.get(kind)) and failure in (None, "signed_out"):
            detail = failure and "The provider rejected its sign-in."
            known.runtime = known.runtime.model_copy(update={"state": failure or "ready", "detail": detail})
            known.at = time.time()

    def note_full_disk(self) -> None:
        """Until there is room, tasks wait or go elsewhere, instead of using up their attempts here."""
        self._disk_filled = True

    def _scan(self) -> dict[str, Installed]:
        descriptors, problems = load_catalog(self._home)
        if problems != self._problems:
            self._problems = problems
            for problem in problems:
                log.warning("ignored a runtime descriptor", problem=problem)
        folders = [folder for folder in dict.fromkeys(_search_folders()) if os.access(folder, os.X_OK)]
        return {kind: found for kind, each in descriptors.items() if (found := _locate(each, folders))}


@contextlib.asynccontextmanager
async def _running(argv: list[str], env: Mapping[str, str], folder: Path) -> AsyncIterator[Process]:
    process = await spawn(argv, env=env, cwd=folder)
    try:
        async with asyncio.timeout(_PROBE_SECONDS):
            yield process
    finally:
        await process.kill()


async def _probe(installed: Installed) -> Runtime:
    """Runs the CLI in an empty folder, and gives it no prompt."""
    runtime = Runtime(kind=installed.descriptor.kind)
    with tempfile.TemporaryDirectory(prefix="airside-probe-", ignore_cleanup_errors=True) as folder:
        try:
            runtime.version = await _version(installed, Path(folder))
            runtime.models = (await _models(installed, Path(folder)))[:_MOST_MODELS]
        except TimeoutError:
            if runtime.version is None:
                runtime.state, runtime.detail = "broken", f"`--version` gave no answer in {_PROBE_SECONDS} seconds."
        except (AttemptFailed, CliError, OSError) as error:
            cause = getattr(error, "code", None) or getattr(error, "cause", None)
            if runtime.version is None or cause in ("signed_out", "crashed"):
                runtime.state = "signed_out" if cause == "signed_out" else "broken"
            runtime.detail = str(error)[:500]
        except (LookupError, TypeError, AttributeError):
            runtime.detail = "Its list of models could not be read."
    return runtime


async def _version(installed: Installed, folder: Path) -> str:
    async with _running([str(installed.executable), "--version"], installed.environment(), folder) as process:
        process.stdin.close()
        exit_code = await process.wait()
        output = (await process.stdout.read(4096) + await process.stderr.read(4096)).decode(errors="replace")
    output = " ".join(output.replace("\0", "").split())
    if exit_code:
        raise CliError(f"`--version` exited with {exit_code}: {output}")
    return match[0] if (match := re.search(r"\d+(?:\.\d+)+(?:[-+][\w.]*\w)?", output)) else output[:50]


async def _models(installed: Installed, folder: Path) -> list[str]:
    async def ignore(_: Event) -> None:
        pass

    switch = installed.descriptor.setup.disable_server_args  # a probe has no use for the owner's MCP servers
    args = [] if any("{name}" in argument for argument in switch) else switch
    env = installed.environment()
    launch = Launch(executable=installed.executable, folder=folder, private=folder, env=env, args=args)
    backend = create_backend(installed.descriptor, launch, ignore)
    async with _running(*backend.command(), folder) as process:
        reading = backend.attach(process.stdin, process.stdout, process.stderr)
        try:
            await backend.handshake()
            return [str(model) for model in await backend.survey()]
        finally:
            reading.cancel()
