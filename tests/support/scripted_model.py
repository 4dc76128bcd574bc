"""A model server on loopback that follows a script, so that real agent CLIs run with no account.

    with ScriptedModel() as model:
        model.play(Shell("echo hi > a.txt"), Say("Done."))

It speaks Anthropic Messages, OpenAI Responses, Chat Completions and Gemini. A request that offers a shell tool is the
agent at work, and takes the next step. Any other, such as one for a title, gets a word. Every reply reports
`INPUT_TOKENS` and `OUTPUT_TOKENS`.
"""

import base64
import json
import re
import threading
import uuid
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS = 1000
OUTPUT_TOKENS = 50
THOUGHT = "Weighing the next step."
SHELL_TOOLS = ("bash", "shell", "exec_command", "shell_command", "run_shell_command", "developer__shell")


@dataclass
class Say:
    text: str


@dataclass
class Shell:
    command: str


@dataclass
class Call:
    """Calls the first tool whose name, alone or after its namespace, matches the pattern."""

    pattern: str
    arguments: dict = field(default_factory=dict)


@dataclass
class Refuse:
    """Answers this and every later request with an error."""

    status: int
    code: str = ""


@dataclass
class Tool:
    name: str
    schema: dict
    namespace: str | None = None
    arguments: dict = field(default_factory=dict)


REFUSALS = {
    "text_only": ("invalid_request_error", "This model does not support image input."),
    400: ("invalid_request_error", "The request is not acceptable."),
    401: ("authentication_error", "Invalid API key."),
    429: ("rate_limit_error", "Rate limit reached. Slow down."),
    "insufficient_quota": ("insufficient_quota", "You exceeded your current quota."),
}


def tools_in(declarations, namespace=None):
    for each in declarations or []:
        if members := each.get("functionDeclarations") or each.get("tools"):
            yield from tools_in(members, each.get("name"))
        elif name := (function := each.get("function", each)).get("name"):
            schemas = (function.get(key) for key in ("input_schema", "parameters", "parametersJsonSchema"))
            yield Tool(name, next(filter(None, schemas), {}), namespace)


def images_in(request):
    """The bytes of each image in a request's body, in any dialect."""
    found = re.findall(r'(?:"data": ?"|"data:image/\w+;base64,)([\w+/=]{40,})"', request)
    return [base64.b64decode(data) for data in found]


def shell_arguments(schema, command):
    properties = schema["properties"]
    blanks = {"boolean": False, "integer": 120, "number": 120}
    arguments = {name: blanks.get(str(properties[name].get("type")), "A step") for name in schema.get("required", [])}
    name = "cmd" if "cmd" in properties else "command"
    return arguments | {name: ["sh", "-c", command] if properties[name].get("type") == "array" else command}


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


# Each dialect turns a text or a tool call into (the whole reply, the same as a stream of events).


