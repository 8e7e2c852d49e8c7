"""Decide the `relations` of a `remember`."""

from collections.abc import Callable
from typing import Any

from cairn.contract.errors import Rejected, invalid
from cairn.contract.graph import NoteRelation
from cairn.contract.names import entity_number, fact_id, note_number, proposal_id
from cairn.contract.requests import RememberStep
from cairn.contract.responses import Remembered
from cairn.contract.review import Stated
from cairn.contract.stored import Note
from cairn.memory.graph import findings
from cairn.memory.graph.defining import define
from cairn.memory.graph.linking import link
from cairn.memory.graph.proposing import End, Proposed, held, subject_of
from cairn.memory.graph.schema import Step
from cairn.memory.graph.stating import session_of, view_now
from cairn.memory.writing import Writing

Remembering = Callable[[Writing, RememberStep], Remembered]


def _target(writing: Writing, session: str, given: NoteRelation, along: Step) -> End:
    """Defined, if it is new. One that is there keeps its class."""
    view = view_now(writing)
    name = view.merged(given["to"])
    allowed = view.schema.ends(along)[1]
    node = view.resolve(name, "to") if note_number(name) or entity_number(name) else view.called(name)
    if node is None and "class" not in given and len(allowed) > 1:
        raise invalid("class", f"is needed, since `to` is new. This type takes {', '.join(allowed)}.", choices=allowed)
    stated = view.schema.class_named(given.get("class", allowed[0]), "class")
    end = End.of(view, node) if node else End(name, stated)
    if not view.schema.is_one_of(end.entity_class, allowed):
        cause = f"{end.name} is of class {end.entity_class}, and this type takes {', '.join(allowed)}."
        raise invalid("to" if node else "class", cause, choices=allowed)
    if node is None or (node > 0 and "description" in given):
        step: Any = {"kind": "define", "name": end.name, "class": end.entity_class, "session": session}
        step |= {"description": given["description"]} if "description" in given else {}
        name = define(writing, step)["entity"]["id"]
    view = view_now(writing)
    return End.of(view, view.resolve(name, "to"))


def _relate(writing: Writing, step: RememberStep, note: Note, given: NoteRelation) -> Stated:
    session, schema = session_of(writing, step), view_now(writing).schema
    along = schema.step_named(given["type"], "type")
    if along.type not in schema.types:
        raise invalid("type", f"{along.type} is derived by a rule, and cannot be written.")
    target, view = _target(writing, session, given, along), view_now(writing)
    number = note_number(note["id"]) or 0
    if not view.node(-number):
        raise invalid("type", "cannot be given yet: the note begins in the future")
    itself = End.of(view, -number)
    if schema.is_one_of(itself.entity_class, schema.ends(along)[0]):
        if (facts := held(view, itself, along, target)) and "confidence" not in given:
            return {"id": fact_id(facts[0]), "status": "linked"}
        linking: Any = {"kind": "link", "from": itself.name, "type": given["type"], "to": target.name}
        linking |= {"provenance": {"kind": "told", "by": writing.caller.actor}, "session": session}
        linking |= {"confidence": given["confidence"]} if "confidence" in given else {}
        return {"id": link(writing, linking)["relation"]["id"], "status": "linked"}
    origin = subject_of(view, itself, note["title"], along)
    origin = origin._replace(name=itself.name) if origin.name.casefold() == target.name.casefold() else origin
    passage = step["note"]["text"].strip()
    proposed = Proposed(origin, along, target, "starts-from-document", passage, given.get("confidence")).stored(view)
    body = {"project": note["project"], "proposals": [proposed], "sessions": writing.sessions(step)}
    writing.append("proposed", {"anchor": number}, body)
    return {"id": proposal_id(findings.same_proposal(writing.db, proposed) or 0), "status": "proposed"}


def with_relations(remember: Remembering) -> Remembering:
    def handle(writing: Writing, step: RememberStep) -> Remembered:
        if not step.get("relations"):
            return remember(writing, step)
        with writing.revocable():
            response = remember(writing, step)
            response["relations"] = []
            for index, given in enumerate(step["relations"]):
                try:
                    response["relations"].append(_relate(writing, step, response["note"], given))
                except Rejected as rejection:
                    place = f"relations[{index}]."
                    remedy = {name: value for name, value in rejection.remedy.items() if name != "kind"}
                    remedy |= {"field": place + remedy["field"]} if "field" in remedy else {}
                    raise Rejected(rejection.code, place + rejection.message, **remedy) from None
        return response

    return handle
