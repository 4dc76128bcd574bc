"""Finding @mentions in Markdown. Those inside code or quotes do not count.

A full Markdown parser takes many seconds over a hostile comment. This reads only the blocks that matter, in one pass.
"""

import asyncio
import functools
import itertools
import re
from collections.abc import Iterable, Iterator

from airside_store import queries
from airside_store.database import Caller, Row

sql = queries.load(__file__)

_LONG_CHARACTERS = 10_000
_DEEPEST_LIST = 20
_BLOCK = re.compile(
    r"(?P<fence>`{3,}+(?![^`]*`)|~{3,})|(?P<quote>>)|(?P<heading>#{1,6}(?: |$))"
    r"|(?P<item>(?:[-+*]|\d{1,9}[.)])(?: {1,4}(?! )| |$))"
)
_BACKTICKS = re.compile(r"(\\?`+)")


def _paragraphs(markdown: str) -> Iterator[list[str]]:
    """The lines of each paragraph and heading that is neither code nor quoted."""
    margins = [0]  # where the content of each open list item starts
    paragraph: list[str] = []
    fence, quoting = "", False
    for line in markdown.replace("\r\n", "\n").expandtabs(4).split("\n"):
        text = line.lstrip(" ")
        indent = len(line) - len(text)
        block = _BLOCK.match(text) if indent < margins[-1] + 4 else None
        if text and not block and (paragraph or quoting):
            if paragraph:
                paragraph.append(text)
            continue
        if paragraph:
            yield paragraph
        paragraph, quoting = [], False
        if not text:
            continue
        while indent < margins[-1]:
            margins.pop()
            fence = ""
        if indent >= margins[-1] + 4:
            continue
        if fence:
            fence = "" if text.startswith(fence) and not text.rstrip(" ").strip(fence[0]) else fence
            continue
        while block and block.lastgroup == "item" and len(margins) <= _DEEPEST_LIST:
            indent, text = indent + block.end(), text[block.end() :]
            margins.append(indent)
            block = _BLOCK.match(text)
        if block is None or block.lastgroup == "item":
            paragraph = [text] if text[:1].strip() else []
        elif block.lastgroup == "fence":
            fence = block[0]
        elif block.lastgroup == "quote":
            quoting = bool(text.strip("> "))
        else:
            yield [text]
    yield paragraph


def _outside_code_spans(text: str) -> Iterator[str]:
    pieces = _BACKTICKS.split(text)
    runs = [run.lstrip("\\") for run in pieces[1::2]]
    last_of = {run: index for index, run in enumerate(runs)}
    opener = None
    yield pieces[0]
    for index, run in enumerate(runs):
        if opener is None:
            unescaped = run[pieces[2 * index + 1].startswith("\\") :]
            opener = unescaped if last_of.get(unescaped, 0) > index else None
        elif run == opener:
            opener = None
        if opener is None:
            yield pieces[2 * index + 2]


def _any_of(names: list[str]) -> str:
    """A pattern shaped as a tree of the sorted names, so that a match costs the same however many there are."""
    groups = itertools.groupby(filter(None, names), key=lambda name: name[0])
    branches = [re.escape(first) + _any_of([name[1:] for name in group]) for first, group in groups]
    return f"(?:{'|'.join(branches)}){'?' if '' in names else ''}" if branches else ""


@functools.lru_cache(64)
def _pattern(names: frozenset[str]) -> re.Pattern[str]:
    return re.compile(rf"@(?<![a-z0-9_./\\]@)({_any_of(sorted(names))})(?![a-z0-9_]|[-/.][a-z0-9])")


def mentioned(markdown: str, names: Iterable[str]) -> set[str]:
    """The names, in lower case, that the text mentions. The longest name wins; Chinese needs no space around it."""
    known, markdown = frozenset(name.lower() for name in names), markdown.lower()
    if not known or not _pattern(known).search(markdown):
        return set()
    paragraphs = (text for lines in _paragraphs(markdown) if "@" in (text := "\n".join(lines)))
    prose = "\n".join("\n".join(_outside_code_spans(text)) if "`" in text else text for text in paragraphs)
    return set(_pattern(known).findall(prose))


async def actors_in(caller: Caller, markdown: str, *, but_not_in: str = "") -> list[Row]:
    """The members and agents that a text mentions. After an edit, only those that its earlier form did not."""
    if "@" not in markdown:
        return []
    everyone: list[Row] = await sql.mentionable(caller)
    names = [actor["name"] for actor in everyone]

    def find() -> set[str]:
        return mentioned(markdown, names) - mentioned(but_not_in, names)

    found = await asyncio.to_thread(find) if len(markdown) + len(but_not_in) > _LONG_CHARACTERS else find()
    return [actor for actor in everyone if actor["name"].lower() in found]
