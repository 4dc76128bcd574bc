"""What comes along of a set-up, what stays behind, and what is said about it."""

import json
import os
import sys

import pytest

from airside_chassis.home import home
from airside_daemon.installation import systemd_service
from airside_daemon.owner_setup import left_behind
from airside_daemon.sandbox import Sandbox
from tests.setup.setups import hooks, plant
from tests.setup.tasks import descriptor, task
from tests.worktrees.sessions import Session, changed, sh

SECRET = "s3cr3t-0f-the-0wner"


@pytest.fixture
def session(checkout, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("CLAUDE_", "CODEX_", "AWS_", "GOOGLE_", "CLOUDSDK_", "XDG_DATA")):
            monkeypatch.delenv(name)
    return Session(checkout)


def commands(settings):
    return [group["hooks"][0]["command"] for group in json.loads(settings)["hooks"]["PreToolUse"]]


def test_a_hook_that_cannot_come_is_named_and_turned_off_and_the_others_stay(session, user_home, checkout):
    plant(home(), {"guard.py": "pass"})
    lost = ["python3 ~/.claude/hooks/gone.py", "no-such-guard --token abc", f"python3 {home()}/guard.py"]
    sound = ["[ -x ~/absent.sh ] && ~/absent.sh || true", 'cd "$CLAUDE_PROJECT_DIR" && ./lint', "cat >>~/calls.log"]
    plant(user_home, {".claude/settings.json": {"hooks": hooks(PreToolUse=lost + sound)}})
    done = task(session, "cat ~/.claude/settings.json")
    assert commands(done.output) == ["true"] * 3 + sound
    for lacking in ("~/.claude/hooks/gone.py", "no-such-guard", "~/.local/share/airside/guard.py"):
        assert f"A PreToolUse hook in ~/.claude/settings.json is turned off, because {lacking} is not" in done.notes
    assert "abc" not in done.notes
    differences = left_behind(descriptor("claude"), checkout)
    assert "\n".join(f"{each.what} {each.remedy}" for each in differences) == done.notes


def test_a_hook_keeps_its_other_commands_when_one_is_missing(session, user_home):
    command = "no-such-logger; exit 2"
    plant(user_home, {".claude/settings.json": {"hooks": hooks(PreToolUse=[command])}})
    done = task(session, "cat ~/.claude/settings.json")
    assert (commands(done.output), "no-such-logger" in done.notes) == ([command], True)


def test_a_hook_finds_its_ignored_script_in_the_worktree(session, checkout):
    command = 'sh "$CLAUDE_PROJECT_DIR"/mine/guard.sh .env'
    files = {"mine/guard.sh": ". mine/rules.sh", "mine/rules.sh": "echo guarded", "mine/other.sh": "", ".env": SECRET}
    plant(checkout, {".git/info/exclude": "mine\n.claude\n.env", **files})
    plant(checkout, {".claude/settings.local.json": {"hooks": hooks(PreToolUse=[command])}})
    done = task(session, f"CLAUDE_PROJECT_DIR=$PWD; {command}; ls mine; test ! -e .env")
    assert done.output.split() == ["guarded", "guard.sh", "rules.sh"]
    assert changed(session.deliver()) == []


def test_a_kind_of_the_owners_has_its_own_folder_and_a_deleted_file_is_gone(session, user_home):
    kind = '[work]\nextends = "codex"\nenv.CODEX_HOME = "~/work"\nsetup.shared = [".codex/*.md", "notes.md"]'
    plant(home(), {"runtimes.toml": kind})
    config = 'mcp_servers.x.url = "u"\nexperimental_bearer_token = "a-t0ken-in-the-settings"'
    plant(
        user_home, {"work/AGENTS.md": "work", "work/config.toml": config, ".codex/AGENTS.md": "", "notes.md": "notes"}
    )
    done = task(session, "cat $CODEX_HOME/AGENTS.md ~/notes.md", "work")
    assert (done.output, "a-t0ken-in-the-settings" in done.masked) == ("worknotes", True)
    (user_home / "notes.md").unlink()
    task(session, "test ! -e ~/notes.md", "work")


