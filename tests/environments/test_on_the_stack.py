"""Environments as a member meets them: built before the first task, and freed with their issue."""

from pathlib import Path

import pytest

from tests.support.jobs import Job
from tests.support.stack import wait_for


@pytest.fixture
def daemon(workspace, start_daemon):
    return start_daemon(workspace.client)


def environments(daemon):
    return list(daemon.home.glob("environments/*/*/manifest.json"))


def test_the_setup_runs_before_the_first_task_with_secrets_that_the_agent_lacks(daemon, make_repo):
    repo = make_repo()
    daemon.cli("repo", "add", repo, "--setup", "echo ${#TOKEN} >length", "--setup-env", "TOKEN=a-private-token")
    built = wait_for(lambda: environments(daemon))

    job = Job(daemon.client, "shell cat length; echo ${#TOKEN}", "say {result}", repos=[repo.name])
    assert job.ended()["status"] == "completed"
    assert job.replies()[0].split() == ["15", "0"]
    assert environments(daemon) == built
    assert not any(b"a-private-token" in path.read_bytes() for path in daemon.home.rglob("*") if path.is_file())


def test_no_task_waits_for_the_usual_install_or_fails_on_it(workspace, start_daemon, make_repo, tools_path, tmp_path):
    (tmp_path / "bin").mkdir()
    verdict = tmp_path / "bin/verdict"
    (tmp_path / "bin/uv").write_text(f"#!/bin/sh\nuntil [ -s {verdict} ]; do sleep 0.05; done; cat {verdict}; exit 2")
    (tmp_path / "bin/uv").chmod(0o755)
    daemon = start_daemon(workspace.client, env={"PATH": f"{tmp_path / 'bin'}:{tools_path}"})
    repo = make_repo({"uv.lock": ""})
    daemon.cli("repo", "add", repo)
    first = Job(daemon.client, "say {prompt}", repos=[repo.name])
    assert first.ended()["status"] == "completed"
    assert "--compile-bytecode` installs them." in first.replies()[0]

    verdict.write_text("no index")
    wait_for(lambda: environments(daemon))
    job = Job(daemon.client, "say second", repos=[repo.name])
    assert job.ended()["status"] == "completed"
    assert job.thought("left to the agent")["body"].endswith("--compile-bytecode` exited with 2:\nno index")


@pytest.mark.parametrize("ending", [("merge",), ("edit", "--status", "cancelled")])
def test_merging_or_closing_an_issue_frees_its_disk(daemon, make_repo, ending):
    repo = make_repo()
    daemon.cli("repo", "add", repo)
    job, other = (Job(daemon.client, f"append {name} line", repos=[repo.name]) for name in "ab")
    assert [each.ended()["status"] for each in (job, other)] == ["completed"] * 2

    daemon.cli("issue", ending[0], job.key, *ending[1:])
    wait_for(lambda: not job.worktree().exists())
    assert other.worktree().exists()
    job.comment(f"@{job.agent} once more\n```script\nshell cat a\nsay {{result}}\n```")
    assert job.ended(2)["status"] == "completed"
    assert job.replies()[-1].strip() == "line"


def test_freeing_keeps_the_agents_own_ignored_file_and_says_where(daemon, make_repo):
    repo = make_repo({".gitignore": "build\n"})
    daemon.cli("repo", "add", repo, "--setup", "mkdir build; touch build/cache")
    job = Job(daemon.client, "write build/report.md Findings", "say Written.", repos=[repo.name])
    assert job.ended()["status"] == "completed"

    daemon.cli("issue", "edit", job.key, "--status", "done")
    kept = Path(job.thought("(build/report.md) are kept in")["body"].rpartition(" in ")[2].removesuffix("."))
    assert not job.worktree().exists()
    assert [(file.name, file.read_text().strip()) for file in kept.glob("build/*")] == [("report.md", "Findings")]
