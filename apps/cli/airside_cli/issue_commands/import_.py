"""Import issues from a CSV or xlsx file."""

import sys
import time
from pathlib import Path
from typing import Any, Literal

from airside_cli import output, signin
from airside_cli.options import Flag, Json
from airside_cli.transfers import upload
from airside_client import Client, Problem
from airside_protocol import limits


def command(
    file: Path, /, *, yes: Flag = False, dates: Literal["day-first", "month-first"] | None = None, json: Json = False
) -> None:
    """Import issues from a CSV or xlsx file with a Title column, or from Airside's own export. No agent is started.

    Args:
        yes: Import without asking. Without it, and with no terminal to ask at, you get the preview alone.
        dates: How to read a date such as 01/02/2030, if no other date in the file shows it.
    """
    client = signin.connect()
    job = upload(client, "imports", file, limits.ATTACHMENT_BYTES, dates=dates).json()
    if not json:
        _preview(job)
    if not (yes or (job["new"] and not json and _agreed())):
        output.result(job, json, "Nothing was imported" + ("; add --yes to import these." if job["new"] else "."))
        return
    job = _finished(client, client.post(f"imports/{job['id']}/start"))
    if job["state"] == "failed":
        raise Problem("import_failed", job["failure"])
    output.result(job, json, f"Imported {_issues(job['created'])}.")


def _issues(count: int) -> str:
    return f"{count:,} issue{'' if count == 1 else 's'}"


def _preview(job: Any) -> None:
    output.table(job["sample"], False, ("row", "title", "status", "priority", "labels", "assignee", "due_date"), "")
    statuses = [
        f"{status['given']} -> " + (f"a new status, as {status['category']}" if status["is_new"] else status["name"])
        for status in job["statuses"]
        if status["is_new"] or status["given"] != status["name"]
    ]
    output.say(f"\nThe file has {_issues(job['rows'])}; {job['rows'] - job['new']:,} of them are here already.")
    for heading, names in (
        ("Statuses", statuses),
        ("New labels", job["new_labels"]),
        ("New projects", job["new_projects"]),
    ):
        if names:
            output.say(f"{heading}: {'; '.join(names[:30])}{'; …' if len(names) > 30 else '.'}")
    for warning in job["warnings"]:
        output.say(warning)


def _agreed() -> bool:
    if not sys.stdin.isatty():
        return False
    print("Import? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _finished(client: Client, job: Any) -> Any:
    """A terminal sees one line that counts up, and a log a line for each tenth."""
    pause, live, tenths = 0.02, sys.stderr.isatty(), 0
    while job["state"] == "running":
        if live or (job["done"] < job["new"] and job["done"] * 10 // job["new"] > tenths):
            tenths = job["done"] * 10 // max(job["new"], 1)
            print(f"{job['done']:,} of {job['new']:,}", end="\r" if live else "\n", file=sys.stderr, flush=True)
        time.sleep(pause := min(pause * 1.5, 0.3))
        job = client.get(f"imports/{job['id']}")
    return job
