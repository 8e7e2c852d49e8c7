"""knowledgine's memory tools. A memory is a note: its layer is the tier, and its summary the title."""

import json
from contextlib import suppress
from typing import get_args

from cairn.bridge.toolsets.calling import Json, Store, Tool, is_partial, present
from cairn.bridge.toolsets.fitting import paged
from cairn.bridge.toolsets.knowledgine_graph import ONWARD
from cairn.contract import limits
from cairn.contract.errors import Rejected, invalid
from cairn.contract.names import ALL_PROJECTS, note_number
from cairn.contract.notes import Tier
from cairn.contract.times import format_time, now_ms

# A note's metadata holds text. This entry names those whose text is JSON, so that they come back as they were given.
_JSON_NAMES = "json.names"
# Of one memory, leaving room for what a result adds.
_READ_BYTES = limits.MCP_PAGE_BYTES * 3 // 4
_CODES = {
    "unknown-note": "MEMORY_NOT_FOUND",
    "not-live": "MEMORY_NOT_FOUND",
    "conflict": "VERSION_CONFLICT",
    "unavailable": "STORAGE_ERROR",
    "forbidden": "CAPABILITY_NOT_SUPPORTED",
}
_FIELD_CODES = {"content": "INVALID_CONTENT", "layer": "INVALID_LAYER", "filter.layer": "INVALID_LAYER"}


def _code_of(rejection: Rejected) -> str:
    field = rejection.message.partition(": ")[0]
    return _CODES.get(rejection.code) or _FIELD_CODES.get(field, "INVALID_PARAMETER")


def _id_of(note: Json) -> str:
    return str(note_number(note["id"]))


def _as_fields(metadata: Json) -> Json:
    if _JSON_NAMES in metadata:
        raise invalid("metadata", f"the name {_JSON_NAMES} is reserved")
    names = sorted(name for name, value in metadata.items() if not (isinstance(value, str) and value.strip()))
    texts = {name: json.dumps(metadata[name], ensure_ascii=False) for name in names}
    marked = {_JSON_NAMES: json.dumps(names)} if names else {}
    return present(metadata=metadata | texts | marked, confidence=metadata.get("confidence"))


def _metadata_of(note: Json) -> Json:
    metadata = dict(note["metadata"])
    # Any client may have written these, so what does not parse stays text.
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        metadata |= {name: json.loads(metadata[name]) for name in json.loads(metadata.pop(_JSON_NAMES, "[]"))}
    return metadata | present(confidence=note["confidence"])


async def _store_memory(store: Store, given: Json) -> Json:
    draft = present(text=given["content"], tier=given["layer"], tags=given.get("tags"))
    if "ttl" in given:
        draft["validity"] = {"kind": "expires", "at": format_time(now_ms() + round(given["ttl"] * 1000))}
    remembered = await store.ask("remember", note=draft | _as_fields(given.get("metadata", {})))
    note, same = remembered["note"], present(unchanged=remembered["unchanged"] or None)
    return {"id": _id_of(note), "layer": note["tier"], "version": note["version"], "createdAt": note["at"], **same}


def _memory(note: Json) -> Json:
    use, is_revised = note.get("use") or {}, note["version"] > 1
    return present(
        id=_id_of(note),
        content=note["text"],
        summary=note["title"],
        layer=note["tier"],
        version=note["version"],
        accessCount=use.get("sessions", 0),
        tags=note["tags"],
        metadata=_metadata_of(note) or None,
        createdAt=note["at"],
        updatedAt=note["recordedAt"] if is_revised else None,
        lastAccessedAt=use.get("lastAt"),
        deprecated=bool(note.get("ended")),
        deprecationReason=note.get("ended"),
        supersedes=_id_of(note) if is_revised else None,
        validFrom=note["at"],
        freshness=note["freshness"],
        **{name: note.get(name) for name in ("relevanceScore", "nextCursor", "outsider", "status", "markedWrong")},
        partial=is_partial(note) or None,
    )


def _is_unexpired(item: Json) -> bool:
    return bool(item["freshness"] != "expired")


async def _matching(store: Store, given: Json, count: int) -> Json:
    """The `notes`, and for a query whether the search was `confident`. Only a plain list keeps to the project."""
    asked = given.get("filter", {})
    names = {"layer": "tier", "tags": "tags", "createdAfter": "since", "createdBefore": "until", "memoryIds": "ids"}
    wanted = {ours: asked[theirs] for theirs, ours in names.items() if asked.get(theirs)}
    at = given.get("asOf")
    if not given.get("query", "").strip():
        project = ALL_PROJECTS if "ids" in wanted else None
        return await store.gather("recent", "notes", count, _is_unexpired, filter=wanted, validAt=at, project=project)
    wanted["kind"] = "note"
    found = await store.gather("search", "hits", count, _is_unexpired, query=given["query"], filter=wanted, validAt=at)
    hits, notes = found["hits"], dict[str, Json]()
    # A hit lacks the tier and the metadata. Listing its note does not count as a use, as reading it would.
    for start in range(0, len(hits), limits.FILTER_IDS_MAX):
        ids = [hit["id"] for hit in hits[start : start + limits.FILTER_IDS_MAX]]
        listed = await store.gather("recent", "notes", len(ids), filter={"ids": ids}, validAt=at, project=ALL_PROJECTS)
        notes |= {note["id"]: note for note in listed["notes"]}
    scored = {hit["id"]: {"text": hit["text"], "relevanceScore": hit["score"]} for hit in hits if hit["id"] in notes}
    return {"notes": [notes[name] | more for name, more in scored.items()], "confident": found["confident"]}


