"""A purge, judged by the bytes of the store's files."""

import json
import shutil
import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from cairn.contract.caller import Caller
from cairn.memory import maintenance
from cairn.memory.backups import taking
from cairn.memory.ledger import Job, Ledger
from cairn.memory.restoring import begin_epoch
from cairn.store import database, log, swapping
from cairn.store.paths import StorePaths
from tests.engine.extracting import feedback, relate, review
from tests.engine.test_tiers import use
from tests.ingest.cases.sessions import ClaudeLog
from tests.support.engine import Engine
from tests.support.graph import Graph
from tests.support.machine import until
from tests.support.requests import asserting, code, ids, inferred, items, key, pushing, text, values

FIX = "## Problem\nThe quokkas fail with a timeout\n\n## Solution\nRestart the quokkas\n\nQuokkabox depends on ledger."
SURVEYS = ("changes", "stats", "beliefs", "inbox", "sessions", "overview", "pods", "proposals", "tidy", "brief")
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
    for kind in SURVEYS:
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


def test_every_kind_of_event_is_erased_or_survives_across_a_restore(tmp_path):
    with closing(Engine(tmp_path)) as engine:
        engine.write("extend", classes=[{"name": "Intern"}])
        retracted, ended = (engine.tell("quokka", attribute=name) for name in "ab")
        engine.wait(1)
        engine.write("retract", factId=retracted, reason="quokka")
        engine.write("end", factId=ended, reason="quokka")
        promoted = engine.remember("A useful quokka")
        assert use(engine, promoted, "abc") == "semantic"
        pushed = engine.send(pushing("A pushed quokka"))["landings"][0]["id"]
    begin_epoch(engine.paths, "default", engine.now + 1000, "A test.")
    with closing(Engine(tmp_path)) as engine:
        engine.wait(1)
        later = engine.tell("quokka", entity="invoicing")
        kept = engine.tell("kept", entity="invoicing", attribute="other")
        assert purge(engine, retracted, ended, promoted, pushed, later)["pending"] == []
        assert engine.send(pushing("A pushed quokka"))["landings"][0]["outcome"] == "known"
        assert holding(tmp_path) == []
    maintenance.rebuild(engine.paths.main)
    with closing(Engine(tmp_path)) as engine:
        engine.wait(1)
        merged = Graph(engine).merge("invoicing", "billing")
        assert merged["moved"] == 1 and int(merged["session"].removeprefix("merge-")) > 10**9
        assert values(engine.recall("exact", entity="billing", attribute="other")) == ["kept"]
        for kind in (*SURVEYS, "projects", "sources", "entities", "recent"):
            assert engine.send({"kind": kind})["kind"] != "rejected"
        assert engine.send({"kind": "lineage", "id": kept})["kind"] == "traced"
        assert {engine.write("undo", session=session)["kind"] for session in ("push-1", "s-1")} == {"undone"}
        assert {code(engine.read(each)) for each in (retracted, ended, promoted, pushed, later)} == {"purged"}
        assert maintenance.verify(engine.paths.main).findings == []


def test_a_fact_is_traced_among_its_purged_relatives(engine):
    earlier, premise = engine.tell("quokka"), engine.tell("quokka", attribute="premise")
    note = engine.remember("A quokka memo")
    fact = engine.tell("kept", provenance=inferred(premise, note))
    dependent = engine.tell("quokka", attribute="dependent", provenance=inferred(fact))
    purge(engine, earlier, premise, note, dependent)
    traced = engine.send({"kind": "lineage", "id": fact})
    assert traced["kind"] == "traced" and "quokka" not in json.dumps(traced)
    relatives = (each for group in ("slot", "premises", "dependents") for each in traced[group]["items"])
    statuses = {each["id"]: each["status"] for each in relatives}
    assert statuses == {fact: "live"} | dict.fromkeys((earlier, premise, note, dependent), "purged")
    assert code(engine.send({"kind": "lineage", "id": earlier})) == "purged"


