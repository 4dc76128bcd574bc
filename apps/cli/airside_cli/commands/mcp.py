"""Give your own assistant the board tools, as an MCP server on standard input and output."""

import json
import sys

from airside_cli import output, signin
from airside_client import Problem

_INTERNAL_ERROR, _PARSE_ERROR = -32603, -32700


def command() -> None:
    """Give your own assistant the board tools, as an MCP server on standard input and output. They act as you."""
    client = signin.connect()
    headers = {"Accept": "application/json, text/event-stream"}
    for line in filter(str.strip, sys.stdin):
        try:
            message = dict(json.loads(line))
        except (ValueError, TypeError):
            _refuse(None, _PARSE_ERROR, "The line is not a JSON object.")
            continue
        try:
            answer = client.send("POST", "/mcp", message, headers=headers, workspace=client.workspace).data
        except Problem as problem:
            if "id" in message:
                _refuse(message["id"], _INTERNAL_ERROR, problem.detail)
            continue
        if answer:
            if message.get("method") == "initialize" and (result := json.loads(answer).get("result")):
                headers["MCP-Protocol-Version"] = result["protocolVersion"]
            output.as_json(json.loads(answer))


def _refuse(request_id: object, code: int, sentence: str) -> None:
    output.as_json({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": sentence}})
