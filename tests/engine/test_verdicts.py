"""The server's share of evidence: captures, predecessors that stand in, and recorded verdicts."""

import pytest

from cairn.contract.caller import Caller
from cairn.memory import maintenance
from tests.support.requests import asserting, inferred, noting, told, values

MAKEFILE = {"path": "Makefile", "quote": "test:"}


def verdicts(**statuses):
    """`f1="missing"`; `elsewhere` is missing because it is on another branch."""
    return [
        {"factId": f"{name[0]}-000{name[1]}", "index": 0}
        | ({"status": "missing", "elsewhere": True} if status == "elsewhere" else {"status": status})
        for name, status in statuses.items()
    ]


def recall(engine, **statuses):
    return engine.recall(context={"verdicts": verdicts(**statuses)})


def states(response):
    return [(belief["current"]["id"], belief["freshness"]) for belief in response["beliefs"]]


def test_a_capture_is_stored_and_a_retry_from_another_commit_is_a_replay(engine):
    request = {**asserting(evidence=[MAKEFILE, {"path": "other"}], shared=True), "idempotencyKey": "once"}
    first, second = (
        engine.send(request | {"context": {"captured": [MAKEFILE | {"captured": {"commit": sha}}], "checkout": "shop"}})
        for sha in ("a" * 40, "b" * 40)
    )
    assert first == second
    assert [each.get("captured", {}).get("commit") for each in first["fact"]["evidence"]] == ["a" * 40, None]
    assert [citation["project"] for citation in engine.recall()["toCheck"]] == ["shop", None]


def test_a_note_is_unchanged_at_another_commit_but_not_with_other_text_at_its_lines(engine):
    def remember(commit, text):
        cited = {"path": "a.py", "lines": [1, 1]}
        context = {"captured": [cited | {"captured": {"commit": commit, "text": text}}]}
        return engine.write(**noting("Retries are few.", source="s", evidence=[cited]), context=context)["unchanged"]

    assert [remember("a" * 40, "N = 3"), remember("b" * 40, "N = 3"), remember("c" * 40, "N = 4")] == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("statuses", "given"),
    [
        ({}, ("f-0003", "fresh")),
        ({"f3": "holds", "f2": "holds", "f1": "holds"}, ("f-0003", "fresh")),
        ({"f3": "elsewhere", "f2": "holds", "f1": "holds"}, ("f-0002", "fresh")),
        ({"f3": "changed", "f2": "elsewhere", "f1": "holds"}, ("f-0001", "fresh")),
        ({"f3": "changed", "f2": "changed", "f1": "changed"}, ("f-0003", "stale")),
        ({"f3": "changed"}, ("f-0003", "stale")),
    ],
)
def test_the_nearest_predecessor_that_holds_stands_in(engine, statuses, given):
    for value in ("make test", "just test", "task test"):
        engine.tell(value, evidence=[MAKEFILE])
    response = recall(engine, **statuses)
    assert states(response) == [given]
    assert [each["factId"] for each in response["toCheck"]] == ["f-0003", "f-0002", "f-0001"]
    [hit] = engine.search("test command", context={"verdicts": verdicts(**statuses)})["hits"]
    assert (hit["id"], values(response)[0] in hit["text"]) == (given[0], True)
    for shown in (hit, response["beliefs"][0]):
        assert shown.get("standsIn", {}).get("factId") == (None if given[0] == "f-0003" else "f-0003")


def test_a_predecessor_that_cites_nothing_stands_in_only_for_another_branch(engine):
    engine.tell("make test")
    engine.tell("just test", evidence=[MAKEFILE])
    assert states(recall(engine, f2="elsewhere")) == [("f-0001", "fresh")]
    assert states(recall(engine, f2="changed")) == [("f-0002", "stale")]


def test_a_retracted_predecessor_never_stands_in(engine):
    for value in ("make test", "just test"):
        engine.tell(value, evidence=[MAKEFILE])
    engine.write("retract", factId="f-0001")
    assert states(recall(engine, f2="elsewhere", f1="holds")) == [("f-0002", "stale")]


def test_what_rests_on_a_predecessor_is_fresh_where_that_stands_in(engine):
    engine.tell("make test", evidence=[MAKEFILE])
    engine.tell("make", attribute="ci.needs", provenance=inferred("f-0001"))
    engine.tell("just test", evidence=[{"path": "justfile"}])
    alone = {"kind": "recall", "query": {"kind": "attribute", "attribute": "ci.needs"}}
    assert {each["factId"] for each in engine.send(alone)["toCheck"]} == {"f-0001", "f-0003"}
    for third, freshness in (("elsewhere", "fresh"), ("holds", "stale")):
        response = engine.send(alone | {"context": {"verdicts": verdicts(f3=third, f1="holds")}})
        assert states(response) == [("f-0002", freshness)]


def test_a_recorded_verdict_serves_readers_with_none_of_their_own_until_new_evidence(engine):
    engine.tell(evidence=[MAKEFILE])
    engine.remember("Tests run by make.", evidence=[MAKEFILE])
    before = engine.wait(1)
    engine.wait(1)
    failing = verdicts(f1="changed", n1="missing")
    assert [engine.write("record", verdicts=failing)["changed"] for _ in range(2)] == [2, 0]
    assert (states(engine.recall()), engine.read("n-0001")["note"]["freshness"]) == ([("f-0001", "stale")], "stale")
    assert engine.recall()["toCheck"][0]["recorded"]
    assert states(recall(engine, f1="holds")) == states(engine.recall(knownAt=before)) == [("f-0001", "fresh")]
    engine.write("confirm", factId="f-0001", provenance=told(), evidence=[{"path": "justfile"}])
    assert states(engine.recall()) == [("f-0001", "fresh")]
    assert maintenance.verify(engine.paths.main).findings == []


def test_a_record_is_undone_with_its_session_and_refused_when_it_names_no_evidence(engine):
    engine.tell(evidence=[MAKEFILE])
    engine.write("record", verdicts=verdicts(f1="changed"), session="ci")
    engine.write("undo", session="ci")
    assert states(engine.recall()) == [("f-0001", "fresh")]
    position, past = engine.position, [{"factId": "f-0001", "index": 1, "status": "changed"}]
    assert engine.write("record", verdicts=past)["error"]["message"].startswith("verdicts[0].index")
    assert engine.write("record", verdicts=verdicts(f2="changed"))["error"]["code"] == "unknown-fact"
    assert engine.write("record", Caller().as_agent(), verdicts=[])["error"]["code"] == "forbidden"
    assert engine.position == position
