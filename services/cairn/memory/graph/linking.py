"""Decide `link` and `unlink`."""

from collections.abc import Mapping
from typing import Any

from cairn.contract.errors import Rejected, invalid
from cairn.contract.explain import nearest_few
from cairn.contract.graph import Linked, Unlinked
from cairn.contract.names import fact_id, fact_number
from cairn.contract.requests import LinkStep, OnConflict, UnlinkStep
from cairn.memory.graph import tables
from cairn.memory.graph.deriving import Deriving, edge_of
from cairn.memory.graph.schema import Step
from cairn.memory.graph.stating import Stating, view_now
from cairn.memory.graph.view import View
from cairn.memory.writing import Writing

_CHOICES_MAX = 8


def _named(view: View, step: Mapping[str, Any]) -> tuple[int, Step, int]:
    along = view.schema.step_named(step["type"], "type")
    if along.type not in view.schema.types:
        raise invalid("type", f"{along.type} is derived by a rule. Link or unlink the relations that it follows from.")
    return view.resolve(step["from"], "from"), along, view.resolve(step["to"], "to")


def _check_classes(view: View, step: LinkStep, origin: int, along: Step, target: int) -> None:
    schema, nodes = view.schema, (view.present(origin), view.present(target))
    for field, node, allowed in zip(("from", "to"), nodes, schema.ends(along), strict=True):
        if not schema.is_one_of(node["class"], allowed):
            fitting = nearest_few(step["type"], schema.between(nodes[0]["class"], nodes[1]["class"]), _CHOICES_MAX)
            pair = f"from {nodes[0]['class']} to {nodes[1]['class']}"
            advice = f"Types {pair}: {', '.join(fitting)}." if fitting else f"No type leads {pair}."
            cause = f"{node['name']} is of class {node['class']}, and here this type takes {', '.join(allowed)}."
            raise invalid(field, f"{cause} {advice}", classes=allowed, choices=fitting)
    if origin == target:
        raise invalid("to", "is the same as `from`")


def _numbers(names: list[str]) -> list[int]:
    return list(filter(None, map(fact_number, names)))


def link(writing: Writing, step: LinkStep) -> Linked:
    view = view_now(writing)
    origin, along, target = _named(view, step)
    _check_classes(view, step, origin, along, target)
    held = list(view.along(origin, along, target))
    if not (held[0] if held else along).is_forward:
        origin, target = target, origin
    takes_one = view.schema.types[along.type]["cardinality"] == "one"
    on_conflict: OnConflict = step.get("onConflict", "supersede") if takes_one and not held else "add"

    stating, more = (
        Stating(writing, step),
        {name: step.get(name) for name in ("confidence", "evidence") if name in step},
    )
    value = {"kind": "reference", "entity": view.subject(target)}
    stated = stating.state(view.subject(origin), tables.LINK + along.type, value, on_conflict, **more)
    [number] = _numbers([stated["fact"]["id"]])
    deriving = Deriving(view, stating)
    deriving.withdraw(_numbers(stated["displaced"]))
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
    if not (facts := [edge.fact for edge in view.along(origin, along, target)]):
        names = " and ".join(view.present(node)["name"] for node in (origin, target))
        raise Rejected("not-live", f"type: no {along.type} is live between {names}, in that direction.", current=None)
    stating = Stating(writing, step)
    for number in facts:
        stating.end(number, step.get("reason", "It was unlinked."))
    deriving = Deriving(view, stating)
    deriving.withdraw(facts)
    lost = max(deriving.ended - deriving.added, 0)
    return {"kind": "unlinked", "ended": list(map(fact_id, facts)), "derived": lost, "notices": deriving.notices}
