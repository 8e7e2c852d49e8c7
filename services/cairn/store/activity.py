"""Which sessions were shown which ids. Kept apart from the log, so that reading never grows or syncs the ledger."""

import logging
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path

import apsw
import orjson

from cairn.contract.errors import StoreError
from cairn.contract.times import DAY_MS
from cairn.store.database import Database, column, open_writable, row, transaction

log = logging.getLogger(__name__)

_KEPT_MS = 90 * DAY_MS

_SCHEMA = """
CREATE TABLE IF NOT EXISTS shown (
    item TEXT NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (item, session)
) STRICT, WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS gaps (at INTEGER NOT NULL, lost INTEGER NOT NULL) STRICT;
"""


class Activity:
    """A failure here never fails a write: it is logged, and counted as a gap."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._db: Database | None = None
        self._lost = 0
        self._pruned_at = 0
        self.problem: str | None = None

    def _open(self) -> Database:
        if self._db is None:
            with ExitStack() as unless_ready:
                db = unless_ready.enter_context(closing(open_writable(self._path)))
                db.pragma("synchronous", "NORMAL")
                db.pragma("cache_size", -2048)
                db.execute(_SCHEMA)
                unless_ready.pop_all()
            self._db = db
        return self._db

    def _failed(self, error: Exception) -> None:
        if self.problem is None:
            log.warning("Cannot use %s: %s", self._path, error)
        self.problem = f"Cannot use {self._path}: {error}"

    def _prune(self, db: Database, now: int) -> None:
        self._pruned_at, cutoff = now, now - _KEPT_MS
        db.execute("DELETE FROM shown WHERE at < ?", (cutoff,))
        if dropped := db.changes():
            db.execute("DELETE FROM gaps WHERE at < ?; INSERT INTO gaps VALUES (?, ?)", (cutoff, cutoff, dropped))

    def record(self, shown: list[tuple[str, str]], lost: int, at: int) -> None:
        self._lost += lost
        try:
            db = self._open()
            with transaction(db):
                if at - self._pruned_at > DAY_MS:
                    self._prune(db, at)
                db.executemany("INSERT OR IGNORE INTO shown VALUES (?, ?, ?)", [(*pair, at) for pair in shown])
                if self._lost:
                    db.execute("INSERT INTO gaps VALUES (?, ?)", (at, self._lost))
        except (apsw.Error, StoreError, OSError) as error:
            self._lost += len(shown)
            self._failed(error)
        else:
            self._lost, self.problem = 0, None

    def shown_to(self, items: Iterable[str], since: int) -> tuple[list[str], bool]:
        """The sessions that saw any of the items, and whether the record since that time is complete."""
        sql = "SELECT DISTINCT session FROM shown WHERE item IN (SELECT value FROM json_each(?)) ORDER BY session"
        try:
            db = self._open()
            sessions = column(db, sql, (orjson.dumps(list(items)).decode(),))
            return sessions, not self._lost and not row(db, "SELECT 1 FROM gaps WHERE at >= ? LIMIT 1", (since,))
        except (apsw.Error, StoreError, OSError) as error:
            self._failed(error)
            return [], False

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
