"""Talk to an agent in private."""

import sys

from airside_cli import following, output, signin
from airside_cli.arguments import given
from airside_cli.options import Body, Flag, Json
from airside_client import Problem


def command(
    agent: str,
    text: Body = None,
    /,
    *,
    new: Flag = False,
    repo: list[str] | None = None,
    to_issue: Flag = False,
    json: Json = False,
) -> int:
    """Continue your latest chat with an agent. With no text, read messages from standard input, one a line.

    Args:
        new: Start a new chat.
        repo: Start a new chat in this repository. By default, the workspace's only one.
        to_issue: Turn the chat into an issue, which the whole workspace can read.
    """
    client = signin.connect()
    agent_id = client.agents.get(agent)["id"]
    chat = None if new or repo else next(client.each("chats", agent=agent_id, limit=1), None)
    if to_issue:
        if chat is None:
            raise Problem("chat_not_found", f"You have no chat with {agent} yet.")
        issue = client.post(f"chats/{chat['id']}/issue", given(title=text))
        output.result(issue, json, f"Created {issue['key']}: {issue['title']}")
        return 0
    if text is None and sys.stdin.isatty():
        output.note(f"Write to {agent}. Ctrl-D ends the chat, and `airside chat {agent}` resumes it.")
    status = 0
    for message in filter(str.strip, sys.stdin) if text is None else [text]:
        if chat:
            chat = client.sessions.say(chat["id"], message)
        else:
            chat = client.post("chats", given(agent=agent_id, body=message, repos=repo))
        assert chat["task"]
        status = following.exit_status(following.show_to_the_end(client, chat["task"], quiet=json))
    if json:
        output.as_json(chat and client.sessions.get(chat["id"]))
    return status
