"""A git remote over HTTP, which takes a push only with a credential."""

import contextlib
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.stack import git


class _Git(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        env = {"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": self.server.root, "GIT_HTTP_EXPORT_ALL": "1"}
        env |= {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command}
        env |= {"CONTENT_TYPE": self.headers.get("content-type", "")}
        env |= {"REMOTE_USER": "airside"} if self.headers["authorization"] else {}
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        answer = subprocess.run(["git", "http-backend"], env=env, input=body, capture_output=True).stdout
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

    do_POST = do_GET


@contextlib.contextmanager
def served_clone(checkout, folder):
    """The URL of a bare clone, which lies at `folder/remote.git`."""
    git(folder, "clone", "--quiet", "--bare", "--single-branch", checkout, "remote.git")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Git) as server:
        server.root = str(folder)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/remote.git"
        finally:
            server.shutdown()
