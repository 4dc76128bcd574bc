import asyncio
import os
import shutil

import pytest

from airside_daemon.worktrees import checkpoint, clean_up, deliver, merge, prepare
from airside_daemon.worktrees.origins import origin_of
from airside_protocol.wire import AttemptId
from tests.worktrees.sessions import Session, changed, files, make_remote, sh


def on_branch(repository, branch):
    return sh(repository, f"git ls-tree -r --name-only {branch}").split()


def left_out(handover):
    return {entry.path: entry.reason for part in handover.changes for entry in part.left_out}


def mirror_of(session):
    return origin_of(session.repos[0]).mirror.cwd


def commit_on(checkout, branch, name):
    sh(checkout, f"git checkout -q {branch}; touch {name}; git add {name}; git commit -qm {name}; git checkout -q main")


def tidy(busy, max_age=86_400, quota_bytes=2**40):
    return asyncio.run(clean_up(busy, max_age, quota_bytes))


def test_the_diff_describes_every_kind_of_change(checkout):
    sh(checkout, "seq 50 >old; echo t >type; git add .; git commit -qm more")
    script = "echo more >>a.txt; rm b.txt; mv old 'new name'; printf '\\0' >bin; ln -sf a.txt type; seq 200000 >huge"
    [part] = Session(checkout).task(script).changes
    found = {file.path: file for file in part.files}

    assert {path: (file.status, file.additions, file.deletions) for path, file in found.items()} == {
        "a.txt": ("modified", 1, 0),
        "b.txt": ("deleted", 0, 1),
        "bin": ("added", 0, 0),
        "huge": ("added", 200_000, 0),
        "new name": ("renamed", 0, 0),
        "type": ("modified", 1, 1),
    }
    assert found["a.txt"].patch.endswith("@@ -1 +1,2 @@\n a\n+more\n")
    assert found["new name"].old_path == "old"
    assert [path for path, file in found.items() if file.binary] == ["bin"]
    assert [path for path, file in found.items() if file.truncated] == ["huge"]


def test_a_retry_after_a_crash_keeps_edits_untracked_files_and_commits(checkout):
    session = Session(checkout).prepare()
    session.run("touch c; git add c; git commit -qm mine; echo edit >>a.txt; touch untracked .git/index.lock")
    path, left = session.path, files(session.path)

    assert files(session.prepare().path) == left
    assert session.path == path
    assert on_branch(checkout, session.branch) == ["a.txt", "b.txt", "c", "untracked"]
    assert "mine" in sh(checkout, f"git log --format=%s {session.branch}")


@pytest.mark.parametrize(
    "script",
    [
        "git checkout -qb feature; touch x; git add x; git commit -qm x; touch y",
        "touch x; git add x; git commit -qm x; git checkout -q --detach main; touch y",
        "touch x; git add x; git commit -qm x; git checkout -q main; touch y",
        "git pack-refs --all; git gc -q; touch x y",
    ],
)
def test_work_is_delivered_wherever_the_agent_left_head(checkout, script):
    session = Session(checkout)
    assert changed(session.task(script)) == ["x", "y"]
    assert changed(session.task(f'test "$(git branch --show-current)" = {session.branch}; touch z')) == ["x", "y", "z"]


def test_a_nested_repository_is_delivered_as_its_files(checkout):
    handover = Session(checkout).task(
        "git init -q 'my app'; git init -q 'my app/lib'; touch 'my app/lib/x' 'my app/y' z"
    )
    assert changed(handover) == ["my app/lib/x", "my app/y", "z"]


def test_when_saving_fails_the_worktree_stays_and_is_named(checkout):
    session = Session(checkout).prepare()
    session.run("echo precious >work; echo 'work filter=bad' >.gitattributes; git config filter.bad.required true")
    failure = session.deliver().failure
    assert failure.code == "delivery_failed"
    assert str(session.path) in failure.message
    assert tidy(lambda _: False, max_age=0) == []
    assert changed(session.task("grep -q precious work; rm .gitattributes")) == ["work"]


