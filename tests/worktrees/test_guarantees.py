"""The three guarantees, over random states of a working tree."""

import itertools
import os
import shutil

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.worktrees.sessions import Session, files, make_repo, sh, untouchable

NAMES = ["a", "b", "with space", "文件", "-rf", "new\nline", 'q"uo\\te', "*", ":(top)x", os.fsdecode(b"caf\xe9")]
paths = st.lists(st.sampled_from(NAMES), min_size=1, max_size=2).map("/".join)
contents = st.sampled_from([b"", b"text\n", b"crlf\r\n", b"\0\xff binary", b"line\n" * 40]) | st.binary(max_size=8)
edits = st.lists(
    st.tuples(
        st.sampled_from(["write", "write", "link", "delete", "rename", "chmod", "stage", "intend"]),
        paths,
        contents,
        st.integers(0, 9),
    ),
    min_size=2,
    max_size=8,
)
numbers = itertools.count()


def make_room(root, name):
    path = root / name
    if path.parent != root and (path.parent.is_symlink() or path.parent.is_file()):
        path.parent.unlink()
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    return path


def apply(root, steps):
    for action, name, content, pick in steps:
        present = sorted(files(root))
        victim = root / present[pick % len(present)] if present else None
        if action == "stage":
            sh(root, "git add --all")
        elif action == "intend":
            sh(root, "git add --intent-to-add .")
        elif action == "link":
            make_room(root, name).symlink_to(NAMES[pick])
        elif action == "write" or victim is None:
            make_room(root, name).write_bytes(content)
        elif action == "delete":
            victim.unlink()
        elif action == "rename":
            victim.rename(root / "moving").rename(make_room(root, name))
        elif not victim.is_symlink():
            victim.chmod(victim.stat().st_mode ^ 0o111)


@settings(max_examples=30, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(committed=edits, members=edits, agents=edits)
def test_the_agent_sees_what_you_see_nothing_of_yours_is_written_and_nothing_is_dropped(
    user_home, committed, members, agents
):
    checkout = make_repo(user_home / f"checkout: {next(numbers)}", ":")
    apply(checkout, committed)
    sh(checkout, "git add --all; git commit -q --allow-empty -m first")
    apply(checkout, members)
    before = untouchable(checkout)

    session = Session(checkout).prepare()
    given_files = files(session.path)
    assert given_files == files(checkout)

    session.run("true")
    apply(session.path, agents)
    left = files(session.path)
    handover = session.deliver()
    assert handover.failure is None
    assert untouchable(checkout) == before
    assert handover.deliveries[0].changed == (left != given_files)
    assert all(part.model_dump_json() for part in handover.changes)

    if left != given_files:
        sh(checkout, f"git worktree add -q '{checkout} delivered' {session.branch}")
        assert files(f"{checkout} delivered") == left
