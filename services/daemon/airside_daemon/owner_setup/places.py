"""Where a CLI's files lie on the machine, and where they lie in a session's home."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from airside_daemon.descriptors.schema import Descriptor
from airside_daemon.sandbox.view import user_home

XDG_FOLDERS = {"XDG_CONFIG_HOME": ".config", "XDG_DATA_HOME": ".local/share"}
_MOVED = Path(".moved")


class Places:
    """Only the daemon's variables and the descriptor move files: the server must not be able to uncover a folder."""

    def __init__(self, descriptor: Descriptor) -> None:
        self.home = user_home()
        given = {**descriptor.env, **os.environ}
        moves = {name: paths for name, paths in descriptor.setup.moves.items() if given.get(name)}
        self.moved = {name: Path(given[name]).expanduser().absolute() for name in moves}
        """The real folder that each moving variable names."""
        self.variables = {name: _MOVED / name for name in moves}
        """The folder in the session's home that each of them names there."""
        self._roots = [
            (Path(usual), self.moved[name] / inner, self.variables[name] / inner)
            for name, paths in moves.items()
            for usual, inner in paths.items()
        ]
        self._roots += [
            (Path(usual), Path(given[name]), Path(usual))
            for name, usual in XDG_FOLDERS.items()
            if given.get(name, "").startswith("/")
        ]
        self._roots.append((Path(), self.home, Path()))

    def locate(self, name: str) -> tuple[Path, Path]:
        """Return the real path and the path in the session's home, for a path as a descriptor gives it."""
        usual, real, inner = next(root for root in self._roots if Path(name).is_relative_to(root[0]))
        rest = Path(name).relative_to(usual)
        return real / rest, inner / rest

    def real(self, name: str) -> Path:
        return self.locate(name)[0]

    def inner(self, name: str) -> Path:
        return self.locate(name)[1]

    def in_session(self, path: Path) -> Path | None:
        """Return where the CLI would look for a real path in the session's home, if it would look there."""
        inside = (inner / path.relative_to(real) for _, real, inner in self._roots if path.is_relative_to(real))
        return next(inside, None)

    def matching(self, patterns: Iterable[str]) -> Iterator[Path]:
        """Yield the real paths that exist. Only the last part of a pattern may have wildcards."""
        for pattern in patterns:
            yield from matches(self.real(pattern))


def matches(pattern: Path) -> list[Path]:
    if any(wildcard in pattern.name for wildcard in "*?["):
        return sorted(pattern.parent.glob(pattern.name))
    return [pattern] if os.path.exists(pattern) else []  # noqa: PTH110 (it never raises)


def spoken(path: Path) -> str:
    """Write a path as its owner would."""
    return str(Path("~", path.relative_to(user_home()))) if path.is_relative_to(user_home()) else str(path)
