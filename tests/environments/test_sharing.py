"""What a setup makes is built once, and each session has its own view of it: by layers, or else by copies."""

import asyncio
import os
import shlex
import sys

import pytest

from airside_daemon import disk
from airside_daemon.environments import shelf
from airside_daemon.sandbox import Sandbox
from airside_daemon.worktrees import clean_up
from airside_protocol.failures import AttemptFailed
from tests.worktrees.sessions import Session, changed, sh

# It makes a large folder and a small file, and stamps them so that a second run shows.
INSTALL = "mkdir deps; head -c 3000000 /dev/urandom >deps/blob; od -An -N8 -tx8 /dev/urandom | tee deps/stamp >note"


@pytest.fixture(params=["layers", "copies", "no sandbox"])
def sandbox(request):
    return Sandbox(enabled=request.param != "no sandbox", layered=None if request.param == "layers" else False)


class SessionFor(Session):
    """A session whose brief has these fields."""

    def __init__(self, checkout, fields, **options):
        super().__init__(checkout, **options)
        self.fields = fields

    @property
    def brief(self):
        return super().brief.model_copy(update=self.fields)


def stamp(checkout, setup=INSTALL, **options):
    return Session(checkout, setup=setup, **options).prepare().run("cat deps/stamp")


def test_sessions_share_one_run_and_none_sees_anothers_writes(checkout, sandbox):
    first, second, third = (Session(checkout, agent=name, sandbox=sandbox, setup=INSTALL) for name in "abc")
    made = first.prepare().run("cat deps/stamp; echo mine >deps/stamp; echo mine >note; touch work")
    assert second.prepare().run("cat deps/stamp; rm -rf deps") == made
    assert third.prepare().run("cat note; cmp note deps/stamp") == made
    assert changed(first.deliver()) == ["work"]
    assert changed(second.deliver()) == []
    assert first.prepare().run("cat deps/stamp note") == "mine\nmine"
    assert second.prepare().run("ls") == "a.txt\nb.txt\nnote"


def test_a_session_adds_no_copy_where_there_are_layers(checkout):
    session = Session(checkout, setup=INSTALL).prepare()
    assert session.run("wc -c <deps/blob") == "3000000"
    assert asyncio.run(disk.size(session.worktrees.folder.root)) < 500_000


def test_the_agents_own_commit_passes_over_what_the_setup_made(checkout):
    session = Session(checkout, setup=INSTALL).prepare()
    assert session.run("touch work; git add -A; git commit -qm work; git show --format= --name-only") == "work"


def test_a_virtual_environment_leads_to_the_sessions_own_source(checkout, sandbox):
    sh(checkout, "mkdir src; echo 'print(1)' >src/app.py; git add .; git commit -qm app")
    setup = f"""{shlex.quote(os.path.realpath(sys.executable))} -m venv --without-pip .venv
        echo "$PWD/src" >"$(echo .venv/lib/*/site-packages)/app.pth"; ln -s "$PWD/src" .venv/source
        printf '#!%s/.venv/bin/python\\nimport app' "$PWD" >.venv/bin/app; chmod +x .venv/bin/app
        head -c 3000000 /dev/zero >.venv/blob"""
    for number in "23":
        session = Session(checkout, agent=number, sandbox=sandbox, setup=setup).prepare()
        output = session.run(f"""echo 'print({number})' >src/app.py; . .venv/bin/activate; app
            readlink .venv/source; python -c 'import sys; print(sys.prefix)'""")
        assert output.splitlines() == [number, f"{session.path}/src", f"{session.path}/.venv"]


@pytest.mark.parametrize(
    ("change", "runs_again"),
    [
        ("echo more >>a.txt; echo new >c.txt; mkdir docs; touch docs/page; echo x >schema/notes.md", False),
        ("echo more >>b.txt", True),
        ("echo more >schema/2.sql", True),
        ("mkdir schema/more; touch schema/more/3.sql", True),
        ("mkdir web; echo {} >web/package.json", True),
        ("echo MODE=other >.env", True),
    ],
)
def test_the_setup_runs_again_only_when_its_inputs_change(checkout, change, runs_again):
    sh(checkout, "mkdir schema; echo 1 >schema/1.sql; echo .env >.gitignore; git add .; git commit -qm schema")
    sh(checkout, "echo MODE=dev >.env")
    options = {"setup": f"cat b.txt .env schema/*.sql; {INSTALL}", "copy_ignored": [".env"]}
    before = stamp(checkout, **options)
    sh(checkout, change)
    assert (stamp(checkout, **options) != before) == runs_again


def test_a_changed_command_replaces_what_the_old_one_made_and_loses_no_file(checkout, sandbox):
    session = Session(checkout, sandbox=sandbox, setup=INSTALL)
    session.task("echo mine >deps/report")
    session.repos[0].setup = "mkdir deps; echo new >deps/stamp"
    assert session.prepare().run("cat deps/*; ls") == "new\na.txt\nb.txt\ndeps"
    assert [path.read_text() for path in session.worktrees.folder.tmp.glob("*/deps/report")] == ["mine\n"]
    assert "deps, note moved to" in " ".join(session.worktrees.notes)


