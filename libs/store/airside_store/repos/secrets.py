"""The variables that only a repository's setup sees. They are stored encrypted, and only their names are shown."""

import re

from airside_protocol.problems import Problem
from airside_store import queries
from airside_store.database import Transaction

sql = queries.load(__file__)


async def merge(tx: Transaction, repo_id: str, member_id: str, changes: dict[str, str | None]) -> None:
    """Set a member's variables by name, and remove those that are None. The caller has locked the repository."""
    for name, value in changes.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or "\0" in (value or ""):
            raise Problem("invalid", f"'{name}' is not a valid environment variable.")
    stored = await sql.stored(tx, repo_id=repo_id, member_id=member_id)
    # Secrets that were sealed with a key that is lost can still be replaced, all at once.
    kept = tx.db.vault.open(stored["sealed"]) if stored and set(stored["names"]) - changes.keys() else {}
    values = {name: value for name, value in (kept | changes).items() if value is not None}
    if values:
        await sql.save(tx, repo_id=repo_id, member_id=member_id, names=sorted(values), sealed=tx.db.vault.seal(values))
    else:
        await sql.forget(tx, repo_id=repo_id, member_id=member_id)
