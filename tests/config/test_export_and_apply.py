"""A workspace's settings, out to YAML and back in."""

import pytest

SETTINGS = """\
labels:
- name: bug
  color: "#ff0000"
agents:
- name: lead
  runtime: scripted
  instructions: |
    Split the work.
    写中文。
  fallback: helper
- name: helper
  runtime: scripted
  fallback: lead
skills:
- name: notes
  agents: [lead]
  executable: [run.sh]
  files:
    SKILL.md: |
      ---
      name: notes
      description: Write notes
      ---
      Keep them short.
    run.sh: echo hi
    logo.bin: {base64: /wA=}
squads:
- name: crew
  leader: lead
  members: [helper]
autopilots:
- name: nightly
  agent: crew
  prompt: Look for flaky tests.
  cron: 0 3 * * *
  timezone: Europe/Paris
budgets:
- name: monthly
  per: month
  dollars: 19.99
"""


def apply(workspace, text, *options):
    return workspace.json("apply", "-", *options, input=text)


def test_an_export_applies_to_another_workspace_and_holds_no_secret(stack, workspace):
    assert {change["action"] for change in apply(workspace, SETTINGS)} == {"create"}
    workspace.client.agents.edit("lead", {"env": {"KEY": "hunter2"}})
    assert apply(workspace, SETTINGS) == []
    assert workspace.client.get("budgets/monthly")["cost_ticks"] == 199_900_000_000
    exported, other = workspace.cli("export").stdout, stack.new_workspace()
    assert "hunter2" not in exported
    assert len(apply(other, exported)) == 7
    assert other.cli("export").stdout == exported


def test_a_preview_changes_nothing_and_a_change_keeps_the_secrets(workspace):
    workspace.client.agents.create({"name": "lead", "runtime": "scripted", "env": {"KEY": "1"}})
    text = "\ufeff# Our agents\r\n\r\nAgents:\r\n- Name: LEAD\r\n  Runtime: Scripted\r\n  Slots: 3\r\n-\r\n"
    assert "slots: 20 → 3" in workspace.cli("apply", "-", "--dry-run", input=text).stdout
    assert workspace.client.agents.get("lead")["slots"] == 20
    apply(workspace, text)
    agent = workspace.client.agents.get("lead")
    assert (agent["name"], agent["slots"], agent["env"]) == ("lead", 3, ["KEY"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("agent: []", "the sections are"),
        ("agents:\n- name: no\n  runtime: scripted", "Put it in quotes"),
        ("agents:\n- name: a\n  name: b", "twice"),
        ("agents:\n- name: a\n  runtime: x\n  env: {K: v}", "can be secret"),
        ("agents:\n\t- name: a", "line 4"),
    ],
)
def test_a_bad_file_names_its_cause_and_changes_nothing(workspace, text, cause):
    assert cause in workspace.refusal("apply", "-", input=f"labels:\n- name: bug\n{text}")
    assert workspace.client.all("labels") == []


def test_a_file_past_the_limit_is_refused(workspace, tmp_path):
    with (tmp_path / "huge.yaml").open("w") as file:
        file.truncate(64 * 2**20 + 1)
    assert "64 MiB" in workspace.refusal("apply", tmp_path / "huge.yaml")
