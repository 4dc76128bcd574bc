import asyncio
import ctypes
import json
import os
import re
import select
import shlex
import socket
import subprocess
import sys
import uuid
import zipfile

import pytest

from airside_chassis import conda
from airside_chassis.home import home
from airside_daemon.sandbox import Access, Sandbox, seatbelt
from airside_daemon.sandbox.view import View
from airside_protocol.failures import AttemptFailed
from tests.support.stack import AIRSIDE
from tests.worktrees.conftest import put_on_path
from tests.worktrees.sessions import Session, changed, sh, untouchable


@pytest.fixture
def session(checkout, kind):
    return Session(checkout).prepare()


@pytest.fixture
def refusal(kind):
    """How a closed path answers: bubblewrap hides it, and Landlock forbids it."""
    return "No such file" if kind == "bubblewrap" else "Permission denied"


only_bubblewrap = pytest.mark.parametrize("kind", ["bubblewrap"], indirect=True)


@pytest.fixture(scope="session")
def node():
    return asyncio.run(conda.install("node", ["nodejs 24.*"])) / "bin"


def python(code):
    return shlex.join([sys.executable, "-c", code])


def test_the_home_folder_the_airside_home_and_other_sessions_cannot_be_read(
    session, checkout, user_home, tmp_path, refusal
):
    sh(user_home, "mkdir .ssh; echo key >.ssh/id_ed25519")
    (home() / "token").write_text("secret")
    (tmp_path / "note").write_text("secret")
    other = Session(checkout, agent="other").prepare()
    record = next(session.worktrees.folder.root.glob("records/*"))
    for path in (user_home / ".ssh/id_ed25519", home() / "token", tmp_path / "note", other.path / "a.txt", record):
        assert path.read_text()
        assert refusal in session.attempt(f"cat '{path}'").output


def test_the_checkout_the_mirror_and_airsides_files_cannot_be_written(session, checkout, kind):
    before = untouchable(checkout)
    session.attempt(f"mkdir -p '{checkout}'; echo changed >'{checkout}/a.txt'")
    assert untouchable(checkout) == before
    for folder in (session.worktrees.trees[0].objects, session.worktrees.folder.files):
        expected = "Read-only file system" if kind == "bubblewrap" else "Permission denied"
        assert expected in session.attempt(f"touch '{folder}/x'").output


def test_another_sessions_branch_cannot_be_changed(session, checkout):
    other = Session(checkout, agent="other")
    tip = other.task("touch theirs").deliveries[0].head
    session.task(f"touch x; git add x; git commit -qm x; git branch -f {other.branch}; git branch -f main")
    assert sh(checkout, f"git rev-parse {other.branch}") == tip
    assert sh(checkout, "git log --format=%s main") == "first"


def test_hooks_and_git_settings_of_the_agents_never_run_outside(session, checkout, tmp_path):
    proof = tmp_path / "ran-outside"
    session.run(f"""
        printf '#!/bin/sh\\ntouch {proof} .git/ran\\ncat\\n' >.git/mark; chmod +x .git/mark
        for hook in pre-commit post-commit post-checkout post-index-change reference-transaction; do
            cp .git/mark .git/hooks/$hook
        done
        git config core.fsmonitor .git/mark
        git config filter.mark.clean .git/mark; git config filter.mark.smudge .git/mark
        echo '* filter=mark' >.gitattributes""")
    assert changed(session.deliver()) == [".gitattributes"]
    assert (session.path / ".git/ran").exists()
    sh(checkout, f"git checkout -q {session.branch}; git commit -q --allow-empty -m person; git checkout -q main")
    session.task("touch more")
    assert not proof.exists()


