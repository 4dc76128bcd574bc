"""Keeps a setup's secrets out of what it leaves for agents."""

import base64
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from airside_daemon import disk
from airside_daemon.processes import run
from airside_daemon.worktrees.git import listed
from airside_protocol.failures import AttemptFailed

_SHORTEST = 8
_MOST_FILES = 50


def spellings(value: str) -> list[str]:
    """Return the forms in which a tool may write the value down, or a line or a URL's password in it."""
    parts = {line.strip() for line in value.splitlines() if not line.startswith("-----")}
    if "://" in value and "@" in value and "[" not in value:
        parts.add(unquote(urlsplit(value).password or urlsplit(value).username or ""))
    parts = {part for part in parts if len(part) >= _SHORTEST}
    return [form for part in parts for form in (part, quote(part, safe=""), base64.b64encode(part.encode()).decode())]


async def not_in_source(secrets: dict[str, str], worktree: Path) -> dict[str, list[str]]:
    """Return each variable's spellings, but for those that the repository itself holds, as it may a host's name."""
    source = [path for path in worktree.iterdir() if path.name != ".git" and not path.is_symlink()]
    hidden: dict[str, list[str]] = {}
    for name, value in secrets.items():
        for form in set(spellings(value)):
            if not (source and await disk.files_holding([form], *source)):
                hidden.setdefault(name, []).append(form)
    return hidden


async def remove_files_holding(hidden: dict[str, list[str]], root: Path) -> list[str]:
    """Delete each file under `root` that holds a secret. Returns sentences that name them."""
    notes = []
    if hidden:
        await run(["chmod", "-R", "u+rwX", str(root)], env={"PATH": "/usr/bin:/bin"})  # so that none is passed over
    for name, forms in hidden.items():
        files = await disk.files_holding(forms, root)
        if len(files) > _MOST_FILES:
            raise AttemptFailed(
                "setup_failed",
                f"The value of {name} is in {len(files):,} files that the setup made, where agents would read it. "
                "If it is no secret, set it in the setup command instead.",
            )
        for file in files:
            file.unlink()
        if files:
            notes.append(f"The setup wrote {name} into {listed([file.name for file in files])}, so agents get no copy.")
    return notes
