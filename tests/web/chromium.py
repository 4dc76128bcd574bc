"""Opening the web app in Chromium, for the tests, the screenshots and the benchmark."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

from airside_cli.stack.browser import sign_in_link

DESKTOP = {"viewport": {"width": 1440, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
OTHER_HOST = "board.test"
PATIENCE_MS = 60_000


@contextlib.contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = [f"--host-resolver-rules=MAP {OTHER_HOST} 127.0.0.1", "--no-proxy-server"]
        with playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags) as browser:
            yield browser


def new_context(browser, **options):
    context = browser.new_context(**DESKTOP | {"locale": "en-US", "reduced_motion": "reduce"} | options)
    context.set_default_timeout(PATIENCE_MS)
    return context


def sign_in(context, client):
    token = sign_in_link(client).partition("#")[2]
    assert context.request.post(f"{client.url}/api/v1/sign-in", data={"link": token}).ok
