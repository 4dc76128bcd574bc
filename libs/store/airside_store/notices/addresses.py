"""Where the server may connect on a member's word: public addresses, and the networks that the operator allows."""

import contextlib
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

from airside_protocol.problems import Problem

Networks = Sequence[IPv4Network | IPv6Network]

REFUSAL = "The address is loopback, private or link-local; the operator can allow it in AIRSIDE_OUTBOUND_ALLOW."

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")  # which older Pythons take for global


def is_allowed(host: str, allowed: Networks) -> bool:
    """An IPv6 address that wraps an IPv4 one is judged as that one."""
    address = ip_address(host)
    if isinstance(address, IPv6Address):
        wrapped = IPv4Address(address.packed[12:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
        address = wrapped or address
    if any(address in network for network in allowed):
        return True
    unicast = address in _GLOBAL_UNICAST if address.version == 6 else address not in _PROTOCOL_ASSIGNMENTS
    return unicast and address.is_global and not address.is_multicast


def check_connection(host: str, allowed: Networks) -> None:
    """Call with the very address that is about to be connected to, since a name can resolve anew at any time."""
    if not is_allowed(host, allowed):
        raise PermissionError(REFUSAL)


def check_url(url: str, allowed: Networks) -> None:
    """Refuses early what could never be sent. A name is judged when it is resolved."""
    host = None
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url:
            host = parts.hostname
    if not host:
        raise Problem("invalid", "The URL must start with https:// or http://, and name a host and a valid port.")
    with contextlib.suppress(ValueError):
        if not is_allowed(host, allowed):
            raise Problem("address_refused", REFUSAL)
