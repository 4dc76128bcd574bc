"""Only the work is delivered: what is left out of a branch and its history, and how it is listed and kept."""

import asyncio
import sys
import time

import pytest

from airside_daemon.worktrees import SessionFolder
from airside_daemon.worktrees.check_runs import check_run
from airside_daemon.worktrees.left_out import keep_own_files, note_setup
from airside_daemon.worktrees.taking_in import take_in
from airside_protocol.failures import AttemptFailed
from tests.worktrees.sessions import Session, changed, sh
from tests.worktrees.test_delivery import left_out, tidy


def write(*paths):
    return "; ".join(f"mkdir -p \"$(dirname '{path}')\"; echo content >'{path}'" for path in paths)


def ever_on(checkout, branch):
    """Every path in the history that the branch adds to main."""
    return set(sh(checkout, f"git log -m --format= --name-only main..{branch}").split())


def entries(handover):
    return {entry.path: entry for part in handover.changes for entry in part.left_out}


PRODUCTS = {
    "env/": ("dependencies", "env/pyvenv.cfg", "env/bin/python", "env/lib/site-packages/x.py"),
    "node_modules/": ("dependencies", "node_modules/.modules.yaml", "node_modules/left-pad/index.js"),
    "web/node_modules/": ("dependencies", "web/node_modules/a/index.js", "web/node_modules/b/index.js"),
    "go/vendor/": ("dependencies", "go/vendor/modules.txt", "go/vendor/example.com/x/x.go"),
    ".pnpm-store/": ("cache", ".pnpm-store/v10/files/0a/1b2c", ".pnpm-store/v10/index/0a/1b2c.json"),
    "anything/": ("cache", "anything/CACHEDIR.TAG", "anything/debug/app"),
    "py/__pycache__/": ("cache", "py/__pycache__/app.cpython-312.pyc"),
    "py/app.egg-info/": ("build", "py/app.egg-info/PKG-INFO", "py/app.egg-info/SOURCES.txt"),
    "web/dist/": ("build", "web/dist/index.html", "web/dist/assets/index-a1b2.js"),
    "ts/lib/": ("build", "ts/lib/index.js", "ts/lib/index.d.ts"),
    "out/": ("build", "out/CMakeCache.txt", "out/CMakeFiles/x.o"),
    "c/main.o": ("build", "c/main.o"),
}
SOURCE = ["c/main.c", "go/go.mod", "py/app.py", "ts/src/index.ts", "ts/tsconfig.json", "web/package.json"]
INSTALL = write(*(path for _, *paths in PRODUCTS.values() for path in paths)) + "; mkdir -p go; cp /bin/sh go/tool"
EXPECTED = {top: reason for top, (reason, *_) in PRODUCTS.items()} | {"go/tool": "build"}


@pytest.mark.parametrize("then", ["true", "git add -A", "git add -A; git commit -qm all"])
def test_products_stay_out_of_the_branch_though_nothing_ignores_them(checkout, then):
    session = Session(checkout)
    handover = session.task(f"{write(*SOURCE)}; {INSTALL}; {then}")
    assert changed(handover) == SOURCE
    assert left_out(handover) == EXPECTED
    assert ever_on(checkout, session.branch) == set(SOURCE)

    again = session.task("test -e env/pyvenv.cfg; test -e go/tool")
    assert (again.deliveries[0].head, left_out(again), again.notes) == (handover.deliveries[0].head, EXPECTED, [])


def test_products_that_were_committed_and_removed_leave_no_trace_and_the_commits_stay(checkout):
    session = Session(checkout)
    handover = session.task(
        f"{write(*SOURCE)}; {INSTALL}; git add -A; git commit -qm 'Add the app' --author 'Someone <s@example.com>'; "
        f"git rm -rq {' '.join(EXPECTED)}; git commit -qm 'Remove the junk'; echo more >>a.txt; git commit -qam More"
    )
    assert ever_on(checkout, session.branch) == {*SOURCE, "a.txt"}
    log = sh(checkout, f"git log --format='%an: %s' main..{session.branch}")
    assert log.splitlines() == ["claude: More", "Someone: Add the app"]
    assert "made again without .pnpm-store" in handover.notes[0]
    assert left_out(handover) == {}


def test_a_real_virtual_environment_is_left_out_wherever_it_is_made(checkout):
    session = Session(checkout).prepare()
    sh(session.path, f"for place in .venv .; do '{sys.executable}' -m venv --without-pip $place; done; touch app.py")
    assert set(changed(session.deliver())) - {".gitignore"} == {"app.py"}


