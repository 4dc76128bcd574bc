"""What every agent CLI must do: the real CLI, in the sandbox, through the whole stack, against the scripted model."""

import contextlib
import io
import json
import re
import shutil
from pathlib import Path

import psutil
import pytest
from PIL import Image

from tests.clis.board import Job, hold, start_board
from tests.secrets.searching import on_disk
from tests.support import real_clis
from tests.support.jobs import processes_with
from tests.support.scripted_model import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    THOUGHT,
    Call,
    Refuse,
    Say,
    ScriptedModel,
    Shell,
    images_in,
)
from tests.support.stack import create_repo, git, wait_for

pytestmark = [pytest.mark.timeout(600), pytest.mark.xdist_group("contract")]  # the first test installs the CLIs

KINDS = real_clis.chosen_kinds()
QUESTION = {
    "question": "Which colour?",
    "header": "Colour",
    "options": [{"label": "Red", "description": "Warm"}, {"label": "Teal", "description": "Cool"}],
}
OWN_QUESTIONS = {
    "claude": Call("^AskUserQuestion$", {"questions": [QUESTION | {"multiSelect": False}]}),
    "codex": Call("^request_user_input$", {"questions": [QUESTION | {"id": "colour"}]}),
    "qwen": Call("^ask_user_question$", {"questions": [QUESTION]}),
    "kimi": Call("^AskUserQuestion$", {"questions": [QUESTION]}),
}
OWN_PLANS = {
    "claude": Call("^TaskCreate$", {"subject": "Solder it", "description": "Carefully"}),
    "codex": Call("^update_plan$", {"plan": [{"step": "Solder it", "status": "pending"}]}),
    "goose": Call("todo_write$", {"content": "- [ ] Solder it"}),
    "opencode": Call("^todowrite$", {"todos": [{"content": "Solder it", "status": "pending", "priority": "high"}]}),
    "kimi": Call("^TodoList$", {"todos": [{"title": "Solder it", "status": "pending"}]}),
}
MODELS = {
    "claude": ("claude-sonnet-5-6", 25_000_000),
    "codex": ("o3", 24_000_000),
    "goose": ("gpt-5", 17_500_000),
    "copilot": ("gpt-5", 17_500_000),
}
SEEING = {"goose": {"model": "gpt-5"}}  # it drops images for a model that its catalog does not know
IN_BACKGROUND = {
    "claude": lambda command: Call("^Bash$", {"command": command, "run_in_background": True}),
    "codex": lambda command: Call("^exec_command$", {"cmd": command, "yield_time_ms": 250}),
}
SERVER = """node -e "require('net').createServer().listen(0, '127.0.0.1')" """.strip()
STEERABLE = ("claude", "codex", "goose", "opencode", "pi")
# Ticks for one model call, where its price is known: Claude Code's and opencode's own figures, else the list price.
CALL_TICKS = {"claude": 50_000_000, "codex": 24_000_000, "opencode": 11_000_000, "gemini": 18_750_000}


def only(kinds):
    return pytest.mark.parametrize("kind", [kind for kind in KINDS if kind in kinds])


every_kind = only(KINDS)


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture(scope="module")
def board(new_module_stack, model):
    return start_board(new_module_stack, model, sorted({*KINDS, "claude"}))


@pytest.fixture
def job(board, model, kind):
    yield (job := Job(board, model, kind))
    if hasattr(job, "key") and not job.tasks[-1]["saved"]:
        job.client.tasks.stop(job.tasks[-1]["id"])
        job.ended()


def board_tool(kind, name, **arguments):
    if kind == "qwen":  # it keeps MCP tools behind a tool of its own
        return Call("^tool_call$", {"name": f"mcp__airside__{name}", "arguments": arguments})
    return Call(f"airside.*[-_ ]{name}$", arguments)


def asking(kind):
    """The steps up to a question: the CLI's own if it has them, else the board's."""
    if kind in OWN_QUESTIONS:
        return [OWN_QUESTIONS[kind]]
    return [board_tool(kind, "ask", question="Which colour?", options=["Red", "Teal"]), Say("I have asked.")]


