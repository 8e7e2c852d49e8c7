"""Which sessions were shown, and used, which ids. Apart from the log, so that reading never grows or syncs it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import apsw

from cairn.contract.errors import StoreError
from cairn.contract.times import DAY_MS
from cairn.store.database import Database, KeptOpen, as_array, column, row, rows, transaction
from cairn.store.paths import StorePaths

logger = logging.getLogger(__name__)

_KEPT_MS = 90 * DAY_MS
_BUSY_MS = 100
# In place of a session, for a use that earns no tier but shows that the item is wanted.
ANYONE = ""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS shown (
    item TEXT NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (item, session)
) STRICT, WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS gaps (at INTEGER NOT NULL, lost INTEGER NOT NULL) STRICT;
-- `at` is the session's last use.
CREATE TABLE IF NOT EXISTS used (
    item TEXT NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (item, session)
) STRICT, WITHOUT ROWID;
-- One row: since when `used` has missed nothing.
CREATE TABLE IF NOT EXISTS unbroken (id INTEGER PRIMARY KEY, since INTEGER NOT NULL) STRICT;
"""


class Used(NamedTuple):
    sessions: int = 0
    last_at: int | None = None  # by one of those sessions
    wanted_at: int | None = None  # by anyone


class Tally(NamedTuple):
    # By the number of the step, from 1.
    shown: dict[int, int]
    used: dict[int, int]
    sessions: int


class Uses:
    """The record of use, for reading. What cannot be read is None."""

    def __init__(self, db: Database | None, *, is_new: bool = False) -> None:
        self._db, self._is_new = db, is_new

    def _row(self, sql: str, *bindings: object) -> tuple[int, ...] | None:
        try:
            return row(self._db, sql, bindings) if self._db else None
        except apsw.Error:
            return None

    def of(self, item: str, after: int = 0) -> Used | None:
        sql = """SELECT count(*) FILTER (WHERE session != ?1), max(at) FILTER (WHERE session != ?1), max(at)
                 FROM used WHERE item = ?2 AND at > ?3"""
        found = self._row(sql, ANYONE, item, after)
        return Used(*found) if found else Used() if self._is_new else None

    def unbroken_since(self) -> int | None:
        found = self._row("SELECT since FROM unbroken")
        return found[0] if found else None

    def tally(self, after: int, step: int, until: int, keeps: Callable[[str], bool] | None) -> Tally | None:
        """Counts in steps of time, of all items or of those that `keeps` accepts."""
        if self._db is None:
            return Tally({}, {}, 0) if self._is_new else None
        bindings: dict[str, object] = {"after": after, "step": step, "until": until, "anyone": ANYONE}
        where = "WHERE at > :after AND at <= :until"
        try:
            if keeps:
                items = column(
                    self._db, f"SELECT item FROM shown {where} UNION SELECT item FROM used {where}", bindings
                )
                bindings["items"] = as_array(filter(keeps, items))
                where += " AND item IN (SELECT value FROM json_each(:items))"
            steps = f"SELECT (at - :after + :step - 1) / :step, count(*) FROM {{}} {where} GROUP BY 1"
            shown, used = (dict(rows(self._db, steps.format(table), bindings)) for table in ("shown", "used"))
            sessions = f"SELECT session FROM shown {where} UNION SELECT session FROM used {where}"
            found = row(self._db, f"SELECT count(*) FROM ({sessions}) WHERE session != :anyone", bindings)
        except apsw.Error:
            return None
        return Tally(shown, used, found[0])


@contextmanager
def uses_beside(store: Database) -> Iterator[Uses]:
    """Opened for each request, so that a file that was lost or replaced is noticed. `health` reports a bad one."""
    path = StorePaths(Path(store.filename)).activity()
    with ExitStack() as cleanup:
        try:
            db = cleanup.enter_context(closing(apsw.Connection(str(path), apsw.SQLITE_OPEN_READONLY)))
            db.set_busy_timeout(_BUSY_MS)
            uses = Uses(db) if row(db, "SELECT 1 FROM sqlite_schema WHERE name = 'used'") else Uses(None, is_new=True)
        except apsw.Error:
            uses = Uses(None, is_new=not path.exists())
        yield uses


def _prepare(db: Database) -> None:
    db.pragma("synchronous", "NORMAL")
    db.pragma("cache_size", -2048)
    db.execute(_SCHEMA)


class Activity:
    """A failure here never fails a write: it is logged, and counted as a gap."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = KeptOpen(path, _prepare)
        self._lost = 0
        self._pruned_at = 0
        self.problem: str | None = None

    def _failed(self, error: Exception) -> None:
        if self.problem is None:
            logger.warning("Cannot use %s: %s", self._path, error)
        self.problem = f"Cannot use {self._path}: {error}"

    def _prune(self, db: Database, now: int) -> None:
        self._pruned_at, cutoff = now, now - _KEPT_MS
        db.execute("DELETE FROM shown WHERE at < ?", (cutoff,))
        if dropped := db.changes():
            db.execute("DELETE FROM gaps WHERE at < ?; INSERT INTO gaps VALUES (?, ?)", (cutoff, cutoff, dropped))

    def record(
        self, shown: Sequence[tuple[str, str]], lost: int, at: int, used: Sequence[tuple[str, str]] = ()
    ) -> None:
        self._lost += lost
        try:
            db = self._file.open()
            with transaction(db):
                if at - self._pruned_at > DAY_MS:
                    self._prune(db, at)
                db.executemany("INSERT OR IGNORE INTO shown VALUES (?, ?, ?)", [(*pair, at) for pair in shown])
                db.executemany("REPLACE INTO used VALUES (?, ?, ?)", [(*pair, at) for pair in used])
                db.execute(f"INSERT OR {'REPLACE' if self._lost else 'IGNORE'} INTO unbroken VALUES (1, ?)", (at,))
                if self._lost:
                    db.execute("INSERT INTO gaps VALUES (?, ?)", (at, self._lost))
        except (apsw.Error, StoreError, OSError) as error:
            self._lost += len(shown) + len(used)
            self._failed(error)
        else:
            self._lost, self.problem = 0, None

    def shown_to(self, items: Iterable[str], since: int) -> tuple[list[str], bool]:
        """The sessions that saw any of the items, and whether the record since that time is complete."""
        sql = "SELECT DISTINCT session FROM shown WHERE item IN (SELECT value FROM json_each(?)) ORDER BY session"
        try:
            db = self._file.open()
            sessions = column(db, sql, (as_array(items),))
            return sessions, not self._lost and not row(db, "SELECT 1 FROM gaps WHERE at >= ? LIMIT 1", (since,))
        except (apsw.Error, StoreError, OSError) as error:
            self._failed(error)
            return [], False

    def uses(self) -> Uses:
        """Nothing, while a loss has yet to be written down."""
        try:
            return Uses(None if self._lost else self._file.open())
        except (apsw.Error, StoreError, OSError) as error:
            self._failed(error)
            return Uses(None)

    def close(self) -> None:
        self._file.close()
