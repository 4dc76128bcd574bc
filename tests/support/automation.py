"""What the tests of autopilots and budgets share."""

import asyncio

from tests.support.stack import wait_for

DOLLAR = 10**10


async def until(condition):
    """Wait without keeping a simulated daemon from its messages."""
    return await asyncio.to_thread(wait_for, condition)


async def begin(daemon):
    """Claim the next task and report it running, with its prompts delivered."""
    await daemon.start(brief := await daemon.claim())
    return brief


def notices(client):
    return [notice["title"] for notice in client.all("inbox") if notice["type"] == "notice"]


def usage(tokens=0, ticks=None, **fields):
    return {"kind": "usage", "input_tokens": tokens, "cost_ticks": ticks, **fields}
