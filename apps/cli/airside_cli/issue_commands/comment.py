"""Comment on an issue."""

import re
from pathlib import Path
from typing import Any

from airside_cli import output, signin, transfers
from airside_cli.arguments import text_or_file
from airside_cli.options import Body, File, Json

_WHEN = {"on_start": "when it starts", "mid_turn": "as it works", "after_turn": "when its turn ends"}


def command(
    key: str,
    text: Body = None,
    /,
    *,
    body_file: File = None,
    reply_to: str | None = None,
    attach: list[Path] | None = None,
    json: Json = False,
) -> None:
    """Comment on an issue. Its delegate, or any agent that you @mention, hears it.

    Args:
        reply_to: The id of a comment whose thread this joins.
        attach: A file to attach, which the comment links to. May be repeated.
    """
    client, body = signin.connect(), text_or_file(text, body_file) or ""
    with transfers.attached(client, attach, key) as attachments:
        posted = client.issues.comment(key, "\n\n".join(filter(None, [body, *map(_link, attachments)])), reply_to)
    heard = [f"{prompt['agent']['name']} will see it {_WHEN[prompt['arrives']]}." for prompt in posted["prompts"]]
    output.result(posted, json, " ".join([f"Commented on {posted['issue']}.", *heard, *posted["refusals"]]))


def _link(attachment: Any) -> str:
    name = re.sub(r"[\[\]\\`*_<>&~@]", r"\\\g<0>", attachment["name"])
    is_picture = attachment["content_type"] in ("image/png", "image/jpeg", "image/gif", "image/webp")
    return f"{'!' if is_picture else ''}[{name}]({attachment['url']})"
