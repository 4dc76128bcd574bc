"""Masks known secrets and common token shapes before text leaves the machine."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar
from urllib.parse import quote

from airside_daemon import secret_values
from airside_protocol.briefs import AgentBrief
from airside_protocol.wire import Message

M = TypeVar("M", bound=Message)

MASK = "[masked]"
_SHORTEST_SECRET = 8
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
    return bool(secret_values.SECRET_NAME.search(name.replace("-", "_")) or _TOKEN.fullmatch(value))


def _spellings(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    escaped = (json.dumps(secret, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False))
    return {secret, *escaped, quote(raw, safe=""), base64.b64encode(raw).decode()}


class Masker:
    def __init__(self, secrets: Iterable[str] = (), *, tokens: Iterable[str] = ()) -> None:
        """`tokens` are masked too, but are worth nothing in a file: they end with the attempt, or reach no agent."""
        self._secrets: list[str] = []
        self._words: set[str] = set()
        """Short secrets, which are masked only where they are no part of a longer word."""
        self._any_word: re.Pattern[str] | None = None
        self._tokens = {spelling for token in tokens if could_be_secret(token) for spelling in _spellings(token)}
        self.add_spelled(self._tokens)
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        """Also masks it as JSON, a URL or base64 would spell it. Masking a short value would garble ordinary text."""
        if could_be_secret(secret):
            self.add_word(secret)

    def add_word(self, secret: str) -> None:
        """Mask a value that is known to be secret, however short it is."""
        self.add_spelled(_spellings(secret))

    def add_spelled(self, spellings: Iterable[str]) -> None:
        every = {*self._secrets, *self._words, *spellings}
        self._secrets = sorted(filter(could_be_secret, every), key=len, reverse=True)
        if (words := every.difference(self._secrets)) != self._words:
            choice = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
            # In JSON, a line starts after the letter of an escape.
            self._words, self._any_word = words, re.compile(rf"(?:(?<![^\W_])|(?<=\\[nrt]))(?:{choice})(?![^\W_])")

    def add_env(self, env: Mapping[str, str]) -> None:
        """Mask those of a process's variables that have a secret's name."""
        for name, value in env.items():
            if secret_values.SECRET_NAME.search(name):
                self.add(value)

    def add_entered(self, variables: Mapping[str, str]) -> None:
        """Mask values that a member entered, whatever their names."""
        for name, value in variables.items():
            for secret in secret_values.of_variable(name, value):
                self.add_word(secret)

    def add_env_file(self, variables: Mapping[str, str]) -> None:
        for name, value in variables.items():
            for secret in secret_values.of_env_file(name, value):
                self.add_word(secret)

    def lasting_secrets(self) -> list[str]:
        """Return every spelling of the secrets that outlive the attempt."""
        return [secret for secret in (*self._secrets, *self._words) if secret not in self._tokens]

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        if self._any_word and any(word in text for word in self._words):
            text = self._any_word.sub(MASK, text)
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


def masker_for(agent: AgentBrief | None, *tokens: str) -> Masker:
    """Return a masker for every value that was entered in the agent's variables and MCP servers."""
    masker = Masker(tokens=tokens)
    if agent:
        masker.add_entered(agent.env)
        for server in agent.mcp_servers.values():
            masker.add_entered(server.env)
            masker.add_entered({name: re.sub(r"^[A-Z][a-z]+ ", "", value) for name, value in server.headers.items()})
            for secret in secret_values.of_arguments([server.url or "", *server.args]):
                masker.add_word(secret)
    return masker
