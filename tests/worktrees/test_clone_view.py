"""Git in a worktree answers as in the member's clone, and about nothing else."""

import asyncio
import base64
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from airside_chassis.home import allow_local_repo
from airside_daemon import worktrees
from airside_daemon.worktrees.origins import origin_of
from tests.worktrees.sessions import Session, changed, files, make_remote, make_repo, sh, untouchable

QUESTIONS = """
    git describe main; git tag; git remote -v; git symbolic-ref refs/remotes/origin/HEAD; git config branch.main.merge
    git for-each-ref refs/heads refs/remotes | grep -v airside/; git log --format=%s origin/main origin/release-1.0
"""
EVERY_OBJECT = "git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'"
MEMBER = "Member", "member@example.com"


def clone(remote, path, *options):
    sh(remote, f"git clone -q {' '.join(options)} '{remote.as_uri()}' '{path}'")
    allow_local_repo(path)
    return path


def merge(session):
    return asyncio.run(worktrees.merge(session.id, "repo-0", member=MEMBER))


@pytest.fixture
def remote(checkout):
    sh(checkout, "git tag -am old v1.0; git checkout -qb release-1.0; touch r; git add r; git commit -qm release")
    sh(checkout, "git checkout -q main; git commit -q --allow-empty -m second; git tag -am new v9.9.9; git tag light")
    return make_remote(checkout)


def test_refs_and_remotes_are_the_members_and_stay_so(remote, user_home):
    mine = clone(remote, user_home / "mine")
    sh(mine, "git branch -q topic origin/release-1.0; git branch gone; git commit -q --allow-empty -m unpushed")
    session = Session(mine).prepare()
    assert session.run(QUESTIONS) == sh(mine, QUESTIONS)
    assert "Do not push" in sh(session.path, "! git push origin HEAD 2>&1")
    session.run("touch x")
    assert session.deliver().notes == []

    sh(mine, "git push -q; git tag -d light; git tag -am next v10; git branch -D gone; git branch gone/again")
    sh(mine, "git branch -f topic main; git remote add fork ssh://git@example.com/fork")
    assert session.prepare().run(f"git fsck --no-dangling; {QUESTIONS}") == sh(mine, QUESTIONS)
    assert session.deliver().notes == []


def test_a_repository_by_url_answers_as_a_fresh_clone(checkout, remote, user_home):
    session = Session(remote.as_uri())
    for number in range(2):
        assert session.prepare().run(QUESTIONS) == sh(clone(remote, user_home / f"fresh-{number}"), QUESTIONS)
        session.deliver()
        sh(checkout, f"git tag -am more v10.{number}; git push -q --tags origin main:new-{number} :refs/tags/light")
        sh(checkout, "git tag -f light v1.0")


def test_a_branch_that_the_agent_moved_is_not_overwritten(checkout):
    sh(checkout, "git branch topic; git branch other")
    session = Session(checkout)
    handover = session.task("git checkout -q topic; git commit -q --allow-empty -m agents; git checkout -q -")
    assert "not delivered" in handover.notes[0]

    sh(checkout, "git commit -q --allow-empty -m members; git branch -f topic; git branch -f other")
    assert session.prepare().run("git log -1 --format=%s topic; git log -1 --format=%s other") == "agents\nmembers"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me@mail.example:SECRET@example.com/a.git", "https://example.com/a.git"),
        ("https://SECRET@example.com/a.git?token=SECRET", "https://example.com/a.git"),
        ("ssh://git:SECRET@example.com/a.git", "ssh://git@example.com/a.git"),
        ("git@example.com:a.git", "git@example.com:a.git"),
        ("forge:a.git", "https://example.com/a.git"),
    ],
)
def test_a_remotes_address_comes_without_credentials(checkout, url, shown):
    sh(checkout, f"git remote add origin '{url}'; git config url.https://SECRET@example.com/.insteadOf forge:")
    session = Session(checkout).prepare()
    assert session.run("git remote get-url origin") == shown
    assert "SECRET" not in (session.path / ".git/config").read_text()


