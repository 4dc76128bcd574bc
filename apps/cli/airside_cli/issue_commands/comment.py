"""Comment on an issue."""

from airside_cli import output, signin
from airside_cli.arguments import text_or_file
from airside_cli.options import Body, File, Json

_WHEN = {"on_start": "when it starts", "mid_turn": "as it works", "after_turn": "when its turn ends"}


def command(
    key: str, text: Body = None, /, *, body_file: File = None, reply_to: str | None = None, json: Json = False
) -> None:
    """Comment on an issue. Its delegate, or any agent that you @mention, hears it.

    Args:
        reply_to: The id of a comment whose thread this joins.
    """
    posted = signin.connect().issues.comment(key, text_or_file(text, body_file) or "", reply_to)
    heard = [f"{prompt['agent']['name']} will see it {_WHEN[prompt['arrives']]}." for prompt in posted["prompts"]]
    output.result(posted, json, " ".join([f"Commented on {posted['issue']}.", *heard, *posted["refusals"]]))
