import threading
import time
from contextlib import closing
from pathlib import Path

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
