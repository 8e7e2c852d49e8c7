"""`cairn import` of the TypeScript Cairn's database and of the MCP memory server's file."""

import json
import random
import re
import subprocess
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from cairn.client.client import Client
from cairn.contract.errors import CairnError
from cairn.contract.limits import DISPUTES_MAX
from cairn.contract.scope import with_context
from cairn.contract.times import DAY_MS, format_time, parse_time
from cairn.ingest.imports import mcp_graph, mcp_memory
from cairn.ingest.imports.opening import opened
from cairn.ingest.imports.report import Report
from cairn.ingest.imports.typescript import merging, tables
from cairn.ingest.imports.typescript.facts import facts_of
from cairn.ingest.imports.typescript.keys import keys_of
from cairn.memory import adopting, maintenance
from tests.support.machine import CAIRN
from tests.support.requests import asserting, code, draft, inferred, items, recalling, step, values

SAMPLE = Path(__file__).parents[3] / "shared/data/samples/mcp-memory/memory.jsonl"
CANARY = "fake-canary-91"
SHOP = "github.com/acme/shop"


def day(number):
    return format_time(parse_time("2026-01-01") + round(number * DAY_MS))


class InProcess(Client):
    def __init__(self, engine, project=None):
        super().__init__(engine.paths, project=project)
        self.engine = engine

    def request(self, request):
        return self.engine.send(with_context(request, {"project": self.project, "session": self.session}))


