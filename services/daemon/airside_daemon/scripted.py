#!/usr/bin/env python3
"""The scripted agent: it speaks Claude Code's stream-json and follows a script in place of a model.

One file on the standard library, so that it starts at once and can be installed under any name.
docs/agent-clis.md lists the steps.
"""
# ruff: noqa: PTH103, PTH105, PTH107, PTH110, PTH111, PTH119, PTH120, PTH123  (pathlib is slow to import)

from __future__ import annotations

import json
import os
import re
import select
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Json = dict[str, Any]

DEFAULT_SCRIPT = """
plan [>] Read the request | [ ] Leave a note
think I am the scripted agent: no model is at work here, only a fixed script.
plan [x] Read the request | [>] Leave a note
append SCRIPTED.md - The scripted agent was here.
plan [x] Read the request | [x] Leave a note
say I added a line to `SCRIPTED.md`. This is a scripted run: choose a real agent CLI for real work.
"""
FENCE = re.compile(r"^(`{3,}|~{3,})script[ \t]*\r?\n(.*?)^\1[ \t]*\r?$", re.M | re.S)
ERRORS = {"401": "Invalid API key", "429": "Rate limit reached", "quota": "You have reached your usage limit"}
JOBS_QUESTION = "Airside here: your turn has ended with background jobs still running."
STEP_SECONDS = 0.01


class TurnEnded(Exception):
    """Carries the fields of a result that is an error."""


def send(message: Json) -> None:
    sys.stdout.write(json.dumps(message) + "\n")
    sys.stdout.flush()


def option(name: str) -> str | None:
    return sys.argv[sys.argv.index(name) + 1] if name in sys.argv[:-1] else None


def new_id() -> str:
    return os.urandom(16).hex()


def steps_of(script: str) -> list[str]:
    return [line.strip() for line in script.splitlines() if line.strip() and not line.lstrip().startswith("#")]


