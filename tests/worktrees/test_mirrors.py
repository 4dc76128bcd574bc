"""Mirrors stay near the size of their repositories, and keep all that sessions need."""

import asyncio
import os

import pytest

from airside_daemon.worktrees import clean_up, mirrors, prepare
from airside_daemon.worktrees.origins import mirror_path, mirrors_root
from airside_daemon.worktrees.preparation import starting_record
from tests.worktrees.sessions import Session, changed, make_remote, sh

BULK = "head -c 2000000 /dev/urandom >bulk; git add bulk; git commit -qm bulk"
BULK_KIB = 2000


def kib(*paths):
    return int(sh("/", "du -skc " + " ".join(f"'{path}'" for path in paths)).split()[-2])


def age(mirror):
    for file in mirror.glob("objects/*/*"):
        os.utime(file, (1, 1))


def test_repacking_the_checkout_does_not_grow_its_mirror(checkout):
    sh(checkout, f"{BULK}; echo draft >wip")
    sessions = [Session(checkout) for _ in range(4)]
    for number, session in enumerate(sessions):
        sh(checkout, f"echo {number} >a.txt; git commit -qm {number} a.txt; git gc -q")
        session.task("touch x")
    sh(checkout, "git commit -q --allow-empty -m last; git gc -q")

    async def start_and_settle():
        await prepare(Session(checkout).brief)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    asyncio.run(start_and_settle())
    assert kib(mirror_path(sessions[0].repos[0]) / "objects") < 1.3 * BULK_KIB
    assert len({file.stat().st_ino for file in mirrors_root().glob("lent/**/*.pack") if kib(file) > 1000}) == 1
    assert changed(sessions[0].task("git fsck; cp wip y")) == ["x", "y"]


@pytest.mark.parametrize("is_by_url", [False, True])
def test_what_nothing_names_is_pruned_and_what_a_record_names_is_kept(checkout, is_by_url):
    remote = make_remote(checkout)
    source = remote.as_uri() if is_by_url else checkout
    sh(checkout, f"git checkout -qb junk; {BULK}; git push -q origin junk; git checkout -q main; git gc -q")
    sh(checkout, "echo draft >wip")
    session = Session(source)
    session.task("touch x")
    sh(checkout, "git push -q origin :junk; git branch -qD junk; echo other >wip")
    sh(checkout, "git reflog expire --expire=now --all; git gc -q --prune=now")
    start = asyncio.run(starting_record(session.repos[0])).start
    mirror = mirror_path(session.repos[0])

    asyncio.run(mirrors.tidy(86_400))
    assert kib(mirror / "objects") > BULK_KIB  # too new to be sure of
    age(mirror)
    asyncio.run(mirrors.tidy(86_400))
    assert kib(mirror / "objects") < BULK_KIB / 4

    sh(mirror, f"git archive {start} >/dev/null")
    assert changed(session.task("git fsck; touch y")) == ["x", "y"]


def test_a_worktrees_history_goes_with_it(checkout):
    removed, kept = Session(checkout, agent="a"), Session(checkout, agent="b")
    for session in (removed, kept):
        session.task("touch x")
    asyncio.run(clean_up(lambda session_id: session_id == kept.id, 0, 2**40))
    assert [session.worktrees.trees[0].objects.exists() for session in (removed, kept)] == [False, True]
