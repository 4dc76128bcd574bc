"""Turns what happens in an attempt into reports that are masked, cut to size and safe to store."""

import asyncio
import re
import string
from typing import Any

import orjson

from airside_daemon.masking import Masker
from airside_daemon.spool import Spool
from airside_protocol.limits import JSON_DEPTH, KIB, MIB, RAW_OUTPUT_BYTES, SHOWN_BYTES
from airside_protocol.reports import Activity, Failure, Given, Plan, Raw, Report, Step

CUT_MARK = "\n[… cut]"
PLAN_STEPS = 200
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LONGEST_SECRET = 8 * KIB
_RAW_PART_BYTES = 64 * KIB
_PREVIEW_SECONDS = 0.002
"""A turn's result follows its last passage sooner than this, and the passage then needs no preview."""
_SETTLE_SECONDS = 0.5
_RAW_SECONDS = 0.5
_PATIENCE = {
    "response": 0.2, "usage": 0.2, "given": 1, "prepared": 1, "resumable": 1, "delivered": 1, "raw": 1, "changes": 1,
}  # fmt: skip
"""The seconds for which these wait for a report to travel with, since each batch costs the server a transaction."""
_WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation


def storable(text: str) -> str:
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub("\ufffd", text)


class Transcript:
    def __init__(self, spool: Spool, masker: Masker) -> None:
        self.masker = masker
        self._spool = spool
        self._loop = asyncio.get_running_loop()
        self._writing: asyncio.Handle | None = None
        self._sending: asyncio.TimerHandle | None = None
        self._passage: str | None = None
        self._passage_timer: asyncio.Handle | None = None
        self._response = self._kept_response = ""
        self._call: tuple[str, Any, dict[str, Any]] | None = None
        """The last tool call and how it is shown, which its result repeats."""
        self._raw: list[str] = []
        self._raw_waiting = 0
        self._raw_total = 0
        self._raw_timer: asyncio.Handle | None = None

    async def room(self) -> None:
        await self._spool.room()

    def add(self, report: Report) -> None:
        """For a report whose text is already fit to leave the machine."""
        if report.kind in ("activity", "finished"):
            self._keep_passage()
        if report.kind == "finished":
            self._flush_raw()
        self._append(report)

    def _append(self, report: Report) -> None:
        """What one read of the CLI's output brings is written at once."""
        self._spool.append(report)
        self._writing = self._writing or self._loop.call_soon(self._write)
        patience = _PATIENCE.get(report.type if isinstance(report, Activity) else report.kind)
        if patience is None:
            self._send()
        elif self._sending is None or self._sending.when() > self._loop.time() + patience:
            if self._sending:
                self._sending.cancel()
            self._sending = self._loop.call_later(patience, self._send)

    def _write(self) -> None:
        self._writing = None
        self._spool.write()

    def _send(self) -> None:
        if self._sending:
            self._sending.cancel()
            self._sending = None
        self._spool.hurry()

    def shown(self, text: str, limit: int = SHOWN_BYTES) -> str:
        # Masking comes before the last cut, which could otherwise leave half of a secret.
        head = text[: limit + _LONGEST_SECRET]
        masked = self.masker.text(storable(head))
        encoded = masked.encode()
        if len(encoded) <= limit and len(head) == len(text):
            return masked
        return encoded[: limit - len(CUT_MARK.encode())].decode(errors="ignore") + CUT_MARK

    def shown_input(self, value: Any) -> Any:
        fitted = self._fit(value, JSON_DEPTH // 2)
        text = orjson.dumps(fitted, default=str).decode()
        return fitted if len(text) <= 2 * SHOWN_BYTES else self.shown(text)

    def _fit(self, value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return self.shown(value)
        if isinstance(value, dict | list) and not depth:
            return CUT_MARK.strip()
        if isinstance(value, dict):
            return {self.shown(str(key)): self._fit(item, depth - 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._fit(item, depth - 1) for item in value]
        return value

    def shown_failure(self, failure: Failure) -> Failure:
        return failure.model_copy(update={"message": self.shown(failure.message, 8 * KIB)})

    def think(self, text: str, *, ephemeral: bool = False) -> None:
        self.add(Activity(type="thought", body=self.shown(text), ephemeral=ephemeral))

    def act(self, tool: str, input: Any, result: str | None = None) -> None:
        """Without a result, the call has only begun."""
        if self._call is None or self._call[0] != tool or self._call[1] is not input:
            self._call = tool, input, {"tool": self.shown(tool, KIB), "input": self.shown_input(input)}
        shown = None if result is None else self.shown(result)
        self.add(Activity(type="action", **self._call[2], result=shown, ephemeral=result is None))

    def plan(self, plan: Plan) -> None:
        steps = [Step(content=self.shown(step.content, KIB), status=step.status) for step in plan.steps[:PLAN_STEPS]]
        self.add(Plan(steps=steps))

    def given(self, text: str) -> None:
        text = self.masker.text(storable(text))
        for start in range(0, len(text), MIB):
            self.add(Given(text=text[start : start + MIB]))

    def say(self, text: str) -> None:
        """Shows a passage at once. It lasts as a thought unless it turns out to be the turn's response."""
        self._keep_passage()
        self._passage = self.shown(text)
        self._passage_timer = self._loop.call_later(_PREVIEW_SECONDS, self._preview_passage)

    def respond(self, text: str) -> None:
        body = self.shown(text)
        if self._passage is not None and self._passage.strip() == body.strip():
            self._take_passage()
        if self._kept_response not in body:
            body = f"{self._kept_response}\n\n{body}"
        self._response = body
        self.add(Activity(type="response", body=body))

    def keep_response(self) -> None:
        """Let the answer so far open each later one, since only the last becomes a comment."""
        self._kept_response = self._response[-SHOWN_BYTES:]

    def _preview_passage(self) -> None:
        self._append(Activity(type="thought", body=self._passage or "", ephemeral=True))
        self._passage_timer = self._loop.call_later(_SETTLE_SECONDS, self._keep_passage)

    def _take_passage(self) -> str | None:
        if self._passage_timer:
            self._passage_timer.cancel()
        passage, self._passage = self._passage, None
        return passage

    def _keep_passage(self) -> None:
        if passage := self._take_passage():
            self._append(Activity(type="thought", body=passage))

    def stream(self, so_far: str) -> None:
        """Shows a passage as it grows, but only while the server keeps up."""
        # The last word may be the start of a secret, which masking would not recognise yet.
        whole_words = so_far.rstrip(_WORD_CHARACTERS)
        if whole_words.strip() and not self._spool.is_behind:
            self.think(whole_words, ephemeral=True)

    def raw(self, lines: list[str]) -> None:
        if self._raw_total > RAW_OUTPUT_BYTES:
            return
        text = "\n".join(lines)
        size = len(text.encode(errors="replace")) + 1
        self._raw_total += size
        self._raw_waiting += size
        self._raw.append(text if self._raw_total <= RAW_OUTPUT_BYTES else "[… the rest of the output is not kept]")
        if self._raw_waiting >= _RAW_PART_BYTES:
            self._flush_raw()
        elif self._raw_timer is None:
            self._raw_timer = self._loop.call_later(_RAW_SECONDS, self._flush_raw)

    def _flush_raw(self) -> None:
        if self._raw_timer:
            self._raw_timer.cancel()
        if self._raw:
            self._append(Raw(text=self.masker.text(storable("\n".join(self._raw) + "\n"))))
        self._raw, self._raw_waiting, self._raw_timer = [], 0, None
