"""The owner's settings for package managers, reduced to the keys that are known to hold no credential."""

import configparser
import re
import tomllib
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from airside_daemon.masking import looks_secret
from airside_daemon.sandbox.network.reach import addresses_in_settings
from airside_daemon.sandbox.view import user_home

_NPM = (
    "registry", "@*:registry", "proxy", "https-proxy", "noproxy", "strict-ssl", "ca", "ca[[]]", "cafile", "fetch-*",
    "maxsockets", "network-concurrency", "prefer-offline", "offline", "audit", "fund", "update-notifier", "loglevel",
    "save-exact", "save-prefix", "package-lock", "lockfile-version", "legacy-peer-deps", "engine-strict", "before",
    "ignore-scripts", "min-release-age*", "minimum-release-age*", "node-linker", "shamefully-hoist", "*hoist-pattern*",
    "auto-install-peers", "strict-peer-dependencies", "disturl", "*mirror", "*_binary_site", "replace-registry-host",
)  # fmt: skip
_PIP = (
    "index-url", "extra-index-url", "index", "find-links", "no-index", "trusted-host", "proxy", "cert", "timeout",
    "default-timeout", "retries", "disable-pip-version-check", "require-virtualenv", "break-system-packages", "pre",
    "prefer-binary", "only-binary", "no-binary", "require-hashes", "uploaded-prior-to", "progress-bar",
)  # fmt: skip
_UV_ANYWHERE = (
    "index-url", "extra-index-url", "index-strategy", "find-links", "no-index", "exclude-newer*", "prerelease",
    "resolution", "no-build*", "no-binary*", "only-binary", "compile-bytecode", "allow-insecure-host",
)  # fmt: skip
_UV = (
    *_UV_ANYWHERE, *(f"pip/{key}" for key in _UV_ANYWHERE), "index/name", "index/url", "index/default",
    "index/explicit", "index/format", "native-tls", "system-certs", "offline", "python-preference", "python-downloads",
    "*-install-mirror", "concurrent-*", "http-proxy", "https-proxy", "no-proxy",
)  # fmt: skip
_CARGO = (
    "source/*", "registries/*/index", "registries/*/protocol", "registry/default", "net/retry", "net/offline",
    "net/git-fetch-with-cli", "http/proxy", "http/timeout", "http/cainfo", "http/check-revoke", "http/multiplexing",
    "build/*", "target/*/linker", "target/*/runner", "target/*/rustflags", "profile/*", "alias/*", "resolver/*",
)  # fmt: skip
_MISE = (
    "tools/*", "alias/*", "tool_alias/*", "plugins/*", "settings/experimental", "settings/*version_file*",
    "settings/*able_tools", "settings/*auto_install",
)  # fmt: skip

_ADDRESS = re.compile(r"""(?<=://)[^\s"']+""")
_PLAIN_HOST = re.compile(r"[\w.-]+(:\d+)?/")


def _without_credentials(value: str) -> str:
    """Take the user, the password, the query and any token in the path out of each address in a value."""

    def clean(found: re.Match[str]) -> str:
        address = found[0] if _PLAIN_HOST.match(found[0]) else found[0].rpartition("@")[2]
        host, *steps = re.split(r"[?#]", address)[0].split("/")
        return "/".join([host, *("removed" if looks_secret("", step) else step for step in steps)])

    return re.sub(r"^[^\s/]+:[^\s/]+@", "", _ADDRESS.sub(clean, value))  # pip's proxy needs no scheme


def _allows(keys: Sequence[str], key: str) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in keys)


def _npmrc(text: str) -> str:
    settings = (line.partition("=") for line in text.splitlines())
    kept = [(key.strip(), value.strip()) for key, _, value in settings if re.fullmatch(r"\s*[\w@][^/]*", key)]
    return "".join(f"{key}={_without_credentials(value)}\n" for key, value in kept if _allows(_NPM, key))


def _pip_conf(text: str) -> str:
    parser, lines = configparser.RawConfigParser(strict=False), []
    parser.read_string(text)
    for section in parser.sections():
        lines.append(f"[{section}]\n")
        for key, value in parser.items(section):
            if _allows(_PIP, key.replace("_", "-").removeprefix("--")):
                lines.append(f"{key} = {_without_credentials(' '.join(value.split()))}\n")
    return "".join(lines)


def _toml(keys: Sequence[str]) -> Callable[[str], str]:
    def kept(value: Any, path: str) -> Any:
        """Return what may be copied of a value, or None."""
        if isinstance(value, dict):
            inner = {key: kept(item, f"{path}/{key}") for key, item in value.items() if not key.endswith("env")}
            return {key: item for key, item in inner.items() if item is not None} or None
        if isinstance(value, list):
            return [item for item in (kept(item, path) for item in value) if item is not None] or None
        if not _allows(keys, path[1:]) or (path.count("/") > 2 and looks_secret(path.rpartition("/")[2], "")):
            return None
        return _without_credentials(value) if isinstance(value, str) else value

    def reduce(text: str) -> str:
        import tomlkit  # slow to import, and seldom needed

        return tomlkit.dumps(kept(tomllib.loads(text), "") or {})

    return reduce


FILTERS: dict[str, Callable[[str], str]] = {
    ".npmrc": _npmrc,
    ".config/pip/pip.conf": _pip_conf,
    ".pip/pip.conf": _pip_conf,
    ".config/uv/uv.toml": _toml(_UV),
    ".cargo/config.toml": _toml(_CARGO),
    ".config/mise/config.toml": _toml(_MISE),
}
"""By the file's path under the home."""


@lru_cache(maxsize=len(FILTERS))
def harmless(name: str, content: bytes) -> bytes:
    """Return what a session may have of a file. Of one that cannot be parsed, that is nothing."""
    try:
        return FILTERS[name](content.decode("utf-8-sig", errors="replace")).encode()
    except (ValueError, configparser.Error):
        return b""


def addresses() -> list[tuple[str, str]]:
    """Return the indexes and proxies that the owner's own files name. A session's copies are the agent's to change."""
    files = {name: file for name in FILTERS if (file := user_home() / name).is_file()}
    return [pair for name, file in files.items() for pair in addresses_in_settings(harmless(name, file.read_bytes()))]
