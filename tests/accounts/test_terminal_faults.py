"""A terminal whose sign-in, server or input is not what a command needs gets one sentence."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def other_site():
    """Answers every request with a page, and notes the `credentials` that came with it."""

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            site.credentials.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<h1>Welcome</h1>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as site:
        site.url, site.credentials = f"http://127.0.0.1:{site.server_port}", []
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        yield site
        site.shutdown()


def save_sign_in(terminal, text):
    terminal.home.mkdir()
    (terminal.home / "sign-in.json").write_text(text)


def test_a_damaged_sign_in_is_named(terminal):
    save_sign_in(terminal, '{"url": "http')
    assert "sign-in.json is damaged" in terminal.refusal("issue", "list")


def test_a_site_that_is_not_airside_is_named(terminal, other_site):
    env = {"AIRSIDE_URL": other_site.url, "AIRSIDE_TOKEN": "air_none"}
    assert f"{other_site.url} answered 200, but not as Airside does" in terminal.refusal("issue", "list", env=env)


def test_the_saved_token_goes_only_to_its_own_server(terminal, other_site):
    save_sign_in(terminal, json.dumps({"url": f"{other_site.url}/mine", "token": "air_saved", "workspace": "main"}))
    assert "not signed in" in terminal.refusal("issue", "list", env={"AIRSIDE_URL": other_site.url})
    assert other_site.credentials == []
    terminal.refusal("issue", "list", env={"AIRSIDE_URL": f"{other_site.url}/mine/"})
    assert other_site.credentials == ["Bearer air_saved"]


def test_ctrl_d_at_a_question(terminal, other_site):
    keyboard, tty = os.openpty()
    with terminal.spawn("login", other_site.url, stdin=tty, stderr=subprocess.PIPE) as login:
        os.write(keyboard, b"\x04")
        assert login.communicate(timeout=60)[1] == "The input ended before there was an answer.\n"
    for end in (keyboard, tty):
        os.close(end)
