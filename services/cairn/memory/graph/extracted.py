"""Bring the graph in step with what the indexer found in one note."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from cairn.contract.caller import INDEXER
from cairn.contract.errors import Rejected
from cairn.contract.names import fact_id, note_id
from cairn.memory.facts import amending
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph import findings, tables
from cairn.memory.graph.defining import define
from cairn.memory.graph.deriving import Deriving
from cairn.memory.graph.linking import link
from cairn.memory.graph.proposing import End, Proposed, fits, held, subject_of
from cairn.memory.graph.schema import Step
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.notes import tables as notes
from cairn.memory.voids import void_sql
from cairn.memory.writing import Writing
from cairn.store.database import Database, row
from cairn.store.log import event_at

_SESSION = {"session": "extraction"}
_ACTORS = ["Person", "Organization"]
_GONE = "No note says so any more."
_NOTHING: dict[str, list[Any]] = {
    name: [] for name in ("mentions", "relations", "links", "called", "proposals", "suppressed")
}

# A relation as it is stored: the node that it leads from, its type, and the node that it leads to.
Triple = tuple[int, str, int]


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
    return {**event.refs, **event.body}


class _Recording:
    def __init__(self, writing: Writing, found: Extracted, version: notes.Version | None) -> None:
        self._writing, self._db, self._found, self._version = writing, writing.db, found, version
        self._view = view_now(writing)
        self._mentions: set[int] = set()
        self._relations: set[Triple] = set()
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
        node = view.called(name)
        return End.of(view, node) if node else End(name, (correction and correction.entity_class) or kind)

    def _mention(self, end: End | None) -> End | None:
        """Defines it, if it is new."""
        if end and end.node is None:
            provenance = {"kind": "observed", "command": f"cairn read {note_id(self._found.note)}"}
            step: Any = {"kind": "define", "name": end.name, "class": end.entity_class, "provenance": provenance}
            try:
                entity = define(self._writing, step | _SESSION)["entity"]
            except Rejected:
                return None  # such as a name that looks like an id
            self._view = view_now(self._writing)
            end = End(entity["name"], entity["class"], tables.node_of(self._db, entity["name"]))
        if end and end.node and end.node > 0:
            self._mentions.add(end.node)
        return end

    def _was_declined(self, triple: Triple) -> bool:
        """Whether somebody has ended it. Extraction does not overrule them."""
        sql = f"""SELECT 1 FROM edges CROSS JOIN marks m USING (fact) CROSS JOIN events e ON e.position = m.position
                  WHERE (node, edges.type, other) = (:node, :type, :other) AND is_forward IN (1, :either)
                  AND m.kind != 'confirmed' AND actor != :actor AND NOT {void_sql("m.position")} LIMIT 1"""
        ends = dict(zip(("node", "type", "other"), triple, strict=True))
        either = not self._view.schema.is_symmetric(triple[1])
        return bool(row(self._db, sql, {**ends, "either": either, "actor": INDEXER.actor, "known": self._writing.now}))

    def _link(self, triple: Triple, note: int) -> None:
        origin, target = map(self._view.subject, triple[::2])
        step: Any = {"kind": "link", "from": origin, "type": triple[1], "to": target, "onConflict": "fail"}
        link(self._writing, step | {"provenance": {"kind": "inferred", "from": [note_id(note)]}, **_SESSION})

    def _refresh(self, facts: list[int]) -> None:
        """One that rests on an earlier version of this note is as good as before."""
        for fact in facts:
            provenance = get_fact(self._db, fact).fact["provenance"]
            premises = [note_id(self._found.note)]
            if provenance.get("from") == premises and self._view.relation(fact)["freshness"] == "stale":
                step: Any = {"factId": fact_id(fact), "provenance": {"kind": "inferred", "from": premises}}
                amending.confirm(self._writing, step | _SESSION)

    def _state(self, origin: End | None, along: Step, target: End | None) -> bool:
        """Returns whether it is settled. Where the type takes one value and has another, somebody must choose."""
        if not (origin and target and origin.node and target.node):
            return True
        first, second = (origin.node, target.node)[:: 1 if along.is_forward else -1]
        triple = (first, along.type, second)
        if facts := held(self._view, origin, along, target):
            self._refresh(facts)
        elif not self._was_declined(triple):
            try:
                self._link(triple, self._found.note)
            except Rejected:
                return False
        self._relations.add(triple)
        return True

    def _propose(self, proposed: Proposed) -> None:
        stored = proposed.stored(self._view)
        facts = held(self._view, *proposed[:3])
        self._refresh(facts)
        if not facts or findings.number_of(self._db, stored):
            self._proposals.append(stored)

    def _claim(self, note: notes.Version, claim: Sequence[Any]) -> None:
        view, (first, kind, second, passage, is_stated) = self._view, claim
        origin, along, target = self._end(first), view.schema.step_named(kind, "type"), self._end(second)
        if not (origin and target):
            return
        proposed = Proposed(origin, along, target, "inferred-from-text", passage)
        wants_actor = any(view.schema.is_one_of(each, view.schema.ends(along)[0]) for each in _ACTORS)
        if first == note.note and wants_actor and not fits(view, origin, along, target):
            origin, is_stated = subject_of(view, origin, note.fields["title"], along), False
            proposed = proposed._replace(origin=origin, reason="starts-from-document")
        if tables.folded(origin.name) == tables.folded(target.name) or not fits(view, origin, along, target):
            return
        # An outsider's text can describe itself, and nothing else.
        is_trusted = is_stated and (not note.fields.get("outsider") or note.note in (first, second))
        if not (is_trusted and self._state(self._mention(origin), along, self._mention(target))):
            self._propose(proposed)

    def _withdraw(self, dropped: list[Triple]) -> None:
        """End what no note states any more, and move what rested on this one to a note that still does."""
        db, view, stating = self._db, view_now(self._writing), Stating(self._writing, _SESSION)
        for triple in dropped:
            sql = "SELECT max(note) FROM supports WHERE (origin, type, target) = (?, ?, ?)"
            [other] = row(db, sql, triple)
            for fact in view.stored(*triple):
                stored = get_fact(db, fact)
                rests_here = stored.fact["provenance"].get("from") == [note_id(self._found.note)]
                if findings.is_extracted(db, stored) and (rests_here or not other):
                    stating.end(fact, "Another note says so." if other else _GONE)
                    if other and all(map(view.node, triple[::2])):
                        with suppress(Rejected):
                            self._link(triple, other)
                    Deriving(self._writing, view, stating).withdraw([fact])

    def _clear(self, entities: set[int]) -> None:
        view, stating = view_now(self._writing), Stating(self._writing, _SESSION)
        sql = f"SELECT 1 FROM mentions CROSS JOIN versions v ON position = version WHERE entity = ? AND {notes.CURRENT}"
        for entity in filter(view.node, sorted(entities)):
            is_needed = row(self._db, f"{sql} LIMIT 1", (entity,)) or view.is_related(entity)
            if not is_needed and view.entity(entity)["extracted"]:
                stating.undefine(view, entity, _GONE)

    def record(self) -> None:
        found, before = self._found, last_found(self._db, self._found.note)
        if self._version:
            missed = filter(self._view.called, findings.missed_in(self._db, found.note, self._writing.now))
            for said in (*((name, "") for name in missed), *found.mentions):
                self._mention(self._end(said))
            for claim in found.claims:
                self._claim(self._version, claim)
        refs = {"mentions": sorted(self._mentions), "relations": sorted(map(list, self._relations))}
        body = {"links": sorted(set(found.links)), "called": sorted(set(found.called)), "proposals": self._proposals}
        body["suppressed"] = sorted(self._suppressed)
        now = {**refs, **body}
        is_same = all(before[name] == value for name, value in now.items())
        if is_same and (now == _NOTHING or before["of"] == found.version):
            return
        dropped = sorted({(origin, kind, target) for origin, kind, target in before["relations"]} - self._relations)
        project = notes.existing_note(self._db, note_id(found.note), "note").fields["project"]
        refs_of = {"anchor": found.note, "of": found.version, "dropped": dropped, **refs}
        self._writing.append("extracted", refs_of, {"project": project, **body, "sessions": []})
        self._withdraw(dropped)
        self._clear(set(before["mentions"]) - self._mentions)


def record(writing: Writing, found: Extracted) -> None:
    version = version_to_read(writing.db, found.note, writing.now)
    # Otherwise it has changed meanwhile, and is read again in its turn.
    if (version.position if version else 0) == found.version:
        _Recording(writing, found, version).record()
