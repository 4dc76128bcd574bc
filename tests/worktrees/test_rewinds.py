"""What is force-pushed away does not come back under an agent's branch."""

import asyncio

import pytest

from airside_daemon import worktrees
from tests.worktrees.sessions import Session, changed, make_remote, sh

PURGE = "git reset -q --hard HEAD~; echo clean >b.txt; git commit -qam clean; git push -qf origin main"


@pytest.fixture
def remote(checkout):
    sh(checkout, "echo SECRET >key; git add key; git commit -qm key")
    return make_remote(checkout)


def holds_secret(remote):
    return "SECRET" in sh(remote, "git log --all -p")


def test_work_is_moved_off_commits_that_are_purged_during_its_task(checkout, remote):
    session = Session(remote.as_uri(), checkpoints=True).prepare()
    session.run("touch one; git add one; git commit -qm mine; touch two")
    sh(checkout, PURGE)
    asyncio.run(worktrees.checkpoint(session.id))
    assert not holds_secret(remote)

    handover = session.deliver()
    assert changed(handover) == ["one", "two"]
    assert "main was rewritten" in handover.notes[0]
    assert not holds_secret(remote)
    assert sh(remote, f"git log --format=%s {session.branch}~") == "mine\nclean\nfirst"
    assert changed(session.task("test ! -e key; touch three")) == ["one", "three", "two"]


@pytest.mark.parametrize("is_taken_over", [False, True])
def test_a_follow_up_leaves_what_was_purged_since_the_last_task(checkout, remote, is_taken_over):
    session = Session(remote.as_uri())
    session.task("touch one")
    sh(checkout, PURGE)
    if is_taken_over:
        session = Session(remote.as_uri(), agent="codex", start_from=session.branch)
    assert changed(session.task("test ! -e key; touch two")) == ["one", "two"]
    assert "SECRET" not in sh(remote, f"git log -p {session.branch}")
    assert holds_secret(remote) == is_taken_over  # the first delegate's branch is left as it was pushed


def test_a_purged_commit_that_the_agent_had_merged_is_left_too(checkout):
    remote = make_remote(checkout)
    session = Session(remote.as_uri())
    session.task("touch one")
    sh(checkout, "echo SECRET >key; git add key; git commit -qm key; git push -q origin main")
    session.prepare().run("git merge -q main")
    sh(checkout, PURGE)
    assert changed(session.deliver()) == ["one"]
    assert not holds_secret(remote)


def test_work_that_conflicts_with_the_purge_waits_for_the_agents_rebase(checkout, remote):
    session = Session(remote.as_uri()).prepare()
    session.run("echo agent >b.txt")
    sh(checkout, PURGE)
    assert "conflicts with that in b.txt" in " ".join(session.deliver().notes)
    session.task("touch more")
    assert not holds_secret(remote)

    rebase = session.prepare().worktrees.guidance.partition("Run `")[2].partition("`")[0]
    session.run(f"{rebase} -X theirs")
    assert changed(session.deliver()) == ["b.txt", "more"]
    assert sh(remote, f"git show {session.branch}:b.txt") == "agent"
    assert not holds_secret(remote)


def test_publishing_from_a_checkout_leaves_out_what_was_purged(checkout, remote):
    session = Session(checkout)
    session.task("touch one")
    sh(checkout, PURGE)
    assert asyncio.run(worktrees.publish(session.id, "repo-0")).outcome == "landed"
    assert sh(remote, f"git diff --name-only main {session.branch}") == "one"
    assert not holds_secret(remote)


def test_a_merge_does_not_bring_back_a_purged_commit_that_the_agent_had_merged(checkout):
    session = Session(checkout)
    session.task("touch one")
    sh(checkout, "echo SECRET >key; git add key; git commit -qm key")
    session.task("git merge -q main")
    sh(checkout, "git reset -q --hard HEAD~")
    assert asyncio.run(worktrees.merge(session.id, "repo-0", member=("Member", "m@example.com"))).outcome == "landed"
    assert (checkout / "one").exists()
    assert "SECRET" not in sh(checkout, "git log -p main")