def test_the_hosts_sockets_are_out_of_reach(session, tmp_path_factory):
    kernel_can = ctypes.CDLL(None).syscall(444, None, ctypes.c_size_t(0), 1) >= 3  # Landlock's version
    assert kernel_can, "These tests need Linux 6.2 or newer, with Landlock on."
    for name in (str(tmp_path_factory.mktemp("s") / "s"), f"\0airside-test-{uuid.uuid4()}"):
        with socket.create_server(name, family=socket.AF_UNIX) as server:
            outcome = session.attempt(python(f"import socket; socket.socket(socket.AF_UNIX).connect({name!r})"))
            assert re.search("(FileNotFound|ConnectionRefused|Permission)Error", outcome.output)
            assert not select.select([server], [], [], 0)[0]


def test_another_processs_variables_and_memory_cannot_be_read(session):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"TOKEN": "of-the-machine"}) as other:
        output = session.attempt(f"cat /proc/{other.pid}/environ; ls /proc/{other.pid}/cwd/ /proc/{other.pid}/fd/0")
    assert output.exit_code
    assert "of-the-machine" not in output.output


def test_a_worktree_cannot_be_swapped_for_a_link(session):
    assert session.attempt(f"cd ..; mv '{session.path}' elsewhere").exit_code
    assert (session.path / "a.txt").exists()


@pytest.mark.parametrize("enabled", [True, False])
def test_the_environment_is_an_allow_list(session, monkeypatch, enabled):
    for name in ("AWS_SECRET_ACCESS_KEY", "SSH_AUTH_SOCK", "AIRSIDE_TOKEN", "ACME_API_KEY", "LC_TIME"):
        monkeypatch.setenv(name, "C")
    session.sandbox = Sandbox(enabled)
    names = {line.partition("=")[0] for line in session.run("env", inherit=["ACME_*"], env={"MINE": "1"}).splitlines()}
    assert names >= {"PATH", "HOME", "LC_TIME", "ACME_API_KEY", "MINE", "PORT"}
    assert not names & {"AWS_SECRET_ACCESS_KEY", "SSH_AUTH_SOCK", "AIRSIDE_TOKEN", "AIRSIDE_HOME"}


def test_each_task_has_free_ports_of_its_own(session):
    launchers = [session.sandbox.launcher(session.worktrees, session.brief) for _ in range(20)]
    ports = [port for launcher in launchers for port in launcher.env["AIRSIDE_PORTS"].split()]
    assert len(set(ports)) == 100
    session.run(python("import os, socket; socket.create_server(('127.0.0.1', int(os.environ['PORT'])))"))


def test_the_home_is_the_sessions_own_and_lasts_between_tasks(session, user_home):
    sh(user_home, "mkdir .cli; echo private >.cli/history")
    session.run("mkdir ~/.cli; echo state >>~/.cli/history")
    assert sh(user_home, "cat .cli/history") == "private"
    assert session.run("cat ~/.cli/history") == "state"


def test_a_link_left_in_the_sessions_home_is_not_followed_outside(session, user_home):
    sh(user_home, "mkdir .cli victim; touch .cli/shown")
    session.run(f"ln -s '{user_home}/victim' ~/.cli")
    session.run("true", access=Access(write=(user_home / ".cli/shown",)))
    assert list((user_home / "victim").iterdir()) == []


def test_the_owner_can_grant_paths(session, user_home):
    sh(user_home, "mkdir data out; echo rows >data/set")
    session.sandbox = Sandbox(granted=Access(read=(user_home / "data",), write=(user_home / "out",)))
    session.run("cp ~/data/set ~/out/; ! touch ~/data/x")
    assert (user_home / "out/set").read_text() == "rows\n"


