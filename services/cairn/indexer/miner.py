"""Follow a workspace's log, mine the notes that change, and store what they give through the writer."""

import time

from cairn.client.frames import Op
from cairn.indexer.extracting.names import Names
from cairn.indexer.steps import Stepping
from cairn.memory import backlog
from cairn.memory.lessons.recording import progress
from cairn.service.link import Link
from cairn.service.readers import Readers
from cairn.store import log
from cairn.store.database import Database, transaction

# Events with no note need no mining, so progress past them is stored only now and then.
_UNSTORED_EVENTS_MAX = 5000
# In one process mining would halve the speed of a bulk load, so it waits for a pause in one, though not for ever.
_BULK_NOTES = 50
_PAUSE_SECONDS, _PATIENCE_SECONDS = 1.0, 60.0
# After fewer, until the next look: an agent often stores several in a row, and one commit then serves them all.
_SHORT_PAUSE_SECONDS, _SHORT_PATIENCE_SECONDS = 0.05, 1.0


class LessonMiner(Stepping):
    verb = "mine lessons"

    def __init__(self, workspace: str, readers: Readers, writer: Link) -> None:
        super().__init__(workspace, readers, writer)
        self._seen: log.Head | None = None
        # No note up to here is left to mine, though the store may not say so yet.
        self._passed = 0
        self._names = Names()
        self._due_at, self._rested_at = float("-inf"), time.monotonic()

    def _is_due(self, db: Database) -> bool:
        now, head = time.monotonic(), log.head(db)
        # What was there at the first look is no load in progress.
        seen, self._seen = self._seen or head, head
        if not log.only_grew(db, seen):
            self._passed, self._names = 0, Names()
            # A purge mines no other note again, so those failures stand. Another store's do not.
            self.skipped = self.skipped if log.still_has(db, seen) else 0
        elif written := len(backlog.next_unmined(db, seen.position, _BULK_NOTES)[0]):
            if written == _BULK_NOTES:
                self._due_at = now + _PAUSE_SECONDS
            elif now - self._rested_at < _SHORT_PATIENCE_SECONDS or not self.is_working:
                self._due_at = max(self._due_at, now + _SHORT_PAUSE_SECONDS)
        if not self.is_working:
            self._rested_at = now
        return now > self._due_at or now - self._rested_at > _PATIENCE_SECONDS

    def _next(self, db: Database) -> tuple[list[int], tuple[int, str]] | None:
        """The events to mine, and how far that goes. None if there is nothing to store now."""
        with transaction(db, "DEFERRED"):
            is_due, stored = self._is_due(db), progress(db)
            events, reached = backlog.next_unmined(db, max(stored, self._passed))
            self.is_working = bool(events)
            if not events:
                self._passed = reached
            if not (is_due if events else reached - stored > _UNSTORED_EVENTS_MAX):
                return None
            return events, (reached, log.hash_at(db, reached).hex())

    async def _step(self) -> bool:
        if (found := await self._readers.on_thread(self._workspace, self._next)) is None:
            return False
        # Here, so that a server starts without compiling the rules.
        from cairn.indexer.stretch import Stretch

        stretch = Stretch(*found, self._names)
        while part := await self._readers.on_thread(self._workspace, stretch.next):
            await self._tell_writer(Op.MINED, part)
        self.skipped += len(stretch.failed)
        return True
