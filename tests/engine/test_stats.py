"""What `stats` counts, and the lessons of one note."""

from tests.support.graph import CAST, Graph
from tests.support.requests import code

FIX = "Problem: KeyError: '{0}' in the importer\nFix: give {0} a default"


def stats(engine, **fields):
    return engine.send({"kind": "stats", "detail": True, **fields})


def test_a_relation_is_not_counted_while_one_of_its_ends_is_gone(engine):
    graph = Graph(engine)
    kept, forgotten, undone = engine.remember("Kept."), engine.remember("Old."), engine.remember("No.", session="bad")
    graph.define("cy", "Person", session="bad")
    for sentence in (
        *("billing DEPLOYED_TO web-1", "web-1 HOSTED_ON atlas", "cy KNOWS ana", "cy WORKS_FOR acme"),
        *(f"{kept} SUPPORTS {forgotten}", f"{forgotten} SUPPORTS {undone}", f"{kept} AUTHORED_BY ana"),
    ):
        graph.link(sentence)
    assert (stats(engine)["entities"], stats(engine)["relations"]) == (len(CAST) + 1, 7)
    engine.write("forget", noteId=forgotten)
    engine.write("undo", session="bad")
    report = stats(engine)
    assert (report["entities"], report["relations"]) == (len(CAST), 3)
    assert report["detail"]["relations"] == {"DEPLOYED_TO": 1, "HOSTED_ON": 1, "AUTHORED_BY": 1}
    assert report["detail"]["entities"] == {"Service": 3, "Container": 2, "Host": 2, "Person": 2, "Organization": 1}
    graph.define("cy", "Person")
    assert stats(engine)["relations"] == 5


def test_detail_counts_what_is_current_in_the_project(engine):
    engine.remember(FIX.format("sku"), "shop", source="fix.md", tier="semantic")
    engine.remember("See [the fix](fix.md), and [one that is not there](none.md).", "shop", source="a.md")
    engine.revise(engine.remember("See [the fix](fix.md).", "shop", source="b.md"), text="No link now.")
    engine.remember(FIX.format("vat"), "other")
    engine.write("remember", note={"text": "She signed."}, relations=[{"type": "WORKS_FOR", "to": "Acme"}])
    engine.mine()
    detail = stats(engine, project="shop")["detail"]
    assert (detail["tiers"], detail["lessons"]) == ({"episodic": 3, "semantic": 1}, {"fix": 1})
    assert (detail["passages"], detail["links"], detail["proposals"]) == (4, 1, {"open": 1})
    assert stats(engine)["detail"]["lessons"] == {"fix": 2}
    assert "detail" not in stats(engine, detail=False)


def test_the_lessons_of_one_note(engine):
    sku, vat = (engine.remember(FIX.format(name), "shop") for name in ("sku", "vat"))
    assert [lesson["source"] for lesson in engine.lessons(noteId=sku, project="other")] == [sku]
    assert [len(engine.lessons("KeyError: 'sku' in the importer", noteId=note)) for note in (sku, vat)] == [1, 0]
    assert code(engine.send({"kind": "lessons", "noteId": "n-0009"})) == "unknown-note"
