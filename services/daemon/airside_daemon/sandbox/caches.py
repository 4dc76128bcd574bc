"""The package and build caches: where the machine's owner has them, and where a sandbox expects them."""

import os
from pathlib import Path

from airside_chassis.home import home as airside_home
from airside_daemon.sandbox.confinement import home_as_seen
from airside_daemon.sandbox.session_home import clear_way
from airside_daemon.sandbox.view import user_home

GO_BUILD = ".cache/go-build"
_PNPM_STORE = ".pnpm/store"

# Each cache's place in a session's home, with where else the owner may have it. The first that exists is hers.
# Only the folders that hold packages are named: their neighbours hold logs and credentials.
_CACHES = {
    ".npm/_cacache": ("$npm_config_cache/_cacache", "$NPM_CONFIG_CACHE/_cacache"),
    ".npm/_npx": ("$npm_config_cache/_npx", "$NPM_CONFIG_CACHE/_npx"),
    _PNPM_STORE: ("$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store", "~/.local/share/pnpm/store"),
    ".pnpm/.tools": ("$PNPM_HOME/.tools", "$XDG_DATA_HOME/pnpm/.tools", "~/.local/share/pnpm/.tools"),
    ".cache/pnpm": ("$XDG_CACHE_HOME/pnpm",),
    ".cache/yarn": ("$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"),
    ".yarn/berry/cache": ("$YARN_GLOBAL_FOLDER/cache", "$XDG_DATA_HOME/yarn/berry/cache"),
    ".cache/node/corepack": ("$COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"),
    ".bun/install/cache": ("$BUN_INSTALL_CACHE_DIR",),
    ".cache/pip": ("$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"),
    ".cache/uv": ("$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"),
    ".local/share/uv/python": (),
    "go/pkg/mod": ("$GOMODCACHE", "$GOPATH/pkg/mod"),
    GO_BUILD: ("$GOCACHE", "$XDG_CACHE_HOME/go-build"),
    ".cargo/registry": ("$CARGO_HOME/registry",),
    ".cargo/git": ("$CARGO_HOME/git",),
    ".m2/repository": (),
    ".gradle/caches": ("$GRADLE_USER_HOME/caches",),
    ".gradle/wrapper": ("$GRADLE_USER_HOME/wrapper",),
    ".cache/ms-playwright": ("$PLAYWRIGHT_BROWSERS_PATH", "$XDG_CACHE_HOME/ms-playwright"),
}  # fmt: skip
PLACES = (*_CACHES, "Library/Caches")


def of_owner() -> dict[str, Path]:
    """Find the caches that the machine's owner has, by their place in a session's home."""
    found = {}
    for place, others in _CACHES.items():
        paths = (Path(os.path.expandvars(other)).expanduser() for other in (*others, f"~/{place}"))
        if path := next((path for path in paths if _is_cache(path)), None):
            found[place] = path.resolve()
    return found


def _is_cache(path: Path) -> bool:
    """A variable that names a whole home must not uncover it."""
    homes = (user_home().resolve(), airside_home())
    return path.is_absolute() and path.is_dir() and not any(each.is_relative_to(path.resolve()) for each in homes)


def direct_tools(session_home: Path) -> dict[str, str]:
    """Tell the tools that link files out of a cache that it is another mount. Returns variables for the sandbox.

    Left to itself, pnpm would move its store into the worktree. Before version 11 it reads a file, later a variable.
    """
    if home_as_seen(session_home) == session_home:
        return {}
    store = user_home() / _PNPM_STORE
    if not (settings := clear_way(session_home, ".config/pnpm/rc")).exists():
        settings.write_text(f"store-dir={store}\n")
    return {"PNPM_HOME": str(store.parent), "pnpm_config_store_dir": str(store), "UV_LINK_MODE": "copy"}
