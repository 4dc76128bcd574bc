"""Create the first owner and workspace on a server, and print a way in for that owner."""

import getpass

from airside_cli import output
from airside_cli.output import Json


def command(*, name: str | None = None, json: Json = False) -> None:
    """Create the first owner and workspace if they are missing, and print a token for that owner.

    It needs the server's own settings, so it is also the way back in for an operator who is locked out.

    Args:
        name: The owner's name. By default, the name of this account.
    """
    import asyncio

    token = asyncio.run(_owner_token(name or getpass.getuser()))
    sentence = f"The owner's token: {token}\nSign in with `airside login URL`, then run `airside open`."
    output.result({"token": token, "workspace": "main"}, json, sentence)


async def _owner_token(name: str) -> str:
    from airside_chassis import settings
    from airside_store.accounts import tokens, workspaces
    from airside_store.database import Database, open_pool
    from airside_store.vault import Vault

    async def unheard(subject: str, payload: bytes) -> None:
        """The services find new events by their timers."""

    chosen = settings.read(settings.StoreSettings)
    async with await open_pool(chosen.database_url.get_secret_value(), 1) as pool:
        db = Database(pool, unheard, Vault(chosen.secret_key.get_secret_value()), chosen.clocks)
        token, _ = await tokens.issue(db, await workspaces.first_owner(db, name), "personal", "airside setup")
    return token
