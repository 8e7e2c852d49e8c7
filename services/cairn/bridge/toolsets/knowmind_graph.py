"""knowmind's tools for entities, relations and their review."""

from typing import Any

from cairn.bridge.toolsets.calling import Json, Store, Tool, is_outgoing, present
from cairn.bridge.toolsets.fitting import paged

_RELATIONS_A_PAGE = 100
_ENDS = {"from": "from_id", "to": "to_id", "type": "rel_type"}


def listed(name: str, items: list[Json], offset: int, limit: int, **fields: Any) -> Json:
    return paged(lambda shown: {name: shown, **fields}, offset, limit, items, onward="next_offset")


def _edge(relation: Json) -> Json:
    return {
        "edge_id": relation["id"],
        "from": relation["from"],
        "rel_type": relation["type"],
        "to": relation["to"],
        **{name: relation[name] for name in ("inverse", "derived", "confidence", "freshness")},
        **present(disputed_by=relation["disputedBy"] or None),
    }


async def _list_relations(store: Store, given: Json) -> Json:
    offset = given["offset"]
    found = await store.related(offset + _RELATIONS_A_PAGE, id=given["memory_id"], each="relation")
    start = found["start"]
    relations = [
        {
            **_edge(each["path"][0]),
            "direction": "outgoing" if is_outgoing(start, each) else "incoming",
            "node": {name: each[name] for name in ("id", "name", "class")},
        }
        for each in found["neighbours"]
    ]
    return listed("relations", relations, offset, _RELATIONS_A_PAGE, memory_id=start["id"], notices=found["notices"])


def _edge_type(relation: Json) -> Json:
    name, inverse = relation["name"], relation["inverse"]
    explanation = "It holds both ways." if name == inverse else f"A {name} B is the same as B {inverse} A."
    return {
        "type": name,
        "inverse": inverse,
        "subjectClasses": relation["domain"],
        "objectClasses": relation["range"],
        "explanation": explanation + " A new object replaces the last." * (relation.get("cardinality") == "one"),
    }


async def _get_schema(store: Store, given: Json) -> Json:
    schema = await store.ask("schema")
    return listed(
        "edgeTypes",
        list(map(_edge_type, schema["types"])),
        given["offset"],
        len(schema["types"]),
        entityClasses=[each["name"] for each in schema["classes"]],
        parentClasses={each["name"]: each["parent"] for each in schema["classes"] if "parent" in each},
        derivedTypes=schema["rules"],
    )


def _inferred(proposal: Json) -> Json:
    passage: Json = next(iter(proposal["passages"]), {})
    return {
        "edge_id": proposal["id"],
        "status": proposal["status"],
        "reason": proposal["reason"].replace("-", "_"),
        "from": proposal["from"],
        "rel_type": proposal["type"],
        "to": proposal["to"],
        "confidence": proposal["confidence"],
        "source": passage.get("noteId"),
        "evidence": passage.get("text"),
        **present(outsider=passage.get("outsider")),
    }


async def _list_inferred(store: Store, given: Json) -> Json:
    offset, limit = given["offset"], given["limit"]
    found = await store.gather("proposals", "proposals", limit, status=given.get("status"), offset=offset)
    page = listed("relations", list(map(_inferred, found["proposals"])), 0, limit, counts=found["counts"])
    return page | ({"next_offset": offset + page["next_offset"]} if "next_offset" in page else {})


async def _upsert_entity(store: Store, given: Json) -> Json:
    fields = {"class" if name == "entity_class" else name: value for name, value in given.items()}
    defined = await store.ask("define", **fields)
    entity = defined["entity"]
    shown = {name: entity[name] for name in ("id", "name", "description", "aliases")}
    return {**shown, "entity_class": entity["class"], "created": defined["created"]}


def _ends(given: Json) -> Json:
    return {ours: given[theirs] for ours, theirs in _ENDS.items()}


async def _link_entities(store: Store, given: Json) -> Json:
    provenance: Json = {"kind": "told", "by": store.context.get("agent", "an agent")}
    if "evidence" in given:
        provenance = {"kind": "inferred", "from": [given["evidence"]]}
    linked = await store.ask("link", **_ends(given), provenance=provenance, confidence=given.get("confidence"))
    effects = {"replaced_edge_ids": linked["displaced"], "derived_edges": linked["derived"]}
    return {**_edge(linked["relation"]), "created": not linked["confirmed"], **effects, "notices": linked["notices"]}


async def _unlink_entities(store: Store, given: Json) -> Json:
    unlinked = await store.ask("unlink", **_ends(given))
    return {"ended_edge_ids": unlinked["ended"], "derived_edges": unlinked["derived"], "notices": unlinked["notices"]}


async def _review_inferred(store: Store, given: Json) -> Json:
    more = {"evidence": given.get("evidence"), "from": given.get("from_id")}
    reviewed = await store.ask("review", id=given["edge_id"], decision=given["decision"], **more)
    return {
        "edge_id": reviewed["id"],
        "before": reviewed["before"],
        "after": reviewed["after"],
        "relation": reviewed["relation"] and _edge(reviewed["relation"]),
        "inverse_edges": reviewed["inverse"],
        "derived_edges": reviewed["derived"],
        "notices": reviewed["notices"],
    }


TOOLS = {
    "list_relations": Tool(_list_relations, {"id": "memory_id"}),
    "get_schema": Tool(_get_schema),
    "list_inferred": Tool(_list_inferred),
    "upsert_entity": Tool(_upsert_entity, {"class": "entity_class"}),
    "link_entities": Tool(_link_entities, {**_ENDS, "provenance.from": "evidence"}),
    "unlink_entities": Tool(_unlink_entities, _ENDS),
    "review_inferred": Tool(_review_inferred, {"id": "edge_id", "from": "from_id"}),
}
