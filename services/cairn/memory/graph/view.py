"""The graph at one moment."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from cairn.contract.errors import Rejected
from cairn.contract.explain import nearest_few
from cairn.contract.graph import Entity, Node, Relation
from cairn.contract.names import entity_id, entity_number, fact_number, note_id, note_number
from cairn.contract.secrets import safe_to_quote
from cairn.contract.times import format_time
from cairn.memory.facts import merges, spans
from cairn.memory.facts.spans import AT_MOMENT, visible_sql
from cairn.memory.facts.tables import get_fact
from cairn.memory.freshness import Judge
from cairn.memory.graph import tables
from cairn.memory.graph.findings import is_extracted
from cairn.memory.graph.schema import Step, schema_of
from cairn.memory.notes import tables as notes
from cairn.memory.paging import Moment
from cairn.store.database import Database, column, row, rows

_CLASS_OF_NOTE = {"commit": "Commit", "pull-request": "PullRequest", "issue": "Issue", "decision": "Decision"}
_SHOWN = visible_sql("listed.fact")
# Suggestions come from so many names on either side of the one given.
_NAMES_COMPARED = 100


class Edge(NamedTuple):
    """A relation as one of its ends has it."""

    node: int
    type: str
    is_forward: bool
    other: int
    fact: int


class View:
    """It remembers nodes, so make another after a write that changes one."""

    def __init__(self, db: Database, moment: Moment) -> None:
        self.db, self.moment, self.schema = db, moment, schema_of(db)
        self._at = {"valid": moment.valid, "known": moment.known}
        self._judge = Judge(db, moment)
        self._nodes: dict[int, Node | None] = {}
        self._holding: set[int] = set()

    def forget(self) -> None:
        """After a relation has ended."""
        self._holding.clear()

    def facts_of(self, name: str, attribute: str) -> list[tuple[int, str]]:
        """The numbers and texts of an entity's visible facts with this attribute, oldest first."""
        sql = f"""SELECT fact, (SELECT document ->> '$.value.text' FROM facts WHERE id = fact)
                  FROM slots CROSS JOIN spans INDEXED BY spans_by_slot ON slot = id
                  WHERE entity = :name AND attribute = :attribute AND {AT_MOMENT} ORDER BY fact"""
        return rows(self.db, sql, {**self._at, "name": name, "attribute": attribute})

    def _load(self, number: int) -> Node | None:
        if number < 0:
            if (version := notes.visible(self.db, -number, *self.moment)) is None:
                return None
            note = version.fields
            named = note["title"] or note["source"] or note["id"]
            return {"id": note["id"], "name": named, "class": _CLASS_OF_NOTE.get(note["type"] or "", "Document")}
        found = row(self.db, "SELECT name FROM entities WHERE id = ?", (number,))
        classes = self.facts_of(found[0], tables.CLASS) if found else []
        return {"id": entity_id(number), "name": found[0], "class": classes[-1][1]} if classes else None

    def node(self, number: int) -> Node | None:
        if number not in self._nodes:
            self._nodes[number] = self._load(number)
        return self._nodes[number]

    def present(self, number: int) -> Node:
        """For a node that this view gave."""
        node = self.node(number)
        assert node is not None, f"node {number} is not visible"
        return node

    def subject(self, number: int) -> str:
        """What facts call it."""
        return note_id(-number) if number < 0 else self.present(number)["name"]

    def entity(self, number: int) -> Entity:
        node = self.present(number)
        aliases, descriptions = (self.facts_of(node["name"], each) for each in (tables.ALIAS, tables.DESCRIPTION))
        description = descriptions[-1][1] if descriptions else None
        defining = get_fact(self.db, self.facts_of(node["name"], tables.CLASS)[0][0])
        return {
            **node,
            "aliases": [alias for _, alias in aliases],
            "description": description,
            "definedAt": format_time(defining.first_asserted_at),
            "extracted": not (aliases or descriptions) and is_extracted(self.db, defining),
        }

    def called(self, name: str) -> int | None:
        """The entity with this name or alias, in any case. An undo can bring back an alias that is another's name."""
        sql = f"SELECT entity FROM entity_names listed WHERE folded = :name AND {_SHOWN} ORDER BY fact"
        key = tables.folded(name)
        found = filter(self.node, column(self.db, sql, {**self._at, "name": key}))
        return min(found, key=lambda number: tables.folded(self.subject(number)) != key, default=None)

    def merged(self, name: str) -> str:
        """The name that a write under this one lands on."""
        return merges.present_name(self.db, "entity", name, *self.moment)

    def containing(self, text: str) -> Generator[int]:
        """Entities with a name that is the text, then begins with it, then holds it. One may come more than once."""
        ranges = ("folded >= :text AND folded < :past", "instr(folded, :text) > 1") if text else ("1",)
        for where in ranges:
            sql = f"SELECT entity FROM entity_names listed WHERE {where} AND {_SHOWN} ORDER BY folded"
            with closing(self.db.execute(sql, {**self._at, "text": text, "past": f"{text}\U0010ffff"})) as found:
                yield from (number for (number,) in found if self.node(number))

    def _nearest(self, name: str) -> list[str]:
        near = [
            number
            for side in ("folded < :name ORDER BY folded DESC", "folded >= :name ORDER BY folded")
            for number in column(
                self.db,
                f"SELECT entity FROM entity_names WHERE {side} LIMIT {_NAMES_COMPARED}",
                {"name": tables.folded(name)},
            )
        ]
        return nearest_few(name, {node["name"] for node in filter(None, map(self.node, near))}, least=60)

    def resolve(self, name: str, field: str) -> int:
        """By an entity's id, name or alias, or a note's id."""
        if note := note_number(name):
            if self.node(-note):
                return -note
            raise Rejected("unknown-note", f"{field}: there is no live note {name!r}.", noteId=name)
        number = entity_number(name) or self.called(name)
        if number and self.node(number):
            return number
        similar = self._nearest(name)
        advice = f"Did you mean {', '.join(similar)}?" if similar else "`entities` finds one, and `define` creates one."
        raise Rejected(
            "unknown-entity", f"{field}: there is no entity {safe_to_quote(name)}. {advice}", similar=similar
        )

    def _grounds(self, number: int, known: set[int]) -> Iterator[int]:
        """A relation, and all that it is derived from, but for what is known."""
        waiting, seen = [number], {number}
        while waiting:
            if (at := waiting.pop()) not in known:
                yield at
                fact = get_fact(self.db, at).fact
                if fact["attribute"].startswith(tables.DERIVED) and fact["provenance"]["kind"] == "inferred":
                    premises = set(filter(None, map(fact_number, fact["provenance"]["from"]))) - seen
                    waiting += premises
                    seen |= premises

    def holds(self, number: int) -> bool:
        """A derived relation holds only while all that it rests on does."""
        grounds = list(self._grounds(number, self._holding))
        if is_whole := all(spans.is_visible(self.db, each, *self.moment) for each in grounds):
            self._holding.update(grounds)
        return is_whole

    def edges(self, node: int, step: Step | None = None, other: int | None = None) -> Generator[Edge]:
        """Those that hold, as the caller asks for them, so a node with very many costs only what is read."""
        where = " AND type = :type AND is_forward = :is_forward" if step else ""
        where += " AND other = :other" if other else ""
        sql = f"SELECT * FROM edges listed WHERE node = :node{where} AND {_SHOWN}"
        bindings = {**self._at, **(step._asdict() if step else {}), "node": node, "other": other}
        with closing(self.db.execute(sql, bindings)) as found:
            for edge in map(Edge._make, found):
                if self.node(edge.other) and (edge.type in self.schema.types or self.holds(edge.fact)):
                    yield edge

    def stored(self, origin: int, kind: str, target: int) -> list[int]:
        """The visible facts of this relation, even if one of its ends is gone."""
        sql = f"""SELECT fact FROM edges listed WHERE (node, type, other) = (:origin, :kind, :target)
                  AND is_forward IN (1, :only_forward) AND {_SHOWN}"""
        ends = {"origin": origin, "kind": kind, "target": target, "only_forward": not self.schema.is_symmetric(kind)}
        return column(self.db, sql, {**self._at, **ends})

    def is_related(self, node: int) -> bool:
        with closing(self.edges(node)) as edges:
            return next(edges, None) is not None

    def is_linked_by_hand(self, node: int) -> bool:
        """Whether somebody has stated or confirmed one of its relations."""
        with closing(self.edges(node)) as edges:
            stated = (edge.fact for edge in edges if edge.type in self.schema.types)
            return not all(is_extracted(self.db, get_fact(self.db, fact)) for fact in stated)

    def along(self, node: int, step: Step, other: int | None = None) -> Generator[Edge]:
        """A symmetric relation is stored in one direction, and holds in both."""
        yield from self.edges(node, step, other)
        if self.schema.is_symmetric(step.type):
            yield from self.edges(node, step._replace(is_forward=not step.is_forward), other)

    def relation(self, number: int) -> Relation:
        """A derived one is as disputed as what it rests on."""
        valid = self.moment.valid
        beliefs = [self._judge.belief(spans.Span(each, valid, valid))[0] for each in self._grounds(number, set())]
        belief, fact = beliefs[0], beliefs[0]["current"]
        name, value = fact["attribute"].rpartition(".")[2], fact["value"]
        stated = self.schema.types.get(name)
        return {
            "id": fact["id"],
            "from": fact["entity"],
            "type": name,
            "to": value["entity"] if value["kind"] == "reference" else "",
            "inverse": stated["inverse"] if stated else None,
            "derived": stated is None,
            "confidence": fact["confidence"],
            "freshness": belief["freshness"],
            "disputedBy": sorted({other for each in beliefs for other in each["disputedBy"]}),
        }
