"""pi's RPC mode."""

import uuid
from collections.abc import Sequence
from pathlib import Path

import orjson

from airside_daemon.backends import events
from airside_daemon.backends.driver import Driver
from airside_daemon.backends.files import image_blocks, mcp_settings
from airside_daemon.backends.interface import BOARD_SERVER, Emit, Image, Launch
from airside_daemon.backends.lines import Json, text_of
from airside_daemon.backends.pipes import CliError, Reply
from airside_daemon.backends.usage import Spent
from airside_daemon.descriptors.schema import Descriptor

_APPROVAL_TITLE = "airside-approval"

# pi takes MCP servers for one run, and lets tools be held back, only through an extension.
_EXTENSION = """\
const settings = %s;
export default function (pi) {
  for (const [name, server] of Object.entries(settings.servers)) {
    pi.registerMcpServer?.(name, { ...server, exposure: "direct" });
  }
  if (settings.approval) {
    pi.on("tool_call", async ({ toolName, input }, { ui }) => {
      const allowed = await ui.confirm(settings.approval, JSON.stringify([toolName, input]));
      return allowed ? undefined : { block: true, reason: "A member declined this." };
    });
  }
}
"""


class PiDriver(Driver):
    def __init__(self, descriptor: Descriptor, launch: Launch, emit: Emit) -> None:
        super().__init__(descriptor, launch, emit)
        self._session_id = ""
        self._sent: dict[str, str] = {}
        self._error: CliError | None = None

    def arguments(self) -> list[str]:
        launch = self.launch
        settings = {
            "servers": mcp_settings(launch.mcp_servers),
            "approval": launch.approval == "ask" and _APPROVAL_TITLE,
        }
        options: dict[str, Path] = {
            "--extension": self.write("airside.mjs", _EXTENSION % orjson.dumps(settings).decode())
        }
        if launch.instructions:
            options["--append-system-prompt"] = self.write("instructions.md", launch.instructions)
        return ["--mode", "rpc", *(str(word) for pair in options.items() for word in pair)]

    def offer_skills(self, folder: Path) -> list[str]:
        return ["--skill", str(folder)]

    async def greet(self) -> None:
        self._session_id = (await self.reply_to(self._post("get_state")))["sessionId"]

    async def survey(self) -> list[str]:
        if not (models := (await self.reply_to(self._post("get_available_models")))["models"]):
            raise CliError("Not signed in.")
        return [f"{model['provider']}/{model['id']}" for model in models]

    def _post(self, command: str, reply: Reply | None = None, **fields: object) -> str:
        request_id = uuid.uuid4().hex
        if reply:
            self.expect(request_id, reply)
        self.send({"id": request_id, "type": command, **fields})
        return request_id

    def start_turn(self, key: str, text: str, images: Sequence[Image]) -> None:
        def accepted(reply: Json | CliError) -> None:
            if isinstance(reply, CliError):
                self.finish(reply)

        self._sent, self._error = {key: text}, None
        self._post("clear_queue")  # a message that missed the last turn is part of this prompt
        self._post("prompt", accepted, message=text, images=image_blocks(images))

    def add_to_turn(self, key: str, text: str, images: Sequence[Image]) -> bool:
        self._sent[key] = text
        self._post("steer", message=text, images=image_blocks(images))
        return True

    def cancel_turn(self) -> None:
        self._post("abort")

    def receive(self, message: Json) -> None:
        match message["type"]:
            case "response":
                self.settle(
                    message["id"], message.get("data") or {} if message["success"] else CliError(message["error"])
                )
            case "message_update":
                event = message["assistantMessageEvent"]
                if event["type"] == "text_delta":
                    self.stream(events.Text, event["delta"])
                self.progress()
            case "message_end":
                self._message(message["message"])
            case "tool_execution_start":
                self.use_tool(message["toolCallId"], message["toolName"], message.get("args"))
            case "tool_execution_update":
                self.progress()
            case "tool_execution_end":
                self.end_tool(message["toolCallId"], text_of(message.get("result")), message.get("isError"))
            case "auto_retry_start":
                self.emit(events.Notice(f"The provider failed ({message.get('errorMessage')}). Trying again."))
            case "extension_ui_request":
                self._dialog(message)
            case "agent_settled":
                self.finish(self._error)

    def _message(self, message: Json) -> None:
        if message["role"] == "user":
            text = text_of(message["content"])
            self.deliver(next((key for key in self.undelivered if text.startswith(self._sent[key])), None))
        elif message["role"] == "assistant":
            failed = message.get("stopReason") in ("error", "aborted")
            self._error = CliError(message.get("errorMessage", "")) if failed else None
            self.meter.model = message.get("model")
            self.opened(self._session_id)
            if not failed:
                self.model_spoke()
            for block in message["content"]:
                if block["type"] in ("text", "thinking"):
                    self.say(events.Text if block["type"] == "text" else events.Thinking, block[block["type"]])
            usage = message["usage"]
            self.spend(Spent.read(usage, "input", "output", "cacheRead", "cacheWrite").costing(usage["cost"]["total"]))

    def _dialog(self, request: Json) -> None:
        reply = {"type": "extension_ui_response", "id": request["id"]}

        def respond(**fields: object) -> None:
            self.send(reply | fields)

        if request.get("title") == _APPROVAL_TITLE:
            tool, tool_input = orjson.loads(request["message"])
            board = tool.startswith(f"mcp__{BOARD_SERVER}__")
            self.approve(tool, tool_input, lambda allowed: respond(confirmed=allowed), board=board)
        elif request["method"] == "confirm":
            question = f"{request['title']}\n\n{request.get('message', '')}".strip()
            self.ask([(question, ["Yes", "No"])], lambda answers: respond(confirmed=answers[0].lower() == "yes"))
        elif request["method"] in ("select", "input", "editor"):
            self.ask([(request["title"], request.get("options", []))], lambda answers: respond(value=answers[0]))
