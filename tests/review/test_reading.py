"""Diffs, check results and what a person says about them."""

import subprocess

from tests.support.members import refusal

LINES = "".join(f"line {number}\n" for number in range(1, 31))


def test_checks_that_never_pass_block_the_issue_and_show_their_output(work, board):
    job = work("append a.txt wrong", checks=["true", "echo 'expected right'; exit 3"])

    assert job.status() == "blocked"
    assert (job.branch()["checks"], job.branch()["rounds"]) == ("failed", 3)
    results = [(check["round"], check["exit_code"]) for check in job.client.all(job.route("checks"))]
    assert results == [(round, code) for round in (1, 2, 3) for code in (0, 3)]
    assert board.cli("issue", "checks", job.key).stdout.endswith("\nexpected right\n")
    assert refusal(job.merge) == "checks_not_passed"
    job.merge(despite_checks=True)
    assert job.status() == "done"


def test_changes_to_existing_tests_and_to_build_files_are_pointed_out(work):
    edited = [
        "tests/old.py",
        "src/a.test.ts",
        "a_test.go",
        "src/FooTest.java",
        "Makefile",
        "bin/verify",
        "src/latest.py",
    ]
    job = work(
        *(f"append {name} # edited" for name in edited),
        "write tests/test_new.py new",
        "write tests/conftest.py new",
        "shell git mv tests/moved.py src/moved.py; git rm -q test_gone.py",
        files={name: f"# {name}\n" for name in [*edited, "tests/moved.py", "test_gone.py"]},
        checks=["sh ./bin/verify"],
    )

    flags = {file["path"]: file["flag"] for file in job.client.all(job.route("diff"))}
    assert flags == {
        **dict.fromkeys([*edited[:4], "src/moved.py", "test_gone.py"], "test"),
        **dict.fromkeys(["Makefile", "bin/verify", "tests/conftest.py"], "build"),
        **dict.fromkeys(["src/latest.py", "tests/test_new.py"]),
    }
    assert (job.branch()["flagged"], job.branch()["checks"]) == (9, "passed")


def test_the_printed_diff_applies_and_cannot_drive_the_terminal(work, board):
    job = work("write a.txt 你好", r"shell printf '\033]0;title\007\n' >b.txt", "write Makefile all:")

    done = board.cli("issue", "diff", job.key)

    assert "\x1b" not in done.stdout
    assert "Makefile is a build file" in done.stderr
    subprocess.run(["git", "apply"], cwd=job.path, input=done.stdout.encode(), check=True)
    assert (job.path / "a.txt").read_text().strip() == "你好"


def test_a_large_diff_comes_in_bounded_pages_that_miss_nothing(work):
    job = work("shell for n in $(seq 210); do echo $n >small$n; done; for n in $(seq 6); do seq $n 99999 >big$n; done")

    first = job.client.get(job.route("diff"), patches=True, limit=200)
    files = job.client.all(job.route("diff"), patches=True)

    assert len(first["items"]) <= 5
    assert len({file["path"] for file in files}) == len(files) == job.branch()["files"] == 216
    assert [file["path"] for file in files if file["truncated"]] == [f"big{n}" for n in range(1, 7)]
    assert {file["patch"] for file in job.client.all(job.route("diff"))} == {None}


def test_line_comments_reach_the_agent_together_as_one_prompt(work, board):
    job = work("shell sed -i -e '2d' -e 's/^line 25$/```/' a.txt", files={"a.txt": LINES})
    for comment in ({"path": "a.txt", "line": 12}, {"path": "other.txt", "line": 1}):
        assert refusal(job.review, comments=[comment | {"body": "Where?"}]) == "not_in_diff"
    assert refusal(job.review, body=" ") == "invalid"
    job.review(approves=True)
    assert (len(job.branch()["approved_by"]), len(board.tasks(job.key))) == (1, 1)

    lines = ["--line", "a.txt:-2: Keep this.", "--line", "a.txt:24: Why: a fence?"]
    review = board.json("issue", "review", job.key, "Nearly.", *lines)

    assert [(each["side"], each["quote"]) for each in review["comments"]] == [("old", "line 2"), ("new", "```")]
    _, second = board.settle(job.key)
    assert [prompt["kind"] for prompt in board.prompts(board.session(job.key))] == ["assignment", "review"]
    assert "Nearly.\n\n`a.txt:2` (before the change)\n```\nline 2\n```\nKeep this." in board.given(second)
    assert "`a.txt:24`\n````\n```\n````\nWhy: a fence?" in board.given(second)
    assert job.branch()["approved_by"] == []