def is_alive(process):
    """With no process namespace, one that was killed stays listed until the machine's init collects it."""
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def usage_of(calls, kind):
    counted = {"opencode": 1, "kimi": 0}.get(kind, calls)  # see the known limits in docs/agent-clis.md
    ticks = CALL_TICKS.get(kind)
    return INPUT_TOKENS * counted, OUTPUT_TOKENS * counted, ticks and ticks * calls


def used(task):
    return task["usage"]["input_tokens"], task["usage"]["output_tokens"], task["usage"]["cost_ticks"]


def picture(width, height, format="PNG"):
    Image.new("RGB", (width, height), "teal").save(file := io.BytesIO(), format)
    return file.getvalue()


def sizes_shown(request):
    return [Image.open(io.BytesIO(image)).size for image in images_in(request)]


def test_each_cli_is_found_with_its_version(board):
    def found():
        runtimes = {each["kind"]: each for each in board.client.all("runtimes") if each["version"]}
        return runtimes.keys() >= set(KINDS) and runtimes

    runtimes = wait_for(found, timeout=300)
    for kind in KINDS:
        assert runtimes[kind]["version"] == real_clis.version(kind)
        assert real_clis.version(kind) in board.cli("runtime", "list").stdout


@every_kind
def test_a_turn_edits_and_commits_and_a_follow_up_resumes_it(job, kind):
    (Path(job.stack.env["HOME"]) / "diary.txt").write_text("outside the sandbox")
    edit = Shell("cat ~/diary.txt; echo mended > part.txt && git add part.txt && git commit -qm 'Mend the part'")
    task = job.hire(instructions="Whistle while you work.").assign(edit, Say("It is mended.")).completed()
    assert git(job.repo, "log", "--format=%s", f"main..{task['branch']}") == "Mend the part"
    assert git(job.repo, "diff", "--name-only", "main", task["branch"]) == "part.txt"
    assert job.responses == ["It is mended."]
    assert any(THOUGHT in each["body"] for each in job.activities if each["type"] == "thought")
    assert any("part.txt" in json.dumps(each["input"]) for each in job.activities if each["result"] is not None)
    assert "flux capacitor" in job.model.requests[0]
    assert "Whistle while you work." in job.model.requests[0]
    assert "outside the sandbox" not in job.model.requests[-1]
    assert used(task) == usage_of(2, kind)
    assert kind == "gemini" or job.model.keys == {real_clis.KEY}  # Gemini's key has a header of its own

    job.client.agents.edit(job.name, {"instructions": "Hum instead."})
    follow_up = job.comment("And polish it.", Say("It shines.")).completed()
    for words in ("git add part.txt", "And polish it.", "Hum instead."):
        assert words in job.model.requests[0]
    assert job.responses == ["It is mended.", "It shines."]
    assert used(follow_up) == usage_of(1, kind)


@every_kind
def test_a_rejected_resume_starts_afresh_from_a_summary(job):
    job.hire().assign(Say("The coil was loose.")).completed()
    [state] = job.stack.home.glob(f"**/{job.session['id']}/home")
    shutil.rmtree(state)
    job.comment("What was wrong?", Say("As I said.")).completed()
    for words in ("flux capacitor", "The coil was loose.", "What was wrong?"):
        assert words in job.model.requests[0]
    assert any("afresh" in each["body"] for each in job.activities)
    assert job.responses == ["The coil was loose.", "As I said."]


@every_kind
def test_no_secret_lies_in_clear_between_tasks_and_the_conversation_still_resumes(job):
    value, in_address = f"entered-{job.name}", f"addressed-{job.name}"
    servers = {"docs": {"command": "true", "args": [f"postgres://db/shop?pwd={in_address}"]}}
    job.hire(env={"DB": value}, mcp_servers=servers).assign(Shell("printenv DB"), Say(f"It is {value}.")).completed()
    assert job.responses == ["It is [masked]."]
    folders = [job.stack.home / name for name in ("daemon", "sessions")]
    wait_for(lambda: not any(on_disk(folder, [value, in_address]) for folder in folders), 20)
    job.comment("Go on.", Say("Done.")).completed()
    assert "printenv DB" in job.model.requests[0]
    assert value in job.model.requests[0]


