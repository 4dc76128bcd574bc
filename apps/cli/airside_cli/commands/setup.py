"""Create the first owner and workspace on a server, and print a way in for that owner."""

import getpass

from airside_cli import output
from airside_cli.options import Json
from airside_protocol.problems import NotFound


def command(*, name: str | None = None, reset: str | None = None, json: Json = False) -> None:
    """Create the first owner and workspace if they are missing, and print a token for that owner.

    It needs the server's own settings, or the home of `airside up`. So it is also the way back in when locked out.

    Args:
        name: The owner's name. By default, the name of this account.
        reset: Instead, print a link with which the person who has this email sets a new password.
    """
    import asyncio
    import os

    from airside_chassis import settings

    if "AIRSIDE_DATABASE_URL" not in os.environ:
        from airside_cli.stack.state import Running

        os.environ.update(Running.load().settings)
    site = settings.read(settings.SiteSettings)
    secret = asyncio.run(_issue(name or getpass.getuser(), reset))
    if reset:
        url = f"{site.public_url}/reset-password#{secret}"
        output.result({"url": url}, json, url)
    else:
        sentence = f"The owner's token: {secret}\nSign in with `airside login URL --token`, then run `airside open`."
        output.result({"token": secret, "workspace": "main"}, json, sentence)


async def _issue(name: str, reset: str | None) -> str:
    from airside_chassis import direct
    from airside_store.accounts import tokens, users, workspaces

    async with direct.database() as db:
        if not reset:
            user_id = await workspaces.first_owner(db, name)
        elif user := await users.by_email(db, reset):
            user_id = user["id"]
        else:
            raise NotFound("user_not_found", f"Nobody has the email {reset}.")
        async with users.write(db) as tx:
            kind: tokens.Kind = "reset" if reset else "personal"
            secret, _ = await tokens.issue(
                tx, tokens.Rights(user_id), kind, "airside setup", tokens.DAY if reset else None
            )
            await users.record(tx, user_id, "account.reset_link_created" if reset else "token.created", by="operator")
    return secret
