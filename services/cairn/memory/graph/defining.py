"""Decide `define`."""

from collections.abc import Iterator
from contextlib import closing

from cairn.contract import limits
from cairn.contract.errors import conflict, invalid, too_large
from cairn.contract.graph import Defined
from cairn.contract.names import entity_number, fact_number, note_number
from cairn.contract.requests import DefineStep
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph import tables
from cairn.memory.graph.deriving import Deriving
from cairn.memory.graph.findings import Correction, correction_of, is_extracted
from cairn.memory.graph.schema import Step
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.view import View
from cairn.memory.writing import Writing


def _check_name(name: str, field: str) -> None:
    if any(number_of(tables.folded(name)) for number_of in (entity_number, fact_number, note_number)):
        raise invalid(field, f"{name!r} has the form of an id")


def _misfits(view: View, number: int, becomes: str) -> Iterator[int]:
    """The extracted relations that the class rules out. One that somebody stated is theirs to unlink."""
    for step in (Step(name, is_forward) for name in view.schema.types for is_forward in (True, False)):
        if view.schema.is_one_of(becomes, allowed := view.schema.ends(step)[0]):
            continue
        with closing(view.edges(number, step)) as edges:
            for edge in edges:
                if not is_extracted(view.db, get_fact(view.db, edge.fact)):
                    held = f"{step.type} with {view.present(edge.other)['name']}"
                    cause = f"must be one of {', '.join(allowed)} while it has {held}. Unlink that first."
                    raise invalid("class", cause, choices=allowed)
                yield edge.fact


def _alias_changes(view: View, step: DefineStep, name: str, number: int | None) -> tuple[list[str], list[int]]:
    """The aliases to add, and the facts of those to end."""
    dropped = set(map(tables.folded, step.get("dropAliases", ())))
    held = {fact: tables.folded(alias) for fact, alias in view.facts_of(name, tables.ALIAS)}
    added: dict[str, str] = {}
    for index, alias in enumerate(step.get("aliases", ())):
        _check_name(alias, f"aliases[{index}]")
        if (owner := view.called(alias)) not in (None, number) and owner:
            entity = view.entity(owner)
            taken = f"aliases[{index}]: already names {entity['name']} ({entity['id']})"
            if not entity["extracted"]:
                raise conflict(f"{taken}.", entity)
            if view.is_linked_by_hand(owner):
                advice = f"Define {name} without it, then `merge` {entity['name']} into {name}."
                raise conflict(f"{taken}, which has a relation that somebody stated. {advice}", entity)
        added.setdefault(tables.folded(alias), alias)
    new = [alias for key, alias in added.items() if key not in (*held.values(), *dropped, tables.folded(name))]
    ended = [fact for fact, key in held.items() if key in dropped]
    if len(held) + len(new) - len(ended) > limits.ALIASES_MAX:
        raise too_large("aliases", f"would give it more than {limits.ALIASES_MAX}")
    return new, ended


def define(writing: Writing, step: DefineStep) -> Defined:
    view = view_now(writing)
    becomes = view.schema.class_named(step["class"], "class")
    given = view.merged(step["name"].strip())
    number = view.resolve(given, "name") if entity_number(given) else view.called(given)
    was = view.entity(number) if number else None
    name = was["name"] if was else given
    _check_name(name, "name")
    # One that was undone may have left relations behind.
    ever = tables.number_of(writing.db, name) if not was or was["class"] != becomes else None
    misfits = list(_misfits(view, ever, becomes)) if ever else []
    new, ended = _alias_changes(view, step, name, number)
    is_ruled_out = correction_of(writing.db, name, 0, writing.now) == Correction(None)

    stating = Stating(writing, step)
    for fact in misfits:
        stating.end(fact, f"{name} became a {becomes}.", incidental=True)
    if misfits:
        Deriving(writing, view, stating).withdraw(misfits)
    # An extracted entity gives way, and extraction then finds the name as this one's.
    for taken in filter(None, map(view.called, new)):
        stating.undefine(view, taken, f"It is another name of {name}.")
    if not was or was["class"] != becomes:
        stating.state(name, tables.CLASS, {"kind": "text", "text": becomes}, "supersede")
    elif is_ruled_out or not stating.wrote(view.facts_of(name, tables.CLASS)[-1][0]):
        # So that the entity outlives an undo of the session that first defined it, and outranks the feedback.
        stating.state(name, tables.CLASS, {"kind": "text", "text": becomes}, "add")
    if "description" in step and step["description"] != (was and was["description"]):
        stating.state(name, tables.DESCRIPTION, {"kind": "text", "text": step["description"]}, "supersede")
    for alias in new:
        stating.state(name, tables.ALIAS, {"kind": "text", "text": alias}, "add")
    for fact in ended:
        stating.end(fact, "The alias was dropped.")
    entity = view_now(writing).entity(tables.node_of(writing.db, name))
    return {"kind": "defined", "entity": entity, "created": was is None}
