"""Decides which hosts a task may reach."""

import asyncio
import contextlib
import ipaddress
import re
import socket
import time
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

import psutil

# Link-local addresses and the clouds' other metadata services, which hand out the machine's credentials.
OFF_LIMITS = tuple(
    map(
        ipaddress.ip_network, ("169.254.0.0/16", "100.100.100.200/32", "168.63.129.16/32", "fe80::/10", "fd00:ec2::/32")
    )
)
_MODEL_PROVIDERS = (
    "api.anthropic.com", "console.anthropic.com", "platform.claude.com", "api.openai.com", "auth.openai.com",
    "chatgpt.com", "aiplatform.googleapis.com", "*-aiplatform.googleapis.com",
    "oauth2.googleapis.com", "generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "*.githubcopilot.com",
    "openrouter.ai", "api.deepseek.com", "api.x.ai", "api.moonshot.ai", "api.moonshot.cn", "api.kimi.com",
    "dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "opencode.ai", "models.dev",
)  # fmt: skip
_BEDROCK = re.compile(r"bedrock(-runtime)?\.[a-z]{2}(-[a-z]+)+-\d\.amazonaws\.com")
_DEFAULT_PORTS = {
    "http": 80, "ws": 80, "https": 443, "wss": 443, "socks5": 1080, "socks5h": 1080,
    "postgres": 5432, "postgresql": 5432, "mysql": 3306, "redis": 6379, "mongodb": 27017,
}  # fmt: skip
_HOST = r"(?P<host>\[[0-9a-fA-F:]+\]|[\w.-]+)"
_URL = re.compile(rf"(?P<scheme>\b[a-z][a-z0-9]{{1,15}})://(?:[^/\s\"']{{0,500}}@)?{_HOST}(?::(?P<port>\d{{1,5}}))?")
_HOST_AND_PORT = re.compile(rf"(?P<scheme>){_HOST}:(?P<port>\d{{1,5}})")
_ADDRESS_SETTING = re.compile(
    r"(?i)((?:url|host|registry|index|proxy|endpoint|mirror|links)[\w-]{0,30})[\"']?\s*[=:]\s*[\"'\[]*([^\"'\n]+)"
)
_PROXY_SETTING = re.compile(r"(?i)((https?|all)[-_])?proxy")
_RESOLVED_SECONDS = 300
LOOPBACK = ipaddress.IPv4Address("127.0.0.1")

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_resolved: dict[str, tuple[float, list[Address]]] = {}


class Endpoint(NamedTuple):
    host: str
    port: int


def endpoints_in(values: Iterable[str]) -> set[Endpoint]:
    """Find the URLs in these values, and the values that are a host with a port."""
    found = set()
    for value in values:
        for match in filter(None, (*_URL.finditer(value), _HOST_AND_PORT.fullmatch(value))):
            if 0 < (port := int(match["port"] or _DEFAULT_PORTS.get(match["scheme"], 0))) < 2**16:
                found.add(Endpoint(match["host"].strip("[]").lower(), port))
    return found


def addresses_in_settings(content: bytes) -> list[tuple[str, str]]:
    """Return the keys and values of a settings file whose keys say that they are addresses, such as `base_url`."""
    return _ADDRESS_SETTING.findall(content.decode(errors="replace"))


def machine_addresses() -> frozenset[Address]:
    families = (socket.AF_INET, socket.AF_INET6)
    found = (each.address for nic in psutil.net_if_addrs().values() for each in nic if each.family in families)
    return frozenset(ipaddress.ip_address(address.partition("%")[0]) for address in found)


def is_this_machine(address: Address) -> bool:
    return address.is_loopback or address.is_unspecified or address in machine_addresses()


def is_off_limits(address: Address) -> bool:
    return any(address in network for network in OFF_LIMITS)


async def resolve(host: str, seconds: float = 10) -> list[Address]:
    """Look a host up on this machine. A name that is unknown, or slow to come, has no addresses."""
    since, addresses = _resolved.get(host, (float("-inf"), []))
    if time.monotonic() - since > (_RESOLVED_SECONDS if addresses else 10):
        with contextlib.suppress(OSError, UnicodeError):
            lookup = asyncio.to_thread(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
            found = (ipaddress.ip_address(each[4][0]) for each in await asyncio.wait_for(lookup, seconds))
            addresses = [getattr(address, "ipv4_mapped", None) or address for address in found]
        _resolved[host] = time.monotonic(), addresses
    return addresses


@dataclass
class Reach:
    """What one task may reach. No task reaches this machine's own services, unless they are named or granted."""

    restricted: bool
    """Whether the rest of the network is closed too, but for the model's provider, registries and `hosts`."""
    hosts: set[str]
    """Names, or patterns such as `*.example.com`. It may grow while the task runs."""
    named: set[Endpoint]
    """What the task's settings name."""
    granted: set[Endpoint]
    """What the machine's owner lets every task reach."""

    @classmethod
    def of(cls, settings: Iterable[tuple[str, str]], granted: Iterable[str], allowed: Iterable[str] | None) -> Self:
        """A restricted task is not given the machine's proxy, which would take it anywhere. Ours passes it on."""
        named = (value for name, value in settings if allowed is None or not _PROXY_SETTING.fullmatch(name))
        return cls(allowed is not None, set(allowed or ()), endpoints_in(named), endpoints_in(granted))

    def lists(self, endpoint: Endpoint) -> bool:
        if not self.restricted or endpoint in self.named | self.granted:
            return True
        patterns = (*_MODEL_PROVIDERS, *self.hosts)
        return any(fnmatchcase(endpoint.host, each) for each in patterns) or bool(_BEDROCK.fullmatch(endpoint.host))

    def admits(self, endpoint: Endpoint, address: Address) -> bool:
        """Say whether a listed host may be reached at this address, since a name can lead anywhere."""
        if endpoint in self.granted:
            return True
        return not is_off_limits(address) and (endpoint in self.named or not is_this_machine(address))
