"""The Agent Client Protocol. What its agents do differently from each other is in their descriptors."""

import re
from collections.abc import Sequence

from airside_daemon.backends import events
from airside_daemon.backends.driver import questions_of
from airside_daemon.backends.files import image_blocks
from airside_daemon.backends.interface import BOARD_SERVER, Emit, Image, Launch
from airside_daemon.backends.jsonrpc import Respond, RpcDriver, client_info
from airside_daemon.backends.lines import Json, text_of
from airside_daemon.backends.pipes import MALFORMED, CliError
from airside_daemon.backends.plans import plan_of
from airside_daemon.backends.usage import Spent
from airside_daemon.descriptors.schema import Descriptor

_USAGE = ("inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens")
_CANCELLED: dict[str, Json] = {
    "session/request_permission": {"outcome": {"outcome": "cancelled"}},
    "elicitation/create": {"action": "cancel"},
}
_NAMING_KINDS = ("execute", "edit", "delete", "move")
_BOARD_TOOL = re.compile(rf"(?:mcp__)?{BOARD_SERVER}(?:__?|[-/]|: )[\w ]+|\w+ \({BOARD_SERVER} MCP Server\)", re.I)


class AcpDriver(RpcDriver):
    def __init__(self, descriptor: Descriptor, launch: Launch, emit: Emit) -> None:
        super().__init__(descriptor, launch, emit)
        self._capabilities: Json = {}
        self._session_id = launch.resume_id
        self._announced = False
        self._calls: dict[str, Json] = {}
        self._run_id: str | None = None
        self._message_id: object = None
        self._open_prompts = 0
        self._process_totals = Spent()
        self._steers: dict[str, str] = {}
        self._open_requests: dict[Respond, str] = {}
        self._suspect = ""
        self._counted = False

    async def greet(self) -> None:
        # Without its own notifications, goose counts only a turn's last model call.
        capabilities = {"elicitation": {"form": {}}, "_meta": {"goose": {"customNotifications": True}}}
        greeting = {"protocolVersion": 1, "clientInfo": client_info(), "clientCapabilities": capabilities}
        self._capabilities = (await self.call("initialize", greeting)).get("agentCapabilities") or {}
        self.takes_images = bool((self._capabilities.get("promptCapabilities") or {}).get("image"))

    async def survey(self) -> list[str]:
        session = await self.call("session/new", {"cwd": str(self.launch.folder), "mcpServers": []})
        if option := _option(session, "model"):
            return [each["value"] for group in option["options"] for each in group.get("options", [group])]
        return [model["modelId"] for model in (session.get("models") or {}).get("availableModels", [])]

    async def open(self) -> None:
        launch = self.launch
        settings = {"cwd": str(launch.folder), "mcpServers": self._mcp_servers()}
        if launch.resume_id:
            resumes = (self._capabilities.get("sessionCapabilities") or {}).get("resume") is not None
            method = "session/resume" if resumes else "session/load"
            session = await self.call(method, {**settings, "sessionId": launch.resume_id})
        else:
            session = await self.call("session/new", settings)
            self._session_id = session["sessionId"]
        current = (_option(session, "model") or {}).get("currentValue")
        self.meter.model = launch.model or current or (session.get("models") or {}).get("currentModelId")
        if launch.model and not self.descriptor.model_args:
            if _option(session, "model"):
                session = await self._choose(session, "model", launch.model)
            else:
                await self.call("session/set_model", {"sessionId": self._session_id, "modelId": launch.model})
        if launch.effort and not self.descriptor.effort_args:
            if _option(session, "thought_level"):
                await self._choose(session, "thought_level", launch.effort)
            else:
                self.emit(events.Notice(f"{self.descriptor.name} has no setting for effort with this model."))

    async def _choose(self, session: Json, category: str, value: str) -> Json:
        option = _option(session, category) or {}
        choice = {"sessionId": self._session_id, "configId": option["id"], "value": value}
        return await self.call("session/set_config_option", choice)

    def _mcp_servers(self) -> list[Json]:
        def pairs(table: dict[str, str]) -> list[Json]:
            return [{"name": name, "value": value} for name, value in table.items()]

        servers: list[Json] = []
        for name, server in () if self.descriptor.mcp_args else self.launch.mcp_servers.items():
            if not server.url:
                servers.append({"name": name, "command": server.command, "args": server.args, "env": pairs(server.env)})
            elif (self._capabilities.get("mcpCapabilities") or {}).get("http"):
                servers.append({"type": "http", "name": name, "url": server.url, "headers": pairs(server.headers)})
            else:
                self.emit(events.Notice(f"{self.descriptor.name} cannot call the MCP server {name} over HTTP."))
        return servers

    def start_turn(self, key: str, text: str, images: Sequence[Image]) -> None:
        self._counted, self._suspect = False, ""
        if self.instructions and self.instructions != self.memory.instructions:
            text = f"<instructions>\n{self.instructions}\n</instructions>\n\n{text}"
        self._prompt(key, text, images)

    def add_to_turn(self, key: str, text: str, images: Sequence[Image]) -> bool:
        def queued(reply: Json | CliError) -> None:
            if not isinstance(reply, CliError):
                self._steers[reply["messageId"]] = key

        if not self.descriptor.steer_method:
            self._prompt(key, text, images)
        elif self._run_id:
            steer = {**self._content(text, images), "expectedRunId": self._run_id}
            self.post(self.descriptor.steer_method, steer, queued)
        else:
            return False
        return True

    def _content(self, text: str, images: Sequence[Image]) -> Json:
        return {"sessionId": self._session_id, "prompt": [{"type": "text", "text": text}, *image_blocks(images)]}

    def _prompt(self, key: str, text: str, images: Sequence[Image]) -> None:
        def ended(reply: Json | CliError) -> None:
            self._open_prompts -= 1
            self.end_passage()
            error = reply if isinstance(reply, CliError) else self._error_in(reply)
            if not error:
                self.deliver(key)
                self._announce()
            if not isinstance(reply, CliError) and not self._open_prompts:
                self._count_turn(reply)
            if error or not self._open_prompts:
                self._run_id = None
                self.finish(error)

        self._open_prompts += 1
        self.post("session/prompt", self._content(text, images), ended)

    def _announce(self) -> None:
        """Some agents save a conversation only once its first turn is under way."""
        if not self._announced:
            self._announced = True
            self.memory.instructions = self.instructions
            self.opened(str(self._session_id))
            self.remember()

    def _error_in(self, reply: Json) -> CliError | None:
        if (reason := reply.get("stopReason")) != "end_turn":
            return CliError(f"the turn ended early ({reason}). {self._suspect}")
        return CliError(self._suspect) if self._suspect else None

    def _count_turn(self, reply: Json) -> None:
        spent = _spent(reply.get("usage"))
        if self.descriptor.usage == "process" and any(spent):
            spent, self._process_totals = spent.since(self._process_totals), spent
        if not self._counted:
            self.spend(spent)

    def cancel_turn(self) -> None:
        """The protocol has the client answer every open request."""
        self.notify("session/cancel", {"sessionId": self._session_id})
        for respond, method in self._open_requests.items():
            respond(_CANCELLED[method])
        self._open_requests.clear()

    def notified(self, method: str, params: Json) -> None:
        if not method.endswith("session/update") or not self.in_turn:  # loading a conversation replays it
            return
        match params["update"]:
            case {"sessionUpdate": "message_usage", "usage": usage} | {"_meta": {"usage": usage}}:
                self._counted = True
                self.spend(_spent(usage).costing(usage.get("cost")))
        match update := params["update"]:
            case {"sessionUpdate": "agent_message_chunk", "content": content}:
                self._note_message(update.get("messageId"))
                self._chunk(events.Text, text_of(content))
            case {"sessionUpdate": "agent_thought_chunk", "content": content}:
                self._chunk(events.Thinking, text_of(content))
            case {"sessionUpdate": "user_message_chunk", "messageId": message_id}:
                self.deliver(self._steers.pop(message_id, None))
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._tool_call(update)
            case {"sessionUpdate": "plan", "entries": entries}:
                self.emit(plan_of(entries))
            case {"sessionUpdate": "usage_update", "cost": {"amount": dollars, "currency": "USD"}}:
                if self.descriptor.usage != "call":
                    self.spend(self.growth_of(Spent().costing(dollars)))
            case {"_meta": {"goose": {"activeRunId": run_id}}}:
                self._run_id = run_id

    def _note_message(self, message_id: object) -> None:
        """After a steer, one message may follow another with nothing between them but a new id."""
        if message_id and message_id != self._message_id:
            self._message_id = message_id
            self.end_passage()

    def _chunk(self, kind: type[events.Text | events.Thinking], text: str) -> None:
        """What looks like an error is held back. If the model goes on, they were its own words."""
        notice, error = self.descriptor.notice_text, self.descriptor.error_text
        if notice and notice.match(text):
            self.emit(events.Notice(text.strip()))
        elif error and error.match(text):
            self._suspect += text
        elif text:
            self._model_at_work()
            self.stream(kind, text)

    def _model_at_work(self) -> None:
        self._announce()
        self.model_spoke()
        if self._suspect:
            self.stream(events.Text, self._suspect)
            self._suspect = ""

    def _tool_call(self, update: Json) -> Json:
        """Updates carry only what changed."""
        call_id = update["toolCallId"]
        call = self._calls.setdefault(call_id, {"name": _tool_name(update)})
        call.update({key: value for key, value in update.items() if value})
        self._model_at_work()
        self.use_tool(call_id, call["name"], call.get("rawInput") or {"title": call.get("title")})
        if call.get("status") in ("completed", "failed"):
            del self._calls[call_id]
            self.end_tool(call_id, text_of(call.get("content") or call.get("rawOutput")), call["status"] == "failed")
            match call.get("rawInput"):
                case {"todos": todos} | {"content": todos} if "todo" in call["name"].lower():
                    self.emit(plan_of(todos))
        else:
            self.progress()
        return call

    def requested(self, method: str, params: Json, respond: Respond) -> bool:
        def respond_once(result: Json) -> None:
            del self._open_requests[respond]
            respond(result)

        if method not in _CANCELLED:
            return False
        self._open_requests[respond] = method
        handle = self.fill_form if method == "elicitation/create" else self._permission
        try:
            handle(params, respond_once)
        except MALFORMED:
            self._open_requests.pop(respond, None)
            raise
        return True

    def _permission(self, params: Json, respond: Respond) -> None:
        options = {option["kind"]: str(option["optionId"]) for option in reversed(params["options"])}

        def choose(*kinds: str, **extra: object) -> None:
            offered = ({"outcome": "selected", "optionId": options[kind]} for kind in kinds if kind in options)
            respond({"outcome": next(offered, {"outcome": "cancelled"}), **extra})

        def decided(allowed: bool) -> None:
            choose(*(("allow_once", "allow_always") if allowed else ("reject_once",)))

        def answered(answers: list[str]) -> None:
            choose("allow_once", answers={str(index): answer for index, answer in enumerate(answers)})

        match call := self._tool_call(params["toolCall"]):
            case {"rawInput": {"questions": questions}, "kind": "think"}:
                self.ask(questions_of(questions), answered)
            case _:
                shown = call.get("rawInput") or {"title": call.get("title"), "content": call.get("content")}
                board = call.get("kind") not in _NAMING_KINDS and bool(_BOARD_TOOL.fullmatch(call["name"]))
                self.approve(call["name"], shown, decided, board=board)


def _tool_name(call: Json) -> str:
    """A title is often the command itself, or the model's own description of it."""
    match call:
        case {"name": str(name)} | {"_meta": {"toolName": name} | {"goose": {"toolCall": {"toolName": name}}}}:
            return str(name)
        case {"kind": kind} if kind in _NAMING_KINDS:
            return "shell" if kind == "execute" else str(kind)
    return str(call.get("title") or "tool")


def _option(session: Json, category: str) -> Json | None:
    options = session.get("configOptions") or []
    return next((each for each in options if each["id"] == category), None) or next(
        (each for each in options if each.get("category") == category), None
    )


def _spent(usage: Json | None) -> Spent:
    """Agents differ on whether cached tokens are part of the input. The total tells."""
    spent = max(Spent.read(usage, *_USAGE), Spent.read(usage, *_USAGE[:2], "cacheReadTokens", "cacheWriteTokens"))
    total = Spent.read(usage, "totalTokens").input
    return spent.without_cached_input() if sum(spent) > total > 0 else spent
