import sys

import psutil
import pytest

from airside_protocol.limits import MIB, RAW_OUTPUT_BYTES, SHOWN_BYTES
from tests.support.board import script
from tests.support.jobs import Job, new_agent, processes_with
from tests.support.stack import git, wait_for


@pytest.fixture(scope="module")
def machine(stack, start_module_daemon):
    """In a workspace without repositories, where an agent gets an empty folder."""
    return start_module_daemon(stack.new_workspace().client)


@pytest.fixture(scope="module")
def client(machine):
    return machine.client


@pytest.fixture(scope="module")
def builder(stack, start_module_daemon):
    return start_module_daemon(stack.new_workspace().client)


@pytest.fixture
def repo(make_repo):
    return make_repo()


@pytest.fixture
def repo_job(builder, repo):
    def start(*steps, check=None, **options):
        if repo.name not in [each["name"] for each in builder.client.all("repos")]:
            builder.cli("repo", "add", repo, *(["--check", check] if check else []))
        return Job(builder.client, *steps, repos=[repo.name], **options)

    return start


def test_a_task_is_acknowledged_shown_and_delivered(repo, repo_job):
    job = repo_job("say Looking", "plan [x] Look | [>] Write", "write a.txt hello", "say Done")
    task = job.ended()
    lasting = [(row["type"], row["body"] or row["tool"]) for row in job.activities() if not row["ephemeral"]]
    assert lasting[0] == ("thought", f"Starting on {task['machine'] or job.attempts()[0]['machine']}.")
    assert lasting[1:] == [("thought", "Looking"), ("action", "TodoWrite"), ("action", "Write"), ("response", "Done")]
    assert job.session()["plan"][1] == {"content": "Write", "status": "in_progress"}
    assert "write a.txt hello" in job.attempts()[0]["given"]
    assert git(repo, "show", f"{task['branch']}:a.txt") == "hello"


def test_stop_ends_a_helper_that_left_the_session_and_saves_the_work(repo, repo_job):
    helper = "background setsid sh -c 'while :; do echo x >> growing.txt; sleep 0.05; done' escaped-helper"
    job, bystander = repo_job(helper, "hang"), repo_job("wait go", "say Untouched")
    wait_for((job.worktree() / "growing.txt").exists)
    job.stop()
    task = job.ended()
    assert not processes_with("escaped-helper")
    assert (task["status"], job.activities()[-1]["signal"]) == ("cancelled", "stop")
    assert git(repo, "show", f"{task['branch']}:growing.txt").startswith("x")
    bystander.release()
    assert bystander.ended()["status"] == "completed"


@pytest.mark.parametrize("damage", ["forget", "corrupt An image is too large", "corrupt Prompt is too long"])
def test_a_conversation_that_cannot_be_resumed_is_replaced_once(client, damage):
    job = Job(client, "write kept.txt kept", "say First answer", damage)
    job.ended()
    job.comment(script("shell cat kept.txt", "say Second answer: {result}"))
    assert (job.ended(2)["status"], job.ended(2)["attempt"]) == ("completed", 1)
    assert "First answer" in job.attempts()[0]["given"]
    job.comment(script("say Third answer"))
    job.ended(3)
    assert job.replies() == ["First answer", "Second answer: kept", "Third answer"]
    assert sum("start afresh" in body for body in job.bodies("thought")) == 1


def test_a_full_context_is_not_retried(client):
    task = Job(client, "fail Prompt is too long").ended()
    assert (task["failure"]["code"], task["attempt"]) == ("context_full", 1)


def test_a_resumed_conversation_counts_only_its_own_usage(client):
    job = Job(client, "usage 500 0 0.5", "say One")
    job.ended()
    job.comment(script("usage 300 0 0.3", "say Two"))
    job.ended(2)
    usages = [task["usage"] for task in job.tasks()] + [job.session()["usage"]]
    assert [(usage["input_tokens"], usage["cost_ticks"]) for usage in usages] == [
        (500, 5 * 10**9),
        (300, 3 * 10**9),
        (800, 8 * 10**9),
    ]


def test_huge_and_broken_output_is_cut_and_later_events_arrive(client):
    job = Job(client, f"flood 1 {20 * MIB}", r"raw \xff\x00 not JSON", r"shell printf 'a\0b'", "say After")
    assert job.ended()["status"] == "completed"
    huge = job.thought("Line 1 at")["body"]
    assert (len(huge.encode()), huge[-7:]) == (SHOWN_BYTES, "[… cut]")
    assert job.activities("action")[-1]["result"] == "a\ufffdb"
    assert job.replies() == ["After"]


def test_raw_output_is_capped_and_memory_stays_flat(machine, client):
    daemon = psutil.Process(machine.process.pid)
    job = Job(client, "think Ready", "wait go", f"background yes {'x' * 4000} | head -c {200 * MIB}")
    job.thought("Ready")
    sizes = [daemon.memory_info().rss]
    job.release()
    wait_for(lambda: sizes.append(daemon.memory_info().rss) or job.task()["status"] == "completed", timeout=150)
    assert max(sizes) - sizes[0] < 40 * MIB
    raw = "".join(row["text"] for row in client.all(f"tasks/{job.task()['id']}/raw-output"))
    assert raw.endswith("is not kept]\n")
    assert RAW_OUTPUT_BYTES - MIB < len(raw) < RAW_OUTPUT_BYTES + MIB


