"""The mention scanner, against a full Markdown parser and against hostile text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from airside_store.comments.mentions import mentioned

NAMES = ["bot", "bot two", "Ada", "小明", "c++"]
MIB = 1024 * 1024


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@BOT, @ada: go", {"bot", "ada"}),
        ("@bot two please", {"bot two"}),
        ("@bot twofold", {"bot"}),
        ("请@小明看一下", {"小明"}),
        ("(@c++)", {"c++"}),
        ("me@bot.example https://x.example/@bot @bots @bot-2 @bot/pkg \\@bot", set()),
        ("`@bot` ``a ` @bot`` @ada", {"ada"}),
        ("it`s @bot", {"bot"}),
        ("> @bot\nlazy @bot\n\n@ada", {"ada"}),
        ("```\r\n@bot\r\n```\r\n@ada", {"ada"}),
        ("````\n```\n@bot", set()),
        ("\t@bot\n\n1. step\n\n    @ada", {"ada"}),
    ],
)
def test_who_is_mentioned(text, expected):
    assert mentioned(text, NAMES) == expected


def by_full_parser(markdown):
    depth, prose = 0, []
    for block in MarkdownIt("commonmark", {"html": False}).parse(markdown):
        depth += {"blockquote_open": 1, "blockquote_close": -1}.get(block.type, 0)
        prose += [token.content for token in block.children or [] if token.type == "text" and not depth]
    return set(re.findall(r"@(n\d+)", " ".join(prose)))


words = st.lists(st.sampled_from(["word", "@", "@", "`", "``", "\\`"]), max_size=4).map(
    lambda more: " ".join(["a", *more])
)
paragraphs = st.lists(words, min_size=1, max_size=3).map("\n".join)


def nested(first, rest):
    return lambda text: first + text.replace("\n", f"\n{rest}")


leaves = st.one_of(
    paragraphs,
    words.map("## {}".format),
    st.builds("{0}py\n{1}\n\n> {1}\n{0}".format, st.sampled_from(["```", "~~~~"]), paragraphs),
    paragraphs.map(nested("a\n\n    ", "    ")),
    paragraphs.map("> {}\n".format),
)
documents = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=4).map("\n\n".join),
        st.builds("{}\n{}".format, paragraphs, inner),
        inner.map(nested("- ", "  ")),
        inner.map(nested("1. ", "   ")),
        inner.map(nested("> ", "> ")),
    ),
    max_leaves=8,
)


@given(documents)
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
def test_it_agrees_with_a_full_parser(document):
    first, *pieces = document.split("@")
    text = first + "".join(f"@n{number}{piece}" for number, piece in enumerate(pieces))
    assert mentioned(text, [f"n{number}" for number in range(len(pieces))]) == by_full_parser(text)


@given(st.text("@bot`>~-1.# \t\r\n\\小明", max_size=60))
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
def test_any_text_gives_known_names_and_none_once_quoted(text):
    assert mentioned(text, NAMES) <= {name.lower() for name in NAMES}
    assert mentioned("> " + text.replace("\n", "\n> "), NAMES) == set()


@pytest.mark.parametrize("unit", ["@", "@bo", "`", "` ", "> ", "- ", "[", "*a ", " ", "\\", "a\n", "- @\n", "@`\n\n"])
def test_a_megabyte_of_hostile_text_is_read_to_its_end(unit):
    """Work that grew with the square of the length would take hours."""
    crowd = [f"member {number}" for number in range(2000)]
    assert mentioned(f"{unit * (MIB // len(unit))} `a`\n\n@bot", [*NAMES, *crowd]) == {"bot"}
