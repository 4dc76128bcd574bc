"""Importing and exporting issues, through the API and the command line."""

import csv
import io
import json

import pytest

from tests.support.members import add_member
from tests.support.stack import wait_for

LINEAR = """\
ID,Team,Title,Description,Status,Priority,Project,Assignee,Labels,Created,Due Date,Parent issue,Blocked by
OPS-2,Ops,Rotate keys,'- ask @bot,Canceled,No priority,,bot,,2029-03-02T10:00:00.000Z,,OPS-1,OPS-3
OPS-1,Ops,Harden sign-in,,In Progress,Urgent,Tower,bea@example.com,"Bug, Security",2029-03-01T10:00:00.000Z,2030-01-31,,
OPS-3,Ops,Pick a vault,,Triage,Low,Tower,,bug,2029-03-03T10:00:00.000Z,,,
"""
JIRA = """\
Summary,Issue key,Issue id,Status,Status Category,Priority,Labels,Labels,Created,Due date,Parent,Comment
Checkout,SHOP-1,10001,Being Built,In Progress,Highest,web,cart,01/Mar/29 9:00 AM,31/Jan/30 12:00 AM,,Looks fine
Pay button,SHOP-2,10002,Won't Do,Done,Whenever,,,02/Mar/29 9:00 AM,,10001,
"""


def preview(client, data):
    return client.post("imports", data if isinstance(data, bytes) else data.encode())


def finish(client, job):
    client.post(f"imports/{job['id']}/start")
    return wait_for(lambda: (now := client.get(f"imports/{job['id']}"))["state"] != "running" and now)


def by_title(client):
    return {issue["title"]: issue for issue in client.issues.all()}


def test_a_linear_export_arrives_whole_and_wakes_nobody(client):
    bea = add_member(client, "Bea", email="bea@example.com")
    client.agents.create({"name": "bot", "runtime": "scripted"})
    job = preview(client, LINEAR)
    assert (job["new"], job["new_labels"], job["new_projects"]) == (3, ["Bug", "Security"], ["Tower"])
    assert [warning.rpartition(": ")[2] for warning in job["warnings"]] == ["Team.", "bot."]
    assert client.issues.all() == client.all("labels") == []

    assert finish(client, job)["created"] == 3
    issues = by_title(client)
    parent, child, blocker = (issues[title] for title in ("Harden sign-in", "Rotate keys", "Pick a vault"))
    assert (parent["status"], parent["priority"], parent["due_date"]) == ("in_progress", "urgent", "2030-01-31")
    assert (parent["assignee"]["name"], parent["created_at"][:13]) == ("Bea", "2029-03-01T10")
    assert (child["parent"], child["blocked_by"], child["body"]) == (parent["key"], [blocker["key"]], "- ask @bot")
    assert (child["status"], child["delegate"], blocker["labels"]) == ("cancelled", None, parent["labels"][:1])
    assert client.get("issue-counts") == {"in_progress": 1, "cancelled": 1, "backlog": 1}
    assert len(client.all("search", q="vault")) == 1

    client.issues.comment(parent["key"], "Now it is news")
    assert [notice["body"] for notice in wait_for(lambda: bea.all("inbox"))] == ["Now it is news"]
    assert client.tasks.all() == []


@pytest.mark.parametrize(("role", "status"), [("admin", "Being Built"), ("member", "in_progress")])
def test_a_jira_export_adds_its_statuses_only_for_an_admin(client, refused, role, status):
    importer = add_member(client, "Bea", role)
    job = finish(importer, preview(importer, JIRA))
    assert "These priorities are unknown and become none: Whenever." in job["warnings"]
    first, second = by_title(client)["Checkout"], by_title(client)["Pay button"]
    assert (first["status"], first["category"], first["due_date"]) == (status, "in_progress", "2030-01-31")
    assert [label["name"] for label in first["labels"]] == ["cart", "web"]
    assert (second["status"], second["parent"]) == ("cancelled", first["key"])
    assert refused(client.get, f"imports/{job['id']}").status == 404


def test_importing_again_adds_only_what_is_new(client, create):
    twins = "Title\nSame\nSame\n"
    first, second = preview(client, twins), preview(client, twins + "Other\n")
    assert [finish(client, job)["created"] for job in (first, second, first)] == [2, 1, 2]
    finish(client, preview(client, JIRA))
    assert preview(client, JIRA.replace("Checkout", "Renamed since"))["new"] == 0
    assert create() == "AIR-6"


def test_a_failure_in_the_last_batch_leaves_nothing(stack, client):
    job = preview(client, "Title,Labels\n" + "".join(f"Row {number},new\n" for number in range(2001)))
    stack.sql("update import_batches set rows = replace(rows, 'Row 2000', ' ') where import_id = $1", job["id"])
    assert finish(client, job)["failure"].startswith("Nothing was imported. A title")
    assert client.issues.all() == client.all("labels") == []


