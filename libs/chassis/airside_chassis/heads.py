"""Two amendments to uvicorn: a request's head has a limit, and a response's head travels with its body."""

from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from airside_protocol import limits

_REFUSAL = f"A request's address and headers are at most {limits.HEAD_BYTES // limits.KIB} KiB."


class _HeldHead:
    """Stands in for a response's transport until its first bytes are out. Two writes would wake the client twice."""

    def __init__(self, cycle: RequestResponseCycle) -> None:
        self._cycle, self._transport, self._head = cycle, cycle.transport, b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._head and b"\r\ncontent-length: " in data:
            self._head = data
        else:
            self._cycle.transport = self._transport
            self._transport.writelines((self._head, data))


class BoundedHeads(HttpToolsProtocol):
    """uvicorn's quicker parser would gather an address or a header without end."""

    _gathered = 0

    def data_received(self, data: bytes) -> None:
        self._gathered += len(data)
        super().data_received(data)
        if self._gathered > limits.HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(_REFUSAL)

    def on_headers_complete(self) -> None:
        self._gathered = 0
        former = self.cycle
        super().on_headers_complete()
        if self.cycle is not former and self.scope["method"] != "HEAD":
            self.cycle.transport = cast(Any, _HeldHead(self.cycle))

    def on_body(self, body: bytes) -> None:
        self._gathered = 0
        super().on_body(body)
