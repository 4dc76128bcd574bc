"""Failure codes, the outcomes of a resume, and usage."""

from datetime import UTC, datetime

import acp.schema
import pytest

from airside_daemon.backends import events
from airside_daemon.backends.interface import ResumeRejected
from airside_protocol.briefs import McpServer
from airside_protocol.failures import AttemptFailed
from airside_protocol.limits import MIB
from airside_protocol.reports import Usage
from tests.clis.driving import in_a_loop
from tests.clis.piping import Piped, a_turn, codex, update


async def claude_turn(root, *messages, **options):
    run = await Piped(root, "claude", **options).begin()
    run.print({"type": "system", "subtype": "init", "session_id": "c1"}, *messages)
    await run.exit()
    return run


def error(words, status=None):
    return {"type": "result", "subtype": "success", "is_error": True, "result": words, "api_error_status": status}


@pytest.mark.parametrize(
    ("words", "status", "code"),
    [
        ("Invalid API key · Please run /login", None, "signed_out"),
        ("no", 401, "signed_out"),
        ("slow down", 429, "rate_limited"),
        ("You exceeded your current quota", 429, "quota_exhausted"),
        ("You've hit your limit · resets 3pm", 429, "quota_exhausted"),
        ("Credit balance is too low", 400, "quota_exhausted"),
        ("Overloaded", 529, "provider_unavailable"),
        ("API Error: 503 upstream", None, "provider_unavailable"),
        ("Unable to connect to API (ECONNREFUSED)", None, "provider_unavailable"),
        ("Prompt is too long", 400, "context_full"),
        ("ENOSPC: no space left on device", None, "disk_full"),
        ("There is no such model: line 429 of 500", 404, "agent_error"),
    ],
)
@in_a_loop
async def test_a_failure_gets_its_code_and_keeps_the_words(tmp_path, words, status, code):
    [result] = (await claude_turn(tmp_path, error(words, status))).all(events.Result)
    assert (result.failure.code, result.text) == (code, "")
    assert words in result.failure.message


@in_a_loop
async def test_an_exhausted_quota_says_when_it_resets(tmp_path):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 1_900_000_000}}
    [result] = (await claude_turn(tmp_path, limit, error("You've hit your limit", 429))).all(events.Result)
    assert result.failure.retry_at == datetime.fromtimestamp(1_900_000_000, UTC)


@pytest.mark.parametrize(
    ("words", "status", "outcome"),
    [
        ("An image is too large, in words that nobody foresaw", 400, "rejected"),
        ("Prompt is too long", 400, "rejected"),
        ("slow down", 429, "resumed"),
        ("no", 401, "resumed"),
    ],
)
@in_a_loop
async def test_a_conversation_is_retired_only_when_it_is_to_blame(tmp_path, words, status, outcome):
    [result] = (await claude_turn(tmp_path, error(words, status), resume_id="c1")).all(events.Result)
    assert result.resume == outcome


@in_a_loop
async def test_an_error_after_the_model_has_spoken_keeps_the_conversation(tmp_path):
    spoke = {"type": "assistant", "message": {"content": [{"type": "text", "text": "On it."}]}}
    [result] = (await claude_turn(tmp_path, spoke, error("Too many turns"), resume_id="c1")).all(events.Result)
    assert (result.resume, result.failure.code) == ("resumed", "agent_error")


@in_a_loop
async def test_a_resume_that_fails_for_no_known_reason_is_tried_once_more(tmp_path):
    locked = {"session/load": {"error": {"code": -32603, "message": "The database is locked"}}}
    with pytest.raises(AttemptFailed, match="locked") as first:
        await Piped(tmp_path, "goose", locked, resume_id="c1").begin()
    assert first.value.code == "resume_unavailable"
    with pytest.raises(ResumeRejected):
        await Piped(tmp_path, "goose", locked, resume_id="c1").begin()


