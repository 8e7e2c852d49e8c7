"""After a restore no id or position is given twice, and everything works with ids that have jumped."""

import shutil
from contextlib import ExitStack, closing

import pytest

from cairn.memory import maintenance, reads
from cairn.memory.restoring import begin_epoch
from cairn.store import checkpoints
from cairn.store.paths import StorePaths
from tests.support.engine import DAY, Engine
from tests.support.graph import Graph


def number(item):
    return int(item[2:])


@pytest.fixture
def restored(tmp_path):
    """Copies a store as it is now, and returns a way to restore that copy at some time."""
    with ExitStack() as engines:

        def backup(engine):
            copy = tmp_path / f"backup-{len(list(tmp_path.iterdir()))}.db"
            engine.reader.execute("VACUUM INTO ?", (str(copy),))

            def restore(now):
                paths = StorePaths.in_home(tmp_path / f"home-{len(list(tmp_path.iterdir()))}")
                paths.make_home()
                shutil.copy(copy, paths.main)
                begin_epoch(paths, "default", now, "A test.")
                engine = engines.enter_context(closing(Engine(paths.home)))
                engine.now = now
                return engine

            return restore

        yield backup


@pytest.fixture
def engine(tmp_path):
    with closing(Engine(tmp_path / "first")) as engine:
        engine.tell()
        yield engine


def issue(engine):
    engine.wait(1)
    entity = engine.write("define", name=f"thing{engine.now}", **{"class": "Service"})["entity"]["id"]
    position = engine.send({"kind": "changes"})["position"]
    return [engine.tell(f"at {engine.now}"), engine.remember(f"At {engine.now}."), entity, f"c-{position}"]


def test_restores_of_any_backups_in_any_order_share_no_id(engine, restored):
    early = restored(engine)
    rounds = [issue(engine)]
    late = restored(engine)
    rounds.append(issue(engine))
    for restore in (early, early, late, early):
        engine = restore(engine.now + 1)
        rounds.append(issue(engine))
    rounds.append(issue(restored(engine)(engine.now + 1)))
    for ids in zip(*rounds, strict=True):
        assert list(map(number, ids)) == sorted(set(map(number, ids)))
        assert len(ids[-1]) == len("f-") + 13


@pytest.mark.parametrize("days", [-400 * 50, -1, 0, 365 * 7000])
def test_two_restores_under_the_same_wrong_clock_share_no_id(engine, restored, days):
    restore, now = restored(engine), engine.now + days * DAY * 1000
    lost = engine.tell("lost")
    first, second = (number(restore(now).tell("new")) for _ in range(2))
    assert number(lost) < min(first, second) and first != second and max(first, second) < 2**53


def test_a_clock_that_was_ahead_does_not_make_later_restores_collide(engine, restored):
    ahead = restored(engine)(engine.now + 30 * DAY * 1000)
    restore = restored(ahead)
    lost = ahead.tell("lost")
    assert number(restore(engine.now + 1000).tell("new")) > number(lost) + 10**9


def test_lost_positions_and_old_cursors_stay_refused_and_the_whole_log_can_be_read(engine, restored):
    engine.tell("second")
    cursor = engine.send({"kind": "changes", "limit": 1})["nextCursor"]
    restore = restored(engine)
    engine.tell("lost")
    again = restore(engine.now + 1000)
    for value in "abc":
        again.tell(value)
    twice = restored(again)(again.now + 1000)
    again.tell("lost again")
    for value in "def":
        twice.tell(value)

    lost = again.send({"kind": "changes"})["position"]
    for stale in ({"since": 3}, {"since": lost}, {"since": lost + 1}, {"cursor": cursor, "limit": 1}):
        assert twice.send({"kind": "changes", **stale})["error"]["code"] == "resync"
    paged = [event for page in twice.pages({"kind": "changes", "limit": 2}) for event in page["events"]]
    assert [event["kind"] for event in paged] == ["asserted"] * 2 + ["restored", *["asserted"] * 3] * 2
    positions = [0, *(event["position"] for event in paged)]
    for index, since in enumerate(positions):
        followed = twice.send({"kind": "changes", "since": since})
        assert (followed["events"], followed["position"]) == (paged[index:], positions[-1])


def test_corrections_and_stats_use_the_positions_that_clients_see(engine, restored):
    Graph(engine)
    restore, wrong = restored(engine), {"error": "wrong-type", "name": "shop", "class": "Host"}
    lost = engine.write("feedback", **wrong)
    after = restore(engine.now + 1000)
    assert number(after.write("feedback", **wrong)["id"]) > number(lost["id"]) + 10**9
    assert after.send({"kind": "stats"})["position"] == after.send({"kind": "changes"})["position"]


def test_reads_and_writes_work_across_a_jump(engine, restored):
    old_note = engine.remember("The gateway retries twice.", thread="t")
    Graph(engine)
    after = restored(engine)(engine.now + 1000)
    fact, note = after.tell("make check"), after.remember("The gateway retries with a backoff.", thread="t")
    assert after.revise(note, text="The gateway retries with jitter.")["kind"] == "revised"
    (graph := Graph(after)).define("gateway", "Service")
    assert graph.link("billing depends_on gateway")["kind"] == "linked"
    assert graph.merge("shop", "gateway")["kind"] == "merged"
    after.mine()

    assert {old_note, note} <= {hit["id"] for hit in after.search("gateway retries")["hits"]}
    assert [hit["id"] for hit in after.search("gateway", filter={"ids": [note]})["hits"]] == [note]
    assert after.belief(fact)["current"]["supersedes"] == "f-0001"
    assert [each["id"] for each in after.recent()["notes"]] == [note, old_note]
    fields = {
        "recall": {"query": {"kind": "all"}},
        "read": {"id": fact},
        "history": {"entity": after.belief(fact)["current"]["entity"], "attribute": "test.command"},
        "related": {"id": "billing"},
        "lineage": {"id": fact},
        "why": {"path": "gateway.py"},
        "cursors": {"source": "files", "place": "/notes"},
    }
    answers = {kind: after.send({"kind": kind, **fields.get(kind, {})}) for kind in reads.HANDLERS}
    assert {kind: answer for kind, answer in answers.items() if answer["kind"] == "rejected"} == {}
    assert after.write("retract", factId=fact)["restored"] == ["f-0001"]
    assert note in after.write("undo", session="s-1")["removed"]
    assert maintenance.verify(after.paths.main).findings == []


@pytest.mark.parametrize(("replica_hours", "pages"), [("", range(20, 200)), ("24", range(400, 700))])
def test_with_a_replica_the_wal_grows_further_but_stays_bounded(tmp_path, monkeypatch, replica_hours, pages):
    monkeypatch.setenv("CAIRN_REPLICA_HOURS", replica_hours)
    monkeypatch.setattr(checkpoints, "WAL_PAGES_MAX", 20)
    monkeypatch.setattr(checkpoints, "REPLICATED_WAL_PAGES_MAX", 400)
    with closing(Engine(tmp_path)) as engine:
        for value in range(80):
            engine.tell(str(value))
            engine.ledger.tend()
        assert (tmp_path / "cairn.db-wal").stat().st_size // 4096 in pages
