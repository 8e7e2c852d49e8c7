"""Run the rules on notes, a few at a time, so that storing what they find never holds the writer long."""

import logging
from collections import deque
from collections.abc import Iterable
from typing import Any

import apsw

from cairn.contract.names import note_id
from cairn.contract.times import now_ms
from cairn.indexer.extracting.findings import Cited, Findings, Thing
from cairn.indexer.extracting.names import KnownNames, Names, notes_naming
from cairn.indexer.extracting.rules.reading import extract
from cairn.memory.graph.extracted import Extracted, last_found, version_to_read
from cairn.memory.graph.findings import missed_in
from cairn.memory.graph.view import View
from cairn.memory.notes import tables as notes
from cairn.memory.paging import Moment
from cairn.store import log
from cairn.store.database import Database, column, row

logger = logging.getLogger(__name__)

# Each costs the writer up to a millisecond.
_FINDINGS_AT_ONCE = 60
_LINKED = f"""SELECT DISTINCT note FROM note_links CROSS JOIN versions v ON position = version
              WHERE target = ? AND is_own = ? AND project = ? AND {notes.CURRENT}"""


class Extracting:
    def __init__(self, names: Names, numbers: Iterable[int], renamed: list[str]) -> None:
        self._names, self._renamed = names, renamed
        self._waiting = deque(numbers)
        # The targets that were new to a note of this stretch, each with its project.
        self._arrived: set[tuple[str, str]] = set()
        self.failed: set[int] = set()

    def _end(self, db: Database, version: notes.Version, end: Thing | Cited | None, found: Findings) -> Any:
        if not isinstance(end, Cited):
            return version.note if end is None else tuple(end)
        # As a link, so that this note is read again when the one that it cites arrives.
        found.links.append(end.target)
        cited = column(db, _LINKED, (end.target, True, version.fields["project"] or ""))
        return cited[0] if len(cited) == 1 else None

    def _read(self, view: View, known: KnownNames, number: int) -> Extracted:
        db = view.db
        if (version := version_to_read(db, number, view.moment.valid)) is None:
            return Extracted(number, 0)
        found = extract(version.fields, notes.text_of(db, version), known)
        claims = [
            (origin, claim.type, target, claim.passage, claim.is_stated)
            for claim in found.claims
            for origin, target in [(self._end(db, version, end, found) for end in (claim.origin, claim.target))]
            if origin and target
        ]
        if found.called:
            new = set(found.called).difference(last_found(db, number)["called"])
            self._arrived.update((target, version.fields["project"] or "") for target in new)
        return Extracted(number, version.position, list(map(tuple, found.mentions)), claims, found.links, found.called)

    def _refill(self, db: Database) -> None:
        """Once all before is stored: the notes that hold a name that has changed, or cite one that has arrived."""
        again = [note for name in self._renamed for note in notes_naming(db, name)]
        again += (note for target, project in self._arrived for note in column(db, _LINKED, (target, False, project)))
        self._renamed, self._arrived = [], set()
        self._waiting.extend(sorted(set(again)))

    def next(self, db: Database) -> list[Any] | None:
        """None when all is done. The caller stores each batch before it asks for another."""
        if not self._waiting:
            self._refill(db)
        if not self._waiting:
            return None
        self._names.follow(db)
        latest = log.head(db).at
        view = View(db, Moment(max(now_ms(), latest), latest))
        known, batch, room = KnownNames(self._names, view), [], _FINDINGS_AT_ONCE
        while self._waiting and room > 0:
            number = self._waiting.popleft()
            try:
                found = self._read(view, known, number)
            except apsw.Error:
                raise
            except Exception:
                logger.exception("Cannot extract from %s", note_id(number))
                self.failed.add(number)
                continue
            had_some = row(db, "SELECT 1 FROM extractions WHERE note = ?", (number,))
            if any(found[2:]) or had_some or missed_in(db, number, latest):
                batch.append(tuple(found))
                room -= 1 + len(found.mentions) + len(found.claims)
        return batch