@every_kind
def test_stop_ends_the_command_and_keeps_the_work(job):
    job.hire().assign(hold(job.name)).held()
    running = wait_for(
        lambda: [each for each in psutil.process_iter(["cmdline"]) if job.name in (each.info["cmdline"] or ())]
    )
    job.client.tasks.stop(job.tasks[-1]["id"])
    task = job.ended()
    assert task["outcome"] == "stopped"
    assert not any(map(is_alive, running))
    assert git(job.repo, "diff", "--name-only", "main", task["branch"]) == "held"


@every_kind
def test_a_401_fails_as_signed_out_and_is_not_retried(job):
    task = job.hire().assign(Refuse(401)).ended()
    assert (task["status"], task["failure"]["code"], task["attempt"]) == ("failed", "signed_out", 1)
    assert not any("API key" in response for response in job.responses)


@every_kind
def test_a_429_fails_as_rate_limited_and_is_retried(job):
    job.hire().assign(Refuse(429))
    attempts = f"tasks/{job.tasks[0]['id']}/attempts"
    failures = wait_for(lambda: [each["failure"] for each in job.client.all(attempts) if each["ended_at"]], timeout=150)
    assert failures[0]["code"] == "rate_limited"
    assert job.tasks[0]["status"] in ("queued", "dispatched", "running")
    assert job.responses == []


@only(MODELS)
def test_the_agents_model_and_effort_reach_the_provider_and_set_the_cost(job, kind):
    model, ticks = MODELS[kind]
    task = job.hire(model=model, effort="low").assign(Say("Done.")).completed()
    request = json.loads(job.model.requests[0])
    effort = request.get("reasoning_effort") or (request.get("output_config") or request["reasoning"])["effort"]
    assert (request["model"], effort) == (model, "low")
    assert task["usage"]["cost_ticks"] == ticks


@every_kind
def test_the_agent_asks_is_answered_and_carries_on(job, kind):
    steps = asking(kind)
    question = job.hire().assign(*steps, Say("Painted.")).question()
    assert (question["body"], question["signal"], question["options"]) == ("Which colour?", "select", ["Red", "Teal"])
    wait_for(lambda: len(job.model.requests) == len(steps))
    job.client.sessions.say(job.session["id"], "Teal")
    job.completed()
    teal, red = (len(re.findall(rf"{colour}\b", job.model.requests[-1])) for colour in ("Teal", "Red"))
    assert teal > red
    assert (len(job.tasks), job.responses[-1]) == (1, "Painted.")


@every_kind
def test_an_agent_that_must_ask_runs_only_what_is_approved(job):
    job.hire(approval="ask").assign(Shell("touch approved"), Shell("touch declined"), Say("Done."))
    for name, verdict in (("approved", "allow"), ("declined", "deny")):
        wait_for(lambda: name in json.dumps(job.question()["input"]))  # noqa: B023
        assert job.question()["signal"] == "approval"
        assert not (job.worktree / name).exists()
        job.client.sessions.say(job.session["id"], verdict)
    job.completed()
    assert [(job.worktree / name).exists() for name in ("approved", "declined")] == [True, False]


@only(OWN_PLANS)
def test_the_clis_own_to_do_list_is_the_plan(job, kind):
    job.hire().assign(OWN_PLANS[kind], Say("Planned.")).completed()
    assert [step["content"] for step in job.session["plan"]] == ["Solder it"]


@every_kind
def test_a_comment_reaches_the_model_in_mid_turn_or_right_after(job, kind):
    job.hire().assign(hold(), Say("First."), Say("Second.")).held()
    comment = job.client.issues.comment(job.key, "Mind the fuse.")
    assert comment["prompts"][0]["arrives"] == ("mid_turn" if kind in STEERABLE else "after_turn")
    if kind in STEERABLE:
        attempts = f"tasks/{job.tasks[0]['id']}/attempts"
        wait_for(lambda: "Mind the fuse." in job.client.all(attempts)[0]["given"])
    job.release()
    wait_for(lambda: job.responses[-1:] == ["First." if kind in STEERABLE else "Second."], timeout=150)
    job.completed()
    heard = ["Mind the fuse." in request for request in job.model.requests]
    assert heard == ([False, True] if kind in STEERABLE else [False, False, True])


