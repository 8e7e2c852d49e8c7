"""All that the indexer works out from one stretch of the log, as parts for the writer."""

from collections.abc import Iterator

from cairn.indexer.extracting.extracting import Extracting
from cairn.indexer.extracting.names import Names
from cairn.indexer.mining.digging import Digging
from cairn.memory import backlog
from cairn.memory.lessons.recording import Mined
from cairn.store.database import Database


class Stretch:
    # Lent anew for each part.
    _db: Database

    def __init__(self, events: list[int], seen: tuple[int, str], names: Names) -> None:
        self._parts = self._work(events, Mined(seen), names)
        # The notes that a bug kept from being read.
        self.failed: set[int] = set()

    def _work(self, events: list[int], mined: Mined, names: Names) -> Iterator[Mined]:
        notes = backlog.notes_of(self._db, events)
        digging = Digging(notes)
        if clues := digging.clues(self._db):
            yield mined._replace(clues=clues)
        if lessons := digging.lessons(self._db):
            yield mined._replace(lessons=lessons)
        renamed, corrected = backlog.names_of(self._db, events)
        bereft = backlog.notes_bereft(self._db, events)
        extracting = Extracting(names, dict.fromkeys(notes + corrected + bereft), renamed)
        while (batch := extracting.next(self._db)) is not None:
            if batch:
                yield mined._replace(extracted=batch)
        self.failed = digging.failed | extracting.failed
        yield mined._replace(is_done=True)

    def next(self, db: Database) -> Mined | None:
        """Each part must be stored before the next is asked for."""
        self._db = db
        return next(self._parts, None)
