"""The protocol of `codex app-server`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from airside_daemon.backends import codex_keys, events
from airside_daemon.backends.driver import questions_of
from airside_daemon.backends.interface import BOARD_SERVER, Emit, Image, Launch
from airside_daemon.backends.jsonrpc import Respond, RpcDriver, client_info
from airside_daemon.backends.lines import Json, text_of
from airside_daemon.backends.pipes import CliError
from airside_daemon.backends.plans import plan_of
from airside_daemon.backends.usage import Spent
from airside_daemon.descriptors.schema import Descriptor

_USAGE = ("inputTokens", "outputTokens", "cachedInputTokens", "cacheWriteInputTokens")
_JOB_OUTPUT_CHARACTERS = 16_000


class CodexDriver(RpcDriver):
    _thread_id: str | None = None
    _turn_id: str | None = None
    _skills: Path | None = None
    _totals: Spent | None = None
    _early_steers: tuple[tuple[str, str, Sequence[Image]], ...] = ()

    def __init__(self, descriptor: Descriptor, launch: Launch, emit: Emit) -> None:
        super().__init__(descriptor, launch, emit)
        self._api_key = codex_keys.api_key({**launch.env, **launch.real_folders})
        self._jobs: dict[str, Any] = {}
        """The commands that outlived their turns, by the id of their call."""

    def arguments(self) -> list[str]:
        return ["app-server", "--listen", "stdio://", *(codex_keys.IN_MEMORY if self._api_key else ())]

    def offer_skills(self, folder: Path) -> list[str]:
        self._skills = folder
        return []

    async def greet(self) -> None:
        await self.call("initialize", {"clientInfo": client_info(), "capabilities": {"experimentalApi": True}})
        self.notify("initialized", {})
        if self._api_key and (await self.call("account/read", {}))["requiresOpenaiAuth"]:
            await self.call("account/login/start", {"type": "apiKey", "apiKey": self._api_key})

    async def survey(self) -> list[str]:
        account = await self.call("account/read", {})
        if account["requiresOpenaiAuth"] and not account.get("account"):
            raise CliError("Not signed in.")
        return [model["model"] for model in (await self.call("model/list", {}))["data"]]

    async def open(self) -> None:
        launch = self.launch
        if self._skills:
            await self.call("skills/extraRoots/set", {"extraRoots": [str(self._skills)]})
        settings = {
            "cwd": str(launch.folder),
            "model": launch.model,
            "developerInstructions": launch.instructions,
            "approvalPolicy": "untrusted" if launch.approval == "ask" else "never",
            "sandbox": "danger-full-access",  # Airside's sandbox is around it, and one cannot start in the other
            "config": self._config(),
        }
        if launch.resume_id:
            reply = await self.call("thread/resume", {**settings, "threadId": launch.resume_id, "excludeTurns": True})
        else:
            reply = await self.call("thread/start", settings)
        self._thread_id, self.meter.model = reply["thread"]["id"], reply.get("model")
        if launch.resume_id and launch.instructions != self.memory.instructions:  # a resume ignores new ones
            content = [{"type": "input_text", "text": launch.instructions}]
            items = [{"type": "message", "role": "developer", "content": content}]
            await self.call("thread/inject_items", {"threadId": self._thread_id, "items": items})
        self.memory.instructions = launch.instructions
        self.remember()

    def _config(self) -> Json:
        config: Json = {"tools.update_plan.enabled": True, "features.default_mode_request_user_input": True}
        for name, server in self.launch.mcp_servers.items():
            remote = {"url": server.url, "http_headers": server.headers}
            entry: Json = remote if server.url else {"command": server.command, "args": server.args, "env": server.env}
            if name == BOARD_SERVER or self.launch.approval == "auto":
                entry["default_tools_approval_mode"] = "approve"
            config[f"mcp_servers.{name}"] = entry
        return config

    def start_turn(self, key: str, text: str, images: Sequence[Image]) -> None:
        def started(reply: Json | CliError) -> None:
            if isinstance(reply, CliError):
                self.finish(reply)

        self._turn_id, self._early_steers = None, ()
        self.post("turn/start", {**self._input(key, text, images), "effort": self.launch.effort}, started)

    def add_to_turn(self, key: str, text: str, images: Sequence[Image]) -> bool:
        if self._turn_id:
            self.post("turn/steer", {**self._input(key, text, images), "expectedTurnId": self._turn_id})
        else:
            self._early_steers += ((key, text, images),)
        return True

    def _input(self, key: str, text: str, images: Sequence[Image]) -> Json:
        items = [*({"type": "localImage", "path": str(image.path)} for image in images), {"type": "text", "text": text}]
        return {"threadId": self._thread_id, "clientUserMessageId": key, "input": items}

    def cancel_turn(self) -> None:
        if self._turn_id:
            self.post("turn/interrupt", {"threadId": self._thread_id, "turnId": self._turn_id})
            self.post("thread/backgroundTerminals/clean", {"threadId": self._thread_id})

    def notified(self, method: str, params: Json) -> None:
        if method == "item/completed" and params["item"].get("id") in self._jobs:
            self._job_ended(params["item"])
            return
        if not self.in_turn:
            return
        if params.get("threadId", self._thread_id) != self._thread_id:  # a subagent's
            if method == "thread/tokenUsage/updated":
                self.spend(Spent.read(params["tokenUsage"]["last"], *_USAGE).without_cached_input())
            self.progress()
            return
        match method:
            case "turn/started":
                self._turn_started(params["turn"]["id"])
            case "item/started" if call := _tool_call(params["item"]):
                self.use_tool(params["item"]["id"], *call)
            case "item/completed":
                self._item_completed(params["item"])
            case "item/agentMessage/delta":
                self.stream(events.Text, params["delta"])
            case "turn/plan/updated":
                self.emit(plan_of(params["plan"]))
            case "thread/tokenUsage/updated" if params.get("turnId", self._turn_id) == self._turn_id:
                self._count(params["tokenUsage"])
            case "account/rateLimits/updated":
                windows = filter(None, map(params["rateLimits"].get, ("primary", "secondary")))
                if resets := [window["resetsAt"] for window in windows if window["usedPercent"] >= 100]:
                    self.resets_at = datetime.fromtimestamp(max(resets), UTC)
            case "hook/completed" if params["run"]["status"] == "failed":
                self.hook_failed(params["run"]["eventName"], text_of(params["run"]["entries"]))
            case "error" if params.get("willRetry"):
                self.emit(events.Notice(params["error"]["message"]))
            case "turn/completed":
                self._turn_completed(params["turn"])
            case _ if method.lower().endswith("delta"):
                self.progress()

    def _turn_started(self, turn_id: str) -> None:
        self._turn_id = turn_id
        self.opened(str(self._thread_id))
        for steer in self._early_steers:
            self.add_to_turn(*steer)
        if self.interrupted:
            self.cancel_turn()

    def _turn_completed(self, turn: Json) -> None:
        if turn["status"] != "completed":
            self.finish(_turn_error(turn))
            return
        if running := {call_id: command for call_id, (tool, command) in self.tools.items() if tool == "shell"}:
            for call_id in running:
                self.end_tool(call_id, "It goes on in the background.")
            self._jobs |= running
            self.emit(events.BackgroundJobs(len(self._jobs), wakes=False))
        self.finish()

    def _job_ended(self, item: Json) -> None:
        command, output = self._jobs.pop(item["id"])["command"], item.get("aggregatedOutput") or ""
        quoted = "\n".join(f"> {line}" for line in output[-_JOB_OUTPUT_CHARACTERS:].splitlines())
        self.emit(events.JobEnded(f"Your background job `{command}` exited with {item.get('exitCode')}:\n{quoted}"))
        self.emit(events.BackgroundJobs(len(self._jobs), wakes=False))

    def _count(self, usage: Json) -> None:
        """The total includes earlier processes, and may be reported twice."""
        totals = Spent.read(usage["total"], *_USAGE)
        spent = totals.since(self._totals) if self._totals else Spent.read(usage["last"], *_USAGE)
        self._totals = totals
        self.spend(spent.without_cached_input())

    def _item_completed(self, item: Json) -> None:
        if item["type"] == "userMessage":
            self.deliver(item.get("clientId"))
        elif item["type"] == "agentMessage":
            self.model_spoke()
            self.say(events.Text, item["text"])
        elif item["type"] == "reasoning":
            self.model_spoke()
            self.say(events.Thinking, text_of(item.get("summary") or item.get("content")))
        elif call := _tool_call(item):
            self.use_tool(item["id"], *call)
            result = item.get("aggregatedOutput") or item.get("result") or (item.get("error") or {}).get("message")
            self.end_tool(item["id"], text_of(result), item.get("status") in ("failed", "declined"))

    def requested(self, method: str, params: Json, respond: Respond) -> bool:
        def decided(allowed: bool) -> None:
            respond({"decision": "accept" if allowed else "decline"})

        def answered(ids: list[str], answers: list[str]) -> None:
            respond({"answers": {key: {"answers": [answer]} for key, answer in zip(ids, answers, strict=True)}})

        def confirmed(allowed: bool) -> None:
            respond({"action": "accept" if allowed else "decline", "content": {}})

        match method:
            case "item/commandExecution/requestApproval":
                self.approve("shell", {"command": params.get("command")}, decided)
            case "item/fileChange/requestApproval":
                self.approve(*self.tools.get(params["itemId"], ("edit", None)), decided)
            case "item/tool/requestUserInput":
                ids = [str(question["id"]) for question in params["questions"]]
                self.ask(questions_of(params["questions"]), lambda answers: answered(ids, answers))
            case "mcpServer/elicitation/request" if (params.get("_meta") or {}).get("codex_approval_kind"):
                self.approve(params["message"], params["_meta"].get("tool_params"), confirmed)
            case "mcpServer/elicitation/request":
                self.fill_form(params, respond)
            case _:
                return False
        return True


def _tool_call(item: Json) -> tuple[str, Any] | None:
    match item["type"]:
        case "commandExecution":
            return "shell", {"command": item["command"]}
        case "fileChange":
            return "edit", {"changes": item["changes"]}
        case "mcpToolCall":
            return f"mcp__{item['server']}__{item['tool']}", item["arguments"]
        case "collabAgentToolCall":
            return item["tool"], {"prompt": item.get("prompt")}
        case "webSearch":
            return "web_search", {"query": item["query"]}
    return None


def _turn_error(turn: Json) -> CliError:
    error = turn.get("error") or {"message": f"the turn was {turn['status']}."}
    kind = error.get("codexErrorInfo")
    if isinstance(kind, dict):
        return CliError(error["message"], next(iter(kind.values())).get("httpStatusCode"))
    return CliError(f"{error['message']} ({kind})" if kind not in (None, "other") else error["message"])
