"""Bring the graph in step with what the indexer found in one note."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cairn.contract.errors import Rejected
from cairn.contract.names import fact_id, note_id
from cairn.memory.facts import amending
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph import findings, supporting, tables
from cairn.memory.graph.defining import define
from cairn.memory.graph.findings import Triple
from cairn.memory.graph.proposing import End, Proposed, fits, held, subject_of
from cairn.memory.graph.schema import Step
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.supporting import GONE, SESSION
from cairn.memory.notes import tables as notes
from cairn.memory.writing import Writing
from cairn.store.database import Database, row
from cairn.store.log import event_at

_ACTORS = ["Person", "Organization"]
_NOTHING: dict[str, list[Any]] = {
    name: [] for name in ("mentions", "relations", "echoes", "links", "called", "proposals", "suppressed")
}


class Extracted(NamedTuple):
    """An end of a claim is a name and a class, or a note's number."""

    note: int
    version: int  # its position; 0 for a note that has ended
    mentions: Sequence[Sequence[str]] = ()
    claims: Sequence[Sequence[Any]] = ()  # an end, a type, an end, the passage, and whether structure states it
    links: Sequence[str] = ()
    called: Sequence[str] = ()


def version_to_read(db: Database, note: int, now: int) -> notes.Version | None:
    """A note that will end is read until it does."""
    return notes.current(db, note) or notes.visible(db, note, now, now)


def last_found(db: Database, note: int) -> dict[str, Any]:
    if not (found := row(db, "SELECT position FROM extractions WHERE note = ?", (note,))):
        return _NOTHING
    event = event_at(db, found[0])
    return {**_NOTHING, **event.refs, **event.body}


def _triple(origin: End | None, along: Step, target: End | None) -> Triple | None:
    if not (origin and target and origin.node and target.node):
        return None
    first, second = (origin.node, target.node)[:: 1 if along.is_forward else -1]
    return first, along.type, second


