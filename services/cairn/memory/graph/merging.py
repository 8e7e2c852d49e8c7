"""Decide `merge`: two entities, or two attributes, are one from now on.

Each fact ends under the old name and goes on under the new, so the past keeps the names that it had.
"""

from contextlib import closing
from itertools import islice
from typing import Any

from cairn.contract import limits
from cairn.contract.errors import Rejected, invalid, too_large
from cairn.contract.graph import Merged
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, entity_number, fact_id, note_number
from cairn.contract.requests import Merge
from cairn.contract.times import FOREVER
from cairn.memory.facts import merges, spans
from cairn.memory.facts.asserting import move_fact
from cairn.memory.facts.merges import Field
from cairn.memory.facts.similar import suggestions
from cairn.memory.facts.tables import StoredFact, confirmations, get_fact
from cairn.memory.graph import tables
from cairn.memory.graph.deriving import Deriving, edge_of
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.view import View
from cairn.memory.writing import Writing
from cairn.store import log
from cairn.store.database import column


def _standing(view: View, field: Field, name: str, most: int) -> list[int]:
    """The facts with this name that are live or have yet to begin."""
    sql = f"""SELECT DISTINCT fact FROM slots CROSS JOIN spans INDEXED BY spans_by_slot ON slot = id
              WHERE {field} = ? AND known_to = {FOREVER} AND valid_to > ? LIMIT ?"""
    return column(view.db, sql, (name, view.moment.valid, most))


def _name(view: View, field: Field, given: str, side: str) -> str:
    if note_number(given) if field == "entity" else given.startswith(RESERVED_ATTRIBUTE_PREFIX):
        raise invalid(side, "is a note or a reserved attribute, and cannot be merged")
    name = merges.present_name(view.db, field, given, *view.moment)
    if _standing(view, field, name, 1):
        return name
    if field == "entity" and (entity_number(name) or view.called(name)):
        return view.subject(view.resolve(name, side))
    similar = [each["name"] for each in suggestions(view.db, {field: name}, None, view.moment.valid)]
    advice = f" Did you mean {', '.join(similar)}?" if similar else ""
    raise Rejected("unknown-entity", f"{side}: no live fact has this {field}.{advice}", similar=similar)


def _node(view: View, name: str) -> int | None:
    return tables.node_of(view.db, name) if view.facts_of(name, tables.CLASS) else None


def _check_graph(view: View, old: str, new: str) -> None:
    before, after = _node(view, old), _node(view, new)
    if before and after:
        was, becomes = (view.present(node)["class"] for node in (before, after))
        if not view.schema.is_one_of(becomes, [was]):
            raise invalid("into", f"is of class {becomes}, and `from` of {was}. Define them as one class first.")
    elif before and (holder := view.called(new)) not in (None, before):
        raise invalid("into", f"is also a name of {view.subject(holder)}. Merge into that, or drop the alias.")


def _affected(writing: Writing, view: View, field: Field, old: str) -> list[StoredFact]:
    """Its own facts, and the relations that lead to it. Derived ones are left to the rules."""
    numbers = set(_standing(view, field, old, limits.MERGED_MAX + 1))
    if node := _node(view, old) if field == "entity" else None:
        with closing(view.edges(node)) as edges:
            numbers.update(edge.fact for edge in islice(edges, limits.MERGED_MAX + 1))
    if len(numbers) > limits.MERGED_MAX:
        raise too_large("from", f"has more than {limits.MERGED_MAX:,} facts. Merge the other way round.")
    if writing.caller.over_mcp and any(confirmations(view.db, number, writing.now).reviewed for number in numbers):
        raise Rejected("forbidden", "from: a person reviewed one of its facts, so only a person can merge it.")
    facts = (get_fact(view.db, number) for number in sorted(numbers))
    left = tables.DERIVED if node else RESERVED_ATTRIBUTE_PREFIX
    stated = (stored for stored in facts if not stored.fact["attribute"].startswith(left))
    # The class first, since it is what makes a name an entity.
    return sorted(stated, key=lambda stored: stored.fact["attribute"] != tables.CLASS)


