"""Sending a file to the server, and saving one from it, a piece at a time."""

import shutil
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from urllib3 import BaseHTTPResponse
from urllib3.exceptions import HTTPError

from airside_client import Client
from airside_protocol.limits import MIB
from airside_protocol.problems import Conflict, Problem, TooLarge


def upload(client: Client, path: str, file: Path, most: int, **options: Any) -> BaseHTTPResponse:
    if file.stat().st_size > most:
        raise TooLarge("too_large", f"{file} is too large: the limit is {most // MIB} MiB.")
    with file.open("rb") as body:
        return client.send("POST", path, body, headers={"Content-Type": "application/octet-stream"}, **options)


def download(client: Client, path: str, file: Path, **query: Any) -> None:
    """To standard output for `-`. An existing file is never replaced, and an unfinished one is not kept."""
    response = client.send("GET", path, stream=True, **query)
    to_output = str(file) == "-"
    if to_output and sys.stdout.isatty():
        raise Problem("invalid", "A terminal might act on what is in it; name a file, or pipe it to a program.")
    try:
        with nullcontext(sys.stdout.buffer) if to_output else file.open("xb") as target:
            shutil.copyfileobj(response, target)
    except FileExistsError:
        raise Conflict("exists", f"{file} exists already; choose another name, or delete it.") from None
    except HTTPError:
        if not to_output:
            file.unlink()
        raise Problem("interrupted", "The server stopped before it had sent everything; try again.") from None
