"""The hash-chained log. docs/architecture.md gives the format.

The chain covers each header, and a header covers its body through a salted digest, so erasing a body leaves every
hash as it is. A purge puts a stand-in in its place, and the header of the `purged` event holds the stand-in's digest.
"""

import hashlib
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import orjson

from cairn.contract.errors import StoreError
from cairn.store.database import Database, row

_SALT_BYTES = 16
# A stand-in is known by its longer salt.
_STAND_IN_SALT_BYTES = 17
_COLUMNS = "position, type, version, at, actor, refs, digest, hash, salt, body"


class Head(NamedTuple):
    position: int = 0
    at: int = 0
    hash: bytes = bytes(32)


class Event(NamedTuple):
    position: int
    type: str
    version: int
    at: int
    actor: str
    refs: dict[str, Any]  # ids, intervals and flags: never a user's text
    body: dict[str, Any]


class Record(NamedTuple):
    """An event exactly as stored."""

    position: int
    type: str
    version: int
    at: int
    actor: str
    refs: str
    digest: bytes
    hash: bytes
    salt: bytes
    body: str

    @property
    def is_erased(self) -> bool:
        return len(self.salt or b"") == _STAND_IN_SALT_BYTES

    def event(self) -> Event:
        return Event(*self[:5], orjson.loads(self.refs), orjson.loads(self.body))


def _link(previous: bytes, header: tuple[Any, ...], digest: bytes) -> bytes:
    return hashlib.sha256(previous + "\n".join(map(str, header)).encode() + digest).digest()


def head(db: Database) -> Head:
    found = row(db, "SELECT position, at, hash FROM events ORDER BY position DESC LIMIT 1")
    return Head(*found) if found else Head()


def hash_at(db: Database, position: int) -> bytes:
    """Empty if there is no such event."""
    found = row(db, "SELECT hash FROM events WHERE position = ?", (position,))
    return found[0] if found else b""


def still_has(db: Database, seen: Head) -> bool:
    """False once the store was restored or replaced, even if it has grown past that event again."""
    return not seen.position or hash_at(db, seen.position) == seen.hash


def last_purge(db: Database) -> int:
    return int(row(db, "SELECT coalesce(max(position), 0) FROM events INDEXED BY purges WHERE type = 'purged'")[0])


def time_of(db: Database, position: int) -> int:
    return int(row(db, "SELECT at FROM events WHERE position = ?", (position,))[0])


def position_at(db: Database, time: int) -> int:
    """Of the last event that was recorded by then. Times rise with positions, and have no index."""
    last = head(db)
    return last.position if last.at <= time else bisect_right(range(1, last.position), time, key=partial(time_of, db))


def only_grew(db: Database, seen: Head) -> bool:
    """Whether what was read up to that event may still be kept in memory."""
    return still_has(db, seen) and not 0 < seen.position < last_purge(db)


def _stand_in_digest(salt: bytes, body: bytes) -> str:
    return hashlib.sha256(salt + body).hexdigest()[:32]


def erase(db: Database, position: int, stand_in: dict[str, Any]) -> str:
    """Returns the digest that a `purged` event must list, in the same transaction."""
    salt, body = os.urandom(_STAND_IN_SALT_BYTES), orjson.dumps(stand_in)
    db.execute("UPDATE events SET salt = ?, body = ? WHERE position = ?", (salt, body.decode(), position))
    return _stand_in_digest(salt, body)


def seal(event: Event, previous: bytes) -> Record:
    salt, body = os.urandom(_SALT_BYTES), orjson.dumps(event.body)
    digest = hashlib.sha256(salt + body).digest()
    header = (*event[:5], orjson.dumps(event.refs).decode())
    return Record(*header, digest, _link(previous, header, digest), salt, body.decode())


def insert(db: Database, record: Record) -> None:
    db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", record)


def event_at(db: Database, position: int) -> Event:
    return Record(*row(db, f"SELECT {_COLUMNS} FROM events WHERE position = ?", (position,))).event()


def refs_at(db: Database, position: int) -> dict[str, Any]:
    return dict(orjson.loads(row(db, "SELECT refs FROM events WHERE position = ?", (position,))[0]))


def events_at(db: Database, positions: Iterable[int]) -> Iterator[Event]:
    return (event_at(db, position) for position in positions)


def records(db: Database, after: int = 0, project: str | None = None) -> Iterator[Record]:
    """In order, a few at a time, so that the caller may write or stop between them. A project's include shared ones."""
    sql = f"""SELECT {_COLUMNS} FROM events WHERE position > ?1
              AND (?2 IS NULL OR coalesce(body ->> 'project', ?2) = ?2) ORDER BY position LIMIT 128"""
    while found := [Record._make(values) for values in db.execute(sql, (after, project))]:
        yield from found
        after = found[-1].position


class BrokenChain(StoreError):
    pass


def unaccounted(position: int) -> BrokenChain:
    return BrokenChain(f"Event {position} was altered: its body is not what a purge left there.")


def checked(chain: Iterable[Record]) -> Iterator[Record]:
    """Pass records through, and stop at the first that was altered, removed or moved. Stand-ins are judged last."""
    last, found, listed = Head(), dict[int, str](), dict[int, str]()
    for record in chain:
        if record.position != last.position + 1:
            raise BrokenChain(f"Event {last.position + 1} is missing or out of order.")
        if record.hash != _link(last.hash, record[:6], record.digest):
            raise BrokenChain(f"Event {record.position} was altered: its header does not match the chain.")
        if record.is_erased:
            found[record.position] = _stand_in_digest(record.salt, (record.body or "").encode())
        elif record.digest != hashlib.sha256((record.salt or b"") + (record.body or "").encode()).digest():
            raise BrokenChain(f"Event {record.position} was altered: its body does not match its digest.")
        if record.type == "purged":
            listed.update(orjson.loads(record.refs)["erased"])
        last = Head(record.position, record.at, record.hash)
        yield record
    if wrong := [position for position, _ in found.items() ^ listed.items()]:
        raise unaccounted(min(wrong))
