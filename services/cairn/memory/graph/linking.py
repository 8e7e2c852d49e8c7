"""Decide `link` and `unlink`."""

from collections.abc import Mapping
from typing import Any

from cairn.contract.errors import Rejected, invalid
from cairn.contract.explain import nearest_few
from cairn.contract.graph import Linked, Unlinked
from cairn.contract.names import fact_id, fact_number
from cairn.contract.requests import LinkStep, OnConflict, UnlinkStep
from cairn.contract.secrets import safe_to_quote
from cairn.contract.times import FOREVER
from cairn.memory.facts.amending import premises_of
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph import tables
from cairn.memory.graph.deriving import Deriving, edge_of
from cairn.memory.graph.schema import Step
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.view import View
from cairn.memory.writing import Writing
from cairn.store.database import column

_CHOICES_MAX = 8


def _fitting(view: View, step: Mapping[str, Any], origin: int, target: int) -> tuple[str, list[str]]:
    """The types that these two could have, as a sentence and as a list."""
    classes = [view.present(node)["class"] for node in (origin, target)]
    fitting = nearest_few(step["type"], view.schema.between(*classes), _CHOICES_MAX)
    pair = f"from {classes[0]} to {classes[1]}"
    return f"Types {pair}: {', '.join(fitting)}." if fitting else f"No type leads {pair}.", fitting


def _named(view: View, step: Mapping[str, Any]) -> tuple[int, Step, int]:
    origin, target = view.resolve(step["from"], "from"), view.resolve(step["to"], "to")
    try:
        along = view.schema.step_named(step["type"], "type")
    except Rejected as unknown:
        advice, fitting = _fitting(view, step, origin, target)
        choices = fitting or unknown.remedy["choices"]
        raise invalid(
            "type", f"{safe_to_quote(step['type'])} is not a relation type. {advice}", choices=choices
        ) from None
    if along.type not in view.schema.types:
        raise invalid("type", f"{along.type} is derived by a rule. Link or unlink the relations that it follows from.")
    return origin, along, target


def _check_classes(view: View, step: LinkStep, origin: int, along: Step, target: int) -> None:
    schema, nodes = view.schema, (view.present(origin), view.present(target))
    for field, node, allowed in zip(("from", "to"), nodes, schema.ends(along), strict=True):
        if not schema.is_one_of(node["class"], allowed):
            advice, fitting = _fitting(view, step, origin, target)
            cause = f"{node['name']} is of class {node['class']}, and here this type takes {', '.join(allowed)}."
            raise invalid(field, f"{cause} {advice}", classes=allowed, choices=fitting)
    if origin == target:
        raise invalid("to", "is the same as `from`")


def _numbers(names: list[str]) -> list[int]:
    return list(filter(None, map(fact_number, names)))


def _confidence(view: View, number: int) -> float | None:
    return get_fact(view.db, number).fact["confidence"]


def _live_or_coming(view: View, origin: int, along: Step, target: int) -> list[int]:
    sql = f"""SELECT DISTINCT fact FROM edges CROSS JOIN spans USING (fact) WHERE (node, type, other) = (?, ?, ?)
              AND is_forward IN (?, ?) AND known_to = {FOREVER} AND valid_to > ? ORDER BY fact"""
    directions = (along.is_forward, along.is_forward != view.schema.is_symmetric(along.type))
    return column(view.db, sql, (origin, along.type, target, *directions, view.moment.valid))


def link(writing: Writing, step: LinkStep) -> Linked:
    view = view_now(writing)
    origin, along, target = _named(view, step)
    _check_classes(view, step, origin, along, target)
    # Now, because nothing may be refused once a fact has been ended.
    premises_of(writing, step["provenance"], "provenance")
    held = list(view.along(origin, along, target))
    if not (held[0] if held else along).is_forward:
        origin, target = target, origin
    takes_one = view.schema.types[along.type]["cardinality"] == "one"
    is_confirmation = held and step.get("onConflict") != "supersede"
    on_conflict: OnConflict = step.get("onConflict", "supersede") if takes_one and not is_confirmation else "add"

    stating = Stating(writing, step)
    more = {name: step.get(name) for name in ("confidence", "evidence") if name in step}
    # A fact is never edited, so another confidence takes a new one.
    outdated = [
        edge.fact for edge in held if "confidence" in step and _confidence(view, edge.fact) != step["confidence"]
    ]
    for number in outdated:
        stating.end(number, "It was linked again, with another confidence.")
    value = {"kind": "reference", "entity": view.subject(target)}
    stated = stating.state(view.subject(origin), tables.LINK + along.type, value, on_conflict, **more)
    [number] = _numbers([stated["fact"]["id"]])
    deriving = Deriving(writing, view, stating)
    deriving.withdraw(outdated + _numbers(stated["displaced"]))
    deriving.follow([edge_of(view, number)])
    return {
        "kind": "linked",
        "relation": view.relation(number),
        "confirmed": stated["confirmed"],
        "displaced": stated["displaced"],
        "derived": deriving.added,
        "notices": stated["notices"] + deriving.notices,
    }


def unlink(writing: Writing, step: UnlinkStep) -> Unlinked:
    view = view_now(writing)
    origin, along, target = _named(view, step)
    if not (facts := _live_or_coming(view, origin, along, target)):
        names = " and ".join(view.present(node)["name"] for node in (origin, target))
        raise Rejected("not-live", f"type: no {along.type} is live between {names}, in that direction.", current=None)
    stating = Stating(writing, step)
    for number in facts:
        stating.withdraw(number, step.get("reason", "It was unlinked."))
    deriving = Deriving(writing, view, stating)
    deriving.withdraw(facts)
    lost = max(deriving.ended - deriving.added, 0)
    return {"kind": "unlinked", "ended": list(map(fact_id, facts)), "derived": lost, "notices": deriving.notices}
