"""Connections, and the checks that come before a store is trusted."""

import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import apsw
import orjson

from cairn.contract.errors import StoreError
from cairn.contract.limits import MIB
from cairn.store import migrations

BUSY_TIMEOUT_MS = 5000
WAL_BYTES_KEPT = 48 * MIB
_WRITER_CACHE_KIB = 16 * 1024
# Reading every page of a larger store would delay each start; `cairn verify` does that.
_QUICK_CHECK_BYTES_MAX = 32 * MIB
MAGIC = b"SQLite format 3\x00"

Database = apsw.Connection


def rows(db: Database, sql: str, bindings: Any = ()) -> list[Any]:
    return db.execute(sql, bindings).fetchall()


def row(db: Database, sql: str, bindings: Any = ()) -> Any:
    """The only row, or None. Reads to the end, so that no statement is left holding a snapshot."""
    found = db.execute(sql, bindings).fetchall()
    return found[0] if found else None


def column(db: Database, sql: str, bindings: Any = ()) -> list[Any]:
    return [value for (value,) in db.execute(sql, bindings)]


def as_array(values: Iterable[Any]) -> str:
    """The binding for `json_each`."""
    return orjson.dumps(list(values)).decode()


def folded_sql(text: str) -> str:
    """SQL for `str.casefold`. SQLite folds only ASCII, and is much faster at it."""
    return f"iif(length({text}) = octet_length({text}), lower({text}), casefold({text}))"


def damaged(path: Path, cause: object) -> StoreError:
    return StoreError(f"{path} is damaged ({cause}). It was left untouched; restore a backup or an export.")


def store_error(path: Path, error: apsw.Error) -> StoreError:
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return damaged(path, error)
    if isinstance(error, apsw.FullError):
        return StoreError(f"The disk that holds {path} is full.")
    if isinstance(error, apsw.BusyError):
        return StoreError(f"Another program has locked {path}.")
    if isinstance(error, apsw.IOError):
        return StoreError(f"Cannot read or write {path} ({error}); its disk may be full or failing.")
    if isinstance(error, apsw.SQLError) and str(error).startswith(("no such table", "no such fts5 table")):
        return StoreError(f"{path} is damaged ({error}). `cairn rebuild` recreates its tables from the log.")
    return StoreError(f"Cannot use {path}: {error}.")


@contextmanager
def translated(path: Path) -> Iterator[None]:
    try:
        yield
    except apsw.Error as error:
        raise store_error(path, error) from error


