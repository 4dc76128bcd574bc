"""Prepare a server whose services run apart, as under Compose or Helm."""

import getpass
from pathlib import Path

from cyclopts import App

from airside_cli import output
from airside_cli.options import Json
from airside_protocol.problems import Problem

command = App(name="bootstrap", help=__doc__)


def _share(path: Path, text: str) -> None:
    """Readable by other containers' users. What keeps it secret is which containers get the volume."""
    from airside_chassis.home import write_private

    write_private(path, text)
    path.chmod(0o644)


@command.command
def secrets(folder: Path, /, *, nats: str, redis: str, json: Json = False) -> None:
    """Generate the secrets that are missing from a folder, which services then read as AIRSIDE_SECRETS_DIR.

    Args:
        nats: NATS's host and port.
        redis: Redis's host and port.
    """
    from secrets import token_hex

    from airside_chassis.home import write_private
    from airside_chassis.nats_auth import SERVICE_USER
    from airside_cli.stack import keys

    def kept(name: str) -> str:
        if not (folder / name).exists():
            _share(folder / name, token_hex(32))
        return (folder / name).read_text(encoding="utf-8").strip()

    keys.require_settled(folder)
    kept(keys.KEY_FILE)
    write_private(folder / "pgpass", f"*:*:*:*:{kept('postgres_password')}\n")
    _share(folder / "airside_nats_url", f"nats://{SERVICE_USER}:{kept('nats_password')}@{nats}")
    _share(folder / "airside_redis_url", f"redis://:{kept('redis_password')}@{redis}/0")
    _share(folder / "redis.conf", f"requirepass {kept('redis_password')}\n")
    output.result({"path": str(folder)}, json, f"The secrets are in {folder}.")


@command.command
def nats(file: Path, /, *, listen: str, websocket_listen: str, json: Json = False) -> None:
    """Write the configuration of a NATS server that fits AIRSIDE_SECRET_KEY and the password in AIRSIDE_NATS_URL.

    Args:
        listen: The address for services, such as 0.0.0.0:4222.
        websocket_listen: The address to which the api relays daemons, such as 0.0.0.0:8080.
    """
    from urllib.parse import urlsplit

    from airside_chassis import settings
    from airside_chassis.nats_auth import SERVICE_USER, server_config

    chosen = settings.read(settings.NatsSettings)
    url = urlsplit(chosen.nats_url.get_secret_value().split(",")[0])
    if url.username != SERVICE_USER or not url.password:
        raise Problem("bad_setting", f"AIRSIDE_NATS_URL must look like nats://{SERVICE_USER}:PASSWORD@HOST:4222.")
    _share(file, server_config(chosen.secret_key.get_secret_value(), url.password, listen, websocket_listen))
    output.result({"path": str(file)}, json, f"Wrote {file}.")


@command.command
def enrolment(file: Path, /, *, owner: str | None = None, json: Json = False) -> None:
    """Unless the file exists, put an enrolment token for shared machines of the first workspace in it.

    Args:
        owner: The first owner's name, if there is none yet. By default, the name of this account.
    """
    import asyncio

    if not file.exists():
        _share(file, asyncio.run(_enrol(owner or getpass.getuser())))
    output.result({"path": str(file)}, json, f"The enrolment token is in {file}.")


async def _enrol(owner: str) -> str:
    from airside_chassis import direct
    from airside_store.machines import first_pool

    async with direct.database() as db:
        return await first_pool.enrol(db, owner)