@pytest.mark.parametrize(
    "damage",
    [
        "rm -rf .git",
        "rm -rf .git; git init -q",
        "rm -rf .git; git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm new",
        "rm -rf .git; echo 'gitdir: /nowhere' >.git",
        "echo '[' >>.git/config",
        "echo garbage >.git/index",
    ],
)
def test_work_is_delivered_and_goes_on_after_the_agent_destroys_its_git_folder(checkout, damage):
    sh(checkout, "echo KEY=1 >.env")
    session = Session(checkout, copy_ignored=[".env"])
    session.task("touch first")
    earlier = sh(checkout, f"git rev-parse {session.branch}")

    handover = session.task(f"touch second; rm b.txt; {damage}")
    assert changed(handover) == ["b.txt", "first", "second"]
    assert "was made again" in handover.notes[0]
    assert changed(session.task('test -z "$(git status --porcelain)"; rm first')) == ["b.txt", "second"]
    assert sh(checkout, f"git rev-parse {session.branch}~2") == earlier


UNSAFE = """printf '[submodule "x"]\\npath = x\\nurl = -evil\\n' >.gitmodules"""
BAD_COMMIT = """git update-ref HEAD $(printf 'tree %s\\nparent %s\\nauthor nobody\\ncommitter nobody\\n\\nbad\\n' \\
    $(git write-tree) $(git rev-parse HEAD) | git hash-object -t commit -w --literally --stdin)"""


@pytest.mark.parametrize(
    ("script", "rejected"),
    [
        (UNSAFE, [".gitmodules"]),
        (f"{UNSAFE}; git add -A; git commit -qm unsafe", [".gitmodules"]),
        (f"{UNSAFE}; git add -A; git commit -qm unsafe; git rm -q .gitmodules; git commit -qm safe", []),
        (f"mkdir sub; cd sub; {UNSAFE}; cd ..", ["sub/.gitmodules"]),
        ("ln -s a.txt .gitmodules", [".gitmodules"]),
        ("mkdir .GIT; touch .GIT/x git~1", [".GIT/x", "git~1"]),
        ("head -c 3000 /dev/zero | tr '\\0' a >.gitattributes", [".gitattributes"]),
        (BAD_COMMIT, []),
    ],
)
def test_what_git_rejects_is_left_out_and_the_rest_is_delivered(checkout, script, rejected):
    session = Session(checkout)
    handover = session.task(f"touch work; {script}")
    assert changed(handover) == ["work"]
    assert left_out(handover) == dict.fromkeys(rejected, "rejected")
    assert changed(session.task("touch more")) == ["more", "work"]
    sh(checkout, "git fsck --strict")


def test_an_unsafe_file_that_the_repository_already_has_stops_nothing(checkout):
    sh(checkout, f"mkdir fixture; cd fixture; {UNSAFE}; git add .; git commit -qm fixture")
    assert changed(Session(checkout).task("touch fixture/work; git add .; git commit -qm mine")) == ["fixture/work"]


def test_a_gitmodules_that_git_cannot_read_stops_no_follow_up(checkout):
    session = Session(checkout)
    session.task("echo '[' >.gitmodules")
    commit_on(checkout, session.branch, "mine")
    assert changed(session.task("rm .gitmodules")) == ["mine"]


def test_a_look_at_another_commit_changes_nothing(checkout):
    session = Session(checkout)
    session.task("touch one")
    sh(checkout, "touch later; git add later; git commit -qm later")
    delivered = sh(checkout, f"git rev-parse {session.branch}")
    assert session.task("git checkout -q main").deliveries[0].head == delivered
    session.task("test -e one; test ! -e later")


EXAMPLE = "printf 'A conflict:\\n\\n<<<<<<< HEAD\\nours\\n=======\\ntheirs\\n>>>>>>> main\\n'"


