"""A purge, judged by the bytes of the store's files."""

import json
from contextlib import closing

import apsw

from cairn.contract.caller import Caller
from cairn.memory import maintenance
from cairn.memory.ledger import Ledger
from cairn.store import database
from tests.engine.extracting import feedback, relate, review
from tests.support.engine import Engine
from tests.support.graph import Graph
from tests.support.machine import until
from tests.support.requests import asserting, code, ids, inferred, key, values

FIX = "## Problem\nThe quokkas fail with a timeout\n\n## Solution\nRestart the quokkas\n\nQuokkabox depends on ledger."
VECTOR = b"quokka-vector" * 30


def holding(home, word=b"quokka"):
    files = (path for path in home.rglob("*") if path.is_file() and not path.name.endswith("-shm"))
    return [path.name for path in files if word in path.read_bytes().lower()]


def purge(engine, *named, **fields):
    return engine.send({"kind": "purge", "idempotencyKey": key(), "ids": list(named) or None, **fields})


def fill(engine):
    graph = Graph(engine)
    engine.tell("plain")
    fact = engine.tell("quokka one", evidence=[{"path": "a", "quote": "quokka"}])
    engine.write("confirm", factId=fact, provenance={"kind": "observed", "command": "quokka"})
    engine.write("record", verdicts=[{"factId": fact, "index": 0, "status": "missing", "message": "no quokka"}])
    assert code(engine.send(asserting("other", "fail"))) == "conflict"
    engine.write("demote", id=fact, reason="quokka")
    moved = engine.tell("quokka two", entity="quokkaland", attribute="quokka.count")
    assert graph.merge("quokkaland", "billing", reason="quokka")["moved"] == 1
    note = engine.remember(FIX, title="Quokkas", source="quokka.md")
    assert engine.lessons()
    assert review(graph, "confirm", reason="quokka")["after"] == "confirmed"
    feedback(graph, "false-positive", "quokkas", noteId=note, reason="quokka")
    engine.revise(note, session="s-2", text=FIX + " More quokkas.")
    engine.write("undo", session="s-2", reason="quokka")
    other = relate(graph, "A quokka memo", {"type": "DEPENDS_ON", "to": "quokkad", "class": "Service"})["note"]["id"]
    engine.mine()
    engine.write("forget", noteId=other, reason="quokka", purge=True)
    digests = database.column(engine.reader, "SELECT digest FROM passages WHERE text LIKE '%quokka%'")
    engine.ledger.store_vectors("model", [(digest, VECTOR) for digest in digests])
    return fact, moved, note, other


def test_no_file_holds_the_text_and_the_store_goes_on(engine, tmp_path):
    named, home = fill(engine), engine.paths.home
    derived = engine.tell("so", attribute="derived", provenance=inferred(named[0], named[2]))
    (home / "cairn.db.format-4").write_text("quokka")
    assert purge(engine, *named, dryRun=True)["erased"]["notes"] == 2 and ids(engine.search("quokka"))
    assert purge(engine, *named)["pending"] == []
    assert holding(home) == []
    assert {code(engine.read(each)) for each in named} == {"purged"}
    assert (values(engine.recall()), engine.belief(derived)["freshness"]) == (["so"], "stale")
    assert (engine.lessons(), ids(engine.search("quokka")), engine.send({"kind": "purges"})["requests"]) == ([], [], [])
    for kind in ("changes", "stats", "beliefs", "inbox", "sessions", "overview", "pods", "proposals", "tidy", "brief"):
        assert engine.send({"kind": kind})["kind"] != "rejected"
    assert engine.write("undo", session="s-1")["kind"] == "undone"
    assert engine.remember("New") == "n-0003" and purge(engine, "f-0011")["erased"]["facts"] == 1
    assert engine.lessons() == [] and maintenance.verify(engine.paths.main).findings == []
    with (tmp_path / "export").open("wb") as file:
        maintenance.export(engine.paths.main, file)
    with (tmp_path / "export").open("rb") as file:
        assert maintenance.import_(tmp_path / "other.db", file).events == engine.position


def test_an_actors_key_replays_as_purged_and_only_an_administrator_purges(engine):
    ana, request = Caller(actor="ana", administrator=False), asserting("quokka")
    engine.send(request, ana)
    engine.tell("stays", attribute="other")
    assert code(engine.send({"kind": "purge", "actor": "ana", "dryRun": True}, ana)) == "forbidden"
    assert purge(engine, actor="ana")["ids"] == ["f-0001"]
    assert (code(engine.send(request, ana)), values(engine.recall())) == ("purged", ["stays"])
    with closing(apsw.Connection(str(engine.paths.main))) as db:
        db.execute("UPDATE events SET (salt, body) = (randomblob(17), body) WHERE position = 2")
    assert "Event 2 was altered" in maintenance.verify(engine.paths.main).findings[0]


def test_ingest_holds_back_a_purged_file_wherever_it_moves(engine):
    def ingest(source, text=FIX):
        return engine.ingest({"source": source, "text": text}, project="shop", cursors={source: "quokka"})

    ingest("a.md")
    assert purge(engine, ofProject="shop")["ids"] == ["n-0001"]
    assert [ingest(*each).get("heldBack") for each in (["a.md"], ["b.md"], ["b.md", "quokka"])] == [1, 1, 1]
    assert holding(engine.paths.home) == [] and maintenance.verify(engine.paths.main).findings == []


def test_a_reader_delays_the_scrub_and_a_new_writer_finishes_it(tmp_path):
    with closing(Engine(tmp_path)) as engine, closing(database.open_reader(engine.paths.main)) as reader:
        note = engine.remember("quokka")
        reader.execute("BEGIN; SELECT count(*) FROM events").fetchall()
        assert "write-ahead log" in purge(engine, note)["pending"][0]
        engine.ledger.close()
        engine.ledger = Ledger(engine.paths)
        reader.execute("ROLLBACK")
        until(lambda: not database.column(reader, "SELECT * FROM unscrubbed"))
        assert holding(tmp_path) == []


def test_the_command_previews_and_then_erases_on_a_running_server(machine):
    machine.run("remember", "A quokka lives here")
    machine.paths.canvas().write_text(json.dumps({"version": 1, "pods": {"quokka": {"x": 1, "y": 1}}}))
    assert "Would erase" in machine.run("purge", "n-0001").out and holding(machine.paths.home)
    assert "Erased 0 facts and 1 note" in machine.run("purge", "n-0001", "--yes").out
    until(lambda: not holding(machine.paths.home), seconds=10)
