"""Search through the graph: other names, and hops."""

import numpy as np
import pytest

from cairn.contract.caller import INDEXER
from cairn.memory.search import neighbours
from cairn.memory.search.ranking import Meaning
from cairn.memory.search.searching import Searching
from tests.support.requests import code, key, told


def found(engine, query, **fields):
    return [hit["id"] for hit in engine.search(query, **fields)["hits"]]


def paths(engine, query, **fields):
    return {
        hit["id"]: [f"{step['from']} {step['type']} {step['to']}" for step in hit.get("path", ())]
        for hit in engine.search(query, **fields)["hits"]
    }


def port(engine, entity, value="8080", **fields):
    return engine.tell(value, entity=entity, attribute="port", **fields)


def linked(graph, sentence, **fields):
    return graph.link(sentence, **fields)["relation"]["id"]


@pytest.mark.parametrize(
    "query",
    ["invoicing", "INVOICING's", "Money  Desk", "where is the money desk?", "請求システムの設定", "payments", ".pay"],
)
def test_any_name_finds_the_facts_and_notes_that_were_there_before_it(graph, query):
    engine = graph.engine
    about = [
        port(engine, "service:payments"),
        *engine.remember_all(["Payments retries twice", "The Money Desk is slow"]),
    ]
    about += engine.remember_all(["請求システムは遅い", "Restart it at night"], type="commit")
    engine.remember_all(["The desk has no money", "A service for lunch"])
    graph.define("service:payments", "Service", aliases=["invoicing", "money desk", "請求システム", ".pay"])
    graph.link(f"{about[-1]} touches invoicing")
    hits = paths(engine, query)
    assert set(list(hits)[:5]) == set(about)
    assert len(hits) == 5 + ("money" in query.lower())
    assert hits[about[-1]] == [f"{about[-1]} TOUCHES service:payments"]


def test_an_alias_counts_as_the_name_would_and_only_as_a_whole(graph):
    engine = graph.engine
    slow, _ = engine.remember_all(["billing is slow on Mondays", "billing has a new logo"])
    engine.remember_all(f"Unrelated remark {number}" for number in range(20))
    assert not engine.search("is zeus slow")["confident"]
    graph.define("billing", "Service", aliases=["zeus", "money desk", "it"])
    answer = engine.search("is zeus slow")
    assert (answer["hits"][0]["id"], answer["confident"]) == (slow, True)
    assert not engine.search("zeus kafka partition rebalancing")["confident"]
    assert (
        found(engine, "zeusy") == found(engine, "zeus-x") == found(engine, "money") == found(engine, "it broke") == []
    )


def test_an_alias_is_explained_to_the_models_and_needs_no_similarity_to_be_sure(graph):
    engine = graph.engine
    engine.remember_all(f"billing had incident {number} " + "and more " * 30 for number in range(5))
    graph.define("billing", "Service", aliases=["zeus"])
    searching = Searching(engine.reader, engine.follower, {"kind": "search", "query": "zeus"}, engine.now)
    searching.match_words(engine.reader)
    searching.rank(engine.reader, Meaning(np.zeros(5, np.float32), True))
    assert (searching.meaning, searching.answer(engine.reader)["confident"]) == ("zeus (billing)", True)


def test_an_alias_has_both_times_and_goes_with_an_undo(graph):
    engine = graph.engine
    note, before = engine.remember("billing is slow"), engine.wait(10)
    engine.wait(10)
    graph.define("billing", "Service", aliases=["zeus"], session="naming")
    during = engine.wait(10)
    assert found(engine, "zeus", knownAt=before) == found(engine, "zeus", validAt=before) == []
    engine.wait(10)
    assert engine.write("undo", session="naming")["kind"] == "undone"
    assert (found(engine, "zeus"), found(engine, "zeus", knownAt=during)) == ([], [note])


def test_an_extracted_entity_changes_no_ranking_until_hops_are_asked_for(engine):
    commit, *_ = engine.remember_all(["Raise the pool", "kiosk hangs", "The kiosk, again, hangs"], type="commit")
    before = engine.search("kiosk hangs")["hits"]
    for step in (
        {"kind": "define", "name": "kiosk", "class": "Service"},
        {"kind": "link", "from": commit, "type": "TOUCHES", "to": "kiosk", "provenance": told("s-1")},
    ):
        engine.send({**step, "idempotencyKey": key()}, INDEXER)
    assert engine.search("kiosk hangs")["hits"] == before
    assert paths(engine, "kiosk hangs", hops=1)[commit] == [f"{commit} TOUCHES kiosk"]


def test_a_relation_answers_even_in_a_store_with_no_passage(graph):
    below, above = linked(graph, "ledger depends_on shop"), linked(graph, "billing depends_on ledger")
    graph.link("ana develops ledger")
    assert found(graph.engine, "what depends on ledger") == []
    answer = graph.engine.search("what depends on ledger", hops=1)
    first = answer["hits"][0]
    assert (first["id"], first["kind"], first["text"]) == (above, "fact", "billing DEPENDS_ON ledger")
    assert ([step["id"] for step in first["path"]], answer["confident"]) == ([above], True)
    assert found(graph.engine, "what does ledger depend on", hops=1)[0] == below
    assert not graph.engine.search("which kafka topic does ledger read", hops=1)["confident"]
    assert code(graph.engine.search("ledger", hops=4)) == "invalid-request"


