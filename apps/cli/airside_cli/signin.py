"""The CLI's saved sign-in."""

import json
import os
import sys

from airside_chassis.home import home, write_private
from airside_client import Client, Problem


def save(url: str, token: str, workspace: str) -> None:
    write_private(home() / "sign-in.json", json.dumps({"url": url, "token": token, "workspace": workspace}))


def forget() -> None:
    (home() / "sign-in.json").unlink(missing_ok=True)


def ask_secret(what: str) -> str:
    """From the terminal without echo, or a line of standard input. Never from argv, which other users can see."""
    import getpass

    try:
        return getpass.getpass(f"{what}: ") if sys.stdin.isatty() else input().removesuffix("\r")
    except EOFError:
        raise Problem("no_input", f"{what} is needed; type it, or give it on standard input.") from None


def ask_new_password() -> str:
    password = ask_secret("New password")
    if sys.stdin.isatty() and password != ask_secret("New password again"):
        raise Problem("invalid", "The two passwords differ.")
    return password


def saved() -> dict[str, str]:
    path = home() / "sign-in.json"
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError):
        raise Problem("invalid", f"{path} is damaged; delete it, and sign in again.") from None


def connect() -> Client:
    """`AIRSIDE_URL`, `AIRSIDE_TOKEN` and `AIRSIDE_WORKSPACE` override what was saved."""
    overridden = all(os.environ.get(f"AIRSIDE_{name}") for name in ("URL", "TOKEN", "WORKSPACE"))
    return Client.from_environment(**{} if overridden else saved())
