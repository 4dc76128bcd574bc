"""The variables that an agent is given, and its free ports."""

import contextlib
import os
import random
import socket
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

_CERTIFICATES = (
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
    "PIP_CERT", "CARGO_HTTP_CAINFO", "NPM_CONFIG_CAFILE",
)  # fmt: skip
_BASICS = {
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "COLORTERM", "TZ", "LANG", "LANGUAGE",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", *_CERTIFICATES,
    "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_FIND_LINKS", "UV_DEFAULT_INDEX",
    "UV_INDEX_URL", "UV_NATIVE_TLS", "NPM_CONFIG_REGISTRY", "GOPROXY", "GOSUMDB", "COREPACK_NPM_REGISTRY",
    "GOFLAGS", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOTOOLCHAIN", "UV_PYTHON", "RUSTUP_TOOLCHAIN",
    "JAVA_HOME", "GOROOT", "RUSTUP_HOME", "PYENV_ROOT", "PYENV_VERSION", "NVM_DIR", "VOLTA_HOME", "DEVELOPER_DIR",
}  # fmt: skip

PORTS_PER_TASK = 5
_PORTS = range(20_000, 32_000)  # below the range that the kernel hands out by itself
_reserved: set[int] = set()


def inherited(patterns: Iterable[str] = ()) -> dict[str, str]:
    wanted = ("LC_*", *patterns)
    return {
        name: value
        for name, value in os.environ.items()
        if name.upper() in _BASICS or any(fnmatchcase(name, pattern) for pattern in wanted)
    }


def certificates() -> tuple[Path, ...]:
    return tuple(Path(path) for name in _CERTIFICATES if (path := os.environ.get(name, "")).startswith("/"))


def reserve_ports() -> list[int]:
    """Ports that are free now, and that no other task of this daemon is given until they are released."""
    ports: list[int] = []
    for port in random.sample(_PORTS, 10 * PORTS_PER_TASK):
        if len(ports) < PORTS_PER_TASK and port not in _reserved:
            with contextlib.suppress(OSError), socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
                ports.append(port)
    _reserved.update(ports)
    return ports


def release_ports(ports: Iterable[int]) -> None:
    _reserved.difference_update(ports)
