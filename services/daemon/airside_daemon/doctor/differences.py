"""Finds what the owner's terminal has and an agent's sandbox lacks, each with its remedy."""

import asyncio
import contextlib
import fnmatch
import os
import re
import shlex
import shutil
from pathlib import Path

from airside_daemon.doctor.line import Finding, Terminal
from airside_daemon.environments.recipes import TOOLCHAINS
from airside_daemon.owner_setup import left_behind
from airside_daemon.runtimes import Discovery
from airside_daemon.sandbox import Launcher, Sandbox
from airside_daemon.sandbox.network.reach import endpoints_in, is_this_machine, resolve
from airside_daemon.sandbox.view import user_home
from airside_daemon.worktrees import Worktree
from airside_daemon.worktrees.git import Git, listed
from airside_protocol.briefs import RepoBrief

# Variables of the shell, the desktop and Airside, which no project misses.
_AMBIENT = re.compile(
    r"(AIRSIDE|XDG|LC|TERM|SSH|DBUS|GPG|GIT|LESS|TMUX)(_.*)?|_.*|.{1,2}|(OLD)?PWD|SHLVL|HOSTNAME|DISPLAY|EDITOR|VISUAL"
    r"|PAGER|COLUMNS|LINES|MAIL|TMP|TEMP|VIRTUAL_ENV(_PROMPT)?|LS_COLORS"
)
# Package managers and toolchains read these, though the project never names them.
_OF_TOOLS = re.compile(
    r"(?i)(npm_config|pnpm_config|yarn|pip|uv|poetry|cargo|maven|gradle|node|cgo)_(?!.*(cache|home|dir)).*"
    r"|RUSTFLAGS|PYTHONPATH|LD_LIBRARY_PATH|PKG_CONFIG_PATH"
)
_CREDENTIAL_FILES = {
    ".npmrc": rb"_auth|_password",
    ".netrc": rb"password",
    ".cargo/credentials.toml": rb"token",
    ".m2/settings.xml": rb"<password>",
    ".gradle/gradle.properties": rb"(?i)password|token",
    ".config/pip/pip.conf": rb"://[^/\s]+@",
    ".config/uv/uv.toml": rb"://[^/\s]+@",
}
_NOISE = ("*.py[cod]", "*.log", "*.o", "*.sw?", "*~", ".DS_Store", ".coverage*", "*.tsbuildinfo", "*cache*")


def edit(repo: RepoBrief, flags: str) -> str:
    return f"Run `airside repo edit {shlex.quote(repo.name)} {flags}`."


def _warning(name: str, detail: str, remedy: str) -> Finding:
    return Finding(name=name, state="warning", detail=detail, remedy=remedy)


async def programs(terminal: Terminal, commands: list[str], launcher: Launcher) -> list[Finding]:
    """Compare the toolchains, and the programs that the commands start, between the terminal and the sandbox."""
    started = {word for command in commands for word in re.findall(r"(?:^|[;&|({])\s*([\w.+-]+)(?=\s|$)", command)}
    theirs = {
        name: path for name in sorted({*TOOLCHAINS, *started}) if (path := shutil.which(name, path=terminal.path))
    }
    script = 'for name; do echo "$name=$(command -v "$name")"; done'
    output = (await launcher.shell(shlex.join(["sh", "-c", script, "sh", *theirs]))).output
    found = []
    for name, _, ours in (line.partition("=") for line in output.splitlines()):
        is_built_in = ours == name
        if name in theirs and not is_built_in and os.path.realpath(ours or "/") != os.path.realpath(theirs[name]):
            detail = f"`{name}` is {theirs[name]} in your terminal, and {ours or 'not found'} for an agent."
            remedy = (
                f"Add {Path(theirs[name]).parent} to AIRSIDE_DAEMON_SANDBOX_READ."
                if shutil.which(name) == theirs[name]
                else "Start the daemon from this terminal, as with `airside down; airside up`, to give it your PATH."
            )
            found.append(_warning("program", detail, remedy))
    if "docker" in started:
        detail = "Docker's socket is not in the sandbox, since it would give an agent the whole machine."
        found.append(_warning("program", detail, "Use commands that need no Docker, or a machine with `--no-sandbox`."))
    return found


