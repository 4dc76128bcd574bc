"""What was left out of a branch, as a member reads it and takes it in."""

from tests.review.work import Work
from tests.support.board import Board, script
from tests.support.members import add_member, refusal
from tests.support.stack import wait_for

IGNORING = {"a.txt": "a\n", ".gitignore": "build/\n"}
INSTALL = "shell mkdir -p node_modules/x; echo {} | tee node_modules/.package-lock.json >node_modules/x/package.json"


def left_out(job):
    return {entry["path"]: entry["reason"] for entry in job.client.all(job.route("left-out"))}


def take(job, *paths, client=None):
    return (client or job.client).post(job.route("take-in"), {"paths": list(paths)})


def comments(job):
    return [comment["body"] for comment in job.client.all(f"issues/{job.key}/comments")]


def test_a_task_whose_only_product_is_ignored_says_so_and_the_file_can_be_merged(work, board):
    job = work("write build/report.md Findings", files=IGNORING)

    assert job.status() == "in_review"
    assert any("was left out: `build/report.md`" in body for body in comments(job))
    assert any("build/report.md" in line["body"] for line in board.activities(board.tasks(job.key)[0]))
    assert "build/report.md  ignored by git" in board.cli("issue", "left-out", job.key).stdout
    assert "1 with files that the agent wrote" in board.cli("issue", "diff", job.key).stderr

    taken = board.json("issue", "left-out", job.key, "--take", "build/report.md")
    assert (taken["head"], left_out(job)) == (job.branch()["head"], {})
    assert "+Findings" in board.cli("issue", "diff", job.key).stdout
    assert len(board.tasks(job.key)) == 1
    job.merge()
    assert (job.status(), job.git("show", "main:build/report.md")) == ("done", "Findings")


def test_checks_and_approvals_do_not_claim_the_commit_that_took_files_in(work, board):
    job = work("append a.txt more", INSTALL, files=IGNORING, checks=["echo 1 >results.xml; echo check >>a.txt"])
    assert left_out(job) == {"node_modules/": "dependencies", "results.xml": "check"}
    assert job.git("diff", "main", job.branch()["name"], "--numstat") == "1\t0\ta.txt"
    job.review(approves=True)
    assert (job.branch()["checks"], len(job.branch()["approved_by"])) == ("passed", 1)
    assert refusal(take, job, "a.txt") == "not_left_out"

    take(job, "results.xml")
    assert (job.branch()["checks"], job.branch()["approved_by"], job.branch()["files"]) == ("not_run", [], 2)
    assert job.client.all(job.route("checks")) == []
    assert refusal(job.merge) == "checks_not_passed"

    job.client.issues.comment(job.key, script("say Done."))
    board.settle(job.key)
    assert (job.branch()["checks"], job.branch()["files"]) == ("passed", 2)


def test_a_large_folder_is_taken_in_whole_and_its_secrets_are_masked(work):
    token = "ghp_" + "a1" * 18
    job = work(
        f"shell mkdir build; cd build; echo {token} >key; for n in $(seq 8); do seq $n 30000 >$n; done", files=IGNORING
    )
    take(job, "build/")
    patches = {file["path"]: file["patch"] for file in job.client.all(job.route("diff"), patches=True)}
    assert len(patches) == 9
    assert "+[masked]" in patches["build/key"]


def test_the_agents_file_outlives_the_clean_up_after_a_merge_and_can_still_be_taken_in(work, board):
    job = work("append a.txt more", "write build/report.md Findings", INSTALL, files=IGNORING)
    folder = board.daemon.home / "sessions" / board.session(job.key)["id"]
    job.merge(squash=True)
    board.said(job.key, "are kept in")
    wait_for(lambda: not (folder / "work").exists())

    assert refusal(take, job, "node_modules") == "take_in_declined"
    take(job, "build/report.md")
    job.merge()
    assert job.git("show", "main:build/report.md") == "Findings"


def test_work_is_checked_and_delivered_after_the_agent_starts_a_new_repository(work):
    job = work("append a.txt more", "shell rm -rf .git; git init -q", checks=["git diff --check HEAD"])
    assert (job.status(), job.branch()["checks"], job.branch()["files"]) == ("in_review", "passed", 1)


def test_an_agent_cannot_close_an_issue_whose_only_product_is_left_out(work):
    assert (
        work("write build/report.md Findings", 'tool update_issue {"status": "done"}', files=IGNORING).status()
        == "in_review"
    )


def test_only_the_owner_of_a_private_machine_takes_files_in(workspace, start_daemon, make_repo):
    board = Board(workspace, start_daemon(workspace.client))
    job = Work(board, make_repo(IGNORING)).run("write build/report.md Findings")
    assert refusal(take, job, "build", client=add_member(workspace, "Ada", "admin")) == "machine_private"


def test_checks_from_the_repositorys_own_file_decide_the_verdict_and_the_flags(work):
    files = {"airside.toml": 'checks = ["sh ./verify"]\nfolder = "app"\n', "app/verify": "true\n"}
    passed = work("append verify true", "append ../airside.toml # more", files=files)
    flags = {file["path"]: file["flag"] for file in passed.client.all(passed.route("diff"))}
    assert (passed.branch()["checks"], flags) == ("passed", {"airside.toml": "build", "app/verify": "build"})
    assert work("write new new", "fail agent_error", files=files).branch()["checks"] == "not_run"