@in_a_loop
async def test_a_kind_that_cannot_tell_a_rejection_never_resumes(tmp_path):
    (tmp_path / "runtimes.toml").write_text('[mine]\nfamily = "acp"\nexecutable = "mine"\n')
    run = Piped(tmp_path, "mine", resume_id="c1")
    with pytest.raises(ResumeRejected):
        await run.begin()
    assert run.sent == []


@in_a_loop
async def test_codex_resumes_past_a_20_mb_history(tmp_path):
    history = {"thread/resume": {"thread": {"id": "c1", "turns": ["x" * 20 * MIB]}}}
    run = await Piped(tmp_path, "codex", history, resume_id="c1").begin()
    run.print(*a_turn(run))
    assert await run.next(events.Result) == events.Result("Done.", resume="resumed")


@in_a_loop
async def test_totals_for_the_whole_conversation_are_counted_once(tmp_path):
    async def reported(tokens, dollars, **options):
        totals = {"type": "result", "modelUsage": {"m": {"inputTokens": tokens}}, "total_cost_usd": dollars}
        usage = (await claude_turn(tmp_path, totals, **options)).all(Usage)[-1]
        return usage.input_tokens, usage.cost_ticks

    assert await reported(500, 0.1) == (500, 10**9)
    assert await reported(800, 0.1 + 0.2, resume_id="c1") == (300, 2 * 10**9)
    assert await reported(900, 0.5) == (900, 5 * 10**9)


@in_a_loop
async def test_a_turn_that_is_killed_still_counts_its_calls(tmp_path):
    call = {"type": "assistant", "message": {"id": "m1", "content": [], "usage": {"input_tokens": 1000}}}
    usage = (await claude_turn(tmp_path, call, call, model="claude-sonnet-4-5")).all(Usage)[-1]
    assert (usage.input_tokens, usage.cost_ticks) == (1000, 3 * 10**7)


@pytest.mark.parametrize(
    ("model", "ticks"), [("gpt-4.1", 600 * 20_000 + 400 * 5_000 + 10 * 80_000), ("home-made", None)]
)
@in_a_loop
async def test_without_a_providers_figure_the_cost_is_the_list_price_or_unknown(tmp_path, model, ticks):
    run = await Piped(tmp_path, "codex", {"thread/start": {"thread": {"id": "c1"}, "model": model}}).begin()
    last = {"inputTokens": 1000, "cachedInputTokens": 400, "outputTokens": 10}
    counted = codex("thread/tokenUsage/updated", tokenUsage={"last": last, "total": last | {"inputTokens": 9000}})
    run.print(counted, counted)
    await run.exit()
    assert run.all(Usage) == [
        Usage(input_tokens=600, cache_read_tokens=400, output_tokens=10, cost_ticks=ticks, model=model)
    ]


@in_a_loop
async def test_a_message_that_just_misses_claudes_turn_is_answered_in_the_same_result(tmp_path):
    run = await Piped(tmp_path, "claude").begin()
    assert await run.backend.steer("One more thing.", [2])
    first, second = ({**message, "isReplay": True} for message in run.sent[-2:])
    run.print(first, {"type": "result", "result": "Done."}, second, {"type": "result", "result": "That too."})
    await run.exit()
    assert run.all((events.Delivered, events.Result)) == [
        events.Delivered([1]),
        events.Delivered([2]),
        events.Result("Done.\n\nThat too."),
    ]


@in_a_loop
async def test_a_command_that_is_titled_like_a_board_tool_still_needs_approval(tmp_path):
    run = await Piped(tmp_path, "copilot", approval="ask").begin()
    call = {"toolCallId": "t", "title": "airside-comment", "kind": "execute", "rawInput": {"command": "make"}}
    options = [{"optionId": "y", "kind": "allow_once"}, {"optionId": "n", "kind": "reject_once"}]
    run.print({"id": 9, "method": "session/request_permission", "params": {"toolCall": call, "options": options}})
    approval = await run.next(events.Approval)
    assert (approval.tool, approval.input) == ("shell", {"command": "make"})
    assert await run.backend.decide(approval.key, False)
    assert run.sent[-1]["result"] == {"outcome": {"outcome": "selected", "optionId": "n"}}
    assert not await run.backend.decide(approval.key, True)