def test_a_submodule_is_fetched_with_origins_credentials_and_keeps_none(checkout, user_home):
    class SignedIn(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:SECRET').decode()}":
                return super().do_GET()
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            return self.end_headers()

    library = make_remote(make_repo(user_home / "library"))
    sh(library, "git update-server-info")
    sh(checkout, f"git -c protocol.file.allow=always submodule -q add '{library}' lib")
    sh(checkout, "git config -f .gitmodules submodule.lib.url ../library.git; git commit -qam lib")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SignedIn, directory=user_home)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://me:SECRET@127.0.0.1:{server.server_port}/app.git"
        sh(checkout, f"git submodule -q deinit lib; git remote add origin {url}")
        session = Session(checkout).prepare()
        server.shutdown()
    assert session.run("cat lib/a.txt; grep -rl SECRET . || true") == "a"


def test_nothing_else_of_the_repository_can_be_read(checkout):
    sh(checkout, "for n in $(seq 25); do git commit -q --allow-empty -m $n; done")
    sh(checkout, "echo PURGED >key; git add key; git commit -qm key; git tag -am UNTAGGED draft; echo DRAFTED >wip")
    chat = Session(checkout, agent="chat", private=True)
    chat.task("echo PRIVATE >diary")
    assert "PURGED" in chat.run(EVERY_OBJECT)
    sh(checkout, "rm wip; git tag -d draft; git reset -q --hard HEAD~; echo STASHED >.env; git stash -q --all")
    sh(checkout, "git gc -q; git stash drop -q")

    seen = Session(checkout).prepare().run(f"git fsck; git branch --all; {EVERY_OBJECT}")
    assert [word for word in ("PURGED", "UNTAGGED", "DRAFTED", "PRIVATE", "STASHED", "chat") if word in seen] == []
    assert changed(chat.task("git fsck; cat key wip >more")) == ["diary", "more"]


def test_a_clones_pack_is_lent_as_it_is_only_while_all_of_it_is_reached(checkout, user_home):
    sh(checkout, "git checkout -qb leak; echo PURGED >key; git add key; git commit -qm key; git checkout -q main")
    mine = clone(make_remote(checkout), user_home / "mine")
    [pack] = mine.glob(".git/objects/pack/*.pack")
    assert (Session(mine).prepare().worktrees.trees[0].objects / "pack" / pack.name).samefile(pack)

    sh(mine, "git branch -qdr origin/leak")
    assert "PURGED" not in Session(mine).prepare().run(f"git fsck; {EVERY_OBJECT}")


def test_a_private_chat_pushes_nothing_and_can_be_taken_over(remote):
    before = sh(remote, "git for-each-ref; git count-objects")
    chat = Session(remote.as_uri(), agent="chat", private=True, checkpoints=True).prepare()
    chat.run("echo PRIVATE >diary")
    asyncio.run(worktrees.checkpoint(chat.id))
    assert changed(chat.deliver()) == ["diary"]
    assert changed(chat.task("touch more")) == ["diary", "more"]
    assert sh(remote, "git for-each-ref; git count-objects") == before
    assert "PRIVATE" not in Session(remote.as_uri(), agent="other").prepare().run(EVERY_OBJECT)

    assert changed(Session(remote.as_uri(), start_from=chat.branch).task("true")) == ["diary", "more"]


