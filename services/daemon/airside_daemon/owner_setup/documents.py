"""Reads, searches and writes the CLIs' settings files: JSON with or without comments, TOML, YAML and `.env`."""

import io
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from dotenv import dotenv_values

_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.S)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")
_CREDENTIAL_FIELD = re.compile(r"(?i)(key|token|secret|password|authorization)$|^(access|refresh)$")
_SUFFIXES = (".json", ".jsonc", ".toml", ".yaml", ".yml", ".env")


class Spot(NamedTuple):
    """Where a value lies in its table or list."""

    holder: Any
    key: Any

    @property
    def value(self) -> Any:
        return self.holder[self.key]

    def put(self, value: Any) -> None:
        self.holder[self.key] = value


def children(value: Any) -> list[Spot]:
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [Spot(value, key) for key in keys]


def descendants(value: Any) -> Iterator[Spot]:
    for spot in children(value):
        yield spot
        yield from descendants(spot.value)


def texts(value: Any) -> list[str]:
    return [spot.value for spot in descendants([value]) if isinstance(spot.value, str)]


def is_document(name: str) -> bool:
    return name.endswith(_SUFFIXES)


class Document:
    def __init__(self, name: str, content: bytes) -> None:
        """Parse a file by the ending of its name, and as JSON if that tells nothing. Raises `ValueError`."""
        self.name = name
        self._content = content
        self._root = [self._parsed()]

    def _parsed(self) -> Any:
        return _parse(self.name, self._content.decode("utf-8-sig"))

    @property
    def data(self) -> Any:
        return self._root[0]

    def find(self, selectors: Iterable[str]) -> list[Spot]:
        """Return the spots that the selectors pick. The descriptors' schema explains their form."""
        found = []
        for selector in selectors:
            file, _, path = selector.rpartition(":")
            spots = [Spot(self._root, 0)] if file in ("", self.name) else []
            for step in filter(None, path.split(".")):
                spots = [child for spot in spots for child in children(spot.value) if step in ("*", child.key)]
            found += spots
        return found

    def tables(self, selectors: Iterable[str]) -> list[dict[str, Any]]:
        return [spot.value for spot in self.find(selectors) if isinstance(spot.value, dict)]

    def strings(self, selectors: Iterable[str]) -> list[str]:
        return [spot.value for spot in self.find(selectors) if isinstance(spot.value, str)]

    def remove(self, selectors: Iterable[str]) -> list[Any]:
        return [spot.holder.pop(spot.key) for spot in self.find(selectors) if isinstance(spot.holder, dict)]

    def content(self) -> bytes:
        """Return the file as it was if nothing has changed, and otherwise written anew without its comments."""
        return self._content if self.data == self._parsed() else _dump(self.name, self.data).encode()


def credentials_of(data: Any) -> set[str]:
    """Return the values of the fields that are named as credentials are."""
    fields = (spot for spot in descendants(data) if isinstance(spot.value, str))
    return {spot.value for spot in fields if _CREDENTIAL_FIELD.search(str(spot.key))}


def credentials_in(text: str) -> set[str]:
    """Return the credentials in a text that is JSON, or else the whole text as one."""
    try:
        data = json.loads(text)
    except ValueError:
        data = None
    return credentials_of(data) if isinstance(data, dict) else {text.strip()}


def _parse(name: str, text: str) -> Any:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    if name.endswith(".env"):
        return dict(dotenv_values(stream=io.StringIO(text), interpolate=False))
    if name.endswith((".yaml", ".yml")):
        import yaml  # like tomlkit, it is slow to import and seldom needed

        try:
            return yaml.safe_load(text)
        except yaml.YAMLError:
            raise ValueError("it is not YAML") from None  # the error would quote a line, which may be secret
    try:
        return json.loads(text)
    except ValueError:
        return json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)).strip() or "{}")


def _dump(name: str, data: Any) -> str:
    if name.endswith(".toml"):
        import tomlkit

        return tomlkit.dumps(data)
    if name.endswith(".env"):
        return "".join(f"{key}={json.dumps(value or '', ensure_ascii=False)}\n" for key, value in data.items())
    if name.endswith((".yaml", ".yml")):
        import yaml

        return yaml.safe_dump(data, sort_keys=False)
    return json.dumps(data, indent=2)
