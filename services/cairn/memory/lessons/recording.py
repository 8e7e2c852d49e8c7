"""Store what the indexer mined, and how far it has come."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import apsw

from cairn.contract.digests import digest
from cairn.contract.names import note_id
from cairn.memory.erasure.tables import is_purged
from cairn.memory.graph import extracted
from cairn.memory.lessons.tables import digests_of
from cairn.memory.notes.tables import version_at
from cairn.memory.writing import Writing
from cairn.store import log
from cairn.store.database import Database, row

logger = logging.getLogger(__name__)

# Raise it when the rules of mining or extraction change, and every note is mined again.
RULES = 2


class Mined(NamedTuple):
    seen: tuple[int, str]  # an event that the miner had read: its position, and its hash in hex
    clues: Sequence[Sequence[Any]] = ()  # rows of that table
    lessons: Sequence[Sequence[Any]] = ()  # for each anchor: its number, project, lessons and the versions each cites
    extracted: Sequence[Sequence[Any]] = ()  # each an `Extracted`
    is_done: bool = False  # with every event up to `seen`


def progress(db: Database) -> int:
    """The position up to which the log is mined."""
    found = row(db, "SELECT position FROM mining WHERE rules = ?", (RULES,))
    return int(found[0]) if found else 0


def _record_extracted(writing: Writing, found: extracted.Extracted) -> None:
    """A bug that one note meets must not keep all later ones from being mined."""
    try:
        with writing.revocable():
            extracted.record(writing, found)
    except Exception as error:
        if isinstance(error, apsw.Error) and not isinstance(error, apsw.ConstraintError | apsw.SQLError):
            raise
        logger.exception("Cannot store what was extracted from %s", note_id(found.note))


def _without_purged(db: Database, mined: Mined) -> Mined:
    """The indexer may have read a note just before it was purged."""

    def is_sound(anchor: int, project: object, lessons: object, cites: list[list[int]]) -> bool:
        cited = (version_at(db, position).note for positions in cites for position in positions)
        return not any(is_purged(db, -note) for note in (anchor, *cited))

    clues = [clue for clue in mined.clues if not is_purged(db, -clue[-1])]
    return mined._replace(clues=clues, lessons=[found for found in mined.lessons if is_sound(*found)])


def record(writing: Writing, mined: Mined) -> None:
    db, (position, mark) = writing.db, mined.seen
    # Otherwise the store was restored meanwhile, and this is about other notes.
    if log.hash_at(db, position).hex() != mark:
        return
    if log.last_purge(db):
        mined = _without_purged(db, mined)
    db.executemany("INSERT OR IGNORE INTO clues VALUES (?, ?, ?, ?, ?)", mined.clues)
    for anchor, project, lessons, cites in mined.lessons:
        if list(map(digest, zip(lessons, cites, strict=True))) != digests_of(db, anchor):
            body = {"project": project, "lessons": lessons, "sessions": []}
            writing.append("mined", {"anchor": anchor, "cites": cites}, body)
    for found in mined.extracted:
        _record_extracted(writing, extracted.Extracted(*found))
    if mined.is_done:
        db.execute("DELETE FROM mining; INSERT INTO mining VALUES (?, ?)", (RULES, position))