def test_neighbours_come_below_equal_direct_hits_and_the_nearer_first(graph):
    engine = graph.engine
    own, near, far, apart = (port(engine, name) for name in ("ledger", "billing", "shop", "atlas"))
    said, attached = engine.remember("Billing is slow"), engine.remember("Raise the pool", type="commit")
    for sentence in ("billing depends_on ledger", "shop depends_on billing", f"{attached} touches billing"):
        graph.link(sentence)
    first = "billing DEPENDS_ON ledger"
    one, two = (paths(engine, "ledger port", hops=hops, limit=20) for hops in (1, 2))
    assert [hit for hit in two if hit in (own, near, far, apart)] == [own, near, far, apart]
    assert (one[own], one[near], one[said], one[far]) == ([], [first], [first], [])
    assert one[attached] == [first, f"{attached} TOUCHES billing"]
    assert two[far] == [first, "shop DEPENDS_ON billing"]


def test_a_query_that_names_nothing_starts_from_its_best_hits(graph):
    engine = graph.engine
    issue, fix = engine.remember("Checkout hangs", type="issue"), engine.remember("Raise the pool", type="commit")
    graph.link(f"{fix} solves {issue}")
    assert list(paths(engine, "hangs", hops=1).items()) == [(issue, []), (fix, [f"{fix} SOLVES {issue}"])]
    fact, relation = port(engine, "ledger", "7171"), linked(graph, "billing depends_on ledger")
    assert found(engine, "7171", hops=1) == [fact, relation]


def test_nothing_that_is_gone_comes_back_through_the_graph(graph):
    engine = graph.engine
    relation, old = linked(graph, "billing depends_on ledger"), port(engine, "billing", "1")
    said, attached = engine.remember("Billing is slow"), engine.remember("Raise the pool", type="commit")
    graph.link(f"{attached} touches ledger")
    then = engine.wait(10)
    engine.wait(10)
    new = port(engine, "billing", "2")
    engine.revise(said, text="Nothing is slow")
    engine.write("forget", noteId=attached)
    assert set(found(engine, "ledger", hops=3)) == {relation, new}
    graph.unlink("billing depends_on ledger")
    assert found(engine, "ledger", hops=3) == []
    assert set(found(engine, "ledger", hops=3, knownAt=then)) == {relation, old, said, attached}


def test_a_purged_note_is_not_reached_from_its_neighbour_at_any_time(graph):
    engine = graph.engine
    graph.link(f"{(note := engine.remember('Raise the quokka pool', type='commit'))} touches ledger")
    then = engine.wait(10)
    assert note in found(engine, "ledger", hops=3) and graph.paths("ledger")
    engine.wait(10)
    assert engine.send({"kind": "purge", "ids": [note], "idempotencyKey": key()})["kind"] == "purged"
    for times in ({}, {"validAt": then, "knownAt": then}):
        related = graph.related("ledger", hops=3, **times)
        assert (found(engine, "ledger", hops=3, **times), related["neighbours"], related["notes"]) == ([], [], [])


def test_filters_and_projects_hold_for_what_is_reached(graph):
    engine = graph.engine
    relation = linked(graph, "billing depends_on ledger")
    ours, theirs = engine.remember("billing one", "a", tags=["ops"]), engine.remember("billing two", "b", type="commit")
    for name in ("ledger", "shop"):
        graph.link(f"{theirs} touches {name}")
    assert found(engine, "ledger", hops=1, filter={"tags": ["ops"]}) == [ours]
    assert found(engine, "ledger", hops=1, filter={"kind": "fact"}) == [relation]
    assert set(found(engine, "ledger", hops=3, filter={"project": "a"})) == {relation, ours}
    other = engine.remember("billing six", "b")
    for project, order in (("a", [ours, other]), ("b", [other, ours])):
        assert [hit for hit in found(engine, "ledger", hops=1, project=project) if hit in order] == order


def test_a_hub_is_bounded_hides_no_other_type_and_pages_stay_put(graph):
    engine, link = graph.engine, {"kind": "link", "type": "DEPENDS_ON", "to": "ledger", "provenance": told("s-1")}
    names = [f"s{number}" for number in range(3 * neighbours.RELATIONS_A_HOP)]
    steps = [{"kind": "define", "name": name, "class": "Service"} for name in names]
    engine.write("batch", requests=steps + [link | {"from": name} for name in names])
    rare = linked(graph, "ledger operated_for acme")
    whole = engine.search("what depends on ledger", hops=1, limit=200)
    listed = [hit["id"] for hit in whole["hits"]]
    assert (len(listed), listed[-1]) == (neighbours.RELATIONS_A_HOP, rare)
    assert "Each hop followed only" in whole["notices"][-1]
    assert engine.search("does s149 depend on ledger", hops=1)["hits"][0]["text"] == "s149 DEPENDS_ON ledger"
    paged = []
    for page in engine.pages({"kind": "search", "query": "what depends on ledger", "hops": 1, "limit": 20}):
        graph.unlink(f"s{len(paged)} depends_on ledger")
        paged += [hit["id"] for hit in page["hits"]]
    assert paged == listed


def test_the_cross_encoder_reads_relations_too(graph):
    engine = graph.engine
    engine.remember("ledger")
    relation = linked(graph, "billing depends_on ledger")
    searching = Searching(engine.reader, engine.follower, {"kind": "search", "query": "ledger", "hops": 1}, engine.now)
    searching.match_words(engine.reader)
    searching.rank(engine.reader, None)
    assert searching.shortlist(engine.reader) == ["ledger", "billing DEPENDS_ON ledger"]
    searching.rerank(np.array([-10, 10], np.float32))
    assert searching.answer(engine.reader)["hits"][0]["id"] == relation
