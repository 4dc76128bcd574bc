"""Claude Code's stream-json protocol, which its forks and the scripted agent also speak."""

import re
import sys
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import reduce
from pathlib import Path
from typing import Any

from airside_daemon.backends import events
from airside_daemon.backends.driver import Driver, questions_of
from airside_daemon.backends.interface import BOARD_SERVER, Command, Emit, Image, Launch
from airside_daemon.backends.lines import Json, text_of
from airside_daemon.backends.pipes import CliError
from airside_daemon.backends.plans import plan_of
from airside_daemon.backends.usage import Spent, list_price
from airside_daemon.descriptors.schema import Descriptor

_HOOK_REFUSES = 2
_CALL_USAGE = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_USAGE = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeDriver(Driver):
    def __init__(self, descriptor: Descriptor, launch: Launch, emit: Emit) -> None:
        super().__init__(descriptor, launch, emit)
        self._greeting: Json = {}
        self._echoes = False
        self._earlier_response = ""
        self._calls: dict[str, Spent] = {}

    def arguments(self) -> list[str]:
        return [
            *("-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"),
            *("--permission-prompt-tool", "stdio", "--permission-mode", "default"),
            *("--replay-user-messages", "--include-partial-messages", "--include-hook-events"),
        ]

    def offer_skills(self, folder: Path) -> list[str]:
        self.write("plugin/.claude-plugin/plugin.json", {"name": "airside"})
        return ["--plugin-dir", str(folder.parent)]

    async def greet(self) -> None:
        # With a snapshot, a resumed conversation would keep its first instructions.
        request = self._control("initialize", appendSystemPrompt=self.launch.instructions, systemPromptSnapshot=False)
        self._greeting = await self.reply_to(request)

    async def survey(self) -> list[str]:
        account = self._greeting.get("account") or {}
        if account.get("tokenSource") == "none" and not account.get("apiKeySource"):
            raise CliError("Not signed in.")
        return [model["value"] for model in self._greeting.get("models", [])]

    def start_turn(self, key: str, text: str, images: Sequence[Image]) -> None:
        sources = [{"type": "base64", "media_type": image.media_type, "data": image.encoded()} for image in images]
        blocks = [*({"type": "image", "source": source} for source in sources), {"type": "text", "text": text}]
        self.send({"type": "user", "uuid": key, "message": {"role": "user", "content": blocks if images else text}})

    def add_to_turn(self, key: str, text: str, images: Sequence[Image]) -> bool:
        """Only the echo tells which turn took a message. The first comes with the model's first reply."""
        if may_echo := self._echoes or bool(self.undelivered):
            self.start_turn(key, text, images)
        return may_echo

    def cancel_turn(self) -> None:
        self._control("interrupt")

    def output_ended(self, error: CliError) -> None:
        self._spend_calls()
        super().output_ended(error)

    def _control(self, subtype: str, **fields: object) -> str:
        request_id = str(uuid.uuid4())
        self.send({"type": "control_request", "request_id": request_id, "request": {"subtype": subtype, **fields}})
        return request_id

    def receive(self, message: Json) -> None:
        match message["type"]:
            case "stream_event":
                self._fragment(message)
            case "assistant":
                self._assistant(message)
            case "user":
                self._user(message)
            case "system":
                self._system(message)
            case "result":
                self._result(message)
            case "control_request":
                self._request(message["request_id"], message["request"])
            case "control_response":
                reply = message["response"]
                failed = reply.get("subtype") == "error"
                self.settle(reply["request_id"], CliError(reply["error"]) if failed else reply.get("response") or {})
            case "rate_limit_event" if message["rate_limit_info"]["status"] == "rejected":
                self.resets_at = datetime.fromtimestamp(message["rate_limit_info"]["resetsAt"], UTC)

    def _fragment(self, message: Json) -> None:
        delta = message["event"].get("delta", {})
        if "text" in delta and not message.get("parent_tool_use_id"):
            self.stream(events.Text, delta["text"])
        elif delta:
            self.progress()

    def _system(self, message: Json) -> None:
        match message["subtype"]:
            case "init":
                self.in_turn = True  # the end of a background job starts a turn unasked
                self.meter.model = message.get("model") or self.meter.model
                self.opened(message["session_id"])
            case "api_retry":
                status, error = message.get("error_status"), message.get("error")
                self.emit(events.Notice(f"The provider failed ({status or error}). Trying again."))
                if status == 401 and message.get("attempt", 0) >= 2:  # one retry may follow a token's refresh
                    self.cancel_turn()
                    self.finish(CliError("the provider rejected its sign-in (401).", status))
            case "hook_response" if message.get("outcome") == "error" and message.get("exit_code") != _HOOK_REFUSES:
                self.hook_failed(message["hook_name"], message.get("stderr", ""))
            case "background_tasks_changed":
                self.emit(events.BackgroundJobs(len(message["tasks"])))

    def _assistant(self, message: Json) -> None:
        body = message["message"]
        if message.get("error") or body.get("model") == "<synthetic>":  # the CLI's own words, which the result repeats
            return
        self.model_spoke()
        for block in body["content"]:
            match block["type"]:
                case "text":
                    self.say(events.Thinking if message.get("parent_tool_use_id") else events.Text, block["text"])
                case "thinking":
                    self.say(events.Thinking, block["thinking"])
                case "tool_use":
                    self.use_tool(block["id"], block["name"], block.get("input"))
                    if block["name"] == "TodoWrite":
                        self.emit(plan_of(block["input"]["todos"]))
        call = Spent.read(body.get("usage"), *_CALL_USAGE)
        if any(call) and self._calls.get(str(body.get("id"))) != call:  # each block repeats its call's usage
            self._calls[str(body.get("id"))] = call
            self.emit(self.meter.report(self._unsettled()))

    def _user(self, message: Json) -> None:
        if message.get("isReplay"):
            self._echoes = True
            self.deliver(message.get("uuid"))
            return
        content = message["message"]["content"]
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result":
                call = self.tools.get(block["tool_use_id"])
                result = text_of(block.get("content"))
                self.end_tool(block["tool_use_id"], result, block.get("is_error"))
                if call and call[0] in ("TaskCreate", "TaskUpdate") and not block.get("is_error"):
                    self._update_todo(call[1], result)

    def _update_todo(self, change: Json, result: str) -> None:
        number = str(change.get("taskId") or re.findall(r"#(\w+)", result)[0])
        todos = self.memory.todos
        todos[number] = todos.get(number, {}) | {key: change[key] for key in ("subject", "status") if key in change}
        self.emit(plan_of(todos.values()))
        self.remember()

    def _request(self, request_id: str, request: Json) -> None:
        def respond(**response: Any) -> None:
            self.send({"type": "control_response", "response": {"request_id": request_id, **response}})

        def decided(allowed: bool, **additions: Any) -> None:
            allow = {"behavior": "allow", "updatedInput": request["input"] | additions}
            deny = {"behavior": "deny", "message": "A member declined this."}
            respond(subtype="success", response=allow if allowed else deny)

        if request["subtype"] != "can_use_tool":
            respond(subtype="error", error="Airside does not support this request.")
        elif request["tool_name"] == "AskUserQuestion":
            questions = questions_of(request["input"]["questions"])
            texts = [text for text, _ in questions]
            self.ask(questions, lambda answers: decided(True, answers=dict(zip(texts, answers, strict=True))))
        else:
            tool = request["tool_name"]
            self.approve(tool, {**request["input"]}, decided, board=tool.startswith(f"mcp__{BOARD_SERVER}__"))

    def _result(self, message: Json) -> None:
        self._settle_usage(message)
        if message.get("is_error") or message.get("subtype", "success") != "success":
            words = [message.get("startup_failure_reason"), message.get("result"), text_of(message.get("errors"))]
            error = CliError(" ".join(map(str, filter(None, words))), message.get("api_error_status"))
            self.refuse_requests(error)
            self.finish(error)
            return
        self.model_spoke()
        response = text_of(message.get("result")) or self.response
        self.response = "\n\n".join(filter(None, [self._earlier_response, response]))
        if self._echoes and self.undelivered and not self.interrupted:
            self._earlier_response = self.response  # a message came too late for this turn, and starts another
        else:
            self._earlier_response = ""
            self.finish()

    def _unsettled(self) -> Spent:
        return reduce(Spent.plus, self._calls.values(), Spent())

    def _spend_calls(self) -> None:
        """For a turn whose result brought no figures."""
        for call in self._calls.values():
            self.spend(call._replace(ticks=list_price(call, self.meter.model) or 0))
        self._calls.clear()

    def _settle_usage(self, result: Json) -> None:
        """`usage` covers one turn, without subagents. `modelUsage` and the cost cover the whole conversation."""
        turn = Spent.read(result.get("usage"), *_CALL_USAGE)
        models = result.get("modelUsage")
        by_model = [Spent.read(each, *_MODEL_USAGE) for each in models.values()] if isinstance(models, dict) else []
        totals = reduce(Spent.plus, by_model, Spent()).costing(result.get("total_cost_usd"))
        growth = self.growth_of(totals)
        if by_model and growth.output < turn.output:  # the CLI was killed before it saved the earlier totals
            growth = totals
        if any(spent := growth if by_model else turn._replace(ticks=growth.ticks)):
            self._calls.clear()
            self.spend(spent)
        self._spend_calls()


class ScriptedDriver(ClaudeDriver):
    def command(self) -> Command:
        argv, env = super().command()
        return Command([sys.executable, "-I", "-S", *argv], env)
