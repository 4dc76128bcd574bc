"""Sign this terminal in to a server."""

import getpass
import os
import socket
import sys
from typing import Any
from urllib.parse import urlsplit

from airside_cli import output, signin
from airside_cli.options import Flag, Json
from airside_client import Client, Problem


def command(
    url: str,
    /,
    *,
    email: str | None = None,
    token: Flag = False,
    name: str | None = None,
    workspace: str | None = None,
    json: Json = False,
) -> None:
    """Sign this terminal in to a server. A password or a token is read from the terminal or standard input.

    Args:
        url: The server's address, or a whole sign-in, invitation or password reset link.
        email: Your email, to sign in with a password or, with a link, to set one.
        token: Use a personal token that you already have. AIRSIDE_TOKEN does the same.
        name: Your name, for a new account made from an invitation.
        workspace: The workspace that commands act in.
    """
    server, page, secret = _parts(url)
    if secret:
        answer = _by_link(server, page, secret, email, name)
    elif not email and (token or os.environ.get("AIRSIDE_TOKEN")):
        answer = {"token": signin.ask_secret("The token") if token else os.environ["AIRSIDE_TOKEN"]}
    else:
        answer = _enter(server, "/sign-in", email=email or _ask_email(), password=signin.ask_secret("The password"))
    client = Client(server, answer["token"])
    me = client.get("/me")
    slugs = [joined["slug"] for joined in me["workspaces"]]
    wanted = (workspace or answer.get("workspace") or next(iter(slugs), "main")).lower()
    chosen = wanted if wanted in slugs else next(iter(slugs), "main")
    signin.save(server, client.token, chosen)
    if chosen != wanted:
        output.note(f"You are not a member of '{wanted}'.")
    output.result(me, json, f"Signed in to {server} as {me['name']}, in the workspace {chosen}.")


def _parts(url: str) -> tuple[str, str, str]:
    try:
        parts = urlsplit(url.strip())
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise Problem("invalid", "Give the server's whole address, such as https://airside.example.com.")
    return f"{parts.scheme}://{parts.netloc}", parts.path, parts.fragment


def _ask_email() -> str:
    if not sys.stdin.isatty():
        raise Problem("no_input", "Give --email or --token, or a link in place of the server's address.")
    return input("Email (or start again with --token): ")


def _enter(server: str, path: str, **fields: str) -> Any:
    return Client(server, "").post(path, {"token_name": f"airside on {socket.gethostname()[:60]}", **fields})


def _by_link(server: str, page: str, secret: str, email: str | None, name: str | None) -> Any:
    account = {"email": email} if email else {}
    if page == "/reset-password":
        return _enter(server, "/password-resets", link=secret, password=signin.ask_new_password(), **account)
    if page != "/invite":
        return _enter(server, "/sign-in", link=secret)
    saved = signin.saved()
    if saved.get("url") == server and not name and not email:
        joined = Client(server, saved["token"]).post("/invitations/accept", {"invitation": secret})
        return joined | {"token": saved["token"]}
    if email:
        account["password"] = signin.ask_new_password()
    return _enter(server, "/invitations/accept", invitation=secret, name=name or getpass.getuser(), **account)