def anthropic_messages(model, reply):
    if isinstance(reply, Tool):
        blocks = [
            {"type": "thinking", "thinking": THOUGHT, "signature": "c2lnbmVk"},
            {"type": "tool_use", "id": new_id("toolu"), "name": reply.name, "input": reply.arguments},
        ]
    else:
        blocks = [{"type": "text", "text": reply}]
    ending = {"stop_reason": "tool_use" if isinstance(reply, Tool) else "end_turn"}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    head = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": model}
    stream = [{"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}}]
    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            empty, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            empty = {key: "" for key in block if key != "type"}
            pieces = {key: halves(block[key]) if key == "text" else [block[key]] for key in empty}
            deltas = [{"type": f"{key}_delta", key: piece} for key in empty for piece in pieces[key]]
        stream.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        stream += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        stream.append({"type": "content_block_stop", "index": index})
    stream += [{"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]
    return head | ending | {"content": blocks, "usage": usage}, stream


def openai_responses(model, reply):
    if isinstance(reply, Tool):
        call = {"call_id": new_id("call"), "name": reply.name, "arguments": json.dumps(reply.arguments)}
        output = [
            {"type": "reasoning", "id": new_id("rs"), "summary": [{"type": "summary_text", "text": THOUGHT}]},
            {"type": "function_call", "id": new_id("fc"), "namespace": reply.namespace, **call},
        ]
    else:
        content = [{"type": "output_text", "text": reply, "annotations": []}]
        output = [
            {"type": "message", "id": new_id("msg"), "status": "completed", "role": "assistant", "content": content}
        ]
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    head = {"id": new_id("resp"), "object": "response", "created_at": 1, "model": model}
    whole = head | {"status": "completed", "output": output, "usage": usage}
    items = [
        {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
        for index, item in enumerate(output)
        for stage in ("added", "done")
    ]
    stream = [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        *items,
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": number} for number, event in enumerate(stream)]


def halves(text):
    """So that each CLI must show that it keeps a streamed message together."""
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def chat_completions(model, reply):
    if isinstance(reply, Tool):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        calls = [{"index": 0, "id": new_id("call"), "type": "function", "function": function}]
        parts, reason = [{"role": "assistant", "reasoning_content": THOUGHT}, {"tool_calls": calls}], "tool_calls"
    else:
        parts, reason = [{"role": "assistant", "content": piece} for piece in halves(reply)], "stop"
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    head = {"id": new_id("chatcmpl"), "object": "chat.completion.chunk", "created": 1, "model": model}
    stream = [head | {"choices": [{"index": 0, "delta": part, "finish_reason": None}]} for part in parts]
    stream.append(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage})
    choice = {"index": 0, "message": parts[0] | parts[-1], "finish_reason": reason}
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, [*stream, "[DONE]"]


def gemini_content(model, reply):
    if isinstance(reply, Tool):
        parts = [{"text": THOUGHT, "thought": True}, {"functionCall": {"name": reply.name, "args": reply.arguments}}]
    else:
        parts = [{"text": reply}]
    whole = {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }
    return whole, [whole]


DIALECTS = {
    r"/messages$": anthropic_messages,
    r"/responses$": openai_responses,
    r"/chat/completions$": chat_completions,
    r"[gG]enerateContent$": gemini_content,
}


def server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


class _Requests(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, json.dumps({"object": "list", "data": [], "models": []}))

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        path = self.path.partition("?")[0]
        dialect = next((each for pattern, each in DIALECTS.items() if re.search(pattern, path)), None)
        if dialect is None:
            return self.answer(404, "{}")
        request = json.loads(text)
        self.server.keys.add(self.headers["X-Api-Key"] or self.headers.get("Authorization", "").removeprefix("Bearer "))
        reply = self.server.reply_to(text, list(tools_in(request.get("tools"))))
        if isinstance(reply, Refuse):
            code, message = REFUSALS[reply.code or reply.status]
            error = {"type": "error", "error": {"type": code, "code": code, "message": message}}
            return self.answer(reply.status, json.dumps(error), **{"Retry-After": "1", "Retry-After-Ms": "20"})
        whole, stream = dialect(request.get("model"), reply)
        if request.get("stream") or "stream" in path:
            return self.answer(200, "".join(map(server_sent, stream)), **{"Content-Type": "text/event-stream"})
        return self.answer(200, json.dumps(whole))

    def answer(self, status, body, **headers):
        with suppress(ConnectionError):  # the CLI was stopped
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Requests)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.play()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def play(self, *steps, text_only=False):
        """Replaces the script. `requests` then gathers each body that takes a step, and `keys` each API key."""
        self.steps, self.requests, self.keys = deque(steps), [], set()
        self.text_only = text_only

    def reply_to(self, request, tools):
        shell = next((tool for tool in tools if tool.name.lower() in SHELL_TOOLS), None)
        if shell is None:
            return "Noted"
        if self.text_only and images_in(request):
            return Refuse(400, "text_only")
        self.requests.append(request)
        if self.steps and isinstance(self.steps[0], Refuse):
            return self.steps[0]
        match self.steps.popleft() if self.steps else Say("The script has run out."):
            case Say(text):
                return text
            case Shell(command):
                shell.arguments = shell_arguments(shell.schema, command)
                return shell
            case Call(pattern, arguments):
                for tool in tools:
                    if re.search(pattern, tool.name) or re.search(pattern, f"{tool.namespace} {tool.name}"):
                        tool.arguments = arguments
                        return tool
                return f"No tool matches {pattern} among {' '.join(tool.name for tool in tools)}"
