"""An HTTP server on loopback that keeps what it is sent."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.stack import wait_for


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """`statuses[path]` lists the next answers, after which it is 200. `"hold"` answers only once `release` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.statuses, self.release = [], {}, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def at(self, path):
        return [request for request in self.requests if request.path == path]

    def wait(self, path, count=1):
        wait_for(lambda: len(self.at(path)) >= count, what=f"{count} requests to {path}")
        return self.at(path)

    def handle_error(self, *_):
        """A sender that was killed cannot be answered."""

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        status = (self.server.statuses.get(self.path) or [200]).pop(0)
        self.server.requests.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if status == "hold":
            self.server.release.wait()
        self.send_response(200 if status == "hold" else status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
