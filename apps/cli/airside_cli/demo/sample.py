"""Fills a new workspace with a made-up team, its issues, and scripted agents at work."""

import itertools
import os
import random
import subprocess
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airside_client import Client

_TEAM = tomllib.loads(Path(__file__).with_name("team.toml").read_text(encoding="utf-8"))
_STORIES = tomllib.loads(Path(__file__).with_name("stories.toml").read_text(encoding="utf-8"))


def create_repository(folder: Path) -> None:
    for name, text in _STORIES["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    # The member's own hooks and signing keys have no business here.
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    git = ["git", "-c", "user.name=Airside demo", "-c", "user.email=demo@example.com"]
    for arguments in (["init", "--initial-branch=main"], ["add", "--all"], ["commit", "--message=Start"]):
        subprocess.run([*git, *arguments], cwd=folder, env=env, check=True, capture_output=True)


def fill(owner: Client) -> str:
    """Gives the key of the issue whose story the terminal tells."""
    for agent in owner.agents.all():  # a real CLI would spend real money on made-up issues
        owner.agents.edit(agent["id"], {"archived": True})
    owner.patch(f"/workspaces/{owner.workspace}", {"name": "Parcel demo"})
    team = _gather_team(owner)
    for name, color in _TEAM["labels"].items():
        owner.post("labels", {"name": name, "color": color})
    for (name, notes), lead in zip(_TEAM["projects"].items(), team, strict=False):
        owner.post("projects", {"name": name, "notes": notes, "lead": lead, "repos": ["parcel"]})
    owner.post("views", {"name": "Urgent and high", "query": "layout=list&priority=urgent&priority=high"})
    owner.post("views", {"name": "By agent", "query": "group=delegate&status=in_progress&status=in_review"})
    _file_issues(team)

    guide = _STORIES["guide"]
    _create_agent(owner, guide)
    owner.post("chats", {"agent": guide["agent"], "body": guide["question"]})
    return [_begin(story, team) for story in reversed(_STORIES["stories"])][-1]


def _gather_team(owner: Client) -> dict[str, Client]:
    first, *others = _TEAM["members"]
    owner.patch("/me", {"name": first})
    team = {first: owner}
    for name in others:
        invitation = owner.post("invitations", {})["url"].partition("#")[2]
        acceptance = {"invitation": invitation, "name": name, "token_name": "demo"}
        team[name] = Client(owner.url, Client(owner.url, "").post("/invitations/accept", acceptance)["token"])
    return team


def _file_issues(team: dict[str, Client]) -> None:
    chance, (owner, *colleagues) = random.Random(7), team
    routine = [
        (chance.choice(["done", "done", "done", "backlog"]), title.format(part), label, project)
        for project, parts in _TEAM["routine"]["parts"].items()
        for part, (title, label) in itertools.product(parts, _TEAM["routine"]["work"])
    ]
    chance.shuffle(routine)
    current = [(status, *issue) for status, issues in _TEAM["issues"].items() for issue in reversed(issues)]
    for index, (status, title, label, project) in enumerate(routine + current):
        priority = chance.choice(["high", "medium", "medium", "low", "none"])
        fields = {"title": title, "status": status, "priority": priority, "labels": [label], "project": project}
        author = assignee = chance.choice(list(team))
        if index >= len(routine):
            author = chance.choice(colleagues)
            assignee = author if status == "in_review" else chance.choice([owner, *team])
            if chance.random() < 0.25:
                fields["due_date"] = (datetime.now(UTC) + timedelta(days=chance.randint(2, 12))).date().isoformat()
        team[author].post("issues", fields if status == "backlog" else fields | {"to": assignee})


def _create_agent(owner: Client, story: dict[str, Any]) -> None:
    script = story["script"] * story.get("repeat", 1)
    fields = {"name": story["agent"], "runtime": "scripted", "approval": story.get("approval", "auto")}
    owner.post("agents", fields | {"env": {"AIRSIDE_SCRIPT": script}})


def _begin(story: dict[str, Any], team: dict[str, Client]) -> str:
    owner, reporter, *others = team.values()
    _create_agent(owner, story)
    fields = {name: story[name] for name in ("title", "body", "priority", "labels", "project")}
    key: str = reporter.post("issues", fields)["key"]
    thread = None
    for colleague, body in zip(others, story.get("comments", []), strict=False):
        comment = colleague.issues.comment(key, body, thread)
        thread = thread or comment["id"]
    if thread:
        reporter.put(f"comments/{thread}/reactions/%F0%9F%91%8D")
    owner.issues.assign(key, to=story["agent"])
    owner.tasks.approve(owner.tasks.all(issue=key)[0]["id"])  # colleagues wrote it, and the machine is private
    return key