def test_secrets_do_not_leave_the_machine(repo_job):
    secret = "correct-horse-battery"
    steps = ["shell echo $DEPLOY_KEY $AIRSIDE_TOKEN | tee leak.txt", "say {result}", "fail {result}"]
    job = repo_job(*steps, agent={"env": {"DEPLOY_KEY": secret}})
    task = job.ended()
    stored = str([task, job.activities(), list(job.client.all(f"tasks/{task['id']}/raw-output"))])
    assert secret in (job.worktree() / "leak.txt").read_text()
    assert not [word for word in (job.worktree() / "leak.txt").read_text().split() if word in stored]


def test_a_comment_reaches_the_agent_in_mid_turn(client):
    job = Job(client, "think Listening", "wait-steer", "say Heard: {steer}")
    job.thought("Listening")
    job.comment("Use tabs")
    job.ended()
    assert len(job.tasks()) == 1
    assert "Use tabs" in job.replies()[0]
    assert job.session()["pending_prompts"] == 0


def test_a_question_is_answered_within_the_turn(client):
    job = Job(client, "ask Which colour? | red | blue", "say You chose {answer}")
    question = job.question()
    assert (question["signal"], question["options"]) == ("select", ["red", "blue"])
    job.answer("blue")
    job.ended()
    assert (job.replies(), len(job.tasks())) == (["You chose blue"], 1)


def test_each_call_of_a_tool_needs_its_own_approval(client):
    job = Job(client, "approval touch one", "approval touch two", agent={"approval": "ask"})
    assert job.question()["input"] == {"command": "touch one"}
    job.answer("Allow")
    wait_for(lambda: job.question()["input"] == {"command": "touch two"})
    job.answer("Deny")
    job.ended()
    assert [path.name for path in job.worktree().iterdir()] == ["one"]


def test_a_background_job_keeps_the_task_open(client):
    job = Job(client, "background while [ ! -e go ]; do sleep 0.05; done; touch built", "say Building")
    wait_for(lambda: job.activities("response"))
    assert job.task()["status"] == "running"
    job.release()
    assert job.ended()["status"] == "completed"
    assert (job.worktree() / "built").exists()


def test_a_failed_check_goes_back_to_the_agent(repo_job):
    fix = {"env": {"AIRSIDE_SCRIPT": "write missing.txt found\nsay Fixed after: {prompt}"}}
    job = repo_job("write a.txt a", "say Done", agent=fix, check="cat missing.txt")
    assert (job.ended()["status"], job.status()) == ("completed", "in_review")
    [reply] = job.replies()
    assert "missing.txt: No such file" in reply


def test_checks_that_never_pass_block_the_issue_after_three_rounds(repo, repo_job):
    job = repo_job("write a.txt a", check="echo broken; false", agent={"env": {"AIRSIDE_SCRIPT": "say I cannot."}})
    task = job.ended()
    assert (task["failure"]["code"], job.status()) == ("checks_failed", "blocked")
    results = [row["result"] for row in job.activities("action") if row["tool"] == "check" and row["result"]]
    assert results == ["Failed with exit code 1.\nbroken"] * 3
    assert git(repo, "show", f"{task['branch']}:a.txt") == "a"
    assert job.replies() == ["I cannot."]

    assert repo_job("say Only an answer, so nothing to check").ended()["status"] == "completed"


LISTENER = f"""{sys.executable} -c 'import socket; socket.create_server(("127.0.0.1", 0)).accept()'"""


def test_a_server_left_running_does_not_keep_the_task_open(client):
    job = Job(client, f"background {LISTENER}", "say Served")
    assert job.ended()["outcome"] == "completed"
    assert job.replies() == job.bodies("response") == ["Served"]


def test_a_job_that_listens_is_waited_for_if_the_agent_says_so_and_a_stop_keeps_the_answer(client):
    other = new_agent(client)
    job = Job(client, f"background {LISTENER}", "about-jobs Waiting.", f"say Ask @{other}")
    wait_for(lambda: '"result": "Waiting."' in str(client.all(f"tasks/{job.task()['id']}/raw-output")))
    assert job.task()["status"] == "running"
    job.stop()
    assert job.ended()["outcome"] == "stopped"
    assert (job.replies(), len(job.tasks())) == ([f"Ask @{other}"], 1)


def test_an_answer_is_kept_when_a_comment_follows_it_within_the_task(client):
    job = Job(client, "background until [ -e go ]; do sleep 0.05; done", "say The first answer.")
    wait_for(lambda: job.activities("response"))
    job.comment(script("write go", "say The second."))
    job.ended()
    assert job.replies() == ["The first answer.\n\nThe second."]
