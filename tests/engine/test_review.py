"""Proposals and their review, and the relations that a caller puts on a note."""

import pytest

from tests.engine.extracting import page, proposals, relate, review, said, steps


def test_a_sentence_is_only_proposed_and_defines_nothing(graph):
    note = graph.engine.remember("We met on Monday. Checkout depends on ledger.", title="Minutes")
    [proposal] = proposals(graph)["proposals"]
    assert (proposal["status"], proposal["reason"]) == ("open", "inferred-from-text")
    assert (proposal["from"]["id"], proposal["type"], proposal["to"]["id"]) == (None, "DEPENDS_ON", "e-0002")
    assert proposal["passages"] == [
        {"noteId": note, "title": "Minutes", "source": None, "text": "Checkout depends on ledger."}
    ]
    assert graph.names("checkout") == []
    assert graph.paths("ledger") == {}


def test_rules_use_a_relation_only_while_it_is_confirmed(graph):
    graph.link("web-1 HOSTED_ON atlas")
    graph.engine.remember("billing is deployed to web-1.")
    assert said(graph) == ["billing DEPLOYED_TO web-1"]
    assert graph.paths("billing") == {}
    seen = []
    for decision in ("confirm", "reject", "undo", "undo"):
        answer = review(graph, decision)
        seen.append(
            (answer["before"], answer["after"], answer["inverse"], answer["derived"], [*graph.paths("billing")])
        )
    assert seen == [
        ("open", "confirmed", 1, 1, ["web-1", "atlas"]),
        ("confirmed", "rejected", 1, 1, []),
        ("rejected", "confirmed", 1, 1, ["web-1", "atlas"]),
        ("confirmed", "open", 1, 1, []),
    ]
    assert review(graph, "undo")["error"]["code"] == "not-live"


def test_undoing_a_confirmation_takes_back_the_entities_that_it_made_and_restores_what_it_displaced(graph):
    graph.link("web-1 HOSTED_ON atlas")
    graph.engine.remember("web-1 is hosted on zephyr.")
    assert said(graph) == ["web-1 HOSTED_ON zephyr"]
    assert "supersedes" in review(graph, "confirm")["notices"][0]
    assert [*graph.paths("web-1")] == ["zephyr"]
    review(graph, "undo")
    assert ([*graph.paths("web-1")], graph.names("zephyr")) == (["atlas"], [])


def test_undoing_a_confirmation_leaves_a_relation_that_was_stated_apart(graph):
    graph.engine.remember("billing depends on ledger.")
    assert said(graph) == ["billing DEPENDS_ON ledger"]
    graph.link("billing DEPENDS_ON ledger")
    assert review(graph, "confirm")["inverse"] == 0
    assert "stays" in review(graph, "undo")["notices"][0]
    assert [*graph.paths("billing")] == ["ledger"]


def test_a_rejection_holds_when_another_note_says_the_same(graph):
    graph.engine.remember("billing depends on ledger.")
    proposals(graph)
    review(graph, "reject")
    graph.engine.remember("Billing depends on Ledger.")
    listed = proposals(graph)
    assert listed["counts"] == {"open": 0, "confirmed": 0, "rejected": 1}
    assert (len(listed["proposals"][0]["passages"]), listed["proposals"][0]["reviewedBy"]) == (2, "local")


def test_an_open_proposal_goes_with_its_sentence(graph):
    note = graph.engine.remember("billing depends on ledger.")
    assert said(graph) == ["billing DEPENDS_ON ledger"]
    graph.engine.revise(note, text="billing stands alone.")
    assert said(graph) == []
    assert review(graph, "confirm")["error"]["code"] == "not-live"


def test_a_confirmed_relation_is_stale_only_once_its_note_stops_saying_so(graph):
    note = graph.engine.remember("billing depends on ledger.")
    proposals(graph)
    review(graph, "confirm")
    freshness = []
    for text in ("billing depends on ledger. It is quick.", "billing stands alone."):
        graph.engine.revise(note, text=text)
        graph.engine.mine()
        freshness.append(graph.related("billing")["neighbours"][0]["path"][0]["freshness"])
    assert freshness == ["fresh", "stale"]


def test_undoing_the_session_of_a_review_reopens_it(graph):
    graph.engine.remember("billing depends on ledger.")
    proposals(graph)
    review(graph, "confirm", session="s-9")
    graph.engine.write("undo", session="s-9")
    assert (proposals(graph)["counts"]["open"], graph.paths("billing")) == (1, {})