def test_a_document_that_shows_conflict_markers_is_delivered_and_merged(checkout):
    sh(checkout, "echo ours >guide.md; git add .; git commit -qm guide")
    session = Session(checkout)
    session.task(f"{EXAMPLE} >new.md; {EXAMPLE} >>guide.md; echo agent >a.txt")
    sh(checkout, "echo member | tee a.txt >new.md; git add .; git commit -qm member")
    session.task("git merge main || git checkout --ours new.md; echo both >a.txt")

    assert asyncio.run(merge(session.id, "repo-0", member=("Member", "m@example.com"))).outcome == "landed"
    assert "<<<<<<< HEAD" in (checkout / "new.md").read_text()


@pytest.mark.parametrize("members", ["echo member >a.txt", ": >a.txt"])
@pytest.mark.parametrize("operation", ["git merge main || git commit -qam merged", "git rebase main || true"])
def test_markers_that_git_wrote_fail_the_task(checkout, members, operation):
    session = Session(checkout)
    session.task("echo agent >a.txt")
    sh(checkout, f"{members}; git commit -qam member")
    session.prepare().run(operation)
    assert session.deliver().failure.code == "conflict_markers"


def test_markers_that_a_finished_rebase_left_cannot_be_merged(checkout):
    session = Session(checkout)
    session.task("echo agent >a.txt")
    sh(checkout, "echo member >a.txt; git commit -qam member")
    session.prepare().run("git rebase main || git add a.txt; GIT_EDITOR=true git rebase --continue")
    assert session.deliver().failure.code == "conflict_markers"
    landing = asyncio.run(merge(session.id, "repo-0", member=("Member", "m@example.com")))
    assert (landing.outcome, landing.message) == ("declined", "Conflict markers remain in a.txt.")


def test_conflict_markers_are_not_a_success_but_are_kept(checkout):
    session = Session(checkout)
    session.task("echo agent >a.txt")
    sh(checkout, "echo member >a.txt; git commit -qam member")
    session.prepare().run("git merge main || true")

    failure = session.deliver().failure
    assert (failure.code, "a.txt" in failure.message) == ("conflict_markers", True)
    assert changed(session.task("echo both >a.txt")) == ["a.txt"]


def test_a_follow_up_continues_with_a_persons_commits(checkout):
    session = Session(checkout)
    session.task("touch one")
    commit_on(checkout, session.branch, "two")
    assert changed(session.task("test -e two; touch three")) == ["one", "three", "two"]
    assert session.branch == "airside/AIR-1-claude"


def test_a_checked_out_branch_is_never_moved(checkout):
    session = Session(checkout)
    session.task("touch one")
    tip = sh(checkout, f"git checkout -q {session.branch}; git rev-parse HEAD")

    assert "is checked out" in session.task("touch two").notes[0]
    assert session.branch == "airside/AIR-1-claude-2"
    assert sh(checkout, "git rev-parse HEAD; git status --porcelain") == tip

    assert session.task("touch three").notes == []
    assert on_branch(checkout, "airside/AIR-1-claude-2") == ["a.txt", "b.txt", "one", "three", "two"]


def test_commits_added_during_a_task_are_not_overwritten(checkout):
    session = Session(checkout)
    session.task("touch one")
    session.prepare().run("touch two")
    commit_on(checkout, session.branch, "mine")
    assert "was changed meanwhile" in session.deliver().notes[0]
    assert "mine" in on_branch(checkout, "airside/AIR-1-claude")
    assert "two" in on_branch(checkout, session.branch)


@pytest.mark.parametrize(
    ("existing", "expected"),
    [("airside/AIR-1-claude", "airside/AIR-1-claude-2"), ("airside", "airside-AIR-1-claude")],
)
def test_a_branch_of_the_members_is_never_taken(checkout, existing, expected):
    sh(checkout, f"git branch {existing}")
    session = Session(checkout)
    session.task("touch x")
    assert session.branch == expected
    assert on_branch(checkout, existing) == ["a.txt", "b.txt"]


