"""Whatever befalls a daemon or its link, tasks start once, end once, and the queue moves on."""

import signal

import pytest

from tests.support.board import script
from tests.support.jobs import QUICK_CLOCKS, Job, new_agent, processes_with
from tests.support.stack import git, wait_for


@pytest.fixture(scope="module")
def stack(new_module_stack):
    """With short backstops, but with leases that a busy machine does not lose by chance."""
    return new_module_stack(QUICK_CLOCKS, ["--no-daemon"])


@pytest.fixture
def machine(client, start_daemon, proxy):
    return start_daemon(client, "--slots", 1, url=proxy.url, env={"AIRSIDE_DAEMON_REQUEST_SECONDS": 1})


def spooled(machine):
    return b"".join(path.read_bytes() for path in machine.home.glob("daemon/machines/*/*.spool"))


def test_a_lost_claim_reply_starts_the_task_once(client, machine, proxy):
    proxy.drop_reply(b'"instructions"')
    job = Job(client, "append starts.txt started", "say Done")
    assert (job.ended()["status"], job.ended()["attempt"], proxy.dropped) == ("completed", 1, 1)
    assert (job.worktree() / "starts.txt").read_text() == "started\n"


def test_a_lost_offer_is_made_again(client, machine, proxy):
    proxy.drop_reply(b'"offer"')
    assert (Job(client, "say Done").ended()["attempt"], proxy.dropped) == (1, 1)


@pytest.mark.parametrize("restart", [False, True])
def test_a_result_that_cannot_be_sent_is_kept_and_delivered_once(client, machine, proxy, restart):
    first = Job(client, "think Ready", "wait go", "flood 20", "say The result")
    first.thought("Ready")
    second = Job(client, "say Next", to=first.agent)
    proxy.cut()
    first.release()
    wait_for(lambda: b'"finished"' in spooled(machine))
    if restart:
        machine.kill()
        machine.start(wait=False)
    assert (first.task()["status"], second.task()["status"]) == ("running", "queued")

    proxy.mend()
    assert (first.ended()["status"], first.ended()["attempt"], first.replies()) == ("completed", 1, ["The result"])
    numbers = [int(body.split()[1]) for body in first.bodies("thought") if body.startswith("Line")]
    assert numbers == list(range(1, 21))
    assert second.ended()["status"] == "completed"
    wait_for(lambda: not spooled(machine))


@pytest.mark.parametrize("ending", ["cancel", "timeout", "kill"])
def test_every_ending_frees_the_issue_for_any_agent(client, start_daemon, ending):
    start_daemon(client, "--slots", 1, env={"AIRSIDE_DAEMON_TOOL_SECONDS": 0.3})
    job = Job(client, *{"cancel": ["think Ready", "hang"], "timeout": ["hang-tool"] * 3, "kill": ["crash"] * 3}[ending])
    if ending == "cancel":
        job.thought("Ready")
        job.stop()
    assert job.ended()["status"] == ("cancelled" if ending == "cancel" else "failed")

    job.comment(script("say Again"))
    assert job.ended(2)["status"] == "completed"
    job.comment(f"@{new_agent(client)}\n{script('say Me too')}")
    assert job.ended(3)["status"] == "completed"
    assert job.replies() == ["Again", "Me too"]


def test_waiting_raises_a_task_above_newer_urgent_ones(stack, client, machine):
    running = Job(client, "think Ready", "wait go", priority="urgent")
    running.thought("Ready")
    low = Job(client, "say At last", to=running.agent, priority="low")
    # Each urgent task arrives eight minutes after the last, and a head start is worth twenty at most.
    arrivals = 0
    while low.task()["status"] == "queued" and arrivals < 5:
        arrivals += 1
        stack.sql("update tasks set rank = rank - interval '8 minutes' where id = $1", low.task()["id"])
        urgent = Job(client, "think Ready", "wait go", to=running.agent, priority="urgent")
        assert "slot" in low.task()["waiting_for"]
        running.release()
        urgent.thought("Ready")
        running = urgent
    assert (arrivals, low.task()["status"]) == (3, "completed")


def test_a_planned_restart_waits_for_the_running_task(client, machine):
    running = Job(client, "think Ready", "wait go", "say Done")
    running.thought("Ready")
    queued = Job(client, "say Next", to=running.agent)
    machine.process.terminate()
    wait_for(lambda: client.get(f"machines/{machine.name}")["draining"])
    running.release()
    assert machine.process.wait(60) == 0
    assert (running.task()["status"], running.task()["attempt"], queued.task()["status"]) == ("completed", 1, "queued")
    assert not client.get(f"machines/{machine.name}")["online"]

    machine.start()
    assert queued.ended()["status"] == "completed"


@pytest.mark.parametrize(("how", "flags"), [("second signal", []), ("kill", []), ("kill", ["--no-sandbox"])])
def test_a_forced_restart_saves_the_work_and_resumes_it(stack, client, start_daemon, make_repo, how, flags):
    machine, repo = start_daemon(client, "--slots", 1, *flags), make_repo()
    machine.cli("repo", "add", repo)
    helper = f"helper-of-{machine.name}"
    steps = [
        "shell echo $HALF_KEY > half.txt",
        f"shell setsid sh -c 'sleep 600; :' {helper} &",
        "think Ready",
        "wait go",
        "say Done",
    ]
    cut = Job(client, *steps, agent={"env": {"HALF_KEY": "half-way-there"}}, repos=[repo.name])
    cut.thought("Ready")
    queued = Job(client, "say Next", to=cut.agent)
    if how == "kill":
        machine.kill()
    else:
        machine.process.terminate()
        machine.process.send_signal(signal.SIGINT)
        assert machine.process.wait(60) == 0

    machine.start()
    assert cut.first_failure()["code"] == "daemon_restarted"
    assert not processes_with(f"sleep 600; : {helper}")
    assert git(repo, "show", f"{cut.task()['branch']}:half.txt") == "half-way-there"
    patches = stack.sql("select patch from changes where task_id = $1 and attempt = 1", cut.task()["id"])
    assert "+[masked]" in patches[0]["patch"]
    wait_for(lambda: cut.task()["status"] == "running")
    cut.release()
    assert (cut.ended()["attempt"], cut.replies()) == (2, ["Done"])
    assert queued.ended()["status"] == "completed"
