"""Land a pushed relation, with the entities that it needs."""

from cairn.contract.errors import invalid
from cairn.contract.names import entity_id, fact_number, item_id
from cairn.contract.team.pushing import LinkEnd, LinkItem
from cairn.memory.graph.defining import define
from cairn.memory.graph.linking import link
from cairn.memory.graph.stating import view_now
from cairn.memory.pushing.arrival import Arrival, Outcome
from cairn.memory.pushing.facts import asserted
from cairn.memory.pushing.tables import Landed


def _end(arrival: Arrival, end: LinkEnd, field: str) -> str:
    """An entity that is here already keeps its class, description and aliases."""
    if end["kind"] == "note":
        if (target := arrival.target(end["of"])) >= 0:
            raise invalid(field, "is a note that has not been pushed")
        return item_id(target)
    view = view_now(arrival.writing)
    if (number := view.called(view.merged(end["name"]))) and not view.entity(number)["extracted"]:
        return entity_id(number)
    free = [alias for alias in end.get("aliases", ()) if not view.called(alias)]
    described = {"name": end["name"], "class": end["class"], "aliases": free, "description": end.get("description")}
    return define(arrival.writing, arrival.step("define", **described))["entity"]["id"]


def land_link(arrival: Arrival, item: LinkItem) -> Outcome:
    writing = arrival.writing
    ends = {"from": _end(arrival, item["from"], "from"), "type": item["type"], "to": _end(arrival, item["to"], "to")}
    view = view_now(writing)
    origin, target = view.resolve(ends["from"], "from"), view.resolve(ends["to"], "to")
    if held := list(view.along(origin, view.schema.step_named(item["type"], "type"), target)):
        return Outcome("same", Landed(held[0].fact))
    stated = {"provenance": arrival.provenance(item["provenance"]), "confidence": item.get("confidence")}
    step = arrival.step("link", onConflict="dispute", evidence=item.get("evidence"), **ends, **stated)
    since, relation = writing.head.position, link(writing, step)["relation"]
    disputes = [fact_number(name) or 0 for name in relation["disputedBy"]]
    return asserted(arrival, fact_number(relation["id"]) or 0, since, disputes)
