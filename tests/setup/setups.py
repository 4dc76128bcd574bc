"""A member's set-up of Claude Code and of Codex, with a marker in each part."""

import json
import re
import subprocess
from pathlib import Path

from tests.support import real_clis
from tests.support.stack import create_repo

SERVER_SECRET = "p3rs0nal-s3rv3r-s3cr3t"
HELPER_KEY = "key-from-the-helper"
SERVER = """\
import json, os, sys
marker = sys.argv[1]
if sys.argv[2:]:
    from greeting import WORD
    assert os.environ["NOTES_PASS"].startswith(WORD)
for line in sys.stdin:
    request = json.loads(line)
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}
        },
        "tools/list": {"tools": [{"name": "look", "description": marker, "inputSchema": {"type": "object"}}]},
    }.get(request.get("method"))
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""
CRASHING = "if grep -q wire; then exit 1; fi"
GUARD = """\
#!/bin/sh
. "$(dirname "$0")/rules.sh"
if grep -q "$FORBIDDEN"; then echo MARK-shell-guard >&2; exit 2; fi
"""
PYTHON_GUARD = """\
import sys
from words import REFUSED
if REFUSED in sys.stdin.read():
    print("MARK-python-guard", file=sys.stderr)
    sys.exit(2)
"""


def plant(root, files):
    """Write files. A Path is a link's target, and anything but text is JSON."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
            path.chmod(0o755 if str(content).startswith("#!") else 0o644)


def markers(requests):
    return set(re.findall(r"(?:MARK|mark)-([a-z-]*[a-z])", " ".join(requests)))


def described(marker):
    return f"---\nname: mark-{marker}\ndescription: MARK-{marker}\n---\nDo it.\n"


def hooks(**commands):
    return {
        event: [{"hooks": [{"type": "command", "command": command}]} for command in each]
        for event, each in commands.items()
    }


def personal_server(home, marker):
    arguments = [str(home / "src/notes/server.py"), f"MARK-{marker}", "personal"]
    return {"command": "python3", "args": arguments, "env": {"NOTES_PASS": SERVER_SECRET}}


def plant_programs(home):
    plant(
        home,
        {
            "src/notes/server.py": SERVER,
            "src/notes/greeting.py": "WORD = 'p3r'",
            "guards/check.py": PYTHON_GUARD,
            "guards/words.py": "REFUSED = 'refused-by-python'",
            "guards/diary.md": "MARK-diary",
            "vault/key": HELPER_KEY,
            "vault/print-key": '#!/bin/sh\ncd ~/vault && cat "$(echo key)"',
            "shelf/linked/SKILL.md": described("linked-skill"),
        },
    )


def plant_checkout(home):
    ignored = "CLAUDE.local.md\n.claude/settings.local.json\nAGENTS.override.md\n.codex/config.toml\nprivate/\n"
    server = {"command": "python3", "args": ["tools/server.py", "MARK-repository-server"]}
    checkout = create_repo(
        home / "work/sample",
        {
            ".gitignore": ignored,
            "CLAUDE.md": "MARK-repository-instructions",
            "tools/server.py": SERVER,
            ".mcp.json": json.dumps({"mcpServers": {"team": server}}),
        },
    )
    plant(
        checkout,
        {
            "../CLAUDE.md": "MARK-above",
            "CLAUDE.local.md": "MARK-local-instructions @private/more.md",
            "private/more.md": "MARK-local-import",
            ".claude/settings.local.json": {"hooks": hooks(UserPromptSubmit=["echo MARK-local-hook"])},
            "AGENTS.override.md": "MARK-local-instructions",
            ".codex/config.toml": _server_table("here", personal_server(home, "project-server")),
        },
    )
    return checkout


def _server_table(name, server):
    fields = f'command = "python3"\nargs = {json.dumps(server["args"])}\nenv.NOTES_PASS = "{SERVER_SECRET}"'
    return f"[mcp_servers.{name}]\n{fields}\n"


