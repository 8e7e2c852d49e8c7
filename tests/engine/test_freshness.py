import pytest

from tests.support.engine import DAY
from tests.support.requests import inferred, step, told

TTL = {"kind": "ttl", "staleAfterSeconds": DAY}


def verdict(belief):
    return belief["freshness"], [reason["kind"] for reason in belief["reasons"]]


def test_a_fact_ages_and_only_a_confirmation_restarts_its_clock(engine):
    fact = engine.tell(validity={**TTL, "kind": "reverify", "command": "make -n test"})
    engine.wait(DAY - 0.001)
    assert verdict(engine.belief(fact)) == ("fresh", [])
    overdue = engine.wait(0.001)
    assert verdict(engine.belief(fact)) == verdict(engine.belief(fact)) == ("stale", ["aged"])
    assert "make -n test" in engine.belief(fact)["reasons"][0]["message"]

    engine.wait(90 * DAY)
    for session in ("s-2", "s-3"):
        engine.ledger.store_reads([(fact, session)], 0, [(fact, session)])
        assert verdict(engine.belief(fact)) == ("stale", ["aged"])
    engine.write("confirm", factId=fact, provenance=told())
    assert verdict(engine.belief(fact)) == ("fresh", [])
    assert engine.belief(fact)["assurance"]["trust"] == "machine-confirmed"
    assert verdict(engine.belief(fact, validAt=overdue)) == ("stale", ["aged"])


def test_an_expired_fact_is_still_returned(engine):
    fact = engine.tell(validity={"kind": "expires", "at": "2027-01-01"})
    assert verdict(engine.belief(fact, validAt="2026-12-31T23:59:59.999Z")) == ("fresh", [])
    assert verdict(engine.belief(fact, validAt="2027-01-01T14:00:00+14:00")) == ("expired", ["expired"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda engine: engine.write("retract", factId="f-0001"), "was retracted"),
        (lambda engine: engine.write("end", factId="f-0001"), "has ended"),
        (lambda engine: engine.tell("22", attribute="a"), "was superseded by another value"),
        (lambda engine: engine.wait(DAY), "is stale"),
        (lambda engine: engine.write("undo", session="s-0"), "was undone"),
    ],
)
def test_staleness_travels_down_inferences(engine, change, cause):
    engine.tell("20", attribute="a", validity=TTL, provenance=told("s-0"))
    engine.tell(attribute="b", provenance=inferred("f-0001"))
    last = engine.tell(attribute="c", provenance=inferred("f-0002"))
    before = engine.wait(1)
    engine.wait(1)
    change(engine)
    belief = engine.belief(last)
    assert verdict(belief) == ("stale", ["premise-changed"])
    assert belief["reasons"][0]["message"] == f"Its premise f-0002 rests on f-0001, which {cause}."
    assert belief["assurance"]["from"] == ["f-0002"]
    assert verdict(engine.belief(last, knownAt=before)) == ("fresh", [])


def test_a_premise_superseded_by_the_same_value_is_judged_through_its_successor(engine):
    engine.tell("20", attribute="a")
    conclusion = engine.tell(attribute="b", provenance=inferred("f-0001"))
    engine.tell("20", attribute="a", validity=TTL)
    assert verdict(engine.belief(conclusion)) == ("fresh", [])
    engine.wait(DAY)
    assert verdict(engine.belief(conclusion)) == ("stale", ["premise-changed"])


def test_inferences_that_loop_are_judged(engine):
    engine.tell("20", attribute="a")
    engine.tell(attribute="b", provenance=inferred("f-0001"))
    engine.tell("20", attribute="a", provenance=inferred("f-0002"))
    assert [belief["freshness"] for belief in engine.recall()["beliefs"]] == ["fresh", "fresh"]


def test_a_chain_far_deeper_than_the_stack_is_judged(engine):
    engine.tell(attribute="step.1")
    for first in range(2, 3002, 500):
        links = [step(attribute=f"step.{n}", provenance=inferred(f"f-{n - 1:04d}")) for n in range(first, first + 500)]
        engine.write("batch", requests=links)
    engine.write("retract", factId="f-0001")
    assert verdict(engine.recall("attribute", attribute="step.3001")["beliefs"][0]) == ("stale", ["premise-changed"])


def test_evidence_of_premises_is_listed_and_verdicts_apply_to_one_answer(engine):
    engine.tell(attribute="a", evidence=[{"path": "Makefile", "quote": "pytest"}])
    conclusion = engine.tell(attribute="b", provenance=inferred("f-0001"))
    to_check = engine.recall("attribute", attribute="b")["toCheck"]
    assert to_check == [{"factId": "f-0001", "index": 0, "path": "Makefile", "quote": "pytest", "project": None}]

    context = {"verdicts": [{"factId": "f-0001", "index": 0, "status": "changed", "message": "It says nox."}]}
    premise, inference = engine.recall(context=context)["beliefs"]
    assert (verdict(premise), inference["freshness"]) == (("stale", ["evidence-changed"]), "stale")
    assert "It says nox." in premise["reasons"][0]["message"]
    assert verdict(engine.belief(conclusion)) == ("fresh", [])

    engine.write("confirm", factId="f-0001", provenance=told(), evidence=[{"path": "noxfile.py"}])
    assert [citation["path"] for citation in engine.recall()["toCheck"]] == ["noxfile.py"]


def test_a_premise_s_value_is_found_behind_a_fact_that_was_undone_and_restated(engine):
    premise = engine.tell("make test")
    conclusion = engine.tell("make", attribute="ci.needs", provenance=inferred(premise))
    engine.tell("make test")
    engine.tell("just test", provenance=told("rogue"))
    engine.tell("just test", "add", provenance=told("other"))
    engine.write("undo", session="rogue")
    assert engine.belief(conclusion)["freshness"] == "fresh"
