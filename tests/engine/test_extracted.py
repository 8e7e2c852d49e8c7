"""What the graph accepts from notes, and how it follows them."""

import pytest

from cairn.contract.times import format_time
from tests.engine.extracting import commit, mentioning, page, said, steps


def test_what_a_commit_states_is_accepted_and_goes_with_the_last_commit_that_does(graph):
    first, second = commit(graph), commit(graph, "b" * 40)
    assert graph.paths(first).keys() == {"Ines Ruiz", "repo:acme/shop/src/pay.py"}
    assert said(graph) == []
    graph.engine.write("forget", noteId=first)
    graph.engine.mine()
    [works] = graph.related("Ines Ruiz", types=["WORKS_ON"])["neighbours"]
    assert (works["name"], works["path"][0]["freshness"]) == ("repo:acme/shop", "fresh")
    graph.engine.write("forget", noteId=second)
    graph.engine.mine()
    assert graph.names("ines") == graph.names("repo:") == []
    assert graph.engine.send({"kind": "stats"})["relations"] == 0


def test_mining_again_writes_nothing(graph):
    commit(graph)
    graph.engine.remember("billing depends on ledger, and we like PostgreSQL.")
    graph.engine.mine()
    position = graph.engine.position
    graph.engine.ledger._db.execute("DELETE FROM mining")
    graph.engine.mine()
    assert graph.engine.position == position


def test_extraction_does_not_overrule_whoever_unlinked(graph):
    commit(graph)
    graph.send("unlink", **{"from": "Ines Ruiz"}, type="WORKS_ON", to="repo:acme/shop")
    commit(graph, "b" * 40)
    assert graph.paths("Ines Ruiz", types=["WORKS_ON"]) == {}


def test_an_entity_is_found_in_notes_older_than_it_and_in_whole_words(graph):
    notes = graph.engine.remember_all(
        ["The Blue Quokka is slow.", "Restart bq tonight", "See bq-tools", "请重启缓存服务。"]
    )
    graph.engine.mine()
    graph.define("blue quokka", "Service", aliases=["BQ", "缓存服务"])
    assert mentioning(graph, "bq") == [notes[0], notes[1], notes[3]]
    graph.define("blue quokka", "Service", dropAliases=["BQ"])
    assert mentioning(graph, "blue quokka") == [notes[0], notes[3]]


def test_an_extracted_entity_gives_way_to_an_alias(graph):
    note = graph.engine.remember("We keep orders in PostgreSQL.")
    assert mentioning(graph, "PostgreSQL") == [note]
    assert graph.define("orders-db", "Technology", aliases=["postgresql"])["kind"] == "defined"
    assert (mentioning(graph, "orders-db"), graph.names("postgres")) == ([note], ["orders-db"])


def test_editing_a_one_valued_key_moves_the_relation(graph):
    graph.define("globex", "Organization")
    note = page(graph, "project: Apollo\nclient: acme")
    assert "Apollo FOR_CLIENT acme" in steps(graph, "Apollo")
    graph.engine.revise(note, text="---\nproject: Apollo\nclient: globex\n---\nSome text.")
    assert "Apollo FOR_CLIENT globex" in steps(graph, "Apollo"), said(graph)


def test_an_extracted_entity_that_somebody_linked_does_not_give_way_to_an_alias(graph):
    graph.engine.remember("We moved the cache to Redis.")
    graph.engine.mine()
    graph.link("billing USES_TECHNOLOGY Redis")
    answer = graph.define("Valkey", "Technology", aliases=["Redis"])
    assert "`merge` Redis into Valkey" in answer["error"]["message"]
    assert steps(graph, "billing") == ["billing USES_TECHNOLOGY Redis"]


@pytest.mark.parametrize("is_read_between", [True, False])
def test_a_merged_relation_still_ends_with_its_note(graph, is_read_between):
    note = page(graph, "service: payments\ndepends_on: ledger")
    assert graph.merge("payments", "billing")["kind"] == "merged"
    if is_read_between:
        graph.engine.mine()
    assert [*graph.paths("ledger")] == ["billing"]
    graph.engine.write("forget", noteId=note)
    assert steps(graph, "ledger") == []


def test_an_unlink_outlasts_a_merge(graph):
    page(graph, "service: shop\ndepends_on: ledger")
    assert graph.unlink("shop DEPENDS_ON ledger")["kind"] == "unlinked"
    graph.merge("shop", "billing")
    assert steps(graph, "ledger") == []


def test_extraction_never_changes_a_class_that_a_person_gave(graph):
    graph.engine.tell("6379", entity="Redis", attribute="port")
    graph.engine.tell("ana", entity="cache", attribute="owner")
    graph.merge("Redis", "cache")
    graph.define("cache", "Service")
    graph.engine.remember("We restarted Redis today.")
    graph.engine.mine()
    assert graph.engine.read("cache")["entity"]["class"] == "Service"


def test_a_relation_ends_with_a_note_that_ends_later(graph):
    note = page(graph, "service: billing\ndepends_on: ledger")
    answer = graph.engine.write("forget", noteId=note, at=format_time(graph.engine.now + 60_000))
    assert answer["kind"] != "rejected", answer
    assert steps(graph, "billing") == ["billing DEPENDS_ON ledger"]
    graph.engine.wait(120)
    assert steps(graph, "billing") == []


def test_the_indexers_session_cannot_be_undone(graph):
    note = commit(graph)
    answer = graph.engine.write("undo", session="extraction")
    assert "is the indexer's" in answer["error"]["message"]
    assert steps(graph, note)


def test_a_stated_relation_survives_the_undo_of_a_link_before_it(graph):
    graph.link("billing DEPENDS_ON ledger", session="s-bad")
    page(graph, "service: billing\ndepends_on: ledger")
    graph.engine.write("undo", session="s-bad")
    assert steps(graph, "billing") == ["billing DEPENDS_ON ledger"]


@pytest.mark.parametrize("reprieve", ["undo", "another note"])
def test_a_relation_that_was_to_end_with_its_note_can_go_on(graph, reprieve):
    note = page(graph, "service: billing\ndepends_on: ledger")
    graph.engine.write("forget", noteId=note, at=format_time(graph.engine.now + 60_000), session="s-end")
    graph.engine.mine()
    if reprieve == "undo":
        graph.engine.write("undo", session="s-end")
    else:
        page(graph, "service: billing\ndepends_on: ledger", title="Again")
    graph.engine.mine()
    graph.engine.wait(120)
    [ledger] = graph.related("billing")["neighbours"]
    assert ledger["path"][0]["freshness"] == "fresh"


def test_the_short_name_of_a_defined_entity_is_a_mention_unless_two_share_it(graph):
    graph.define("service:invoicing", "Service")
    graph.define("service:mail", "Service")
    graph.define("host:mail", "Host")
    note = graph.engine.remember("invoicing retries twice, and mail once")
    assert (mentioning(graph, "service:invoicing"), mentioning(graph, "service:mail")) == ([note], [])


def test_a_second_technology_retires_neither_the_first_note_nor_its_relation(graph):
    graph.define("api", "Service")
    notes = []
    for name in ("redis", "postgres"):
        graph.define(name, "Technology")
        notes.append(graph.engine.remember(f"api uses {name}"))
        graph.link(f"api uses_technology {name}")
        graph.engine.mine()
    assert graph.paths("api").keys() == {"redis", "postgres"}
    hits = graph.engine.search("api uses", filter={"kind": "note"})["hits"]
    assert {hit["id"]: hit["freshness"] for hit in hits} == dict.fromkeys(notes, "fresh")
