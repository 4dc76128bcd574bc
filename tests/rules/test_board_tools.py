"""The board tools, for agents and for a member's own assistant; and what else reaches a task."""

import asyncio
import io
import json
import zipfile

import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters

from airside_client import Problem
from tests.support.stack import AIRSIDE, create_repo

MANIFEST = "---\nname: release-notes\ndescription: Write release notes\n---\nKeep them short.\n"


def call(name, /, **arguments):
    return f"tool {name} {json.dumps(arguments)}"


def test_an_agent_works_the_board_under_its_own_name(board):
    helper, other = board.agent("think holding", "wait never"), board.issue(title="The lighthouse keeper is missing")
    key = board.issue()
    steps = [
        call("search_issues", query="lighthouse"),
        call("attach_file", name="notes.txt", content="Seen at the pier."),
        call("update_issue", issue=other, priority="high"),
        call("create_issue", title="Ask at the pier", parent=key, to=helper),
        call("read_issue", issue="AIR-99999"),
        "say {result}",
    ]
    lead = board.agent(*steps)  # in the issue's body, the script would reach the sub-issue's agent too
    board.client.issues.assign(key, to=lead)
    task = board.settle(key)[0]
    results = [activity["result"] for activity in board.activities(task) if activity["result"]]
    assert other in results[0]
    assert "There is no issue AIR-99999" in results[4]
    assert [file["name"] for file in board.client.all(f"issues/{key}/attachments")] == ["notes.txt"]
    assert board.client.issues.get(other)["priority"] == "high"
    [child] = board.client.issues.all(parent=key)
    assert (child["creator"]["name"], child["delegated_by"]["name"], child["delegate"]["name"]) == (lead, lead, helper)
    assert child["assignee"] == task["acting_for"]
    working = board.said(child["key"], "holding")["task"]
    assert f"{key}: Work" in board.given(working)
    board.client.tasks.stop(working["id"])


def test_a_proposed_note_reaches_tasks_only_once_a_member_accepts_it(board):
    board.client.post("projects", {"name": "Harbour"})
    agent = board.agent()
    board.settle(board.issue(call("propose_project_note", note="Tides are in UTC."), project="harbour", to=agent))
    assert "Tides" not in board.given(board.settle(board.issue(project="harbour", to=agent))[0])
    [need] = [need for need in board.client.all("needs-you") if need["kind"] == "note"]
    board.cli("note", "accept", need["note"]["id"][:8])
    assert "Tides are in UTC." in board.given(board.settle(board.issue(project="harbour", to=agent))[0])


def test_airside_mcp_gives_an_assistant_the_same_tools(idle_board):
    async def use():
        server = StdioServerParameters(command=AIRSIDE[0], args=[*AIRSIDE[1:], "mcp"], env=idle_board.workspace.env)
        async with McpClient(server) as assistant:
            names = {tool.name for tool in (await assistant.list_tools()).tools}
            await assistant.call_tool("create_issue", {"title": "From my assistant"})
            return names, await assistant.call_tool("set_plan", {"steps": []})

    names, refused = asyncio.run(use())
    assert {"read_issue", "search_issues", "comment", "create_issue"} <= names
    assert refused.is_error
    [issue] = idle_board.client.issues.all()
    assert (issue["title"], issue["creator"]["type"]) == ("From my assistant", "member")


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def upload(board, files):
    return board.client.send("POST", "skills", zipped(files)).json()["items"]


def test_a_skill_is_versioned_and_reaches_the_agent(board, tmp_path):
    agent, folder = board.agent(), tmp_path / "notes"
    folder.mkdir()
    (folder / "SKILL.md").write_text(MANIFEST)
    (tmp_path / "secret").write_text("not for upload")
    (folder / "link").symlink_to(tmp_path / "secret")
    [skill] = board.json("skill", "import", folder, "--to", agent)
    assert (skill["name"], skill["version"], skill["files"]) == ("release-notes", 1, ["SKILL.md"])
    assert board.json("skill", "import", folder)[0]["version"] == 1

    repo = create_repo(tmp_path / "repo", {"skills/notes/SKILL.md": MANIFEST + "Use verbs.\n", "other.txt": ""})
    [skill] = board.json("skill", "import", f"file://{repo}")
    assert (skill["version"], skill["agents"][0]["version"]) == (2, 2)
    plugin = "$(tr '\\0' '\\n' < /proc/$PPID/cmdline | grep -A1 -e --plugin-dir | tail -1)"
    key = board.issue(f"shell cat $(find -L {plugin} -name SKILL.md)", "say {result}", to=agent)
    board.settle(key)
    assert "Use verbs." in board.client.issues.comments(key)[-1]["body"]


def test_a_manifest_reads_the_same_however_it_was_saved(idle_board):
    upload(idle_board, {"SKILL.md": MANIFEST})
    saved = "\ufeff\r\n" + MANIFEST.replace("name: release-notes", "Name: Release Notes").replace("\n", "\r\n")
    [skill] = upload(idle_board, {"Notes/skill.md": saved, "__MACOSX/Notes/._skill.md": "x"})
    assert skill["version"] == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"README.md": "x"}, "no SKILL.md"),
        ({"a/SKILL.md": "Just words."}, "must start with"),
        ({"a/SKILL.md": "---\nname: a\n---\n"}, "needs a `description:`"),
        ({"a/SKILL.md": "---\nname: [\n---\n"}, "not valid YAML"),
        ({"a/SKILL.md": MANIFEST.encode("utf-16")}, "not UTF-8"),
        ({"SKILL.md": MANIFEST, "../x": ""}, "outside"),
        ({"SKILL.md": MANIFEST, "big": bytes(21 << 20)}, "20 MiB"),
    ],
)
def test_a_bad_skill_is_refused_with_its_cause(idle_board, files, cause):
    with pytest.raises(Problem, match=cause):
        upload(idle_board, files)
