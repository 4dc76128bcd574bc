import json

from tests.support.board import Board, script
from tests.support.stack import create_repo, git, wait_for


def chat_in_remote(workspace, daemons, tmp_path):
    """A bare remote, and a chat that has written a file in it on the first of the machines."""
    client, remote = workspace.client, tmp_path / "remote.git"
    git(tmp_path, "clone", "--quiet", "--bare", create_repo(tmp_path / "source"), remote)
    for daemon in daemons:
        daemon.cli("repo", "add", remote.as_uri())
    agent = Board(workspace).agent(machine=daemons[0].name)
    chat = client.post("chats", {"agent": agent, "body": script("write idea.txt Mine")})
    wait_for(lambda: all(task["saved"] for task in client.tasks.all()))
    client.agents.edit(agent, {"machine": None})
    return remote, chat


def test_an_issue_waits_for_the_machine_with_its_deleted_chats_work(workspace, client, start_daemon, tmp_path):
    first, _ = daemons = start_daemon(client), start_daemon(client)
    remote, chat = chat_in_remote(workspace, daemons, tmp_path)
    first.stop()
    fields = {"title": "Go on", "body": script("write more.txt Ours"), "to": chat["agent"]["name"]}
    key = client.post(f"chats/{chat['id']}/issue", fields)["key"]
    client.delete(f"chats/{chat['id']}")
    first.start()
    [task] = Board(workspace).settle(key)
    assert git(remote, "ls-tree", "--name-only", task["branch"]).split() == ["README.md", "idea.txt", "more.txt"]


def test_deleting_a_chat_takes_back_what_the_first_release_pushed(workspace, client, start_daemon, tmp_path):
    daemon = start_daemon(client)
    remote, chat = chat_in_remote(workspace, [daemon], tmp_path)
    [file], [mirror] = daemon.home.glob("sessions/*/records/*.json"), daemon.home.glob("*/remote-*.git")
    record = json.loads(file.read_text())
    owner = f"{record['base']}:refs/airside/sessions/{chat['id']}/{record['branch']}"
    git(mirror, "push", "--quiet", remote, record["branch"], owner)
    file.write_text(json.dumps(record | {"private": False, "delivered": record["head"]}))
    client.delete(f"chats/{chat['id']}")
    wait_for(lambda: not file.exists())
    assert git(remote, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
