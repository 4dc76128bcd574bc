"""`airside.toml`, the folder to work in, and a repository that moves."""

import asyncio

import pytest

from airside_chassis.home import allow_local_repo
from airside_daemon.worktrees import SessionFolder
from airside_daemon.worktrees.origins import origin_of
from airside_daemon.worktrees.preparation import check_out_start, starting_record
from tests.worktrees.sessions import Session, changed, make_remote, sh
from tests.worktrees.test_preparation import refusal

SETTINGS = 'setup = "true"\nchecks = ["make test"]\nfolder = "web"\ncopy_ignored = [".env"]\n'


def commit_settings(checkout, text=SETTINGS):
    (checkout / "airside.toml").write_text(text)
    sh(checkout, "mkdir -p web; echo w >web/w; echo .env >.gitignore; git add .; git commit -qm settings")


def settings(session):
    tree = session.prepare().worktrees.trees[0]
    assert tree.repo == tree.record.repo
    return tree.repo.setup, tree.repo.checks, tree.repo.folder, tree.repo.copy_ignored


def test_the_file_fills_in_what_airsides_settings_leave_empty(checkout):
    commit_settings(checkout)
    (checkout / ".env").write_text("KEY=1")
    session = Session(checkout)
    assert settings(session) == ("true", ["make test"], "web", [".env"])
    assert session.run("cat w ../.env") == "w\nKEY=1"
    assert f"Work in its folder {session.path}" in session.worktrees.guidance

    assert settings(Session(checkout, checks=["own"])) == ("true", ["own"], "web", [".env"])
    assert settings(Session(make_remote(checkout).as_uri(), setup="own")) == ("own", ["make test"], "web", [".env"])


def test_only_the_targets_tip_decides(checkout):
    commit_settings(checkout, 'checks = ["first"]')
    (checkout / "airside.toml").write_text('checks = ["uncommitted"]')
    session = Session(checkout)
    session.task("echo 'checks = [\"agent\"]' >airside.toml")
    for each in (session, Session(checkout, start_from=session.branch), Session(checkout, base_branch=session.branch)):
        assert settings(each)[1] == ["first"]

    commit_settings(checkout, 'checks = ["second"]')
    assert settings(session)[1] == ["second"]


@pytest.mark.parametrize(
    ("breaking", "cause"),
    [
        ("echo 'setup = ' >airside.toml", "airside.toml is not valid TOML"),
        ("echo 'check = []' >airside.toml", "`check` in airside.toml is not valid"),
        ("ln -s /etc/hostname airside.toml", "airside.toml is not a file"),
        ("echo 'folder = \"gone\"' >airside.toml", "gone of 项目 one does not exist"),
        ("echo 'folder = \"out\"' >airside.toml; ln -s .. out", "leads outside"),
    ],
)
def test_a_broken_file_or_folder_is_named_and_can_be_mended(checkout, breaking, cause):
    sh(checkout, f"{breaking}; git add .; git commit -qm broken")
    session = Session(checkout)
    assert cause in refusal(session).message

    sh(checkout, "git rm -q airside.toml; git commit -qm mended")
    assert changed(session.task("touch x")) == ["x"]


def test_a_scratch_checkout_has_the_settings_and_files_of_a_start(checkout, tmp_path):
    commit_settings(checkout)
    sh(checkout, "echo KEY=1 >.env; echo draft >web/draft")
    repo = Session(checkout).repos[0]
    record = asyncio.run(starting_record(repo))
    scratch = asyncio.run(check_out_start(record, SessionFolder("scratch", tmp_path)))

    assert record.repo.setup == "true"
    assert sh(scratch.cwd, "cat draft ../.env; git status --short; git fsck") == "draft\nKEY=1"
    assert sh(origin_of(repo).mirror.cwd, f"git diff-tree -r --name-only {record.base} {record.start}") == "web/draft"


def test_two_folders_of_one_repository_each_get_a_branch(checkout):
    sh(checkout, "mkdir api web; touch api/a web/w; git add .; git commit -qm folders")
    session = Session(checkout, checkout)
    session.repos[0].folder, session.repos[1].folder = "api", "web"
    api, web = (tree.cwd for tree in session.prepare().worktrees.trees)
    session.task(f"touch '{api}/one'")
    session.task(f"touch '{web}/two'")
    assert [sh(checkout, f"git diff --name-only main {repo.branch}") for repo in session.repos] == [
        "api/one",
        "web/two",
    ]


def test_work_survives_a_move_of_the_repository(checkout):
    sh(checkout, "echo draft >draft")
    session = Session(checkout)
    session.task("touch saved")
    session.prepare().run("touch unsaved")
    moved = checkout.rename(checkout.with_name("moved"))

    remedy = "airside repo edit '项目 one' --path DIR"
    assert remedy in session.deliver().failure.message
    assert remedy in refusal(session).message

    allow_local_repo(moved)
    session.repos[0].path = str(moved)
    assert changed(session.task("git log >/dev/null; touch later")) == ["later", "saved", "unsaved"]
    assert sh(moved, f"git fsck --no-dangling; git show {session.branch}:draft") == "draft"
