"""The access log: what a door queues, what the writer keeps, and what `accesses` finds."""

from contextlib import closing

import apsw
import orjson
import pytest

from cairn.contract.caller import Answer, Caller
from cairn.contract.errors import StoreError, unavailable
from cairn.contract.times import DAY_MS, format_time, now_ms
from cairn.memory.audit.verifying import verify
from cairn.service import accessed
from cairn.service.settings import Settings
from cairn.store.access_chain import terms_of
from cairn.store.access_log import AccessLog, Batch
from cairn.writer.auditing import Auditor
from tests.support.requests import asserting, code, recalling
from tests.support.team import Team

ANA = Caller(actor="ana", token="t-0123456789ab")


class Wire:
    """Hands a door's messages to the writer's auditor. It can be cut before or after that."""

    def __init__(self, paths):
        self.auditor, self.cut = Auditor(paths), None

    async def ask(self, op, message, seconds):
        try:
            if self.cut != "before":
                self.auditor.record(orjson.dumps(message, default=tuple))
        except StoreError as error:
            return Answer.refusing(unavailable(str(error)))
        if self.cut:
            raise unavailable("The writer is not running")
        return Answer(b"")


@pytest.fixture
def wire(engine):
    made = Wire(engine.paths)
    yield made
    made.auditor.close()


def record(paths, *batches, days=90):
    """Each is a time and its entries, as an actor, a kind and ids."""
    for at, *asked in batches:
        entries = [(at, actor, None, "http", kind, "ok", ids) for actor, kind, ids in asked]
        batch = Batch(f"door-{at}", 1, 0, at, orjson.dumps(entries).decode(), " ".join(terms_of(entries)))
        with closing(AccessLog(paths.access())) as log:
            log.record(batch, days, at)


def listed(engine, **wanted):
    return engine.send({"kind": "accesses", "filter": wanted})["entries"]


def gist(entries):
    return [entry.get("ids", entry.get("lost")) for entry in entries]


def findings(paths, days=90):
    return verify(paths, None, days, None, [])[0].findings


@pytest.mark.anyio
async def test_a_resend_is_not_doubled_and_an_overflow_is_a_gap(engine, wire, monkeypatch):
    monkeypatch.setattr(accessed, "BACKLOG_BYTES_MAX", 200)
    queue = accessed.AccessQueue(wire, Settings())
    for number, wire.cut in enumerate(["after", "before", "before", "before", "before"], 1):
        queue.add(ANA, "recall", Answer(b"{}"), [f"f-000{number}"])
        await queue.flush()
    wire.cut = None
    await queue.close()
    assert gist(listed(engine)) == [3, ["f-0002"], ["f-0001"]]
    assert gist(listed(engine, id="f-0004")) == [3]
    assert findings(engine.paths) == []


@pytest.mark.anyio
async def test_a_log_that_cannot_be_written_fails_health_and_a_lost_file_is_a_gap(engine, wire):
    queue, path = accessed.AccessQueue(wire, Settings()), engine.paths.access()
    queue.add(ANA, "read", Answer(b"{}"), ["f-0001"])
    await queue.flush()
    wire.auditor.close()
    path.write_bytes(b"not a database" * 100)
    queue.add(ANA, "read", Answer(b"{}"), ["f-0002"])
    await queue.flush()
    assert "is damaged" in wire.auditor.state("default")["audit"]["message"]
    assert not wire.auditor.state("other")["audit"]["ok"]
    path.unlink()
    await queue.close()
    assert wire.auditor.state("default")["audit"]["ok"]
    assert gist(listed(engine)) == [["f-0002"], None]


@pytest.mark.anyio
async def test_nothing_is_kept_when_it_is_off_or_of_probes_or_for_a_deleted_workspace(engine, wire):
    off, on = (accessed.AccessQueue(wire, Settings(access_days=days)) for days in (0, 1))
    off.add(ANA, "read", Answer(b"{}"), ["f-0001"])
    on.add(ANA, "health", Answer(b"{}"), [])
    on.add(ANA, "changes", Answer(b"{}"), [])
    on.add(ANA._replace(workspace="gone"), "read", Answer(b"{}"), ["f-0001"])
    await off.close()
    await on.close()
    assert not engine.paths.access().exists()
    assert not engine.paths.workspaces_folder.exists()
    assert listed(engine) == []


