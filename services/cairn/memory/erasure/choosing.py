"""Which facts and notes a purge takes: those that were named, and all that came from them alone."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import orjson

from cairn.contract.caller import INDEXER
from cairn.contract.errors import Rejected, invalid
from cairn.contract.names import fact_number, note_number
from cairn.contract.team.erasure import Purge
from cairn.memory.facts.merges import copies_of
from cairn.memory.facts.tables import find_fact, get_fact, originals
from cairn.memory.graph import findings
from cairn.memory.graph.tables import ALIAS, CLASS, DERIVED, DESCRIPTION, LINK, number_of
from cairn.store.database import Database, as_array, column, row, rows

AMONG = "IN (SELECT value FROM json_each(?))"
_FACTS = "SELECT facts.id FROM facts CROSS JOIN slots ON slots.id = slot"
_EVENTS = "SELECT refs, body FROM events WHERE type"


def listed(numbers: Iterable[Any]) -> tuple[str]:
    """The binding for `AMONG`."""
    return (as_array(numbers),)


class Chosen:
    """With all that was purged before, since a name that was needed then may be needed no longer."""

    def __init__(self, db: Database, request: Purge) -> None:
        self._db, self.actor, self.project = db, request.get("actor"), request.get("ofProject")
        self.earlier = set(column(db, "SELECT item FROM purged"))
        self.facts = {item for item in self.earlier if item > 0}
        self.notes = {-item for item in self.earlier if item < 0}
        self.proposals: set[int] = set()
        self._entities: set[int] = set()  # those that may have come from it alone
        self._defined_by_review: set[int] = set()
        for index, name in enumerate(request.get("ids", ())):
            self._add_named(name, f"ids[{index}]")
        if self.actor or self.project:
            self._add_owned()
        self._add_digests()
        self._add_proposals()
        self._add_relations()
        self._add_entities()
        self._add_former_names()

    def _add(self, facts: Iterable[int]) -> None:
        """With the copies that merges made of them, and the relations that rules derived from them."""
        derived = f"""SELECT fact FROM premises CROSS JOIN facts ON facts.id = fact CROSS JOIN slots ON slots.id = slot
                      WHERE premise {AMONG} AND attribute GLOB '{DERIVED}*'"""
        while new := set(facts) - self.facts:
            self.facts |= new
            facts = [*(copy for _, copy in copies_of(self._db, new)), *column(self._db, derived, listed(new))]

    def _add_named(self, name: str, field: str) -> None:
        db = self._db
        if note := note_number(name):
            if not row(db, "SELECT 1 FROM versions WHERE note = ? LIMIT 1", (note,)):
                raise Rejected("unknown-note", f"{field}: there is no note {name!r}.", noteId=name)
            self.notes.add(note)
            return
        if not fact_number(name):
            raise invalid(field, "must be the id of a fact or a note, such as f-0001 or n-0001")
        if not (stored := find_fact(db, fact_number(name))):
            raise Rejected("unknown-fact", f"{field}: there is no fact {name!r}.", factId=name)
        if stored.id in self.earlier:
            return
        # A fact's versions: the same value in its slot at any time, under each name that the slot has had.
        twins = """SELECT id FROM facts WHERE slot = ?1 AND value_digest = ?2 AND hides UNION ALL
                   SELECT id FROM facts WHERE slot = ?1 AND value_digest = ?2 AND NOT hides"""
        copies = (get_fact(db, copy) for _, copy in copies_of(db, [stored.id]))
        for version in (stored, *originals(db, stored), *copies):
            self._add(column(db, twins, (version.slot, version.value_digest)))
            if version.fact["attribute"] == CLASS and (entity := number_of(db, version.fact["entity"])):
                self._add(self._about(entity) + self._edges(entity))

    def _add_owned(self) -> None:
        """A merge's copy is the business of whoever said the original."""
        db, owner = self._db, (self.actor, self.project)
        stated = "document ->> 'actor' = ? AND document ->> 'movedFrom' IS NULL OR project = ?"
        self._add(column(db, f"{_FACTS} WHERE {stated}", owner))
        self.notes.update(column(db, "SELECT note FROM versions WHERE document ->> 'actor' = ? OR project = ?", owner))

    def _add_digests(self) -> None:
        """A conversation's digest quotes its turns."""
        sql = f"""SELECT d.note FROM (SELECT DISTINCT thread, project FROM versions WHERE note {AMONG}) t
                  CROSS JOIN versions d ON d.source = t.thread || '#digest' AND d.project = t.project"""
        self.notes.update(column(self._db, sql, listed(self.notes)))

    def _add_proposals(self) -> None:
        """Those that no other note ever suggested, and the relations that confirming them made."""
        db, anchors = self._db, defaultdict(set)
        for refs, body in _decoded(db, f"{_EVENTS} IN ('extracted', 'proposed')") if self.notes else ():
            if refs["anchor"] in self.notes:
                self._entities.update(refs.get("mentions", ()))
            for proposed in body["proposals"]:
                anchors[findings.same_proposal(db, proposed) or 0].add(refs["anchor"])
                if refs["anchor"] in self.notes:
                    self._entities.update(number_of(db, proposed[end]["name"]) or 0 for end in ("from", "to"))
        self.proposals = {number for number, notes in anchors.items() if notes <= self.notes}
        for refs, _ in _decoded(db, f"{_EVENTS} = 'reviewed'") if self.proposals else ():
            if refs.get("proposal") in self.proposals:
                self._add(filter(None, [refs["made"]]))
                self._defined_by_review.update(refs["defined"])

    def _is_stated_elsewhere(self, fact: int) -> bool:
        sql = """SELECT note FROM edges e CROSS JOIN supports s
                 ON (s.origin, s.type, s.target) = (e.node, e.type, e.other) WHERE (node, e.type, fact) = (?, ?, ?)"""
        for each in (fact, *(copy for _, copy in copies_of(self._db, [fact]))):
            stored = get_fact(self._db, each)
            name, kind = stored.fact["entity"], stored.fact["attribute"].removeprefix(LINK)
            node = -note if (note := note_number(name)) else number_of(self._db, name)
            if set(column(self._db, sql, (node, kind, each))) - self.notes or findings.is_adopted(self._db, stored):
                return True
        return False

    def _add_relations(self) -> None:
        db, nodes = self._db, listed(-note for note in self.notes)
        self._add(column(db, f"SELECT fact FROM edges WHERE node {AMONG}", nodes))
        sql = f"""SELECT fact FROM premises CROSS JOIN facts ON facts.id = fact CROSS JOIN slots ON slots.id = slot
                  WHERE premise {AMONG} AND attribute GLOB '{LINK}*' AND document ->> 'actor' = '{INDEXER.actor}'"""
        extracted = set(column(db, sql, nodes)) - self.facts
        self._add([fact for fact in extracted if not self._is_stated_elsewhere(fact)])
        self._entities.update(column(db, f"SELECT other FROM edges WHERE node {AMONG}", nodes))

    def _in_slots(self, where: str, value: object) -> list[int]:
        each = f"SELECT id FROM facts WHERE slot IN (SELECT id FROM slots WHERE {where}) AND"
        return column(self._db, f"{each} hides UNION ALL {each} NOT hides", (value,))

    def _about(self, entity: int) -> list[int]:
        named = "entity = (SELECT name FROM entities WHERE id = ?1)"
        return self._in_slots(f"{named} AND attribute IN ('{CLASS}', '{ALIAS}', '{DESCRIPTION}')", entity)

    def _edges(self, entity: int) -> list[int]:
        return column(self._db, "SELECT fact FROM edges WHERE node = ?", (entity,))

    def _add_entities(self) -> None:
        """Those that only these notes name, unless somebody has described or linked them apart from the notes."""
        db = self._db
        sql = f"SELECT recorded_at, document ->> 'actor' FROM versions WHERE note {AMONG}"
        writes = set(rows(db, sql, listed(self.notes)))
        naming = "SELECT note FROM mentions CROSS JOIN versions ON position = version WHERE entity = ?"
        for entity in self._entities | self._defined_by_review:
            if entity <= 0 or set(column(db, naming, (entity,))) - self.notes or set(self._edges(entity)) - self.facts:
                continue
            own = [get_fact(db, fact) for fact in self._about(entity) if fact not in self.facts]
            if all(
                findings.is_extracted(db, stored)
                or (stored.asserted_at, stored.fact["actor"]) in writes
                or (entity in self._defined_by_review and stored.fact["attribute"] == CLASS)
                for stored in own
            ):
                self._add(stored.id for stored in own)

    def _add_former_names(self) -> None:
        """A merge leaves the old name as an alias, which goes with the last fact that had the name."""
        db = self._db
        for old, new in rows(db, "SELECT old, new FROM merges WHERE field = 'entity'"):
            if set(self._in_slots("entity = ?1", old)) <= self.facts:
                aliases = (get_fact(db, fact) for fact in self._in_slots(f"entity = ?1 AND attribute = '{ALIAS}'", new))
                self._add([alias.id for alias in aliases if alias.fact["value"].get("text") == old])


def _decoded(db: Database, sql: str) -> Iterable[tuple[dict[str, Any], dict[str, Any]]]:
    return ((orjson.loads(refs), orjson.loads(body)) for refs, body in db.execute(sql))
