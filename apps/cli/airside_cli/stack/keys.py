"""Where a server keeps its encryption key, and the note of a new key for as long as a change is unfinished."""

import os
from pathlib import Path

from airside_cli.stack.state import folder
from airside_protocol.problems import Conflict

KEY_FILE = "airside_secret_key"
_NEXT_KEY_FILE = "next_secret_key"


def shared_key_file() -> Path | None:
    """Return the key's file in AIRSIDE_SECRETS_DIR, as Compose has one."""
    secrets = os.environ.get("AIRSIDE_SECRETS_DIR")
    return Path(secrets, KEY_FILE) if secrets and Path(secrets, KEY_FILE).exists() else None


def next_key_file(secrets: Path | None = None) -> Path:
    """Return where the new key waits: in a folder of secrets, or else in the home."""
    return (secrets or folder()) / _NEXT_KEY_FILE


def require_settled(secrets: Path | None = None) -> None:
    """Refuse to go on while it is unknown which of two keys the database is encrypted with."""
    if next_key_file(secrets).exists():
        raise Conflict("key_change_unfinished", "A change of key was cut short: finish it with `airside key change`.")
