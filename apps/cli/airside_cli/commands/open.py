"""Open the board in a browser, signed in."""

from airside_cli import output, signin
from airside_cli.options import Flag, Json
from airside_cli.stack import browser


def command(*, no_browser: Flag = False, json: Json = False) -> None:
    """Open the board in a browser, signed in, and print a link that signs one more browser in.

    Args:
        no_browser: Only print the link.
    """
    client = signin.connect()
    link = client.post("/sign-in-links")
    output.result(link, json, link["url"])
    if not no_browser:
        browser.open_board(client)