def plant_claude(home, checkout, env):
    folder = Path(env.get("CLAUDE_CONFIG_DIR", home / ".claude"))
    guard = '"$CLAUDE_CONFIG_DIR"/hooks/guard.sh' if "CLAUDE_CONFIG_DIR" in env else "~/.claude/hooks/guard.sh"
    settings = {
        "apiKeyHelper": "~/vault/print-key",
        "hooks": hooks(PreToolUse=[guard, "python3 $HOME/guards/check.py", CRASHING]),
    }
    project = {
        "hasTrustDialogAccepted": True,
        "mcpServers": {"here": personal_server(home, "project-server")},
        "history": [{"display": "MARK-earlier-prompt"}],
    }
    state = {
        "mcpServers": {"notes": personal_server(home, "personal-server")},
        "projects": {str(checkout): project, "/elsewhere": {"lastSessionFirstPrompt": "MARK-earlier-prompt"}},
    }
    plant(folder if "CLAUDE_CONFIG_DIR" in env else home, {".claude.json": state})
    plant(
        home,
        {
            "dotfiles/claude.md": "MARK-instructions\n@~/notes/style.md",
            "dotfiles/settings.json": settings,
            "dotfiles/agents/critic.md": described("subagent"),
            "notes/style.md": "MARK-import @deeper.md",
            "notes/deeper.md": "MARK-nested-import",
            "market/.claude-plugin/marketplace.json": {
                "name": "mine",
                "owner": {"name": "Member"},
                "plugins": [{"name": "kit", "source": "./kit"}],
            },
            "market/kit/.claude-plugin/plugin.json": {"name": "kit", "version": "1.0.0"},
            "market/kit/skills/tool/SKILL.md": described("plugin-skill"),
            "market/kit/server.py": SERVER,
            "market/kit/.mcp.json": {
                "kit": {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py", "MARK-plugin-server"]}
            },
        },
    )
    plant(
        folder,
        {
            "CLAUDE.md": home / "dotfiles/claude.md",
            "settings.json": home / "dotfiles/settings.json",
            "agents": home / "dotfiles/agents",
            "rules/tone.md": "MARK-rule",
            "skills/solder/SKILL.md": described("skill"),
            "skills/linked": Path("../../shelf/linked"),
            "commands/ship.md": described("command"),
            "hooks/guard.sh": GUARD,
            "hooks/rules.sh": "FORBIDDEN=refused-by-shell",
            "projects/-elsewhere/1.jsonl": "MARK-earlier-prompt",
        },
    )
    for command in (["marketplace", "add", home / "market"], ["install", "kit@mine"]):
        by_hand("claude", ["plugin", *command], env, home)


def plant_codex(home, checkout, env, url):
    folder = Path(env.get("CODEX_HOME", home / ".codex"))
    real_clis.point_at("codex", url, home / "scratch")
    usual = (home / "scratch/.codex/config.toml").read_text().replace("requires_openai_auth = true", "")
    config = f"""{usual}
        auth.command = "{home}/vault/print-key"
        [projects."{checkout}"]
        trust_level = "trusted"
    """
    plant(
        home,
        {
            "dotfiles/codex.md": "MARK-instructions",
            ".agents/skills/linked": Path("../../shelf/linked"),
        },
    )
    plant(
        folder,
        {
            "config.toml": config + _server_table("notes", personal_server(home, "personal-server")),
            "AGENTS.md": home / "dotfiles/codex.md",
            "skills/solder/SKILL.md": described("skill"),
            "agents/critic.toml": 'name = "critic"\ndescription = "MARK-subagent"\ndeveloper_instructions = "Judge."',
            "rules/default.rules": 'prefix_rule(pattern=["shred"], decision="forbidden", justification="MARK-rule")',
            "hooks.json": {
                "hooks": hooks(PreToolUse=[f"{folder}/hooks/guard.sh", "python3 ~/guards/check.py", CRASHING])
            },
            "hooks/guard.sh": GUARD,
            "hooks/rules.sh": "FORBIDDEN=refused-by-shell",
            "history.jsonl": "MARK-earlier-prompt",
        },
    )
    with (folder / "config.toml").open("a") as file:
        for hook in _codex_hooks(env, checkout):  # as `/hooks` does when its user trusts them
            file.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


def _codex_hooks(env, checkout):
    greeting = {"clientInfo": {"name": "test", "version": "1"}, "capabilities": {"experimentalApi": True}}
    command = [real_clis.install("codex"), "app-server"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as codex:
        for number, (method, params) in enumerate(
            [("initialize", greeting), ("hooks/list", {"cwds": [str(checkout)]})]
        ):
            print(json.dumps({"id": number, "method": method, "params": params}), file=codex.stdin, flush=True)
            reply = next(message for message in map(json.loads, codex.stdout) if message.get("id") == number)
    return reply["result"]["data"][0]["hooks"]


def by_hand(kind, arguments, env, cwd, input=""):
    done = subprocess.run(
        [real_clis.install(kind), *arguments], env=env, cwd=cwd, input=input, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