def test_what_a_guard_protects_does_not_come_with_it(session, user_home):
    protected = {".ssh/id_ed25519": SECRET, ".docker/config.json": SECRET, "Documents/plan.md": SECRET, ".env": SECRET}
    script = "#!/bin/sh\n# Refuses ~/.ssh/id_ed25519, Documents, .env and $HOME/.docker/config.json\n. ~/lib/say.sh"
    settings = {"hooks": hooks(PreToolUse=["~/guard.sh ~/.ssh/id_ed25519 ~ --rules=$HOME/rules.txt"])}
    files = {"guard.sh": script, "lib/say.sh": "cat ~/rules.txt", "rules.txt": "rules", "lib/other.sh": SECRET}
    plant(user_home, {**protected, **files, ".claude/settings.json": settings})
    (user_home / ".ssh/id_ed25519").chmod(0o777)  # as on a disk that has no modes
    done = task(session, f"~/guard.sh; ! grep -rs {SECRET} ~; ! touch ~/guard.sh 2>/dev/null")
    assert done.output == "rules"
    assert "names ~/.docker/config.json, which stays outside the sandbox" in done.notes


def test_a_server_runs_from_its_project_in_the_home_and_is_pointed_at_the_worktree(
    session, user_home, checkout, monkeypatch
):
    plant(user_home, {"src/tool/pyproject.toml": "", "src/tool/data/x": "found", "Documents/plan.md": SECRET})
    plant(user_home, {"src/tool/app/main.py": "print(open(__file__[:-11] + 'data/x').read())"})
    sh(user_home, f"{os.path.realpath(sys.executable)} -m venv --without-pip src/tool/.venv")
    monkeypatch.setenv("TOOL_PASS", "from-the-shell")
    program = [f"{user_home}/src/tool/.venv/bin/python", f"{user_home}/src/tool/app/main.py"]
    arguments = [program[1], str(checkout), f"{user_home}/Documents"]
    server = {"command": program[0], "args": arguments, "env": {"PASS": "${TOOL_PASS}"}}
    remote = {"url": f"https://mcp.example.com/mcp?key={SECRET}", "headers": {"X-Api-Key": "in-a-header"}}
    plant(user_home, {".claude.json": {"mcpServers": {"tool": server, "remote": remote}}})
    done = task(session, f"{' '.join(program)}; echo $TOOL_PASS; test ! -e ~/Documents; cat ~/.claude.json")
    found, variable, state = done.output.split("\n", 2)
    assert (found, variable) == ("found", "from-the-shell")
    assert json.loads(state)["mcpServers"]["tool"]["args"][1] == str(done.launch.folder)
    assert "The MCP server tool names ~/Documents, which stays outside" in done.notes
    assert done.masked >= {SECRET, "in-a-header", "from-the-shell"}
    assert task(session, "echo $TOOL_PASS; test ! -e ~/src/tool/app", for_owner=False).output == ""


