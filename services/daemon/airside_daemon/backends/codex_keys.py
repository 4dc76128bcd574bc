"""Chooses the API key for Codex, whose `app-server` reads none from its environment."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path

IN_MEMORY = ["-c", 'cli_auth_credentials_store="ephemeral"']
"""Makes Codex keep a sign-in to its own process, and leave the saved one unread and unwritten."""


def api_key(env: Mapping[str, str]) -> str | None:
    """Return the key to sign in with. As in `codex exec`, only CODEX_API_KEY comes before a saved sign-in."""
    if key := env.get("CODEX_API_KEY", "").strip():
        return key
    key = env.get("OPENAI_API_KEY", "").strip()
    return key if key and not _has_sign_in(_codex_home(env)) else None


def _codex_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))


def _has_sign_in(folder: Path) -> bool:
    """A keyring cannot be looked into from here, so one that the settings name is taken to hold a sign-in."""
    try:
        settings = tomllib.loads((folder / "config.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        settings = {}
    if settings.get("cli_auth_credentials_store") in ("keyring", "auto"):
        return True
    try:
        saved = dict(json.loads((folder / "auth.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return False
    return any(value for name, value in saved.items() if name not in ("auth_mode", "last_refresh"))
