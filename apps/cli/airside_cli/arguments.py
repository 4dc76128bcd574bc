"""Turning options into request bodies."""

import io
import re
import sys
from pathlib import Path
from typing import Any

from airside_protocol import limits
from airside_protocol.problems import Problem, TooLarge


def is_url(source: str) -> bool:
    """As git tells a remote from a path."""
    return bool(re.match(r"\w+://|[\w.-]+@[\w.-]+:", source))


def given(**options: Any) -> Any:
    """The options that were passed."""
    return {name: value for name, value in options.items() if value is not None}


def clearable(**options: str | None) -> Any:
    """The options that were passed, where an empty value clears the field."""
    return {name: value or None for name, value in given(**options).items()}


def listed(values: list[str] | None) -> list[str] | None:
    """A repeatable option, where an empty value gives the empty list."""
    return None if values is None else [value for value in values if value]


def pairs(values: list[str] | None, option: str) -> dict[str, str]:
    if any("=" not in value for value in values or []):
        raise Problem("invalid", f"Write {option} as NAME=VALUE.")
    return dict(value.split("=", 1) for value in values or [])


def read_text(path: Path, most: int = limits.BODY_BYTES) -> str:
    """A UTF-8 file, or standard input for `-`."""
    try:
        with io.TextIOWrapper(sys.stdin.buffer if str(path) == "-" else path.open("rb"), "utf-8-sig") as file:
            text = file.read(most + 1)
    except UnicodeDecodeError:
        raise Problem("not_utf8", f"{path} is not UTF-8 text; save it as UTF-8.") from None
    if not text.strip():  # as a failed command leaves it, and it would erase what is there
        raise Problem("empty_file", f"{'Standard input' if str(path) == '-' else path} is empty.")
    if len(text) > most:
        raise TooLarge("too_large", f"{path} is too long: the limit is {most // limits.MIB} MiB.")
    return text


def text_or_file(text: str | None, file: Path | None) -> str | None:
    if text is not None and file is not None:
        raise Problem("invalid", "Give the text or a file, not both.")
    return read_text(file) if file else text
