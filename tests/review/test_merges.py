"""Merging through the server and a daemon, into a member's own checkout."""

from tests.review.work import Work
from tests.support.board import Board, script
from tests.support.members import add_member, app_client, refusal
from tests.support.stack import git, wait_for
from tests.worktrees.sessions import untouchable


def test_a_merge_keeps_an_uncommitted_edit_and_completes_the_issue(work, board):
    job = work("write b.txt new")
    (job.path / "a.txt").write_bytes(b"mine\r\n")

    merged = board.json("issue", "merge", job.key)

    assert (merged["target"], merged["commit"]) == ("main", job.git("rev-parse", "main"))
    assert (job.path / "a.txt").read_bytes() == b"mine\r\n"
    assert (job.path / "b.txt").read_text().strip() == "new"
    assert job.status() == "done"
    assert job.branch()["merged"]["by"]["type"] == "member"
    assert refusal(job.merge) == "already_merged"


def test_a_merge_that_would_touch_an_uncommitted_edit_changes_nothing(work, board):
    job = work("write a.txt theirs")
    (job.path / "a.txt").write_text("mine\n")
    before = untouchable(job.path)

    assert "uncommitted changes to a.txt" in board.refusal("issue", "merge", job.key)

    assert untouchable(job.path) == before
    assert (job.status(), len(board.tasks(job.key))) == ("in_review", 1)


def test_a_merge_finds_a_repository_that_was_moved(work, board):
    job = work("write b.txt new")
    moved = job.path.rename(job.path.with_name(f"{job.path.name}-moved"))
    assert f"airside repo edit {job.path.name} --path DIR" in board.refusal("issue", "merge", job.key)

    board.daemon.json("repo", "edit", job.path.name, "--path", moved)
    job.merge()

    assert (moved / "b.txt").read_text().strip() == "new"


def test_a_squash_is_one_commit_and_a_later_fix_goes_to_a_fresh_branch(work, board):
    job = work("shell for n in 1 2; do echo $n >$n.txt; git add .; git commit -qm $n; done")
    first = job.branch()["name"]
    job.merge(squash=True, message="Add both")
    assert job.git("log", "--format=%s", "main").splitlines() == ["Add both", "Start"]

    job.client.issues.comment(job.key, f"@{job.agent} one more\n{script('write 3.txt three')}")
    board.settle(job.key)

    assert (job.branch()["name"], job.branch()["unmerged"]) == (f"{first}-2", True)
    assert [file["path"] for file in job.client.all(job.route("diff"))] == ["3.txt"]
    job.merge()
    assert job.git("show", "main:3.txt") == "three"


def test_a_conflict_goes_back_to_the_agent_who_resolves_it(work, board):
    job = work("shell if git merge main; then echo theirs >a.txt; else echo both >a.txt; git commit -qam Resolve; fi")
    job.commit("a.txt", "mine\n")
    before = untouchable(job.path)

    assert refusal(job.merge) == "merge_conflict"

    assert "conflicts with `main` in a.txt" in board.given(board.settle(job.key)[1])
    assert untouchable(job.path) == before
    job.merge()
    assert (job.git("show", "main:a.txt"), job.status()) == ("both", "done")


def test_only_the_head_that_was_read_is_merged(work, board):
    job = work("append a.txt more")
    read, main = job.branch()["head"], job.git("rev-parse", "main")
    job.client.issues.comment(job.key, script("say Waiting.", "wait go", "append a.txt again"))
    session = board.said(job.key, "Starting on")
    assert refusal(job.merge) == "still_working"
    board.release(session)
    board.settle(job.key)

    assert refusal(job.merge, head=read) == "head_moved"
    assert refusal(job.review, heads=[read], approves=True) == "head_moved"

    branch = job.branch()
    unseen = job.git("commit-tree", f"{read}^{{tree}}", "-p", branch["head"], "-m", "Unseen")
    job.git("update-ref", f"refs/heads/{branch['name']}", unseen)
    assert refusal(job.merge) == "merge_declined"
    assert job.git("rev-parse", "main") == main


def test_only_a_person_merges_and_on_a_private_machine_only_its_owner(workspace, start_daemon, make_repo):
    board = Board(workspace, start_daemon(workspace.client))
    job = Work(board, make_repo()).run("write new.txt new")
    admin = add_member(workspace, "Ada", "admin")
    app = app_client(board.client, board.client.post("apps", {"name": "Bot"}))

    assert refusal(job.merge, app) == "members_only"
    assert refusal(job.review, app, approves=True) == "members_only"
    assert refusal(job.merge, admin) == "machine_private"

    board.client.machines.edit(board.daemon.name, {"shared": True})
    board.daemon.stop()
    wait_for(lambda: not board.client.machines.get(board.daemon.name)["online"])
    assert refusal(job.merge, admin) == "machine_unreachable"
    assert "+new" in admin.all(job.route("diff"), patches=True)[0]["patch"]

    board.daemon.start()
    job.merge(admin, squash=True)
    assert job.git("log", "-1", "--format=%an", "main") == "Ada"


def test_a_repository_added_by_url_is_merged_on_its_remote(board, make_repo, tmp_path):
    remote = tmp_path / "remote.git"
    git(tmp_path, "clone", "--bare", make_repo(), remote)
    git(remote, "branch", "release")
    job = Work(board, remote.as_uri()).run("write new.txt new")

    assert refusal(job.merge, into="nowhere") == "merge_declined"
    job.merge(into="release")

    assert git(remote, "diff", "--name-only", "main", "release") == "new.txt"


def test_an_issue_in_two_repositories_is_done_after_both_merges(board, make_repo):
    job, other = Work(board, make_repo()), Work(board, make_repo())
    board.client.issues.edit(job.key, {"repos": [job.repo, other.repo]})
    job.run("shell for folder in */; do echo new >$folder/new.txt; done")
    assert refusal(job.merge) == "invalid"

    for branch, status in zip(job.proposals()[0]["branches"], ["in_review", "done"], strict=True):
        job.merge(repo=branch["repo"], head=branch["head"])
        assert job.status() == status
    assert job.git("show", "main:new.txt") == other.git("show", "main:new.txt") == "new"