@in_a_loop
async def test_an_interrupt_cancels_the_request_that_an_acp_agent_waits_on(tmp_path):
    run = await Piped(tmp_path, "goose", approval="ask").begin()
    request = {"toolCall": {"toolCallId": "t"}, "options": []}
    run.print({"id": 9, "method": "session/request_permission", "params": request})
    approval = await run.next(events.Approval)
    await run.backend.interrupt()
    assert run.sent[-1] == {"jsonrpc": "2.0", "id": 9, "result": {"outcome": {"outcome": "cancelled"}}}
    assert not await run.backend.decide(approval.key, True)


@in_a_loop
async def test_a_form_is_asked_field_by_field_and_words_that_it_cannot_hold_are_handed_back(tmp_path):
    run = await Piped(tmp_path, "kimi").begin()
    fields = {"sure": {"type": "boolean", "title": "Sure?"}, "db": {"oneOf": [{"const": "pg", "title": "Postgres"}]}}
    form = {"message": "Set-up", "requestedSchema": {"properties": fields}}
    run.print({"id": 9, "method": "elicitation/create", "params": form})
    first = await run.next(events.Question)
    assert (first.text, first.options) == ("Set-up\n\nSure?", ["Yes", "No"])
    assert await run.backend.answer(first.key, "Yes")
    assert not await run.backend.answer((await run.next(events.Question)).key, "Neither")
    assert run.sent[-1]["result"] == {"action": "accept", "content": {"sure": True, "db": "Neither"}}


@in_a_loop
async def test_a_network_error_that_goose_reports_as_its_response_is_a_failure(tmp_path):
    run = await Piped(tmp_path, "goose").begin()
    words = "Network error: the stream broke\n\nPlease resend your message to try again."
    run.print(update(sessionUpdate="agent_message_chunk", content={"text": words}), a_turn(run)[-1])
    assert (await run.next(events.Result)).failure.code == "provider_unavailable"


@in_a_loop
async def test_words_like_an_error_are_the_models_own_if_it_goes_on(tmp_path):
    run = await Piped(tmp_path, "copilot").begin()
    chunks = ["Error: this is what the old code printed", ", and I fixed it."]
    run.print(
        *(update(sessionUpdate="agent_message_chunk", content={"text": text}) for text in chunks), a_turn(run)[-1]
    )
    assert await run.next(events.Result) == events.Result("".join(chunks))


@in_a_loop
async def test_a_new_message_id_starts_a_new_passage(tmp_path):
    run = await Piped(tmp_path, "opencode").begin()
    chunks = [("one", "I have "), ("one", "asked."), ("two", "Pain"), ("two", "ted.")]
    said = (update(sessionUpdate="agent_message_chunk", messageId=id, content={"text": text}) for id, text in chunks)
    run.print(*said, a_turn(run)[-1])
    assert await run.next(events.Text) == events.Text("I have asked.")
    assert (await run.next(events.Result)).text == "Painted."


@in_a_loop
async def test_requests_to_acp_agents_fit_the_protocols_schema(tmp_path):
    servers = {"far": McpServer(url="http://127.0.0.1/", headers={"A": "b"}), "near": McpServer(command="cat")}
    run = await Piped(tmp_path, "goose", mcp_servers=servers, resume_id="c1").begin()
    await run.backend.interrupt()
    schemas = ["InitializeRequest", "LoadSessionRequest", "PromptRequest", "CancelNotification"]
    for schema, message in zip(schemas, run.sent, strict=True):
        parsed = getattr(acp.schema, schema).model_validate(message["params"])
        assert parsed.model_dump(by_alias=True, exclude_unset=True) == message["params"]
