"""Sign this terminal out, and revoke its token."""

from airside_cli import output, signin
from airside_cli.options import Json
from airside_client import Client, Problem


def command(*, json: Json = False) -> None:
    """Sign this terminal out, and revoke the token that it had saved."""
    saved = signin.saved()
    signin.forget()
    if saved:
        try:
            Client(saved["url"], saved["token"]).post("/sign-out")
        except Problem as problem:
            detail = f"This terminal is signed out, but its token was not revoked: {problem.detail}"
            raise Problem(problem.code, detail) from None
    output.result({"url": saved.get("url")}, json, "Signed out." if saved else "You were not signed in.")
