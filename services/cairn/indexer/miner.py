"""Follow a workspace's log, mine the notes that change, and store the lessons through the writer."""

import time

from cairn.client.frames import Op
from cairn.indexer.steps import Stepping
from cairn.memory import backlog
from cairn.memory.lessons.recording import Mined, progress
from cairn.service.link import Link
from cairn.service.readers import Readers
from cairn.store import log
from cairn.store.database import Database, transaction

# Events with no note need no mining, so progress past them is stored only now and then.
_UNSTORED_EVENTS_MAX = 5000
# In one process mining would halve the speed of a bulk load, so it waits for a pause in one, though not for ever.
_BULK_NOTES = 50
_PAUSE_SECONDS, _PATIENCE_SECONDS = 1.0, 60.0


class LessonMiner(Stepping):
    verb = "mine lessons"

    def __init__(self, workspace: str, readers: Readers, writer: Link) -> None:
        super().__init__(workspace, readers, writer)
        self._seen = log.Head()
        # No note up to here is left to mine, though the store may not say so yet.
        self._passed = 0
        self._bulk_at, self._rested_at = float("-inf"), time.monotonic()

    def _is_due(self, db: Database) -> bool:
        now, (seen, self._seen) = time.monotonic(), (self._seen, log.head(db))
        if not log.still_has(db, seen):
            self._passed = 0
        elif seen.position and len(backlog.next_unmined(db, seen.position, _BULK_NOTES)[0]) == _BULK_NOTES:
            self._bulk_at = now
        if not self.is_working:
            self._rested_at = now
        return now - self._bulk_at > _PAUSE_SECONDS or now - self._rested_at > _PATIENCE_SECONDS

    def _next(self, db: Database) -> tuple[list[int], Mined] | None:
        """The notes to mine, and how far that goes. None if there is nothing to store now."""
        with transaction(db, "DEFERRED"):
            is_due, stored = self._is_due(db), progress(db)
            events, reached = backlog.next_unmined(db, max(stored, self._passed))
            self.is_working = bool(events)
            if not events:
                self._passed = reached
            if not (is_due if events else reached - stored > _UNSTORED_EVENTS_MAX):
                return None
            return backlog.notes_of(db, events), Mined((reached, log.hash_at(db, reached).hex()))

    async def _step(self) -> bool:
        if (found := await self._readers.on_thread(self._workspace, self._next)) is None:
            return False
        # Here, so that a server starts without compiling the rules.
        from cairn.indexer.mining.digging import Digging

        digging, mined = Digging(found[0]), found[1]
        if clues := await self._readers.on_thread(self._workspace, digging.clues):
            await self._tell_writer(Op.MINED, mined._replace(clues=clues))
        lessons = await self._readers.on_thread(self._workspace, digging.lessons)
        await self._tell_writer(Op.MINED, mined._replace(lessons=lessons, is_done=True))
        self.skipped += len(digging.failed)
        return True
