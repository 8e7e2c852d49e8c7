"""Decide `feedback`. The entity is mended here; the indexer then reads the notes that name it again."""

from typing import Any

from cairn.contract.errors import invalid
from cairn.contract.limits import SUMMARY_ITEMS_MAX
from cairn.contract.names import correction_id, entity_number, fact_id
from cairn.contract.review import Corrected, Feedback
from cairn.contract.times import format_time
from cairn.memory.epochs import public_position
from cairn.memory.graph import tables
from cairn.memory.graph.defining import define
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.view import View
from cairn.memory.notes.tables import existing_note
from cairn.memory.writing import Writing
from cairn.store.database import row
from cairn.store.log import records


def _class_of(view: View, request: Feedback, node: int | None) -> str | None:
    if request["error"] == "false-positive":
        if "class" in request:
            raise invalid("class", "does not go with false-positive. For an entity of another class, say wrong-type.")
        return None
    if "class" in request:
        return view.schema.class_named(request["class"], "class")
    if node and request["error"] == "missed-entity":
        return view.present(node)["class"]
    raise invalid("class", f"is required for {request['error']}")


def _is_proposed(view: View, name: str) -> bool:
    return bool(row(view.db, "SELECT 1 FROM proposals WHERE ? IN (origin, target) LIMIT 1", (tables.folded(name),)))


def _mend(writing: Writing, request: Feedback, node: int | None, becomes: str | None, step: Any) -> list[str]:
    """Returns notices."""
    view, name = view_now(writing), request["name"]
    if becomes:
        if node or request["error"] == "missed-entity":
            define(writing, step | {"kind": "define", "name": name, "class": becomes})
        elif not _is_proposed(view, name):
            view.resolve(name, "name")
    elif node is None:
        return [] if _is_proposed(view, name) else ["No entity has this name now, and extraction will not make one."]
    elif not view.entity(node)["extracted"]:
        return [f"Somebody defined {view.subject(node)}, so it stays. Only what was extracted about it goes."]
    elif "noteId" not in request:
        if view.is_linked_by_hand(node):
            return [f"Somebody linked {view.subject(node)}, so it stays. Only what was extracted about it goes."]
        Stating(writing, step).undefine(view, node, request.get("reason", "It was extracted by mistake."))
    return []


def feedback(writing: Writing, request: Feedback) -> Corrected:
    view, name, head = view_now(writing), request["name"].strip(), writing.head.position
    node = view.resolve(name, "name") if entity_number(name) else view.called(name)
    becomes = _class_of(view, request, node)
    note = existing_note(writing.db, request["noteId"], "noteId").note if "noteId" in request else None
    names = [view.subject(node), *view.entity(node)["aliases"]] if node else [name]
    step = {"session": writing.own_session("feedback")}
    with writing.revocable():
        notices = _mend(writing, request, node, becomes, step)
    body = {"project": None, "error": request["error"], "name": names[0], "names": names, "class": becomes}
    body |= {"sessions": writing.sessions(step), **({"reason": request["reason"]} if "reason" in request else {})}
    ended = [record.event().refs["fact"] for record in records(writing.db, head) if record.type == "ended"]
    # A class holds in every note.
    event, _ = writing.append("corrected", {"anchor": note} if note and request["error"] != "wrong-type" else {}, body)
    view = view_now(writing)
    return {
        "kind": "corrected",
        "id": correction_id(public_position(writing.db, event.position)),
        "error": request["error"],
        "name": names[0],
        "recordedAt": format_time(event.at),
        "entity": view.entity(node) if (node := view.called(names[0])) else None,
        "ended": list(map(fact_id, ended[:SUMMARY_ITEMS_MAX])),
        "session": step["session"],
        "notices": notices,
    }
