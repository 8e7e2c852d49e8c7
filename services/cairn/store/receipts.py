"""The first answer to each idempotency key, kept for ever."""

from collections.abc import Iterator
from typing import NamedTuple

from cairn.store.database import Database, row

_COLUMNS = "project, key, digest, position, response"


class Receipt(NamedTuple):
    project: str  # empty for a request with no project
    key: str
    digest: bytes
    position: int  # the log's head when it was answered
    response: str


def find(db: Database, project: str, key: str) -> Receipt | None:
    found = row(db, f"SELECT {_COLUMNS} FROM receipts WHERE project = ? AND key = ?", (project, key))
    return Receipt(*found) if found else None


def insert(db: Database, receipt: Receipt) -> None:
    db.execute("INSERT INTO receipts VALUES (?, ?, ?, ?, ?)", receipt)


def every(db: Database) -> Iterator[Receipt]:
    return map(Receipt._make, db.execute(f"SELECT {_COLUMNS} FROM receipts ORDER BY rowid"))
