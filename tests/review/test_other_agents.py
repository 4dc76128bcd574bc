"""A reviewer agent before the person, and rivals on one issue."""

from tests.review.work import Work
from tests.support.members import add_member, refusal
from tests.support.stack import wait_for


def needs(job):
    return [need["kind"] for need in job.client.all("needs-you") if need["issue"]["key"] == job.key]


def test_a_reviewer_reads_each_new_head_and_can_send_work_back(board, make_repo):
    job = Work(board, make_repo({"a.txt": "a\n"}))
    author = board.agent("append a.txt more")
    reviewer = board.agent("shell cat a.txt", "say Read it.", "wait ../go", f"say @{author} add another line.")
    assert refusal(add_member(board.client, "Mo").put, f"repos/{job.repo}/reviewer", {"agent": reviewer}) == "not_owner"
    assert board.json("reviewer", job.repo, reviewer)["agent"]["name"] == reviewer

    board.client.issues.assign(job.key, to=author)
    session = wait_for(lambda: (found := board.said(job.key, "Starting on", reviewer))["worktree"] and found)
    assert (job.status(), needs(job)) == ("in_review", [])
    board.client.agents.edit(reviewer, {"env": {"AIRSIDE_SCRIPT": "shell cat a.txt\nsay Fine now."}})
    board.release(session, "../go")
    board.said(job.key, "Fine now.", reviewer)

    tasks = board.settle(job.key)
    assert [task["agent"]["name"] for task in tasks] == [author, reviewer, author, reviewer]
    read = [line["result"].split() for task in tasks[1::2] for line in board.activities(task) if line["result"]]
    assert read == [["a", "more"], ["a", "more", "more"]]
    assert f"git diff {job.branch()['base']} {job.branch()['head']}" in board.given(tasks[3])
    assert [each["session"]["agent"]["name"] for each in job.proposals()] == [author]
    assert [opinion["body"] for opinion in job.proposals()[0]["opinions"]] == ["Fine now."]
    assert needs(job) == ["review"]


def test_rivals_work_apart_and_keeping_one_stops_the_rest(board, make_repo):
    job = Work(board, make_repo({"a.txt": "a\n"}), checks=["! grep wrong a.txt"])
    wrong = board.agent("write a.txt wrong")
    right = board.agent("usage 100 10 0.25", "write a.txt right", "write b.txt b")
    slow = board.agent("hang")
    assert refusal(job.client.post, f"issues/{job.key}/compare", {"agents": [wrong, wrong]}) == "invalid"

    board.cli("issue", "compare", job.key, wrong, right, slow)
    wait_for(lambda: sum(task["saved"] for task in board.tasks(job.key)) == 2 and job.status() == "in_review")

    rivals = {each["session"]["agent"]["name"]: each for each in job.proposals()}
    results = {name: [(b["files"], b["checks"]) for b in each["branches"]] for name, each in rivals.items()}
    assert results == {wrong: [(1, "failed")], right: [(2, "passed")], slow: []}
    assert rivals[right]["session"]["usage"]["cost_ticks"] == 2_500_000_000
    assert rivals[right]["seconds"] > 0
    assert "--agent" in board.refusal("issue", "merge", job.key)
    assert refusal(job.client.post, f"sessions/{rivals[slow]['session']['id']}/keep") == "still_working"

    board.cli("issue", "keep", job.key, right)

    statuses = {task["agent"]["name"]: task["status"] for task in board.settle(job.key)}
    assert (statuses, len(board.tasks(job.key))) == ({wrong: "failed", right: "completed", slow: "cancelled"}, 3)
    assert board.client.issues.get(job.key)["delegate"]["name"] == right
    assert ([each["part"] for each in job.proposals()], needs(job)) == ([None, "set_aside", "set_aside"], ["review"])
    job.merge()
    assert (job.git("show", "main:a.txt"), job.status()) == ("right", "done")


def test_a_rival_can_join_finished_work_and_merging_it_keeps_it(work, board):
    job = work("write a.txt first")
    rival = board.agent("append a.txt second")
    job.client.post(f"issues/{job.key}/compare", {"agents": [rival]})
    assert len(board.settle(job.key)) == 2

    board.cli("issue", "merge", job.key, "--agent", rival)

    assert job.git("show", "main:a.txt") == "a\nsecond"
    assert board.client.issues.get(job.key)["delegate"]["name"] == rival