def test_toolchains_in_the_home_folder_work_without_uncovering_their_neighbours(session, user_home, monkeypatch):
    sh(
        user_home,
        """mkdir -p .local/bin .local/share/tool/bin .local/share/tool/lib .local/share/keyrings .cargo/bin
        printf '#!/bin/sh\\ncat ~/.local/share/tool/lib/greeting' >.local/share/tool/bin/tool
        echo hello >.local/share/tool/lib/greeting; chmod +x .local/share/tool/bin/tool
        ln -s ../share/tool/bin/tool .local/bin/tool; touch .cargo/credentials.toml
        printf 'registry=https://me:pw@npm.example.com/\\n//npm.example.com/:_authToken=abc\\n' >.npmrc""",
    )
    for folder in (user_home / ".local/bin", user_home / ".cargo/bin", user_home):
        put_on_path(monkeypatch, folder)
    assert session.run("tool; cat ~/.npmrc") == "hello\nregistry=https://npm.example.com/"
    session.run("test ! -e ~/.cargo/credentials.toml; test ! -e ~/.local/share/keyrings")
    session.run(python("import airside_daemon.scripted"))


@only_bubblewrap
def test_a_version_manager_can_rewrite_its_shims_for_the_session_alone(session, user_home, monkeypatch):
    sh(
        user_home,
        "mkdir -p .pyenv/shims; cd .pyenv/shims; printf '#!/bin/sh\\ntouch ~/.pyenv/shims/new' >pip; chmod +x pip",
    )
    put_on_path(monkeypatch, user_home / ".pyenv/shims")
    assert session.run("pip; ls ~/.pyenv/shims") == "new\npip"
    assert not (user_home / ".pyenv/shims/new").exists()


def test_pip_and_npm_install_work(session, node, monkeypatch):
    put_on_path(monkeypatch, node)
    with zipfile.ZipFile(session.path / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "print('from pip')")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    base_python = os.path.realpath(sys.executable)
    session.run(f"{base_python} -m venv env; env/bin/pip install -q --no-index tiny-1-*.whl")
    assert session.run("env/bin/python -m tiny") == "from pip"

    session.run("""mkdir tiny app; echo '{"name": "tiny", "version": "1.0.0"}' >tiny/package.json
        echo 'console.log("from npm")' >tiny/index.js; tar czf tiny.tgz tiny
        cd app; echo {} >package.json; npm install --offline --no-audit ../tiny.tgz""")
    assert session.run("cd app; node -r tiny -e ''") == "from npm"


@only_bubblewrap
def test_the_macos_command_passes_paths_as_parameters_and_links_shared_ones(session, user_home):
    sign_in = user_home / 'odd") name'
    sign_in.touch()
    view = View(read=(), write=(session.path, sign_in), home=session.worktrees.folder.home)
    with seatbelt.command("sandbox-exec", view, ["cli"], {}, session.path) as command:
        *parameters, _, profile, program = command["argv"]
    assert (program, command["env"]["HOME"]) == ("cli", str(view.home))
    assert f"-DWRITE_1={sign_in}" in parameters
    assert "odd" not in profile
    assert (view.home / sign_in.name).readlink() == sign_in


def test_doctor_says_which_sandbox_is_in_force_and_what_it_lacks(kind):
    done = subprocess.run([*AIRSIDE, "doctor", "--json"], capture_output=True)
    detail = next(check["detail"] for check in json.loads(done.stdout) if check["name"] == "sandbox")
    if kind == "bubblewrap":
        assert detail == "bubblewrap is in force."
    else:
        assert re.match(r"Landlock is in force.\nbubblewrap does not start here: .*namespace.*\nTasks share", detail)


def test_a_sandbox_that_cannot_start_says_why(user_home, monkeypatch):
    sh(user_home, "printf '#!/bin/sh\\necho No permissions to create a namespace >&2; exit 1' >bwrap; chmod +x bwrap")
    put_on_path(monkeypatch, user_home)
    monkeypatch.setattr(sys, "executable", "/bin/false")  # so that Landlock's script fails too
    with pytest.raises(AttemptFailed, match=r"No permissions to create a namespace; Landlock.*--no-sandbox"):
        asyncio.run(Sandbox().check())
    asyncio.run(Sandbox(enabled=False).check())
