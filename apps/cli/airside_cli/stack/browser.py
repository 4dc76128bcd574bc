"""Signing a browser in."""

import os
import sys

from airside_client import Client


def sign_in_link(client: Client) -> str:
    return str(client.post("/sign-in-links")["url"])


def open_board(client: Client) -> None:
    """With a link of its own, so that one that was printed stays good. Without a desktop, nothing opens."""
    if sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        import webbrowser

        webbrowser.open(sign_in_link(client))
