"""Keep the write-ahead log bounded, even when readers never pause."""

import logging
import math
import os
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path

import apsw

from cairn.store.database import BUSY_TIMEOUT_MS, Database

logger = logging.getLogger(__name__)

# A page that many commits changed is copied once, so fewer checkpoints are cheaper; but the file stays this large.
WAL_PAGES_MAX = 8000
# Litestream's read lock defeats our checkpoints, and it forces its own at 121,359 pages. Past this, it has died.
REPLICATED_WAL_PAGES_MAX = 128_000
# Writes wait while a checkpoint waits for readers, so it gives up soon and rests after.
_WAIT_SECONDS = 0.25
_REST_SECONDS = 1.0
# Readers that are only slow, as on a busy machine, get up to so many times as long, and the rest grows alike.
_PATIENCE_MAX = 16
# Their rest also ends once the log has grown by this share of its limit, or fast writes would outrun the tries.
_REST_GROWTH = 0.25
# A reader that has held the copying back for this long is an export or the like, and waiting longer is no use.
_STUCK_SECONDS = 1.5
_POLL_SECONDS = 0.0005


class Checkpoints:
    """Replaces SQLite's passive checkpoints, which cannot restart a WAL that overlapping readers keep in use."""

    def __init__(self, db: Database, path: Path) -> None:
        self._db = db
        self._path = path
        self._thread = ThreadPoolExecutor(1, "checkpoint")
        self._copying: Future[None] | None = None
        self._pages = 0
        self._is_replicated = bool(os.environ.get("CAIRN_REPLICA_HOURS"))
        self._not_before, self._rest_pages = 0.0, math.inf
        self._patience, self._copied, self._copied_at = 1, -1, 0.0
        db.set_wal_hook(self._committed)

    def _committed(self, db: Database, name: str, pages: int) -> int:
        self._pages = pages
        return apsw.SQLITE_OK

    def _copy(self) -> None:
        # A failure is left for `run` to meet and report.
        with closing(apsw.Connection(str(self._path), flags=apsw.SQLITE_OPEN_READWRITE)) as db:
            db.pragma("checkpoint_fullfsync", 1)
            db.pragma("wal_checkpoint")

    def run_if_due(self) -> None:
        """A thread copies most pages while writes go on; they pause only for the rest, and for the restart."""
        most = REPLICATED_WAL_PAGES_MAX if self._is_replicated else WAL_PAGES_MAX
        if self._pages < most:
            self._copying = None
        elif time.monotonic() < self._not_before and self._pages < self._rest_pages:
            return
        elif self._copying is None:
            self._copying = self._thread.submit(self._copy)
        elif self._copying.done() or self._pages >= 1.5 * most:
            wait([self._copying])
            self._copying = None
            self.run(apsw.SQLITE_CHECKPOINT_RESTART)

    def close(self) -> None:
        self._thread.shutdown()

    def run(self, mode: int = apsw.SQLITE_CHECKPOINT_TRUNCATE) -> None:
        deadline = time.monotonic() + _WAIT_SECONDS * self._patience
        # Tried afresh each time: SQLite's own wait sticks to one reader slot, which busy readers may never leave.
        self._db.set_busy_timeout(0)
        try:
            while not self._attempt(mode):
                if time.monotonic() >= deadline:
                    self._give_up()
                    return
                time.sleep(_POLL_SECONDS)
            self._pages, self._patience, self._copied, self._not_before = 0, 1, -1, 0.0
        except apsw.Error as error:
            logger.warning("Checkpoint failed; every commit is still in the write-ahead log: %s", error)
            self._not_before, self._rest_pages = time.monotonic() + _REST_SECONDS, math.inf
        finally:
            self._db.set_busy_timeout(BUSY_TIMEOUT_MS)

    def _give_up(self) -> None:
        now = time.monotonic()
        self._not_before, self._rest_pages = now + _REST_SECONDS * self._patience, math.inf
        with suppress(apsw.BusyError):
            _, copied = self._db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_PASSIVE)
            if copied != self._copied:
                self._copied, self._copied_at = copied, now
            if now - self._copied_at < _STUCK_SECONDS:
                self._patience = min(2 * self._patience, _PATIENCE_MAX)
                self._rest_pages = self._pages + _REST_GROWTH * WAL_PAGES_MAX
            else:
                self._patience = 1

    def _attempt(self, mode: int) -> bool:
        try:
            self._db.wal_checkpoint(mode=mode)
        except apsw.BusyError:
            return False
        return True
