import pytest

from tests.support.requests import asserting, code, inferred, told, values


def test_retracting_brings_back_what_was_superseded(engine):
    first, second = engine.tell("20"), engine.tell("22")
    before = engine.wait(1)
    now = engine.wait(1)
    assert engine.write("retract", factId=second) == {
        "kind": "retracted",
        "factId": second,
        "retraction": {"factId": second, "retractedAt": now, "reason": "because", "session": "s-1"},
        "restored": [first],
    }
    assert values(engine.recall()) == ["20"]
    assert values(engine.recall(knownAt=before)) == ["22"]

    twice = engine.write("retract", factId=second)
    assert (code(twice), twice["error"]["remedy"]["current"]["id"]) == ("already-retracted", first)


def test_ending_brings_nothing_back(engine):
    engine.tell("20")
    second = engine.tell("22")
    during = engine.wait(1)
    engine.wait(1)
    engine.write("end", factId=second)
    assert values(engine.recall()) == []
    assert values(engine.recall(validAt=during)) == ["22"]


@pytest.mark.parametrize("kind", ["end", "confirm"])
def test_only_a_visible_fact_can_be_ended_or_confirmed(engine, kind):
    first, second = engine.tell("20"), engine.tell("22")
    extra = {"provenance": told()} if kind == "confirm" else {}
    refused = engine.write(kind, factId=first, **extra)
    assert (code(refused), refused["error"]["remedy"]["current"]["id"]) == ("not-live", second)
    assert engine.position == 2


def test_a_fact_cannot_end_before_it_begins_or_after_it_stops(engine):
    fact = engine.tell(validFrom="2031-01-01", validTo="2033-01-01")
    assert "validFrom" in engine.write("end", factId=fact, at="2029-01-01")["error"]["message"]
    assert "already stops" in engine.write("end", factId=fact, at="2035-01-01")["error"]["message"]
    assert engine.write("end", factId=fact, at="2032-01-01")["at"] == "2032-01-01T00:00:00.000Z"


@pytest.mark.parametrize("name", ["f-0002", "f-1", "f-00001", "nonsense", "f-" + "9" * 30])
def test_an_unknown_id_is_refused_as_target_and_as_premise(engine, name):
    engine.tell()
    assert code(engine.write("retract", factId=name)) == "unknown-fact"
    refused = engine.send(asserting(attribute="b", provenance=inferred("f-0001", name)))
    assert (code(refused), refused["error"]["message"].split(":")[0]) == ("unknown-fact", "draft.provenance.from[1]")
    assert engine.position == 1


def test_history_gives_every_version_with_who_when_and_why(engine):
    for version in ("18", "20", "21"):
        engine.tell(version)
        engine.wait(60)
    engine.write("retract", factId="f-0003", reason="misread", session="s-2")
    engine.write("confirm", factId="f-0002", provenance=told())
    engine.tell("24", validFrom="2030-01-01")
    engine.write("end", factId=engine.tell("x", attribute="other"), reason="retired")

    entries = engine.send({"kind": "history", "entity": "repo:acme/shop"})["entries"]
    assert [entry["status"] for entry in entries] == ["superseded", "live", "retracted", "scheduled", "ended"]
    assert (entries[0]["supersededBy"], entries[1]["confirmations"]) == ("f-0002", 1)
    assert entries[0]["effective"] == [{"from": "2026-06-01T00:00:00.000Z", "to": "2026-06-01T00:01:00.000Z"}]
    [retraction] = entries[2]["amendments"]
    assert (retraction["reason"], retraction["session"], retraction["actor"]) == ("misread", "s-2", "local")

    request = {"kind": "history", "entity": "repo:acme/shop", "attribute": "test.command", "limit": 3}
    page = engine.send(request)
    engine.tell("later")
    rest = engine.send({**request, "cursor": page["nextCursor"]})
    assert page["entries"] + rest["entries"] == entries[:4]


def test_changes_follow_the_log_within_a_project(engine):
    engine.tell(project="host/shop")
    engine.tell(project="host/blog")
    engine.write("retract", factId="f-0001")
    every = engine.send({"kind": "changes"})
    assert [(event["position"], event["kind"]) for event in every["events"]] == [
        (1, "asserted"),
        (2, "asserted"),
        (3, "retracted"),
    ]
    blog = engine.send({"kind": "changes", "project": "host/blog"})
    assert ([event["factId"] for event in blog["events"]], blog["position"]) == (["f-0002"], 3)

    page = engine.send({"kind": "changes", "since": 1, "limit": 1})
    assert (page["events"], page["position"]) == (every["events"][1:2], 2)
    assert engine.send({"kind": "changes", "cursor": page["nextCursor"]})["events"] == every["events"][2:]
    assert code(engine.send({"kind": "changes", "since": 4})) == "resync"
