"""A web server for an agent to fetch from. It answers for any host, so it can stand in as a machine's proxy too."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.fetched.append(self.path)
        self.wfile.write(f"HTTP/1.0 200 OK\r\n\r\nThe page at {self.path}".encode())


@contextlib.contextmanager
def web_server():
    """It has a `url`, and lists what was `fetched`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Page) as server:
        server.url, server.fetched = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def stand_in_internet():
    """Give a server, and the variables with which a daemon takes it for its proxy and asks no real package index."""
    with web_server() as internet, web_server() as index:
        yield internet, {"http_proxy": internet.url, "HTTP_PROXY": internet.url, "PIP_INDEX_URL": f"{index.url}/simple"}
