"""The first answer to each idempotency key, kept for ever."""

from collections.abc import Iterator
from typing import NamedTuple

from cairn.contract.names import ALL_PROJECTS
from cairn.store.database import Database, row

_COLUMNS = "project, key, digest, position, response"
# In place of the digest of a request that held purged text.
ANY_REQUEST = b"*"


class Receipt(NamedTuple):
    project: str  # empty for a request with no project; * for an imported key, which holds in all
    key: str
    digest: bytes
    position: int  # the log's head when it was answered
    response: str

    def is_for(self, digest: bytes) -> bool:
        """An imported receipt has the digest of each request that it may have answered, one after another."""
        return self.digest == ANY_REQUEST or digest in self.digest


def find(db: Database, project: str, key: str) -> Receipt | None:
    found = row(
        db, f"SELECT {_COLUMNS} FROM receipts WHERE project IN (?, ?) AND key = ?", (project, ALL_PROJECTS, key)
    )
    return Receipt(*found) if found else None


def insert(db: Database, receipt: Receipt) -> None:
    db.execute("INSERT INTO receipts VALUES (?, ?, ?, ?, ?)", receipt)


def every(db: Database) -> Iterator[Receipt]:
    return map(Receipt._make, db.execute(f"SELECT {_COLUMNS} FROM receipts ORDER BY rowid"))
