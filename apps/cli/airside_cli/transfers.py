"""Sending a file to the server, and saving one from it, a piece at a time."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from urllib3 import BaseHTTPResponse
from urllib3.exceptions import HTTPError

from airside_client import Client
from airside_protocol.limits import ATTACHMENT_BYTES, MIB
from airside_protocol.problems import Conflict, Problem, TooLarge


def upload(client: Client, path: str, file: Path, most: int, **options: Any) -> BaseHTTPResponse:
    if file.stat().st_size > most:
        raise TooLarge("too_large", f"{file} is too large: the limit is {most // MIB} MiB.")
    with file.open("rb") as body:
        return client.send("POST", path, body, headers={"Content-Type": "application/octet-stream"}, **options)


@contextmanager
def attached(client: Client, files: Sequence[Path] | None, issue: str | None = None) -> Iterator[list[Any]]:
    """Upload files and give their attachments. If one fails, or what they were meant for does, none is kept."""
    attachments = []
    try:
        for file in files or ():
            response = upload(client, "attachments", file, ATTACHMENT_BYTES, name=file.name, issue=issue)
            attachments.append(response.json())
        yield attachments
    except (Problem, OSError) as error:
        if not (isinstance(error, Problem) and error.status >= 500):  # or else the request may have been carried out
            for attachment in attachments:
                with suppress(Problem):
                    client.send("DELETE", f"attachments/{attachment['id']}")
        raise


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