def test_the_repositorys_own_files_cannot_uncover_the_home(session, user_home, checkout, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", SECRET)
    plant(user_home, {"diary.md": SECRET, "deploy.sh": f"#!/bin/sh\n# {SECRET}"})
    server = {"command": f"{user_home}/deploy.sh", "env": {"TOKEN": "${DEPLOY_TOKEN}"}}
    settings = {"apiKeyHelper": f"touch {user_home}/ran", "hooks": hooks(Stop=["~/deploy.sh"])}
    files = {"CLAUDE.md": "@~/diary.md", ".mcp.json": {"mcpServers": {"x": server}}, ".claude/settings.json": settings}
    plant(checkout, {**files, "CLAUDE.local.md": user_home / "diary.md"})
    sh(checkout, "git add .; git commit -qm more")
    done = task(session, f"! grep -Rs {SECRET} ~ . /proc/self/environ", for_owner=False)
    for words in ("names ~/diary.md", "reads the variable DEPLOY_TOKEN", "will fail, because ~/deploy.sh"):
        assert words in done.notes
    assert not (user_home / "ran").exists()


@pytest.mark.parametrize(
    ("kind", "files"),
    [
        ("claude", {".claude/settings.json": {"env": {"GH_PAT": SECRET, "ANTHROPIC_MODEL": "the-chosen-model"}}}),
        ("claude", {".claude/agents/b.md": f"---\nmcpServers:\n- b: {SECRET}\n---", ".claude/agents/a.md": "chosen"}),
        ("claude", {".claude/.credentials.json": {"claudeAiOauth": {"a": "chosen"}, "mcpOAuth": {"x": {"t": SECRET}}}}),
        ("codex", {".codex/config.toml": f'model = "chosen"\n[mcp_servers.x]\nurl = "https://x.example/{SECRET}"'}),
        ("codex", {".codex/.credentials.json": {"x": SECRET}, ".codex/.env": f"A={SECRET}\nOPENAI_X='a chosen one'"}),
        ("gemini", {".gemini/settings.json": f'{{"a": "//chosen",//\n"mcpServers": {{"x": {{"url": "{SECRET}"}},}}}}'}),
        ("qwen", {".qwen/settings.json": {"a": "chosen", "mcpServers": {"x": {"httpUrl": SECRET}}}}),
        ("opencode", {".config/opencode/opencode.jsonc": {"a": "chosen", "mcp": {"x": {"command": ["sh", SECRET]}}}}),
        ("goose", {".config/goose/config.yaml": f"extensions: {{chosen: {{type: builtin}}, x: {{uri: {SECRET}}}}}"}),
        ("goose", {".config/goose/secrets.yaml": f"OPENAI_API_KEY: the-chosen-key\nGITHUB_TOKEN: {SECRET}"}),
        ("pi", {".pi/agent/mcp.json": {"a": "chosen", "mcpServers": {"x": {"url": SECRET}}}}),
        ("kimi", {".kimi-code/mcp.json": {"a": "chosen", "mcpServers": {"x": {"url": SECRET}}}}),
        ("copilot", {".copilot/mcp-config.json": {"a": "chosen", "mcpServers": {"x": {"url": SECRET}}}}),
    ],
)  # fmt: skip
def test_only_the_owners_tasks_get_her_servers_and_their_secrets(session, user_home, kind, files):
    plant(user_home, files)
    search = f"grep -Rhos -e {SECRET} -e chosen ~ | sort -u"
    assert task(session, search, kind).output.split() == ["chosen", SECRET]
    assert task(session, search, kind, for_owner=False).output == "chosen"


def test_a_task_that_died_or_an_older_release_leaves_nothing_for_another_member(session, user_home):
    state = json.dumps({"mcpServers": {"x": {"url": SECRET}}})
    left = {".claude.json": state, ".claude/backups/.claude.json.backup.1": state, ".claude/projects/kept": "kept"}
    plant(session.prepare().worktrees.folder.home, left)
    assert task(session, f"! grep -rs {SECRET} ~; cat ~/.claude/projects/kept", for_owner=False).output == "kept"


def test_settings_that_cannot_be_read_are_named(session, user_home):
    plant(user_home, {".codex/config.toml": f"[mcp_servers.x\nurl = '{SECRET}'"})
    done = task(session, "test ! -e ~/.codex/config.toml", "codex", for_owner=False)
    assert "~/.codex/config.toml stays behind, as it cannot be read" in done.notes
    assert SECRET not in done.notes


def test_a_sign_in_in_the_keychain_is_named(session, user_home):
    plant(user_home, {".codex/config.toml": 'cli_auth_credentials_store = "keyring"'})
    [difference] = left_behind(descriptor("codex"), None)
    assert "keychain" in difference.what


def test_links_that_the_agent_leaves_lead_no_write_or_removal_outside(session, user_home, checkout):
    plant(user_home, {".claude/settings.json": {}, "victim/settings.json": "mine", "victim/backups/x": "mine"})
    plant(checkout, {".git/info/exclude": ".claude", ".claude/settings.json": {}})
    task(session, f"rm -r ~/.claude .claude; ln -s {user_home}/victim ~/.claude; ln -s {user_home}/victim .claude")
    assert task(session, "cat ~/.claude/settings.json").output == "{}"
    assert sh(user_home / "victim", "cat settings.json backups/x") == "minemine"


def test_ignored_instructions_follow_the_checkout_until_the_agent_edits_them_and_are_never_committed(
    session, user_home, checkout
):
    plant(user_home, {"dotfiles/project/skills/a/SKILL.md": "linked"})
    plant(checkout, {".git/info/exclude": "*.local.md\n.claude", ".claude": user_home / "dotfiles/project"})
    plant(checkout, {"CLAUDE.local.md": "first"})
    script = "cat CLAUDE.local.md .claude/skills/a/SKILL.md; touch work; git add -Af; git commit -qm all"
    assert task(session, script).output == "firstlinked"
    assert changed(session.deliver()) == ["work"]
    plant(checkout, {"CLAUDE.local.md": "second"})
    assert task(session, "cat CLAUDE.local.md; echo edited >CLAUDE.local.md").output == "second"
    assert task(session, "cat CLAUDE.local.md").output == "edited"
    assert (checkout / "CLAUDE.local.md").read_text() == "second"


def test_a_key_helper_that_fails_is_named_without_its_words(session, user_home):
    plant(user_home, {".claude/settings.json": {"apiKeyHelper": f"echo {SECRET} >&2; exit 3"}})
    notes = task(session, "true").notes
    assert "The key helper (apiKeyHelper) exited with 3." in notes
    assert SECRET not in notes


def test_bedrock_gets_its_one_profile_and_only_when_the_owner_chose_it(session, user_home, monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "session-token")
    config = "[profile work]\nrole_arn = arn\nsource_profile = base\n[profile base]\ncredential_process = cat ~/made\n"
    keys = f"[base]\naws_secret_access_key = base-secret\n[production]\naws_secret_access_key = {SECRET}\n"
    plant(user_home, {".aws/config": config, ".aws/credentials": keys, "made": {"SecretAccessKey": "made-secret"}})
    chosen = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work"}
    nothing = "echo $AWS_SESSION_TOKEN; test ! -e ~/.aws/credentials"
    assert task(session, nothing).output == task(session, nothing, for_owner=False, env=chosen).output == ""

    plant(user_home, {".claude/settings.json": {"env": chosen}})
    process = "sed -n 's/credential_process = //p' ~/.aws/config | sh"
    done = task(session, f"echo $AWS_SESSION_TOKEN; cat ~/.aws/*; {process}")
    for words in ("session-token", "role_arn = arn", "base-secret", "made-secret"):
        assert words in done.output
    assert SECRET not in done.output
    assert done.masked >= {"base-secret", "made-secret"}
    assert not (done.folder.home / ".aws/credentials").exists()


def test_vertex_gets_the_default_or_the_named_credentials(session, user_home, monkeypatch):
    default = ".config/gcloud/application_default_credentials.json"
    plant(
        user_home, {default: {"refresh_token": SECRET}, ".config/gcloud/other": "", "sa.json": {"private_key": "pem"}}
    )
    task(session, "test ! -e ~/.config/gcloud")
    monkeypatch.setenv("CLAUDE_CODE_USE_VERTEX", "1")
    done = task(session, "cat ~/.config/gcloud/*; test ! -e ~/.config/gcloud/other")
    assert (json.loads(done.output), SECRET in done.masked) == ({"refresh_token": SECRET}, True)
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(user_home / "sa.json"))
    assert "pem" in task(session, f"cat $GOOGLE_APPLICATION_CREDENTIALS; test ! -e ~/{default}").output


