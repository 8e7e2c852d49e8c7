"""Entities, relations, the schema and its rules."""

import pytest

from cairn.contract import limits
from cairn.contract.caller import Caller
from tests.support.graph import CAST
from tests.support.requests import code, inferred, key, told


def test_an_entity_is_found_and_updated_by_any_of_its_names_in_any_case(graph):
    first = graph.define("Straße AG", "organization", aliases=["SAG", "sag"], description="A client")
    entity = {
        "id": "e-0011",
        "name": "Straße AG",
        "class": "Organization",
        "aliases": ["SAG"],
        "description": "A client",
        "definedAt": graph.related("sag")["knownAt"],
        "extracted": False,
    }
    assert (first["entity"], first["created"]) == (entity, True)
    position = graph.engine.position
    assert graph.define("STRASSE  ag", "Organization", aliases=["Sag"]) == first | {"created": False}
    assert graph.engine.position == position
    assert graph.engine.read("sag")["entity"] == graph.engine.read("e-0011")["entity"] == entity
    assert graph.define("sag", "Organization", aliases=["roads"], dropAliases=["sag"])["entity"]["aliases"] == ["roads"]
    assert (graph.names("sag"), graph.names("OAD")) == ([], ["Straße AG"])
    assert graph.names("b") == ["billing", "bo", "boreas", "web-1", "web-2"]
    assert graph.names(**{"class": "Application"}) == ["billing", "ledger", "shop"]


def test_the_graph_is_counted_apart_and_stays_out_of_recall_all_and_search(graph):
    graph.link("billing depends_on ledger")
    stats = graph.engine.send({"kind": "stats"})
    assert (stats["facts"], stats["entities"], stats["relations"]) == (0, len(CAST), 1)
    assert graph.engine.recall()["beliefs"] == graph.engine.search("cairn")["hits"] == []


@pytest.mark.parametrize(
    ("act", "expected", "said"),
    [
        (lambda g: g.define("x", "Persn"), "invalid-request", "nearest: Person"),
        (lambda g: g.define("n-0001", "Person"), "invalid-request", "form of an id"),
        (lambda g: g.define("x", "Person", aliases=["ANA"]), "conflict", "already names ana"),
        (lambda g: g.define("billing", "Person"), "invalid-request", "while it has DEPENDS_ON with ledger"),
        (lambda g: g.link("billing dependson_it ledger"), "invalid-request", "Service: DEPENDS_ON"),
        (lambda g: g.link("billing related_to ledger"), "invalid-request", "is not a relation type"),
        (lambda g: g.link("ana works_for billing"), "invalid-request", "to: billing is of class Service"),
        (lambda g: g.link("ana depends_on billing"), "invalid-request", "Types from Person to Service: DEVELOPS"),
        (lambda g: g.link("billing runs_on atlas"), "invalid-request", "derived by a rule"),
        (lambda g: g.link("ana knows ANA"), "invalid-request", "the same"),
        (lambda g: g.link("biling depends_on ledger"), "unknown-entity", "Did you mean billing"),
        (lambda g: g.link("n-0009 about ledger"), "unknown-note", "n-0009"),
        (lambda g: g.link("shop depends_on ledger", provenance=inferred("f-9999")), "unknown-fact", "f-9999"),
        (lambda g: g.unlink("ledger depends_on billing"), "not-live", "in that direction"),
        (lambda g: g.related("e-0099"), "unknown-entity", "e-0099"),
        (lambda g: g.related("ana", hops=4), "invalid-request", "hops"),
        (lambda g: g.related("ana", types=["nope"]), "invalid-request", "types[0]"),
    ],
)
def test_a_mistake_is_refused_with_the_way_on_and_writes_nothing(graph, act, expected, said):
    graph.link("billing depends_on ledger")
    position, response = graph.engine.position, act(graph)
    assert (code(response), graph.engine.position) == (expected, position)
    assert said in response["error"]["message"]


def test_an_inverse_and_a_symmetric_relation_are_one_fact(graph):
    for one, other in (("ledger enables billing", "billing DependsOn ledger"), ("ana knows bo", "bo knows ana")):
        first, second = graph.link(one), graph.link(other)
        assert (second["relation"], second["confirmed"]) == (first["relation"], True)
    assert graph.paths("ledger", types=["enables"], direction="out") == {"billing": ["billing DEPENDS_ON ledger"]}
    assert graph.paths("ledger", direction="out") == {}
    assert graph.paths("bo", direction="out") == {"ana": ["ana KNOWS bo"]}
    assert graph.unlink("bo knows ana")["ended"] == [first["relation"]["id"]]


def test_a_walk_gives_each_node_once_by_a_shortest_path_though_there_is_a_cycle(graph):
    for sentence in (
        "shop depends_on billing",
        "billing depends_on ledger",
        "ledger depends_on shop",
        "ana develops shop",
    ):
        graph.link(sentence)
    assert graph.paths("ledger", hops=3, types=["depends_on"], direction="in") == {
        "billing": ["billing DEPENDS_ON ledger"],
        "shop": ["billing DEPENDS_ON ledger", "shop DEPENDS_ON billing"],
    }
    pages = graph.engine.pages({"kind": "related", "id": "ana", "hops": 3, "limit": 1})
    assert [(each["name"], each["hops"]) for page in pages for each in page["neighbours"]] == [
        ("shop", 1),
        ("ledger", 2),
        ("billing", 2),
    ]