def test_source_is_never_left_out_by_its_folders_name(checkout):
    names = ["build", "dist", "node_modules", "target", "vendor", ".venv", "venv", "__pycache__", ".cache", "out"]
    paths = sorted([*(f"{name}/tool.py" for name in names), "fixtures/pyvenv.cfg", "mesh.obj", "src/store/v1/files/a"])
    handover = Session(checkout).task(write(*paths))
    assert (changed(handover), left_out(handover)) == (paths, {})


def test_source_is_delivered_from_a_new_folder_that_a_tool_also_wrote_in(checkout):
    source = [
        "app/main.py",
        "lambda/handler.py",
        "native/CMakeLists.txt",
        "pyproject.toml",
        "src/lib/x.py",
        "src/temp.py",
    ]
    products = write(
        *("app/pyvenv.cfg", "app/bin/activate", "native/CMakeCache.txt", "native/CMakeFiles/x.o"),
        *("lambda/yaml/__init__.py", "lambda/PyYAML-6.0.dist-info/INSTALLER"),
    )
    record = "echo yaml/__init__.py,, >lambda/PyYAML-6.0.dist-info/RECORD"
    assert changed(Session(checkout).task(f"{write(*source)}; {products}; {record}")) == source


def test_what_the_target_tracks_is_source_but_a_new_install_beside_it_is_not(checkout):
    tracked = write("go.mod", "vendor/modules.txt", "package.json", "node_modules/patched/index.js")
    sh(checkout, f"{tracked}; git add .; git commit -qm vendored")
    handover = Session(checkout).task(
        "echo fix >>node_modules/patched/index.js; "
        + write("vendor/new/new.go", "node_modules/.package-lock.json", "node_modules/other/index.js")
    )
    assert changed(handover) == ["node_modules/patched/index.js", "vendor/new/new.go"]
    assert entries(handover)["node_modules/"].files == 2


def test_ignored_files_are_listed_and_those_that_the_agent_wrote_are_announced_once(checkout):
    sh(checkout, "printf 'build/\\n*.log\\n.env\\n' >.gitignore; mkdir build; echo KEY=1 | tee .env >build/.env")
    session = Session(checkout, copy_ignored=[".env", "build/.env"])
    handover = session.task(write("build/report.md", "logs/a.log", "logs/b.log"))

    assert {
        path: (entry.reason, entry.files, entry.bytes, entry.own_files) for path, entry in entries(handover).items()
    } == {
        "build/report.md": ("ignored", 1, 8, ["build/report.md"]),
        "logs/": ("ignored", 2, 16, ["logs/a.log", "logs/b.log"]),
    }
    assert handover.deliveries[0].only_left_out == ["build/report.md", "logs/"]
    assert "build/report.md, logs/" in handover.notes[0]
    assert session.task("true").notes == []
    assert session.task("echo more >>build/report.md").deliveries[0].only_left_out == ["build/report.md"]


def test_a_huge_folder_is_listed_quickly_and_not_counted_to_the_end(checkout):
    sh(checkout, "echo node_modules >.gitignore; touch package.json")
    session = Session(checkout).prepare()
    sh(session.path, "mkdir -p node_modules/a; cd node_modules/a; seq 20000 | xargs touch")
    began = time.process_time()
    [entry] = entries(session.deliver()).values()
    assert time.process_time() - began < 1
    assert (entry.path, entry.reason, entry.partly_counted, entry.own_files) == (
        "node_modules/",
        "dependencies",
        True,
        [],
    )


def checked(session, script):
    async def run():
        async with check_run(session.worktrees.folder, session.worktrees.trees[0].record) as round:
            sh(session.path, script)
        return round

    return asyncio.run(run())


def test_what_the_checks_make_and_change_is_not_delivered(checkout):
    sh(checkout, "echo '*.log' >.gitignore")
    session = Session(checkout).prepare()
    session.run("echo agent | tee a.txt >new; git add a.txt")
    round = checked(session, f"{write('reports/unit.xml', 'test.log')}; echo check | tee a.txt >new; rm b.txt")
    assert round.undone == ["a.txt", "b.txt", "new"]
    assert session.run("cat a.txt b.txt new; git diff --cached --name-only").split() == ["agent", "b", "agent", "a.txt"]

    session.run("touch reports/render.py; git add -A; git commit -qm all")
    handover = session.deliver()
    assert changed(handover) == ["a.txt", "new", "reports/render.py"]
    assert left_out(handover) == {"reports/unit.xml": "check", "test.log": "check"}
    assert not any(entry.own_files for entry in entries(handover).values())
    assert "reports/unit.xml" not in ever_on(checkout, session.branch)


