"""What the indexer has yet to do."""

from cairn.memory.lessons.recording import progress
from cairn.memory.voids import refs_touched
from cairn.store import log
from cairn.store.database import Database, column, row

_MINED_AT_ONCE = 200
_UNMINED = """SELECT position FROM events WHERE position > :mined
              AND type IN ('remembered', 'revised', 'forgotten', 'undone')"""
_UNEMBEDDED = """SELECT item FROM passages p WHERE id > coalesce(:embedded, 0)
                 AND (:embedded IS NOT NULL OR NOT EXISTS (SELECT 1 FROM vectors WHERE digest = p.digest))"""


def next_unmined(db: Database, after: int, most: int = _MINED_AT_ONCE) -> tuple[list[int], int]:
    """The next events that may change a lesson, and the position up to which there is no other."""
    found = column(db, f"{_UNMINED} ORDER BY position LIMIT :most", {"mined": after, "most": most})
    return found, found[-1] if len(found) == most else log.head(db).position


def notes_of(db: Database, positions: list[int]) -> list[int]:
    """The notes that these events changed."""
    return list(dict.fromkeys(refs["note"] for refs in refs_touched(db, positions) if "note" in refs))


def unmined(db: Database) -> int:
    return int(row(db, f"SELECT count(*) FROM ({_UNMINED})", {"mined": progress(db)})[0])


def pending(db: Database, embedded: int | None) -> int:
    """Writes that are not mined, or have a passage beyond the `embedded` first; if that is unknown, with no vector."""
    sql = f"SELECT count(*) FROM ({_UNMINED} UNION {_UNEMBEDDED})"
    return int(row(db, sql, {"mined": progress(db), "embedded": embedded})[0])
