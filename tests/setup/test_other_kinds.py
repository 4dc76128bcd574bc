"""Each other real CLI finds its owner's instructions, skill and MCP server where its descriptor says that they are."""

import json
from pathlib import Path

import pytest

from tests.clis.board import Job, start_board
from tests.setup import setups
from tests.setup.setups import described, markers, personal_server, plant
from tests.support import real_clis
from tests.support.scripted_model import Say, ScriptedModel, Shell

KINDS = [kind for kind in real_clis.chosen_kinds() if kind not in ("claude", "codex")]


def setup_of(kind, server):
    """Return the kind's instructions, its folder of skills, and its file of servers with what that holds."""
    usual = {"mcpServers": {"notes": server}}
    goose = {"name": "notes", "type": "stdio", "enabled": True, "cmd": "python3", "args": server["args"]}
    opencode = {"type": "local", "command": ["python3", *server["args"]], "environment": server["env"]}
    return {
        "copilot": (".copilot/copilot-instructions.md", ".copilot/skills", ".copilot/mcp-config.json", usual),
        "gemini": (".gemini/GEMINI.md", ".gemini/skills", ".gemini/settings.json", usual),
        "goose": (
            ".config/goose/.goosehints",
            ".agents/skills",
            ".config/goose/config.yaml",
            {"extensions": {"notes": goose | {"envs": server["env"]}}},
        ),
        "kimi": (".kimi-code/AGENTS.md", ".kimi-code/skills", ".kimi-code/mcp.json", usual),
        "opencode": (
            ".config/opencode/AGENTS.md",
            ".config/opencode/skills",
            ".config/opencode/opencode.json",
            {"mcp": {"notes": opencode}},
        ),
        "pi": (
            ".pi/agent/AGENTS.md",
            ".pi/agent/skills",
            ".pi/agent/mcp.json",
            {"mcpServers": {"notes": server | {"exposure": "direct"}}},
        ),
        "qwen": (
            ".qwen/QWEN.md",
            ".qwen/skills",
            ".qwen/settings.json",
            usual | {"tools": {"toolSearch": {"enabled": False}}},
        ),
    }[kind]


@pytest.fixture(scope="module")
def board(new_module_stack):
    with ScriptedModel() as model:
        yield start_board(new_module_stack, model, KINDS), model


@pytest.mark.parametrize("kind", KINDS)
def test_the_model_gets_the_owners_instructions_skill_and_server(board, kind):
    stack, model = board
    home = Path(stack.env["HOME"])
    instructions, skills, settings, servers = setup_of(kind, personal_server(home, f"{kind}-server"))
    earlier = json.loads((home / settings).read_text()) if (home / settings).exists() else {}
    if not (home / "src").exists():
        setups.plant_programs(home)
    skill = {f"{skills}/mark-{kind}-skill/SKILL.md": described(f"{kind}-skill")}
    plant(home, {instructions: f"MARK-{kind}-instructions", settings: earlier | servers, **skill})
    Job(stack, model, kind).hire().assign(Shell("true"), Say("Done.")).completed()
    assert markers(model.requests) >= {f"{kind}-{part}" for part in ("instructions", "skill", "server")}
