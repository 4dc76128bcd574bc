"""Ports: free ones for the servers, and a clear refusal when the one asked for cannot be had."""

import errno
import random
import socket

from airside_protocol.problems import Problem

LOOPBACK = "127.0.0.1"
# Below the range that outgoing connections draw from, so that none takes the port while its server restarts.
_PRIVATE = range(15000, 32000)
_handed_out: set[int] = set()


def _try_bind(host: str, port: int) -> None:
    socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()


def free_port() -> int:
    for port in random.SystemRandom().sample(_PRIVATE, 500):
        if port not in _handed_out:
            try:
                _try_bind(LOOPBACK, port)
            except OSError:
                continue
            _handed_out.add(port)
            return port
    raise Problem("port_taken", f"No port is free between {_PRIVATE.start} and {_PRIVATE.stop}.")


def require_free(host: str, port: int) -> None:
    if not 0 < port < 65536:
        raise Problem("invalid", f"{port} is not a port: give --port a number from 1 to 65535.")
    try:
        _try_bind(host, port)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Problem("port_taken", f"Port {port} is taken by another program: choose one with --port.") from None
        cause = str(error.strerror).split(" (while")[0]
        raise Problem("invalid", f"Cannot listen on {host}:{port} ({cause}): check --host and --port.") from None
    _handed_out.add(port)


def local_url(host: str, port: int) -> str:
    """How this machine reaches a server that listens on `host`."""
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def public_url(host: str, port: int) -> str:
    return f"http://{socket.gethostname()}:{port}" if host in ("0.0.0.0", "::") else local_url(host, port)
