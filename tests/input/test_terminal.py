"""Whatever an agent writes, no command hands it to the member's terminal as a control sequence."""

import contextlib
import json
import os
import pty
import re

from tests.support.board import script
from tests.support.stack import wait_for

# Clear the screen, set the clipboard, the same by one-byte controls, overwrite the line, and reverse it.
SPOILED = "spoilt\x1b[2J\x1b]52;c;eA==\x07\x9b2J\x08\u202e"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
OWN_COLOURS = re.compile(r"\x1b\[\d+m")


def at_a_terminal(board, *arguments):
    screen, device = pty.openpty()
    with board.workspace.spawn(*arguments, stdout=device, stderr=device), os.fdopen(screen, "rb", 0) as output:
        os.close(device)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error
            while chunk := output.read(65536):
                shown += chunk
    return OWN_COLOURS.sub("", shown.decode().replace("\r\n", "\n"))


def test_no_command_shows_an_agents_control_characters(board, make_repo):
    board.daemon.cli("repo", "add", make_repo())
    client, agent = board.client, board.agent(name="writer")
    key = board.issue(
        f"think {SPOILED}", f"plan [x] {SPOILED}", f"shell echo '{SPOILED}' | tee '{SPOILED}.txt'",
        f"raw {SPOILED.encode()}",
        f"tool create_issue {json.dumps({'title': SPOILED, 'body': SPOILED})}", f"say {SPOILED}", to=agent,
    )  # fmt: skip
    [task] = board.settle(key)
    [failed] = board.settle(board.issue(f"fail {SPOILED}", to=agent))
    asking = board.issue(f"ask {SPOILED} | {SPOILED} | no", to=agent)
    session = wait_for(lambda: (found := board.session(asking))["state"] == "awaiting_input" and found)
    attachment = client.send("POST", "attachments", SPOILED.encode(), name="a.txt", issue=key).json()

    showing = [
        ("issue", "list"), ("issue", "show", "AIR-2"), ("issue", "show", "AIR-2", "--json"), ("issue", "comments", key),
        ("issue", "search", "spoilt"), ("issue", "diff", key), ("issue", "diff", key, "--stat"),
        ("task", "logs", task["id"]), ("task", "logs", task["id"], "--raw"), ("task", "logs", task["id"], "--given"),
        ("task", "show", failed["id"]), ("task", "wait", failed["id"]),
        ("session", "show", task["session_id"]), ("session", "show", session["id"]), ("needs",), ("inbox", "list"),
        ("chat", agent, script(f"say {SPOILED}")),
    ]  # fmt: skip
    for command in showing:
        shown = at_a_terminal(board, *command)
        assert "spoilt" in shown and not CONTROL.search(shown), (command, shown)
    for command in [("issue", "export"), ("attachment", "save", attachment["id"], "-")]:
        assert at_a_terminal(board, *command).startswith("A terminal might act on what is in it")

    call = {"name": "read_issue", "arguments": {"issue": "AIR-2"}}
    answer = board.cli("mcp", input=json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}))
    assert "spoilt" in answer.stdout and not CONTROL.search(answer.stdout)
    client.agents.edit(agent, {"instructions": f"{SPOILED}\n{SPOILED}"})
    assert not CONTROL.search(at_a_terminal(board, "export"))
