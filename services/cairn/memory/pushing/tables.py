"""What became of each pushed event. It holds digests and numbers, never text."""

from collections.abc import Callable
from typing import NamedTuple

from cairn.memory.voids import void_sql
from cairn.store.database import Database, row
from cairn.store.log import Event

SCHEMA = """
-- `target` is a fact's number, the negative of a note's, or 0. `made` is the event that the push wrote for it, or 0.
CREATE TABLE pushes (
    origin TEXT NOT NULL, position INTEGER NOT NULL, target INTEGER NOT NULL, made INTEGER NOT NULL,
    PRIMARY KEY (origin, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX pushes_by_event ON pushes (made) WHERE made > 0;
"""


class Landed(NamedTuple):
    target: int = 0
    made: int = 0


def landed(db: Database, origin: str, now: int) -> Landed | None:
    """A push that was undone counts for nothing, so that it can be made again, unless that would undo a purge."""
    sql = f"""SELECT target, made FROM pushes p WHERE origin = :origin
              AND (NOT {void_sql("p.position")} OR target IN (SELECT item FROM purged))
              ORDER BY position DESC LIMIT 1"""
    found = row(db, sql, {"origin": origin, "known": now})
    return Landed(*found) if found else None


def was_pushed(db: Database, position: int) -> bool:
    return row(db, "SELECT 1 FROM pushes WHERE made = ? AND made > 0", (position,)) is not None


def apply_pushed(db: Database, event: Event) -> set[int]:
    found = [(origin, event.position, *each) for origin, each in event.refs["origins"].items()]
    db.executemany("INSERT INTO pushes VALUES (?, ?, ?, ?)", found)
    return set()


APPLIERS: dict[str, Callable[[Database, Event], set[int]]] = {"pushed": apply_pushed}
