import asyncio
import os
import shutil
import socket

import psutil
import pytest

from airside_chassis.home import allow_local_repo
from airside_daemon.worktrees import prepare
from airside_protocol.failures import AttemptFailed
from tests.worktrees.sessions import Session, changed, files, make_remote, make_repo, sh, untouchable


def refusal(session):
    with pytest.raises(AttemptFailed) as failure:
        session.prepare()
    return failure.value


def test_uncommitted_work_is_a_commit_of_its_own_and_not_in_the_diff(checkout):
    sh(checkout, "echo staged >>a.txt; git add a.txt; echo unstaged >>b.txt; echo new >c.txt")
    before = untouchable(checkout)
    session = Session(checkout)

    handover = session.task("grep -q staged a.txt; grep -q unstaged b.txt; cat c.txt >d.txt")

    assert changed(handover) == ["d.txt"]
    assert untouchable(checkout) == before
    assert sh(checkout, f"git log --format=%an:%s {session.branch}").splitlines() == [
        "claude:Fix it (AIR-1)",
        "Airside:Snapshot uncommitted work",
        "Member:first",
    ]
    assert sh(checkout, "git for-each-ref --format='%(refname)'").splitlines() == [
        f"refs/airside/sessions/{session.id}/airside/AIR-1-claude",
        "refs/heads/airside/AIR-1-claude",
        "refs/heads/main",
    ]
    sh(checkout, "git fsck --strict")


def test_ignored_files_stay_out_and_listed_ones_are_never_committed(checkout):
    sh(
        checkout,
        "printf '.env\\nbuild/\\n' >.gitignore; echo KEY=1 >.env; mkdir build; touch build/x; echo 2 >local.cfg",
    )
    session = Session(checkout, copy_ignored=[".env", "*.cfg"])

    handover = session.task("test ! -e build; cat .env local.cfg; echo x >x; git add -f .env x; git commit -qm all")

    assert changed(handover) == ["x"]
    assert "folded" in handover.notes[0]
    assert sh(checkout, f"git log --oneline {session.branch} -- .env local.cfg") == ""
    assert (session.path / ".env").read_text() == "KEY=1\n"
    assert session.worktrees.listed_variables() == {"KEY": "1"}


def test_the_members_own_ignore_lists_apply_to_the_agent(checkout, user_home):
    sh(user_home, "mkdir -p .config/git; echo '*.swp' >.config/git/ignore")
    sh(checkout, "mkdir -p .git/info; echo scratch >.git/info/exclude")
    assert changed(Session(checkout).task("touch a.swp scratch kept")) == ["kept"]


def test_setup_runs_once_in_the_sandbox_and_its_failure_is_named(checkout):
    session = Session(checkout, setup=f"test ! -e '{checkout}' && echo ran >>~/setups")
    session.task("true")
    assert session.prepare().run("cat ~/setups") == "ran"

    session.repos[0].setup = "echo no compiler; exit 3"
    with pytest.raises(AttemptFailed, match="exited with 3:\nno compiler") as failure:
        session.prepare().run("true")
    assert failure.value.code == "setup_failed"


@pytest.mark.parametrize(
    "state",
    [
        "git checkout -q --detach",
        "git checkout -q --orphan fresh",
        "git update-index --split-index",
        "mkdir d; touch d/f; git add d; git commit -qm d; git gc -q",
        "git rev-parse HEAD >.git/shallow",
        "git commit -q --allow-empty -m 2; GIT_SEQUENCE_EDITOR='echo break >' git rebase -q -i HEAD~",
        "touch .git/index.lock",
        "rm -rf .git; git init -q",
        "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm first",
    ],
)
def test_odd_repository_states_work(checkout, state):
    sh(checkout, f"{state}; echo mine >mine.txt")
    before = untouchable(checkout)
    session = Session(checkout).prepare()
    assert files(session.path) == files(checkout)

    session.run("git log >/dev/null; echo x >x")
    assert changed(session.deliver()) == ["x"]
    assert sh(checkout, f"git show {session.branch}:x") == "x"
    assert untouchable(checkout) == before


