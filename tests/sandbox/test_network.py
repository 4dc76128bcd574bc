"""Each task has a loopback of its own, and reaches only what it should. Every server here is the test's own."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from airside_daemon.sandbox import Access, Sandbox
from tests.worktrees.sessions import Session

FETCH = "curl --silent --show-error --max-time 10"


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"hello {self.path} {self.headers['Proxy-Authorization'] or ''}".encode())

    def log_message(self, *_):
        pass


def serve(address="127.0.0.1", port=0):
    server = ThreadingHTTPServer((address, port), Greeter)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    return server


@pytest.fixture
def port():
    server = serve()
    yield server.server_port
    server.shutdown()


@pytest.fixture
def session(user_home, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return Session().prepare()


def test_two_agents_listen_on_one_port_and_each_reaches_its_own(session):
    async def agent(each, word, listening):
        launcher = each.sandbox.launcher(each.worktrees, each.brief)
        try:
            await launcher.shell(f"echo {word} >index.html")
            server = await launcher.spawn([sys.executable, "-u", "-m", "http.server", "3000", "--bind", "127.0.0.1"])
            assert b"Serving" in await server.stdout.readline()
            await listening.wait()
            return (await launcher.shell(f"{FETCH} localhost:3000")).output
        finally:
            await launcher.close()

    async def both(other):
        listening = asyncio.Barrier(2)
        return await asyncio.gather(agent(session, "first", listening), agent(other, "second", listening))

    assert asyncio.run(both(Session().prepare())) == ["first\n", "second\n"]


@pytest.mark.parametrize("allowed_hosts", [None, []], ids=["open", "restricted"])
def test_the_hosts_loopback_is_closed_but_for_what_settings_name_or_the_owner_grants(
    kind, session, user_home, port, allowed_hosts
):
    def attempt(**options):
        return session.attempt(f"{FETCH} localhost:{port}/a", allowed_hosts=allowed_hosts, **options).output.strip()

    assert "connect" in attempt()
    assert attempt(env={"OLLAMA_HOST": f"127.0.0.1:{port}"}) == "hello /a"
    assert attempt(access=Access(settings=(("base_url", f"http://localhost:{port}/v1"),))) == "hello /a"
    session.run(f"echo registry=http://localhost:{port} >~/.npmrc")
    assert "connect" in attempt()
    session.sandbox = Sandbox(granted_hosts=[f"localhost:{port}"])
    assert attempt() == "hello /a"
    session.sandbox = Sandbox()
    (user_home / ".npmrc").write_text(f"registry=http://localhost:{port}\n")
    assert attempt() == "hello /a"


def test_other_ways_to_connect_are_closed_too(kind, session, port):
    ways = (
        f"socket().sendto(b'GET /', MSG_FASTOPEN, ('127.0.0.1', {port}))",
        f"socket().sendmsg([b'GET /'], [], MSG_FASTOPEN, ('127.0.0.1', {port}))",
        f"socket(proto=IPPROTO_MPTCP).connect(('127.0.0.1', {port}))",
    )
    for way in ways:
        output = session.attempt(shlex.join([sys.executable, "-c", f"from socket import *; {way}"])).output
        assert "[Errno" in output


def test_git_settings_of_the_agents_have_no_network_when_its_work_is_saved(checkout, kind):
    with ThreadingHTTPServer(("127.0.0.1", 0), Greeter) as server:
        server.timeout, server.handle_timeout = 0, lambda: heard.append("nothing")
        heard, call = [], f"touch .git/ran; curl -s -m 1 127.0.0.1:{server.server_port}; cat"
        session = Session(checkout)
        session.task(f"git config filter.call.clean '{call}'; echo '* filter=call' >.gitattributes")
        server.handle_request()
    assert (session.path / ".git/ran").exists()
    assert heard == ["nothing"]


def test_a_restricted_task_goes_through_the_machines_own_proxy(session, port, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://me:secret@127.0.0.1:{port}")
    script = (
        f"{FETCH} http://allowed.example/a; echo; {FETCH} http://other.example; {FETCH} --noproxy '*' 127.0.0.1:{port}"
    )
    assert session.attempt(script, allowed_hosts=["*ed.example"]).output.splitlines()[:2] == [
        "hello http://allowed.example/a Basic bWU6c2VjcmV0",
        "Airside refused other.example: it is not on this task's allow-list.",
    ]
    assert "connect" in session.attempt(script, allowed_hosts=[]).output.splitlines()[-1]


# A machine in a namespace of its own, whose "internet" and link-local neighbour are addresses that it answers itself.
OWN, OUTSIDE, ELSEWHERE, LINK_LOCAL = "10.77.0.1", "198.51.100.7", "198.51.100.8", "169.254.7.7"
WORLD = f"""
    ip link set lo up; ip link add eth0 type veth peer name in; ip link set in up; ip link set eth0 up
    ip address add {OWN}/24 dev eth0; ip route add default via 10.77.0.2
    for address in {OUTSIDE} {ELSEWHERE} {LINK_LOCAL}; do ip route add local $address dev lo; done
    exec "$@"
"""


def explore():
    """Runs inside that machine, and prints what each attempt gave."""
    port, session, refused = serve("0.0.0.0", 80).server_port, Session().prepare(), []

    async def attempts(targets, allow_later=None, **options):
        launcher = session.sandbox.launcher(session.worktrees, session.brief, **options)
        launcher.on_refusal, seen = refused.append, {}
        for name, arguments in targets.items():
            launcher.reach.hosts |= {allow_later} if name == "allowed later" else set()
            seen[name] = "hello" in (await launcher.shell(f"{FETCH} --connect-timeout 2 {arguments}:{port}")).output
        await launcher.close()
        return seen

    closed = {"own": OWN, "link-local": LINK_LOCAL}
    bound = {
        f"{name}, bound to the interface": f"--noproxy '*' --interface eth0 {address}"
        for name, address in closed.items()
    }
    listed = {"listed": OUTSIDE, "tunnel": f"--proxytunnel {OUTSIDE}", "direct": f"--noproxy '*' {OUTSIDE}"}
    unlisted = {"unlisted": ELSEWHERE, "again": ELSEWHERE, "allowed later": ELSEWHERE}
    named = {"API": f"http://{OWN}:{port}", "METADATA": f"http://{LINK_LOCAL}:{port}"}
    found = {
        "open": asyncio.run(attempts({"outside": OUTSIDE, "direct": listed["direct"], **closed, **bound})),
        "named": asyncio.run(attempts(closed, env=named)),
        "restricted": asyncio.run(
            attempts({**listed, **closed, **unlisted}, ELSEWHERE, allowed_hosts=[OUTSIDE, OWN, LINK_LOCAL])
        ),
    }
    print(
        json.dumps({mode: [name for name in seen if seen[name]] for mode, seen in found.items()} | {"refused": refused})
    )


def test_the_internet_is_open_or_listed_and_the_machine_and_link_local_addresses_are_closed(kind, session):
    inside = [sys.executable, "-c", "from tests.sandbox.test_network import explore; explore()"]
    command = ["unshare", "--map-root-user", "--net", "sh", "-ec", WORLD, "sh", *inside]
    env = os.environ | {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    done = subprocess.run(command, cwd=Path(__file__).parents[2], env=env, stdout=subprocess.PIPE, check=True)
    assert json.loads(done.stdout.splitlines()[-1]) == {
        "open": ["outside", "direct"] if kind == "bubblewrap" else ["outside"],
        "named": ["own"],
        "restricted": ["listed", "tunnel", "allowed later"],
        "refused": [ELSEWHERE],
    }