def test_the_setups_edits_to_tracked_files_are_named_and_not_delivered(checkout):
    session = Session(checkout, setup="echo rewritten >a.txt")
    assert changed(session.task("touch work")) == ["work"]
    assert "edits to a.txt" in " ".join(session.worktrees.notes)


def test_the_owners_caches_are_filled_and_never_written(checkout, user_home, tmp_path, monkeypatch):
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
    sh(tmp_path, "mkdir modules; echo module >modules/kept")
    sh(user_home, "mkdir -p .npm/_cacache .m2/repository; echo package >.npm/_cacache/kept; touch .m2/settings.xml")
    setup = "cat ~/.npm/_cacache/kept >~/go/pkg/mod/from-setup"
    first, second = (SessionFor(checkout, {"for_owner": True}, agent=name, setup=setup) for name in "ab")
    listing = "cat ~/.npm/_cacache/* ~/go/pkg/mod/*; ls ~/.m2"
    assert first.prepare().run(f"{listing}; echo x >~/.npm/_cacache/kept; rm ~/go/pkg/mod/*").split() == [
        "package", "package", "module", "repository",
    ]  # fmt: skip
    assert second.prepare().run(listing).split() == ["package", "package", "module", "repository"]
    assert sh(tmp_path, f"cat modules/* '{user_home}'/.npm/_cacache/*") == "module\npackage"


def test_work_for_another_member_sees_none_of_the_owners_caches(checkout, user_home):
    sh(user_home, "mkdir -p .npm/_cacache; echo private >.npm/_cacache/kept")
    setup = "cat ~/.npm/_cacache/kept >seen; true"
    assert SessionFor(checkout, {"for_owner": True}, setup=setup).prepare().run("cat seen") == "private"
    assert Session(checkout, agent="b", setup=setup).prepare().run("cat seen; test ! -e ~/.npm") == ""


def test_a_new_environment_starts_from_the_last_ones_caches(checkout, sandbox):
    setup = "mkdir -p ~/.cache/uv; cat b.txt >>~/.cache/uv/downloads"
    Session(checkout, sandbox=sandbox, setup=setup).task("echo the agent >>a.txt")
    sh(checkout, "echo c >b.txt")
    assert Session(checkout, agent="b", sandbox=sandbox, setup=setup).prepare().run("cat ~/.cache/uv/*") == "b\nc"


def test_a_link_that_the_setup_leaves_uncovers_nothing(checkout, user_home):
    sh(user_home, "mkdir -p .ssh .npm/_cacache .cargo/bin; echo key >.ssh/id")
    setup = f"mkdir -p ~/.cache; ln -s '{user_home}/.ssh' ~/.cache/uv"
    SessionFor(checkout, {"for_owner": True}, setup=setup).task("true")
    sh(user_home, "mkdir -p .cache/uv")
    assert SessionFor(checkout, {"for_owner": True}, agent="b", setup=setup).prepare().run("ls ~/.cache/uv/") == ""


def test_only_the_setup_sees_its_secrets(checkout, sandbox):
    secrets = {"setup_secrets": {"repo-0": {"TOKEN": "a-private-token", "INDEX": "https://me:a-password@example.com"}}}
    setup = 'echo ${#TOKEN} >length; echo "key=$TOKEN" >.npmrc; mkdir out; echo a-password >out/log; touch out/kept'
    session = SessionFor(checkout, secrets, sandbox=sandbox, setup=setup).prepare()
    assert session.run('cat length; ls out; test ! -e .npmrc; test -z "$TOKEN$INDEX"') == "15\nkept"
    assert "wrote TOKEN into .npmrc" in " ".join(session.worktrees.notes)
    assert not asyncio.run(disk.files_holding(["a-private-token"], shelf.environments_root().parent))

    session.repos[0].setup = 'echo "refused $TOKEN"; exit 1'
    with pytest.raises(AttemptFailed, match=r"refused \[masked\]"):
        session.prepare().run("true")


def test_a_setup_on_an_agents_branch_gets_no_secrets(checkout):
    first = Session(checkout)
    first.task("echo 'echo ${#TOKEN} >length' >install.sh")
    secrets = {"setup_secrets": {"repo-0": {"TOKEN": "a-private-token"}}}
    above = SessionFor(checkout, secrets, agent="b", setup="sh install.sh", base_branch=first.branch)
    assert above.prepare().run("cat length") == "0"


def test_an_environment_stays_while_a_session_uses_it(checkout):
    session = Session(checkout, setup=INSTALL)
    session.task("touch work")
    made = session.run("cat deps/stamp")
    asyncio.run(shelf.tidy(max_age=0))
    assert session.run("cat deps/stamp") == made

    assert asyncio.run(clean_up(lambda _: False, 0, 0)) == [session.id]
    asyncio.run(shelf.tidy(max_age=0))
    assert asyncio.run(disk.size(shelf.environments_root())) < 100_000
    assert session.prepare().run("ls work; cat deps/stamp") not in (made, "work")
