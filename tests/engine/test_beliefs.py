import tracemalloc
from contextlib import closing

import pytest

from tests.support.engine import Engine
from tests.support.requests import code, inferred, step, told

TTL = {"kind": "ttl", "staleAfterSeconds": 60}


def listed(engine, **fields):
    return [belief["current"]["id"] for belief in engine.send({"kind": "beliefs", **fields})["beliefs"]]


def test_filters_agree_with_recall_at_every_moment(engine):
    aging = engine.tell(attribute="aging", validity=TTL)
    replaced = engine.tell(attribute="replaced")
    cited = engine.tell(attribute="cited", evidence=[{"path": "Makefile"}])
    expiring = engine.tell(attribute="expiring", validity={"kind": "expires", "at": "2026-06-01T00:03:00Z"})
    note = engine.remember("The port is 80.")
    for premise in (aging, replaced, cited, expiring, note):
        above = engine.tell(attribute=f"on-{premise}", provenance=inferred(premise))
        engine.tell(attribute=f"on-{above}", provenance=inferred(above))
    moments = [engine.wait(1), engine.wait(70)]
    for change in (
        lambda: engine.write("confirm", factId=aging, provenance=told(), reviewed=True, session="s-2"),
        lambda: engine.tell(attribute="replaced"),
        lambda: engine.tell("other", attribute="replaced"),
        lambda: engine.tell("other", "dispute", attribute="cited"),
        lambda: engine.write("record", verdicts=[{"factId": cited, "index": 0, "status": "missing"}]),
        lambda: engine.write("forget", noteId=note),
        lambda: engine.write("undo", session="s-2"),
    ):
        before = engine.position
        change()
        assert engine.position > before
        moments.append(engine.wait(20))
    tests = [("freshness", each, lambda b: b["freshness"]) for each in ("fresh", "stale", "expired")]
    tests += [("disputed", True, lambda b: bool(b["disputedBy"]))]
    tests += [("trust", "human-reviewed", lambda b: b["assurance"]["trust"])]
    for times in ({"validAt": valid, "knownAt": known} for valid in moments for known in moments):
        recalled = engine.recall(**times)["beliefs"][::-1]
        assert engine.send({"kind": "beliefs", **times})["beliefs"] == recalled
        for name, value, of in tests:
            expected = [belief["current"]["id"] for belief in recalled if of(belief) == value]
            assert listed(engine, filter={name: value}, **times) == expected, (name, value, times)


def test_sorts_filters_and_counts(engine):
    b = engine.tell("Straße", entity="b", confidence=0.9, project="one")
    a = engine.tell("road", entity="A", provenance={"kind": "observed", "command": "ls", "session": "s-9"})
    c = engine.tell("lane", entity="c", confidence=0.2, project="two", validity=TTL)
    engine.wait(100)
    assert listed(engine) == [c, a, b] == listed(engine, descending=True)[::-1]
    assert listed(engine, sort="entity") == [a, b, c]
    assert listed(engine, sort="confidence") == [c, b, a]
    assert listed(engine, sort="confidence", descending=True) == [b, c, a]
    assert listed(engine, project="one") == [a, b] == listed(engine, project="one", sort="entity")
    assert listed(engine, filter={"text": "ANA strasse"}) == [b]
    assert listed(engine, filter={"contributor": "session:s-9"}) == [a] == listed(engine, filter={"entity": "A"})
    assert listed(engine, filter={"ids": [b, c, "nonsense"]}) == [c, b]
    counts = engine.send({"kind": "beliefs", "counts": True, "filter": {"freshness": "fresh"}})["counts"]
    assert (counts["total"], counts["matching"]) == (3, 2)
    assert (counts["freshness"], counts["assurance"]) == ({"fresh": 2, "stale": 1}, {"told": 1, "observed": 1})


@pytest.mark.parametrize(("amount", "words"), [(1234567, "1234567 B"), (0.12345678, "0.12345678"), (8.0, "8 B")])
def test_a_quantity_is_found_by_all_its_digits(engine, amount, words):
    fact = engine.tell({"kind": "quantity", "amount": amount, "unit": "B"})
    assert listed(engine, filter={"text": words}) == [fact]


@pytest.mark.parametrize("sort", ["age", "entity"])
def test_a_cursor_keeps_its_moment_and_its_order(engine, sort):
    facts = [engine.tell(entity=name) for name in "edcba"][::-1]
    cursor = engine.send({"kind": "beliefs", "sort": sort, "limit": 2})["nextCursor"]
    assert listed(engine, sort=sort, offset=3) == facts[3:]
    assert listed(engine, sort=sort, offset=2**63 - 1) == []
    engine.wait(1)
    engine.tell(entity="0")
    assert listed(engine, sort=sort, cursor=cursor) == facts[2:]
    assert code(engine.send({"kind": "beliefs", "sort": "source", "cursor": cursor})) == "invalid-request"


def test_a_replaced_store_is_read_afresh(tmp_path):
    for names in ("ab", "c", "def"):
        with closing(Engine(tmp_path)) as engine:
            facts = [engine.tell(entity=name) for name in names]
            assert listed(engine, filter={"entity": names[0]}) == facts[:1]
        for file in tmp_path.glob("cairn.db*"):
            file.unlink()


def test_surveys_keep_nothing_for_each_fact(engine):
    def survey():
        for request in (
            {"kind": "beliefs", "counts": True},
            *({"kind": kind} for kind in ("pods", "inbox", "overview")),
        ):
            assert engine.send(request)["kind"] == request["kind"]

    engine.tell()
    survey()
    for batch in range(4):
        engine.write("batch", requests=[step("yes", entity=f"e{batch}", attribute=f"a{n}") for n in range(500)])
    tracemalloc.start()
    try:
        survey()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 2000 * 100


def test_lineage_traces_history_and_ties_at_both_times(engine):
    note, old = engine.remember("Tests run with make."), engine.tell()
    above = engine.tell(attribute="ci", provenance=inferred(old, note))
    then = engine.wait(10)
    changed = engine.wait(10)
    new = engine.tell("just test")
    engine.write("forget", noteId=note)
    engine.wait(10)

    def trace(name, **fields):
        return engine.send({"kind": "lineage", "id": name, **fields})

    traced = trace(old)
    assert (traced["status"], traced["supersededBy"], "belief" in traced) == ("superseded", new, False)
    corners = [(each["factId"], each["validTo"], each["knownTo"]) for each in traced["rectangles"]]
    assert corners == [(old, None, changed), (old, changed, None), (new, None, None)]
    assert [(tie["id"], tie["freshness"]) for tie in traced["dependents"]["items"]] == [(above, "stale")]
    assert [tie["status"] for tie in trace(above)["premises"]["items"]] == ["superseded", "forgotten"]
    assert [tie["status"] for tie in trace(above, knownAt=then)["premises"]["items"]] == ["live", "live"]
    assert trace(new, knownAt=then)["status"] == "unrecorded"
    slot = trace(new, limit=1)["slot"]
    assert ([tie["id"] for tie in slot["items"]], slot["total"]) == ([new], 2)
    assert code(trace("f-9999")) == code(trace("nonsense")) == "unknown-fact"
