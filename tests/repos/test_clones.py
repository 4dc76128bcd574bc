"""Clones of one remote are one repository, as members add, move and withdraw them at their terminals."""

import shutil

import pytest

from airside_protocol import remotes
from tests.support.board import Board, script
from tests.support.members import add_member, refusal, signed_in_as
from tests.support.stack import Terminal, git

SSH, HTTPS = "git@forge.invalid:Team/shop.git", "https://bob:very-private@forge.invalid/team/shop"
MONOREPO = {"pkg/web/src/a.js": "", "pkg/api/b.py": "", "README.md": ""}


@pytest.fixture
def terminal_of(tmp_path_factory, tools_path):
    return lambda client: Terminal(tmp_path_factory.mktemp("member"), tools_path, signed_in_as(client))


@pytest.fixture
def clone(make_repo):
    def make(remote, files=None, name="shop"):
        path = make_repo(files, name)
        git(path, "remote", "add", "origin", remote)
        return path

    return make


@pytest.mark.parametrize(
    ("identity", "spellings"),
    [
        (
            "forge.invalid/team/shop",
            [SSH, HTTPS, "ssh://git@Forge.invalid:2222/team/shop.git/", "forge.invalid:team/shop"],
        ),
        ("forge.invalid/a/b", ["https://me@example.com:p@ss@forge.invalid/a/b.git?token=x", "git://forge.invalid/a/b"]),
        ("github.com/a/b", ["ssh://git@ssh.github.com:443/a/b.git", "https://www.github.com/a/b"]),
        ("dev.azure.com/o/p/r", ["git@ssh.dev.azure.com:v3/o/p/r", "https://o@dev.azure.com/o/p/_git/r"]),
        ("forge.invalid/p/r", ["https://forge.invalid/scm/p/r.git", "ssh://git@forge.invalid:7999/p/r.git"]),
        ("/srv/Shop.git", ["file:///srv/Shop.git", "/srv/x/../Shop.git/"]),
        (None, ["ext::ssh -i key host %S repo", "https://user:pass/word@forge.invalid/a", "shop", "../shop", ""]),
    ],
)
def test_a_remote_has_one_spelling_and_no_credentials(identity, spellings):
    assert {remotes.identify(each) for each in [*spellings, identity or ""]} == {identity}


def test_each_members_agent_works_in_that_members_clone(workspace, start_daemon, clone):
    bob = add_member(workspace, "Bob")
    hers, his = start_daemon(workspace.client), start_daemon(bob)
    her_clone, his_clone = clone(SSH, {"whose": "hers"}), clone(HTTPS, {"whose": "his"}, "my-shop")
    first = hers.json("repo", "add", her_clone, "--setup", "true", "--check", "test -f copy")
    joined = his.cli("repo", "add", his_clone, "--setup", "", "--check", "false", "--name", "other")
    assert f"Added this clone to shop ({his_clone})" in joined.stdout
    assert "test -f copy" in joined.stderr
    assert "keeps its name, checks, setup" in joined.stderr

    [repo] = bob.repos.all()
    assert repo | {"paths": []} == first | {"paths": []}
    assert [(path["path"], path["machine"]) for path in repo["paths"]] == [
        (str(her_clone), hers.name),
        (str(his_clone), his.name),
    ]
    assert "very-private" not in str(workspace.stack.sql("select r::text from repo_resources r"))
    for machine, path, whose in ((hers, her_clone, "hers"), (his, his_clone, "his")):
        agent = machine.client.agents.create({"name": whose, "runtime": "scripted"})["name"]
        if machine is his:  # she wrote the repository's commands, so he approves them once
            [first_task] = bob.tasks.all(issue=bob.issues.create({"title": "Look", "to": agent})["key"])
            assert {part["text"] for part in bob.tasks.approval(first_task["id"])["parts"]} >= {"true", "test -f copy"}
            bob.tasks.approve(first_task["id"])
            bob.tasks.stop(first_task["id"])
        task = machine.json("run", script("shell cp whose copy", "say Done."), "--to", agent, cwd=path)
        assert (task["machine"], git(path, "show", f"{task['branch']}:copy")) == (machine.name, whose)


