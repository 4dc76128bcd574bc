"""PostgreSQL, NATS and Valkey: installed at pinned versions and started, unless a setting names one elsewhere."""

import asyncio
import os
import shutil
import sys
import sysconfig
from collections.abc import Awaitable, Callable
from pathlib import Path

from airside_chassis import conda
from airside_chassis.home import write_private
from airside_cli.stack import postgres
from airside_cli.stack.children import Child, Children
from airside_cli.stack.ports import LOOPBACK, free_port
from airside_cli.stack.state import Secrets, folder
from airside_protocol.problems import Problem

PACKAGES = {"postgres": ["postgresql ==18.6"], "redis": ["valkey-server ==9.1.0"]}
EXTERNAL = {"postgres": "AIRSIDE_DATABASE_URL", "nats": "AIRSIDE_NATS_URL", "redis": "AIRSIDE_REDIS_URL"}


def is_embedded(name: str) -> bool:
    return not os.environ.get(EXTERNAL[name])


def programs(name: str) -> Path:
    return conda.prefix(name, PACKAGES[name]) / "bin"


def install(*names: str) -> None:
    mask = os.umask(0o022)  # root's PostgreSQL runs as another user
    try:
        for name in names:
            if not conda.is_installed(name, PACKAGES[name]):
                print(f"Installing {PACKAGES[name][0].replace('==', '')} (only this once)…", file=sys.stderr)
                asyncio.run(conda.install(name, PACKAGES[name]))
    finally:
        os.umask(mask)


def nats_program() -> str:
    if named := os.environ.get("AIRSIDE_NATS_SERVER"):
        found = shutil.which(named)
    else:
        scripts = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))]
        found = shutil.which("nats-server", path=os.pathsep.join([*scripts, *os.get_exec_path()]))
    if not found:
        raise Problem(
            "not_found", f"There is no program {named or 'nats-server'}: set AIRSIDE_NATS_SERVER to its path."
        )
    return str(Path(found).absolute())


def answers(host: str, port: int, question: bytes, answer: bytes) -> Callable[[int], Awaitable[bool]]:
    """A readiness check: the port's reply to `question` starts with `answer`."""

    async def check(_pid: int) -> bool:
        try:
            async with asyncio.timeout(5):
                reader, writer = await asyncio.open_connection(host, port)
                try:
                    writer.write(question)
                    return (await reader.readline()).startswith(answer)
                finally:
                    writer.close()
        except OSError:
            return False

    return check


async def start_postgres(children: Children, secrets: Secrets, data: Path) -> dict[str, str]:
    if not is_embedded("postgres"):
        return {"AIRSIDE_DATABASE_URL": os.environ["AIRSIDE_DATABASE_URL"]}
    port = free_port()
    await children.start(await postgres.prepare(programs("postgres"), data, port, secrets.postgres_password))
    url = f"postgresql://airside:{secrets.postgres_password}@{LOOPBACK}:{port}/airside?sslmode=disable"
    return {"AIRSIDE_DATABASE_URL": url}


async def start_nats(children: Children, secrets: Secrets, secret_key: str) -> dict[str, str]:
    if not is_embedded("nats"):
        if not os.environ.get("AIRSIDE_NATS_WEBSOCKET_URL"):
            raise Problem("invalid", "AIRSIDE_NATS_URL is set, so set AIRSIDE_NATS_WEBSOCKET_URL to that server's too.")
        return {name: os.environ[name] for name in ("AIRSIDE_NATS_URL", "AIRSIDE_NATS_WEBSOCKET_URL")}
    from airside_chassis.nats_auth import server_config

    port, config = free_port(), folder() / "nats.conf"
    listen, websocket = f"{LOOPBACK}:{port}", f"{LOOPBACK}:{free_port()}"
    write_private(config, server_config(secret_key, secrets.nats_password, listen=listen, websocket_listen=websocket))
    command = [nats_program(), "--config", str(config)]
    await children.start(Child("nats", command, answers(LOOPBACK, port, b"", b"INFO"), options={"env": {}}))
    return {
        "AIRSIDE_NATS_URL": f"nats://airside:{secrets.nats_password}@{listen}",
        "AIRSIDE_NATS_WEBSOCKET_URL": f"ws://{websocket}",
    }


async def start_redis(children: Children, secrets: Secrets) -> dict[str, str]:
    if not is_embedded("redis"):
        return {"AIRSIDE_REDIS_URL": os.environ["AIRSIDE_REDIS_URL"]}
    port, config = free_port(), folder() / "valkey.conf"
    lines = [f"bind {LOOPBACK}", f"port {port}", f"requirepass {secrets.redis_password}", 'save ""', "hz 1"]
    write_private(config, "\n".join([*lines, "maxmemory 256mb", "maxmemory-policy allkeys-lru", ""]))
    command = [str(programs("redis") / "valkey-server"), str(config)]
    ready = answers(LOOPBACK, port, b"PING\r\n", b"-NOAUTH")
    await children.start(Child("redis", command, ready, options={"env": {}, "cwd": folder()}))
    return {"AIRSIDE_REDIS_URL": f"redis://:{secrets.redis_password}@{LOOPBACK}:{port}/0"}
