"""Overwrite what SQLite leaves behind, with ordinary statements: Litestream does not allow a VACUUM in place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import apsw

from cairn.store.database import Database, column, transaction

# Those that hold text, or what was made of it, and that a replay does not recreate.
TABLES = ("events", "receipts", "vectors", "clues", "runs")

_PAGES_AT_ONCE = 1000
_WAL_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24


@contextmanager
def zeroing(db: Database) -> Iterator[None]:
    """Inside a transaction. The pages that are free already are zeroed, and so is each that is freed meanwhile."""
    before = db.pragma("secure_delete")
    db.pragma("secure_delete", 1)
    try:
        db.execute("CREATE TABLE filler (zeros BLOB)")
        while free := db.pragma("freelist_count"):
            db.execute("INSERT INTO filler VALUES (zeroblob(?))", (min(free, _PAGES_AT_ONCE) * db.pragma("page_size"),))
        db.execute("DROP TABLE filler")
        yield
    finally:
        db.pragma("secure_delete", before)


def rewrite(db: Database, table: str) -> None:
    """Onto new pages, because the unused parts of its old ones may hold earlier copies of its rows."""
    sql = "SELECT sql FROM sqlite_schema WHERE tbl_name = ? AND sql NOT NULL ORDER BY type != 'table'"
    creation, *attached = column(db, sql, (table,))
    db.execute(f"ALTER TABLE {table} RENAME TO rewritten")
    db.execute(creation)
    db.execute(f"INSERT INTO {table} SELECT * FROM rewritten")
    db.execute("DROP TABLE rewritten")
    for statement in attached:
        db.execute(statement)


def wal_round(database: Path) -> bytes:
    """The salts of the write-ahead log, which change each time that it starts over."""
    try:
        with open(f"{database}-wal", "rb") as file:
            return file.read(_WAL_HEADER_BYTES)[16:24]
    except FileNotFoundError:
        return b""


def _cut_earlier_rounds(db: Database, database: Path) -> None:
    """As `journal_size_limit` would. No reader uses these frames, and SQLite holds no lock on this file."""
    with transaction(db), open(f"{database}-wal", "r+b", buffering=0) as file:
        descriptor, salts, end = file.fileno(), wal_round(database), _WAL_HEADER_BYTES
        if salts:
            while os.pread(descriptor, 8, end + 8) == salts:
                end += _FRAME_HEADER_BYTES + db.pragma("page_size")
            file.truncate(min(end, os.fstat(descriptor).st_size))
            os.fsync(descriptor)


def empty_wal(db: Database, database: Path, tainted: bytes) -> bool:
    """Whether the pages of that round, and of those before it, have left both files. It waits for nobody.

    Litestream always reads, so under it the log is never truncated; but it does start over.
    """
    try:
        # Until a connection has read, it has not opened the log, and its checkpoints do nothing.
        db.pragma("schema_version")
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_PASSIVE)
        if wal_round(database) == tainted:
            db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
        else:
            _cut_earlier_rounds(db, database)
    except apsw.BusyError:
        return False
    return True
