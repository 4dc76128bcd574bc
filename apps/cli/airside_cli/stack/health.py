"""How the stack is doing, for `airside status` and `airside doctor`."""

import shutil
from typing import TypedDict

from airside_chassis.home import home
from airside_cli.stack import state

LOW_SPACE_BYTES = 2**30


class Process(TypedDict):
    name: str
    pid: int


class Status(TypedDict):
    running: bool
    url: str | None
    home: str
    processes: list[Process]
    warnings: list[str]


def status() -> Status:
    record = state.Running.load()
    alive, warnings = record.alive(), []
    if "supervisor" in alive:
        missing = [name for name in record.processes if name not in alive]
        warnings += [f"The {name} process is being started again: see {state.log_path(name)}." for name in missing]
    elif alive:
        warnings.append("The supervisor is gone, so nothing that dies is started again: run `airside up`.")
    if state.backup_failure_path().exists():
        warnings.append(state.backup_failure_path().read_text(encoding="utf-8"))
    if (free := shutil.disk_usage(home()).free) < LOW_SPACE_BYTES:
        warnings.append(f"Only {free // 2**20} MB is left on the disk of {home()}: free some space.")
    return Status(
        running="server" in alive,
        url=record.url if alive and record.url else None,
        home=str(home()),
        processes=[Process(name=name, pid=process.pid) for name, process in alive.items()],
        warnings=warnings,
    )