async def _read(store: Store, note: str, version: int | None = None, cursor: str | None = None) -> Json:
    content = await store.ask("read", id=note, version=version, cursor=cursor, maxBytes=_READ_BYTES)
    ended = None if content["status"] == "live" else content.get("reason", f"It is {content['status']}.")
    return {**content["note"], "ended": ended, "nextCursor": content.get("nextCursor")}


async def _recall_memory(store: Store, given: Json) -> Json:
    offset, limit, cursor = given["offset"], given["limit"], given.get("cursor")
    ids, with_history = given.get("filter", {}).get("memoryIds", []), given["includeVersionHistory"]
    if cursor and (len(ids) != 1 or with_history):
        raise invalid("cursor", "needs one id in filter.memoryIds, and no includeVersionHistory")
    found = await _matching(store, given, max(offset + limit, len(ids)))
    notes, notices = found["notes"], []
    for name in sorted(set(ids) - {note["id"] for note in notes}):
        absent = await _read(store, name)
        if absent["ended"] and with_history:
            notes.append(absent)
        else:
            cause = absent["ended"] or ("It does not match." if _is_unexpired(absent) else "It has expired.")
            notices.append(f"Memory {_id_of(absent)} is left out: {cause}")
    versions = [(note, n) for note in notes for n in range(note["version"], 0, -1)[: None if with_history else 1]]
    loaded = []
    for note, version in versions[offset : offset + limit]:
        if version < note["version"]:
            loaded.append(await _read(store, note["id"], version))
        elif ids:
            # `ended` is of today, and this version held at the time asked for.
            whole = await _read(store, note["id"], version, cursor)
            loaded.append(note | {name: whole[name] for name in ("text", "nextCursor")})
        else:
            loaded.append(note)

    def build(shown: list[object]) -> Json:
        memories = list(map(_memory, loaded[: len(shown)]))
        more = {"totalCount": len(versions), "hasMore": len(versions) > offset + len(shown)}
        return {"memories": memories, **more, **present(confident=found.get("confident"), notices=notices or None)}

    return paged(build, offset, limit, versions, onward=ONWARD)


async def _update_memory(store: Store, given: Json) -> Json:
    changes = present(text=given.get("content"), title=given.get("summary"), tags=given.get("tags"))
    seen = None
    if "metadata" in given:
        listed = await store.ask("recent", filter={"ids": [given["id"]]}, project=ALL_PROJECTS)
        held = listed["notes"][0] if listed["notes"] else await _read(store, given["id"])
        changes, seen = changes | _as_fields(_metadata_of(held) | given["metadata"]), held["version"]
    if not changes:
        raise invalid("id", "needs content, summary, tags or metadata beside it")
    revised = await store.ask("revise", noteId=given["id"], note=changes, ifVersion=seen)
    note = revised["note"]
    result = {"id": _id_of(note), "version": note["version"], "updatedAt": note["recordedAt"]}
    if revised["unchanged"]:
        return result | {"notices": ["It said that already, so no version was made."]}
    notices = None if given["createVersion"] else ["Nothing is changed in place: this made a version all the same."]
    return result | present(previousVersion=note["version"] - 1, notices=notices)


async def _forget_memory(store: Store, given: Json) -> Json:
    reason = given.get("reason", "An agent asked to forget it.")
    forgotten = await store.ask("forget", noteId=given["id"], reason=reason, purge=given["hard"] or None)
    result = {"id": _id_of(given), "forgotten": True, "method": "hard" if given["hard"] else "soft"}
    notices = ["An administrator is asked to purge it.", *forgotten["notices"]]
    return result | ({"purged": False, "notices": notices} if given["hard"] else {})


async def _get_memory_capabilities(store: Store, given: Json) -> Json:
    has_model = bool((await store.ask("stats"))["indexing"]["model"])
    always = dict.fromkeys(("versioning", "layerPromotion", "temporalQuery", "ttl"), True)
    return {**always, "semanticSearch": has_model, "supportedLayers": list(get_args(Tier))}


_NAMES = {"text": "content", "title": "summary", "noteId": "id", "ifVersion": "id", "validity.at": "ttl"}
_FILTER = {"id": "filter.memoryIds", "ids": "filter.memoryIds", "until": "filter.createdBefore"}

TOOLS = {
    "store_memory": Tool(_store_memory, _NAMES, _code_of),
    "recall_memory": Tool(_recall_memory, _FILTER, _code_of),
    "update_memory": Tool(_update_memory, _NAMES, _code_of),
    "forget_memory": Tool(_forget_memory, _NAMES, _code_of),
    "get_memory_capabilities": Tool(_get_memory_capabilities, {}, _code_of),
}
