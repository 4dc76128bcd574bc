"""Finding CLIs, and the descriptors that a machine's owner adds."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from airside_daemon import scripted
from airside_daemon.descriptors.catalog import load_catalog
from airside_daemon.runtimes import Discovery
from airside_protocol.failures import AttemptFailed
from tests.clis.driving import in_a_loop
from tests.support import real_clis
from tests.support.scripted_model import ScriptedModel


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user's home, on a machine with no agent CLI."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "python3").symlink_to(sys.executable)
    real = {kind: real_clis.search_path(kind) for kind in ("claude", "codex")}
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")})
    for kind, (folder, node) in real.items():
        (tmp_path / kind).mkdir()
        (tmp_path / kind / kind).symlink_to(Path(folder, kind))
        (tmp_path / kind / "node").symlink_to(Path(node, "node"))
    return tmp_path


def install(path, shell=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if shell:
        path.write_text(f"#!/bin/sh\n{shell}\n")
    else:
        shutil.copy(scripted.__file__, path)
    path.chmod(0o755)


def found(discovery):
    return {runtime.kind: runtime for runtime in discovery.runtimes()}


@in_a_loop
async def test_a_cli_that_is_installed_later_is_found(home):
    discovery = Discovery(home)
    assert list(found(discovery)) == ["scripted"]
    with pytest.raises(AttemptFailed, match="npm install -g @anthropic-ai/claude-code") as missing:
        await discovery.find("claude")
    assert missing.value.code == "cli_missing"

    install(home / "bin" / "claude")
    assert await discovery.refresh()
    assert (found(discovery)["claude"].version, found(discovery)["claude"].state) == ("1.0.0", "ready")
    assert not await discovery.refresh()

    (home / "bin" / "claude").unlink()
    assert await discovery.refresh()
    assert list(found(discovery)) == ["scripted"]


@in_a_loop
async def test_nvms_newest_node_is_used_though_it_is_not_on_the_path(home):
    for version in ("v9.11.0", "v22.1.0"):
        folder = home / ".nvm/versions/node" / version / "bin"
        install(folder / "node", f"echo {version}")
        install(folder / "agy", "node")
    discovery = Discovery(home)
    await discovery.refresh()
    assert found(discovery)["antigravity"].version == "22.1.0"


@in_a_loop
async def test_a_cli_is_run_again_only_when_it_changes(home):
    install(home / "bin" / "agy", f"echo ran >> {home}/runs; echo 1.2.3")
    assert "antigravity" in found(Discovery(home))
    assert not (home / "runs").exists()
    await Discovery(home).refresh()
    restarted = Discovery(home)
    assert found(restarted)["antigravity"].version == "1.2.3"
    await restarted.refresh()
    assert (home / "runs").read_text() == "ran\n"

    install(home / "bin" / "agy", "echo 2.0.0")
    os.utime(home / "bin" / "agy", (1, 1))
    await restarted.refresh()
    assert found(restarted)["antigravity"].version == "2.0.0"


@pytest.mark.parametrize(
    "shell",
    ["echo 'Cannot find module x' >&2; exit 1", "[ $1 = --version ] && echo 1.0 || echo 'Cannot find module x' >&2"],
)
@in_a_loop
async def test_a_cli_that_cannot_start_is_broken_and_says_why(home, shell):
    install(home / "bin" / "codex", shell)
    discovery = Discovery(home)
    await discovery.refresh()
    assert found(discovery)["codex"].state == "broken"
    assert "Cannot find module x" in found(discovery)["codex"].detail


@pytest.mark.parametrize("kind", ["claude", "codex"])
@in_a_loop
async def test_a_real_cli_is_signed_out_until_it_has_a_key(home, kind):
    os.environ["PATH"] = str(home / kind)
    with ScriptedModel() as model:
        variables = real_clis.point_at(kind, model.url, home)
        os.environ.update({name: value for name, value in variables.items() if not name.endswith("_KEY")})
        discovery = Discovery(home)
        await discovery.refresh()
        assert (found(discovery)[kind].state, found(discovery)[kind].version) == ("signed_out", real_clis.version(kind))

        os.environ.update(real_clis.point_at(kind, model.url, home))
        await discovery.refresh()
    assert found(discovery)[kind].state == "ready"
    assert len(found(discovery)[kind].models) > 1
    assert model.requests == []


def test_the_built_in_kinds_are_in_the_manual_as_they_are(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "agent-clis.md").read_text()
    descriptors, problems = load_catalog(tmp_path)
    assert (len(descriptors), problems) == (29, [])
    assert {kind for kind, each in descriptors.items() if each.tested} == {*real_clis.PACKAGES, "scripted"}
    for kind, each in descriptors.items():
        cells = [f"`{kind}`", each.name, each.family, ", ".join(each.features), "yes" if each.tested else "no"]
        assert f"| {' | '.join(cells)} |" in manual


@in_a_loop
async def test_an_owner_adds_a_fork_and_changes_a_built_in_kind(home):
    install(home / "opt" / "fork")
    text = '[fork]\nextends = "claude"\nexecutable = "~/opt/fork"\n\n[codex]\nvariables = ["CORP_*"]\n'
    (home / "runtimes.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    discovery = Discovery(home)
    await discovery.refresh()
    assert (found(discovery)["fork"].state, found(discovery)["fork"].steerable) == ("ready", True)
    descriptors = load_catalog(home).descriptors
    assert not descriptors["fork"].tested
    assert (descriptors["codex"].variables, descriptors["codex"].family) == (["CORP_*"], "codex")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('family = "grpc"\nexecutable = "x"', "family: Input should be 'claude', 'codex', 'acp', 'pi' or 'oneshot'"),
        ('family = "acp"', "executable: Field required"),
        ('extends = "clod"', "extends the unknown kind 'clod'"),
        ('extends = "goose"\nargz = []', "argz"),
        ('extends = "goose"\nsign_in = ["../.ssh"]', "without '..'"),
        ('extends = "goose"\nresume_rejected = "("', "resume_rejected"),
        ('family = "oneshot"\nexecutable = "x"', "{request}"),
    ],
)
def test_a_wrong_entry_names_its_cause_and_spoils_no_other(tmp_path, entry, cause):
    (tmp_path / "runtimes.toml").write_text(f'[wrong]\n{entry}\n[right]\nfamily = "acp"\nexecutable = "x"\n')
    descriptors, [problem] = load_catalog(tmp_path)
    assert "[wrong]" in problem
    assert cause in problem
    assert "right" in descriptors
    assert "wrong" not in descriptors


def test_a_file_that_is_not_toml_names_its_line(tmp_path):
    (tmp_path / "runtimes.toml").write_text("[mine]\nfamily = acp\n")
    descriptors, [problem] = load_catalog(tmp_path)
    assert "line 2" in problem
    assert "claude" in descriptors


def test_runtime_kinds_needs_no_server_and_names_the_owners_mistakes(terminal):
    kinds = {each["kind"]: each for each in terminal.json("runtime", "kinds")}
    assert (kinds["codex"]["tested"], kinds["kiro"]["tested"]) == (True, False)
    assert "steering" in kinds["codex"]["supports"]
    (terminal.home / "runtimes.toml").write_text('[mine]\nfamily = "grpc"\nexecutable = "mine"\n')
    assert "[mine] family" in terminal.refusal("runtime", "kinds")
