"""Writing `access.db`. Only for the holder of the writer lock."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import orjson

from cairn.contract.errors import StoreError
from cairn.contract.times import DAY_MS
from cairn.store import access_chain as chain
from cairn.store.access_chain import Link, Stamp
from cairn.store.database import Database, KeptOpen, format_up_to, row, transaction, translated

_PRUNE_EVERY_MS = 3_600_000
# At a time, because every write waits meanwhile.
_PRUNED_LINKS_MAX = 200


class Batch(NamedTuple):
    """Made ready by a door, which numbers its batches from 1 and sends each until it is taken."""

    sender: str
    sequence: int
    lost: int  # requests before these that the door had no room for
    earliest: int
    body: str
    terms: str


def _append(db: Database, type_: str, now: int, body: str, terms: str = "", earliest: int | None = None) -> None:
    last = chain.head(db)
    at = max(now, last.at)
    digest = hashlib.sha256(body.encode()).digest()
    link = Link(last.position + 1, type_, at, at if earliest is None else earliest, last.hash, digest, body=body)
    db.execute("INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?, ?)", link._replace(hash=link.true_hash()))
    if terms:
        db.execute("INSERT INTO lookup (rowid, terms) VALUES (?, ?)", (link.position, terms))


def _append_gap(db: Database, now: int, lost: int | None) -> None:
    _append(db, chain.GAP, now, orjson.dumps({"lost": lost}).decode(), chain.GAP)


def _prune(db: Database, days: float, now: int) -> bool:
    """Whether more is due."""
    cutoff = now - days * DAY_MS
    sql = "SELECT max(position), count(*) FROM (SELECT position FROM links WHERE at < ? ORDER BY at LIMIT ?)"
    through, count = row(db, sql, (cutoff, _PRUNED_LINKS_MAX))
    if not count or not (last := chain.link_at(db, through)):
        return False
    _append(db, chain.PRUNED, now, orjson.dumps({"last": last.header(), "days": days}).decode())
    db.execute("DELETE FROM lookup WHERE rowid IN (SELECT position FROM links WHERE position <= ?)", (through,))
    db.execute("DELETE FROM links WHERE position <= ?", (through,))
    db.execute("DELETE FROM senders WHERE at < ?", (cutoff,))
    return bool(count == _PRUNED_LINKS_MAX)


class AccessLog:
    """Its methods raise StoreError."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = KeptOpen(path, self._prepare)
        self._prune_at = 0

    def _prepare(self, db: Database) -> None:
        db.pragma("cache_size", -2048)
        if not format_up_to(chain.FORMAT, db, self._path):
            with transaction(db):
                db.execute(chain.SCHEMA)

    @contextmanager
    def _writing(self, synchronous: str) -> Iterator[Database]:
        try:
            with translated(self._path):
                db = self._file.open()
                db.pragma("synchronous", synchronous)
                with transaction(db):
                    yield db
        except OSError as error:
            raise StoreError(f"Cannot use {self._path}: {error.strerror}.") from None

    def record(self, batch: Batch, days: float, now: int) -> None:
        with self._writing("NORMAL") as db:
            known = row(db, "SELECT sequence FROM senders WHERE name = ?", (batch.sender,))
            stored = known[0] if known else 0
            if batch.sequence <= stored:
                return
            # The file has lost batches that it once took, unless retention removed them.
            if batch.sequence > stored + 1 and (known or not chain.last_pruning(db)):
                _append_gap(db, now, None)
            if batch.lost:
                _append_gap(db, now, batch.lost)
            if batch.terms:
                _append(db, chain.BATCH, now, batch.body, batch.terms, batch.earliest)
            db.execute("REPLACE INTO senders VALUES (?, ?, ?)", (batch.sender, batch.sequence, now))
            if now >= self._prune_at and not _prune(db, days, now):
                self._prune_at = now + _PRUNE_EVERY_MS

    def keep(self, stamp: Stamp) -> None:
        # The sync takes along the links that it vouches for, so that a power cut cannot look like a cut chain.
        with self._writing("FULL") as db:
            db.execute("INSERT INTO stamps VALUES (NULL, ?, ?, ?, ?)", stamp)

    def close(self) -> None:
        self._file.close()