class Agent:
    def __init__(self) -> None:
        self.id = option("--resume") or new_id()
        self.path = os.path.expanduser(f"~/.local/state/airside-scripted/{os.path.basename(self.id)}.json")
        self.saved: Json = {"script": [], "next": 0, "totals": [0, 0, 0.0], "values": {}}
        self.model = option("--model") or "scripted"
        self.unread = b""
        self.prompts: list[Json] = []
        self.replies: dict[str, Json] = {}
        self.jobs: list[Any] = []
        self.instructions = self.response = ""
        self.about_jobs = "I cannot tell."
        self.used = [0, 0]
        self.interrupted = self.stubborn = False

    # The protocol

    def serve(self) -> None:
        if option("--resume"):
            try:
                with open(self.path, encoding="utf-8") as file:
                    self.saved = json.load(file)
            except OSError:
                self.result(startup_failure_reason="resume_target_not_found", result="No conversation found.")
                sys.exit(1)
        if start := os.environ.get("AIRSIDE_SCRIPT_START"):
            time.sleep(86400 if start == "hang" else 0)
            sys.exit(start)
        while True:
            self.until(lambda: bool(self.prompts), obey=False)
            self.take_turn()

    def listen(self, seconds: float | None) -> None:
        if select.select([0], [], [], seconds)[0]:
            chunk = os.read(0, 1 << 20)
            if not chunk:
                time.sleep(86400 if self.stubborn else 0)
                sys.exit(0)
            *lines, self.unread = (self.unread + chunk).split(b"\n")
            for line in filter(None, lines):
                self.hear(json.loads(line))
        if any(job.poll() is not None for job in self.jobs):
            self.jobs = [job for job in self.jobs if job.returncode is None]
            self.announce_jobs()

    def hear(self, message: Json) -> None:
        if message["type"] == "user":
            self.prompts.append(message)
        elif message["type"] == "control_response":
            self.replies[message["response"]["request_id"]] = message["response"]["response"]
        elif message["type"] == "control_request":
            self.instructions = message["request"].get("appendSystemPrompt", self.instructions)
            self.interrupted |= message["request"]["subtype"] == "interrupt" and not self.stubborn
            reply = {"subtype": "success", "request_id": message["request_id"], "response": {}}
            send({"type": "control_response", "response": reply})

    def until(self, done: Callable[[], object], *, poll: bool = False, obey: bool = True) -> None:
        while not (obey and self.interrupted) and not done():
            self.listen(STEP_SECONDS if poll or self.jobs else None)
        if obey and self.interrupted:
            raise TurnEnded({"subtype": "error_during_execution", "terminal_reason": "aborted_tools"})

    def take_prompt(self) -> str:
        message = self.prompts.pop(0)
        send({**message, "isReplay": True})
        content = message["message"]["content"]
        return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)

    def take_turn(self) -> None:
        self.interrupted, self.response, self.used = False, "", [0, 0]
        self.save()
        send({"type": "system", "subtype": "init", "session_id": self.id, "model": self.model})
        prompt = self.take_prompt()
        try:
            if self.saved.get("corrupt"):
                raise TurnEnded({"result": self.saved["corrupt"]})
            if prompt.startswith(JOBS_QUESTION):
                self.step_say(self.about_jobs)
            else:
                self.choose_script(prompt)
            while self.saved["next"] < len(self.saved["script"]):
                self.run(self.saved["script"][self.saved["next"]])
                self.saved["next"] += 1
        except TurnEnded as ended:
            self.result(**ended.args[0])
        else:
            self.result(is_error=False, result=self.response)

    def choose_script(self, prompt: str) -> None:
        """A script that was cut short goes on, unless the prompt brings another."""
        saved = self.saved
        found = steps_of(fences[-1][1]) if (fences := FENCE.findall(prompt)) else None
        asking = saved.pop("asking", False)
        saved["values"].update(prompt=prompt, instructions=self.instructions)
        if saved["next"] >= len(saved["script"]) or found not in (None, saved["script"]):
            fallback = os.environ.get("AIRSIDE_SCRIPT") or DEFAULT_SCRIPT
            saved.update(script=steps_of(fallback) if found is None else found, next=0)
        elif asking:
            saved["values"]["answer"] = prompt
            saved["next"] += 1

    def run(self, line: str) -> None:
        name, _, rest = line.partition(" ")
        step = getattr(self, "step_" + name.replace("-", "_"), None)
        if step is None:
            raise TurnEnded({"result": f"The script has an unknown step: {name}"})
        self.listen(0)
        self.until(lambda: True)
        values = self.saved["values"] | {"now": f"{time.time():.6f}"}
        try:
            step(re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), rest.strip()))
        except (OSError, ValueError, LookupError) as error:
            raise TurnEnded({"result": f"The step `{line}` went wrong: {error}"}) from error

    def save(self, *, past_this_step: bool = False) -> None:
        self.saved["next"] += past_this_step
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        with open(self.path + ".new", "w", encoding="utf-8") as file:
            json.dump(self.saved, file)
        os.replace(self.path + ".new", self.path)

    def result(self, **fields: Any) -> None:
        if self.saved["script"] and not self.saved.get("forgotten"):
            self.save()
        elif os.path.exists(self.path) and self.saved.get("forgotten"):
            os.remove(self.path)
        read, written, dollars = self.saved["totals"]
        figures = {
            "usage": {"input_tokens": self.used[0], "output_tokens": self.used[1]},
            "modelUsage": {self.model: {"inputTokens": read, "outputTokens": written}},
            "total_cost_usd": dollars,
        }
        send({"type": "result", "subtype": "success", "is_error": True, "session_id": self.id, **figures, **fields})

    def speak(self, **block: Any) -> None:
        send({"type": "assistant", "message": {"role": "assistant", "content": [block]}, "session_id": self.id})

    def use(self, tool: str, tool_input: Json, work: Callable[[], tuple[str, bool]]) -> None:
        call_id = new_id()
        self.speak(type="tool_use", id=call_id, name=tool, input=tool_input)
        self.save()
        output, failed = work()
        self.saved["values"]["result"] = output.strip()
        self.give_result(call_id, output, failed)

    def give_result(self, call_id: str, output: str, failed: bool) -> None:
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
        send({"type": "user", "message": {"role": "user", "content": [block]}, "session_id": self.id})

    def permission(self, tool: str, tool_input: Json) -> Json:
        request_id = new_id()
        request = {"subtype": "can_use_tool", "tool_name": tool, "input": tool_input}
        send({"type": "control_request", "request_id": request_id, "request": request})
        self.until(lambda: request_id in self.replies)
        return self.replies.pop(request_id)

    def start(self, command: str, output: Any, **options: Any) -> Any:
        import subprocess

        return subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)

    def execute(self, command: str) -> tuple[str, bool]:
        import tempfile

        with tempfile.TemporaryFile() as output:
            process = self.start(command, output)
            try:
                self.until(lambda: process.poll() is not None, poll=True)
            finally:
                process.kill()
            output.seek(0)
            return output.read().decode(errors="replace"), process.returncode != 0

    def announce_jobs(self) -> None:
        tasks = [{"task_id": str(job.pid)} for job in self.jobs]
        send({"type": "system", "subtype": "background_tasks_changed", "tasks": tasks})

    # The steps

    def step_say(self, text: str) -> None:
        self.response = text.replace("\\n", "\n")
        self.speak(type="text", text=self.response)

    def step_think(self, text: str) -> None:
        self.speak(type="thinking", thinking=text)

    def step_shell(self, command: str) -> None:
        self.use("Bash", {"command": command}, lambda: self.execute(command))

    def step_approval(self, command: str) -> None:
        def work() -> tuple[str, bool]:
            allowed = self.permission("Bash", {"command": command})["behavior"] == "allow"
            self.saved["values"]["answer"] = "allowed" if allowed else "denied"
            return self.execute(command) if allowed else ("Denied.", True)

        self.use("Bash", {"command": command}, work)

    def step_background(self, command: str) -> None:
        self.jobs.append(self.start(command, sys.stderr, start_new_session=True))
        self.announce_jobs()

    def step_about_jobs(self, reply: str) -> None:
        self.about_jobs = reply

    def step_write(self, rest: str, mode: str = "w") -> None:
        path, _, text = rest.partition(" ")
        content = text.replace("\\n", "\n") + "\n"

        def work() -> tuple[str, bool]:
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            with open(path, mode, encoding="utf-8") as file:
                file.write(content)
            return f"Wrote {path}", False

        self.use("Write", {"file_path": path, "content": content}, work)

    def step_append(self, rest: str) -> None:
        self.step_write(rest, "a")

    def step_plan(self, rest: str) -> None:
        statuses = {"x": "completed", ">": "in_progress", "-": "cancelled"}
        entries = re.findall(r"\s*(?:\[(.)\])?\s*([^|]+)", rest)
        todos = [{"content": text.strip(), "status": statuses.get(mark, "pending")} for mark, text in entries]
        self.use("TodoWrite", {"todos": todos}, lambda: ("Updated the plan.", False))

    def step_ask(self, rest: str) -> None:
        question, *options = (part.strip() for part in rest.split("|"))
        asked = {"questions": [{"question": question, "options": [{"label": label} for label in options]}]}

        def work() -> tuple[str, bool]:
            answer = self.permission("AskUserQuestion", asked)["updatedInput"]["answers"][question]
            self.saved["values"]["answer"] = answer
            return answer, False

        self.saved["asking"] = True
        self.use("AskUserQuestion", asked, work)
        del self.saved["asking"]

    def step_tool(self, rest: str) -> None:
        name, _, text = rest.partition(" ")
        arguments = json.loads(text or "{}", strict=False)
        self.use(f"mcp__airside__{name}", arguments, lambda: call_board_tool(name, arguments))

    def step_wait(self, path: str) -> None:
        self.save()
        self.until(lambda: os.path.exists(path), poll=True)

    def step_wait_steer(self, _: str) -> None:
        self.save()
        self.until(lambda: self.prompts)
        self.saved["values"]["steer"] = self.take_prompt()

    def step_sleep(self, seconds: str) -> None:
        end = time.monotonic() + float(seconds)
        self.until(lambda: time.monotonic() >= end, poll=True)

    def step_flood(self, rest: str) -> None:
        count, size, pause, *_ = [*rest.split(), 0, 0]
        for number in range(1, int(count) + 1):
            self.step_think(f"Line {number} at {time.time():.6f} ".ljust(int(size), "x"))
            self.listen(float(pause))
            self.until(lambda: True)

    def step_calls(self, count: str) -> None:
        for number in range(int(count)):
            call_id = new_id()
            self.speak(type="tool_use", id=call_id, name="Read", input={"file_path": f"file{number}.txt"})
            self.give_result(call_id, f"The text of file {number}.", False)

    def step_raw(self, text: str) -> None:
        os.write(1, text.encode().decode("unicode_escape").encode("latin-1") + b"\n")

    def step_usage(self, rest: str) -> None:
        read, written, dollars, *_ = [*rest.split(), 0]
        added = [int(read), int(written), float(dollars)]
        self.used = [self.used[0] + int(read), self.used[1] + int(written)]
        self.saved["totals"] = [round(total + added[index], 10) for index, total in enumerate(self.saved["totals"])]

    def step_fail(self, rest: str) -> None:
        status, _, words = rest.partition(" ")
        self.saved["next"] += 1
        if status == "quota" and words:
            limit = {"status": "rejected", "resetsAt": int(time.time() + float(words))}
            send({"type": "rate_limit_event", "rate_limit_info": limit})
            words = ""
        message = (words or ERRORS.get(status) or f"API Error: {status}") if status.isdigit() else ERRORS.get(status)
        raise TurnEnded({"result": message or rest, "api_error_status": int(status) if status.isdigit() else None})

    def step_crash(self, words: str) -> None:
        self.save(past_this_step=True)
        sys.exit(words or "The scripted agent crashed, as its script asked.")

    def step_hang(self, _: str) -> None:
        self.save(past_this_step=True)
        self.until(lambda: False)

    def step_hang_tool(self, name: str) -> None:
        self.speak(type="tool_use", id=new_id(), name=name or "Bash", input={})
        self.step_hang("")

    def step_ignore_interrupts(self, _: str) -> None:
        self.stubborn = True

    def step_forget(self, _: str) -> None:
        self.saved["forgotten"] = True

    def step_corrupt(self, words: str) -> None:
        self.saved["corrupt"] = words or "The conversation holds something that cannot be read."