def test_a_second_clone_on_one_machine_stays_apart(client, terminal_of, clone):
    terminal = terminal_of(client)
    names = [terminal.json("repo", "add", clone(SSH), *options)["name"] for options in ([], ["--name", "spike"], [])]
    assert names == ["shop", "spike", "shop-2"]


def test_adding_a_listed_url_again_changes_nothing(workspace, client):
    first = client.repos.create({"url": SSH, "setup": "make", "checks": ["make test"], "setup_env": {"A": "1"}})
    blank = {"url": SSH, "name": "other", "setup": None, "checks": [], "checkpoints": False}
    assert client.repos.create(blank | {"setup_env": {"A": None}}) == first
    assert add_member(workspace, "Bob").repos.create(blank) == first


def test_its_owner_still_changes_a_repository_by_adding_its_path_again(client, terminal_of, make_repo):
    terminal, path = terminal_of(client), make_repo()
    first = terminal.json("repo", "add", path, "--check", "make test")
    git(path, "remote", "add", "origin", SSH)
    again = terminal.json("repo", "add", path, "--setup", "make")
    assert again == first | {"setup": "make", "remote": "forge.invalid/team/shop"}


@pytest.mark.parametrize("has_remote", [True, False])
def test_adding_a_moved_clone_changes_the_path(client, terminal_of, clone, make_repo, has_remote):
    terminal, old = terminal_of(client), clone(SSH, MONOREPO) if has_remote else make_repo(MONOREPO)
    ids = [terminal.json("repo", "add", path)["id"] for path in (old, old / "pkg/web")]
    new = old.rename(old.with_name("renamed"))
    assert f"from {old}" in terminal.cli("repo", "add", new).stdout
    assert {(repo["id"], repo["path"]) for repo in client.repos.all()} == {(id, str(new)) for id in ids}


def test_another_project_is_not_taken_for_a_clone_that_is_gone(client, terminal_of, make_repo):
    terminal, gone = terminal_of(client), make_repo({"a": "1"}, "app")
    terminal.cli("repo", "add", gone)
    shutil.rmtree(gone)
    assert terminal.json("repo", "add", make_repo({"b": "2"}, "app"))["name"] == "app-2"


def test_a_path_is_set_and_withdrawn_by_its_member(workspace, client, terminal_of, clone):
    bob, eve = add_member(workspace, "Bob"), add_member(workspace, "Eve")
    his, hers, fork = terminal_of(bob), clone(SSH), clone("git@forge.invalid:bob/fork.git")
    terminal_of(client).cli("repo", "add", hers)
    repo = his.json("repo", "edit", "shop", "--path", fork)
    assert (repo["remote"], [path["path"] for path in repo["paths"]]) == (
        "forge.invalid/team/shop",
        [str(hers), str(fork)],
    )
    assert refusal(eve.delete, f"repos/shop/paths/{repo['paths'][1]['id']}") == "not_owner"
    assert "Only the member who added" in his.refusal("repo", "edit", "shop", "--check", "false")
    assert [path["path"] for path in his.json("repo", "withdraw", "shop")["paths"]] == [str(hers)]
    assert "no path on this machine" in his.refusal("repo", "edit", "shop", "--path", "")


def test_a_folder_of_a_clone_is_a_repository_that_works_there(workspace, client, terminal_of, clone):
    terminal, mono = terminal_of(client), clone(SSH, MONOREPO, "mono")
    assert f"Added web ({mono}, working in the folder pkg/web)" in terminal.cli("repo", "add", mono / "pkg/web").stdout
    terminal.cli("repo", "add", mono)
    terminal.cli("repo", "add", mono, "--folder", "pkg/api")
    terminal.cli("repo", "add", ".", cwd=mono / "pkg/web")
    assert "has no folder pkg/wbe" in terminal.refusal("repo", "add", mono, "--folder", "pkg/wbe")
    assert "has no folder pkg/wbe" in terminal.refusal("repo", "edit", "web", "--folder", "pkg/wbe")
    terminal_of(add_member(workspace, "Bob")).cli("repo", "add", clone(HTTPS, MONOREPO) / "pkg/api")
    assert [(repo["name"], repo["folder"], len(repo["paths"])) for repo in client.repos.all()] == [
        ("api", "pkg/api", 2),
        ("mono", None, 1),
        ("web", "pkg/web", 1),
    ]