async def variables(terminal: Terminal, tree: Worktree, given: set[str]) -> list[Finding]:
    """Find the terminal's variables that the sandbox lacks, and that the project names or its tools read."""
    missing = [name for name in terminal.variables if name not in given and not _AMBIENT.fullmatch(name)]
    patterns = os.fsencode("".join(f"{name}\n" for name in missing))
    used = set(re.findall(r"\w+", " ".join([tree.repo.setup or "", *tree.repo.checks])))
    if missing:
        search = await Git(tree.path).attempt("grep", "-ohwFI", "-f", "-", stdin=patterns)
        used |= set(os.fsdecode(search.stdout).split())
    names = sorted(name for name in missing if name in used or _OF_TOOLS.fullmatch(name))
    detail = f"Your terminal has {listed(names, 20)}, which the project or its tools may read. The sandbox does not."
    remedy = (
        "Give one to an agent and its checks with `airside agent edit AGENT --env NAME=VALUE`, "
        f"or to the setup alone with `airside repo edit {shlex.quote(tree.repo.name)} --setup-env NAME=VALUE`."
    )
    return [_warning("variables", detail, remedy)] if names else []


async def ignored_files(tree: Worktree) -> list[Finding]:
    """Find the checkout's ignored files, such as `.env`, that a worktree lacks. Whole folders are the setup's."""
    if not tree.repo.path:
        return []
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    names = [
        name
        for name in await Git(Path(tree.repo.path)).paths("ls-files", *options)
        if not (name.endswith("/") or name in tree.record.made or os.path.lexists(tree.path / name))
        and not any(fnmatch.fnmatch(Path(name).name, pattern) for pattern in _NOISE)
    ]
    if not names:
        return []
    flags = " ".join(f"--copy-ignored {shlex.quote(name)}" for name in [*tree.repo.copy_ignored, *names[:3]])
    detail = f"Your checkout has {listed(names, 10)}, which git ignores. A worktree does not."
    return [_warning("files", detail, f"If the project needs them: {edit(tree.repo, flags)}")]


async def services(variables: dict[str, str], launcher: Launcher) -> list[Finding]:
    """Find the services that a copied `.env` names, which answer on this machine and not in the sandbox."""
    closed = []
    for endpoint in sorted(endpoints_in(variables.values()) - launcher.reach.granted - launcher.reach.named):
        if any(map(is_this_machine, await resolve(endpoint.host))):
            with contextlib.suppress(OSError):
                (await asyncio.open_connection(*endpoint))[1].close()
                closed.append(f"{endpoint.host}:{endpoint.port}")
    detail = f"Your `.env` names {listed(closed)} on this machine, which an agent does not reach."
    remedy = f"If the tests need that, start the daemon with AIRSIDE_DAEMON_SANDBOX_HOSTS={','.join(closed)}."
    return [_warning("services", detail, remedy)] if closed else []


def credentials(repo: RepoBrief, *, has_secrets: bool) -> list[Finding]:
    files = {name: user_home() / name for name in _CREDENTIAL_FILES}
    names = [
        f"~/{n}" for n, file in files.items() if file.is_file() and re.search(_CREDENTIAL_FILES[n], file.read_bytes())
    ]
    detail = f"The credentials in {listed(names)} stay out of the sandbox."
    remedy = f"If the project has private dependencies: {edit(repo, '--setup-env NAME=VALUE')}"
    return [_warning("credentials", detail, remedy)] if names and not has_secrets else []


async def layers(sandbox: Sandbox) -> list[Finding]:
    if await sandbox.has_layers() or not sandbox.enabled:
        return []
    detail = "This sandbox has no overlays, so each session gets a copy of what the setup made, and not your caches."
    return [_warning("caches", detail, "On Linux they need kernel 5.11, and the Airside home on a local disk.")]


async def agent_clis(discovery: Discovery, repo: RepoBrief, sandbox: Sandbox) -> list[Finding]:
    """Find what will not come along of each installed CLI's set-up."""
    checkout, granted = Path(repo.path) if repo.path else None, (*sandbox.granted.read, *sandbox.granted.write)
    found = []
    for runtime in discovery.runtimes() if sandbox.enabled else ():
        descriptor = (await discovery.find(runtime.kind)).descriptor
        for difference in await asyncio.to_thread(left_behind, descriptor, checkout, granted=granted):
            found.append(_warning(runtime.kind, *difference))
    return found
