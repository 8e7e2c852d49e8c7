"""knowledgine's tools for entities and for what is related to a note."""

from collections import Counter

from cairn.bridge.toolsets.calling import Json, Store, Tool, is_outgoing, present
from cairn.bridge.toolsets.fitting import paged
from cairn.contract.errors import invalid
from cairn.contract.names import ALL_PROJECTS, RESERVED_ATTRIBUTE_PREFIX, entity_number, note_number
from cairn.contract.secrets import redact, safe_to_quote
from cairn.contract.wording import statement

ONWARD = "nextOffset"

_ECHOED_CHARS = 200
_ITEMS_A_PAGE = 25
# For each entity of a note.
_NEIGHBOURS_LISTED = 20
# The first of each is the class that the type is stored as.
_CLASSES = {
    "person": ("Person",),
    "project": ("Project", "Repository"),
    "technology": ("Technology",),
    "concept": ("Topic", "Skill", "Role"),
    "tool": ("Application", "Service", "Product", "Agent", "SoftwareAgent"),
    "organization": ("Organization",),
    "event": ("ActionRecord", "Commit", "PullRequest"),
}
_ENTITY_TYPES = {name: kind for kind, names in _CLASSES.items() for name in names}
_RELATION_TYPES = {"USES_TECHNOLOGY": "uses", "AUTHORED_BY": "created_by"}


def echoed(query: str) -> str:
    return redact(query.encode(errors="replace").decode())[:_ECHOED_CHARS]


def note_of(note: Json) -> Json:
    """One that came from no file has its id for a path, which `find_related` takes too."""
    return {"noteId": note_number(note["id"]), "filePath": note["source"] or note["id"], "title": note["title"]}


def _entity_type(name: str) -> str:
    return _ENTITY_TYPES.get(name, "unknown")


def _relation_type(name: str) -> str:
    return _RELATION_TYPES.get(name, name.lower())


def _node(node: Json) -> Json:
    """A note can be the end of a relation too. Its number would pass for an entity's, so it keeps its id."""
    named = {"id": entity_number(node["id"]) or node["id"], "name": node["name"]}
    return {**named, "entityType": _entity_type(node["class"]), "class": node["class"]}


def _entity(entity: Json) -> Json:
    more = present(description=entity["description"], aliases=entity["aliases"] or None)
    return {**_node(entity), **more, "createdAt": entity["definedAt"]}


def counts(stats: Json) -> Json:
    entities: Counter[str] = Counter()
    for name, count in stats["detail"]["entities"].items():
        entities[_entity_type(name)] += count
    return {
        "totalEntities": stats["entities"],
        "totalRelations": stats["relations"],
        "totalObservations": stats["facts"],
        "entitiesByType": entities,
        "relationsByType": {_relation_type(name): count for name, count in stats["detail"]["relations"].items()},
    }


def _one_of(given: Json, first: str, second: str) -> str:
    if (first in given) == (second in given):
        raise invalid(first, f"give either it or {second}")
    return first if first in given else second


async def _note_meant(store: Store, given: Json) -> str:
    name: str = given[_one_of(given, "noteId", "filePath")]
    if note_number(name):
        return name
    for project in (None, ALL_PROJECTS):
        if notes := (await store.ask("recent", filter={"source": name}, project=project, limit=1))["notes"]:
            return str(notes[0]["id"])
    raise invalid("filePath", f"no note has the path {safe_to_quote(name)}. search_knowledge gives each note's.")


def _pair(lesson: Json) -> Json:
    # A lesson cites the problem first, and then its fix, unless one note has both.
    problem, solution = (note_number(lesson["sources"][:2][place]["id"]) for place in (0, -1))
    return {
        "id": int(lesson["id"].partition("-")[2]),
        "problemNoteId": problem,
        "solutionNoteId": solution,
        "problemPattern": lesson["problem"],
        "solutionPattern": lesson["solution"],
        "confidence": None,
        **present(outsider=lesson["outsider"] or None),
    }


async def _around(store: Store, entity: str, hops: int) -> Json:
    found = await store.related(_NEIGHBOURS_LISTED, _is_entity, id=entity, hops=hops)
    start, near = _node(found["start"]), [{**_node(each), "hops": each["hops"]} for each in found["neighbours"]]
    shown = {"relatedEntities": near[:_NEIGHBOURS_LISTED], **present(hasMore=len(near) > _NEIGHBOURS_LISTED or None)}
    return {"entityId": start.pop("id"), **start, **shown}


def _is_entity(node: Json) -> bool:
    return entity_number(node.get("id", "")) is not None


async def _find_related(store: Store, given: Json) -> Json:
    note, offset, limit = await _note_meant(store, given), given["offset"], given["limit"]
    found = await store.related(offset + limit, _is_entity, id=note)
    lessons = await store.gather("lessons", "lessons", offset + limit, noteId=note, type="fix")
    entities = list(
        dict.fromkeys(each["id"] for each in (*found["neighbours"], *found["mentions"]) if _is_entity(each))
    )
    walked = {entity: await _around(store, entity, given["maxHops"]) for entity in entities[offset : offset + limit]}

    def build(notes: list[Json], fixes: list[Json], shown: list[str]) -> Json:
        return {
            "noteId": note_number(note),
            "relatedNotes": [
                {**note_of(each), "score": each["score"], "reasons": [tie["message"] for tie in each["reasons"]]}
                for each in notes
            ],
            "problemSolutionPairs": list(map(_pair, fixes)),
            "graphRelations": [walked[entity] for entity in shown],
            "notices": found["notices"] + lessons["notices"],
        }

    return paged(build, offset, limit, found["notes"], lessons["lessons"], entities, onward=ONWARD)


