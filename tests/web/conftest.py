"""One browser for all of these tests. Each page is watched for errors, policy violations and other hosts."""

import contextlib
from urllib.parse import urlsplit

import pytest

from tests.web.chromium import chromium, new_context, sign_in


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_page(browser):
    """`new_page(**context_options)` gives a page that is signed in nowhere."""
    faults, hosts = [], []

    def open_page(**options):
        context = cleanup.enter_context(new_context(browser, **options))
        hosts.append(contacted := set())
        context.on("request", lambda request: contacted.add(urlsplit(request.url).netloc))
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("dialog", lambda dialog: faults.append(f"A script ran: {dialog.message}"))
        return context.new_page()

    with contextlib.ExitStack() as cleanup:
        yield open_page
    assert not faults
    assert all(len(contacted) <= 1 for contacted in hosts), hosts


@pytest.fixture
def visit(new_page):
    """`visit(client, "/issues")` gives that page of the client's workspace, signed in as the client."""

    def open_page(client, path="", **options):
        page = new_page(base_url=f"{client.url}/{client.workspace}/", **options)
        sign_in(page.context, client)
        page.goto(f"{client.url}/{client.workspace}{path}")
        page.get_by_role("main").wait_for()
        return page

    return open_page


@pytest.fixture
def hire(client, start_daemon):
    """`hire(name, script)` makes a scripted agent, on a machine that is online."""
    start_daemon(client)

    def create(name, script=None):
        env = {"AIRSIDE_SCRIPT": script} if script else {}
        return client.agents.create({"name": name, "runtime": "scripted", "env": env})

    return create
