"""Looks for markers in all that a member, a disk or a remote holds."""

import json
import os
import re
import subprocess
from pathlib import Path

import httpx

_LISTS = {"issues": "key", "sessions": "id", "tasks": "id", "agents": "name", "repos": "name", "machines": "name"}


def on_disk(root, markers):
    """The files under a folder that hold a marker."""
    assert root.is_dir()
    files = (Path(parent, name) for parent, _, names in os.walk(root) for name in names)
    found = []
    for path in files:
        try:
            content = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
        except OSError:  # the daemon has just removed it, or it is an overlay's work folder
            continue
        if any(marker.encode() in content for marker in markers):
            found.append(path.relative_to(root))
    return found


def in_git(repository):
    """Every ref and every object, reachable or not."""
    commands = (["for-each-ref"], ["cat-file", "--batch-all-objects", "--batch"])
    outputs = [subprocess.run(["git", *each], cwd=repository, capture_output=True, check=True) for each in commands]
    return "".join(output.stdout.decode(errors="replace") for output in outputs)


def readable_by(client, known_ids=(), queries=()):
    """Each GET route's answers to this client, by URL, for all that it can list and for ids that it has guessed."""
    with httpx.Client(base_url=client.url, headers={"Authorization": f"Bearer {client.token}"}, timeout=60) as http:
        paths = [path for path, methods in http.get("/api/v1/openapi.json").json()["paths"].items() if "get" in methods]
        names = {topic: [row[field] for row in client.all(topic)] for topic, field in _LISTS.items()}
        names["attachments"] = [row["id"] for key in names["issues"] for row in client.all(f"issues/{key}/attachments")]
        answers = {}
        for path in (path.replace("{slug}", client.workspace) for path in paths if "{slug}" in path):
            topic = path.split("/")[5:6]
            fillings = {*names.get("".join(topic), ()), *known_ids} if "{" in path else {""}
            for url in {re.sub(r"{\w+}", filling, path) for filling in fillings}:
                for query in queries if topic == ["search"] else [None]:
                    with http.stream("GET", url, params={"q": query} if query else {}) as response:
                        if response.is_success and "event-stream" not in response.headers.get("content-type", ""):
                            answers[f"{url} {query}"] = response.read().decode(errors="replace")
    return answers


def holding(answers, markers):
    return {url: marker for url, text in answers.items() for marker in markers if json.dumps(marker)[1:-1] in text}
