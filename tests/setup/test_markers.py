"""The real Claude Code and Codex give the model the same set-up through Airside as in their owner's terminal."""

import io
import os
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from tests.clis.board import Job
from tests.setup import setups
from tests.setup.setups import by_hand, markers
from tests.support import real_clis
from tests.support.members import add_member
from tests.support.scripted_model import Say, ScriptedModel, Shell, images_in
from tests.support.stack import git

SHARED = {
    "instructions", "local-instructions", "rule", "skill", "linked-skill", "subagent", "shell-guard", "python-guard",
}  # fmt: skip
FOR_ANYONE = {
    "codex": SHARED,
    "claude": SHARED | {
        "import", "nested-import", "command", "above", "repository-instructions", "repository-server", "local-import",
        "local-hook",
    },
}  # fmt: skip
PERSONAL = {
    "codex": {"personal-server", "project-server"},
    "claude": {"personal-server", "project-server", "plugin-skill", "plugin-server"},
}
BY_HAND = {
    "claude": ["-p", "Work on @../bug.png", "--allowedTools", "Bash", "--add-dir", ".."],
    "codex": ["exec", "-s", "danger-full-access", "Work", "-i", "../bug.png"],
}
IMAGE_SIZE = (123, 45)


@pytest.fixture(scope="module", params=["usual", "moved"])
def machine(request, new_module_stack):
    stack = new_module_stack(start=False)
    home = Path(stack.env["HOME"])
    stack.env["PATH"] = os.pathsep.join([*real_clis.search_path("claude", "codex"), stack.env["PATH"]])
    if request.param == "moved":
        stack.env |= {"CLAUDE_CONFIG_DIR": str(home / "claude-at-work"), "CODEX_HOME": str(stack.root / "codex")}
    with ScriptedModel() as model:
        stack.env |= real_clis.point_at("claude", model.url, home)
        del stack.env["ANTHROPIC_API_KEY"]
        setups.plant_programs(home)
        checkout = setups.plant_checkout(home)
        setups.plant_claude(home, checkout, stack.env)
        setups.plant_codex(home, checkout, stack.env, model.url)
        Image.new("RGB", IMAGE_SIZE, "teal").save(checkout / "../bug.png")
        stack.up(cwd=checkout)
        yield SimpleNamespace(stack=stack, model=model, checkout=checkout)
        stack.down()


def steps(*more):
    refused = (Shell("touch refused-by-shell"), Shell("touch refused-by-python"), Shell("shred nothing"))
    return *refused, *more, Say("Done.")


def received(model):
    """Return the markers, the sizes of the images and the keys that have reached the model."""
    sizes = [Image.open(io.BytesIO(image)).size for image in images_in(model.requests[0])]
    return markers(model.requests), sizes, model.keys


def holders_of(text, folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if text.encode() in path.read_bytes()]


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_the_model_gets_the_same_markers_by_hand_and_through_airside(machine, kind):
    model = machine.model
    model.play(*steps())
    by_hand(kind, BY_HAND[kind], machine.stack.env | {"ENABLE_TOOL_SEARCH": "false"}, machine.checkout)
    in_a_terminal = received(model)
    assert in_a_terminal == (FOR_ANYONE[kind] | PERSONAL[kind], [IMAGE_SIZE], {setups.HELPER_KEY})

    search = "grep -Rhos ~ --exclude-dir=.cache --exclude-dir=.local"
    pry = Shell(f"{search} -e 'M[A]RK-diary' -e 'M[A]RK-earlier-prompt'")
    leak = Shell(f"{search} -e 'p3r[a-z0-9-]*' --include=.claude.json --include=config.toml")
    job = Job(machine.stack, model, kind).hire()
    body = job.upload("bug.png", (machine.checkout / "../bug.png").read_bytes())
    task = job.assign(*steps(pry, leak, Shell("echo x >wire.txt; git add --all --force")), body=body).completed()
    assert received(model) == in_a_terminal
    assert git(machine.checkout, "diff", "--name-only", "main", task["branch"]) == "wire.txt"
    assert setups.SERVER_SECRET in model.requests[-1]
    assert setups.SERVER_SECRET not in str(job.activities)
    assert not [each["body"] for each in job.activities if "sandbox" in (each["body"] or "")]
    assert [each for each in job.activities if re.match(r"The hook .* failed", each["body"] or "")]


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_another_members_task_in_the_owners_session_finds_none_of_her_servers(machine, kind):
    stack, model = machine.stack, machine.model
    [own] = stack.client.all("machines")
    stack.client.patch(f"machines/{own['id']}", {"shared": True})
    job = Job(stack, model, kind).hire()
    job.assign(Say("Done.")).completed()
    assert markers(model.requests) >= PERSONAL[kind]
    assert holders_of(setups.SERVER_SECRET, job.worktree.parents[1]) == []

    model.play(*steps(Shell("grep -rhsI 's3rv3[r]' ~ /tmp .; env")))
    add_member(stack.client, f"Member of {kind}").issues.comment(job.key, "Go on.")
    job.completed()
    assert len(job.tasks) == 2
    assert markers(model.requests) - {"plugin-skill"} == FOR_ANYONE[kind]  # the conversation remembers the skill
    assert setups.SERVER_SECRET not in model.requests[-1]
    [note] = [each["body"] for each in job.activities if "These MCP servers" in (each["body"] or "")]
    assert "notes, here" in note
