"""Decide `define`."""

from contextlib import closing

from cairn.contract import limits
from cairn.contract.errors import conflict, invalid, too_large
from cairn.contract.graph import Defined
from cairn.contract.names import entity_number, fact_number, note_number
from cairn.contract.requests import DefineStep
from cairn.memory.facts import merges
from cairn.memory.graph import tables
from cairn.memory.graph.schema import Step
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.view import View
from cairn.memory.writing import Writing


def _check_name(name: str, field: str) -> None:
    if any(number_of(tables.folded(name)) for number_of in (entity_number, fact_number, note_number)):
        raise invalid(field, f"{name!r} has the form of an id")


def _check_relations(view: View, number: int, becomes: str) -> None:
    for step in (Step(name, is_forward) for name in view.schema.types for is_forward in (True, False)):
        if not view.schema.is_one_of(becomes, allowed := view.schema.ends(step)[0]):
            with closing(view.edges(number, step)) as edges:
                if edge := next(edges, None):
                    other = view.present(edge.other)["name"]
                    cause = (
                        f"must be one of {', '.join(allowed)} while it has {step.type} with {other}. Unlink that first."
                    )
                    raise invalid("class", cause, choices=allowed)


def _alias_changes(view: View, step: DefineStep, name: str, number: int | None) -> tuple[list[str], list[int]]:
    """The aliases to add, and the facts of those to end."""
    dropped = set(map(tables.folded, step.get("dropAliases", ())))
    held = {fact: tables.folded(alias) for fact, alias in view.facts_of(name, tables.ALIAS)}
    added: dict[str, str] = {}
    for index, alias in enumerate(step.get("aliases", ())):
        _check_name(alias, f"aliases[{index}]")
        if (owner := view.called(alias)) not in (None, number) and owner:
            entity = view.entity(owner)
            raise conflict(f"aliases[{index}]: already names {entity['name']} ({entity['id']}).", entity)
        added.setdefault(tables.folded(alias), alias)
    new = [alias for key, alias in added.items() if key not in (*held.values(), *dropped, tables.folded(name))]
    ended = [fact for fact, key in held.items() if key in dropped]
    if len(held) + len(new) - len(ended) > limits.ALIASES_MAX:
        raise too_large("aliases", f"would give it more than {limits.ALIASES_MAX}")
    return new, ended


def define(writing: Writing, step: DefineStep) -> Defined:
    view = view_now(writing)
    becomes = view.schema.class_named(step["class"], "class")
    given = merges.present_name(writing.db, "entity", step["name"].strip(), *view.moment)
    number = view.resolve(given, "name") if entity_number(given) else view.called(given)
    was = view.entity(number) if number else None
    name = was["name"] if was else given
    _check_name(name, "name")
    # One that was undone may have left relations behind.
    if (not was or was["class"] != becomes) and (ever := tables.number_of(writing.db, name)):
        _check_relations(view, ever, becomes)
    new, ended = _alias_changes(view, step, name, number)

    stating = Stating(writing, step)
    if not was or was["class"] != becomes:
        stating.state(name, tables.CLASS, {"kind": "text", "text": becomes}, "supersede")
    elif not stating.wrote(view.facts_of(name, tables.CLASS)[-1][0]):
        # So that the entity outlives an undo of the session that first defined it.
        stating.state(name, tables.CLASS, {"kind": "text", "text": becomes}, "add")
    if "description" in step and step["description"] != (was and was["description"]):
        stating.state(name, tables.DESCRIPTION, {"kind": "text", "text": step["description"]}, "supersede")
    for alias in new:
        stating.state(name, tables.ALIAS, {"kind": "text", "text": alias}, "add")
    for fact in ended:
        stating.end(fact, "The alias was dropped.")
    entity = view_now(writing).entity(tables.node_of(writing.db, name))
    return {"kind": "defined", "entity": entity, "created": was is None}
