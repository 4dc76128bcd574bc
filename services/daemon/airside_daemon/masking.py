"""Masks known secrets and common token shapes before text leaves the machine."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

from airside_protocol.wire import Message

M = TypeVar("M", bound=Message)

MASK = "[masked]"
_SHORTEST_SECRET = 8
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|AUTH|AUTHORIZATION|COOKIE)(_|$)", re.I)
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\w[\w+=-]{15,}")
_IDENTIFIERS = {"kind", "type", "status", "code", "outcome", "signal", "key", "repo_id", "resume_id"}

# Each starts with a literal, which the regex engine finds quickly, and has no nested repetition.
_SHAPES = [
    ("air_", r"(?=[\w-]{0,60}[A-Z0-9])[\w-]{32,}"),
    ("sk-", r"(?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}"),
    ("sk_live_", r"[A-Za-z0-9]{16,}"),
    ("gh", r"[pousr]_[A-Za-z0-9]{30,}"),
    ("github_pat_", r"\w{30,}"),
    ("glpat-", r"[\w-]{20,}"),
    ("xox", r"[abeprs]-[\w-]{10,}"),
    ("lin_api_", r"\w{30,}"),
    ("npm_", r"[A-Za-z0-9]{36,}"),
    ("pypi-", r"AgE[\w-]{40,}"),
    ("hf_", r"[A-Za-z0-9]{30,}"),
    ("AKIA", r"[A-Z0-9]{16}\b"),
    ("ASIA", r"[A-Z0-9]{16}\b"),
    ("AIza", r"[\w-]{35}"),
    ("eyJ", r"(?<![_-]eyJ)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
]
_LABELS = [
    ("Bearer ", "", r"(?=[\w.~+/=-]{0,60}\d)[\w.~+/=-]{20,}"),
    ("://", r"[^\s/:@]{0,200}:", r"[^\s/@]{1,500}(?=@)"),
    ("-----BEGIN ", "[A-Z ]{0,20}PRIVATE KEY-----", r"(?:[\w\s+/=\\:,]|-(?!----)){32,}+"),
]
_RULES = [(prefix, re.compile(rf"{prefix}(?<![A-Za-z0-9]{prefix}){rest}"), MASK) for prefix, rest in _SHAPES]
_RULES += [(prefix, re.compile(f"({prefix}{label}){secret}"), rf"\1{MASK}") for prefix, label, secret in _LABELS]
# In a short text, one search for any prefix is quicker than a search for each.
_ANY_PREFIX = re.compile("|".join(prefix for prefix, _, _ in _RULES))
_SHORT_CHARACTERS = 200


def could_be_secret(value: str) -> bool:
    return len(value) >= _SHORTEST_SECRET


def looks_secret(name: str, value: str) -> bool:
    """Tell whether a setting is a credential, by its name or because its value is a long word with digits."""
    return bool(_SECRET_NAME.search(name.replace("-", "_")) or _TOKEN.fullmatch(value))


class Masker:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        """Also masks it as JSON, a URL or base64 would spell it. Masking a short value would garble ordinary text."""
        if could_be_secret(secret):
            raw = secret.encode(errors="replace")
            spellings = {secret, json.dumps(secret)[1:-1], quote(raw, safe=""), base64.b64encode(raw).decode()}
            self._secrets = sorted({*self._secrets, *spellings}, key=len, reverse=True)

    def add_env(self, env: Mapping[str, str]) -> None:
        for name, value in env.items():
            if _SECRET_NAME.search(name):
                self.add(value)

    def text(self, text: str) -> str:
        if len(text) < _SHORTEST_SECRET:
            return text
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        if len(text) < _SHORT_CHARACTERS and not _ANY_PREFIX.search(text):
            return text
        for prefix, pattern, replacement in _RULES:
            if prefix in text:
                text = pattern.sub(replacement, text)
        return text

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Message):
            return self.report(value)
        if isinstance(value, dict):
            return {self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        return value

    def report(self, report: M) -> M:
        masked = {name: self.value(value) for name, value in report if value and name not in _IDENTIFIERS}
        return report.model_copy(update=masked)
