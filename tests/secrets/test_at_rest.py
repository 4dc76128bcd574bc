import json

from tests.secrets.searching import on_disk
from tests.support.board import script
from tests.support.jobs import Job
from tests.support.stack import create_repo, wait_for

VALUE, COPIED, IN_ADDRESS = "entered-4-the-agent", "copied-4-the-tests", "in-an-address-42"
SECRETS = [VALUE, COPIED, IN_ADDRESS]
AGENT = {"env": {"ANY": VALUE}, "mcp_servers": {"docs": {"url": f"https://mcp.invalid/mcp?k={IN_ADDRESS}"}}}
CHECK = 'shell grep -q "$ANY" ~/.history && grep -c . .env'


def machine_with_repo(client, start_daemon, tmp_path):
    daemon, repo = start_daemon(client), create_repo(tmp_path / "shop", {".gitignore": ".env\n"})
    (repo / ".env").write_text(f"STRIPE_SK={COPIED}\n")
    daemon.cli("repo", "add", repo, "--copy-ignored", ".env")
    return daemon


def wait_until_sealed(daemon):
    wait_for(lambda: not on_disk(daemon.home, SECRETS), 20, what="no secret in clear")


def follow_up(job, *steps):
    count = len(job.tasks())
    job.comment(script(*steps, "say {result}"))
    assert job.ended(count + 1)["status"] == "completed"
    return job.replies()[-1].strip()


def test_files_come_back_for_each_task_and_a_removed_variable_stays_masked(client, start_daemon, tmp_path):
    daemon = machine_with_repo(client, start_daemon, tmp_path)
    job = Job(client, "shell env > ~/.history; echo PORT=1 >> .env", agent=AGENT, repos=["shop"])
    job.ended()
    wait_until_sealed(daemon)
    daemon.stop()
    daemon.start()
    assert follow_up(job, CHECK) == "2"
    client.agents.edit(job.agent, {"env": {"ANY": None}})
    assert follow_up(job, "shell grep ^ANY ~/.history") == "ANY=[masked]"
    wait_until_sealed(daemon)


def test_what_a_killed_daemon_left_is_sealed_at_its_next_start(client, start_daemon, tmp_path):
    daemon = machine_with_repo(client, start_daemon, tmp_path)
    steps = ["shell env > ~/.history", "think Ready", "wait go"]
    job = Job(client, *steps, agent=AGENT, repos=["shop"])
    job.thought("Ready")
    job.stop()
    daemon.kill()
    daemon.start()
    wait_until_sealed(daemon)
    job.ended()
    assert follow_up(job, CHECK) == "1"


def test_what_the_first_release_left_in_clear_is_sealed_and_still_used(client, start_daemon, tmp_path):
    daemon = machine_with_repo(client, start_daemon, tmp_path)
    job = Job(client, "say Done.", agent=AGENT, repos=["shop"])
    task = job.ended()
    wait_until_sealed(daemon)
    daemon.stop()
    [run] = daemon.home.glob(f"*/sessions/{task['session_id']}.run")
    brief = {
        "task_id": task["id"], "attempt": 1, "session_id": task["session_id"], "workspace": client.workspace,
        "title": "A job", "agent": {"name": job.agent, "runtime": "scripted", **AGENT},
        "instructions": "", "context": "", "prompts": [],
    }  # fmt: skip
    run.unlink()
    confinement = {"sandbox": True, "read": [], "write": []}
    run.with_suffix(".json").write_text(json.dumps({"brief": brief, "confinement": confinement}))
    (daemon.home / "sessions" / task["session_id"] / "home/.history").write_text(f"export ANY={VALUE}\n")
    (job.worktree() / ".env").write_text(f"STRIPE_SK={COPIED}\nPORT=1\nMODE=test\n")
    daemon.start()
    wait_until_sealed(daemon)
    assert follow_up(job, CHECK) == "3"