class _Moving:
    def __init__(self, writing: Writing, view: View, field: Field, old: str, new: str) -> None:
        self._writing, self._view, self._field, self._old, self._new = writing, view, field, old, new
        self._has = {each for each in (tables.CLASS, tables.DESCRIPTION) if view.facts_of(new, each)}

    def _changes(self, stored: StoredFact) -> dict[str, Any] | None:
        """What differs in its successor; None if it needs none."""
        fact, value = stored.fact, stored.fact["value"]
        if fact["attribute"].startswith(tables.LINK) and value["kind"] == "reference":
            origin, target = (self._new if end == self._old else end for end in (fact["entity"], value["entity"]))
            return None if origin == target else {"entity": origin, "value": {**value, "entity": target}}
        return None if self._field == "entity" and fact["attribute"] in self._has else {self._field: self._new}

    def _takes_many(self, stored: StoredFact) -> bool:
        if (attribute := stored.fact["attribute"]).startswith(tables.LINK):
            return self._view.schema.types[attribute.removeprefix(tables.LINK)]["cardinality"] == "many"
        return bool(log.refs_at(self._writing.db, stored.position)["onConflict"] == "add")

    def move(self, stored: StoredFact, stating: Stating, sessions: list[str]) -> tuple[int | None, list[int]]:
        """Returns the fact that holds its value from now on, and those that this disputes."""
        writing, changes = self._writing, self._changes(stored)
        left = [(max(start, writing.now), stop) for start, stop in spans.of_fact(writing.db, stored.id, writing.now)]
        stating.withdraw(stored.id, f"{self._old} was merged into {self._new}.")
        moved = [
            move_fact(writing, stored, changes, interval, self._takes_many(stored), sessions)
            for interval in left
            if changes and interval[0] < interval[1]
        ]
        return moved[0][0] if moved else None, [other for _, disputed in moved for other in disputed]


def merge(writing: Writing, request: Merge) -> Merged:
    view, field = view_now(writing), request.get("field", "entity")
    old, new = _name(view, field, request["from"], "from"), _name(view, field, request["into"], "into")
    if old == new:
        raise invalid("into", f"is the same {field} as `from` already")
    is_defined = field == "entity" and _node(view, old) is not None
    if field == "entity":
        _check_graph(view, old, new)
    facts = _affected(writing, view, field, old)

    # A session of its own, so that it can be undone alone.
    step = {"session": f"merge-{writing.head.position + 1}"}
    stating, moving, sessions = Stating(writing, step), _Moving(writing, view, field, old, new), writing.sessions(step)
    outcomes = {stored.id: moving.move(stored, stating, sessions) for stored in facts}
    moves = [(number, successor) for number, (successor, _) in outcomes.items() if successor]
    body = {
        "project": None,
        "from": old,
        "into": new,
        "reason": request.get("reason", "They are one."),
        "sessions": sessions,
    }
    writing.append("merged", {"field": field, "moves": moves}, body)

    view = view_now(writing)
    if field == "entity" and _node(view, new) and view.called(old) is None:
        stating.state(new, tables.ALIAS, {"kind": "text", "text": old}, "add")
    deriving = Deriving(writing, view, stating)
    if is_defined:
        links = {stored.id for stored in facts if stored.fact["attribute"].startswith(tables.LINK)}
        deriving.withdraw(sorted(links))
        deriving.follow(edge_of(view, successor) for number, successor in moves if number in links)
    disputes = sorted({other for _, disputed in outcomes.values() for other in disputed})
    return {
        "kind": "merged",
        "from": old,
        "into": new,
        "moved": len(moves),
        "disputes": list(map(fact_id, disputes)),
        "session": step["session"],
        "notices": deriving.notices,
    }
