"""Finding @mentions in Markdown. Those inside code or quotes do not count."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt

from airside_store import queries
from airside_store.database import Caller, Row

sql = queries.load(__file__)

_MARKDOWN = MarkdownIt("commonmark", {"html": False})


def _prose(markdown: str) -> Iterable[str]:
    quote_depth = 0
    for block in _MARKDOWN.parse(markdown):
        quote_depth += {"blockquote_open": 1, "blockquote_close": -1}.get(block.type, 0)
        if block.type == "inline" and not quote_depth:
            yield from (token.content for token in block.children or [] if token.type == "text")


def mentioned(markdown: str, names: Iterable[str]) -> set[str]:
    """The names, in lower case, that the text mentions. The longest name wins; Chinese needs no space around it."""
    choices = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    pattern = re.compile(rf"(?<![A-Za-z0-9_./])@({choices})(?![A-Za-z0-9_]|[-/.][A-Za-z0-9])", re.IGNORECASE)
    if not choices or not pattern.search(markdown):
        return set()
    return {match[1].lower() for text in _prose(markdown) for match in pattern.finditer(text)}


async def actors_in(caller: Caller, markdown: str, *, but_not_in: str = "") -> list[Row]:
    """The members and agents that a text mentions. After an edit, only those that its earlier form did not."""
    if "@" not in markdown:
        return []
    everyone: list[Row] = await sql.mentionable(caller)
    names = [actor["name"] for actor in everyone]
    found = mentioned(markdown, names) - mentioned(but_not_in, names)
    return [actor for actor in everyone if actor["name"].lower() in found]
