"""A limit on a request's address and headers, which uvicorn's quicker parser would gather without end."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from airside_protocol import limits

_REFUSAL = f"A request's address and headers are at most {limits.HEAD_BYTES // limits.KIB} KiB."


class BoundedHeads(HttpToolsProtocol):
    _gathered = 0

    def data_received(self, data: bytes) -> None:
        self._gathered += len(data)
        super().data_received(data)
        if self._gathered > limits.HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(_REFUSAL)

    def on_headers_complete(self) -> None:
        self._gathered = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._gathered = 0
        super().on_body(body)
