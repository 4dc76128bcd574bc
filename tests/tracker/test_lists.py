"""Filters, orders and counts, and the statuses, labels, projects and views that they use."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

PRIORITIES = ["urgent", "high", "medium", "low", "none"]


def keys(client, **query):
    return [issue["key"] for issue in client.issues.all(**query)]


def test_every_filter_order_and_count_agrees_with_the_issues_themselves(client, create):
    chance = random.Random(5)
    client.post("statuses", {"name": "QA", "category": "In Review"})
    labels = [client.post("labels", {"name": name})["id"] for name in ("bug", "area/api")]
    project = client.post("projects", {"name": "Tower"})["id"]
    for _ in range(40):
        create(
            status=chance.choice(["todo", "qa", "Done"]),
            priority=chance.choice(PRIORITIES).upper(),
            labels=chance.sample(labels, chance.randint(0, 2)),
            project=chance.choice(["tower", None]),
            due_date=chance.choice([None, "2030-01-02", "2029-12-31"]),
            position=chance.choice([0.1, 1 / 3, -7]),
            to=chance.choice(["me", None]),
        )
    for number in chance.sample(range(1, 41), 8):
        client.issues.edit(str(number), {"status": "backlog"})
    client.issues.delete("AIR-7")
    issues = client.issues.all()
    me = issues[0]["creator"]["id"]
    facets = {
        "status": (lambda i: [i["status"]], ["todo", "QA", "done", "backlog"]),
        "priority": (lambda i: [i["priority"]], PRIORITIES),
        "label": (lambda i: [label["id"] for label in i["labels"]] or ["none"], [*labels, "none"]),
        "project": (lambda i: [i["project"]["id"] if i["project"] else "none"], [project, "none"]),
        "assignee": (lambda i: [i["assignee"]["id"] if i["assignee"] else "none"], [me, "none"]),
    }
    orders = {
        "created": issues,
        "manual": sorted(issues, key=lambda i: i["position"]),
        "priority": sorted(issues, key=lambda i: PRIORITIES.index(i["priority"])),
        "due": sorted(issues, key=lambda i: i["due_date"] or "9"),
        "updated": sorted(issues, key=lambda i: i["updated_at"], reverse=True),
    }
    for _ in range(60):
        used = chance.sample(list(facets), chance.randint(0, 2))
        wanted = {name: chance.sample(facets[name][1], chance.randint(1, 2)) for name in used}
        order, facet = chance.choice(list(orders)), chance.choice(list(facets))
        matching = [i for i in orders[order] if all(set(facets[name][0](i)) & set(wanted[name]) for name in used)]
        assert keys(client, order=order, limit=7, **wanted) == [i["key"] for i in matching], (order, wanted)
        counts = Counter(value for i in matching for value in facets[facet][0](i))
        assert client.get("issue-counts", group_by=facet, **wanted) == counts, (facet, wanted)


def test_filters_take_names_in_any_case_and_refuse_unknown_ones(client, create, refused):
    client.post("labels", {"name": "Bug"})
    wanted = create(labels=["bug"], priority="High", status="In Progress", to="me")
    create()
    assert keys(client, label="BUG", priority="HIGH", status="in-progress", assignee="me") == [wanted]
    assert refused(keys, client, label="bgu").code == "label_not_found"
    assert refused(keys, client, status="doing").code == "unknown_status"
    assert refused(keys, client, cursor="nonsense").status == 422


def test_status_counts_stay_exact_under_concurrent_writes(client, create):
    def work(number):
        client.issues.edit(create(), {"status": ["done", "blocked"][number % 2]})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(40)))
    assert client.get("issue-counts") == {"done": 20, "blocked": 20}


def test_new_issues_go_on_top_and_can_be_moved(client, create):
    first, second, third = create(), create(), create()
    assert keys(client, order="manual") == [third, second, first]
    client.issues.edit(first, {"before": second})
    assert keys(client, order="manual") == [third, first, second]
    client.issues.edit(second, {"before": third})
    assert keys(client, order="manual") == [second, third, first]
    create(status="done")
    tied = client.issues.edit(create(), {"position": client.issues.get(third)["position"]})["key"]
    assert keys(client, order="manual", status="todo", limit=1) == [second, tied, third, first]


def test_a_custom_status_is_renamed_and_deleted_with_its_issues_kept(client, create, refused):
    client.post("statuses", {"name": "QA", "category": "in_review"})
    assert [status["name"] for status in client.all("statuses", limit=2)][3:6] == ["in_review", "QA", "blocked"]
    assert refused(client.post, "statuses", {"name": "In Review", "category": "todo"}).code == "name_taken"
    assert refused(client.post, "statuses", {"name": " ", "category": "todo"}).detail.startswith("A name is one line")
    key = create(status="qa")
    client.patch("statuses/qa", {"name": "Testing"})
    assert client.get("issue-counts") == {"Testing": 1}
    client.delete("statuses/testing")
    assert client.issues.get(key)["status"] == "in_review"
    assert refused(client.delete, "statuses/todo").code == "built_in_status"


def test_deleting_a_label_or_a_project_keeps_its_issues(client, create):
    client.post("labels", {"name": "area/api", "color": "#AA00BB"})
    assert client.post("projects", {"name": "Tower", "lead": "me", "notes": "Be brief."})["lead"]["type"] == "member"
    key = create(labels=["area/api"], project="tower")
    client.patch("labels/area%2Fapi", {"name": "api"})
    assert [(label["name"], label["color"]) for label in client.issues.get(key)["labels"]] == [("api", "#aa00bb")]
    assert client.patch("projects/tower", {"lead": None})["notes"] == "Be brief."
    client.delete("labels/api")
    client.delete("projects/tower")
    assert keys(client, label="none", project="none") == [key]


def test_another_workspaces_ids_find_nothing(stack, client, create, refused):
    other = stack.new_workspace().client
    label, project = other.post("labels", {"name": "x"})["id"], other.post("projects", {"name": "x"})["id"]
    issue = other.issues.create({"title": "Theirs", "labels": [label]})["id"]
    for fields in ({"labels": [label]}, {"project": project}, {"parent": issue}, {"blocked_by": [issue]}):
        assert refused(create, **fields).status == 404
    assert keys(client, label=label) == []