@every_kind
def test_a_skill_reaches_the_model_and_no_commit_and_a_board_tool_acts_as_the_agent(job, kind, tmp_path):
    (skill := tmp_path / "soldering").mkdir()
    (skill / "SKILL.md").write_text("---\nname: soldering\ndescription: How to join wires\n---\nHeat the joint.\n")
    job.hire().stack.cli("skill", "import", skill, "--to", job.name)
    steps = Shell("echo x > wire.txt; git add --all"), board_tool(kind, "comment", body="Halfway."), Say("Joined.")
    task = job.assign(*steps).completed()
    assert "soldering" in job.model.requests[0]
    assert git(job.repo, "diff", "--name-only", "main", task["branch"]) == "wire.txt"
    assert job.responses == ["Halfway.", "Joined."]


@every_kind
def test_each_attached_image_reaches_the_model_once_however_it_arrives(job, kind):
    files = {"bug.png": picture(101, 50), "torn.png": picture(400, 400)[:150], "long.gif": picture(4000, 100, "GIF")}
    body = " ".join(job.upload(name, content) for name, content in files.items())
    job.hire(**SEEING.get(kind, {})).assign(hold(), Say("First."), Say("Second."), body=body).held()
    assert sizes_shown(job.model.requests[0]) == [(101, 50), (2000, 50)]
    assert "/torn.png" in job.model.requests[0]
    assert "/api/v1/workspaces" not in job.model.requests[0]

    job.client.issues.comment(job.key, f"It should be {job.upload('wanted.jpg', picture(102, 50, 'JPEG'))}")
    if kind in STEERABLE:
        wait_for(lambda: "wanted.jpg" in job.client.all(f"tasks/{job.tasks[0]['id']}/attempts")[0]["given"])
    job.release()
    wait_for(lambda: job.responses[-1:] == ["First." if kind in STEERABLE else "Second."], timeout=150)
    job.completed()
    kept = slice(-1 if kind == "qwen" else 0, None)  # Qwen Code drops the earlier images when it resumes
    assert sizes_shown(job.model.requests[-1]) == [(101, 50), (2000, 50), (102, 50)][kept]

    job.upload("later.png", picture(103, 50))
    job.comment("See what I attached.", Say("Seen.")).completed()
    assert sizes_shown(job.model.requests[0]) == [(101, 50), (2000, 50), (102, 50), (103, 50)][kept]


@every_kind
def test_a_model_that_refuses_images_still_does_the_task_and_its_follow_ups(job, kind):
    job.hire(**SEEING.get(kind, {})).assign(
        Say("Read it."), body=job.upload("bug.png", picture(101, 50)), text_only=True
    ).completed()
    assert "/bug.png" in job.model.requests[0]
    job.comment(job.upload("more.png", picture(102, 50)), Say("That too."), text_only=True).completed()
    assert job.responses == ["Read it.", "That too."]


@every_kind
def test_the_agent_attaches_a_file_by_its_path(job, kind):
    steps = Shell("printf 'a\\0\\377' > ~/dump.bin"), board_tool(kind, "attach_file", path="~/dump.bin")
    job.hire().assign(*steps, Say("Attached.")).completed()
    [file] = job.client.all(f"issues/{job.key}/attachments")
    assert (file["name"], job.client.send("GET", f"attachments/{file['id']}/content").data) == ("dump.bin", b"a\0\xff")
    assert file["url"] in job.model.requests[-1]


@only(IN_BACKGROUND)
def test_an_agent_that_leaves_a_server_running_is_done_at_once_with_its_answer(job, kind):
    server = IN_BACKGROUND[kind](f"{SERVER} {job.name}")
    job.hire().assign(server, Say("It is served."), Say("Done.")).completed()
    assert "background jobs still running" in job.model.requests[2]
    assert job.responses == ["It is served."]
    assert not processes_with(f"'127.0.0.1') {job.name}")


@only(IN_BACKGROUND)
def test_an_agent_that_waits_for_its_tests_beside_a_server_gets_their_result(job, kind):
    start = IN_BACKGROUND[kind]
    asked_at_once = [Say("waiting")] if kind == "codex" else []
    steps = start(SERVER), start(f"{hold().command}; exit 42"), Say("The tests run."), *asked_at_once
    job.hire().assign(*steps, Say("One test fails."), Say("done")).held()
    wait_for(lambda: len(job.model.requests) == len(steps) and any(a["type"] == "response" for a in job.activities))
    job.release()
    job.completed()
    assert re.search(r"exit(ed with| code) 42", job.model.requests[len(steps)])
    assert job.responses == ["One test fails."]


