"""Decide `merge`: two entities, or two attributes, are one from now on.

Each fact ends under the old name and goes on under the new, so the past keeps the names that it had.
"""

from contextlib import closing
from itertools import islice

from cairn.contract import limits
from cairn.contract.errors import Rejected, invalid, too_large
from cairn.contract.graph import Merged
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, entity_number, fact_id, note_number
from cairn.contract.requests import Merge
from cairn.contract.times import FOREVER
from cairn.memory.facts import merges
from cairn.memory.facts.merges import Field
from cairn.memory.facts.similar import suggestions
from cairn.memory.facts.tables import StoredFact, confirmations, get_fact
from cairn.memory.graph import tables
from cairn.memory.graph.deriving import Deriving, edge_of
from cairn.memory.graph.moving import Moving
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.view import View
from cairn.memory.writing import Writing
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


def merge(writing: Writing, request: Merge) -> Merged:
    view, field = view_now(writing), request.get("field", "entity")
    old, new = _name(view, field, request["from"], "from"), _name(view, field, request["into"], "into")
    if old == new:
        raise invalid("into", f"is the same {field} as `from` already")
    is_defined = field == "entity" and _node(view, old) is not None
    if field == "entity":
        _check_graph(view, old, new)
    facts = _affected(writing, view, field, old)

    step = {"session": writing.own_session("merge")}
    stating, moving, sessions = Stating(writing, step), Moving(writing, view, field, old, new), writing.sessions(step)
    outcomes = {stored.id: moving.move(stored, sessions) for stored in facts}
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