class OldStore:
    """It stays open, so that its rows are in the -wal file, as they are while the old tool runs."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.path = folder / "cairn.db"
        self.db = apsw.Connection(str(self.path))
        self.db.pragma("journal_mode", "wal")
        self.db.pragma("synchronous", "off")
        for table, key in (("facts", "id"), ("retractions", "fact_id"), ("stamps", "key")):
            self.db.execute(f"CREATE TABLE {table} ({key} TEXT PRIMARY KEY, body TEXT NOT NULL)")

    def close(self):
        self.db.close()

    def put(self, table, key, body):
        self.db.execute(f"INSERT INTO {table} VALUES (?, ?)", (key, json.dumps(body)))

    def stamp(self, key, response):
        self.put("stamps", key, {"key": key, "requestHash": "0" * 64, "response": response})

    def fact(self, number, value, on, supersedes=None, **fields):
        """Returns the request that would have written it."""
        name, written = f"f-{number:04d}", draft(value, **fields)
        fact = {"id": name, **written, "assertedAt": day(on), "supersedes": supersedes and f"f-{supersedes:04d}"}
        self.put("facts", name, fact)
        self.stamp(key := f"assert-{number}", {"kind": "asserted", "fact": fact})
        on_conflict = "supersede" if supersedes else "fail"
        return {"kind": "assert", "idempotencyKey": key, "onConflict": on_conflict, "draft": written}

    def retract(self, number, on):
        fields = {"factId": (name := f"f-{number:04d}"), "reason": "it was a typo", "session": "desk"}
        self.put("retractions", name, retraction := {**fields, "retractedAt": day(on)})
        self.stamp(key := f"retract-{number}", {"kind": "retracted", "factId": name, "retraction": retraction})
        return {"kind": "retract", "idempotencyKey": key, **fields}

    def read(self, engine):
        report = Report()
        with opened(str(self.path)) as file:
            rows = tables.read(file, report)
        return rows, facts_of(rows, engine.now, report), report

    def adopted_by(self, engine):
        rows, facts, report = self.read(engine)
        adopting.adopt(engine.paths, facts, keys_of(rows.stamps, facts, report))
        assert maintenance.verify(engine.paths.main).findings == []
        return report

    def merged_into(self, engine, project=SHOP):
        _, facts, report = self.read(engine)
        merging.send(InProcess(engine, project), facts, engine.now, report)
        return report


@pytest.fixture
def old(tmp_path):
    with closing(OldStore(tmp_path / "old")) as store:
        yield store


def fill(old):
    """Ids with gaps, times out of their order, a supersession, a revival and an inference."""
    return [
        old.fact(84, "make test", 10),
        old.fact(87, "20", 20, attribute="node", validity={"kind": "ttl", "staleAfterSeconds": 60}),
        old.fact(92, "ana", 15, attribute="owner"),
        old.fact(102, "just test", 30, supersedes=84),
        old.fact(113, "jsut test", 40, supersedes=102),
        old.fact(117, "green", 45, attribute="ci", provenance=inferred("f-0092", "f-0102")),
        old.retract(113, 50),
    ]


def said(report):
    return "\n".join(f"{problem.name}: {problem.cause}" for problem in report.problems)


def history(engine, **fields):
    return engine.send({"kind": "history", "entity": "repo:acme/shop", **fields})["entries"]


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())


def test_an_empty_store_keeps_ids_times_supersessions_and_revivals(engine, old):
    fill(old)
    assert old.adopted_by(engine).problems == []
    assert [(e["fact"]["id"], e["recordedAt"], e["fact"]["supersedes"], e["status"]) for e in history(engine)] == [
        ("f-0084", day(10), None, "superseded"),
        ("f-0087", day(20), None, "live"),
        ("f-0092", day(15), None, "live"),
        ("f-0102", day(30), "f-0084", "live"),
        ("f-0113", day(40), "f-0102", "retracted"),
        ("f-0117", day(45), None, "live"),
    ]
    assert values(engine.recall(knownAt=day(17))) == ["make test", "ana"]
    assert values(engine.recall(knownAt=day(47))) == ["20", "ana", "jsut test", "green"]
    assert [belief["freshness"] for belief in engine.recall()["beliefs"]] == ["stale", "fresh", "fresh", "fresh"]
    assert items(engine.search("owner"))[0]["id"] == "f-0092"
    assert engine.tell("bo", attribute="owner") == "f-0118"
    assert engine.belief("f-0117")["freshness"] == "stale"


@pytest.mark.parametrize("project", [None, SHOP, "github.com/acme/other"])
def test_an_old_key_replays_its_response_and_refuses_another_request(engine, old, project):
    requests = fill(old)
    old.stamp("refused", {"kind": "rejected", "error": {"code": "conflict"}})
    assert "key refused: Its request was rejected" in said(old.adopted_by(engine))
    client, position = InProcess(engine, project), engine.position
    for request in requests:
        other = {**asserting("another"), "idempotencyKey": request["idempotencyKey"]}
        assert code(client.request(other)) == "idempotency-conflict"
        [[body]] = old.db.execute("SELECT body FROM stamps WHERE key = ?", (request["idempotencyKey"],))
        first, again = json.loads(body)["response"], client.request(request)
        part = "fact" if "fact" in first else "retraction"
        assert again[part].items() >= first[part].items()
    assert again["restored"] == ["f-0102"]
    assert client.request({**requests[0], "onConflict": "supersede"})["fact"]["id"] == "f-0084"
    assert code(client.request({**requests[3], "onConflict": "fail"})) == "idempotency-conflict"
    assert code(client.request({**requests[0], "idempotencyKey": "refused"})) == "idempotency-conflict"
    assert engine.position == position


def test_a_failure_half_way_leaves_the_store_empty(engine, old, monkeypatch):
    fill(old)
    monkeypatch.setattr(adopting.receipts, "insert", lambda db, receipt: db.execute("SELECT no_such_function()"))
    with pytest.raises(CairnError):
        old.adopted_by(engine)
    assert (engine.position, engine.recall()["beliefs"]) == (0, [])


@pytest.mark.parametrize("route", [OldStore.adopted_by, OldStore.merged_into])
def test_what_the_old_tool_let_in_is_mended_and_named(engine, old, route):
    flaws = [
        ({"validity": {"kind": "expires", "at": "next week"}}, "'next week'), so it holds until it is superseded"),
        ({"validity": {"kind": "expires", "at": "2026-02-01T09:30"}}, "was read as 2026-02-01T09:30:00Z"),
        ({"validity": {"kind": "ttl", "staleAfterSeconds": 0}}, "staleAfterSeconds is out of range"),
        ({"provenance": inferred("f-0001", "f-0999")}, "('f-0999'), and keeps its other premises"),
        ({"provenance": inferred("f-0005")}, "None of its premises is an earlier fact ('f-0005')"),
        ({"provenance": {"kind": "observed", "command": f"DB_PASS={CANARY} psql", "session": "s"}}, "redacted"),
        ({"attribute": "db.password", "value": CANARY}, "A credential was redacted"),
        ({"attribute": "cairn.version"}, "its own is 'imported.cairn.version'"),
        ({"value": {"kind": "instant", "at": "soon"}}, "is kept as text"),
        ({"entity": "two\nlines \ud83d"}, "one line"),
        ({"value": " "}, "is kept as text"),
        ({"value": "long " * 4000}, "was cut to the limit"),
        ({"on": 9000}, "is no time in the past"),
        ({"supersedes": 999}, "It supersedes 'f-0999'"),
        ({"provenance": None}, "Its provenance is not valid here"),
    ]
    for number, (fields, _) in enumerate(flaws, 1):
        old.fact(number, **{"value": "x", "on": number, "attribute": f"a{number}", **fields})
    old.put("facts", "first", {**draft("named"), "assertedAt": day(1)})
    old.put("facts", "f-0050", "torn")
    old.retract(777, 20)
    report = route(old, engine)
    for number, (_, cause) in enumerate(flaws, 1):
        assert re.search(f"^f-{number:04d}: .*{re.escape(cause)}", said(report), re.MULTILINE), number
    assert "stands for 'first'" in said(report)
    assert "f-0777: It is retracted, but there is no such fact" in said(report)
    assert {problem.name for problem in report.problems if problem.is_failure} == {"f-0012", "f-0050"}
    beliefs = engine.recall()["beliefs"]
    assert len(beliefs) == len(flaws) + 1
    assert [belief["freshness"] for belief in beliefs[:2]] == ["fresh", "expired"]
    assert CANARY.encode() not in stored_bytes(engine.paths.home) + said(report).encode()
    position = engine.position
    old.merged_into(engine)
    assert engine.position == position


def test_a_store_with_facts_gets_new_ids_valid_times_and_disputes(engine, old):
    ours, agreed = engine.tell("22", attribute="node", project=SHOP), engine.tell("ana", attribute="owner")
    fill(old)
    report = old.merged_into(engine)
    assert values(engine.recall(validAt=day(17))) == ["make test", "ana"]
    assert sorted(values(engine.recall(validAt=day(47)))) == ["20", "ana", "green", "just test"]
    beliefs = {belief["current"]["value"]["text"]: belief for belief in engine.recall()["beliefs"]}
    assert sorted(beliefs) == ["20", "22", "ana", "green", "just test"]
    assert beliefs["20"]["disputedBy"] == [ours]
    assert f"disputes {ours}" in said(report)
    assert "It was stale" in said(report)
    assert (beliefs["ana"]["current"]["id"], beliefs["ana"]["assurance"]["confirmations"]) == (agreed, 0)
    premises = [engine.read(name)["fact"]["value"]["text"] for name in beliefs["green"]["assurance"]["from"]]
    assert (premises, beliefs["green"]["freshness"]) == (["ana", "just test"], "fresh")
    [retracted] = [entry for entry in history(engine) if entry["status"] == "retracted"]
    assert retracted["amendments"][0]["reason"] == "it was a typo"


def test_a_second_run_leaves_alone_what_was_decided_since(engine, old):
    engine.tell("x", attribute="other")
    fill(old)
    old.merged_into(engine)
    engine.tell("mise test")
    engine.write("retract", factId=engine.recall("attribute", attribute="owner")["beliefs"][0]["current"]["id"])
    position = engine.position
    report = old.merged_into(engine, project="github.com/acme/other")
    assert (engine.position, +report.added, report.present["fact"]) == (position, {}, 6)


def test_names_that_several_projects_hold_are_imported_as_shared(engine, old):
    for project in ("host/a", "host/b"):
        engine.tell(project, project=project)
    old.fact(1, "make test", 1)
    old.merged_into(engine, project=None)
    assert values(engine.recall(project="host/c")) == ["make test"]


def test_a_fact_with_too_many_rivals_joins_them(engine, old):
    engine.write("batch", requests=[step(f"value {number}", "add") for number in range(DISPUTES_MAX + 1)])
    old.fact(1, "make test", 1)
    assert "too many rivals" in said(old.merged_into(engine))
    assert len(values(engine.recall())) == DISPUTES_MAX + 2


@pytest.mark.parametrize("seed", range(16))
def test_importing_a_growing_store_again_and_again_shows_what_it_shows(engine, old, seed):
    chance, stacks, on = random.Random(seed), {"a": [], "b": []}, 1
    for number in range(1, 25):
        attribute, on = chance.choice("ab"), on + chance.choice([0, 1])
        stack = stacks[attribute]
        if stack and chance.random() < 0.35:
            old.retract(stack.pop()[0], on)
        else:
            old.fact(number, value := chance.choice("xyz"), on, stack[-1][0] if stack else None, attribute=attribute)
            stack.append((number, value))
        if number % 4 == 0:
            report = old.adopted_by(engine) if seed % 2 and number == 4 else old.merged_into(engine)
            assert report.problems == []
            for attribute, stack in stacks.items():
                assert values(engine.recall("attribute", attribute=attribute)) == [value for _, value in stack[-1:]]
    position = engine.position
    old.merged_into(engine)
    assert engine.position == position


def test_the_error_for_an_old_store_in_our_place_gives_steps_that_work(machine):
    with closing(OldStore(machine.paths.home)) as old:
        requests = fill(old)
    steps = machine.run("recall", expect=2).err.partition("then run: ")[2]
    assert steps in machine.run("import", machine.paths.home, expect=2).err
    env = machine.env | {"PATH": f"{Path(CAIRN).parent}:{machine.env['PATH']}"}
    done = subprocess.run(steps, shell=True, env=env, cwd=machine.work, capture_output=True, text=True, check=True)
    assert "Imported 6 facts, 1 retraction and 7 keys" in done.stdout
    assert machine.request(requests[3])["fact"]["id"] == "f-0102"
    assert "Imported nothing new" in machine.run("import", machine.paths.home / "typescript").out


def test_a_server_takes_both_formats_and_the_files_stay_as_they_were(machine, old):
    fill(old)
    before, server = {path: path.read_bytes() for path in old.path.parent.iterdir()}, {"CAIRN_URL": machine.dev().url}
    assert "Imported 6 facts and 1 retraction" in machine.run("import", old.path, **server).out
    assert {path: path.read_bytes() for path in old.path.parent.iterdir()} == before
    done = machine.run("import", stdin=jsonl(*GRAPH) + b"\n{torn", expect=1, **server)
    assert "standard input: line 5: It is not JSON" in done.err
    assert "Imported 2 entity notes, 2 types and 2 relations" in done.out
    machine.run("undo", re.search(r"cairn undo (\S+)", done.out)[1], "--reason", "wrong file", **server)
    assert values(machine.request(recalling(), **server)) == ["20", "ana", "just test", "green"]
    assert "which are what `cairn import` reads" in machine.run("import", stdin=b"# Notes", expect=2, **server).err


def test_any_other_database_is_refused_by_name(engine, old, tmp_path):
    old.db.execute("DROP TABLE stamps")
    for path, cause in ((old.path, "what `cairn import` reads"), (engine.paths.main, "`cairn export`")):
        with opened(str(path)) as file, pytest.raises(CairnError, match=cause):
            tables.read(file, Report())
    with pytest.raises(CairnError, match="is a folder with no"), opened(str(tmp_path)):
        pass


def entity(name, kind, *observations):
    return {"type": "entity", "name": name, "entityType": kind, "observations": list(observations)}


def relation(origin, kind, target):
    return {"type": "relation", "from": origin, "to": target, "relationType": kind}


def jsonl(*records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode()


GRAPH = [
    entity("Zoë", "person", "Prefers tabs", "Speaks\u2028Portuguese"),
    entity("Shop", "service"),
    relation("Zoë", "works on", "Shop"),
    relation("Zoë", "works on", "Billing"),
]


def load(engine, data):
    report = Report()
    mcp_memory.send(InProcess(engine, SHOP), mcp_graph.read(data, report), report)
    return report


def statements(engine):
    facts = (belief["current"] for belief in engine.recall()["beliefs"])
    return [(f["entity"], f["attribute"], f["value"].get("text") or f["value"]["entity"]) for f in facts]


@pytest.mark.parametrize(
    "data",
    [
        jsonl(*GRAPH),
        (jsonl(*GRAPH).decode().replace("\n", "\r\n\r\n") + "\r\n").encode("utf-8-sig"),
        jsonl(*GRAPH).decode().encode("utf-16"),
        jsonl(*GRAPH).decode().encode("utf-16-be"),
        json.dumps({"entities": GRAPH[:2], "relations": GRAPH[2:]}, indent=2).encode(),
        json.dumps(GRAPH).encode(),
    ],
    ids=["plain", "windows", "utf-16", "unmarked", "document", "list"],
)
def test_a_graph_becomes_notes_and_facts(engine, data):
    assert load(engine, data).problems == []
    assert statements(engine) == [
        ("Zoë", "type", "person"),
        ("Shop", "type", "service"),
        ("Zoë", "works on", "Shop"),
        ("Zoë", "works on", "Billing"),
    ]
    [hit] = items(engine.search("tabs"))
    assert (hit["source"], hit["title"]) == ("mcp-memory:Zoë", "Zoë")
    assert engine.read(hit["id"])["note"]["text"] == "Zoë (person)\n\n- Prefers tabs\n- Speaks\u2028Portuguese"
    assert items(engine.search("billing"))[0]["kind"] == "fact"


def test_a_changed_graph_adds_only_the_change(engine):
    load(engine, jsonl(*GRAPH))
    engine.write("retract", factId="f-0004")
    position = engine.position
    assert (+load(engine, jsonl(*GRAPH)).added, engine.position) == ({}, position)
    report = load(engine, jsonl(*GRAPH, entity("Shop", "service", "Runs on 7311"), relation("Shop", "uses", "Redis")))
    assert (report.added, engine.position) == ({"entity note": 1, "relation": 1}, position + 2)
    assert items(engine.search("7311"))[0]["id"] == "n-0002"


def test_bad_lines_are_named_and_credentials_redacted(engine):
    lines = [
        b"\xff\x00 torn",
        jsonl(entity("Db", "service", f"export DB_PASSWORD={CANARY}", 5432)),
        jsonl({"type": "entity"}),
        jsonl([1]),
        jsonl(relation("Db", "cairn.link", "n" * 600)),
        jsonl(entity("Db password", "secret", CANARY)),
        jsonl(entity("Huge", "log", *(f"{number} " + "line " * 220_000 for number in range(2)))),
        jsonl(entity("Zoë", "person"))[:31],
    ]
    report = load(engine, b"\n".join(lines))
    failed = {problem.name for problem in report.problems if problem.is_failure}
    assert failed == {"line 1", "line 3", "line 4", "line 7", "line 8"}
    assert "line 2: A credential was redacted" in said(report)
    assert engine.read("n-0001")["note"]["text"] == "Db (service)\n\n- export DB_PASSWORD=[REDACTED]\n- 5432"
    assert ("Db", "imported.cairn.link") in [statement[:2] for statement in statements(engine)]
    assert CANARY.encode() not in stored_bytes(engine.paths.home)


def test_a_graph_larger_than_a_batch(engine):
    report = load(engine, jsonl(*(entity(f"e{number}", "thing") for number in range(300))))
    assert (report.added, engine.position) == ({"entity note": 300, "type": 300}, 600)


@pytest.mark.skipif(not SAMPLE.exists(), reason="no samples")
def test_all_of_a_real_graph_can_be_found(engine):
    assert load(engine, SAMPLE.read_bytes()).added == {"entity note": 18, "type": 18, "relation": 23}
    for record in map(json.loads, SAMPLE.read_text().splitlines()):
        if record["type"] == "relation":
            assert (record["from"], record["relationType"], record["to"]) in statements(engine)
        for observation in record.get("observations", ()):
            assert record["name"] in [hit["title"] for hit in items(engine.search(observation, limit=3))]
