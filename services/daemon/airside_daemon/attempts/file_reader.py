"""Reads a file exactly as an agent would, through a shell that runs beside its CLI in the same sandbox.

The daemon never opens a path that an agent names. So no link or race leads further than the agent can go itself.
"""

import base64
import os
import select
import threading
from typing import IO

from airside_protocol.limits import ATTACHMENT_BYTES, MIB
from airside_protocol.problems import Problem

_SILENCE_SECONDS = 30
_PATH_BYTES = 4000
# For each line of input it prints the file in base64, and then a dot and one letter that says how that went.
_SHELL = f"""(
    exec <"/dev/fd/$1" >"/dev/fd/$2" 2>/dev/null
    while IFS= read -r path; do
        case $path in "~/"*) path=$HOME/${{path#??}} ;; esac
        if [ ! -e "$path" ]; then printf .m
        elif [ ! -f "$path" ]; then printf .i
        elif [ "$(wc -c <"$path")" -gt {ATTACHMENT_BYTES} ]; then printf .l
        elif base64 <"$path"; then printf .k
        else printf .u
        fi
    done
) &
shift 2
exec "$@"
"""
_READ, _TOO_LARGE = b"k", b"l"
_REFUSALS = {
    b"m": "does not exist. Give its whole path, or one from the folder where you started",
    b"i": "is not a plain file. To attach a folder, pack it first",
    _TOO_LARGE: f"is too large: an attachment is at most {ATTACHMENT_BYTES // MIB} MiB",
}


class FileReader:
    """Start the CLI with `before` and `pass_fds`, then call `started`. Close it once the CLI has ended."""

    def __init__(self) -> None:
        (their_input, self._requests), (self._replies, their_output) = os.pipe(), os.pipe()
        os.set_blocking(self._requests, False)
        self.pass_fds = [their_input, their_output]
        self.before = ["/bin/sh", "-c", _SHELL, "airside-file-reader", *map(str, self.pass_fds)]
        self._in_use = threading.Lock()
        self._open = True

    def started(self) -> None:
        while self.pass_fds:
            os.close(self.pass_fds.pop())

    def close(self) -> None:
        self.started()
        with self._in_use:
            self._hang_up()

    def copy(self, path: str, target: IO[bytes]) -> None:
        """Write the file's content to `target`, or raise a `Problem` that says why not. It blocks."""
        request = path.encode(errors="replace")
        if b"\n" in request or b"\0" in request or len(request) > _PATH_BYTES:
            raise Problem("invalid", "A path is one line, of ordinary length.")
        with self._in_use:
            try:
                if not self._open:
                    raise EOFError
                os.write(self._requests, request + b"\n")
                verdict = self._receive(target)
            except (OSError, EOFError, ValueError):
                self._hang_up()  # whatever comes next would be the rest of this reply
                advice = "POST it to $AIRSIDE_URL/api/v1/workspaces/$AIRSIDE_WORKSPACE/attachments?name=NAME&issue=KEY"
                raise Problem("unavailable", f"The file could not be copied. With $AIRSIDE_TOKEN, {advice}.") from None
        if verdict != _READ:
            raise Problem("invalid", f"{path} {_REFUSALS.get(verdict, 'cannot be read')}.")

    def _receive(self, target: IO[bytes]) -> bytes:
        pending, size = b"", 0
        while True:
            content, dot, verdict = (pending + self._next_chunk().replace(b"\n", b"")).partition(b".")
            whole = len(content) - len(content) % 4
            size += target.write(base64.b64decode(content[:whole]))
            if size > ATTACHMENT_BYTES:  # it grew after it was measured
                self._hang_up()
                return _TOO_LARGE
            if verdict:
                return verdict
            pending = content[whole:] + dot

    def _next_chunk(self) -> bytes:
        ready = select.poll()
        ready.register(self._replies, select.POLLIN)
        if ready.poll(_SILENCE_SECONDS * 1000) and (chunk := os.read(self._replies, MIB)):
            return chunk
        raise EOFError

    def _hang_up(self) -> None:
        if self._open:
            self._open = False
            os.close(self._requests)
            os.close(self._replies)
