"""Plays a CLI's side of the pipes, for what no real CLI can be made to print."""

import asyncio
import json
from pathlib import Path

from airside_daemon.backends.families import create_backend
from airside_daemon.backends.interface import Launch
from airside_daemon.descriptors.catalog import load_catalog
from tests.clis.driving import Run

REPLIES = {
    "initialize": {"agentCapabilities": {"mcpCapabilities": {"http": True}}},
    "thread/start": {"thread": {"id": "c1"}, "model": "gpt-4.1"},
    "thread/resume": {"thread": {"id": "c1"}, "model": "gpt-4.1"},
    "thread/inject_items": {},
    "session/new": {"sessionId": "c1"},
    "session/load": {},
    "session/set_model": {},
}


class Piped(Run):
    """Answers the requests that open a conversation. `sent` holds all that the backend wrote."""

    def __init__(self, root: Path, kind, replies=(), **options):
        super().__init__()
        self.sent, self.replies = [], REPLIES | dict(replies)
        self.stdout, self.stderr = asyncio.StreamReader(), asyncio.StreamReader()
        launch = Launch(executable=Path(kind), folder=root, private=root, env={}, **options)
        self.backend = create_backend(load_catalog(root).descriptors[kind], launch, self.hear)
        self.reading = self.backend.attach(self, self.stdout, self.stderr)

    def is_closing(self):
        return False

    def write(self, line):
        message = json.loads(line)
        self.sent.append(message)
        if message.get("request", {}).get("subtype") == "initialize":
            self.print({"type": "control_response", "response": {"request_id": message["request_id"]}})
        elif message.get("type") == "get_state":
            self.print({"type": "response", "id": message["id"], "success": True, "data": {"sessionId": "c1"}})
        elif (reply := self.replies.get(message.get("method"))) is not None:
            self.print({"id": message["id"], **(reply if "error" in reply else {"result": reply})})

    def print(self, *messages):
        for message in messages:
            self.stdout.feed_data((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")

    async def begin(self):
        await self.backend.handshake()
        await self.backend.open_thread()
        await self.backend.prompt("Do the work.", [1])
        return self

    async def exit(self, complaint=b""):
        self.stderr.feed_data(complaint)
        self.stderr.feed_eof()
        self.stdout.feed_eof()
        await self.reading


def update(**fields):
    return {"method": "session/update", "params": {"sessionId": "c1", "update": fields}}


def codex(method, **params):
    return {"method": method, "params": {"threadId": "c1", **params}}


def a_turn(run, text="Done."):
    """A turn in which the agent thinks, runs a command, and responds with `text`, in the run's own protocol."""
    command, tokens = {"command": "ls"}, {"inputTokens": 7, "outputTokens": 3}
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use", "id": "t", "name": "sh", "input": command}]
    item = {"type": "commandExecution", "id": "t", **command}
    usage = {"input": 7, "output": 3, "cost": {"total": 0}}
    return {
        "claude": [
            {"type": "system", "subtype": "init", "session_id": "c1"},
            {"type": "assistant", "message": {"content": blocks}},
            {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t", "content": "a"}]}},
            {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}},
            {"type": "result", "result": text, "usage": {"input_tokens": 7, "output_tokens": 3}},
        ],
        "codex": [
            codex("turn/started", turn={"id": "u"}),
            codex("item/completed", item={"type": "reasoning", "summary": ["Hm."]}),
            codex("item/started", item=item),
            codex("item/completed", item=item | {"aggregatedOutput": "a"}),
            codex("item/completed", item={"type": "agentMessage", "text": text}),
            codex("thread/tokenUsage/updated", tokenUsage={"total": tokens, "last": tokens}),
            codex("turn/completed", turn={"status": "completed"}),
        ],
        "acp": [
            update(sessionUpdate="agent_thought_chunk", content={"text": "Hm."}),
            update(sessionUpdate="tool_call", toolCallId="t", kind="execute", rawInput=command),
            update(sessionUpdate="tool_call_update", toolCallId="t", status="completed", content=[{"text": "a"}]),
            update(sessionUpdate="agent_message_chunk", content={"text": text[:2]}),
            update(sessionUpdate="agent_message_chunk", content={"text": text[2:]}),
            {"id": run.sent[-1].get("id"), "result": {"stopReason": "end_turn", "usage": tokens}},
        ],
        "pi": [
            {"type": "message_end", "message": {"role": "assistant", "content": blocks[:1], "usage": usage}},
            {"type": "tool_execution_start", "toolCallId": "t", "toolName": "sh", "args": command},
            {"type": "tool_execution_end", "toolCallId": "t", "result": {"content": [{"text": "a"}]}},
            {"type": "message_end", "message": {"role": "assistant", "content": [{"type": "text", "text": text}]}},
            {"type": "agent_settled"},
        ],
    }[run.backend.descriptor.family]