@pytest.mark.parametrize("kind", [*KINDS, "one-shot"])
def test_a_cli_that_was_ended_for_the_checks_goes_on_when_they_fail_and_is_counted_once(job, kind):
    repo = create_repo(job.stack.root / "user" / job.name)
    job.stack.cli("repo", "add", repo, "--check", "cat fuse.txt")
    steps = Shell("echo x > wire.txt"), Say("Wired."), Shell("echo x > fuse.txt"), Say("Wired and fused.")
    task = job.hire().assign(*steps, repo=job.name).completed()
    assert git(repo, "diff", "--name-only", "main", task["branch"]).split() == ["fuse.txt", "wire.txt"]
    assert job.responses == ["Wired and fused."]
    if kind != "one-shot":
        assert "echo x > wire.txt" in job.model.requests[2].replace("\\u003e", ">")
        assert "fuse.txt: No such file" in job.model.requests[2]
        assert used(task) == tuple(figure and 2 * figure for figure in usage_of(2, kind))


def test_a_parked_question_is_answered_after_a_restart(new_stack, model):
    stack = start_board(new_stack, model, KINDS, AIRSIDE_DAEMON_PARK_SECONDS=0.2)
    jobs = [Job(stack, model, kind).hire() for kind in KINDS]
    for job in jobs:
        assert job.assign(*asking(job.kind)).ended()["outcome"] == "parked", job.activities
    stack.down()
    stack.up()
    for job in jobs:
        assert (job.session["state"], job.question()["body"]) == ("awaiting_input", "Which colour?")
        model.play(Say("Painted."))
        job.client.sessions.say(job.session["id"], "Mauve")
        job.completed()
        assert "Mauve" in model.requests[0]
        assert "Cool" in model.requests[0] or "I have asked." in model.requests[0], "it was not resumed"
        assert job.responses[-1] == "Painted."


@pytest.mark.parametrize("kind", ["one-shot"])
def test_a_one_shot_cli_that_its_owner_describes(job):
    task = job.hire().assign(Shell("echo mended > part.txt"), Say("It is mended.")).completed()
    assert git(job.repo, "diff", "--name-only", "main", task["branch"]) == "part.txt"
    prompt = re.search(r"Read the file (/\S+)", job.model.requests[0])[1]

    job.comment("And polish it.", Shell(f"cat {prompt}"), Say("It shines.")).completed()
    for words in ("flux capacitor", "It is mended.", "And polish it."):
        assert words in job.model.requests[1]
    assert job.responses == ["It is mended.", "It shines."]
    assert job.comment("Again.", Refuse(401)).ended()["failure"]["code"] == "signed_out"


def test_airside_run_drives_claude_code_and_leaves_a_dirty_repository_as_it_was(board, model):
    repo = create_repo(board.root / "user" / "dirty", {"staged.txt": "old\n", "unstaged.txt": "old\n"})
    for name in ("staged", "unstaged", "untracked"):
        (repo / f"{name}.txt").write_text(f"{name}\n")
    git(repo, "add", "staged.txt")

    def files():
        paths = [*repo.glob("*.txt"), *(repo / ".git" / name for name in ("index", "HEAD", "config"))]
        return sorted(path.name for path in repo.iterdir()), {path: path.read_bytes() for path in paths}

    before = files()
    model.play(Shell("cat staged.txt unstaged.txt untracked.txt > joined.txt"), Say("I joined the three."))
    done = board.cli("run", "Join my three files", "--to", "claude", cwd=repo)

    assert files() == before
    [task] = [task for task in board.client.tasks.all() if task["title"] == "Join my three files"]
    for shown in (THOUGHT, "joined.txt", "I joined the three.", task["branch"]):
        assert shown in done.stdout
    assert git(repo, "show", f"{task['branch']}:joined.txt").split() == ["staged", "unstaged", "untracked"]
    assert board.client.issues.get(task["issue"])["status"] == "in_review"
    comments = board.client.issues.comments(task["issue"])
    assert [(each["author"]["name"], each["body"]) for each in comments] == [("claude", "I joined the three.")]
