"""Apprise runs in a process of its own, where every connection can be checked and a hang can be ended."""

import asyncio
import contextlib
import os
import sys
from subprocess import DEVNULL, PIPE

import orjson

from airside_notifier.channels import Parcel, Undelivered

_INHERITED = ("PYTHONPATH", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")


async def send(parcel: Parcel) -> None:
    message = parcel.as_message()
    job = {
        "url": parcel.secret,
        "title": message["title"],
        "body": f"{message['body']}\n{message['url']}",
        "allowed": [str(network) for network in parcel.settings.outbound_allow],
    }
    # No proxy and no ~/.netrc: the one would hide the address, and the other would lend the operator's passwords.
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {"NETRC": os.devnull, "no_proxy": "*"}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "airside_notifier.apprise_process", stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env
    )
    try:
        refusal, _ = await process.communicate(orjson.dumps(job))
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise Undelivered(refusal.decode().strip() or "The service did not take the message.", final=bool(refusal))
