"""Edit, delete and react to comments."""

from cyclopts import App

from airside_cli import output, signin
from airside_cli.arguments import text_or_file
from airside_cli.options import Body, File, Flag, Json
from airside_client.transport import segment

command = App(name="comment", help=__doc__)


@command.command
def edit(id: str, text: Body = None, /, *, body_file: File = None, json: Json = False) -> None:
    """Replace the text of a comment of yours. `airside issue comments KEY` shows the ids."""
    comment = signin.connect().patch(f"comments/{segment(id)}", {"body": text_or_file(text, body_file) or ""})
    output.result(comment, json, f"Changed the comment on {comment['issue']}.")


@command.command
def delete(id: str, /, *, json: Json = False) -> None:
    """Delete a comment. Its replies stay."""
    client = signin.connect()
    client.delete(f"comments/{segment(id)}")
    comment = client.get(f"comments/{segment(id)}")
    output.result(comment, json, f"Deleted the comment on {comment['issue']}.")


@command.command
def react(id: str, emoji: str, /, *, remove: Flag = False, json: Json = False) -> None:
    """React to a comment with an emoji.

    Args:
        remove: Take your reaction back.
    """
    client = signin.connect()
    comment = (client.delete if remove else client.put)(f"comments/{segment(id)}/reactions/{segment(emoji)}")
    output.result(comment, json, f"{'Removed' if remove else 'Added'} {emoji}.")