def test_a_bad_id_is_named_in_a_preview(engine):
    engine.tell()
    codes = [code(purge(engine, "f-0001", bad, dryRun=True)) for bad in ("f-0009", "n-0009", "x", "n-" + "9" * 30)]
    assert codes == ["unknown-fact", "unknown-note", "invalid-request", "invalid-request"]


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_forged_purge_cannot_change_what_was_said(engine, is_listed):
    engine.tell("true")
    with closing(database.open_writable(engine.paths.main)) as db:
        body = log.event_at(db, 1).body | {"value": text("false"), "purged": True}
        refs = {"facts": [1] * is_listed, "notes": [], "proposals": [], "erased": [(1, log.erase(db, 1, body))]}
        said = {"project": None, "salt": "", "marks": [], "sessions": []}
        log.insert(db, log.seal(log.Event(2, "purged", 1, engine.now + 1, "eve", refs, said), log.head(db).hash))
    assert "Event 1 was altered" in maintenance.verify(engine.paths.main).findings[0]


_DIES_AFTER_THE_COMMIT = """
import os, sys
from cairn.contract.caller import Caller
from cairn.memory.ledger import Job, Ledger
from cairn.store.paths import StorePaths
ledger = Ledger(StorePaths.in_home(sys.argv[1]))
ledger._scrubbed = lambda answer: os.kill(os.getpid(), 9)
ledger.commit([Job.of(Caller(), {"kind": "purge", "ids": ["n-0001"], "idempotencyKey": "k"})])
"""


def test_the_next_writer_finishes_a_purge_that_was_killed_and_removes_a_killed_backups_copy(tmp_path):
    with closing(Engine(tmp_path)) as engine:
        engine.remember("quokka")
    (work := swapping.staging(engine.paths)).make_home()
    shutil.copy(engine.paths.main, work.main)
    assert subprocess.run([sys.executable, "-c", _DIES_AFTER_THE_COMMIT, tmp_path]).returncode == -9
    assert holding(tmp_path) == ["cairn.db"] * 2
    with closing(Engine(tmp_path)) as engine:
        assert (holding(tmp_path), code(engine.read("n-0001"))) == ([], "purged")


def test_a_workspace_of_a_store_with_another_name_knows_its_backups(tmp_path):
    paths = StorePaths.at(tmp_path / "memory.db")
    Ledger(paths).close()
    paths.database("other").parent.mkdir(parents=True)
    taking.record(paths, "2026-06-01T00:00:00.000Z", "/mnt/backup")
    with closing(Ledger(paths, "other")) as ledger:
        [answer] = ledger.commit([Job.of(Caller(), {"kind": "purge", "actor": "ana", "dryRun": True})])
    assert json.loads(answer.body)["backups"][0]["path"] == "/mnt/backup"


def test_the_command_previews_and_then_erases_on_a_running_server(machine):
    home, conversation = machine.paths.home, ClaudeLog(machine.root / "logs/c1.jsonl", machine.work)
    with closing(Engine(home)) as engine:
        named = fill(engine)
    conversation.prompt("Why does the quokka fail?")
    conversation.answer("It was hungry.")
    ingest = ("ingest", "claude-sessions", "--path", conversation.path.parent)
    machine.run(*ingest)
    hits = items(machine.request({"kind": "search", "query": "quokka", "project": "*", "filter": {"type": "prompt"}}))
    named = (*named, *(hit["id"] for hit in hits))
    machine.paths.canvas().write_text(json.dumps({"version": 1, "pods": {"quokka": {"x": 1, "y": 1}}}))
    (home / "hooks").mkdir(exist_ok=True)
    (home / "hooks/brief-1").write_text("quokka")
    assert "Would erase" in machine.run("purge", *named).out and "brief-1" in holding(home)
    assert "and 4 notes" in machine.run("purge", *named, "--yes").out
    until(lambda: not holding(home), seconds=30)
    # The conversation goes on, and is then read again from its start.
    conversation.answer("Feed it.")
    machine.run(*ingest)
    conversation.path.rename(conversation.path.with_name("moved.jsonl"))
    machine.run(*ingest)
    assert holding(home) == [] and holding(home, b"feed it") and maintenance.verify(machine.paths.main).findings == []