def test_a_linked_worktree_and_a_bare_repository_work(checkout):
    linked = checkout.with_name("linked")
    sh(checkout, f"git worktree add -q -b side '{linked}'; echo side >'{linked}/side.txt'")
    allow_local_repo(linked)
    for source, script in [(linked, "cp side.txt x"), (make_remote(checkout), "cp a.txt x")]:
        session = Session(source)
        assert changed(session.task(script)) == ["x"]
        sh(source, f"git cat-file -e {session.branch}:x")


def test_unresolved_conflicts_are_named(checkout):
    sh(checkout, "git checkout -qb side; echo 1 >a.txt; git commit -qam 1; git checkout -q main; echo 2 >a.txt")
    sh(checkout, "git commit -qam 2; ! git rebase side")
    assert "unresolved conflicts from a rebase in a.txt" in refusal(Session(checkout)).message


def test_too_many_or_too_large_untracked_files_are_refused_by_name(checkout):
    sh(checkout, "mkdir deps; cd deps; seq 2001 | xargs touch")
    assert "deps/ (2,001 files)" in refusal(Session(checkout)).message

    shutil.rmtree(checkout / "deps")
    with (checkout / "dump.bin").open("wb") as dump:
        dump.truncate(201 * 2**20)
    assert "dump.bin (201 MiB)" in refusal(Session(checkout)).message


def test_only_paths_added_on_this_machine_are_read(checkout):
    other = checkout.with_name("other")
    shutil.copytree(checkout, other)
    for source in (other, str(other), other.as_uri()):
        assert "was not added on this machine" in refusal(Session(source)).message


def test_a_missing_repository_or_base_branch_is_named(checkout):
    assert "no branch named release" in refusal(Session(checkout, base_branch="release")).message
    shutil.rmtree(checkout / ".git")
    assert "no longer a git repository" in refusal(Session(checkout)).message


def test_another_base_branch_comes_without_uncommitted_work(checkout):
    sh(
        checkout,
        "git checkout -qb release; touch release; git add .; git commit -qm r; git checkout -q main; touch wip",
    )
    assert sorted(files(Session(checkout, base_branch="release").prepare().path)) == ["a.txt", "b.txt", "release"]


def test_several_repositories_each_get_a_branch(checkout, user_home):
    second = make_repo(user_home / "elsewhere" / checkout.name)
    session = Session(checkout, second).prepare()
    first_path, second_path = (tree.path for tree in session.worktrees.trees)
    assert first_path.parent == second_path.parent == session.path

    session.run(f"echo x >'{second_path}/x'")
    assert {each.repo_id: each.changed for each in session.deliver().deliveries} == {"repo-0": False, "repo-1": True}
    assert sh(second, f"git show {session.branch}:x") == "x"
    assert sh(checkout, "git branch --list 'airside/*'") == ""


def test_with_no_repository_the_agent_gets_a_lasting_empty_folder(user_home):
    session = Session()
    assert session.task('test -z "$(ls -A)"; echo kept >notes').deliveries == []
    assert session.prepare().run("cat notes") == "kept"


def test_cancelling_preparation_kills_git(user_home):
    async def cancel_while_fetching(listener):
        preparing = asyncio.create_task(prepare(Session(f"http://127.0.0.1:{listener.getsockname()[1]}/r.git").brief))
        connection, _ = await asyncio.get_running_loop().sock_accept(listener)
        with connection:
            gits = [child for child in psutil.Process().children(recursive=True) if child.name().startswith("git")]
            preparing.cancel()
            await asyncio.wait([preparing])
            return gits

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        gits = asyncio.run(cancel_while_fetching(listener))
    assert gits
    assert not psutil.wait_procs(gits, timeout=30)[1]


@pytest.fixture
def with_submodule(checkout, user_home):
    library = make_repo(user_home / "library", "echo pinned >needed; git add .; git commit -qm 1")
    sh(checkout, f"git -c protocol.file.allow=always submodule -q add '{library}' lib; git commit -qm lib")
    sh(library, "echo newer >needed; git commit -qam 2")
    return checkout


def test_a_submodule_is_there_at_its_pinned_commit(with_submodule):
    before = untouchable(with_submodule)
    session = Session(with_submodule)
    handover = session.task("cp lib/needed copy")
    assert (changed(handover), handover.notes) == (["copy"], [])
    assert sh(with_submodule, f"git show {session.branch}:copy") == "pinned"
    assert untouchable(with_submodule) == before

    assert "a submodule holds work that is not delivered" in session.task("echo edit >lib/needed").notes[0]


