import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cairn.memory.text.blocks import blocks
from cairn.memory.text.markdown import PASSAGE_BYTES, split, title_of, without_markup
from cairn.memory.text.terms import spaced_terms, terms


@pytest.mark.parametrize(
    ("text", "passages"),
    [
        ("a *memo*\n\nof two paragraphs\n", [("", "a *memo*\n\nof two paragraphs\n")]),
        ("intro\n# A\none\n## B\ntwo\n# C\nthree", [("", "intro"), ("A", "one"), ("A > B", "two"), ("C", "three")]),
        ("A\r\n===\r\none\r\n\r\nB\r\n---\r\ntwo", [("A", "one"), ("A > B", "two")]),
        ("\ufeff# A\none", [("A", "one")]),
        ("# A\n```sh\n# comment\n\nls\n```", [("A", "```sh\n# comment\n\nls\n```")]),
        ("# A\n~~~\n# never closed", [("A", "~~~\n# never closed")]),
        ("# A\n# B\ntwo", [("A", "A"), ("B", "two")]),
        ("---\ntitle: fix: cache: again\n---\n# A\none", [("", "title: fix: cache: again"), ("A", "one")]),
    ],
)
def test_passages_follow_headings_and_fences(text, passages):
    assert split(text) == passages


def test_a_fence_stays_whole_if_it_can_and_is_closed_in_each_piece_if_not():
    short, long = ("```py\n" + "print(1)\n" * lines + "```" for lines in (150, 600))
    assert [passage.text for passage in split(f"Before.\n\n{short}\n\nAfter.")] == ["Before.", short, "After."]
    pieces = [passage.text for passage in split(long)]
    assert (len(pieces) > 1, {(piece[:3], piece[-3:]) for piece in pieces}) == (True, {("```", "```")})


MARKS = ["\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "# ", "### ", "\n# ", "\n```", "\n~~~\n", "\n---\n", "---\nk: "]
MARKS += ["\n===\n", "- ", "> ", "| ", "<div>", "[x]: ", "*", "\u2028", "\x0c", "\xa0", "\ufeff", ". "]
WORDS = st.builds(
    str.__mul__, st.sampled_from(["word ", "é", "缓存。", "🙂", "line\n"]), st.sampled_from([1, 1, 30, 500])
)


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(MARKS) | WORDS | st.just("§"), min_size=1, max_size=25))
def test_no_text_is_lost_and_no_passage_is_long(parts):
    text = "".join(f"w{index}" if part == "§" else part for index, part in enumerate(parts))
    passages = split(text)
    kept = iter("".join(heading + body for heading, body in passages))
    assert [letter for letter in re.findall(r"[\w🙂]", text) if letter not in kept] == []
    assert 0 < max(len(passage.text.encode()) for passage in passages) <= 2 * PASSAGE_BYTES + 10


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**bold**, *slanted*, _two words_ and `code`", "bold, slanted, two words and code"),
        ("[a link](https://a.test) and ![a picture](b.png)", "a link and a picture"),
        ("```py\n**kwargs, `x`\n```\n*after*", "**kwargs, `x`\nafter"),
        ("__init__ of snake_case_name", None),
        ("src/*.py and lib/*.py, a*b*c, 2 * 3 * 4", None),
        (r"List<T> &amp; C:\_x", None),
        ("def f(*args, **kwargs)", None),
        ("handlers[kind](request)", None),
    ],
)
def test_markup_goes_and_code_stays(text, shown):
    assert without_markup(text) == (shown or text)


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# The `cairn` guide\ntext", "The cairn guide"),
        ("---\ntype:\ntitle: 2031-01-02\ntags: no\n---\n\nGuide\n=====\ntext", "Guide"),
        ("# Settings > Network\ntext", "Settings > Network"),
        ("text\n# Later", None),
        ("#!/bin/sh\nls", None),
        ("---\ntitle: only\n---\n", None),
    ],
)
def test_a_title_is_the_heading_that_a_text_begins_with(text, title):
    assert title_of(text) == title


@pytest.mark.parametrize(
    "text", ["~" * 2_000_000 + "`", "`" * 100_000 + "\nx\n", "# a\n" * 500_000, "# a\n" * 9000], ids=len
)
def test_no_note_makes_many_more_passages_or_bytes_than_it_must(text):
    passages = split(text)
    assert len(passages) <= 2 * len(text) // PASSAGE_BYTES
    assert sum(len(passage.text) for passage in passages) <= 1.1 * len(text)


LINES = [
    "",
    "  ",
    "a",
    "b c",
    "# H",
    "## H #",
    "#",
    "#x",
    "  ### H ##  ",
    "# a#",
    "    # H",
    "\t# H",
    "####### x",
    "* x",
]
LINES += ["---", "===", "- - -", "***", "-", "= =", "  --- ", "    ---", "_ _ _"]
LINES += ["```", "```py", "````", "~~~", "~~~ a`b", "``` a`b", "   ```", "      ```", "```~", "~~~`"]


@settings(max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=9))
def test_blocks_are_those_of_commonmark(lines):
    parser = MarkdownIt("commonmark", {"html": False}).disable(["code", "reference", "list", "blockquote"])
    tokens = parser.parse(text := "\n".join(lines))
    expected = [
        (
            "\n".join(lines[slice(*token.map)]).rstrip(),
            token.type == "fence",
            *((int(token.tag[1]), tokens[index + 1].content) if token.type == "heading_open" else (0, "")),
        )
        for index, token in enumerate(tokens)
        if token.map and not token.level and token.type != "hr"
    ]
    assert [(block.text.rstrip(), *block[1:]) for block in blocks(text)] == expected


@given(st.lists(st.sampled_from([*"aAé1 ._-/'’:+#(*\n认Σ", "ing", "v1.2", "\x1b[0m"]), max_size=12).map("".join))
def test_the_quick_way_to_terms_gives_the_same(text):
    assert spaced_terms(text).split() == terms(text)