def test_what_the_setup_made_is_left_out_and_the_agents_files_in_it_are_told_apart(checkout):
    session = Session(checkout).prepare()
    folder, record = session.worktrees.folder, session.worktrees.trees[0].record
    sh(session.path, write("generated/a.py", "generated/b.py", "generated.lock"))
    record.made = ["generated", "generated.lock"]
    folder.save(record)
    note_setup(folder, record)
    sh(session.path, f"git status; git log; touch work; {write('generated/notes.md')}")

    handover = session.deliver()
    assert changed(handover) == ["work"]
    assert {path: (entry.reason, entry.own_files) for path, entry in entries(handover).items()} == {
        "generated/": ("setup", ["generated/notes.md"]),
        "generated.lock": ("setup", []),
    }


def test_clean_up_keeps_the_agents_own_files_and_nothing_else(checkout, tmp_path):
    sh(checkout, "printf 'build/\\n.env\\n' >.gitignore; echo KEY=1 >.env")
    (tmp_path / "outside").write_text("not the agent's")
    session = Session(checkout, copy_ignored=[".env"])
    made = write("build/report.md", "build/env/pyvenv.cfg", "build/env/bin/python", "out/notes.md")
    session.task(f"{write(*SOURCE)}; {INSTALL}; {made}; ln -s {tmp_path} build/link")

    folder = SessionFolder(session.id)
    sentence = asyncio.run(keep_own_files(folder))
    kept = folder.root / "left-out" / session.path.name
    assert "build/report.md" in sentence and str(kept) in sentence
    assert tidy(lambda _: False, max_age=0) and not session.path.exists()
    assert sorted(sh(kept, "find . ! -type d").split()) == ["./build/link", "./build/report.md", "./out/notes.md"]
    assert (tmp_path / "outside").exists()


def taken(session, *paths):
    return asyncio.run(take_in(session.id, "repo-0", list(paths)))


def test_what_is_taken_in_stays_in_and_brings_nothing_else_along(checkout):
    sh(checkout, "printf 'build/\\n' >.gitignore; mkdir build; echo KEY=1 >build/.env")
    session = Session(checkout, copy_ignored=["build/.env"])
    session.task(f"{write(*SOURCE, 'build/report.md')}; git init -q build/repo; touch build/repo/x; {INSTALL}")
    wanted = [
        "build/repo/x",
        "build/report.md",
        "go/vendor/example.com/x/x.go",
        "go/vendor/modules.txt",
        "env/bin/python",
    ]

    handover = taken(session, "build", "go/vendor", "env/bin/python")
    assert changed(handover) == sorted([*SOURCE, *wanted])
    assert taken(session, "build").deliveries == handover.deliveries

    after = session.task(f"echo more >>build/report.md; {write('go/vendor/new.go', 'env/lib/new.py')}")
    assert changed(after) == sorted([*SOURCE, *wanted, "go/vendor/new.go"])
    assert sh(checkout, f"git show {session.branch}:build/report.md") == "content\nmore"
    assert entries(after)["env/"].files == 3


@pytest.mark.parametrize("path", [".env", "build/.env", "build/../.env", "build/link/secret", "../../records", ".git"])
def test_no_copied_file_and_nothing_outside_can_be_taken_in(checkout, tmp_path, path):
    sh(checkout, "printf 'build/\\n.env\\n' >.gitignore; mkdir build; echo KEY=1 | tee .env >build/.env")
    (tmp_path / "secret").touch()
    session = Session(checkout, copy_ignored=[".env", "build/.env"])
    session.task(f"ln -s {tmp_path} build/link")
    with pytest.raises(AttemptFailed, match="no file that can be taken in"):
        taken(session, path)


def test_a_setups_layer_is_listed_as_the_agent_saw_it_and_can_be_taken_in(checkout):
    setup = "mkdir -p deps/a deps/b; head -c 3000000 /dev/zero >deps/blob; touch deps/gone deps/a/x deps/b/y"
    session = Session(checkout, setup=setup)
    [entry] = entries(session.task("rm -r deps/gone deps/b; mkdir deps/b; touch deps/b/z work")).values()
    assert (entry.path, entry.reason, entry.files, entry.bytes) == ("deps/", "setup", 3, 3_000_000)
    assert changed(taken(session, "deps")) == ["deps/a/x", "deps/b/z", "deps/blob", "work"]