@pytest.mark.parametrize("name", ["issues.csv", "issues.jsonl"])
def test_an_export_imports_into_another_workspace_but_not_twice_into_its_own(stack, workspace, create, tmp_path, name):
    workspace.client.post("statuses", {"name": "QA", "category": "in_review"})
    workspace.client.post("labels", {"name": 'a, "b"'})
    parent = create("=1+1", body="'=kept\n\n界", status="qa", labels=['a, "b"'], due_date="2030-01-02", to="me")
    create("@second", body="    indented", parent=parent, blocked_by=[parent], priority="low")
    file, other = tmp_path / name, stack.new_workspace()
    workspace.cli("issue", "export", file)
    assert "add --yes" in other.cli("issue", "import", file).stdout
    assert other.json("issue", "import", file, "--yes")["created"] == 2

    def comparable(client):
        fields = (
            "key",
            "title",
            "body",
            "status",
            "category",
            "priority",
            "parent",
            "blocked_by",
            "due_date",
            "created_at",
        )
        return [
            [*map(issue.get, fields), bool(issue["assignee"]), [label["name"] for label in issue["labels"]]]
            for issue in client.issues.all()
        ]

    assert comparable(other.client) == comparable(workspace.client)
    assert preview(workspace.client, file.read_bytes())["new"] == 0


@pytest.mark.parametrize("role", ["admin", "member"])
def test_json_lines_bring_the_comments_and_only_an_admin_keeps_their_authors(stack, client, create, role):
    key, other = create(), stack.new_workspace().client
    bea, cy = add_member(client, "Bea"), add_member(client, "Cy")
    create("Silent")
    gone, first = (bea.issues.comment(key, body) for body in ("Oops", "Ask @bot"))
    for body, parent in (("Yes", first), ("Orphan", gone), ("Its sibling", gone)):
        cy.post(f"issues/{key}/comments", {"body": body, "parent_id": parent["id"]})
    bea.delete(f"comments/{gone['id']}")
    add_member(other, "Bea")
    other.agents.create({"name": "bot", "runtime": "scripted"})
    importer, file = add_member(other, "Di", role), client.send("GET", "exports/issues", format="jsonl").data
    for _ in range(2):
        job = finish(importer, preview(importer, file))
    assert job["warnings"][-1].endswith(": Cy." if role == "admin" else ": Bea, Cy.")

    comments = other.issues.comments(key)
    assert [(comment["author"]["name"], comment["body"]) for comment in comments] == [
        ("Bea", "Ask @bot") if role == "admin" else ("Di", "Bea wrote:\n\nAsk @bot"),
        *(("Di", f"Cy wrote:\n\n{body}") for body in ("Yes", "Orphan", "Its sibling")),
    ]
    assert [comment["parent_id"] for comment in comments] == [None, comments[0]["id"], None, comments[2]["id"]]
    assert comments[0]["created_at"] == first["created_at"]
    assert other.issues.comments("AIR-2") == other.tasks.all() == []


def test_exports_span_pages_and_keep_formulas_as_text(client):
    finish(client, preview(client, "Title,Status\n" + "".join(f"+{n},{'done' * (n % 2)}\n" for n in range(450))))
    for number in range(205):
        client.issues.comment("AIR-2" if number else "AIR-400", f"=cmd({number})")

    def table(kind, **query):
        return list(
            csv.DictReader(io.StringIO(client.send("GET", f"exports/{kind}", **query).data.decode("utf-8-sig")))
        )

    assert [row["Title"] for row in table("issues", status="done")] == [f"'+{n}" for n in range(1, 450, 2)]
    assert [row["Comment"] for row in table("comments")] == [f"'=cmd({n})" for n in [*range(1, 205), 0]]
    last = client.send("GET", "exports/comments", format="jsonl").data.splitlines()[-1]
    assert json.loads(last) == client.issues.comments("AIR-400")[0]
    issues = map(json.loads, client.send("GET", "exports/issues", format="jsonl").data.splitlines())
    assert {issue["key"]: len(issue["comments"]) for issue in issues if issue["comments"]} == {
        "AIR-2": 204,
        "AIR-400": 1,
    }


@pytest.mark.parametrize("start", ["=", "+", "-", "@", " =", "\t=", "\r\n="])
def test_no_exported_cell_starts_a_formula(client, create, start):
    name = f"{start.strip()}x"
    for kind in ("labels", "projects"):
        client.post(kind, {"name": name})
    client.issues.comment(create(name, body=f"{start}x", labels=[name], project=name), f"{start}x")
    for kind, count in (("issues", 4), ("comments", 1)):
        _, row = csv.reader(io.StringIO(client.send("GET", f"exports/{kind}").data.decode()))
        assert [cell[0] for cell in row if cell.endswith(name)] == ["'"] * count


def test_others_work_on_during_an_import_and_a_cut_one_runs_again(stack, client, create):
    job = preview(client, "Title\n" + "".join(f"Row {number}\n" for number in range(4001)))
    client.post(f"imports/{job['id']}/start")
    assert create("Meanwhile")
    cut = "select pg_terminate_backend(pid) from pg_stat_activity where query like 'insert into issues%import_key%'"
    wait_for(lambda: stack.sql(cut) or client.get(f"imports/{job['id']}")["state"] == "completed")
    assert finish(client, job)["created"] == 4001
    assert client.get("issue-counts") == {"todo": 4002}
