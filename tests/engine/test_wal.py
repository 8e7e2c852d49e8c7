import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from cairn.store import checkpoints, database
from tests.support.requests import step


def test_overlapping_readers_do_not_let_the_wal_grow(engine, monkeypatch):
    monkeypatch.setattr(checkpoints, "WAL_PAGES_MAX", 200)
    # However slow the machine, so that this does not depend on timing.
    monkeypatch.setattr(checkpoints, "_WAIT_SECONDS", 30)
    done = threading.Event()

    def read():
        with closing(database.open_reader(engine.paths.main)) as db:
            while not done.is_set():
                with database.transaction(db, "DEFERRED"):
                    database.row(db, "SELECT count(*) FROM slots")
                    time.sleep(0.02)

    readers = [threading.Thread(target=read) for _ in range(3)]
    for reader in readers:
        reader.start()
        time.sleep(0.007)
    try:
        for turn in range(100):
            engine.write("batch", requests=[step("x" * 2000, entity=f"e{turn}.{n}") for n in range(10)])
            engine.ledger.tend()
    finally:
        done.set()
        for reader in readers:
            reader.join()
    assert engine.paths.main.stat().st_size > 5_000_000
    assert Path(f"{engine.paths.main}-wal").stat().st_size < 500 * 4096


class Reading:
    """A clock, by which two readers take turns to begin a new snapshot."""

    def __init__(self, readers, seconds_between):
        self._readers, self._between, self._turn = readers, seconds_between, -1
        self.now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        if (turn := int(self.now / self._between)) > self._turn:
            self._turn, db = turn, self._readers[turn % 2]
            db.execute("ROLLBACK; BEGIN" if db.in_transaction else "BEGIN")
            database.row(db, "SELECT count(*) FROM slots")


@pytest.mark.parametrize(("seconds_between", "restarts"), [(0.6, True), (1000, False)], ids=["slow", "stuck"])
def test_slow_readers_are_waited_for_and_a_stuck_one_is_not(engine, monkeypatch, seconds_between, restarts):
    wal, has_restarted, waits = Path(f"{engine.paths.main}-wal"), False, []
    with ExitStack() as opened:
        readers = [opened.enter_context(closing(database.open_reader(engine.paths.main))) for _ in range(2)]
        monkeypatch.setattr(checkpoints, "time", clock := Reading(readers, seconds_between))
        monkeypatch.setattr(checkpoints, "_POLL_SECONDS", 0.05)
        for turn in range(6):
            for part in range(8):
                engine.tell(entity=f"e{turn}.{part}")
                clock.sleep(0.2)
            began = clock.now
            engine.ledger._checkpoints.run()
            waits.append(clock.now - began)
            has_restarted |= not wal.stat().st_size
    assert has_restarted == restarts
    assert restarts or max(waits[2:]) < 0.4


def test_a_rest_from_slow_readers_ends_when_the_wal_has_grown(engine, monkeypatch):
    with ExitStack() as opened:
        readers = [opened.enter_context(closing(database.open_reader(engine.paths.main))) for _ in range(2)]
        monkeypatch.setattr(checkpoints, "time", clock := Reading(readers, 0.3))
        monkeypatch.setattr(checkpoints, "_POLL_SECONDS", 0.05)
        monkeypatch.setattr(checkpoints, "WAL_PAGES_MAX", 200)
        for turn in range(100):
            engine.tell(entity=f"e{turn}")
            clock.sleep(0.01)
            engine.ledger.tend()
    assert Path(f"{engine.paths.main}-wal").stat().st_size < 800 * 4096
