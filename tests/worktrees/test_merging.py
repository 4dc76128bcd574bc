import asyncio
import base64
import http.server
import os
import subprocess
import threading

import psutil
import pytest

from airside_daemon import worktrees
from airside_protocol.landings import Credential
from tests.worktrees.sessions import Session, changed, files, make_remote, make_repo, sh

TWO_COMMITS = "echo agent >b.txt; git commit -qam one; touch c.txt; git add .; git commit -qm two"


def merge(session, **options):
    return asyncio.run(worktrees.merge(session.id, "repo-0", member=("Member", "member@example.com"), **options))


def publish(session, **options):
    return asyncio.run(worktrees.publish(session.id, "repo-0", **options))


def ever_in(repository, revision):
    return set(sh(repository, f"git log -m --format= --name-only {revision}").split())


@pytest.mark.parametrize(
    ("squash", "history"),
    [(False, ["claude:two", "claude:one", "Member:first"]), (True, ["Member:Fix it (AIR-1)", "Member:first"])],
)
def test_a_merge_keeps_uncommitted_work_and_leaves_it_out_of_the_history(checkout, squash, history):
    sh(checkout, "echo mine >>a.txt; echo private >planted; echo s >staged; git add staged")
    status = sh(checkout, "git status --porcelain")
    session = Session(checkout)
    session.task(TWO_COMMITS)

    assert merge(session, squash=squash).outcome == "landed"
    assert sh(checkout, "git log --format=%an:%s").splitlines() == history
    assert sh(checkout, "cat a.txt b.txt") == "a\nmine\nagent"
    assert sh(checkout, "git status --porcelain") == status
    assert ever_in(checkout, "main") == {"a.txt", "b.txt", "c.txt"}

    assert merge(session).commit == sh(checkout, "git rev-parse main")
    assert changed(session.task("touch fix")) == ["fix"]


def test_an_uncommitted_edit_to_the_same_file_declines_and_changes_nothing(checkout):
    session = Session(checkout)
    session.task("echo agent >a.txt")
    sh(checkout, "echo mine >a.txt")
    before = files(checkout, skip=())

    landing = merge(session)
    assert (landing.outcome, "uncommitted changes to a.txt" in landing.message) == ("declined", True)
    assert files(checkout, skip=()) == before


def test_an_ignored_file_is_not_overwritten(checkout):
    session = Session(checkout)
    session.task("echo agent >local.cfg")
    sh(checkout, "echo local.cfg >.gitignore; echo mine >local.cfg")
    assert merge(session).outcome == "declined"
    assert (checkout / "local.cfg").read_text() == "mine\n"


def test_work_that_needs_uncommitted_work_is_declined_until_that_is_committed(checkout):
    remote = make_remote(checkout)
    sh(checkout, "echo draft >new.txt")
    session = Session(checkout)
    session.task("echo finished >>new.txt")
    for landing in (merge(session), publish(session)):
        assert (landing.outcome, "builds on uncommitted changes to new.txt" in landing.message) == ("declined", True)
    assert ever_in(remote, "--all") == {"a.txt", "b.txt"}

    sh(checkout, "git add .; git commit -qm draft")
    assert publish(session).outcome == merge(session).outcome == "landed"
    assert sh(checkout, "cat new.txt") == "draft\nfinished"


@pytest.mark.parametrize("rewrite", ["git commit -qa --amend -m amended", "git reset -q --soft main"])
def test_uncommitted_work_stays_out_even_if_the_agent_rewrites_the_snapshot(checkout, rewrite):
    sh(checkout, "echo private >planted")
    session = Session(checkout)
    assert changed(session.task(f"echo agent >b.txt; {rewrite}")) == ["b.txt"]
    assert merge(session).outcome == "landed"
    assert ever_in(checkout, "main") == {"a.txt", "b.txt"}


@pytest.mark.parametrize("uncommitted", [":", "touch planted"])
def test_a_conflict_goes_back_to_the_agent_which_resolves_it_in_its_sandbox(checkout, uncommitted):
    sh(checkout, uncommitted)
    session = Session(checkout)
    session.task("echo agent >a.txt")
    sh(checkout, "echo member >a.txt; touch other; git add a.txt other; git commit -qm member")

    landing = merge(session)
    assert (landing.outcome, landing.conflicts) == ("conflict", ["a.txt"])
    assert "git merge main" in landing.message

    assert changed(session.task("git merge main || true; echo both >a.txt")) == ["a.txt"]
    assert merge(session).outcome == "landed"
    assert sh(checkout, "cat a.txt") == "both"
    assert ever_in(checkout, "main") == {"a.txt", "b.txt", "other"}