async def _search_entities(store: Store, given: Json) -> Json:
    offset, limit = given["offset"], given["limit"]
    found = await store.gather("entities", "entities", offset + limit, query=given["query"])

    def build(shown: list[Json]) -> Json:
        return {"query": given["query"], "totalResults": len(shown), "entities": list(map(_entity, shown))}

    return paged(build, offset, limit, found["entities"], onward=ONWARD)


def _is_observation(belief: Json) -> bool:
    return not belief["current"]["attribute"].startswith(RESERVED_ATTRIBUTE_PREFIX)


def _observation(belief: Json, entity: int) -> Json:
    fact = belief["current"]
    kind = "decision" if fact["attribute"].startswith("decision.") else "fact"
    said = {"content": statement(fact), "observationType": kind, "confidence": fact["confidence"]}
    return {
        "id": fact["id"],
        "entityId": entity,
        **said,
        "createdAt": fact["assertedAt"],
        "freshness": belief["freshness"],
    }


def _relation(start: Json, neighbour: Json, created_at: str) -> Json:
    relation, ends = neighbour["path"][0], [_node(start), _node(neighbour)]
    origin, target = ends if is_outgoing(start, neighbour) else ends[::-1]
    return {
        "id": relation["id"],
        "fromEntityId": origin["id"],
        "toEntityId": target["id"],
        "relationType": _relation_type(relation["type"]),
        "strength": 1 if relation["confidence"] is None else relation["confidence"],
        "description": f"{origin['name']} {relation['type']} {target['name']}",
        "createdAt": created_at,
        "targetEntity" if origin is ends[0] else "sourceEntity": ends[1],
    }


async def _get_entity_graph(store: Store, given: Json) -> Json:
    field, offset = _one_of(given, "entityId", "entityName"), given["offset"]
    stop = offset + _ITEMS_A_PAGE
    found = await store.related(stop, id=given[field], each="relation")
    if not _is_entity(start := found["start"]):
        raise invalid(field, f"{start['id']} is a note; find_related takes those")
    entity = _entity((await store.ask("read", id=start["id"]))["entity"])
    query = {"kind": "entity", "entity": start["name"]}
    facts = await store.gather("recall", "beliefs", stop, _is_observation, query=query)
    ids = [each["path"][0]["id"] for each in found["neighbours"][offset:stop]]
    created = {each: (await store.ask("read", id=each))["fact"]["assertedAt"] for each in ids}

    def build(beliefs: list[Json], neighbours: list[Json], notes: list[Json]) -> Json:
        relations = [_relation(start, each, created[each["path"][0]["id"]]) for each in neighbours]
        return {
            **entity,
            "observations": [_observation(belief, entity["id"]) for belief in beliefs],
            "outgoingRelations": [each for each in relations if "targetEntity" in each],
            "incomingRelations": [each for each in relations if "sourceEntity" in each],
            "linkedNotes": [
                {"entityId": entity["id"], "noteId": note["noteId"], "note": {"id": note["noteId"], **note}}
                for note in map(note_of, notes)
            ],
            "notices": found["notices"],
        }

    return paged(build, offset, _ITEMS_A_PAGE, facts["beliefs"], found["neighbours"], found["notes"], onward=ONWARD)


def _class_meant(given: Json) -> str | None:
    """A name that is no type of knowledgine's is passed on, since Cairn's classes are good too."""
    if given["errorType"] == "false_positive":
        return None
    if given["errorType"] == "wrong_type" and "correctType" not in given:
        raise invalid("correctType", "is required for wrong_type")
    name: str = given.get("correctType") or given.get("entityType", "technology")
    return _CLASSES.get(name, (name,))[0]


async def _report_extraction_error(store: Store, given: Json) -> Json:
    types = (f"{name}: {given[name]}" for name in ("entityType", "correctType") if name in given)
    corrected = await store.ask(
        "feedback",
        error=given["errorType"].replace("_", "-"),
        name=given["entityName"],
        noteId=given.get("noteId"),
        reason="\n".join(filter(None, (given.get("details"), *types))) or None,
        **{"class": _class_meant(given)},
    )
    feedback = {name: given.get(name) for name in ("entityName", "entityType", "errorType", "correctType", "details")}
    feedback |= {"id": int(corrected["id"].partition("-")[2]), "noteId": note_number(given.get("noteId", ""))}
    feedback |= {"status": "applied", **dict.fromkeys(("createdAt", "appliedAt"), corrected["recordedAt"])}
    undoing = f"`cairn undo {corrected['session']}` takes it back."
    return {"message": " ".join(["The feedback is applied.", *corrected["notices"], undoing]), "feedback": feedback}


TOOLS = {
    "find_related": Tool(_find_related, {"id": "noteId|filePath", "noteId": "noteId|filePath"}),
    "search_entities": Tool(_search_entities),
    "get_entity_graph": Tool(_get_entity_graph, {"id": "entityId|entityName"}),
    "report_extraction_error": Tool(
        _report_extraction_error, {"name": "entityName", "class": "correctType|entityType", "reason": "details"}
    ),
}