def test_a_relation_has_both_time_axes(graph):
    graph.link("billing depends_on ledger")
    before = graph.engine.wait(60)
    graph.engine.wait(60)
    graph.unlink("billing depends_on ledger")
    assert graph.paths("billing") == {}
    assert list(graph.paths("billing", validAt=before)) == list(graph.paths("billing", knownAt=before)) == ["ledger"]


def test_a_type_that_takes_one_value_supersedes_or_disputes(graph):
    first = graph.link("web-1 hosted_on atlas")["relation"]["id"]
    assert code(graph.link("web-1 hosted_on boreas", onConflict="fail")) == "conflict"
    assert graph.link("boreas hosts web-1")["displaced"] == [first]
    assert list(graph.paths("web-1")) == ["boreas"]
    assert graph.link("web-1 hosted_on atlas", onConflict="dispute")["relation"]["disputedBy"]
    assert list(graph.paths("web-1")) == ["atlas", "boreas"]


def test_a_note_is_a_node_of_its_type_s_class_while_it_lives(graph):
    graph.define("lost carts", "Error")
    commit = graph.engine.remember("Keep the cart", title="Keep the cart", type="commit")
    graph.send("link", **{"from": commit, "type": "solves", "to": "lost carts"}, provenance=told())
    assert [(each["id"], each["class"]) for each in graph.related("lost carts")["neighbours"]] == [(commit, "Commit")]
    graph.engine.write("forget", noteId=commit)
    assert graph.paths("lost carts") == {}


def runs_on(graph, node="billing"):
    return list(graph.paths(node, types=["runs_on"]))


@pytest.mark.parametrize("order", [1, -1])
def test_rules_chain_in_any_order_and_give_inferred_facts(graph, order):
    sentences = ["billing deployed_to web-1", "web-1 hosted_on atlas", "billing operated_for acme"][::order]
    assert sum(graph.link(sentence)["derived"] for sentence in sentences) == 2
    [path] = [each["path"] for each in graph.related("acme", types=["host_serves_client"])["neighbours"]]
    assert (path[0]["from"], path[0]["derived"]) == ("atlas", True)
    assert graph.engine.read(path[0]["id"])["belief"]["assurance"]["kind"] == "inferred"
    assert graph.unlink("web-1 hosted_on atlas", session="mistake")["derived"] == 2
    assert (graph.paths("atlas"), graph.engine.read(path[0]["id"])["status"]) == ({}, "ended")
    graph.engine.write("undo", session="mistake")
    assert set(graph.paths("atlas")) == {"web-1", "billing", "acme"}


@pytest.mark.parametrize("how", ["retract", "end", "undo", "supersede"])
def test_a_derived_relation_goes_with_its_premise_however_that_goes(graph, how):
    premise = graph.link("web-1 hosted_on atlas", session="first")["relation"]["id"]
    graph.link("billing deployed_to web-1")
    assert runs_on(graph) == ["atlas"]
    if how == "supersede":
        graph.link("web-1 hosted_on boreas")
    else:
        graph.engine.write(how, **({"session": "first"} if how == "undo" else {"factId": premise}))
    assert runs_on(graph) == ["boreas"] * (how == "supersede")
    graph.link("web-1 hosted_on atlas")
    assert runs_on(graph) == ["atlas"]


def test_a_session_whose_relation_was_purged_can_be_undone(graph):
    purged = graph.link("billing depends_on ledger", session="first")["relation"]["id"]
    graph.link("billing deployed_to web-1", session="first")
    graph.link("billing depends_on shop")
    assert graph.send("purge", ids=[purged])["kind"] == "purged"
    assert graph.engine.write("undo", session="first")["kind"] == "undone"
    assert set(graph.paths("billing")) == {"shop"}


def test_a_derived_relation_stays_or_returns_while_any_chain_holds(graph, engine):
    graph.link("billing deployed_to web-1")
    for session in ("one", "two"):
        graph.link("web-1 hosted_on atlas", session=session)
    engine.write("undo", session="one")
    assert runs_on(graph) == ["atlas"]
    assert engine.write("undo", session="one")["voided"] == 0
    engine.write("retract", factId=graph.link("web-1 hosted_on boreas")["relation"]["id"])
    assert runs_on(graph) == ["atlas"]


def test_a_dispute_shows_on_what_is_derived_until_a_supersede_settles_it(graph):
    graph.link("billing deployed_to web-1")
    graph.link("web-1 hosted_on atlas")
    graph.link("web-1 hosted_on boreas", onConflict="dispute")

    def disputed():
        found = graph.related("billing", types=["runs_on"])["neighbours"]
        return {each["name"]: bool(each["path"][0]["disputedBy"]) for each in found}

    assert disputed() == {"atlas": True, "boreas": True}
    graph.link("web-1 hosted_on boreas", onConflict="supersede")
    assert disputed() == {"boreas": False}