def call_board_tool(name: str, arguments: Json) -> tuple[str, bool]:
    """MCP over streamable HTTP."""
    import urllib.error
    import urllib.request

    with open(option("--mcp-config") or "", encoding="utf-8") as file:
        server = json.load(file)["mcpServers"]["airside"]
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream", **server["headers"]}

    def post(method: str, **fields: Any) -> Any:
        body = json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode()
        with urllib.request.urlopen(urllib.request.Request(server["url"], body, headers)) as response:
            if session := response.headers["Mcp-Session-Id"]:
                headers["Mcp-Session-Id"] = session
            text = response.read().decode()
        return json.loads((re.findall(r"^data: ?(.+)$", text, re.M) or [text or "{}"])[-1])

    try:
        client = {"name": "airside-scripted", "version": "1"}
        post("initialize", id=1, params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        headers["MCP-Protocol-Version"] = "2025-06-18"
        post("notifications/initialized")
        reply = post("tools/call", id=2, params={"name": name, "arguments": arguments})
    except urllib.error.URLError as error:
        return str(error), True
    if "error" in reply:
        return reply["error"]["message"], True
    return "\n".join(block.get("text", "") for block in reply["result"]["content"]), reply["result"].get(
        "isError", False
    )


if __name__ == "__main__":
    if "--version" in sys.argv:
        print("1.0.0 (Airside scripted agent)")
    elif "-p" in sys.argv:
        Agent().serve()
    else:
        print(f"This is the scripted conversation {option('--resume')}. Each line runs in a shell; Ctrl-D leaves.")
        sys.stdout.flush()
        os.execvp("sh", ["sh"])
