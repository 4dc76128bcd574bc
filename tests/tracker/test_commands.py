"""The tracker from the command line."""

from datetime import datetime, timedelta


def test_planning_and_listing(workspace):
    run = workspace.json
    run("label", "create", "Bug")
    run("issue", "statuses", "create", "QA", "--category", "in_review")
    assert run("project", "create", "Tower", "--lead", "me", "--notes", "Be brief.")["notes"] == "Be brief."
    first = run("issue", "create", "One", "--label", "bug", "--project", "tower", "--due", "2030-01-31")
    second = run("issue", "create", "Two", "--parent", "air-1", "--priority", "HIGH", "--blocked-by", "1")
    assert (first["due_date"], second["parent"], second["blocked_by"]) == ("2030-01-31", "AIR-1", ["AIR-1"])
    edited = run("issue", "edit", "1", "2", "--status", "qa", "--due", "")
    assert [(issue["status"], issue["due_date"]) for issue in edited] == [("QA", None)] * 2
    run("view", "create", "Bugs", "--label", "bug", "--status", "qa")
    run("label", "edit", "bug", "--name", "Defect")
    assert [issue["key"] for issue in run("issue", "list", "--view", "bugs")] == ["AIR-1"]
    assert "status: todo -> QA" in workspace.cli("issue", "timeline", "1").stdout
    assert "--yes" in workspace.refusal("issue", "delete", "1")


def test_comments_search_and_attachments(workspace, create, tmp_path):
    key = create()
    comment = workspace.json("issue", "comment", key, "first draft")
    workspace.cli("comment", "edit", comment["id"][:8], "a walrus \x1b[2J")
    workspace.cli("comment", "react", comment["id"], "👍")
    assert "walrus \ufffd[2J\n👍 1" in workspace.cli("issue", "comments", key).stdout
    assert key in workspace.cli("issue", "search", "walrus").stdout

    (tmp_path / ".profile").write_bytes(b"\x00\xff")
    attachment = workspace.json("issue", "attach", key, tmp_path / ".profile")
    workspace.cli("attachment", "save", attachment["id"], cwd=tmp_path)
    assert (tmp_path / "profile").read_bytes() == b"\x00\xff"
    assert "exists" in workspace.refusal("attachment", "save", attachment["id"], cwd=tmp_path)


def test_a_list_says_when_it_is_cut_and_shows_local_times(workspace, create):
    older, newer = create(), create()
    cut = workspace.cli("issue", "list", "--limit", 1)
    assert newer in cut.stdout and older not in cut.stdout and "--limit" in cut.stderr
    assert workspace.cli("issue", "list", "--limit", 2).stderr == ""

    created = datetime.fromisoformat(workspace.json("issue", "timeline", older)[0]["at"])
    shown = workspace.cli("issue", "timeline", older, env={"TZ": "CST-8"}).stdout
    assert f"{created + timedelta(hours=8):%Y-%m-%d %H:%M:%S}" in shown
