"""What a CLI is given when it starts, and the two families that need no real CLI."""

import subprocess
from pathlib import Path

import pytest

from airside_daemon import scripted
from airside_daemon.backends import events
from airside_daemon.backends.families import create_backend
from airside_daemon.backends.interface import Launch, ResumeRejected
from airside_daemon.descriptors.catalog import load_catalog
from airside_protocol.briefs import McpServer
from airside_protocol.failures import AttemptFailed
from airside_protocol.reports import Plan
from tests.clis.driving import driving, in_a_loop


def command(root, kind, **options):
    (root / "work").mkdir(exist_ok=True)
    launch = Launch(
        executable=Path(scripted.__file__), folder=root / "work", private=root / "private", env={}, **options
    )
    return create_backend(load_catalog(root).descriptors[kind], launch, None).command()


def skill(root, name):
    (root / "skills" / name).mkdir(parents=True)
    (root / "skills" / name / "SKILL.md").write_text("ours")
    (root / "skills" / name / ".gitignore").write_text("!*")
    return root / "skills" / name


def test_no_kind_has_instructions_or_secrets_in_its_arguments(tmp_path):
    servers = {
        "far": McpServer(url="http://127.0.0.1/", headers={"Authorization": "hush"}),
        "near": McpServer(command="cat", env={"KEY": "hush"}),
    }
    for kind in load_catalog(tmp_path).descriptors:
        argv, _ = command(tmp_path, kind, instructions="hush", mcp_servers=servers, args=["--own"])
        assert "hush" not in " ".join(argv)
        assert argv[-1] == "--own"
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "private").rglob("*.*")} == {0o600}


def test_skills_in_the_worktree_reach_no_commit_and_overwrite_nothing(tmp_path):
    theirs = tmp_path / "work/.gemini/skills/review/SKILL.md"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")
    command(tmp_path, "gemini", skills=[skill(tmp_path, "review"), skill(tmp_path, "deploy")])
    assert (tmp_path / "work/.gemini/skills/deploy/SKILL.md").read_text() == "ours"
    added = subprocess.check_output(
        "git init -q && git add -A && git ls-files", shell=True, cwd=tmp_path / "work", text=True
    )
    assert added.split() == [".gemini/skills/review/SKILL.md"]

    command(tmp_path, "gemini")
    assert [path.name for path in theirs.parents[1].iterdir()] == ["review"]
    assert theirs.read_text() == "theirs"


@pytest.mark.parametrize("obstacle", ["link", "file"])
def test_skills_that_cannot_go_in_the_worktree_are_listed_in_the_instructions(tmp_path, obstacle):
    for name in ("work", "elsewhere"):
        (tmp_path / name).mkdir()
    folder = tmp_path / "work" / ".gemini"
    folder.symlink_to(tmp_path / "elsewhere") if obstacle == "link" else folder.touch()
    command(tmp_path, "gemini", skills=[skill(tmp_path, "deploy")])
    assert list((tmp_path / "elsewhere").iterdir()) == []
    assert [path.read_text() for path in (tmp_path / "private").rglob("SKILL.md")] == ["ours"]


def test_an_agent_that_must_ask_does_not_run_on_a_cli_that_cannot(tmp_path):
    with pytest.raises(AttemptFailed, match="cannot ask"):
        command(tmp_path, "antigravity", approval="ask")


@pytest.mark.parametrize(
    ("shell", "text", "code"),
    [
        ('for word in $*; do [ -f "$word" ] && cat "$word"; done; true', "Be brief.\n\nDo the work.", None),
        ("echo 'Error: 401 Unauthorized'; exit 1", "", "signed_out"),
        ("echo 'Rate limit reached' >&2", "", "rate_limited"),
        ("echo half; exit 3", "", "agent_error"),
    ],
)
@in_a_loop
async def test_a_one_shot_cli_reads_its_prompt_from_a_file(tmp_path, shell, text, code):
    (cli := tmp_path / "agy").write_text(f"#!/bin/sh\n{shell}\n")
    cli.chmod(0o755)
    async with driving(tmp_path, "antigravity", cli, instructions="Be brief.") as run:
        result = await run.turn()
    assert (result.text, result.failure and result.failure.code) == (text, code)


def script(*steps):
    return "Please:\r\n```script\r\n" + "\r\n".join(steps) + "\r\n```\r\n"


def scripted_agent(root, **options):
    return driving(root, "scripted", Path(scripted.__file__), **options)


@in_a_loop
async def test_without_a_script_the_scripted_agent_says_what_it_is(tmp_path):
    async with scripted_agent(tmp_path) as run:
        assert "scripted run" in (await run.turn()).text
    assert {step.status for step in run.all(Plan)[-1].steps} == {"completed"}
    assert (tmp_path / "work" / "SCRIPTED.md").exists()


@in_a_loop
async def test_the_last_script_is_followed_and_goes_on_after_each_cut(tmp_path):
    steps = script("append log one", "crash", "ask Which? | a | b", "shell cat log", "say {result}, {answer}")
    async with scripted_agent(tmp_path, env={"AIRSIDE_SCRIPT": "say not this"}) as run:
        assert (await run.turn(script("say nor this") + steps)).failure.code == "crashed"
    async with scripted_agent(tmp_path, resume_id=run.resume_id) as run:
        await run.backend.prompt(steps)
        assert (await run.next(events.Question)).options == ["a", "b"]
        await run.backend.interrupt()
        assert (await run.next(events.Result)).interrupted
    async with scripted_agent(tmp_path, resume_id=run.resume_id, env={"AIRSIDE_SCRIPT": "say next"}) as run:
        assert (await run.turn("b")).text == "one, b"
        assert (await run.turn()).text == "next"


@in_a_loop
async def test_the_scripted_agent_can_lose_its_conversation_and_names_a_wrong_step(tmp_path):
    async with scripted_agent(tmp_path) as run:
        assert "unknown step: dance" in (await run.turn(script("forget", "dance"))).failure.message
    with pytest.raises(ResumeRejected):
        async with scripted_agent(tmp_path, resume_id=run.resume_id):
            pass
