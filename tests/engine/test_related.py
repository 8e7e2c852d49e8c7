"""`related`: the notes that go with a node, and every relation."""

import orjson

from cairn.memory.graph import ties


def notes(graph, node, **fields):
    found = graph.related(node, **fields)["notes"]
    return [(note["id"], [tie["message"] for tie in note["reasons"]]) for note in found]


def listed(graph, node, **fields):
    return [note for note, _ in notes(graph, node, **fields)]


def test_each_relation_is_listed_once_when_asked_and_a_cycle_ends(graph):
    for each in ("billing depends_on ledger", "billing integrates_with ledger", "ledger depends_on shop"):
        graph.link(each)
    graph.link("shop depends_on billing")
    assert [each["name"] for each in graph.related("billing")["neighbours"]] == ["shop", "ledger"]
    request = {"kind": "related", "id": "billing", "each": "relation", "hops": 3, "limit": 3}
    found = [each for page in graph.engine.pages(request) for each in page["neighbours"]]
    assert [(each["name"], each["hops"], each["path"][-1]["type"]) for each in found] == [
        ("shop", 1, "DEPENDS_ON"),
        ("ledger", 1, "DEPENDS_ON"),
        ("ledger", 1, "INTEGRATES_WITH"),
        ("ledger", 2, "DEPENDS_ON"),
    ]


def test_an_entity_lists_the_live_notes_that_mention_it_as_a_project_sees_them(graph):
    engine = graph.engine
    shared, ours, theirs = (engine.remember(f"ledger {each}", each) for each in (None, "a", "b"))
    revised, forgotten = engine.remember_all(["ledger is slow", "ledger is down"])
    engine.mine()
    then = engine.wait(10)
    engine.wait(10)
    engine.revise(revised, text="All is well")
    engine.write("forget", noteId=forgotten)
    late = engine.remember("ledger again")
    engine.mine()
    assert notes(graph, "ledger", project="a") == [(each, ["mentions ledger"]) for each in (late, ours, shared)]
    assert listed(graph, "ledger", knownAt=then) == [forgotten, revised, theirs, ours, shared]


def test_notes_are_bounded_say_so_and_come_on_the_first_page_only(graph, monkeypatch):
    engine = graph.engine
    old = engine.remember("ledger, long ago", "a")
    engine.remember_all(f"ledger, take {number}" for number in range(30))
    engine.mine()
    graph.link("billing depends_on ledger")
    graph.link("shop depends_on ledger")
    first, second = engine.pages({"kind": "related", "id": "ledger", "limit": 1})
    assert (len(first["notes"]), second["notes"]) == (1, [])
    assert "more notes than these 1" in first["notices"][0]
    small = graph.related("ledger", maxBytes=1500)
    assert small["notes"]
    assert small["neighbours"]
    assert len(orjson.dumps(small)) <= 1500
    assert listed(graph, "ledger", limit=50)[-1] == old
    monkeypatch.setattr(ties, "MENTIONS_READ", 10)
    assert "latest 10 mentions" in graph.related("ledger")["notices"][0]


def test_a_rare_entity_ties_closer_than_a_common_one_until_it_is_gone(graph):
    engine = graph.engine
    graph.define("kiosk", "Service", session="naming")
    start, both, rare = engine.remember_all(["kiosk calls ledger", "ledger answers kiosk", "kiosk is slow"])
    common = engine.remember_all(f"ledger, take {number}" for number in range(5))
    engine.mine()
    assert listed(graph, start) == [both, rare, *reversed(common)]
    assert notes(graph, start)[0][1] == ["both mention kiosk", "both mention ledger"]
    engine.write("undo", session="naming")
    assert rare not in listed(graph, start)


def test_links_tie_notes_in_three_ways(graph):
    engine = graph.engine
    start = engine.remember("See [[Runbook]] and [[Glossary]].", source="start.md")
    target = engine.remember("Turn it off and on.", source="Runbook.md")
    origin, fellow = engine.remember_all(["Begin at [[start]].", "Words are in the [[glossary]]."])
    engine.remember("Another project's [[Glossary]].", "b")
    engine.mine()
    assert notes(graph, start) == [
        (origin, ["links to it"]),
        (target, ["linked from it"]),
        (fellow, ["both link to glossary"]),
    ]


def test_a_lesson_ties_its_sources_while_it_stands(graph):
    engine = graph.engine
    problem = engine.remember("Problem: the thumbnail worker crashes on uploads.", at="2026-05-01")
    fix = engine.remember("Fixed the thumbnail worker by tiling uploads.", at="2026-05-02")
    [lesson] = [each["id"] for each in engine.lessons() if len(each["sources"]) == 2]
    assert notes(graph, problem) == [(fix, [f"both are sources of {lesson}"])]
    engine.revise(fix, text="Lunch is at noon.")
    assert notes(graph, problem) == []
