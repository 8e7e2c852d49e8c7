"""Each restore begins an epoch, whose ids lie past any that the lost writes could have been given.

A backup cannot know what was issued after it, on its own timeline or after another restore. So every restore starts its
counters on one line, which rises with the clock faster than a writer can count. A counter that starts on or under the
line stays under it, and so the line is past them all, whichever backups were restored and in whatever order.

The chain's positions stay 1, 2, 3, ... Clients see them as *public* positions, which jump with the ids. The position
of a lost event therefore falls in a gap for ever.
"""

import secrets

from cairn.contract.times import parse_time
from cairn.store import log
from cairn.store.database import Database, row
from cairn.store.log import Event

SCHEMA = """
CREATE TABLE epochs (position INTEGER PRIMARY KEY, floor INTEGER NOT NULL) STRICT;
"""

# Never change these two: every version must draw the same line. Ids have 13 digits until 2029, and 14 until 2057.
_ORIGIN = parse_time("2026-01-01")
IDS_PER_MS = 100
# A clock that is centuries ahead must not push positions past 2**53, where JavaScript loses count.
_LINE_MAX = 10**15
_LEAP = 10**11
_COUNTERS = {"facts": "id", "versions": "note", "entities": "id", "proposals": "id", "lessons": "id"}


def apply_restored(db: Database, event: Event) -> set[int]:
    db.execute("INSERT INTO epochs VALUES (?, ?)", (event.position, event.refs["floor"]))
    return set()


def next_sql(table: str, column: str = "id") -> str:
    """An expression for the next number that clients will see as an id."""
    highest = f"(SELECT coalesce(max({column}), 0) FROM {table})"
    return f"(max({highest}, (SELECT coalesce(max(floor), 0) FROM epochs)) + 1)"


def next_number(db: Database, table: str, column: str = "id") -> int:
    return int(row(db, f"SELECT {next_sql(table, column)}")[0])


def began(db: Database) -> int:
    """Where in the chain the last restore is; 0 if there was none."""
    return int(row(db, "SELECT coalesce(max(position), 0) FROM epochs")[0])


def public_position(db: Database, position: int) -> int:
    sql = "SELECT floor + 1 - position FROM epochs WHERE position <= ? ORDER BY position DESC LIMIT 1"
    found = row(db, sql, (position,))
    return position + (found[0] if found else 0)


def public_end(db: Database) -> int:
    return public_position(db, log.head(db).position)


def chain_position(db: Database, public: int) -> int | None:
    """None if this log has no such event."""
    found = row(db, "SELECT floor + 1 - position FROM epochs WHERE floor < ? ORDER BY position DESC LIMIT 1", (public,))
    position = public - (found[0] if found else 0)
    return position if position <= log.head(db).position and public_position(db, position) == public else None


def highest_issued(db: Database) -> int:
    return max(public_end(db), *(next_number(db, *counter) - 1 for counter in _COUNTERS.items()))


def _line(at: int) -> int:
    return min(max(at - _ORIGIN, 0) * IDS_PER_MS, _LINE_MAX)


def next_floor(db: Database, now: int, issued_elsewhere: int = 0) -> int:
    last_at, highest = log.head(db).at, highest_issued(db)
    if now > last_at and highest <= _line(last_at) and issued_elsewhere < _line(now) < _LINE_MAX:
        return _line(now)
    # This clock or an earlier one was wrong, so the line proves nothing. Chance keeps such restores apart.
    return max(highest, issued_elsewhere, _line(max(now, last_at))) + _LEAP + secrets.randbelow(_LEAP)
