"""Read the three tables from a copy, because SQLite writes beside a database in WAL mode even to read it."""

import json
import shutil
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from cairn.contract.errors import CairnError
from cairn.contract.secrets import redact
from cairn.ingest.imports.opening import Opened, unknown_format
from cairn.ingest.imports.report import Report
from cairn.store import database, migrations
from cairn.store.database import Database, column

_COMPANIONS = ("-wal", "-journal")
_COPY_ATTEMPTS = 5


class Row(NamedTuple):
    key: str
    body: dict[str, Any]


class Tables(NamedTuple):
    facts: list[Row]
    retractions: list[Row]
    stamps: list[Row]


def _states(path: Path) -> dict[str, tuple[int, int]]:
    states = {}
    for suffix in ("", *_COMPANIONS):
        with suppress(FileNotFoundError):
            found = Path(f"{path}{suffix}").stat()
            states[suffix] = found.st_size, found.st_mtime_ns
    return states


def _copy(path: Path, copy: Path) -> None:
    for _ in range(_COPY_ATTEMPTS):
        before = _states(path)
        for stale in copy.parent.iterdir():
            stale.unlink()
        with suppress(FileNotFoundError):
            for suffix in before:
                shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        if _states(path) == before:
            return
    raise CairnError(f"{path} keeps changing. Stop the TypeScript Cairn, and import again.")


def _rows(db: Database, table: str, key_column: str, report: Report) -> list[Row]:
    rows = []
    for name, data in db.execute(f"SELECT CAST({key_column} AS BLOB), CAST(body AS BLOB) FROM {table} ORDER BY rowid"):
        key, body = (name or b"").decode(errors="replace"), None
        with suppress(ValueError, RecursionError):
            body = json.loads((data or b"").decode(errors="replace"))
        if isinstance(body, dict):
            rows.append(Row(key, body))
        else:
            report.failure(redact(key), f"Its row in the table {table} is not a JSON object, and was left out.")
    return rows


def _tables(db: Database, name: str, report: Report) -> Tables:
    if db.pragma("application_id") == migrations.APPLICATION_ID:
        raise CairnError(f"{name} is a store of this Cairn. Write it out with `cairn export`, and import that file.")
    if not set(Tables._fields) <= set(column(db, "SELECT name FROM sqlite_schema")):
        raise unknown_format(name)
    if (found := column(db, "PRAGMA quick_check(1)")[0]) != "ok":
        raise database.damaged(Path(name), " ".join(found.split()))
    keys = ("id", "fact_id", "key")
    return Tables(*(_rows(db, table, key, report) for table, key in zip(Tables._fields, keys, strict=True)))


def read(file: Opened, report: Report) -> Tables:
    with tempfile.TemporaryDirectory(prefix="cairn-import-") as folder:
        copy = Path(folder, "copy.db")
        if file.path:
            _copy(file.path.resolve(), copy)
        else:
            with copy.open("wb") as output:
                shutil.copyfileobj(file.stream, output)
            report.notice(
                "its -wal file", "A pipe does not bring it, and it may hold the latest writes; name the file."
            )
        with database.translated(Path(file.name)), closing(apsw.Connection(str(copy))) as db:
            return _tables(db, file.name, report)
