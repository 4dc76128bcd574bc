"""Check this machine and the server, and say what to fix."""

import asyncio
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from cyclopts import Parameter

from airside_chassis import conda
from airside_chassis.home import home
from airside_cli import output, signin
from airside_cli.options import Json
from airside_cli.stack import health, servers
from airside_protocol.failures import AttemptFailed
from airside_protocol.problems import Problem

State = Literal["ok", "warning", "failed"]


class Check(TypedDict):
    name: str
    state: State
    detail: str


def command(
    *, repo: Annotated[list[str] | None, Parameter(consume_multiple=(0, 1), negative=())] = None, json: Json = False
) -> int:
    """Check this machine and the server, and say what to fix. Exits with 1 when a check fails.

    Args:
        repo: Run a repository's setup and checks in a sandbox instead, and list what differs from your terminal.
            With no name, the repository that you are in.
    """
    if repo is not None:
        return _examine(repo[0] if repo else None, json)
    found = [_git(), _sandbox(), *_stack(), *_server()]
    checks = [Check(name=name, state=state, detail=detail) for name, state, detail in found]
    output.result(checks, json, "\n".join(_shown(*check) for check in found))
    return int(any(check["state"] == "failed" for check in checks))


def _shown(name: str, state: State, detail: str) -> str:
    return f"{state:9}{name:14}" + detail.replace("\n", "\n" + " " * 23)


def _examine(repo: str | None, json: bool) -> int:
    from airside_daemon.doctor import line

    terminal = line.Terminal(repo=repo, cwd=Path.cwd(), path=os.environ.get("PATH", ""), variables=list(os.environ))
    findings = []
    for finding in line.ask(terminal):
        findings.append(finding)
        if not json:
            output.say(_shown(finding.name, finding.state, "\n".join(filter(None, (finding.detail, finding.remedy)))))
    if not findings:
        raise Problem(
            "not_here",
            f"No running daemon on this machine has {f'a repository called {repo}' if repo else 'a repository'}: "
            "start one with `airside up`, and add the repository here with `airside repo add`.",
        )
    if json:
        output.as_json([finding.model_dump() for finding in findings])
    return int(any(finding.state == "failed" for finding in findings))


def _git() -> tuple[str, State, str]:
    if not shutil.which("git"):
        return "git", "failed", "git is not on PATH: install it."
    return "git", "ok", subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()


def _sandbox() -> tuple[str, State, str]:
    from airside_daemon.sandbox.description import describe

    try:
        name, shortcomings = asyncio.run(describe())
    except AttemptFailed as error:
        return "sandbox", "warning", str(error)
    return "sandbox", "warning" if shortcomings else "ok", "\n".join([f"{name} is in force.", *shortcomings])


def _stack() -> Iterator[tuple[str, State, str]]:
    yield "home", "ok", f"{home()}, with {shutil.disk_usage(home()).free // 2**20:,} MB free."
    for name, setting in servers.EXTERNAL.items():
        if not servers.is_embedded(name):
            yield name, "ok", f"The one in {setting}."
        elif name == "nats":
            try:
                yield name, "ok", servers.nats_program()
            except Problem as problem:
                yield name, "failed", problem.detail
        elif conda.is_installed(name, servers.PACKAGES[name]):
            yield name, "ok", str(servers.programs(name))
        else:
            yield name, "ok", "`airside up` will download it."
    for warning in health.status()["warnings"]:
        yield "stack", "warning", warning


def _server() -> Iterator[tuple[str, State, str]]:
    try:
        client = signin.connect()
        online = [machine for machine in client.machines.all() if machine["online"]]
    except Problem as problem:
        yield "server", "failed", problem.detail
        return
    yield "server", "ok", f"Signed in at {client.url}, workspace {client.workspace}."
    if not online:
        yield "daemon", "warning", "No machine is online: run `airside up`, or `airside daemon run`."
        return
    yield "daemon", "ok", f"Online: {', '.join(machine['name'] for machine in online[:10])}."
    runtimes = [runtime for machine in online[:10] for runtime in machine["runtimes"] if runtime["kind"] != "scripted"]
    if not runtimes:
        yield "runtimes", "warning", "No agent CLI was found: install one of those in `airside runtime kinds`."
    for runtime in runtimes:
        where = f"{runtime['version'] or 'Found'} on {runtime['machine']}: {runtime['detail'] or runtime['state']}"
        yield runtime["kind"], "ok" if runtime["state"] == "ready" else "warning", where