@pytest.mark.parametrize(
    "merging",
    [
        "git merge -q --no-ff -m merged $B",
        "git merge -q --squash $B; git commit -qm squashed",
        "git merge -q --squash $B; git commit -qm squashed; git branch -D $B; echo later >a.txt; git commit -qam later",
    ],
)
def test_after_a_merge_a_follow_up_starts_a_new_branch_from_the_current_base(checkout, merging):
    session = Session(checkout)
    session.task("echo agent >a.txt; git commit -qam one; touch one")
    sh(checkout, f"B={session.branch}; {merging}")

    assert changed(session.task("touch fix")) == ["fix"]
    assert "was merged" in session.notes
    assert session.branch == "airside/AIR-1-claude-2"
    assert sh(checkout, f"git rev-parse {session.branch}~") == sh(checkout, "git rev-parse main")


def test_a_fresh_snapshot_is_taken_only_on_request(checkout):
    sh(checkout, "echo 1 >wip")
    session = Session(checkout)
    session.task("touch one")
    sh(checkout, "echo 2 >wip")
    assert session.prepare().run("cat wip") == "1"
    session.deliver()

    session.repos[0].snapshot += 1
    assert changed(session.task("grep -q 2 wip; touch two")) == ["one", "two"]
    assert sh(checkout, f"git show {session.branch}:wip") == "2"


def test_a_new_delegate_starts_from_the_old_ones_branch_and_knows_its_snapshot(checkout):
    sh(checkout, "touch wip")
    old = Session(checkout)
    old.task("touch first")
    new = Session(checkout, agent="codex", start_from=old.branch)
    assert changed(new.task("test -e first; test -e wip; touch second")) == ["first", "second"]
    assert "second" not in on_branch(checkout, old.branch)


def test_work_that_is_handed_back_goes_on_from_the_other_branch_and_drops_nothing(checkout):
    one = Session(checkout)
    one.task("touch first")
    two = Session(checkout, agent="codex", start_from=one.branch)
    two.task("touch second")

    one.repos[0].start_from, branch = two.branch, one.branch
    assert changed(one.task("touch third")) == ["first", "second", "third"]
    assert one.branch == branch

    two.repos[0].start_from = None
    two.task("touch apart")
    assert changed(one.task("touch fourth")) == ["apart", "first", "fourth", "second"]
    assert one.branch == f"{branch}-2"
    assert "third" in on_branch(checkout, branch)


def test_sessions_share_a_repository_side_by_side(checkout):
    sh(checkout, "touch wip")
    sessions = [Session(checkout) for _ in range(8)]

    async def work(session):
        ((await prepare(session.brief)).cwd / session.id).touch()
        return (await deliver(session.id)).deliveries[0].branch

    async def all_at_once():
        return await asyncio.gather(*map(work, sessions))

    for session, branch in zip(sessions, asyncio.run(all_at_once()), strict=True):
        assert set(on_branch(checkout, branch)) == {"a.txt", "b.txt", "wip", session.id}


def test_a_fenced_attempt_moves_no_branch(checkout):
    session = Session(checkout).prepare()
    session.run("touch late")
    handover = session.deliver(fenced=AttemptId(task_id="t1", attempt=1))
    assert handover.deliveries == []
    assert sh(checkout, "git branch --list 'airside/*'") == ""
    assert "late" in on_branch(mirror_of(session), "refs/airside/attempts/t1/1")


def test_work_survives_the_members_garbage_collection(checkout):
    session = Session(checkout).prepare()
    sh(checkout, "git rm -q b.txt; git commit -q --amend -m other; git reflog expire --expire=now --all")
    sh(checkout, "git gc -q --prune=now")
    session.run("git show HEAD:b.txt >c")
    assert changed(session.deliver()) == ["c"]
    sh(checkout, "git fsck")