@contextmanager
def transaction(db: Database, mode: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    try:
        yield
        db.execute("COMMIT")
    finally:
        # After a full disk, SQLite has rolled back by itself.
        if db.in_transaction:
            db.execute("ROLLBACK")


def identity(path: Path) -> tuple[int, int] | None:
    """Changes when the file is deleted or replaced under an open connection."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_dev, found.st_ino


def check_header(db: Database, path: Path) -> None:
    # Through SQLite's own descriptor: closing another would drop this process's locks on the file.
    if db.read("main", 0, 0, len(MAGIC))[1] != MAGIC:
        raise damaged(path, "it does not begin as a SQLite database")


def _foreign(path: Path, tables: list[str]) -> StoreError:
    if "stamps" not in tables:
        return StoreError(
            f"{path} is a database of another program. It was left untouched; set CAIRN_HOME to another folder."
        )
    aside = path.parent / "typescript"
    old, folder, moved = (shlex.quote(str(each)) for each in (path, aside, aside / path.name))
    # The star takes the -wal file along, which may hold the latest facts.
    return StoreError(
        f"{path} is a database of the TypeScript Cairn. It was left untouched. To keep its facts, stop that tool, "
        f"then run: mkdir {folder} && mv {old}* {folder} && cairn import {moved}"
    )


def _format_of(db: Database, path: Path) -> int:
    """The store's format; 0 for a database that holds nothing yet."""
    tables = column(db, r"SELECT name FROM sqlite_schema WHERE name NOT LIKE '\_litestream%' ESCAPE '\'")
    if not tables:
        return 0
    if db.pragma("application_id") != migrations.APPLICATION_ID:
        raise _foreign(path, tables)
    version: int = db.pragma("user_version")
    if version > migrations.latest():
        raise StoreError(
            f"{path} was written by a newer version of Cairn (format {version}; this one reads up to "
            f"{migrations.latest()}). It was left untouched; upgrade Cairn."
        )
    return version


def format_up_to(newest: int, db: Database, path: Path) -> int:
    """For the databases beside the ledger; 0 for one that holds nothing yet."""
    version: int = db.pragma("user_version")
    if version > newest:
        raise StoreError(f"{path} was written by a newer version of Cairn. It was left untouched; upgrade Cairn.")
    return version


def _connect(path: Path, flags: int) -> Database:
    db = apsw.Connection(str(path), flags=flags, statementcachesize=200)
    db.set_busy_timeout(BUSY_TIMEOUT_MS)
    # Otherwise SQLite plans a statement again whenever a bound value, such as a limit, changes.
    db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
    db.create_scalar_function("casefold", lambda *texts: str(texts[0]).casefold(), 1, deterministic=True)
    return db


def _is_blank(path: Path) -> bool:
    if path.is_dir():
        raise StoreError(f"{path} is a folder. CAIRN_DB_PATH names the database file; CAIRN_HOME names a folder.")
    if path.exists() and path.stat().st_size:
        return False
    # SQLite would delete this WAL, and with it whatever could still be saved.
    wal = Path(f"{path}-wal")
    if path.exists() and wal.exists() and wal.stat().st_size:
        raise damaged(path, "it is empty, but its write-ahead log is not")
    return True


def open_reader(path: Path) -> Database:
    if _is_blank(path):
        raise StoreError(f"There is no store at {path} yet.")
    with translated(path):
        db = _connect(path, apsw.SQLITE_OPEN_READONLY)
        try:
            if (version := _format_of(db, path)) < migrations.latest():
                raise StoreError(f"{path} has format {version}; start its writer, which brings it up to date.")
        except BaseException:
            db.close()
            raise
        return db


@contextmanager
def snapshot(path: Path) -> Iterator[Database]:
    with closing(open_reader(path)) as db, translated(path), transaction(db, "DEFERRED"):
        yield db


def inspect(path: Path) -> int:
    """Check a store without changing it, and return its format."""
    if _is_blank(path):
        return 0
    with translated(path):
        db = _connect(path, apsw.SQLITE_OPEN_READONLY)
        try:
            version = _format_of(db, path)
            is_small = path.stat().st_size <= _QUICK_CHECK_BYTES_MAX
            if is_small and (found := column(db, "PRAGMA quick_check(1)")[0]) != "ok":
                raise damaged(path, " ".join(found.split()))
            return version
        finally:
            db.close()


def holds_events(path: Path) -> bool:
    if _is_blank(path):
        return False
    with translated(path), closing(_connect(path, apsw.SQLITE_OPEN_READONLY)) as db:
        return bool(_format_of(db, path) and row(db, "SELECT 1 FROM events LIMIT 1"))


def open_writable(path: Path) -> Database:
    """Only for the holder of the writer lock."""
    if not path.exists():
        # SQLite gives the WAL and its index the mode of this file.
        path.touch(mode=0o600)
    with translated(path):
        db = _connect(path, apsw.SQLITE_OPEN_READWRITE)
        try:
            if (mode := db.pragma("journal_mode", "wal")) != "wal":
                raise StoreError(f"{path} cannot use a write-ahead log here (its journal mode stays {mode}).")
            db.pragma("synchronous", "FULL")
            db.pragma("fullfsync", 1)  # on macOS, a plain fsync does not reach the disk
            db.pragma("journal_size_limit", WAL_BYTES_KEPT)
            db.pragma("cache_size", -_WRITER_CACHE_KIB)
        except BaseException:
            db.close()
            raise
        return db


class KeptOpen:
    """A database for writing, opened when it is first needed and again once its file was deleted or replaced."""

    def __init__(self, path: Path, prepare: Callable[[Database], None]) -> None:
        self._path, self._prepare = path, prepare
        self._db: Database | None = None
        self._identity: tuple[int, int] | None = None

    def open(self) -> Database:
        if self._db is None or identity(self._path) != self._identity:
            self.close()
            with ExitStack() as unless_ready:
                db = unless_ready.enter_context(closing(open_writable(self._path)))
                self._prepare(db)
                unless_ready.pop_all()
            self._db, self._identity = db, identity(self._path)
        return self._db

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None
