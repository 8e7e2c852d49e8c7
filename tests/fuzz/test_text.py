"""Queries, and the text of notes."""

import re
from contextlib import closing
from datetime import date

import pytest
from hypothesis import strategies as st

from cairn.contract.times import FOREVER, format_time
from cairn.memory.search.catalog import Names
from cairn.memory.search.query import understand
from cairn.memory.text import dates
from cairn.memory.text.errors import errors_in
from cairn.memory.text.markdown import PASSAGE_BYTES, split, title_of, without_markup
from cairn.memory.text.terms import spaced_terms, terms
from tests.fuzz.drawing import fuzzed, texts
from tests.support.engine import Engine

WORDS = [*" _-./\\:@'’+#(\"*", "getUser", "v1.2.3", "Ana", "ana", "'s", "l'", "the", "ed", "deadbeef1", "\x1b[0m"]
DAYS = ["2026-02-", "31", "00", "1999", " March ", "in ", " years ago", "999", "last ", "friday", "年", "月", "today"]
MARKUP = [
    *"\n\n *_`[]()!<>\\",
    "\n\n",
    "# ",
    "\n===\n",
    "\n---\n",
    "```",
    "~~~",
    "a: b",
    "word",
    "认" * 400,
    "a b. " * 150,
]
LOG = [*'\n\n `"/', "KeyError", ": ", "error", "a.py:3: ", "sh: ", "x: not found", "cannot ", "bind", "ENOENT", "404"]
QUERIES = texts(WORDS + DAYS)
TIMES = st.sampled_from([0, 1_780_000_000_000, FOREVER - 1, -62_135_596_800_000])
SPELLINGS = [
    "{0:%Y-%m-%d}",
    "{0:%Y/%m/%d}",
    "{0.day}.{0.month}.{0.year}",
    "{0.day} {0:%B %Y}",
    "{0:%b} {0.day}, {0.year}",
]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with closing(Engine(tmp_path_factory.mktemp("library") / "store")) as engine:
        engine.remember_all(["getUser fails in v1.2.3", "Ana's 认 notes", "KeyError: 'a'. Fixed by ed."], author="Ana")
        engine.tell()
        yield engine


@fuzzed(QUERIES, TIMES, st.sampled_from(["search", "lessons"]))
def test_any_query_at_any_time_is_answered(library, query, at, kind):
    answer = library.send({"kind": kind, "query": query, "validAt": format_time(at)})
    assert answer["kind"] == ("found" if kind == "search" else "lessons")


@fuzzed(QUERIES, TIMES)
def test_a_query_asks_for_what_the_same_text_is_indexed_by(text, at):
    (names := Names()).author("Ana")
    query = understand(text, names, at)
    assert set(query.weights) <= set(terms(text))
    assert bool(query.weights) == bool(terms(text))
    assert all(weight > 0 for weight in query.weights.values())
    assert all(start < stop for start, stop in query.periods)


@fuzzed(texts(WORDS))
def test_terms(text):
    assert spaced_terms(text).split() == terms(text)


@fuzzed(st.dates(date(1900, 1, 1), date(2099, 12, 31)), st.sampled_from(SPELLINGS), texts(WORDS), texts(WORDS))
def test_a_date_is_read_in_any_company(day, spelling, before, after):
    assert (day, 1) in dates.periods(f"{before} on {spelling.format(day)} or {after}", date(2026, 6, 1))


def letters(text):
    return re.findall(r"[^\W_]", text)


@fuzzed(texts(MARKUP, 20))
def test_passages_lose_no_letter_and_can_be_shown(text):
    passages = split(text)
    kept = iter("".join(heading + body for heading, body in passages))
    assert [letter for letter in letters(text) if letter not in kept] == []
    assert max(len(passage.text.encode()) for passage in passages) <= 2 * PASSAGE_BYTES + 40
    for shown in (without_markup(text), title_of(text) or ""):
        written = iter(text)
        assert [letter for letter in letters(shown) if letter not in written] == []


@fuzzed(texts(LOG), texts(LOG))
def test_an_error_is_found_in_any_log_however_it_was_printed(before, after):
    log = f"{before}\n\nValueError: no such colour\n{after}".replace("\r", "")
    found = errors_in(log)
    assert "valueerror no such colour" in [error.signature for error in found]
    assert errors_in("\x1b[31m" + log.replace("\n", "\x1b[0m\r\n")) == found