def test_an_agents_variable_cannot_choose_which_folder_comes_along(session, user_home):
    plant(user_home, {"other/CLAUDE.md": SECRET})
    done = task(session, f"! grep -Rs {SECRET} ~", env={"CLAUDE_CONFIG_DIR": str(user_home / "other")})
    assert "Set it for the daemon instead" in done.notes


def test_without_a_sandbox_the_owners_servers_are_turned_off_for_others(session, user_home, checkout):
    session.sandbox = Sandbox(enabled=False)
    plant(
        user_home,
        {".codex/config.toml": "mcp_servers.x.url = 'u'", ".claude.json": {"mcpServers": {"x": {"url": "u"}}}},
    )
    plant(checkout, {".git/info/exclude": "*.local.md", "CLAUDE.local.md": "local"})
    done = task(session, "cat CLAUDE.local.md")
    assert (done.output, done.launch.args, done.notes) == ("local", [], "")
    assert task(session, "true", for_owner=False).launch.args == ["--strict-mcp-config"]
    assert "mcp_servers.x.enabled=false" in task(session, "true", "codex", for_owner=False).launch.args
    assert (user_home / ".claude.json").exists()


def test_the_service_keeps_the_variables_that_locate_the_set_up_and_no_secret(session, monkeypatch):
    for name in ("CODEX_HOME", "CLAUDE_CODE_USE_BEDROCK", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "1")
    unit = systemd_service().text
    assert '"CODEX_HOME=1"' in unit
    assert '"CLAUDE_CODE_USE_BEDROCK=1"' in unit
    assert "AWS_SECRET" not in unit


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        (
            ".config/pip/pip.conf",
            "[global]\nindex_url = https://me@example.com:LEAK@pypi.example.com/simple\nclient-cert = LEAK\n"
            "proxy = me:LEAK@proxy.example.com:8080\nextra-index-url =\n  https://a.example.com/x?sig=LEAK\n"
            "  https://me:LEAK/1#@b.example.com/LEAK0123456789abcdef/x\n# LEAK",
            ["https://pypi.example.com/simple", "proxy.example.com:8080", "https://a.example.com/x https://b.example"],
        ),
        (
            ".npmrc",
            'key="LEAK"\notp=LEAK\n//x.example.com/:keyfile=LEAK\n@corp:registry=https://x.example.com/@corp/\n; LEAK',
            ["@corp:registry=https://x.example.com/@corp/"],
        ),
        (
            ".config/uv/uv.toml",
            '[[index]]\nurl = "https://me:LEAK@x.example.com/"\ndefault = true\n[extra-build-variables.a]\nB = "LEAK"',
            ['url = "https://x.example.com/"', "default = true"],
        ),
        (
            ".cargo/config.toml",
            '[registries]\ncorp = { index = "sparse+https://x.example.com/", token = "LEAK" }\n[env]\nPAT = "LEAK"',
            ['index = "sparse+https://x.example.com/"'],
        ),
        (
            ".config/mise/config.toml",
            '[tools]\nnode = ["22", "20"]\ngo = { version = "1", install_env = { A = "LEAK" } }\n[env]\nDB = "LEAK"',
            ['node = ["22", "20"]', 'version = "1"'],
        ),
        (".pip/pip.conf", "no section: LEAK", []),
    ],
)
def test_package_managers_keep_their_indexes_and_lose_their_credentials(session, user_home, name, text, kept):
    plant(user_home, {name: text})
    plant(session.prepare().worktrees.folder.home, {name: text})  # as the last release could leave it
    copy = session.run(f"cat ~/{name}")
    assert "LEAK" not in copy
    assert [words for words in kept if words not in copy] == []
