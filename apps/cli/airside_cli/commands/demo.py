"""See a sample team and scripted agents at work, with no agent CLI."""

import contextlib
import json as json_text
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from airside_chassis.home import home
from airside_cli import following, output
from airside_cli.options import Flag, Json
from airside_cli.stack import browser, ports
from airside_cli.stack.plan import AIRSIDE
from airside_client import Client
from airside_protocol.problems import Problem

_INTRODUCTION = "Starting a sample workspace on a scratch repository. Its agents are scripted: no model is at work."


def command(
    *, detach: Flag = False, stop: Flag = False, no_browser: Flag = False, no_sandbox: Flag = False, json: Json = False
) -> int:
    """Show the whole loop on a scratch repository, then leave a sample workspace open in the browser.

    The demo is an Airside of its own, which touches none of your data and is deleted when it stops.
    With no terminal to press Ctrl-C in, it stops once the loop has been shown.

    Args:
        detach: Keep it running until `airside demo --stop`.
        stop: Stop and delete a demo that is running.
        no_browser: Only print the sign-in link.
        no_sandbox: For a machine on which no sandbox can start.
    """
    folder = home() / "demo"
    _remove(folder)
    if stop:
        output.result({"running": False}, json, "The demo is stopped and deleted.")
        return 0
    stays = detach or sys.stdin.isatty()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(_remove, folder)
        output.note(_INTRODUCTION)
        client, task = _show_loop(folder, no_sandbox, quiet=json)
        demo = {"task": task, "repository": str(folder / "parcel"), "home": str(folder / "home"), "url": client.url}
        if not stays:
            output.result(demo, json, "That was scripted. `airside demo --detach` leaves its board open to look at.")
            return int(task["status"] != "completed")
        link = browser.sign_in_link(client)
        how = "`airside demo --stop`" if detach else "Ctrl-C"
        invitation = (
            f"\nOther agents are at work, and two wait for your answer: {link}\n{how} stops and deletes the demo."
        )
        output.result(demo | {"sign_in_url": link}, json, invitation)
        if not no_browser:
            browser.open_board(client)
        if detach:
            cleanup.pop_all()
        else:
            with contextlib.suppress(KeyboardInterrupt):
                signal.pause()
    return 0


def _show_loop(folder: Path, no_sandbox: bool, quiet: bool) -> tuple[Client, Any]:
    from airside_cli.demo import sample

    sample.create_repository(folder / "parcel")
    port = ports.free_port()
    up = ["up", "--detach", "--no-browser", "--json", f"--port={port}", *["--no-sandbox"] * no_sandbox]
    # Cookies are kept by host name, so under another name the demo's sign-in does not replace the member's own.
    settings = {"AIRSIDE_PUBLIC_URL": f"http://localhost:{port}", "AIRSIDE_DAEMON_SLOTS": "12"}
    if _airside(folder, folder / "parcel", up, settings):
        raise Problem("demo_failed", "The demo could not start, for the reason above.")
    client = Client(**json_text.loads((folder / "home/sign-in.json").read_text(encoding="utf-8")))
    [task] = client.tasks.all(issue=sample.fill(client))
    if not quiet:
        output.say(f"\n{task['issue']} {task['title']}, delegated to {task['agent']['name']}:")
        following.show_to_the_end(client, task)
    task = client.tasks.wait(task["id"])
    if task["branch"] and not quiet:
        output.say(f"\nThe work is on branch {task['branch']} of {folder / 'parcel'}.")
    return client, task


def _airside(folder: Path, cwd: Path, arguments: list[str], settings: dict[str, str]) -> int:
    """Without the member's own settings, which may name their real servers."""
    env = {name: text for name, text in os.environ.items() if not name.startswith("AIRSIDE_") or "CONDA" in name}
    env |= settings | {"AIRSIDE_HOME": str(folder / "home")}
    return subprocess.run([*AIRSIDE, *arguments], cwd=cwd, env=env, stdout=subprocess.DEVNULL, check=False).returncode


def _remove(folder: Path) -> None:
    if folder.exists():
        _airside(folder, folder, ["down"], {})
        shutil.rmtree(folder)
