"""Looking after a store: verify, rebuild, export, import, and stores that must not be opened."""

import io
import json
import shutil
import sqlite3
import sys
from contextlib import closing

import apsw
import pytest
from typer.testing import CliRunner

from cairn.cli.main import build
from cairn.contract.errors import CairnError, StoreError
from cairn.memory import maintenance, projections
from cairn.memory.restoring import begin_epoch
from cairn.store import filesystem, lock, migrations
from tests.support.engine import Engine
from tests.support.machine import until
from tests.support.requests import asserting, ids, inferred, key, pushing, recalling, told

REMEMBERED = {**asserting("Größe \u2028 🙂"), "idempotencyKey": "remembered"}
WITHOUT_PURGES = "DROP INDEX purges; DROP TABLE unscrubbed;"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A closed store with every kind of event, and a row in every table."""
    with closing(Engine(tmp_path_factory.mktemp("original"))) as engine:
        engine.send(REMEMBERED)
        engine.tell("20", attribute="node", project="host/shop", provenance=told("rogue"))
        engine.tell("22", "dispute", attribute="node", project="host/shop", provenance=inferred("f-0001"))
        engine.tell("old", validFrom="2020-01-01")
        engine.write("confirm", factId="f-0001", provenance=told(), evidence=[{"path": "Makefile"}])
        engine.write("end", factId="f-0003")
        engine.write("retract", factId="f-0004")
        engine.write("undo", session="rogue")
        engine.send(asserting("refused", "fail"))
        engine.remember("# Deploys\n\nMigrate first.", source="deploy.md", tags=["ops"])
        engine.revise("n-0001", text="# Deploys\n\nDrain the queue first.")
        engine.write("forget", noteId=engine.remember("Deploy on Fridays."))
        page = {"source": "a.md", "author": "Ines Ruiz", "text": "Problem: Redis hangs\nFix: restart"}
        engine.ingest(page, cursors={"a.md": "1"})
        engine.remember("Checkout depends on ledger. See [[a]].", source="b.md", author="Ines Ruiz")
        engine.write("feedback", error="false-positive", name="Redis")
        engine.mine()
        engine.write("review", id="p-0001", decision="reject")
        engine.write("demote", id="n-0003", reason="It never helped")
        engine.write("forget", noteId="n-0002", purge=True)
        engine.write("record", verdicts=[{"factId": "f-0001", "index": 0, "status": "missing"}])
        engine.write("extend", classes=[{"name": "Intern"}])
        for name in ("ana", "bo"):
            engine.write("define", name=name, **{"class": "Person"})
        engine.write("link", **{"from": "ana", "type": "knows", "to": "bo"}, provenance=told())
        engine.remember("ana knows bo. bo works for Acme.")
        engine.write("define", name="Acme", **{"class": "Organization"})
        engine.write("link", **{"from": "bo", "type": "works-for", "to": "Acme"}, provenance=told())
        engine.mine()
        engine.tell("x", entity="person:ana")
        engine.write("merge", **{"from": "person:ana"}, into="ana")
        pushed = engine.send(pushing("A secret.", source="secret.md"))["landings"][0]["id"]
        engine.send({"kind": "purge", "ids": [pushed], "idempotencyKey": key()})
    begin_epoch(engine.paths, "default", engine.now, "A test.")
    with closing(Engine(engine.paths.home)) as engine:
        engine.tell("after", attribute="epoch")
    return engine.paths


@pytest.fixture
def store(machine, original):
    shutil.copytree(original.home, machine.paths.home)
    return machine.paths.main


@pytest.fixture(scope="module")
def exported(original):
    maintenance.export(original.main, file := io.BytesIO())
    return file.getvalue().decode().rstrip().split("\n")


@pytest.fixture
def command(machine, monkeypatch):
    """`cairn` inside this process, for the many cases of one command. Returns what it said."""
    monkeypatch.chdir(machine.work)

    def run(*arguments, expect=0, **env):
        done = CliRunner().invoke(build(arguments[0]), arguments, env=machine.env | env)
        is_error = isinstance(done.exception, CairnError)
        assert is_error or isinstance(done.exception, SystemExit | None), done.exception
        assert (2 if is_error else done.exit_code) == expect, (done.output, done.exception)
        return str(done.exception) if is_error else done.output

    return run


def edit(path, sql):
    with closing(apsw.Connection(str(path))) as db:
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
        db.execute(sql).fetchall()


def contents(path):
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as db:
        return {t: db.execute(f"SELECT * FROM {t}").fetchall() for t in ("events", "receipts", *projections.TABLES)}


def counted(path, table):
    return len(contents(path)[table])


@pytest.mark.parametrize(
    ("sql", "finding"),
    [
        ("UPDATE events SET body = replace(body, '20', '21') WHERE position = 2", "Event 2 was altered: its body"),
        ("UPDATE events SET actor = 'eve' WHERE position = 3", "Event 3 was altered: its header"),
        ("DELETE FROM events WHERE position = 4", "Event 4 is missing"),
        ("DELETE FROM events WHERE position = (SELECT max(position) FROM events)", "Event {last} is missing"),
    ],
)
def test_a_broken_chain_is_named_and_neither_exported_nor_rebuilt_from(machine, command, store, sql, finding):
    finding = finding.format(last=counted(store, "events"))
    sound = {"events": counted(store, "events"), "head": maintenance.verify(store).head, "findings": []}
    workspaces = [{"workspace": "default", **sound, "links": 0, "stamps": 0, "notices": []}]
    assert json.loads(command("verify", "--json")) == {
        "kind": "verified",
        "ok": True,
        **sound,
        "workspaces": workspaces,
    }
    command("export", "backup.jsonl")
    backup = (machine.work / "backup.jsonl").read_bytes()
    edit(store, sql)
    before = contents(store)
    assert finding in command("export", "backup.jsonl", expect=2)
    assert (machine.work / "backup.jsonl").read_bytes() == backup
    assert finding in command("verify", expect=1)
    assert finding in command("rebuild", expect=2)
    assert contents(store) == before


@pytest.mark.parametrize("table", projections.TABLES)
def test_verify_compares_every_projection(store, table):
    edit(store, f"DELETE FROM {table}")
    [finding] = maintenance.verify(store).findings
    assert f"table {table} differs" in finding


@pytest.mark.parametrize("sql", ["INSERT INTO words (words) VALUES ('delete-all')", "DROP TABLE words"])
def test_a_damaged_keyword_index_is_named_and_rebuilt(store, sql):
    edit(store, sql)
    [finding] = maintenance.verify(store).findings
    assert finding.startswith("The keyword index")
    maintenance.rebuild(store)
    with closing(Engine(store.parent)) as engine:
        assert engine.search("Größe")["hits"][0]["id"] == "f-0001"


def test_rebuild_recreates_the_projections_and_keeps_the_receipts(machine, store):
    before = contents(store)
    edit(store, "UPDATE facts SET document = replace(document, '22', '23'); DROP TABLE spans")
    assert "cairn rebuild" in machine.run("recall", expect=2).err
    assert "spans is missing" in machine.run("verify", expect=1).out
    assert f"{len(before['events'])} events" in machine.run("rebuild").out
    assert contents(store) == before


def searches(path):
    with closing(Engine(path.parent)) as engine:
        times = ({}, {"knownAt": engine.read("n-0002")["note"]["recordedAt"]})
        return [engine.search(query, **at)["hits"] for query in ("deploy", "migrate", "ops", "größe") for at in times]


def test_search_answers_alike_after_a_rebuild_and_an_import(machine, store):
    before = searches(store)
    assert [len(hits) for hits in before] == [1, 2, 0, 0, 1, 1, 1, 1]
    with (backup := machine.work / "memory.jsonl").open("wb") as file:
        maintenance.export(store, file)
    with backup.open("rb") as file:
        maintenance.import_(copy := machine.work / "cairn.db", file)
    edit(store, "INSERT INTO words (words) VALUES ('delete-all')")
    assert not any(searches(store))
    maintenance.rebuild(store)
    assert searches(store) == searches(copy) == before


def test_the_notes_of_a_store_from_before_lessons_are_mined(machine):
    with closing(Engine(machine.paths.home)) as engine:
        engine.remember("Problem: KeyError: 'cart'\nFix: create it on login")
    edit(
        machine.paths.main,
        WITHOUT_PURGES + "DROP TABLE runs; DROP TABLE mining; DROP TABLE clues; PRAGMA user_version = 2",
    )
    assert until(lambda: machine.json("lessons", "KeyError: 'cart'")["lessons"])[0]["source"] == "n-0001"
    assert maintenance.verify(machine.paths.main).findings == []


def test_a_store_from_before_notes_is_migrated_and_its_facts_are_found(machine):
    with closing(Engine(machine.paths.home)) as engine:
        first = engine.send(REMEMBERED)
        engine.tell("make ship", attribute="deploy.command")
        engine.tell("just ship", attribute="deploy.command")
    added = ("versions", "forgettings", "note_spans", "passages", "word_places", "words", "vectors", "vector_model")
    added += ("feeds", "feed_events", "cursors", "runs", "lessons", "citations", "lesson_keys", "mining", "clues")
    added += ("entities", "entity_names", "edges", "extensions", "merges", "moves")
    edit(
        machine.paths.main,
        "".join(f"DROP TABLE {table};" for table in added) + WITHOUT_PURGES + "PRAGMA user_version = 1",
    )
    assert ids(machine.json("search", "ship")) == ["f-0003"]
    assert machine.request(REMEMBERED) == first
    assert maintenance.verify(machine.paths.main).findings == []
    assert machine.paths.main.with_name("cairn.db.format-1").exists()


def test_rebuild_takes_over_from_an_on_demand_server(machine, store):
    before = machine.json("recall")["beliefs"]
    machine.run("rebuild")
    assert machine.json("recall")["beliefs"] == before


def test_export_and_import_round_trip_a_store(machine, command, store):
    recalled = machine.request(recalling())["beliefs"]
    machine.run("export", "memory.jsonl")
    copy = {"CAIRN_HOME": str(machine.root / "copy")}
    events, receipts = counted(store, "events"), counted(store, "receipts")
    imported = machine.run("import", stdin=(machine.work / "memory.jsonl").read_bytes(), **copy)
    assert f"{events} events and {receipts} receipts" in imported.out and "use `cairn restore`" in imported.err
    assert contents(machine.root / "copy" / "cairn.db") == contents(store)
    assert machine.run("export", **copy).stdout == (machine.work / "memory.jsonl").read_bytes()
    assert machine.request(recalling(), **copy)["beliefs"] == recalled
    assert machine.request(REMEMBERED, **copy)["fact"]["id"] == "f-0001"
    assert f"already holds {events} events" in command("import", "memory.jsonl", expect=2, **copy)
    assert "the store itself" in command("export", str(store), expect=2)
    assert machine.run("export", "/dev/stdout").stdout == machine.run("export").stdout


@pytest.mark.parametrize(
    "resave",
    [
        lambda lines: "\r\n".join(lines).encode("utf-8-sig"),
        lambda lines: "\n\n".join(lines).encode("utf-16"),
        lambda lines: "\n".join(json.dumps(json.loads(line), sort_keys=True) for line in lines).encode(),
    ],
)
def test_an_export_is_read_however_it_was_saved(machine, command, store, exported, resave):
    (machine.work / "saved").write_bytes(resave(exported))
    command("import", "saved", CAIRN_HOME="copy")
    assert contents(machine.work / "copy" / "cairn.db") == contents(store)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [*lines[:4], lines[4][:50]], "Line 5 is not JSON"),
        (lambda lines: lines[:3] + lines[4:], "Event 3 is missing"),
        (lambda lines: lines[:-2] + lines[-1:], "lines were lost or changed"),
        (lambda lines: [line.replace("rogue", "vogue") for line in lines], "Event 2 was altered"),
        (lambda lines: lines[:2] + lines[1:], "twice"),
        (lambda lines: lines + lines, "follows the end line"),
        (lambda lines: [lines[0].replace("1", "2"), *lines[1:]], "upgrade Cairn"),
        (lambda lines: ['{"type": "entity"}'], "not a Cairn export"),
    ],
)
def test_a_damaged_export_imports_nothing(machine, command, exported, damage, cause):
    (machine.work / "damaged").write_bytes("\n".join(damage(exported)).encode())
    assert cause in command("import", "damaged", expect=2, CAIRN_HOME="copy")
    assert not any(contents(machine.work / "copy" / "cairn.db").values())


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def replace_with_the_typescript_store(path):
    path.unlink()
    edit(path, "CREATE TABLE facts (id, body); CREATE TABLE stamps (key, body)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: edit(path, "PRAGMA user_version = 99"), "newer version of Cairn"),
        (lambda path: overwrite(path, 0, bytes(100)), "is damaged"),
        (lambda path: overwrite(path, 4096, b"\xff" * 4096), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "is damaged"),
        (replace_with_the_typescript_store, "TypeScript Cairn"),
    ],
)
def test_a_store_that_cannot_be_trusted_is_named_and_left_untouched(machine, command, store, spoil, message):
    spoil(store)
    before = store.read_bytes()
    of_writer = machine.run("serve", "writer", expect=2).err
    for error in (of_writer, *(command(name, expect=2) for name in ("recall", "rebuild", "init"))):
        assert message in error
        assert str(store) in error
    assert store.read_bytes() == before


def test_a_network_file_system_is_refused_before_anything_is_created(machine, monkeypatch):
    mounts = machine.root / "mounts"
    mounts.write_text(f"/dev/sda / ext4 rw 0 0\nnas:/homes {machine.home}/my\\040share nfs4 rw 0 0\n")
    monkeypatch.setattr(filesystem, "MOUNT_TABLE", mounts)
    remote = type(machine.paths).in_home(machine.home / "my share" / "store")
    with pytest.raises(StoreError, match=r"network file system \(nfs4"), lock.writer_lock(remote, lock.Role.WRITER):
        pass
    assert not remote.home.exists()
    filesystem.require_local(machine.home / "my share 2")
    monkeypatch.setenv("CAIRN_ALLOW_NETWORK_FS", "1")
    filesystem.require_local(remote.main)


def test_every_command_that_opens_a_store_refuses_a_network_file_system(machine, store):
    (mounts := machine.root / "mounts").write_text(f"nas:/homes {machine.home} nfs4 rw 0 0\n")
    script = f"""
