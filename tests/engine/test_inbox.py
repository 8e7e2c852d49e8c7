"""`inbox`: what waits, and that each decision takes it out."""

from cairn.memory import maintenance
from tests.support.requests import asserting, code, noting, remembering, told

SEEN = {"kind": "observed", "command": "ls", "session": "s-1"}


def waiting(engine, kind, **fields):
    pages = list(engine.pages({"kind": "inbox", "type": kind, "limit": 2, **fields}))
    found = [item["id"] for page in pages for item in page["items"]]
    assert "ids" in fields or pages[0]["counts"][kind] == len(found)
    return found


def propose_a_rule(engine):
    for pull in range(3):
        fields = {"type": "review-comment", "thread": f"pull/{pull}", "source": f"r{pull}"}
        engine.ingest({"text": "Use the logger instead of print.", **fields})
    engine.mine()
    [rule] = waiting(engine, "rules")
    return rule


def test_a_fact_waits_as_disputed_else_as_stale_else_as_unreviewed(engine):
    first = engine.tell("a", validity={"kind": "ttl", "staleAfterSeconds": 5})
    second = engine.tell("b", "dispute")
    disputed = engine.wait(10)
    [item] = engine.send({"kind": "inbox", "type": "disputes"})["items"]
    assert [belief["current"]["id"] for belief in item["beliefs"]] == [first, second]
    assert waiting(engine, "stale") == waiting(engine, "unreviewed") == []
    engine.wait(1)
    engine.write("end", factId=second)
    assert (waiting(engine, "disputes"), waiting(engine, "stale")) == ([], [first])
    engine.write("confirm", factId=first, provenance=told())
    assert (waiting(engine, "stale"), waiting(engine, "unreviewed")) == ([], [first])
    engine.write("confirm", factId=first, provenance=told(), reviewed=True)
    assert not any(engine.send({"kind": "inbox"})["counts"].values())
    assert waiting(engine, "disputes", knownAt=disputed) == [first]


def test_only_what_agents_stored_is_unreviewed(engine):
    def store(agent, request):
        answer = engine.send({**request, "context": {"agent": agent, "project": "shop"}})
        return answer.get("fact", answer.get("note"))["id"]

    for agent in ("cli", "desk"):
        store(agent, asserting(attribute=agent))
        store(agent, remembering(f"Typed in {agent}"))
    engine.ingest({"text": "A document", "source": "a.md"})
    stored = [
        store("codex", asserting(attribute="told")),
        store("codex", remembering("The cache is slow")),
        store("cli", asserting(attribute="seen", provenance=SEEN)),
    ]
    assert waiting(engine, "unreviewed") == stored[::-1]
    assert waiting(engine, "unreviewed", project="other") == []
    assert waiting(engine, "unreviewed", ids=[stored[1], "f-0001", "nonsense"]) == [stored[1]]
    engine.revise(stored[1], trust="human-reviewed")
    assert waiting(engine, "unreviewed") == [stored[2], stored[0]]
    assert code(engine.send({"kind": "inbox", "ids": stored})) == "invalid-request"


def test_a_relation_waited_from_its_proposal_to_its_review(engine):
    engine.tell()
    before = engine.wait(1)
    engine.wait(1)
    engine.write(**noting("The checkout service depends on ledger."))
    engine.mine()
    proposed = engine.wait(1)
    [item] = engine.send({"kind": "inbox", "type": "relations"})["items"]
    assert [item["proposal"]] == engine.send({"kind": "proposals"})["proposals"]
    engine.wait(1)
    engine.write("review", id=item["id"], decision="reject")
    engine.write("forget", noteId="n-0001")
    assert waiting(engine, "relations") == waiting(engine, "relations", knownAt=before) == []
    assert engine.send({"kind": "inbox", "type": "relations", "knownAt": proposed})["items"] == [item]


def test_a_rejected_rule_stays_out_until_that_is_taken_back(engine):
    rule = propose_a_rule(engine)
    assert engine.write("review", id=rule, decision="reject", session="no")["after"] == "rejected"
    engine.ingest({"text": "Use the logger, not print.", "type": "review-comment", "thread": "pull/9", "source": "r9"})
    engine.mine()
    assert waiting(engine, "rules") == []
    assert [each["status"] for each in engine.send({"kind": "lessons", "type": "rule"})["lessons"]] == ["rejected"]
    engine.write("undo", session="no")
    assert waiting(engine, "rules") == [rule]
    steps = [engine.write("review", id=rule, decision=each)["after"] for each in ("confirm", "reject", "undo", "undo")]
    assert steps == ["confirmed", "rejected", "confirmed", "open"]
    assert code(engine.write("review", id=rule, decision="undo")) == "not-live"
    assert code(engine.write("review", id="l-0099", decision="reject")) == "unknown-proposal"
    assert maintenance.verify(engine.paths.main).findings == []
