"""The format of `access.db`, and reading it. docs/audit.md describes it.

A link of the chain holds a whole batch of requests, so that the writer does little for each.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import apsw
import orjson

from cairn.contract.errors import StoreError
from cairn.store.database import BUSY_TIMEOUT_MS, Database, format_up_to, row, rows, transaction, translated

FORMAT = 1
BATCH, GAP, PRUNED = "batch", "gap", "pruned"
# Nothing else is kept of what a request concerned.
ID = re.compile(r"[a-z]-[0-9]{4,18}|t-[0-9a-f]{12}")
# A batch that waited longer for the writer has an index of its own, so that a search by time finds it.
LATE_MS = 60_000

SCHEMA = f"""
CREATE TABLE links (
    position INTEGER PRIMARY KEY, type TEXT NOT NULL, at INTEGER NOT NULL, earliest INTEGER NOT NULL,
    previous BLOB NOT NULL, digest BLOB NOT NULL, hash BLOB NOT NULL, body TEXT NOT NULL
) STRICT;
CREATE INDEX links_by_time ON links (at);
CREATE INDEX late_links ON links (earliest) WHERE at - earliest > {LATE_MS};
CREATE INDEX prunings ON links (position) WHERE type = '{PRUNED}';
CREATE VIRTUAL TABLE lookup USING fts5(
    terms, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '-'"
);
-- The last batch of each door, so that one that is sent again is not stored again.
CREATE TABLE senders (name TEXT PRIMARY KEY, sequence INTEGER NOT NULL, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE stamps (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, authority TEXT NOT NULL, statement TEXT NOT NULL, reply BLOB NOT NULL
) STRICT;
PRAGMA user_version = {FORMAT};
"""

# When, actor, token id, door, request kind, outcome, ids.
Entry = tuple[int, str, str | None, str, str, str, list[str]]


class Link(NamedTuple):
    """The default stands before the first."""

    position: int = 0
    type: str = ""
    at: int = 0  # when it was stored; never less than its predecessor's
    earliest: int = 0  # of its entries
    previous: bytes = b""
    digest: bytes = b""
    hash: bytes = bytes(32)
    body: str = ""

    def true_hash(self) -> bytes:
        return hashlib.sha256(self.previous + "\n".join(map(str, self[:4])).encode() + self.digest).digest()

    def header(self) -> dict[str, Any]:
        """What a pruning keeps of the last link that it removes. The chain goes on vouching for its time."""
        kept = {name: value for name, value in self._asdict().items() if name != "body"}
        return {name: value.hex() if isinstance(value, bytes) else value for name, value in kept.items()}


class Pruning(NamedTuple):
    link: Link
    last: Link
    days: float


class Stamp(NamedTuple):
    at: int  # by the authority's clock
    authority: str
    statement: str
    reply: bytes


@lru_cache(maxsize=4096)
def term(field: str, value: str) -> str:
    """One word of the lookup, whatever characters the value has."""
    return f"{field}-{hashlib.sha256(value.encode()).hexdigest()[:16]}"


def terms_of(entries: list[Entry]) -> set[str]:
    words = {each for entry in entries for each in entry[6]}
    for actor, token, kind in {(entry[1], entry[2], entry[4]) for entry in entries}:
        words.update((term("actor", actor), term("token", token or ""), term("kind", kind)))
    return words


@contextmanager
def snapshot(path: Path) -> Iterator[Database]:
    """A log that was never begun reads as an empty one."""
    with translated(path):
        if path.exists():
            with closing(apsw.Connection(str(path), apsw.SQLITE_OPEN_READONLY)) as db:
                db.set_busy_timeout(BUSY_TIMEOUT_MS)
                with transaction(db, "DEFERRED"):
                    if format_up_to(FORMAT, db, path):
                        yield db
                        return
        with closing(apsw.Connection(":memory:")) as blank:
            blank.execute(SCHEMA)
            yield blank


def link_at(db: Database, position: int) -> Link | None:
    found = row(db, "SELECT * FROM links WHERE position = ?", (position,))
    return Link(*found) if found else None


def head(db: Database) -> Link:
    """Without its body."""
    columns = ", ".join(Link._fields[:-1])
    return Link(*row(db, f"SELECT {columns} FROM links ORDER BY position DESC LIMIT 1") or ())


def last_pruning(db: Database) -> Pruning | None:
    found = row(db, f"SELECT * FROM links WHERE type = '{PRUNED}' ORDER BY position DESC LIMIT 1")
    if not found:
        return None
    link = Link(*found)
    try:
        body = orjson.loads(link.body)
        kept = body["last"]
        hashes = (bytes.fromhex(kept[name]) for name in ("previous", "digest", "hash"))
        last = Link._make((int(kept["position"]), kept["type"], int(kept["at"]), int(kept["earliest"]), *hashes, ""))
        return Pruning(link, last, float(body["days"]))
    except (ValueError, KeyError, TypeError):
        raise unreadable(link) from None


def unreadable(link: Link) -> StoreError:
    return StoreError(f"Link {link.position} of the access log was altered: its body cannot be read.")


def stamps(db: Database, most: int = -1) -> list[Stamp]:
    """The latest first."""
    sql = "SELECT at, authority, statement, reply FROM stamps ORDER BY id DESC LIMIT ?"
    return [Stamp(*found) for found in rows(db, sql, (most,))]
