"""Feeds and their cursors, projected from the log; and when each last ran, which is not worth an event."""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from cairn.contract.sources import Outcome
from cairn.memory.voids import is_void
from cairn.store.database import Database, as_array, column, row, rows
from cairn.store.log import Event, events_at

SCHEMA = """
-- `options` is null for a feed that was removed or undone.
CREATE TABLE feeds (
    id INTEGER PRIMARY KEY, project TEXT NOT NULL, source TEXT NOT NULL, place TEXT NOT NULL, options TEXT,
    UNIQUE (project, source, place)
) STRICT;
CREATE TABLE feed_events (
    feed INTEGER NOT NULL, position INTEGER NOT NULL, PRIMARY KEY (feed, position)
) STRICT, WITHOUT ROWID;
CREATE TABLE cursors (
    feed INTEGER NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (feed, key)
) STRICT, WITHOUT ROWID;
"""


def find_feed(db: Database, project: str | None, named: Mapping[str, Any]) -> tuple[int, dict[str, str] | None]:
    """Its number, or the next free one, and its options if it is in use."""
    sql = "SELECT id, options FROM feeds WHERE project = ? AND source = ? AND place = ?"
    if found := row(db, sql, (project or "", named["source"], named["place"])):
        return found[0], found[1] and orjson.loads(found[1])
    return row(db, "SELECT coalesce(max(id), 0) + 1 FROM feeds")[0], None


def cursor_of(db: Database, feed: int, key: str) -> str | None:
    return next(iter(column(db, "SELECT value FROM cursors WHERE feed = ? AND key = ?", (feed, key))), None)


def others_holding(db: Database, feed: int, project: str | None, keys: list[str]) -> dict[int, list[str]]:
    """The project's other feeds that have a cursor with one of these keys, each with those keys."""
    sql = """SELECT f.id, json_group_array(c.key) FROM feeds f CROSS JOIN json_each(?) AS asked CROSS JOIN cursors c
             WHERE f.project = ? AND f.id != ? AND c.feed = f.id AND c.key = asked.value GROUP BY f.id"""
    found = rows(db, sql, (as_array(keys), project or "", feed))
    return {other: orjson.loads(held) for other, held in found}


def described(db: Database, feed: int) -> dict[str, Any]:
    """For a feed that is in use."""
    project, source, place, options = row(db, "SELECT project, source, place, options FROM feeds WHERE id = ?", (feed,))
    return {"project": project or None, "source": source, "place": place, "options": orjson.loads(options)}


def _clear(db: Database, feed: int) -> None:
    db.execute("DELETE FROM cursors WHERE feed = :id; UPDATE feeds SET options = NULL WHERE id = :id", {"id": feed})


def _advance(db: Database, feed: int, body: Mapping[str, Any]) -> None:
    if body["options"] is None:
        return _clear(db, feed)
    db.execute("UPDATE feeds SET options = ? WHERE id = ?", (orjson.dumps(body["options"]).decode(), feed))
    db.executemany("DELETE FROM cursors WHERE feed = ? AND key = ?", [(feed, key) for key in body["dropped"]])
    db.executemany("REPLACE INTO cursors VALUES (?, ?, ?)", [(feed, *pair) for pair in body["cursors"].items()])
    return None


def apply_ingested(db: Database, event: Event) -> set[int]:
    feed, body = event.refs["feed"], event.body
    named = (feed, body["project"] or "", body["source"], body["place"])
    db.execute("INSERT OR IGNORE INTO feeds VALUES (?, ?, ?, ?, NULL)", named)
    db.execute("INSERT INTO feed_events VALUES (?, ?)", (feed, event.position))
    _advance(db, feed, body)
    return set()


def resettle(db: Database, events: Iterable[Event], at: int) -> None:
    """Cursors go back with the notes that an undo voids, so that the next run reads them again."""
    for feed in sorted({event.refs["feed"] for event in events if "feed" in event.refs}):
        _clear(db, feed)
        positions = column(db, "SELECT position FROM feed_events WHERE feed = ? ORDER BY position", (feed,))
        for event in events_at(db, [position for position in positions if not is_void(db, position, at)]):
            _advance(db, feed, event.body)


def record_run(db: Database, feed: int, outcome: Outcome, now: int) -> None:
    sql = """INSERT INTO runs VALUES (?1, ?2, iif(?3, ?2, NULL), ?4) ON CONFLICT (feed) DO UPDATE
             SET at = ?2, succeeded_at = iif(?3, ?2, succeeded_at), problem = ?4"""
    db.execute(sql, (feed, now, outcome["ok"], outcome.get("message")))
