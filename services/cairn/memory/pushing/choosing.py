"""Which of a store's facts and notes are one project's to push."""

from collections.abc import Collection
from typing import Any, NamedTuple

import orjson

from cairn.contract.caller import INDEXER
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, note_number, repository_entity
from cairn.memory.graph.tables import LINK, folded
from cairn.memory.graph.view import View
from cairn.store.database import Database, column, rows

# How the sources of conversations begin.
CONVERSATIONS = ("claude:", "codex:", "cursor:")
_TO_BE_ERASED = """SELECT refs ->> 'note' FROM purge_requests CROSS JOIN events USING (position)
                   UNION SELECT -item FROM purged WHERE item < 0"""
_FACTS = "facts CROSS JOIN slots ON slots.id = slot WHERE facts.id NOT IN (SELECT item FROM purged)"


class Scope(NamedTuple):
    projects: Collection[str]  # the names that the project has had in this store
    shared: bool = False  # all shared memory, and not only what the project rests on
    transcripts: bool = False


class Choice:
    def __init__(self, view: View, scope: Scope) -> None:
        self._view, self._scope = view, scope
        self.facts: set[int] = set()
        self.notes: set[int] = set()
        self.transcripts_left = 0
        self._shared_notes: set[int] = set()
        self._shared_slots: dict[int, list[int]] = {}
        self._names = {folded(repository_entity(project)) for project in scope.projects}
        self._sessions: set[str] = set()
        self._nodes: set[int] = set()
        self._choose_notes(view.db)
        self._choose_facts(view.db)
        self._add_premises(view.db)
        self.links, links_left = self._choose_links(view.db)
        self.shared_left = len(self._shared_notes) + len(self._shared_slots) + links_left

    def _is_ours(self, project: str) -> bool:
        return project in self._scope.projects if project else self._scope.shared

    def _choose_notes(self, db: Database) -> None:
        sql = "SELECT note, project, source, thread FROM versions"
        private = set()
        for note, project, source, thread in rows(db, sql):
            if any((name or "").startswith(CONVERSATIONS) for name in (source, thread)):
                private.add(note)
            if self._is_ours(project):
                self.notes.add(note)
            elif not project:
                self._shared_notes.add(note)
        withheld = set() if self._scope.transcripts else private
        self.transcripts_left = len(self.notes & withheld)
        withheld |= set(column(db, _TO_BE_ERASED))
        self.notes -= withheld
        self._shared_notes -= withheld

    def _choose_facts(self, db: Database) -> None:
        sql = f"""SELECT facts.id, slot, project, entity, document ->> '$.value.entity',
                        document ->> '$.provenance.session'
                 FROM {_FACTS} AND attribute NOT GLOB ?"""
        for number, slot, project, entity, other, session in rows(db, sql, (f"{RESERVED_ATTRIBUTE_PREFIX}*",)):
            if self._is_ours(project):
                self.facts.add(number)
                self._names.update(map(folded, filter(None, (entity, other))))
                self._sessions.add(session)
            elif not project:
                self._shared_slots.setdefault(slot, []).append(number)

    def _add_premises(self, db: Database) -> None:
        """A shared one comes with its slot's history, or it would seem to hold still. Another project's never comes."""
        sql = """SELECT premise, slot, fact FROM premises LEFT JOIN facts ON id = premise ORDER BY fact DESC"""
        premises, size = rows(db, sql), -1
        while size < (size := len(self.facts)):
            for premise, slot, fact in premises:
                if fact in self.facts:
                    self.facts.update(self._shared_slots.pop(slot, ()))
                    if -premise in self._shared_notes:
                        self._shared_notes.remove(-premise)
                        self.notes.add(-premise)

    def _is_wanted(self, link: Any) -> bool:
        ends = (link["entity"], link["value"]["entity"])
        if notes := set(filter(None, map(note_number, ends))):
            return notes <= self.notes
        if self._scope.shared or link["provenance"].get("session") in self._sessions:
            return True
        return not self._nodes.isdisjoint(map(self._view.called, ends))

    def _choose_links(self, db: Database) -> tuple[set[int], int]:
        """Relations belong to no project. What was extracted, the team's server extracts again."""
        self._nodes = set(filter(None, map(self._view.called, self._names)))
        sql = f"SELECT facts.id, document FROM {_FACTS} AND attribute GLOB ?"
        links = {number: orjson.loads(document) for number, document in rows(db, sql, (f"{LINK}*",))}
        stated = {number: link for number, link in links.items() if link["actor"] != INDEXER.actor}
        chosen = {number for number, link in stated.items() if self._is_wanted(link)}
        return chosen, sum(map(self._view.holds, stated.keys() - chosen))
