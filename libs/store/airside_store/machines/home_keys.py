"""The keys with which machines encrypt what their sessions keep between tasks. A machine never writes its key down."""

import contextlib

from cryptography.fernet import Fernet

from airside_protocol.problems import NotFound, Unauthenticated
from airside_protocol.resources.machines import HomeKey
from airside_store import queries
from airside_store.database import Caller, Database
from airside_store.machines import registry
from airside_store.vault import Unreadable

sql = queries.load(__file__)


async def for_machine(db: Database, token: str, home_id: str) -> HomeKey:
    """Return the key of the home in which this machine holds, or last held, a lease."""
    machine = await registry.by_token(db, token)
    if machine is None:
        raise Unauthenticated("invalid_token", "This machine's token is unknown or revoked.")
    if machine["home_id"] != home_id:
        raise NotFound("home_not_found", "This machine has not connected from this home yet.")
    return await _key(db.system(machine["workspace_id"]), home_id)


async def for_member(caller: Caller, home_id: str) -> HomeKey:
    """Return the key of a home with the member's own machine or a shared one, for a takeover there."""
    if not await sql.may_use(caller, home_id=home_id):
        raise NotFound("home_not_found", "No machine of yours, and no shared one, runs in this Airside home.")
    return await _key(caller, home_id)


async def _key(caller: Caller, home_id: str) -> HomeKey:
    """A key is made when it is first asked for, and again if the server's own key was lost."""
    vault, unreadable = caller.db.vault, None
    while True:
        sealed = vault.seal(Fernet.generate_key().decode())
        kept = await sql.keep(caller, home_id=home_id, sealed=sealed, unreadable=unreadable)
        with contextlib.suppress(Unreadable):
            return {"key": vault.open(kept["sealed"]), "workspace": kept["slug"]}
        unreadable = kept["sealed"]
