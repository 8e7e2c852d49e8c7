"""Mine a stretch of the log, in two passes, because a note's lessons depend on the clues of those beside it."""

import logging
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

import apsw

from cairn.contract.names import note_id
from cairn.indexer.mining.changes import Commit, Issue, PullRequest
from cairn.indexer.mining.conversations import Attempt, Turn
from cairn.indexer.mining.notes import Decision, Prose
from cairn.indexer.mining.remarks import Remark
from cairn.indexer.mining.runs import Run
from cairn.indexer.mining.shelf import Miner, Note, Shelf
from cairn.memory.lessons.tables import anchors_citing, digests_of
from cairn.store.database import Database

logger = logging.getLogger(__name__)

T = TypeVar("T")

_PROSE: dict[str | None, type[Prose]] = {
    "commit": Commit,
    "pull-request": PullRequest,
    "issue": Issue,
    "decision": Decision,
}
_OTHERS: dict[str | None, type[Miner]] = {
    "ci-run": Run,
    "command": Attempt,
    "prompt": Turn,
    "answer": Turn,
    "review": Remark,
    "review-comment": Remark,
    # These repeat what other notes say.
    "edit": Miner,
    "digest": Miner,
}


class Digging:
    """A write between the passes does no harm: its notes are mined in their turn."""

    def __init__(self, numbers: list[int]) -> None:
        self._numbers, self._shelf = numbers, Shelf()
        self._miner_of = cache(self._new_miner)
        # The notes that a bug kept from being mined.
        self.failed: set[int] = set()

    def _new_miner(self, note: Note) -> Miner:
        if note.type in _OTHERS:
            return _OTHERS[note.type](self._shelf, note)
        return _PROSE.get(note.type, Prose)(self._shelf, note, self._miner_of)

    def _from(self, note: Note, ask: Callable[[Miner], Iterable[T]]) -> list[T]:
        try:
            return list(ask(self._miner_of(note)))
        except apsw.Error:
            raise
        except Exception:
            logger.exception("Cannot mine %s", note_id(note.number))
            self.failed.add(note.number)
            return []

    def _current(self, numbers: Iterable[int]) -> list[Note]:
        return list(filter(None, map(self._shelf.note, numbers)))

    def clues(self, db: Database) -> list[Any]:
        self._shelf.db = db
        return [
            (note.project or "", *clue, note.at, note.number)
            for note in self._current(self._numbers)
            for clue in self._from(note, lambda miner: set(miner.clues()))
        ]

    def _anchors(self, db: Database) -> list[Note]:
        """These notes, those whose lessons cite one, and those that one may give a lesson to."""
        notes, citing = self._current(self._numbers), self._current(anchors_citing(db, self._numbers))
        affected = (other for note in notes for other in self._from(note, lambda miner: miner.affected()))
        return list(dict.fromkeys(filter(None, [*notes, *citing, *affected])))

    def lessons(self, db: Database) -> list[Any]:
        self._shelf.db, mined = db, []
        for anchor in self._anchors(db):
            found = self._from(anchor, lambda miner: miner.lessons())
            if found or digests_of(db, anchor.number):
                cites = [[note.version.position for note in each.cites] for each in found]
                mined.append((anchor.number, anchor.project, [each.lesson for each in found], cites))
        return mined
