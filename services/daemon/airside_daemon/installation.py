"""Running the daemon as a service of the user's, under systemd or launchd."""

import os
import plistlib
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from airside_chassis.home import home
from airside_daemon.descriptors.catalog import load_catalog
from airside_daemon.owner_setup.clouds import SWITCHES
from airside_daemon.owner_setup.places import XDG_FOLDERS
from airside_daemon.settings import Settings, remember, state_folder
from airside_protocol.problems import Problem

_DRAIN_SECONDS = 3600
_UNIT = "airside-daemon.service"
_LABEL = "airside.daemon"


class Service(NamedTuple):
    path: Path
    text: str
    commands: list[list[str]]
    advice: str


def _command() -> list[str]:
    return [sys.executable, "-P", "-m", "airside_cli", "daemon", "run"]


def _variables() -> dict[str, str]:
    """Return this shell's variables that say where the CLIs' set-up lies. No secret is among them."""
    moves = [name for kind in load_catalog(home()).descriptors.values() for name in kind.setup.moves]
    chosen = {name: os.environ[name] for name in (*moves, *XDG_FOLDERS, *SWITCHES) if os.environ.get(name)}
    return {"AIRSIDE_HOME": str(home()), "PATH": os.environ.get("PATH", os.defpath), **chosen}


def _quoted(word: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def systemd_service() -> Service:
    lines = [
        "[Unit]",
        "Description=Airside daemon",
        "",
        "[Service]",
        "ExecStart=" + " ".join(_quoted(word.replace("$", "$$")) for word in _command()),
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in _variables().items()),
        "Restart=on-failure",
        "RestartSec=10",
        "# Only the daemon hears SIGTERM, so its agents finish while it drains.",
        "KillMode=mixed",
        f"TimeoutStopSec={_DRAIN_SECONDS}",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"
    steps = (["daemon-reload"], ["enable", _UNIT], ["restart", "--no-block", _UNIT])  # one that runs drains first
    commands = [["systemctl", "--user", *words] for words in steps]
    advice = "To keep it running while you are logged out, run `loginctl enable-linger`."
    return Service(folder / _UNIT, "\n".join(lines) + "\n", commands, advice)


def launchd_service() -> Service:
    log_file = state_folder() / "daemon.log"
    job = {
        "Label": _LABEL,
        "ProgramArguments": _command(),
        "EnvironmentVariables": _variables(),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ExitTimeOut": _DRAIN_SECONDS,
        "StandardErrorPath": str(log_file),
    }
    path = Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"
    commands = [["launchctl", "bootstrap", f"gui/{os.getuid()}", str(path)]]
    return Service(path, plistlib.dumps(job).decode(), commands, f"It logs to {log_file}.")


def install(settings: Settings, *, start: bool) -> Service:
    remember(settings.model_dump(exclude_unset=True))  # the service will not have this shell's variables
    service = launchd_service() if sys.platform == "darwin" else systemd_service()
    service.path.parent.mkdir(parents=True, exist_ok=True)
    service.path.write_text(service.text, encoding="utf-8")
    for command in service.commands if start else []:
        try:
            subprocess.run(command, check=True, capture_output=True, text=True)
        except (OSError, subprocess.CalledProcessError) as error:
            reason = error.stderr.strip() if isinstance(error, subprocess.CalledProcessError) else error.strerror
            raise Problem("invalid", f"Wrote {service.path}, but `{' '.join(command)}` failed: {reason}") from None
    return service