class _Recording:
    def __init__(self, writing: Writing, found: Extracted, version: notes.Version | None) -> None:
        self._writing, self._db, self._found, self._version = writing, writing.db, found, version
        self._view = view_now(writing)
        self._mentions: set[int] = set()
        self._relations: set[Triple] = set()
        self._echoes: set[Triple] = set()
        self._suppressed: set[str] = set()
        self._proposals: list[dict[str, Any]] = []

    def _end(self, said: Sequence[str] | int) -> End | None:
        """None if it is not there, or if feedback has ruled it out."""
        view = self._view
        if isinstance(said, int):
            return End.of(view, -said) if view.node(-said) else None
        name, kind = said
        correction = findings.correction_of(self._db, name, self._found.note, self._writing.now)
        if correction and not correction.entity_class:
            self._suppressed.add(tables.folded(name))
            return None
        node = view.called(name := view.merged(name))
        return End.of(view, node) if node else End(name, (correction and correction.entity_class) or kind)

    def _mention(self, end: End | None) -> End | None:
        """Defines it, if it is new."""
        if end and end.node is None:
            provenance = {"kind": "observed", "command": f"cairn read {note_id(self._found.note)}"}
            step: Any = {"kind": "define", "name": end.name, "class": end.entity_class, "provenance": provenance}
            try:
                entity = define(self._writing, step | SESSION)["entity"]
            except Rejected:
                return None  # such as a name that looks like an id
            self._view = view_now(self._writing)
            end = End(entity["name"], entity["class"], tables.node_of(self._db, entity["name"]))
        if end and end.node and end.node > 0:
            self._mentions.add(end.node)
        return end

    def _refresh(self, facts: list[int]) -> None:
        """One that rests on an earlier version of this note is as good as before."""
        for fact in facts:
            provenance = get_fact(self._db, fact).fact["provenance"]
            premises = [note_id(self._found.note)]
            if provenance.get("from") == premises and self._view.relation(fact)["freshness"] == "stale":
                step: Any = {"factId": fact_id(fact), "provenance": {"kind": "inferred", "from": premises}}
                amending.confirm(self._writing, step | SESSION)

    def _state(self, triple: Triple) -> bool:
        """Returns whether it is settled. Where the type takes one value and has another, somebody must choose."""
        if facts := self._view.stored(*triple):
            self._refresh(facts)
        elif not supporting.was_declined(self._view, triple):
            try:
                supporting.infer(self._writing, self._view, triple, self._found.note)
            except Rejected:
                return False
        self._relations.add(triple)
        return True

    def _propose(self, proposed: Proposed) -> None:
        stored = proposed.stored(self._view)
        facts = held(self._view, *proposed[:3])
        self._refresh(facts)
        if not facts or findings.same_proposal(self._db, stored):
            self._proposals.append(stored)
        elif triple := _triple(*proposed[:3]):
            self._echoes.add(triple)

    def _claim(self, note: notes.Version, claim: Sequence[Any]) -> tuple[Proposed, Triple | None] | None:
        """What it would propose, and the relation if it is to be accepted. None if it says nothing that fits."""
        view, (first, kind, second, passage, is_stated) = self._view, claim
        origin, along, target = self._end(first), view.schema.step_named(kind, "type"), self._end(second)
        if not (origin and target):
            return None
        proposed = Proposed(origin, along, target, "inferred-from-text", passage)
        wants_actor = any(view.schema.is_one_of(each, view.schema.ends(along)[0]) for each in _ACTORS)
        if first == note.note and wants_actor and not fits(view, origin, along, target):
            origin, is_stated = subject_of(view, origin, note.fields["title"], along), False
            proposed = proposed._replace(origin=origin, reason="starts-from-document")
        if tables.folded(origin.name) == tables.folded(target.name) or not fits(view, origin, along, target):
            return None
        # An outsider's text can describe itself, and nothing else.
        if not is_stated or (note.fields.get("outsider") and note.note not in (first, second)):
            return proposed, None
        triple = _triple(self._mention(origin), along, self._mention(target))
        return (proposed, triple) if triple else None

    def _relate(self, before: set[Triple]) -> None:
        note = self._version
        claims = list(filter(None, (self._claim(note, claim) for claim in self._found.claims))) if note else []
        # First, because what it no longer states may hold the one place that its type has.
        gone = {supporting.as_merged(self._view, triple) for triple in before} - {triple for _, triple in claims}
        for dropped in sorted(gone):
            supporting.settle(self._writing, self._view, dropped, but=self._found.note)
        for proposed, triple in claims:
            if not (triple and self._state(triple)):
                self._propose(proposed)

    def _clear(self, entities: set[int]) -> None:
        view, stating = view_now(self._writing), Stating(self._writing, SESSION)
        sql = f"SELECT 1 FROM mentions CROSS JOIN versions v ON position = version WHERE entity = ? AND {notes.CURRENT}"
        for entity in filter(view.node, sorted(entities)):
            is_needed = row(self._db, f"{sql} LIMIT 1", (entity,)) or view.is_related(entity)
            if not is_needed and view.entity(entity)["extracted"]:
                stating.undefine(view, entity, GONE)

    def _append(self, before: dict[str, Any], dropped: list[Triple]) -> None:
        """Only if something differs."""
        found = self._found
        refs = {"mentions": sorted(self._mentions), "relations": sorted(map(list, self._relations))}
        refs["echoes"] = sorted(map(list, self._echoes))
        body = {"links": sorted(set(found.links)), "called": sorted(set(found.called)), "proposals": self._proposals}
        body["suppressed"] = sorted(self._suppressed)
        now = {**refs, **body}
        is_same = all(before[name] == value for name, value in now.items())
        if is_same and (now == _NOTHING or before["of"] == found.version):
            return
        project = row(self._db, "SELECT project FROM versions WHERE note = ? LIMIT 1", (found.note,))[0] or None
        refs_of = {"anchor": found.note, "of": found.version, "dropped": dropped, **refs}
        self._writing.append("extracted", refs_of, {"project": project, **body, "sessions": []})

    def record(self) -> None:
        found, before = self._found, last_found(self._db, self._found.note)
        if self._version:
            missed = filter(self._view.called, findings.missed_in(self._db, found.note, self._writing.now))
            for said in (*((name, "") for name in missed), *found.mentions):
                self._mention(self._end(said))
        stated = {(origin, kind, target) for origin, kind, target in before["relations"]}
        self._relate(stated)
        self._append(before, sorted(stated - self._relations))
        for triple in sorted(self._relations):
            supporting.settle(self._writing, self._view, triple)
        self._clear(set(before["mentions"]) - self._mentions)


def record(writing: Writing, found: Extracted) -> None:
    version = version_to_read(writing.db, found.note, writing.now)
    # Otherwise it has changed meanwhile, and is read again in its turn.
    if (version.position if version else 0) == found.version:
        _Recording(writing, found, version).record()
