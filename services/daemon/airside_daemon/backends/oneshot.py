"""A CLI with no protocol: it takes one request in its arguments, prints its response and exits."""

from collections import deque
from collections.abc import Sequence

from airside_daemon.backends.driver import Driver
from airside_daemon.backends.interface import Command, Emit, Image, Launch
from airside_daemon.backends.lines import Json, shown
from airside_daemon.backends.pipes import CliError
from airside_daemon.descriptors.schema import Descriptor, fill
from airside_protocol.limits import BODY_BYTES

_EXIT = "airside-exit-status "
# The shell holds the CLI back until its prompt is on disk, and tells how it ended.
_WRAPPER = f'read -r _ || exit; "$@" </dev/null; printf "\\n{_EXIT}%s\\n" "$?"'


class OneshotDriver(Driver):
    takes_images = False

    def __init__(self, descriptor: Descriptor, launch: Launch, emit: Emit) -> None:
        super().__init__(descriptor, launch, emit)
        self._lines: deque[str] = deque()
        self._size = 0
        self._status: str | None = None

    def command(self) -> Command:
        argv, env = super().command()
        request = f"Read the file {self.files / 'prompt.md'} and do what it asks."
        return Command(["/bin/sh", "-c", _WRAPPER, "sh", *fill(argv, "request", request)], env)

    def start_turn(self, key: str, text: str, images: Sequence[Image]) -> None:
        self.write("prompt.md", f"{self.instructions}\n\n{text}".lstrip())
        self.send(b"\n")

    def cancel_turn(self) -> None:
        self.finish()

    def receive(self, message: Json) -> None:
        """All of its output is text."""

    def read_line(self, line: str) -> None:
        if line.startswith(_EXIT):
            self._status = line.removeprefix(_EXIT)
        else:
            self._lines.append(shown(line))
            self._size += len(self._lines[-1]) + 1
            while self._size > BODY_BYTES:  # the response is at the end
                self._size -= len(self._lines.popleft()) + 1
            self.progress()

    def output_ended(self, error: CliError) -> None:
        self.response = "\n".join(self._lines).strip()
        if self._status == "0" and self.response:
            self.finish()
        else:
            self.finish(CliError(f"{self.response[-500:]}\n{error}", exited=self._status is None))