def test_a_submodule_that_an_agent_declared_is_not_fetched_for_it(with_submodule):
    first = Session(with_submodule)
    first.task("git config -f .gitmodules submodule.lib.url elsewhere")
    second = Session(with_submodule, agent="codex", start_from=first.branch).prepare()
    assert "changes .gitmodules" in second.notes
    assert files(second.path / "lib") == {}


def test_a_submodule_whose_source_is_missing_is_named(with_submodule, user_home):
    sh(with_submodule, "git submodule -q deinit lib")
    shutil.rmtree(user_home / "library")
    assert "The submodule lib could not be checked out" in refusal(Session(with_submodule)).message


@pytest.fixture
def with_large_file(checkout):
    sh(checkout, "git lfs install; git lfs track '*.bin'; echo real >big.bin; git add .; git commit -qm big")
    return checkout


def test_large_files_hold_real_content_both_ways(with_large_file):
    sh(with_large_file, "echo uncommitted >draft.bin")
    before = untouchable(with_large_file)
    session = Session(with_large_file)
    session.task("cat big.bin draft.bin >new.bin")
    assert untouchable(with_large_file) == before

    assert "git-lfs" in sh(with_large_file, f"git show {session.branch}:new.bin")
    assert sh(with_large_file, f"git checkout -qf {session.branch}; cat new.bin") == "real\nuncommitted"


def test_large_files_travel_through_a_remote(with_large_file, user_home):
    remote = make_remote(with_large_file)
    sh(with_large_file, "git lfs push --all origin")
    session = Session(remote.as_uri())
    assert session.task("cat big.bin big.bin >new.bin").notes == []
    assert (
        sh(user_home, f"git clone -q -b {session.branch} '{remote.as_uri()}' clone; cat clone/new.bin") == "real\nreal"
    )


def test_missing_large_content_or_program_is_named(with_large_file, monkeypatch, tmp_path):
    sh(with_large_file, "git show HEAD:big.bin >big.bin; rm -r .git/lfs/objects")
    assert "Git LFS content of big.bin is missing" in refusal(Session(with_large_file)).message

    remote = make_remote(with_large_file)
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    assert "git-lfs is not installed" in refusal(Session(remote.as_uri())).message


@pytest.mark.parametrize(
    ("change", "is_used"),
    [
        ("true", True),
        ("git rm -q b.txt; mkdir b.txt; echo c >b.txt/c; git add .; git commit -qm next; echo new >d.txt", True),
        ("echo '*.txt eol=crlf' >.gitattributes; git add .; git commit -qm next; rm *.txt; git checkout .", False),
        ("git config core.autocrlf true; rm *.txt; git checkout .", False),
    ],
    ids=["unchanged", "moved on", "other attributes", "other settings"],
)
def test_a_checkout_made_ahead_of_need_becomes_what_a_fresh_one_would_be(checkout, user_home, change, is_used):
    first, second = Session(checkout), Session(checkout, agent="codex")

    async def prepare_both():
        await prepare(first.brief)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        [spare] = user_home.glob("**/mirrors/*/spare-*")
        os.link(spare / "a.txt", user_home / "from the spare")
        sh(checkout, change)
        return await prepare(second.brief)

    second.worktrees = asyncio.run(prepare_both())

    assert files(second.worktrees.cwd) == files(checkout)
    assert (second.worktrees.cwd / "a.txt").samefile(user_home / "from the spare") == is_used
    assert second.run("git status --short --branch; git config user.name") == "## airside/AIR-1-codex\ncodex"
    second.run("tr a z <a.txt >/tmp/same-size; cat /tmp/same-size >a.txt")
    assert changed(second.deliver()) == ["a.txt"]


def test_sessions_that_start_together_each_see_what_was_there_when_they_asked(checkout):
    async def start(number):
        (checkout / f"{number}.txt").touch()
        return (await prepare(Session(checkout).brief)).cwd

    async def one_after_another():
        starting = []
        for number in range(6):
            starting.append(asyncio.create_task(start(number)))
            await asyncio.sleep(number / 500)  # some ask while the files are being read for another
        return await asyncio.gather(*starting)

    for number, worktree in enumerate(asyncio.run(one_after_another())):
        assert (worktree / f"{number}.txt").exists()