def test_a_review_that_does_not_fit_writes_nothing(graph):
    graph.engine.remember("Checkout depends on ledger.")
    proposals(graph)
    position = graph.engine.position
    for fields, code in [
        ({"to": "ana"}, "invalid-request"),
        ({"evidence": "n-0099"}, "unknown-note"),
        ({"proposal": "p-0099"}, "unknown-proposal"),
    ]:
        assert review(graph, "confirm", **fields)["error"]["code"] == code
    assert graph.engine.position == position


def test_pages_do_not_shift_while_proposals_are_decided(graph):
    graph.engine.remember_all(f"billing depends on api-{number}." for number in range(5))
    graph.engine.remember("shop depends on ledger.", project="elsewhere")
    graph.engine.mine()
    seen = []
    for listed in graph.engine.pages({"kind": "proposals", "status": "open", "limit": 2, "project": "here"}):
        seen += [review(graph, "reject", each["id"])["id"] for each in listed["proposals"]]
    assert seen == [f"p-000{number}" for number in range(1, 6)]
    assert said(graph, offset=5) == ["shop DEPENDS_ON ledger"]


def test_a_rejection_outlasts_a_merge(graph):
    graph.engine.remember("shop depends on ledger.")
    assert said(graph)
    review(graph, "reject")
    graph.merge("shop", "billing")
    assert said(graph, status="open") == []


def test_undoing_a_review_keeps_what_another_linked_since(graph):
    graph.engine.remember("billing depends on ledger.")
    assert said(graph)
    review(graph, "confirm")
    graph.link("billing DEPENDS_ON ledger", session="s-other")
    review(graph, "undo")
    assert steps(graph, "billing") == ["billing DEPENDS_ON ledger"]


def test_tidy_spares_the_premise_of_a_confirmed_relation(graph):
    graph.engine.remember("billing depends on ledger.")
    graph.engine.remember("Note: billing depends on ledger.")
    assert said(graph)
    review(graph, "confirm")
    listed = graph.engine.send({"kind": "tidy"})["found"]
    if listed:
        graph.send("sweep", items=[each["item"] for each in listed])
    graph.engine.mine()
    assert graph.related("billing")["neighbours"][0]["path"][0]["freshness"] == "fresh", listed


def test_a_sentence_is_proposed_once_the_stated_relation_goes(graph):
    note = page(graph, "service: billing\ndepends_on: ledger")
    graph.engine.remember("billing depends on ledger.")
    graph.engine.mine()
    graph.engine.write("forget", noteId=note)
    assert (steps(graph, "billing"), said(graph)) == ([], ["billing DEPENDS_ON ledger"])


def test_a_note_is_linked_where_a_document_fits_and_proposed_where_a_person_is_wanted(graph):
    about, works = {"type": "about", "to": "Hiring"}, {"type": "works-for", "to": "Globex", "confidence": 0.7}
    answer = relate(graph, "She joined in May.", about, works, title="Cleo Diaz")
    assert [each["status"] for each in answer["relations"]] == ["linked", "proposed"]
    assert [*graph.paths(answer["note"]["id"])] == ["Hiring"]
    [proposal] = proposals(graph)["proposals"]
    assert (proposal["reason"], proposal["from"]["class"]) == ("starts-from-document", "Person")
    relation = review(graph, "confirm")["relation"]
    assert (relation["from"], relation["to"], relation["confidence"]) == ("Cleo Diaz", "Globex", 0.7)


def test_a_proposal_from_an_untitled_note_needs_its_subject(graph):
    relate(graph, "She joined in May.", {"type": "works-for", "to": "acme"})
    assert review(graph, "confirm")["error"]["message"].startswith("from: is required")
    assert review(graph, "confirm", **{"from": "bo"})["relation"]["from"] == "bo"


@pytest.mark.parametrize(
    ("relation", "field"),
    [
        ({"type": "likes", "to": "x"}, "type"),
        ({"type": "about", "to": "ana"}, "to"),
        ({"type": "authored-by", "to": "Someone New"}, "class"),
        ({"type": "runs-on", "to": "atlas"}, "type"),
    ],
)
def test_a_note_with_a_relation_that_is_refused_is_not_stored(graph, relation, field):
    position = graph.engine.position
    error = relate(graph, "Text", {"type": "about", "to": "Fine"}, relation)["error"]
    assert error["message"].startswith(f"relations[1].{field}: ")
    assert graph.engine.position == position
