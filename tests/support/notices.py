"""Waiting for the notifier, and emitting events as a feature would."""

import asyncio
import contextlib

from airside_store.clocks import Clocks
from airside_store.database import Database
from airside_store.pool import open_pool
from airside_store.vault import Vault
from tests.support.stack import wait_for


def settle(stack):
    """Returns once the notifier has dealt with everything written so far."""
    wait_for(lambda: not stack.sql("select from outbox limit 1"))
    (head,) = stack.sql("select head from event_log")[0]
    wait_for(lambda: not stack.sql("select from consumers where name in ('inbox', 'webhooks') and position < $1", head))


@contextlib.asynccontextmanager
async def transaction(stack, slug):
    """A write by the workspace's system actor. It sends no hint on NATS, so the notifier finds it by its timer."""

    async def publish(_subject, _payload):
        pass

    async with await open_pool(stack.database_url, 1) as pool:
        db = Database(pool, publish, Vault(stack.server_env["AIRSIDE_SECRET_KEY"]), Clocks())
        async with db.system(await pool.fetchval("select id from workspaces where slug = $1", slug)).write() as tx:
            yield tx


def emit(workspace, type, *subject, **data):
    async def write():
        async with transaction(workspace.stack, workspace.slug) as tx:
            tx.emit(type, *subject, **data)

    asyncio.run(write())
    workspace.client.issues.create({"title": "A write that wakes the notifier"})


def member_id(client):
    return client.issues.create({"title": "Who am I"})["creator"]["id"]
