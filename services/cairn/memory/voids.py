"""Which events an undo has voided, and when; and which session each event belongs to."""

import heapq
from collections.abc import Iterable, Iterator
from typing import Any

from cairn.contract.times import FOREVER
from cairn.store.database import Database, column, row, rows
from cairn.store.log import Event, refs_at

# Sessions are indexed within stretches of the log, so that a commit touches a few pages, not one for each session.
_STRETCH = 1024

SCHEMA = """
CREATE TABLE sessions (
    stretch INTEGER NOT NULL, session TEXT NOT NULL, position INTEGER NOT NULL,
    PRIMARY KEY (stretch, session, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE undoings (
    position INTEGER NOT NULL, undo INTEGER NOT NULL, PRIMARY KEY (position, undo)
) STRICT, WITHOUT ROWID;
CREATE INDEX undoings_by_undo ON undoings (undo);

CREATE TABLE voids (
    position INTEGER NOT NULL, known_to INTEGER NOT NULL, known_from INTEGER NOT NULL,
    PRIMARY KEY (position, known_to)
) STRICT, WITHOUT ROWID;
"""

# The events of :session are `{STRETCHES} SELECT ... FROM {OF_SESSION}`.
STRETCHES = """WITH RECURSIVE stretches (stretch) AS (
    SELECT max(stretch) FROM sessions UNION ALL SELECT stretch - 1 FROM stretches WHERE stretch > 0)"""
OF_SESSION = "stretches CROSS JOIN sessions USING (stretch) CROSS JOIN events USING (position) WHERE session = :session"


def void_sql(position: str) -> str:
    """SQL for "the event at this position was void at :known"."""
    return (
        f"EXISTS (SELECT 1 FROM voids WHERE voids.position = {position} "
        "AND voids.known_to > :known AND voids.known_from <= :known)"
    )


def is_void(db: Database, position: int, known: int) -> bool:
    return bool(row(db, f"SELECT {void_sql(':position')}", {"position": position, "known": known})[0])


def file_under_sessions(db: Database, event: Event) -> None:
    for session in event.body["sessions"]:
        db.execute("INSERT INTO sessions VALUES (?, ?, ?)", (event.position // _STRETCH, session, event.position))


def events_of(db: Database, session: str, actor: str | None) -> list[int]:
    sql = f"{STRETCHES} SELECT position FROM {OF_SESSION} AND (:actor IS NULL OR actor = :actor) ORDER BY position"
    return column(db, sql, {"session": session, "actor": actor})


def latest_sessions(db: Database, end: int) -> Iterator[tuple[str, int]]:
    """Each session with its last position up to `end`, the latest first."""
    sql = """SELECT session, max(position) FROM sessions WHERE stretch = ? AND position <= ?
             GROUP BY session ORDER BY 2 DESC, 1"""
    seen = set()
    for stretch in range(end // _STRETCH, -1, -1):
        for session, position in rows(db, sql, (stretch, end)):
            if session not in seen:
                seen.add(session)
                yield session, position


def consequences(db: Database, targets: Iterable[int], now: int) -> tuple[list[int], list[int]]:
    """The events that undoing these would void, and those it would reinstate, because an undo of them is voided.

    An undo comes after all that it names, so one pass from the newest event down settles each.
    """
    named = set(targets)
    waiting = sorted(-position for position in named)
    after: dict[int, bool] = {}
    flipped: list[int] = []
    while waiting:
        position = -heapq.heappop(waiting)
        if position in after:
            continue
        after[position] = position in named or any(
            not (after[undo] if undo in after else is_void(db, undo, now))
            for undo in column(db, "SELECT undo FROM undoings WHERE position = ?", (position,))
        )
        if after[position] != is_void(db, position, now):
            flipped.append(position)
            for earlier in column(db, "SELECT position FROM undoings WHERE undo = ?", (position,)):
                heapq.heappush(waiting, -earlier)
    flipped.reverse()
    return [p for p in flipped if after[p]], [p for p in flipped if not after[p]]


def refs_touched(db: Database, positions: Iterable[int]) -> list[dict[str, Any]]:
    """Those of these events, then those of the events that they voided or reinstated."""
    own = [refs_at(db, position) for position in positions]
    flipped = (position for refs in own for position in refs.get("voided", []) + refs.get("reinstated", []))
    return own + [refs_at(db, position) for position in flipped]


def apply_undone(db: Database, event: Event) -> None:
    db.executemany("INSERT INTO undoings VALUES (?, ?)", [(p, event.position) for p in event.refs["targets"]])
    db.executemany("INSERT INTO voids VALUES (?, ?, ?)", [(p, FOREVER, event.at) for p in event.refs["voided"]])
    db.executemany(
        f"""DELETE FROM voids WHERE position = :position AND known_to = {FOREVER} AND known_from = :at;
            UPDATE voids SET known_to = :at WHERE position = :position AND known_to = {FOREVER}""",
        [{"position": position, "at": event.at} for position in event.refs["reinstated"]],
    )
