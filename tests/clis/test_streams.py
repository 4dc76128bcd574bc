"""Every family reads its stream the same however it is cut, and survives whatever is in it."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from airside_daemon.backends import events
from airside_protocol.limits import CLI_LINE_BYTES, MIB, SHOWN_BYTES
from airside_protocol.reports import Usage
from tests.clis.driving import in_a_loop
from tests.clis.piping import Piped, a_turn
from tests.input.damage import damaged, seeded

pytestmark = pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "pi"])
EVENT = TypeAdapter(events.Event)


def story(run):
    return [
        *(event.text for event in run.all(events.Thinking)),
        *((event.input, event.result) for event in run.all(events.ToolResult)),
        *((event.input_tokens, event.output_tokens) for event in run.all(Usage)),
        *(event.prompt_ids for event in run.all(events.Delivered)),
        *((event.text, event.failure) for event in run.all(events.Result)),
    ]


def told(text):
    return ["Hm.", ({"command": "ls"}, "a"), (7, 3), [1], (text, None)]


@seeded
@given(text=st.text(st.characters(codec="utf-8", min_codepoint=1)), size=st.integers(1, 200), crlf=st.booleans())
@in_a_loop
async def test_how_the_stream_is_cut_changes_nothing(tmp_path, kind, text, size, crlf):
    run = await Piped(tmp_path, kind).begin()
    lines = [json.dumps(message, ensure_ascii=False).encode() for message in a_turn(run, f"<{text}>")]
    stream = (b"\r\n" if crlf else b"\n").join(lines)
    for start in range(0, len(stream), size):
        run.stdout.feed_data(stream[start : start + size])
        await asyncio.sleep(0)
    await run.exit()
    assert story(run) == told(f"<{text}>")


@seeded
@given(data=st.data())
@in_a_loop
async def test_a_damaged_stream_ends_in_one_result_and_only_storable_events(tmp_path, kind, data):
    run = await Piped(tmp_path, kind).begin()
    messages = data.draw(damaged(a_turn(run)))
    messages.insert(data.draw(st.integers(0, 4)), data.draw(st.binary(max_size=30)))
    run.print(*messages)
    await run.exit()
    assert len(run.all(events.Result)) == 1
    for event in run.events:
        assert b"\\u0000" not in EVENT.dump_json(event).replace(b"\\\\", b"")


@in_a_loop
async def test_nul_and_broken_utf8_are_replaced(tmp_path, kind):
    run = await Piped(tmp_path, kind).begin()
    lines = [json.dumps(message).encode() for message in a_turn(run, "a \0 \ud800 \\u0000 😀 RAW")]
    run.print(*(line.replace(b"RAW", b"\xff\0") for line in lines))
    await run.exit()
    assert story(run) == told("a \ufffd \ufffd \\u0000 😀 \ufffd\ufffd")


@in_a_loop
async def test_a_20_mb_line_is_read_whole_and_shown_cut(tmp_path, kind):
    run = await Piped(tmp_path, kind).begin()
    run.print(*a_turn(run, "x" * 20 * MIB))
    await run.exit()
    assert len(run.all(events.Result)[0].text) == 20 * MIB
    longest = max((line for raw in run.all(events.RawLines) for line in raw.lines), key=len)
    assert len(longest.encode()) <= SHOWN_BYTES
    assert longest.endswith("characters]")


@in_a_loop
async def test_events_arrive_after_a_line_past_the_limit(tmp_path, kind):
    run = await Piped(tmp_path, kind).begin()
    run.print(b'{"history": "' + b"x" * (CLI_LINE_BYTES + MIB) + b'"}', *a_turn(run))
    await run.exit()
    assert story(run) == told("Done.")


@in_a_loop
async def test_a_deeply_nested_input_is_cut_short(tmp_path, kind):
    run = await Piped(tmp_path, kind).begin()
    run.print(*(json.dumps(each).encode().replace(b'"ls"', b"[" * 900 + b"]" * 900) for each in a_turn(run)))
    await run.exit()
    assert json.dumps(run.all(events.ToolUse)[0].input).count("[") < 64
    assert run.all(events.Result)[0].text == "Done."


@in_a_loop
async def test_an_exit_in_mid_turn_is_a_crash_with_its_last_words(tmp_path, kind):
    run = await Piped(tmp_path, kind).begin()
    run.print(*a_turn(run)[:2])
    await run.exit(b"An MCP server said 401 Unauthorized\nSegmentation fault\n")
    [result] = run.all(events.Result)
    assert result.failure.code == "crashed"
    assert "Segmentation fault" in result.failure.message