def test_run_works_in_the_repository_that_holds_the_current_folder(workspace, start_daemon, make_repo):
    machine, mono = start_daemon(workspace.client), make_repo(MONOREPO, "mono")
    agent = Board(workspace).agent()
    machine.cli("repo", "add", mono / "pkg/web")

    def run_in(folder):
        said = machine.cli("run", "Look", "--to", agent, cwd=mono / folder).stderr
        return said.splitlines()[0].removeprefix("The agent works in ")

    assert run_in("pkg/web/src") == run_in(".") == f"the folder pkg/web of {mono}, as the repository web."
    assert run_in("pkg/api") == f"the root of {mono}, as the repository mono."
    assert [repo["name"] for repo in workspace.client.repos.all()] == ["mono", "web"]


def test_show_says_what_comes_from_the_repositorys_file(client, terminal_of, make_repo):
    terminal, path = terminal_of(client), make_repo({"airside.toml": 'setup = "make"\nchecks = ["a", "b"]'}, "shop")
    assert terminal.json("repo", "add", path, "--setup", "mine")["paths"][0]["file"] == {
        "setup": "make",
        "checks": ["a", "b"],
    }
    shown = terminal.cli("repo", "show", "shop").stdout
    assert "mine  (overrides airside.toml)" in shown
    assert "a, b  (from airside.toml)" in shown
    (path / "airside.toml").write_text('check = ["a"]')
    git(path, "commit", "--all", "--message", "Misspell")
    assert "`check` in airside.toml" in terminal.cli("repo", "show", "shop").stderr


def test_an_export_carries_repositories_to_a_workspace_that_then_gets_their_clones(
    stack, client, terminal_of, clone, make_repo
):
    terminal, paths = terminal_of(client), [clone(HTTPS), make_repo(name="notes")]
    for path in paths:
        terminal.cli("repo", "add", path, "--check", "make test", "--setup-env", "NPM_TOKEN=very-private")
    client.repos.create({"url": SSH, "name": "web", "folder": "pkg/web", "run": "pnpm dev"})
    exported, other = terminal.cli("export").stdout, terminal_of(stack.new_workspace().client)
    assert not [word for word in ("very-private", "NPM_TOKEN", str(paths[0])) if word in exported]
    assert len(other.json("apply", "-", input=exported)) == 3
    assert [other.json("repo", "add", path)["checks"] for path in paths] == [["make test"]] * 2
    assert other.cli("export").stdout == exported
    assert other.json("apply", "-", input=f"repos:\n- name: shop\n  remote: {SSH}\n  folder: ./") == []
    assert "airside repo edit" in other.refusal("apply", "-", input="repos:\n- name: shop\n  setup_env: {A: b}")
    assert "needs a `url`" in other.refusal("apply", "-", input="repos:\n- name: shpo\n  setup: make")


@pytest.mark.parametrize("how", ["add", "edit"])
def test_a_follow_up_goes_on_after_the_clone_has_moved(workspace, start_daemon, make_repo, how):
    board, old = Board(workspace, start_daemon(workspace.client)), make_repo(name="shop")
    board.daemon.cli("repo", "add", old)
    key = board.issue(to=board.agent("write one.txt first", "say Done."))
    board.settle(key)
    new = old.rename(old.with_name("moved"))
    board.daemon.cli("repo", *(["add", new] if how == "add" else ["edit", "shop", "--path", new]))
    board.client.issues.comment(key, script("shell cp one.txt two.txt", "say Done."))
    tasks = board.settle(key)
    assert [task["failure"] for task in tasks] == [None, None]
    assert git(new, "show", f"{tasks[0]['branch']}:two.txt") == "first"