def test_another_confidence_replaces_a_relation_and_unlink_takes_its_future_too(graph, engine):
    graph.link("ana knows bo", confidence=0.5)
    again = graph.link("ana knows bo", confidence=0.9)
    assert (again["relation"]["confidence"], again["notices"]) == (0.9, [])
    engine.write("end", factId=again["relation"]["id"], at="2027-01-01")
    graph.link("ana knows bo")
    assert len(graph.unlink("bo knows ana")["ended"]) == 2
    assert graph.paths("ana", validAt="2028-01-01") == {}


def test_an_entity_that_two_sessions_defined_outlives_one_and_returns_only_as_its_relations_allow(graph, engine):
    for session in ("one", "two"):
        graph.define("mail", "Service", session=session)
    graph.link("shop depends_on mail")
    engine.write("undo", session="one")
    assert list(graph.paths("shop")) == ["mail"]
    engine.write("undo", session="two")
    assert code(graph.define("mail", "Person")) == "invalid-request"


def test_a_relation_that_another_chain_implies_stays(graph):
    for container in ("web-1", "web-2"):
        graph.link(f"billing deployed_to {container}")
        graph.link(f"{container} hosted_on atlas")
    assert (graph.unlink("billing deployed_to web-1")["derived"], runs_on(graph)) == (0, ["atlas"])
    assert (graph.unlink("billing deployed_to web-2")["derived"], runs_on(graph)) == (1, [])


NEEDS = [{"name": "NEEDS", "first": first, "second": "DEPENDS_ON"} for first in ("DEPENDS_ON", "NEEDS")]


def test_a_rule_that_feeds_itself_ends_on_a_cycle_and_applies_to_what_is_there(graph):
    for sentence in ("shop depends_on billing", "billing depends_on ledger", "ledger depends_on shop"):
        graph.link(sentence)
    assert graph.send("extend", rules=NEEDS)["derived"] == 3
    assert graph.send("extend", rules=NEEDS) == {"kind": "extended", "unchanged": True, "derived": 0, "notices": []}
    assert graph.unlink("shop depends_on billing")["derived"] == 2


def test_deriving_is_bounded_and_says_so(graph, monkeypatch):
    monkeypatch.setattr("cairn.memory.graph.deriving.DERIVED_MAX", 2)
    for service in ("billing", "ledger", "shop"):
        graph.link(f"{service} deployed_to web-1")
    first, again = graph.link("web-1 hosted_on atlas"), graph.link("web-1 hosted_on atlas")
    assert (first["derived"], len(first["notices"]), again["derived"], again["notices"]) == (2, 1, 1, [])


def test_a_walk_is_bounded_and_says_so(graph, monkeypatch):
    monkeypatch.setattr(limits, "NEIGHBOURS_MAX", 1)
    for service in ("billing", "shop"):
        graph.link(f"{service} depends_on ledger")
    found = graph.related("ledger")
    assert (len(found["neighbours"]), len(found["notices"]), "nextCursor" in found) == (1, 1, False)


def test_only_an_administrator_extends_the_schema_and_only_by_adding(graph):
    mentors = {"name": "MENTORS", "inverse": "MENTORED_BY", "domain": ["person"], "range": ["Intern"]}
    extension = {"kind": "extend", "classes": [{"name": "Intern", "parent": "Person"}], "types": [mentors]}
    assert code(graph.engine.send({**extension, "idempotencyKey": key()}, Caller().as_agent())) == "forbidden"
    assert graph.send(**extension)["unchanged"] is False
    graph.define("cy", "intern")
    assert [graph.link(sentence)["kind"] for sentence in ("cy mentored_by ana", "cy works_for acme")] == ["linked"] * 2
    assert graph.engine.send({"kind": "schema"})["types"][-1] == mentors | {"domain": ["Person"], "cardinality": "many"}
    for changed in ({"range": ["Person"]}, {"name": "COACHES"}, {"name": "A.B", "inverse": "C"}, {"domain": ["Nope"]}):
        assert code(graph.send("extend", types=[mentors | changed])) == "invalid-request"


def test_a_batch_defines_and_links_all_or_nothing_and_an_undo_takes_it_back(graph):
    steps = [{"kind": "define", "name": "cy", "class": "Person"}]
    steps += [
        {"kind": "link", "from": "cy", "type": kind, "to": "ana", "provenance": told("b")} for kind in ("knows", "x")
    ]
    assert (code(graph.send("batch", requests=steps, session="b")), graph.names("cy")) == ("invalid-request", [])
    graph.send("batch", requests=steps[:2], session="b")
    assert list(graph.paths("ana")) == ["cy"]
    graph.engine.write("undo", session="b")
    assert (graph.paths("ana"), code(graph.related("cy"))) == ({}, "unknown-entity")
    assert graph.define("cy", "Person")["created"]