def test_a_session_of_an_older_version_goes_on_and_leaves_the_mirror(checkout):
    sh(checkout, "echo draft >wip; git tag v1")
    session = Session(checkout)
    session.task("touch one; git add one; git commit -qm one; echo stashed >>a.txt; git stash -q")
    Session(checkout, agent="other").task("echo PRIVATE >diary")
    [file] = session.worktrees.folder.root.glob("records/*.json")
    fields = json.loads(file.read_text())
    file.write_text(json.dumps({k: v for k, v in fields.items() if k not in ("history", "asked", "sparse", "private")}))
    shutil.rmtree(session.worktrees.trees[0].objects.parent)
    (session.path / ".git/objects/info/alternates").write_text(f"{origin_of(session.repos[0]).objects}\n")
    sh(session.path, "git tag -d v1; git update-ref refs/remotes/origin/main main")

    assert "PRIVATE" not in session.prepare().run(EVERY_OBJECT)
    assert session.run("git fsck --no-dangling; git tag; git branch --remotes; git stash pop -q") == "v1"
    assert changed(session.deliver()) == ["a.txt", "one"]


@pytest.fixture
def monorepo(user_home):
    script = "for d in api web web/ui; do mkdir $d; for n in 1 2; do echo $d$n >$d/$n; done; done; echo top >top"
    source = make_repo(user_home / "mono", f"{script}; git add .; git commit -qm 1; echo 2 >web/2; git commit -qam 2")
    remote = make_remote(source)
    sh(remote, "git config uploadpack.allowFilter true")
    return source, remote


@pytest.mark.parametrize(
    ("options", "narrowing"),
    [
        ("--sparse", "set web"),
        ("--filter=blob:none --sparse", "set --sparse-index web"),
        ("--filter=blob:none --sparse", "set --no-cone /top /web/1"),
        ("--filter=tree:0 --sparse", "set web"),
        ("--filter=blob:none", "disable"),
        ("--filter=blob:none --depth=1 --sparse", "set web"),
    ],
)
def test_sparse_and_partial_clones_work_from_start_to_merge(monorepo, user_home, options, narrowing):
    source, remote = monorepo
    mine = clone(remote, user_home / "mine", options)
    sh(mine, f"git sparse-checkout {narrowing}; echo draft >>top")
    before, away = untouchable(mine), remote.rename(remote.with_name("away"))
    session = Session(mine).prepare()
    assert files(session.path) == files(mine)
    session.run("echo edit >>web/1; mkdir -p docs; seq 120 | while read n; do echo page $n >docs/$n; done")
    handover = session.deliver()
    assert handover.failure is None
    assert [path for path in changed(handover) if "docs" not in path] == ["web/1"]
    assert len(changed(handover)) == 121
    assert untouchable(mine) == before

    away.rename(remote)
    sh(source, "echo newer >api/1; echo newer >web/2; git commit -qam 3; git push -q origin main")
    sh(mine, "git checkout -q top; git pull -q")
    assert len(changed(session.task("git merge -q main; echo again >>web/1"))) == 121
    assert merge(session).outcome == "landed"
    assert sh(mine, "git status --short; cat web/1; git show main:api/1 main:api/2") == "web1\nedit\nagain\nnewer\napi2"
    assert (mine / "api").exists() == (narrowing == "disable")


def test_a_partial_clone_fetches_another_base_branch_and_can_publish(monorepo, user_home):
    source, remote = monorepo
    sh(source, "git checkout -qb next; echo next >web/1; git commit -qam next; git push -q origin next")
    mine = clone(remote, user_home / "mine", "--filter=blob:none")
    sh(mine, "git branch -q next origin/next")
    session = Session(mine, base_branch="next")
    assert changed(session.task("git show HEAD:web/1 >copy")) == ["copy"]
    assert asyncio.run(worktrees.publish(session.id, "repo-0")).outcome == "landed"
    assert sh(remote, f"git show {session.branch}:copy") == "next"


def test_a_sparse_checkout_outlives_its_git_folder(monorepo, user_home):
    mine = clone(monorepo[1], user_home / "mine", "--sparse")
    sh(mine, "git sparse-checkout set web; git tag v1")
    session = Session(mine)
    assert changed(session.task("rm -rf .git; git init -q; touch web/new")) == ["web/new"]
    assert session.prepare().run("git tag; git status --short") == "v1"
