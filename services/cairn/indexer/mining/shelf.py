"""The current notes, and the ways from one to another that mining follows."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from cairn.contract.lessons import LessonText, LessonType, Method
from cairn.contract.times import FOREVER
from cairn.indexer.mining.rules.finding import Finding
from cairn.memory.notes import tables
from cairn.store.database import Database, as_array, column

# Left for a note that comes later, or came earlier, to find this one by: a kind and a key.
Clue = tuple[str, str]

_CANDIDATES_MAX = 12
_NOISE = 0.5


class Note:
    def __init__(self, shelf: "Shelf", version: tables.Version) -> None:
        self._shelf, self.version = shelf, version
        fields = version.fields
        self.number, self.at, self.project = version.note, version.at, fields["project"]
        self.type, self.title, self.source = fields["type"], fields["title"] or "", fields["source"] or ""
        self.thread, self.metadata = fields["thread"], fields["metadata"]
        # Such as a bot's.
        self.is_noise = fields["confidence"] is not None and fields["confidence"] < _NOISE

    @cached_property
    def text(self) -> str:
        return tables.text_of(self._shelf.db, self.version)


class Learnt(NamedTuple):
    lesson: LessonText
    cites: list[Note]  # the one to name as its source first


def learnt(method: Method, finding: Finding, *cites: Note | None, kind: LessonType = "fix") -> Learnt:
    notes = list(dict.fromkeys(filter(None, cites)))
    lesson: LessonText = {
        "type": kind,
        "method": method,
        "title": notes[0].title or None,
        "problem": finding.problem,
        "cause": finding.cause or None,
        "solution": finding.solution,
        "rejected": list(finding.rejected),
    }
    return Learnt(lesson, notes)


class Shelf:
    # Lent anew for each pass.
    db: Database

    def __init__(self) -> None:
        self._notes: dict[int, Note | None] = {}

    def note(self, number: int) -> Note | None:
        if number not in self._notes:
            version = tables.current(self.db, number)
            self._notes[number] = version and Note(self, version)
        return self._notes[number]

    def _each(self, numbers: Iterable[int]) -> Iterator[Note]:
        return filter(None, map(self.note, numbers))

    def with_source(self, project: str | None, source: str) -> Note | None:
        version = tables.current_with_source(self.db, project, source)
        return version and self.note(version.note)

    def _along(self, note: Note, sign: str, order: str, most: int) -> Iterator[Note]:
        sql = f"""SELECT note FROM versions v WHERE thread = ? AND project = ? AND (at, note) {sign} (?, ?)
                  AND {tables.CURRENT} AND document ->> 'type' IS NOT 'digest'
                  ORDER BY at {order}, note {order} LIMIT ?"""
        return self._each(column(self.db, sql, (note.thread, note.project or "", note.at, note.number, most)))

    def before(self, note: Note, most: int) -> Iterator[Note]:
        """In its thread, the nearest first."""
        return self._along(note, "<", "DESC", most)

    def after(self, note: Note, most: int) -> Iterator[Note]:
        return self._along(note, ">", "ASC", most)

    def clued(
        self, note: Note, kind: str, keys: Iterable[str], least: int = 1, within: tuple[int, int] = (-FOREVER, FOREVER)
    ) -> list[Note]:
        """Other notes of its project that left at least so many of these clues. A clue may be of an old version."""
        sql = """SELECT note FROM json_each(?) AS asked CROSS JOIN clues c ON c.key = asked.value
                 WHERE project = ? AND kind = ? AND at BETWEEN ? AND ? AND note != ?
                 GROUP BY note HAVING count(DISTINCT c.key) >= ? ORDER BY count(DISTINCT c.key) DESC, note LIMIT ?"""
        asked = (as_array(keys), note.project or "", kind, *within, note.number)
        return list(self._each(column(self.db, sql, (*asked, least, _CANDIDATES_MAX))))


class Miner:
    """How notes of one type are mined. One is made for each note, so it can keep what it has read."""

    def __init__(self, shelf: Shelf, note: Note) -> None:
        self.shelf, self.note = shelf, note

    def clues(self) -> Iterable[Clue]:
        return ()

    def affected(self) -> Iterable[Note | None]:
        """Other notes whose lessons may differ now that this one is here."""
        return ()

    def lessons(self) -> Iterable[Learnt]:
        return ()
