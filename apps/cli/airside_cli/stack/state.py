"""What the stack keeps in the home: its secrets, its lock, and the record of what is running."""

import json
import secrets
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from airside_chassis.home import home, write_private
from airside_protocol.problems import Problem


def folder() -> Path:
    path = home() / "stack"
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def log_path(name: str) -> Path:
    (home() / "logs").mkdir(mode=0o700, exist_ok=True)
    return home() / "logs" / f"{name}.log"


def backup_failure_path() -> Path:
    """Says why the latest automatic backup failed, if it did."""
    return folder() / "backup-failure"


def _random() -> str:
    return secrets.token_hex(32)


@dataclass
class Secrets:
    secret_key: str = field(default_factory=_random)
    postgres_password: str = field(default_factory=_random)
    nats_password: str = field(default_factory=_random)
    redis_password: str = field(default_factory=_random)
    owner_token: str = ""
    workspace: str = ""
    machine_id: str = ""
    machine_token: str = ""

    @classmethod
    def load(cls) -> "Secrets":
        path = folder() / "secrets.json"
        if not path.exists():
            cls().save()
        try:
            return cls(**json.loads(path.read_bytes()))
        except (TypeError, ValueError) as error:
            raise Problem("invalid", f"{path} is damaged ({error}): mend it, or put a copy back.") from None

    def save(self) -> None:
        write_private(folder() / "secrets.json", json.dumps(asdict(self), indent=2))


def _birth(process: psutil.Process) -> float:
    # Linux counts from boot, and moves the time of boot whenever the clock is set.
    return process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)


@dataclass
class Running:
    """The last start's record. It outlives a killed supervisor, so that the next command finds what that left."""

    url: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    processes: dict[str, tuple[int, float]] = field(default_factory=dict)

    @classmethod
    def load(cls) -> "Running":
        try:
            return cls(**json.loads((folder() / "running.json").read_bytes()))
        except FileNotFoundError:
            return cls()

    def save(self) -> None:
        write_private(folder() / "running.json", json.dumps(asdict(self), indent=2))

    def add(self, name: str, pid: int) -> None:
        self.processes[name] = (pid, _birth(psutil.Process(pid)))
        self.save()

    def alive(self) -> dict[str, psutil.Process]:
        """In order of starting. A pid that another program has since been given does not count."""
        found = {}
        for name, (pid, birth) in self.processes.items():
            try:
                process = psutil.Process(pid)
                if abs(_birth(process) - birth) < 0.005 and process.status() != psutil.STATUS_ZOMBIE:
                    found[name] = process
            except psutil.Error:
                continue
        return found
