"""Finish a committed purge: the write-ahead log and the files beside the store. It goes on until all is done."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import closing
from glob import escape

import apsw
import orjson

from cairn.contract.errors import StoreError
from cairn.contract.names import item_id
from cairn.memory.erasure.choosing import AMONG, listed
from cairn.store import rewriting, swapping
from cairn.store.database import Database, column, row, transaction
from cairn.store.files import replacing
from cairn.store.lock import exclusive
from cairn.store.paths import StorePaths

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS, _POLL_SECONDS, _RETRY_SECONDS = 1.0, 0.02, 0.5
_WAL = (
    "Old pages are still in the database file and its write-ahead log, because a reader (a backup, an export "
    "or Litestream) holds them. The writer keeps trying, also after a restart."
)
_PODS = """SELECT DISTINCT iif(document ->> '$.provenance.kind' = 'told', document ->> '$.provenance.by',
                               'session:' || (document ->> '$.provenance.session'))
           FROM facts WHERE id NOT IN (SELECT item FROM purged)"""


class Scrubber:
    """A row of `unscrubbed` is committed with each purge, and deleted once nothing is left to do."""

    def __init__(self, paths: StorePaths, workspace: str) -> None:
        self._paths, self._workspace, self._path = paths, workspace, paths.database(workspace)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        # The last purge, the round of the write-ahead log that holds it, and the steps that it still needs.
        self._position, self._round = 0, b""
        self._steps: dict[str, Callable[[Database], bool]] = {}

    def run(self, db: Database, patience: float = _PATIENCE_SECONDS) -> list[str]:
        """On the writer's thread, between transactions. Returns what is left to a thread of its own."""
        if not (position := row(db, "SELECT max(position) FROM unscrubbed")[0]):
            return []
        with self._lock:
            if position != self._position:
                self._position, self._round = position, rewriting.wal_round(self._path)
                self._steps = {
                    "Copies from before a migration, and the last tidy list, are not removed yet.": self._copies,
                    "The copy that a backup or a restore works on is not removed yet.": self._working_copy,
                    "canvas.json still names the pods of what was purged.": self._canvas,
                    "activity.db still records who read what was purged.": self._activity,
                    _WAL: lambda own: rewriting.empty_wal(own, self._path, self._round),
                }
            deadline = time.monotonic() + patience
            while (pending := self._attempt()) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            if pending and self._thread is None:
                logger.warning("A purge is not finished. %s", " ".join(pending))
                self._thread = threading.Thread(target=self._keep_trying, name="scrubbing", daemon=True)
                self._thread.start()
            return pending

    def close(self) -> None:
        self._closed.set()
        if thread := self._thread:
            thread.join()

    def _keep_trying(self) -> None:
        while not self._closed.wait(_RETRY_SECONDS):
            with self._lock:
                if not self._attempt():
                    logger.info("The purge is finished.")
                    self._thread = None
                    return

    def _attempt(self) -> list[str]:
        pending = []
        try:
            with closing(apsw.Connection(str(self._path), flags=apsw.SQLITE_OPEN_READWRITE)) as db:
                for what, step in list(self._steps.items()):
                    try:
                        if step(db):
                            del self._steps[what]
                        else:
                            pending.append(what)
                    except (apsw.Error, OSError, StoreError, ValueError, LookupError, TypeError) as error:
                        pending.append(f"{what} ({error})")
                if not pending:
                    db.execute("DELETE FROM unscrubbed WHERE position <= ?", (self._position,))
        except apsw.Error as error:
            pending.append(f"Cannot record that the purge is finished ({error}).")
        return pending

    def _copies(self, db: Database) -> bool:
        for path in (*self._path.parent.glob(f"{escape(self._path.name)}.format-*"), self._paths.tidy_preview):
            path.unlink(missing_ok=True)
        return True

    def _working_copy(self, db: Database) -> bool:
        """A backup that was killed leaves a copy of the whole store. One that is running removes its own."""
        if (folder := swapping.staging(self._paths).home).exists():
            with exclusive(swapping.staging_lock(self._paths), _POLL_SECONDS):
                if swapping.is_decided(self._paths):
                    return False
                if folder.exists():
                    shutil.rmtree(folder)
        return True

    def _canvas(self, db: Database) -> bool:
        """A pod with no facts is not shown, so its place can go."""
        if (path := self._paths.canvas(self._workspace)).exists():
            staying = set(column(db, _PODS))
            with exclusive(path.with_name(f"{path.name}.lock"), _POLL_SECONDS):
                layout = orjson.loads(path.read_bytes())
                pods = {key: place for key, place in dict(layout["pods"]).items() if key in staying}
                if pods != layout["pods"]:
                    with replacing(path) as file:
                        file.write(orjson.dumps(layout | {"pods": pods}, option=orjson.OPT_APPEND_NEWLINE))
        return True

    def _activity(self, db: Database) -> bool:
        """It holds ids, and never text."""
        if (path := self._paths.activity(self._workspace)).exists():
            ids = listed(map(item_id, column(db, "SELECT item FROM purged")))
            with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as record, transaction(record):
                for table in column(record, "SELECT name FROM sqlite_schema WHERE name IN ('shown', 'used')"):
                    record.execute(f"DELETE FROM {table} WHERE item {AMONG}", ids)
        return True
