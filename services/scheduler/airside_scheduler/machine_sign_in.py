"""Answers NATS's auth callout: a machine's token opens that machine's subjects, and nothing else does."""

import contextlib

from nats.aio.msg import Msg

from airside_chassis import nats_auth
from airside_chassis.service import Service
from airside_store.database import UNAVAILABLE
from airside_store.machines import registry


async def listen(service: Service) -> None:
    secret_key = service.settings.secret_key.get_secret_value()

    async def answer(message: Msg) -> None:
        callout = nats_auth.read_callout(message.data)
        with contextlib.suppress(*UNAVAILABLE):  # no answer is a timeout, which the daemon retries
            machine = await registry.by_token(service.db, callout["connect_opts"].get("auth_token", ""))
            await message.respond(nats_auth.answer_callout(secret_key, callout, machine["id"] if machine else None))

    await service.answer(nats_auth.CALLOUT_SUBJECT, "scheduler", answer, workers=4)
