"""A CLI waits for the answer to what it asks, and no way of asking or answering ends the attempt."""

import asyncio

import pytest

from airside_daemon.backends import events
from tests.clis.driving import in_a_loop
from tests.clis.piping import Piped, codex


async def reply(run):
    async with asyncio.timeout(60):
        while run.sent[-1].get("id") != "asked":
            await asyncio.sleep(0)
    await run.exit()
    return run.sent[-1]


@pytest.mark.parametrize(
    ("kind", "method", "params"),
    [
        ("codex", "item/tool/requestUserInput", {"questions": [{"question": "Which?"}]}),
        ("gemini", "session/request_permission", {"toolCall": {"toolCallId": "t"}, "options": [{"name": "Yes"}]}),
    ],
)
@in_a_loop
async def test_a_malformed_request_gets_an_error(tmp_path, kind, method, params):
    run = await Piped(tmp_path, kind, approval="ask").begin()
    run.print({"id": "asked", "method": method, "params": params})
    assert (await reply(run))["error"]["message"] == "Invalid params"
    assert run.all(events.Question | events.Approval) == []


@in_a_loop
async def test_an_answer_too_long_for_a_number_goes_as_text(tmp_path):
    run, form = await Piped(tmp_path, "codex").begin(), {"properties": {"count": {"type": "integer"}}}
    run.print(codex("mcpServer/elicitation/request", message="How many?", requestedSchema=form) | {"id": "asked"})
    await run.backend.answer((await run.next(events.Question)).key, "9" * 30)
    assert (await reply(run))["result"]["content"] == {"count": "9" * 30}


@in_a_loop
async def test_a_question_that_cannot_be_answered_is_not_put(tmp_path):
    run = await Piped(tmp_path, "pi").begin()
    dialog = {"type": "extension_ui_request", "method": "input"}
    run.print(dialog | {"title": "Without an id?"}, dialog | {"title": "Which?", "id": "asked"})
    await run.backend.answer((await run.next(events.Question)).key, "This")
    assert (await reply(run))["value"] == "This"
