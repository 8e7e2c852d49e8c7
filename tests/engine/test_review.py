"""Extraction as it reaches the graph: what is accepted, what is proposed, review and feedback."""

import pytest

from tests.support.requests import noting


def proposals(graph, **fields):
    graph.engine.mine()
    return graph.engine.send({"kind": "proposals", **fields})


def said(graph, **fields):
    return [f"{p['from']['name']} {p['type']} {p['to']['name']}" for p in proposals(graph, **fields)["proposals"]]


def review(graph, decision, proposal="p-0001", **fields):
    return graph.send("review", id=proposal, decision=decision, **fields)


def feedback(graph, error, name, kind=None, **fields):
    response = graph.send("feedback", error=error, name=name, **{"class": kind}, **fields)
    graph.engine.mine()
    return response


def relate(graph, text, *relations, **fields):
    return graph.engine.write(**noting(text, **fields), relations=list(relations))


def commit(graph, sha="a" * 40, author="Ines Ruiz", **fields):
    fields = {"metadata": {"sha": sha, "files": "src/pay.py"}, "source": f"git:{sha}", **fields}
    note = graph.engine.remember("Round the refunds", "github.com/acme/shop", type="commit", author=author, **fields)
    graph.engine.mine()
    return note


def mentioning(graph, name):
    graph.engine.mine()
    return sorted(note["id"] for note in graph.related(name)["notes"])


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
    for page in graph.engine.pages({"kind": "proposals", "status": "open", "limit": 2, "project": "here"}):
        seen += [review(graph, "reject", each["id"])["id"] for each in page["proposals"]]
    assert seen == [f"p-000{number}" for number in range(1, 6)]
    assert said(graph, offset=5) == ["shop DEPENDS_ON ledger"]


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