import pathlib, cairn.store.filesystem, cairn.cli.main
cairn.store.filesystem.MOUNT_TABLE = pathlib.Path({str(mounts)!r})
cairn.cli.main.main()
"""
    before = {path: path.read_bytes() for path in machine.paths.home.iterdir()}
    for command in ("recall", "init", "dev", "serve writer", "serve api", "verify", "rebuild", "import"):
        process = machine.start(sys.executable, "-c", script, *command.split())
        assert (process.wait(60), "network file system (nfs4" in process.log.read_text()) == (2, True), command
    assert {path: path.read_bytes() for path in machine.paths.home.iterdir()} == before


def test_a_migration_is_backed_up_and_atomic(store, monkeypatch):
    before = contents(store)
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, "CREATE TABLE later (x); SELECT no_such_function()"])
    with pytest.raises(StoreError):
        maintenance.open_current(store)

    migrations.STEPS[-1] = "CREATE TABLE later (x)"
    with closing(maintenance.open_current(store)) as db:
        assert db.pragma("user_version") == len(migrations.STEPS)
    assert contents(store) == contents(store.with_name(f"cairn.db.format-{len(migrations.STEPS) - 1}")) == before


def test_stock_sqlite_reads_the_store_and_cannot_edit_the_log_by_accident(store):
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            db.execute("DELETE FROM events")
