"""What the desk asks of `search`, `read` and `lessons`: explanations, rendered text and the two times."""

import json

import numpy as np
import pytest

from cairn.contract.times import format_time
from cairn.memory.reads import ids_shown
from cairn.memory.search.ranking import Meaning
from cairn.memory.search.searching import Searching

FIX = "Problem: KeyError: 'cart' in /srv/shop/views.py:12\nFix: create the cart on login"


def marked(hit, field="text"):
    return [hit[field][start:stop] for start, stop in hit["explanation"]["spans"][field]]


def parts(hit):
    return {part["name"]: part for part in hit["explanation"]["parts"]}


def walk(tree):
    for node in tree:
        if isinstance(node, dict):
            yield node
            yield from walk(node["children"])


def words(tree):
    return "".join(node if isinstance(node, str) else words(node["children"]) for node in tree)


def rendered(engine, text, **fields):
    return list(engine.pages({"kind": "read", "id": engine.remember(text), "render": True, **fields}))


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("🎉 We were Deploying the cafe\u0301", "deployed café", ["Deploying", "cafe\u0301"]),
        ("call getUserById in src/net/retry.py", "user retry", ["User", "retry"]),
        ("call get_user_by_id now", "getUserById", ["get_user_by_id"]),
        ("明日は東京タワーに行く", "東京", ["東京"]),
        ("ﬁne ﾃﾞｰﾀ then Ｒｅｄｉｓ", "データ redis", ["ﾃﾞｰﾀ", "Ｒｅｄｉｓ"]),
        ("broken by 3fa9c12d77e0", "3fa9c12", ["3fa9c12d77e0"]),
    ],
)
def test_spans_follow_the_index(engine, text, query, expected):
    engine.remember(text)
    assert marked(engine.search(query, explain=True)["hits"][0]) == expected


def test_parts_add_up_and_explaining_changes_nothing(engine):
    engine.remember("the deploy failed with E4012", thread="t", author="Ana", project="a")
    engine.remember("roll it back", thread="t", project="a")
    doubted = engine.remember("E4012 after a deploy", title="Deploys", confidence=0.4, project="b")
    engine.tell("deploy by hand")
    asked = {"query": "Ana deploy E4012", "project": "a"}
    hits = engine.search(**asked, explain=True)["hits"]
    for hit in hits:
        assert sum(part["points"] for part in parts(hit).values()) == pytest.approx(hit["score"], abs=0.01)
    assert set(parts(hits[0])) == {"keywords", "thread", "neighbours", "author", "identifier"}
    [other] = [hit for hit in hits if hit["id"] == doubted]
    assert set(parts(other)) == {"keywords", "identifier", "project", "standing"}
    assert (parts(other)["project"]["factor"], marked(other, "title")) == (0.6, ["Deploys"])
    plain = [{name: value for name, value in hit.items() if name != "explanation"} for hit in hits]
    assert plain == engine.search(**asked)["hits"]


def test_meaning_and_reranking_are_parts(engine):
    engine.remember_all(["deploy on Fridays", "ship it weekly"])
    db, request = engine.reader, {"kind": "search", "query": "deploy", "explain": True}
    searching = Searching(db, engine.follower, request, engine.now)
    searching.match_words(db)
    searching.rank(db, Meaning(np.array([0.5, 0.4], np.float32), True))
    searching.shortlist(db)
    searching.rerank(np.array([0, 2], np.float32))
    hits = searching.answer(db)["hits"]
    assert [set(parts(hit)) for hit in hits] == [{"keywords", "meaning"}, {"meaning", "rerank"}]
    assert parts(hits[1])["rerank"]["points"] == pytest.approx(1.2)
    for hit in hits:
        assert sum(part["points"] for part in parts(hit).values()) == pytest.approx(hit["score"], abs=0.01)


@pytest.mark.parametrize("kind", ["beliefs", "lineage", "sessions", "pods"])
def test_a_survey_counts_as_showing_its_facts(engine, kind):
    fact = engine.tell()
    assert set(ids_shown(engine.send({"kind": kind, **({"id": fact} if kind == "lineage" else {})}))) == {fact}


def test_only_known_elements_and_safe_links_are_rendered(engine):
    text = (
        "# T\n\n- [x] *done*\n\n<b>raw</b> [a](javascript:alert(1)) [b](/x) [c](https://e.org) ![d](data:image/png;x)"
    )
    [page] = rendered(engine, text)
    nodes = list(walk(page["rendered"]))
    assert [node["href"] for node in nodes if "href" in node] == ["https://e.org"]
    assert [(node["checked"], words([node])) for node in nodes if node["kind"] == "item"] == [(True, "done")]
    assert "<b>raw</b>" in words(page["rendered"])


@pytest.mark.parametrize("text", [">" * 500 + " core", "*a " * 500 + "core" + " a*" * 500, "- " * 300 + "core"])
def test_deep_nesting_is_bounded_and_loses_nothing(engine, text):
    def depth(tree):
        return max((1 + depth(node["children"]) for node in tree if isinstance(node, dict)), default=0)

    [page] = rendered(engine, text)
    assert depth(page["rendered"]) <= 32
    assert "core" in words(page["rendered"])


@pytest.mark.parametrize(
    ("head", "line", "kind"),
    [("```py\n", "# x{}\n", "codeBlock"), ("|a|\n|-|\n", "|x{}|\n", "table"), ("", "- x{}\n", "list")],
)
def test_a_long_block_goes_on_in_the_next_page(engine, head, line, kind):
    text = "Before.\n\n" + head + "".join(map(line.format, range(600))) + line.format("end").strip()
    pages = rendered(engine, text, maxBytes=4000)
    assert "".join(page["note"]["text"] for page in pages) == text
    assert len(pages) > 2
    assert {node["kind"] for page in pages[1:] for node in page["rendered"]} == {kind}
    assert sum(words(page["rendered"]).count("x") for page in pages) == 601
    assert max(len(json.dumps(page, separators=(",", ":"))) for page in pages) <= 4000


def test_a_note_is_read_as_it_stood(engine):
    def moment():
        engine.wait(10)
        time = format_time(engine.now)
        engine.wait(10)
        return time

    def seen(**times):
        content = engine.read(note, **times)
        return content["status"], content["note"]["text"], content["versions"]

    before = moment()
    note, fact = engine.remember("Sundays"), engine.tell()
    first = moment()
    engine.revise(note, text="Mondays")
    second = moment()
    engine.write("forget", noteId=note)
    assert engine.read(note, knownAt=before)["error"]["code"] == "unknown-note"
    assert engine.read(fact, knownAt=before)["error"]["code"] == "unknown-fact"
    assert engine.read(note, knownAt=first, version=2)["error"]["code"] == "unknown-note"
    assert seen(validAt=before) == ("scheduled", "Sundays", 2)
    assert seen(knownAt=first) == ("live", "Sundays", 1)
    assert seen(validAt=first) == ("live", "Sundays", 2)
    assert seen(knownAt=second, version=1) == ("superseded", "Sundays", 2)
    assert seen(validAt=moment()) == seen() == ("forgotten", "Mondays", 2)


@pytest.mark.parametrize("axis", ["validAt", "knownAt"])
@pytest.mark.parametrize("query", [None, "KeyError: 'cart' in /home/me/views.py:80"])
def test_a_lesson_shows_only_when_its_notes_did(engine, axis, query):
    before = format_time(engine.now)
    engine.wait(10)
    engine.remember(FIX)
    engine.wait(10)
    assert engine.lessons(query, **{axis: before}) == []
    assert len(engine.lessons(query, **{axis: format_time(engine.now)})) == 1
