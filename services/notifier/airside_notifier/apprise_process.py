"""Sends the one Apprise message on standard input. If it is refused for good, prints why."""

import json
import socket
import sys
from ipaddress import ip_network
from typing import Any

from airside_protocol.problems import Problem
from airside_store.notices import addresses, apprise_urls


def main() -> bool:
    job = json.load(sys.stdin.buffer)
    allowed = [ip_network(network) for network in job["allowed"]]
    refusals = set()

    def check_connections(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto"):
            connection, address = arguments
            if connection.family == socket.AF_UNIX or not addresses.is_allowed(address[0], allowed):
                refusals.add(addresses.REFUSAL)
                raise PermissionError(addresses.REFUSAL)

    sys.addaudithook(check_connections)
    try:
        service = apprise_urls.load(job["url"])
        from apprise import Apprise, NotifyFormat

        if Apprise(service, asset=service.asset).notify(job["body"], job["title"], body_format=NotifyFormat.TEXT):
            return True
    except Problem as problem:
        refusals.add(problem.detail)
    print(*refusals, end="")
    return False


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
