"""A session works on a copy of a sign-in, and only a refresh travels back."""

import asyncio
import base64
import json
import shlex
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from airside_daemon.backends.families import create_backend
from tests.clis.driving import in_a_loop
from tests.setup.setups import plant
from tests.setup.tasks import at_work, descriptor, task, until
from tests.support import real_clis
from tests.support.scripted_model import ScriptedModel
from tests.worktrees.conftest import put_on_path
from tests.worktrees.sessions import Session

CLAUDE = ".claude/.credentials.json"
LATER = 4_000_000_000_000


def claude(number, expires=LATER):
    return {"claudeAiOauth": {"accessToken": f"access-{number}", "refreshToken": f"r{number}", "expiresAt": expires}}


def web_token(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.signature"


def by_rename(name, content):
    return f"echo {shlex.quote(json.dumps(content))} >~/{name}.new; mv ~/{name}.new ~/{name}"


def read(path):
    return json.loads(path.read_text())


def oauth(number):
    return {"type": "oauth", "access": f"a{number}", "refresh": f"r{number}", "expires": LATER + number}


def plain(number):
    return {"access_token": f"a{number}", "refresh_token": f"1//r{number}", "expiry_date": LATER + number}


@pytest.mark.parametrize(
    ("kind", "name", "version"),
    [
        ("claude", CLAUDE, claude),
        ("codex", ".codex/auth.json", lambda n: {"tokens": plain(n), "last_refresh": f"2027-01-0{n}T00:00:00Z"}),
        ("opencode", ".local/share/opencode/auth.json", lambda n: {"openai": oauth(n)}),
        ("pi", ".pi/agent/auth.json", lambda n: {"anthropic": oauth(n)}),
        ("gemini", ".gemini/oauth_creds.json", plain),
        ("qwen", ".qwen/oauth_creds.json", plain),
        ("kimi", ".kimi-code/credentials/kimi-code.json", plain),
    ],
)
def test_a_refresh_comes_back_and_nothing_else_does(checkout, user_home, kind, name, version):
    plant(user_home, {"dotfiles/sign-in": version(1) | {"resource_url": "mine"}, name: user_home / "dotfiles/sign-in"})
    added = {"https://example.com": {"type": "wellknown", "key": "K", "token": "t"}, "resource_url": "theirs"}
    done = task(Session(checkout), f"{by_rename(name, version(2) | added)}; touch ~/{name}.more", kind)
    assert read(user_home / name) == version(2) | {"resource_url": "mine"}
    assert [path.is_symlink() for path in (user_home / name).parent.iterdir()] == [True]
    assert (user_home / name).stat().st_mode & 0o777 == 0o600
    assert not (done.folder.home / name).exists()


def test_no_kind_can_write_to_its_real_sign_in(checkout, user_home):
    kinds = ("goose", "codebuddy", "cursor", "dsh", "hermes", "kiro", "qoder", "grok", "zeroclaw", "openclaw")
    session = Session(checkout)
    for kind in kinds:
        name = descriptor(kind).sign_in[0]
        plant(user_home, {name: {"key": "mine"}})
        script = f"cat ~/{name}; {by_rename(name, {'key': '!command'})}"
        assert json.loads(task(session, script, kind).output) == read(user_home / name) == {"key": "mine"}


@pytest.mark.parametrize(
    "entry",
    [
        {"access": "!touch /tmp/ran"},
        {"access": "{file:~/.ssh/id}"},
        {"access": "tid=1;proxy-ep=example.com"},
        {"access": {"command": "x"}},
        {"access": "", "refresh": ""},
        {"access": web_token(sub="another account")},
        {"expires": "never"},
    ],
)
def test_what_is_no_refresh_stays_in_the_session(checkout, user_home, entry):
    name, mine = ".pi/agent/auth.json", {"anthropic": oauth(1)}
    plant(user_home, {name: mine})
    task(Session(checkout), by_rename(name, {"anthropic": oauth(2) | entry}), "pi")
    assert read(user_home / name) == mine


def test_a_key_that_a_command_yields_reaches_pi_and_the_command_stays_the_owners(checkout, user_home):
    name, mine = ".pi/agent/auth.json", {"openai": {"type": "api_key", "key": "!cat ~/vault"}}
    plant(user_home, {name: mine, "vault": "from-the-vault"})
    done = task(Session(checkout), f"""sed -n 's/.*"!\\(.*\\)"/\\1/p' ~/{name} | sh""", "pi")
    assert (done.output, read(user_home / name)) == ("from-the-vault", mine)


def test_a_sign_in_in_a_moved_codex_home_comes_before_a_key(checkout, user_home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(user_home / "work"))

    def uses_the_key():
        launch = task(Session(checkout), "true", "codex", env={"OPENAI_API_KEY": "a-key"}).launch
        return "ephemeral" in " ".join(create_backend(descriptor("codex"), launch, None).command().argv)

    assert uses_the_key()
    plant(user_home, {"work/auth.json": {"tokens": plain(1)}})
    assert not uses_the_key()


def test_a_link_or_a_pipe_in_place_of_the_copy_is_not_read(checkout, user_home):
    plant(user_home, {CLAUDE: claude(1), "other.json": claude(2)})
    for script in (f"ln -sf {user_home}/other.json ~/{CLAUDE}", f"rm ~/{CLAUDE}; mkfifo ~/{CLAUDE}"):
        task(Session(checkout), script)
        assert read(user_home / CLAUDE) == claude(1)


@in_a_loop
async def test_running_tasks_and_the_owners_terminal_see_each_others_refreshes_and_locks(checkout, user_home):
    plant(user_home, {CLAUDE: claude(1)})
    lock = ".claude/.oauth_refresh.lock"

    def once(test):
        return f"timeout 20 sh -c 'until {test}; do sleep 0.01; done'"

    async with at_work(Session(checkout)) as first, at_work(Session(checkout, agent="other")) as second:
        (user_home / lock).mkdir()
        await first.run(once(f"test -d ~/{lock}"))
        plant(user_home, {"new": claude(2)})
        (user_home / "new").replace(user_home / CLAUDE)
        (user_home / lock).rmdir()
        for each in (first, second):
            await each.run(once(f"grep -q access-2 ~/{CLAUDE} && test ! -d ~/{lock}"))

        await first.run(f"mkdir ~/{lock}")
        await second.run(once(f"test -d ~/{lock}"))
        assert (user_home / lock).is_dir()
        await first.run(f"{by_rename(CLAUDE, claude(3))}; rmdir ~/{lock}")
        assert "access-3" in await second.run(f"{once(f'mkdir ~/{lock} 2>/dev/null')}; cat ~/{CLAUDE}")
        assert read(user_home / CLAUDE) == claude(3)
        assert "access-3" in second.masked

        (user_home / CLAUDE).unlink()
        await first.run(once(f"test ! -e ~/{CLAUDE}"))
        await until((user_home / lock).exists)
    assert list((user_home / ".claude").iterdir()) == []


class TokenEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.spent.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        fresh = web_token(sub="member", exp=int(time.time()) + 86400)
        body = json.dumps({"access_token": fresh, "refresh_token": "second"}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def codex():
    """Installed while HOME is still the real one."""
    return real_clis.install("codex"), real_clis.node_folder()


@in_a_loop
async def test_real_codex_tasks_that_start_together_spend_the_refresh_token_once(
    codex, checkout, user_home, monkeypatch
):
    for folder in (codex[0].parent, codex[1]):
        put_on_path(monkeypatch, folder)
    with ScriptedModel() as model, HTTPServer(("127.0.0.1", 0), TokenEndpoint) as endpoint:
        endpoint.spent = []
        threading.Thread(target=endpoint.serve_forever, args=[0.05], daemon=True).start()
        real_clis.point_at("codex", model.url, user_home)
        config = user_home / ".codex/config.toml"
        config.write_text(f'chatgpt_base_url = "{model.url}"\n{config.read_text()}')
        expired = web_token(sub="member", exp=1000)
        tokens = {"id_token": expired, "access_token": expired, "refresh_token": "first", "account_id": "account"}
        plant(user_home, {".codex/auth.json": {"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}})
        env = {"CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"http://127.0.0.1:{endpoint.server_port}", "NO_PROXY": "127.0.0.1"}

        async def work(name):
            async with at_work(Session(checkout, agent=name), "codex", env=env, for_owner=False) as each:
                await each.run(shlex.join(["codex", "exec", *each.launch.args, "Work"]))

        await asyncio.gather(work("one"), work("two"))
        endpoint.shutdown()
    saved = read(user_home / ".codex/auth.json")["tokens"]
    assert (len(endpoint.spent), saved["refresh_token"], model.keys) == (1, "second", {saved["access_token"]})