def test_a_target_that_is_not_checked_out_moves_alone(checkout):
    session = Session(checkout)
    session.task(TWO_COMMITS)
    sh(checkout, "git commit -q --allow-empty -m moved; git checkout -qb elsewhere")
    before = files(checkout)
    assert merge(session).outcome == "landed"
    assert files(checkout) == before
    assert sh(checkout, "git rev-parse main^2") == sh(checkout, f"git rev-parse {session.branch}")


def test_only_what_was_reviewed_and_finished_is_merged(checkout):
    session = Session(checkout)
    reviewed = session.task("touch one").deliveries[0].head
    session.prepare().run("touch two")
    assert "still at work" in merge(session).message
    session.deliver()
    assert "changed since it was reviewed" in merge(session, reviewed=reviewed).message
    assert "no branch named release" in merge(session, into="release").message


def test_the_first_commit_of_a_new_repository_can_be_merged(user_home):
    checkout = make_repo(user_home / "new", "touch planted")
    session = Session(checkout)
    session.task("touch first")
    assert merge(session).outcome == "landed"
    assert sh(checkout, "git ls-files; git status --porcelain") == "first\n?? planted"


def test_for_a_url_a_merge_is_pushed(checkout):
    remote = make_remote(checkout)
    session = Session(remote.as_uri())
    session.task(TWO_COMMITS)
    assert merge(session, squash=True).commit == sh(remote, "git rev-parse main")
    assert sh(remote, "git show main:b.txt") == "agent"


def test_publishing_again_adds_to_the_branch_and_keeps_a_reviewers_commits(checkout, user_home):
    remote = make_remote(checkout)
    sh(checkout, "echo private >planted")
    session = Session(checkout)
    session.task("touch one")
    first = publish(session).commit
    session.task("touch two")
    assert sh(remote, f"git rev-parse {publish(session).commit}~") == first

    review = "touch suggested; git add .; git commit -qm suggested; git push -q"
    sh(user_home, f"git clone -q -b {session.branch} '{remote}' review; cd review; {review}")
    session.task("touch three")
    assert publish(session).commit == publish(session).commit
    assert set(sh(remote, f"git ls-tree --name-only {session.branch}").split()) >= {"suggested", "three"}
    assert "planted" not in ever_in(remote, "--all")

    asyncio.run(worktrees.mark_merged(session.id, "repo-0"))
    session.task("touch fix")
    assert session.branch == "airside/AIR-1-claude-2"


def test_an_earlier_sessions_snapshot_is_not_published_either(checkout):
    remote = make_remote(checkout)
    sh(checkout, "echo private >planted")
    earlier, later = Session(checkout), Session(checkout, agent="codex")
    earlier.task("touch one")
    sh(checkout, f"git checkout -qf {earlier.branch}")
    later.task("touch two")
    assert publish(later).outcome == "declined"
    assert "planted" not in ever_in(remote, "--all")


@pytest.fixture
def forge(checkout):
    """Git's own HTTP backend behind a password. It notes the command lines that are running at each request."""
    remote, command_lines = make_remote(checkout), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            for child in psutil.Process().children(recursive=True):
                command_lines.extend(child.as_dict(["cmdline"])["cmdline"] or [])
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"bot:forge-token").decode():
                self.send_error(401)
                return
            path, _, query = self.path.removeprefix("/r.git").partition("?")
            cgi = {"GIT_PROJECT_ROOT": str(remote), "PATH_INFO": path, "QUERY_STRING": query, "REMOTE_USER": "bot"}
            cgi |= {"REQUEST_METHOD": self.command, "CONTENT_TYPE": self.headers["Content-Type"] or ""}
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            env = os.environ | cgi | {"GIT_HTTP_EXPORT_ALL": "1"}
            self.wfile.write(
                b"HTTP/1.0 200 OK\r\n" + subprocess.check_output(["git", "http-backend"], input=body, env=env)
            )

        do_POST = do_GET

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/r.git", remote, command_lines
        server.shutdown()


def test_a_credential_opens_the_remote_but_is_in_no_command_line_or_file(checkout, forge, user_home):
    url, remote, command_lines = forge
    session = Session(checkout)
    session.task("touch one")
    assert publish(session, url=url).outcome == "unreachable"

    landing = publish(session, url=url, credential=Credential(username="bot", token="forge-token"))
    assert landing.commit == sh(remote, f"git rev-parse {session.branch}")
    assert "push" in command_lines
    written = b"".join(path.read_bytes() for path in user_home.rglob("*") if path.is_file())
    for spelling in (b"forge-token", base64.b64encode(b"bot:forge-token")):
        assert spelling not in written + os.fsencode(" ".join(command_lines))
