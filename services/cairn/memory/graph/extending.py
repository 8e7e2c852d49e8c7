"""Decide `extend`."""

import orjson

from cairn.contract.errors import Rejected
from cairn.contract.graph import Extended
from cairn.contract.requests import Extend
from cairn.memory.facts.spans import AT_MOMENT
from cairn.memory.graph import schema, tables
from cairn.memory.graph.deriving import Deriving, edge_of
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.view import View
from cairn.memory.writing import Writing
from cairn.store.database import column


def _of_type(view: View, name: str) -> list[int]:
    sql = f"""SELECT fact FROM slots CROSS JOIN spans INDEXED BY spans_by_slot ON slot = id
              WHERE attribute IN (:link, :derived) AND {AT_MOMENT} ORDER BY fact"""
    found = column(
        view.db, sql, {**view.moment._asdict(), "link": tables.LINK + name, "derived": tables.DERIVED + name}
    )
    return [number for number in found if view.holds(number)]


def extend(writing: Writing, request: Extend) -> Extended:
    """It belongs to no session, because relations of other sessions come to rest on it."""
    if not writing.caller.administrator:
        raise Rejected("forbidden", "kind: only an administrator can extend the schema, with `cairn schema --extend`.")
    extension = {name: request.get(name, []) for name in ("classes", "types", "rules")}
    before = schema.schema_of(writing.db)
    after = schema.built((*tables.extensions(writing.db), orjson.dumps(extension).decode()))
    unchanged = (before.classes, before.types, before.chains) == (after.classes, after.types, after.chains)
    if not unchanged:
        writing.append("extended", {}, {"project": None, "extension": extension, "sessions": []})

    view = view_now(writing)
    deriving = Deriving(writing, view, Stating(writing, request))
    firsts = dict.fromkeys(after.step_named(rule["first"], "rules").type for rule in request.get("rules", ()))
    deriving.follow(edge_of(view, number) for name in firsts for number in _of_type(view, name))
    return {"kind": "extended", "unchanged": unchanged, "derived": deriving.added, "notices": deriving.notices}
