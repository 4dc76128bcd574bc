"""JSON-RPC in lines, which ACP and Codex share."""

import uuid
from abc import abstractmethod
from collections.abc import Callable
from importlib.metadata import version

import orjson

from airside_daemon.backends.driver import Driver
from airside_daemon.backends.lines import Json
from airside_daemon.backends.pipes import MALFORMED, CliError, Reply

Respond = Callable[[Json], None]

_METHOD_NOT_FOUND = {"code": -32601, "message": "Method not found"}
_INVALID_PARAMS = {"code": -32602, "message": "Invalid params"}
_MOST_DIGITS = 18  # a longer number does not fit in 64 bits


def client_info() -> Json:
    return {"name": "airside", "version": version("airside")}


class RpcDriver(Driver):
    @abstractmethod
    def notified(self, method: str, params: Json) -> None: ...

    @abstractmethod
    def requested(self, method: str, params: Json, respond: Respond) -> bool:
        """False for a method that Airside does not have."""

    def notify(self, method: str, params: Json) -> None:
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def post(self, method: str, params: Json, reply: Reply | None = None) -> str:
        request_id = uuid.uuid4().hex
        if reply:
            self.expect(request_id, reply)
        self.send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        return request_id

    async def call(self, method: str, params: Json) -> Json:
        return await self.reply_to(self.post(method, params))

    def receive(self, message: Json) -> None:
        if "method" not in message:
            self.settle(message["id"], _error(message["error"]) if "error" in message else message["result"] or {})
        elif "id" not in message:
            self.notified(message["method"], message.get("params") or {})
        else:
            self._serve(message)

    def _serve(self, request: Json) -> None:
        """Even a malformed request is answered, since the CLI waits for that."""

        def send(**fields: Json) -> None:
            self.send({"jsonrpc": "2.0", "id": request["id"], **fields})

        try:
            if not self.requested(request["method"], request.get("params") or {}, lambda result: send(result=result)):
                send(error=_METHOD_NOT_FOUND)
        except MALFORMED:
            send(error=_INVALID_PARAMS)

    def fill_form(self, request: Json, respond: Respond) -> None:
        """Puts an elicitation's form, as MCP and ACP define it, one field at a time."""
        fields: dict[str, Json] = (request.get("requestedSchema") or {}).get("properties") or {}

        def question(field: Json) -> tuple[str, list[str]]:
            words = [request["message"], field.get("description") or (field.get("title") if len(fields) > 1 else "")]
            return "\n\n".join(dict.fromkeys(filter(None, words))), list(_choices(field))

        def answered(answers: list[str]) -> None:
            content = {name: _value(field, text) for (name, field), text in zip(fields.items(), answers, strict=True)}
            respond({"action": "accept", "content": content})

        if fields:
            self.ask([question(field) for field in fields.values()], answered, options_only=True)
        else:
            respond({"action": "decline"})


def _error(error: Json) -> CliError:
    data = error.get("data")
    details = data if isinstance(data, str) else data and orjson.dumps(data).decode()
    code = error.get("code")
    return CliError(f"{error.get('message')} {details or ''} ({code})", code)


def _choices(field: Json) -> dict[str, object]:
    """Each label with its value."""
    field = field.get("items", field)
    if field.get("type") == "boolean":
        return {"Yes": True, "No": False}
    titled = {
        each.get("title", each["const"]): each["const"] for each in field.get("oneOf") or field.get("anyOf") or []
    }
    return titled or {str(value): value for value in field.get("enum", [])}


def _value(field: Json, answer: str) -> object:
    value = _choices(field).get(answer, answer)
    if field.get("type") in ("integer", "number") and answer.strip().isdecimal() and len(answer) <= _MOST_DIGITS:
        return int(answer)
    return [value] if field.get("type") == "array" else value
