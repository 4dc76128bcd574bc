"""A live feed that stalls, another host name, and a transcript too long for any tab."""

import contextlib
import socket
import socketserver
import threading

import pytest
from playwright.sync_api import expect

from airside_cli.stack.browser import sign_in_link
from airside_client import Client
from tests.support.stack import wait_for
from tests.web.chromium import OTHER_HOST
from tests.web.finding import button, column, field, pick, tile

pytestmark = pytest.mark.xdist_group("web")


class StallingProxy(socketserver.ThreadingTCPServer):
    """While `stalled`, what the server sends on a live feed is lost, and the connection stays open."""

    daemon_threads = True
    stalled = False

    def __init__(self, upstream_port):
        super().__init__(("127.0.0.1", 0), None)
        self.upstream_port, self.url = upstream_port, f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def finish_request(self, browser, _):
        is_feed = b"/events" in browser.recv(200, socket.MSG_PEEK)
        with socket.create_connection(("127.0.0.1", self.upstream_port)) as server:
            threading.Thread(target=self.pipe, args=[browser, server, False], daemon=True).start()
            self.pipe(server, browser, is_feed)

    def pipe(self, source, target, may_stall):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if not (may_stall and self.stalled):
                    target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def test_a_stalled_feed_is_noticed_and_caught_up_without_a_reload(visit, client, stack):
    issue = client.issues.create({"title": "Before"})
    with StallingProxy(stack.port) as proxy:
        page = visit(Client(proxy.url, client.token, client.workspace), "/issues")
        page.clock.install()
        page.reload()
        expect(tile(page, issue)).to_contain_text("Before")
        client.issues.edit(issue["key"], {"title": "Live"})
        expect(tile(page, issue)).to_contain_text("Live")
        page.evaluate("window.sameDocument = true")

        proxy.stalled = True
        client.issues.edit(issue["key"], {"title": "Missed", "status": "in_review"})
        page.clock.fast_forward(20_000)
        expect(page.get_by_text("Offline. Reconnecting…")).to_be_visible()
        expect(tile(page, issue)).to_contain_text("Live")

        proxy.stalled = False
        expect(tile(column(page, "In Review"), issue)).to_contain_text("Missed")
        expect(page.get_by_text("Offline. Reconnecting…")).to_be_hidden()
        assert page.evaluate("window.sameDocument")


def test_plain_http_under_another_name(new_page, client):
    issue = client.issues.create({"title": "Before"})
    page = new_page()
    page.goto(sign_in_link(client).replace("127.0.0.1", OTHER_HOST))
    page.get_by_role("link", name="Needs you").wait_for()
    page.goto(f"{client.url}/{client.workspace}/issues".replace("127.0.0.1", OTHER_HOST))
    assert not page.evaluate("isSecureContext")

    tile(page, issue).hover()
    pick(page, "p", "High")
    wait_for(lambda: client.issues.get(issue["key"])["priority"] == "high")
    client.issues.edit(issue["key"], {"title": "After"})
    expect(tile(page, issue)).to_contain_text("After")

    page.keyboard.press("Control+.")
    page.keyboard.press("c")
    field(page, "Title").press("Control+v")
    expect(field(page, "Title")).to_have_value(issue["key"])


def footprint(page):
    """Elements in the page, and megabytes of script memory after a collection."""
    page.request_gc()
    heap = page.context.new_cdp_session(page).send("Runtime.getHeapUsage")["usedSize"]
    return page.evaluate("document.querySelectorAll('*').length"), heap / 1e6


@pytest.mark.timeout(480)
def test_a_huge_transcript_levels_off_and_stays_reachable(visit, client, hire):
    script = "flood 5000 200\nask Go on? | Yes\nflood 100 60000\nflood 95000 200\nsay That was all."
    hire("Chatterbox", script)
    client.issues.create({"title": "Talk a lot", "to": "Chatterbox"})
    path = f"/sessions/{client.sessions.all()[0]['id']}"
    page = visit(client, path)
    expect(page.get_by_role("log")).to_contain_text("Line 5000 at")
    _, early_memory = footprint(page)

    button(page, "Yes").click()
    field(page, "Write to the agent").press_sequentially("Typing still works")
    expect(page.get_by_role("log")).to_contain_text("That was all.", timeout=360_000)
    expect(field(page, "Write to the agent")).to_have_value("Typing still works")
    elements, memory = footprint(page)
    assert elements < 1000
    assert memory < early_memory + 8

    later = visit(client, path)
    log = later.get_by_role("log")
    expect(log).to_contain_text("That was all.")
    log.hover()
    wait_for(lambda: later.mouse.wheel(0, -3000) or oldest_line(log) < 94_700)
    button(later, "Jump to the start").click()
    expect(log).to_contain_text("Line 1 at")
    log.hover()
    wait_for(lambda: later.mouse.wheel(0, 3000) or oldest_line(log) > 300)
    button(later, "Jump to the latest").click()
    expect(log).to_contain_text("That was all.")


def oldest_line(log):
    return int(log.get_by_text("Line").first.inner_text().split()[1])