def test_a_url_starts_from_the_fresh_default_branch_and_gets_the_branch(checkout):
    remote = make_remote(checkout)
    Session(remote.as_uri(), agent="earlier").task("true")
    sh(checkout, "touch pushed wip; git add pushed; git commit -qm pushed; git push -q origin main")
    session = Session(remote.as_uri())
    assert changed(session.task("touch x")) == ["x"]
    assert on_branch(remote, session.branch) == ["a.txt", "b.txt", "pushed", "x"]


def test_a_refused_push_leaves_the_branch_in_the_mirror_and_says_so(checkout):
    remote = make_remote(checkout)
    sh(remote, "git config receive.hideRefs refs")
    session = Session(remote.as_uri())
    mirror = mirror_of(session.prepare())
    assert f"fetch it from {mirror}" in session.task("touch x").notes[0]
    assert "x" in on_branch(mirror, session.branch)

    sh(remote, "git config --unset receive.hideRefs")
    session.task("true")
    assert "x" in on_branch(remote, session.branch)


def test_a_session_moves_between_machines_by_its_checkpoint(checkout, user_home, monkeypatch):
    remote = make_remote(checkout)
    laptop, server = user_home / ".local/share/airside", user_home / "server"
    shutil.copytree(laptop, server)
    session = Session(remote.as_uri(), checkpoints=True).prepare()
    session.run("touch early")
    asyncio.run(checkpoint(session.id))
    assert session.run("touch late; git status --porcelain") == "?? early\n?? late"

    monkeypatch.setenv("AIRSIDE_HOME", str(server))
    assert changed(session.task("touch moved")) == ["early", "moved"]
    assert "checkpoints" not in sh(remote, "git for-each-ref")

    monkeypatch.setenv("AIRSIDE_HOME", str(laptop))
    session.deliver(fenced=AttemptId(task_id="t1", attempt=1))
    assert "late" in on_branch(remote, "refs/airside/attempts/t1/1")
    assert changed(session.task("touch back")) == ["back", "early", "moved"]
    assert session.branch == "airside/AIR-1-claude"


def test_clean_up_removes_only_idle_worktrees_whose_work_is_on_a_branch(checkout):
    done, busy, crashed, stashed, edited = (Session(checkout, agent=name) for name in "abcde")
    for session in (done, busy, edited):
        session.task("touch x")
    crashed.prepare().run("touch x")
    assert "stash" in stashed.task("echo x >>a.txt; git stash -q").notes[0]
    (edited.path / "by-hand").touch()
    chat = Session()
    chat.task("touch notes")

    assert tidy(lambda _: False) == []
    assert tidy(lambda session_id: session_id == busy.id, max_age=0) == [done.id]
    assert not done.path.exists()
    assert changed(done.task("touch y")) == ["x", "y"]
    assert changed(edited.task("true")) == ["by-hand", "x"]


def test_an_unused_mirror_goes_and_its_sessions_still_continue(checkout):
    kept, deleted = Session(checkout, agent="a"), Session(checkout, agent="b")
    kept.task("touch x")
    deleted.task("touch unwanted")
    sh(checkout, f"git branch -D {deleted.branch}; git gc -q --prune=now")
    mirror = mirror_of(kept)
    tidy(lambda _: False, max_age=0)
    os.utime(mirror, (0, 0))
    tidy(lambda _: False)

    assert not mirror.exists()
    assert changed(kept.task("touch y")) == ["x", "y"]
    assert changed(deleted.task("touch y")) == ["y"]


def test_the_quota_removes_the_longest_idle_first(checkout):
    sh(checkout, "echo '*.o' >.gitignore")
    older, newer = Session(checkout, agent="a"), Session(checkout, agent="b")
    for session in (older, newer):
        session.task("head -c 4000000 /dev/urandom >build.o")
    assert tidy(lambda _: False, quota_bytes=6_000_000) == [older.id]
