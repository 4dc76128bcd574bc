"""The names on an allow-list: hosts, addresses, and patterns such as `*.example.com`."""

import contextlib
import ipaddress
import re

from airside_protocol.problems import Problem

_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
_NAME = re.compile(rf"(?:\*\.{_LABEL}\.)?(?:{_LABEL}\.)*(?!\d+$|0x[0-9a-f]*$){_LABEL}")
_LONGEST = 253


def clean(text: str) -> str:
    """Return a host as it is stored and matched, or say what is wrong with it."""
    host = text.strip().lower().removesuffix(".")
    address = None
    with contextlib.suppress(ValueError):
        address = ipaddress.ip_address(host.removeprefix("[").removesuffix("]"))
        address = getattr(address, "ipv4_mapped", None) or address
    is_local = address and (address.is_loopback or address.is_link_local or address.is_unspecified)
    if is_local or host.rpartition(".")[2] == "localhost":
        raise Problem("invalid", f"{host} is on the machine itself, so only its owner can grant it, to her daemon.")
    if address and "%" not in host:
        return str(address)
    with contextlib.suppress(UnicodeError):
        host = host.encode("idna").decode()
    if len(host) > _LONGEST or not _NAME.fullmatch(host):
        examples = "Write one like docs.example.com or *.example.com, with no scheme, port or path."
        raise Problem("invalid", f"{text[:100]!r} is not a host. {examples}")
    return host


def covers(allowed: list[str], host: str) -> bool:
    """Tell whether one of these names or patterns stands for the host."""
    return any(host == each or (each.startswith("*.") and host.endswith(each[1:])) for each in allowed)
