import json

import pytest

from tests.support.requests import code, step, values


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"kind": "entity", "entity": "svc:a"}, ["1", "2"]),
        ({"kind": "entity", "entity": "SVC:A"}, []),
        ({"kind": "attribute", "attribute": "test.command"}, ["1", "3"]),
        ({"kind": "exact", "entity": "svc:a", "attribute": "test.command"}, ["1"]),
        ({"kind": "prefix", "entity": "svc:a"}, ["1", "2", "3"]),
        ({"kind": "prefix", "entity": "svc:", "attribute": "test."}, ["1", "3"]),
        ({"kind": "prefix", "entity": "svc%"}, ["4"]),
        ({"kind": "prefix", "entity": "\U0010ffff"}, ["5"]),
        ({"kind": "prefix", "entity": "\ud7ff"}, []),
        ({"kind": "prefix"}, ["1", "2", "3", "4", "5"]),
    ],
)
def test_queries_are_exact(engine, query, expected):
    slots = [
        ("svc:a", "test.command"),
        ("svc:a", "owner"),
        ("svc:ab", "test.command"),
        ("svc%", "x"),
        ("\U0010ffffz", "x"),
    ]
    for number, (entity, attribute) in enumerate(slots, 1):
        engine.tell(str(number), entity=entity, attribute=attribute)
    assert values(engine.send({"kind": "recall", "query": query})) == expected


def test_the_times_default_as_the_contract_says(engine):
    engine.tell()
    commit, now = "2026-06-01T00:00:00.000Z", engine.wait(60)

    def times(**fields):
        response = engine.recall(**fields)
        return response["validAt"], response["knownAt"]

    assert times() == (now, commit)
    assert times(knownAt="2026-05-01") == ("2026-05-01T00:00:00.000Z",) * 2
    assert times(knownAt="2030-01-01T02:00:00+02:00") == ("2030-01-01T00:00:00.000Z", commit)
    assert times(validAt="0001-01-01") == ("0001-01-01T00:00:00.000Z", commit)
    assert values(engine.recall(knownAt=commit)) == ["make test"]


def test_a_write_is_seen_when_the_clock_has_gone_back(engine):
    engine.tell("20")
    engine.now -= 3_600_000
    engine.tell("22")
    [belief] = engine.recall()["beliefs"]
    assert (belief["current"]["id"], belief["current"]["assertedAt"]) == ("f-0002", "2026-06-01T00:00:00.001Z")


@pytest.mark.parametrize("limit", [1, 7, 500])
def test_pages_hold_still_while_the_store_changes(engine, limit):
    ends = [{"validTo": "2030-01-01"} if n % 3 else {} for n in range(40)]
    engine.write("batch", requests=[step(str(n), entity=f"e{n}", **end) for n, end in enumerate(ends)])
    seen, cursor = [], None
    for turn in range(41):
        page = engine.recall(limit=limit, cursor=cursor)
        seen += values(page)
        engine.tell("changed", entity=f"e{39 - turn}")
        if not (cursor := page.get("nextCursor")):
            break
    assert seen == [str(n) for n in range(40)]


def test_a_page_is_bounded_in_items_and_bytes_but_never_empty(engine):
    engine.write("batch", requests=[step("x" * 100, entity=f"e{n}") for n in range(500)])
    engine.tell()
    assert len(engine.recall()["beliefs"]) == 500
    page = engine.recall(maxBytes=5000)
    assert 4000 < len(json.dumps(page, separators=(",", ":"))) <= 5000
    assert len(engine.recall(maxBytes=1)["beliefs"]) == 1


def test_a_cursor_fits_only_its_own_request_and_store(engine, tmp_path):
    engine.tell(attribute="a")
    engine.tell(attribute="b")
    cursor = engine.recall(limit=1)["nextCursor"]
    assert code(engine.recall("entity", entity="repo:acme/shop", cursor=cursor)) == "invalid-request"
    assert code(engine.recall(cursor=cursor, validAt="2020-01-01")) == "invalid-request"
    assert code(engine.recall(cursor="nonsense")) == "invalid-request"

    restored = type(engine)(tmp_path / "older")
    restored.tell()
    assert code(restored.recall(cursor=cursor)) == "resync"
    restored.wait(60)
    restored.write("batch", requests=[step(entity=f"e{n}") for n in range(5)])
    assert code(restored.recall(cursor=cursor)) == "resync"
    restored.close()