def test_filters_and_pages(engine):
    start = now_ms() - DAY_MS
    asked = [("ana", "read", ["f-0001"]), ('bo "OR', "recall", ["f-0001", "f-0002"]), ("ana", "recall", [])]
    record(engine.paths, *[(start + hour * 3_600_000, *asked) for hour in range(4)])
    everything = listed(engine)
    assert [entry["link"] for entry in everything] == [4, 4, 4, 3, 3, 3, 2, 2, 2, 1, 1, 1]
    assert gist(listed(engine, actor='bo "OR')) == [["f-0001", "f-0002"]] * 4
    assert gist(listed(engine, actor="ana", id="f-0001")) == [["f-0001"]] * 4
    assert listed(engine, kind="read", id="f-0002") == []
    assert listed(engine, since=everything[8]["at"], until=everything[0]["at"]) == everything[3:9]
    paged, request = [], {"kind": "accesses", "limit": 5}
    while "nextCursor" in (page := engine.send(request)):
        paged, request = paged + page["entries"], request | {"cursor": page["nextCursor"]}
        record(engine.paths, (now_ms(), asked[0]))
    assert paged + page["entries"] == everything
    assert code(engine.send(request | {"filter": {"actor": "ana"}})) == "invalid-request"
    assert code(engine.send({"kind": "accesses", "filter": {"id": '" OR'}})) == "invalid-request"
    engine.paths.access().unlink()
    assert code(engine.send(request)) == "resync"


def test_a_batch_that_waited_for_the_writer_is_found_by_its_own_time(engine):
    entries = [(now_ms() - DAY_MS, "ana", None, "http", "read", "ok", ["f-0001"])]
    with closing(AccessLog(engine.paths.access())) as log:
        log.record(Batch("door", 1, 0, entries[0][0], orjson.dumps(entries).decode(), "f-0001"), 90, now_ms())
    assert gist(listed(engine, until=format_time(entries[0][0] + 1))) == [["f-0001"]]


def test_retention_leaves_a_log_that_verifies_unless_it_took_too_much(engine):
    now = now_ms()
    record(engine.paths, *[(now - age * DAY_MS, ("ana", "read", [f"f-{age:04}"])) for age in (300, 200, 100, 20, 1)])
    assert gist(listed(engine, actor="ana")) == [["f-0001"], ["f-0020"]]
    assert engine.send({"kind": "accesses"})["prunedThrough"] == format_time(now - 100 * DAY_MS)
    assert findings(engine.paths) == []
    record(engine.paths, (now, ("ana", "read", [])), days=10)
    [finding] = findings(engine.paths)
    assert "was removed before its 90 days were over" in finding
    assert findings(engine.paths, days=10) == []


@pytest.mark.parametrize(
    ("sql", "finding"),
    [
        ("DELETE FROM links WHERE position = 1", "Link 1 of the access log is missing"),
        ("DELETE FROM links WHERE position = 2", "Link 2 of the access log, after"),
        ("UPDATE links SET body = replace(body, 'ana', 'bo') WHERE position > 1", "Link 2 of"),
        ("UPDATE links SET at = at + 1 WHERE position = 3", "Link 3 of"),
        ("UPDATE links SET position = position + 9 WHERE position = 2", "Link 2 of"),
        ("DELETE FROM lookup WHERE rowid = 2", "index differs"),
    ],
)
def test_verify_names_the_first_bad_link(engine, sql, finding):
    record(engine.paths, *[(now_ms() - age, ("ana", "read", ["f-0001"])) for age in (3000, 2000, 1000)])
    with closing(apsw.Connection(str(engine.paths.access()))) as db:
        db.execute(sql)
    [found] = findings(engine.paths)
    assert finding in found


def test_a_server_records_who_asked_what_and_no_text(machine):
    team = Team(machine)
    ana, admin = team.mint("ana"), team.token("root", "admin", team.workspace("other"))
    first = asserting("n-7654321", entity="repo:hushed")
    for request in (first, first, asserting("two", entity="repo:hushed"), recalling("exact", entity="repo:hushed")):
        team.ask(ana["secret"], request)
    team.ask(ana["secret"], recalling())
    assert code(team.ask(ana["secret"], {"kind": "accesses"})) == "forbidden"
    entries = machine.json("audit", "--token-id", ana["token"]["id"])["entries"]
    assert [(each["actor"], each["request"], each["outcome"], sorted(each["ids"])) for each in entries] == [
        ("ana", "accesses", "forbidden", []),
        ("ana", "recall", "ok", ["f-0002"]),
        ("ana", "invalid", "invalid-request", []),
        ("ana", "assert", "ok", ["f-0001", "f-0002"]),
        ("ana", "assert", "replayed", ["f-0001"]),
        ("ana", "assert", "ok", ["f-0001"]),
    ]
    assert "create-token  ok" in machine.run("audit", "--id", ana["token"]["id"]).out
    assert team.ask(admin, {"kind": "accesses"})["entries"] == []
    kept = b"".join(path.read_bytes() for path in machine.paths.home.glob("access.db*"))
    assert b"f-0002" in kept
    assert not any(text.encode() in kept for text in ("hushed", "7654321", ana["secret"]))
