"""Feedback mends what was extracted, and changes later extraction."""

import pytest

from tests.engine.extracting import commit, feedback, mentioning, said, steps


def test_a_false_positive_is_removed_stays_away_and_comes_back_with_an_undo(graph):
    note = commit(graph, author="Build Box")
    answer = feedback(graph, "false-positive", "build box")
    assert (answer["entity"], len(answer["ended"])) == (None, 1)
    later = commit(graph, "b" * 40, author="Build Box")
    assert graph.names("build") == []
    assert "Build Box" not in graph.paths(note)
    graph.engine.write("undo", session=answer["session"])
    assert mentioning(graph, "Build Box") == [note, later]
    assert "Build Box" in graph.paths(note)


def test_a_false_positive_in_one_note_leaves_the_others_and_what_somebody_defined(graph):
    right, wrong = graph.engine.remember_all(["The ledger is down.", "I bought a paper ledger."])
    assert mentioning(graph, "ledger") == [right, wrong]
    assert "stays" in feedback(graph, "false-positive", "ledger", noteId=wrong)["notices"][0]
    assert mentioning(graph, "ledger") == [right]


def test_a_false_positive_withdraws_its_proposals(graph):
    graph.engine.remember("Checkout depends on ledger.")
    assert len(said(graph)) == 1
    feedback(graph, "false-positive", "checkout")
    assert said(graph) == []


def test_a_wrong_type_is_mended_with_the_relations_that_no_longer_fit(graph):
    note = commit(graph, author="Night Shift")
    assert feedback(graph, "wrong-type", "Night Shift", "Service")["entity"]["class"] == "Service"
    commit(graph, "b" * 40, author="Night Shift")
    assert graph.paths("Night Shift") == {}
    assert "Night Shift" not in graph.paths(note)


def test_a_missed_entity_is_found_where_it_stands_and_in_the_note_that_was_named(graph):
    named, holding, _ = graph.engine.remember_all(["The queue is full.", "We tried Quokka.", "Nothing here."])
    graph.engine.mine()
    feedback(graph, "missed-entity", "Quokka", "Technology", noteId=named)
    later = graph.engine.remember("quokka crashed")
    assert mentioning(graph, "Quokka") == [named, holding, later]


@pytest.mark.parametrize(
    ("error", "name", "kind", "cause"),
    [
        ("wrong-type", "ledger", None, "class: is required"),
        ("wrong-type", "ledgr", "Host", "Did you mean ledger"),
        ("missed-entity", "Quokka", "Technolgy", "Technology"),
        ("false-positive", "ledger", "Host", "say wrong-type"),
    ],
)
def test_feedback_that_makes_no_sense_is_refused(graph, error, name, kind, cause):
    position = graph.engine.position
    assert cause in feedback(graph, error, name, kind)["error"]["message"]
    assert graph.engine.position == position


def test_correcting_a_class_back_restores_extracted_relations(graph):
    commit(graph)
    before = steps(graph, "Ines Ruiz")
    feedback(graph, "wrong-type", "Ines Ruiz", "Technology")
    feedback(graph, "wrong-type", "Ines Ruiz", "Person")
    assert steps(graph, "Ines Ruiz") == before


def test_a_defined_name_is_found_after_a_false_positive(graph):
    note = graph.engine.remember("We moved the cache to Redis.")
    graph.engine.mine()
    feedback(graph, "false-positive", "Redis")
    graph.define("Redis", "Technology")
    graph.engine.mine()
    assert [each["id"] for each in graph.related("Redis")["notes"]] == [note]


def test_a_false_positive_that_somebody_linked_stays(graph):
    graph.engine.remember("We moved the cache to Redis.")
    graph.engine.mine()
    graph.link("billing USES_TECHNOLOGY Redis")
    answer = feedback(graph, "false-positive", "Redis")
    assert "stays" in answer["notices"][0]
    assert (steps(graph, "billing"), mentioning(graph, "Redis")) == (["billing USES_TECHNOLOGY Redis"], [])


def test_defining_an_entity_again_outranks_a_false_positive_but_not_one_about_a_note(graph):
    right, wrong = graph.engine.remember_all(["The ledger is down.", "I bought a paper ledger."])
    feedback(graph, "false-positive", "ledger", noteId=wrong)
    feedback(graph, "false-positive", "ledger")
    assert mentioning(graph, "ledger") == []
    graph.define("ledger", "Service")
    assert mentioning(graph, "ledger") == [right]
