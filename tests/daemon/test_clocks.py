"""Each test shortens one clock and leaves the others at minutes, so that it trips alone."""

import sys

import pytest

from tests.support.jobs import Job, processes_with
from tests.support.stack import wait_for

MUTE_ACP_AGENT = """
import json, sys
request = json.loads(input())
print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": {"protocolVersion": 1}}), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def machine_with(workspace, start_daemon):
    def start(clock, seconds=0.5, **options):
        return start_daemon(workspace.client, env={f"AIRSIDE_DAEMON_{clock}_SECONDS": seconds}, **options)

    return start


def test_a_setup_command_that_never_ends_is_killed(machine_with, make_repo):
    machine, repo = machine_with("PREPARE", 1.5), make_repo()
    machine.cli("repo", "add", repo, "--setup", "sleep 86401")
    job = Job(machine.client, "say never", repos=[repo.name])
    assert job.first_failure()["code"] == "prepare_timeout"
    job.stop()
    wait_for(lambda: not processes_with("sleep 86401"))


def test_a_cli_that_never_answers(machine_with):
    job = Job(machine_with("HANDSHAKE").client, agent={"env": {"AIRSIDE_SCRIPT_START": "hang"}})
    assert job.first_failure()["code"] == "handshake_timeout"


def test_a_cli_that_never_opens_its_conversation(machine_with, tmp_path):
    machine = machine_with("THREAD", wait=False)
    machine.kill()
    machine.home.mkdir(exist_ok=True)
    descriptor = (
        f'family = "acp"\nname = "Mute"\nexecutable = "{sys.executable}"\nargs = ["-c", """{MUTE_ACP_AGENT}"""]'
    )
    (machine.home / "runtimes.toml").write_text(f"[mute]\n{descriptor}\n")
    job = Job(machine.start().client, agent={"runtime": "mute"})
    assert job.first_failure()["code"] == "thread_timeout"


def test_a_first_turn_without_output(machine_with):
    assert Job(machine_with("FIRST_OUTPUT").client, "hang").first_failure()["code"] == "no_progress"


def test_silence_counts_through_keep_alives_but_not_inside_a_tool_or_a_question(machine_with):
    client = machine_with("INACTIVE", 1).client
    retry = 'raw {"type": "system", "subtype": "api_retry", "error_status": 529}'
    silent = Job(client, "think busy", *[retry, "sleep 0.1"] * 600)
    slow_tool = Job(client, "shell while [ ! -e go ]; do sleep 0.05; done", "say done")
    asking = Job(client, "ask Which?", "say {answer}")
    asking.question()
    assert silent.first_failure()["code"] == "inactive"
    assert Job(client, "think busy", "hang").first_failure()["code"] == "inactive"

    slow_tool.release()
    asking.answer("This")
    assert [(job.ended()["status"], job.ended()["attempt"]) for job in (slow_tool, asking)] == [("completed", 1)] * 2


def test_a_stuck_tool_is_named_and_its_files_are_kept(machine_with):
    job = Job(machine_with("TOOL", 1).client, "write notes.txt half", "hang-tool Compiler")
    failure = job.first_failure()
    assert failure["code"] == "inactive"
    assert "Compiler" in failure["message"]
    assert (job.worktree() / "notes.txt").read_text() == "half\n"


def test_a_question_parks_the_task_and_its_answer_resumes_it(machine_with):
    machine = machine_with("PARK")
    job = Job(machine.client, "ask Which colour? | red | blue", "say You chose {answer}")
    approving = Job(machine.client, "approval touch done", "say It was {answer}", agent={"approval": "ask"})
    assert [each.ended()["outcome"] for each in (job, approving)] == ["parked"] * 2
    assert (job.session()["state"], job.status()) == ("awaiting_input", "in_progress")

    job.answer("blue")
    approving.answer("Allow")
    assert [each.ended(2)["outcome"] for each in (job, approving)] == ["completed"] * 2
    assert "blue" in job.replies()[-1]
    assert approving.replies() == ["It was allowed"]
    assert len(approving.activities("elicitation")) == 1


def test_background_jobs_keep_the_slot_for_a_time_only(machine_with):
    job = Job(machine_with("BACKGROUND").client, "background sleep 86402", "say started")
    assert job.ended()["status"] == "completed"
    assert job.thought("background jobs")
    assert not processes_with("sleep 86402")


def test_a_check_that_never_ends_fails(machine_with, make_repo):
    machine, repo = machine_with("CHECK", 0.2), make_repo()
    machine.cli("repo", "add", repo, "--check", "sleep 86403")
    job = Job(machine.client, "write a.txt a", repos=[repo.name])
    assert job.ended()["failure"]["code"] == "checks_failed"
    assert "did not finish within 0.2 s" in job.activities("action")[-1]["result"]
    assert not processes_with("sleep 86403")


def test_an_agent_that_ignores_the_interrupt_is_killed(machine_with):
    job = Job(machine_with("INTERRUPT").client, "ignore-interrupts", "shell sleep 86404")
    wait_for(lambda: processes_with("sleep 86404"))
    job.stop()
    assert job.ended()["status"] == "cancelled"
    assert not processes_with("sleep 86404")
