"""knowmind's tools as requests of the contract. Those of its graph are in `knowmind_graph`."""

import time
from typing import Any

from pydantic.alias_generators import to_snake

from cairn.bridge.toolsets import knowmind_graph as graph
from cairn.bridge.toolsets.calling import OUTDATED, Json, Store, Tool, ToolSet, is_partial, present
from cairn.bridge.toolsets.knowmind_graph import listed
from cairn.contract import limits
from cairn.contract.digests import text_digest
from cairn.contract.errors import invalid
from cairn.contract.names import fact_number
from cairn.contract.toolsets.knowmind import TOOLS

_TITLE_CHARS = limits.NAME_CHARS_MAX - 100
_STATEMENT = {"type": "predicate", "to": "object", "class": "object_class", "description": "object_description"}
_WRITTEN = {"text": "content", **_STATEMENT}
_TARGET = dict.fromkeys(("noteId", "factId"), "target_id")


def _snake(value: Any) -> Any:
    if isinstance(value, dict):
        return {to_snake(name): _snake(item) for name, item in value.items()}
    return list(map(_snake, value)) if isinstance(value, list) else value


def _flags(item: Json) -> list[str]:
    reasons = {reason["kind"] for reason in item.get("reasons", ())}
    flags = {
        "stale": item["freshness"] == "stale" or "aged" in reasons,
        # Nearly all of Cairn's notes are unverified, so only where that says something.
        "unverified": item.get("trust", "unverified") == "unverified" and ("okf" in item or item.get("outsider")),
        "superseded": item.get("status") in OUTDATED or item["freshness"] == "expired",
        "drifted": reasons & {"evidence-changed", "evidence-missing"},
        "disputed": item.get("disputedBy"),
        "outsider": item.get("outsider"),
        "marked_wrong": item.get("markedWrong"),
    }
    return [flag for flag, is_set in flags.items() if is_set]


def _hit(hit: Json, mode: str) -> Json:
    metadata = {"source_id": hit["id"], "title": hit["title"], "name": hit["source"] or hit["title"]}
    metadata |= present(review_flags=_flags(hit), okf=_snake(hit.get("okf")), partial=hit.get("partial"))
    source = "keyword" if mode == "keyword" else "vector"
    if path := hit.get("path"):
        sentence = "; ".join(f"{each['from']} {each['type']} {each['to']}" for each in path)
        # A proposal is no part of the graph until it is confirmed.
        source, metadata = "relationship", metadata | {"rel_satz": sentence, "rel_geprueft": True}
    return {
        "chunk_id": hit["id"],
        "content": hit["text"],
        "score": hit["score"],
        "source": source,
        "metadata": metadata,
    }


async def _recall(store: Store, given: Json) -> Json:
    began = time.monotonic()
    asked = {"query": given["query"], "hops": given.get("hops"), "validAt": given.get("as_of")}
    found = await store.gather("search", "hits", given["offset"] + given["k"], **asked)
    return listed(
        "hits",
        [_hit(hit, found["mode"]) for hit in found["hits"]],
        given["offset"],
        given["k"],
        latency_ms=round((time.monotonic() - began) * 1000),
        kein_belastbarer_treffer=not found["confident"],
        notices=found["notices"],
    )


def _entry(note: Json) -> Json:
    return {
        "id": note["id"],
        "title": note["title"],
        "content": note["text"],
        "memory_type": "reference" if note["type"] == "reference" else note["tier"],
        "tags": note["tags"],
        "source": note["metadata"].get("source", note["source"]),
        "created_at": note["at"],
        "review_flags": _flags(note),
        **present(domain=note["metadata"].get("domain"), partial=is_partial(note) or None),
    }


async def _list_recent(store: Store, given: Json) -> Json:
    found = await store.gather("recent", "notes", given["offset"] + given["k"])
    return listed("memories", list(map(_entry, found["notes"])), given["offset"], given["k"])


async def _get_stats(store: Store, given: Json) -> Json:
    stats = await store.ask("stats", detail=True)
    counts = {"memories": stats["notes"], "edges": stats["relations"], "chunks": stats["detail"]["passages"]}
    return {**counts, "memoryLimit": None, "entities": stats["entities"], "facts": stats["facts"]}


async def _get_health(store: Store, given: Json) -> Json:
    def status(part: Json) -> str:
        return "ok" if part["ok"] else "degraded" if part.get("optional") else "down"

    report = await store.ask("health")
    parts = {name: {"status": status(part), "message": part["message"]} for name, part in report["components"].items()}
    return {"status": status(report), "version": report["version"], "components": parts}


def _remembering(given: Json, **fields: Any) -> Json:
    labels = present(source=given.get("source"), domain=given.get("domain"))
    note = present(text=given["content"], title=given.get("title"), tags=given.get("tags"), metadata=labels, **fields)
    names = {theirs: ours for ours, theirs in _STATEMENT.items()}
    relations = [{names.get(name, name): value for name, value in each.items()} for each in given.get("relations", ())]
    return present(note=note, relations=relations or None)


def _stored(remembered: Json) -> Json:
    relations = [{"edge_id": each["id"], "status": each["status"]} for each in remembered.get("relations", ())]
    return {"id": remembered["note"]["id"], "unchanged": remembered["unchanged"], "relations": relations}


async def _store_memory(store: Store, given: Json) -> Json:
    kind = given["memory_type"]
    standing = {"tier": "semantic", "type": kind} if kind == "reference" else {"tier": kind}
    return _stored(await store.ask("remember", **_remembering(given, **standing)))


def _place_of(title: str) -> str:
    """The source of the uploads with this title. No title's is the start of another's."""
    name = "".join(char for char in " ".join(title.split()) if char.isprintable()).replace("/", " ")[:_TITLE_CHARS]
    return f"upload:{name}/" if name == title else f"upload:{name} {text_digest(title).hex()[:8]}/"


async def _upload_document(store: Store, given: Json) -> Json:
    source, held = None, []
    if "title" in given and given["replace"]:
        source = _place_of(given["title"])
        # Room in one batch for the new one, and for ending the others.
        found = await store.gather("recent", "notes", limits.BATCH_REQUESTS_MAX - 2, filter={"sourcePrefix": source})
        held = [note for note in found["notes"] if note["project"] == store.context.get("project")]
    elif "title" in given:
        source = _place_of(given["title"]) + text_digest(given["content"]).hex()[:12]
    reason = "A document with the same title replaced it."
    ends = [{"kind": "forget", "noteId": note["id"], "reason": reason} for note in held if note["source"] != source]
    steps = [{"kind": "remember", **_remembering(given, source=source, tier="semantic")}, *ends]
    remembered = (await store.ask("batch", requests=steps))["responses"][0]
    note, is_same = remembered["note"], remembered["unchanged"]
    replaced = [each["id"] for each in held if each["id"] != note["id"] or not is_same]
    counts = {"version": note["version"], "chunksWritten": 0 if is_same else note["passages"]}
    return _stored(remembered) | counts | {"replaced_document_ids": replaced, "deduplicated": is_same}


async def _update_fact(store: Store, given: Json) -> Json:
    if fact_number(target := given["target_id"]):
        raise invalid("target_id", f"{target} is a named value, with no title. End it, and store what holds now.")
    changes = {"title": given["new_title"], "text": given["new_content"]}
    revised = await store.ask("revise", noteId=target, note=changes, reason=given.get("update_reason"))
    return {"id": revised["note"]["id"], "version": revised["note"]["version"], "unchanged": revised["unchanged"]}


async def _end_fact(store: Store, given: Json) -> Json:
    target, reason = given["target_id"], given.get("reason", "It stopped being true.")
    kind, field = ("end", "factId") if fact_number(target) else ("forget", "noteId")
    ended = await store.ask(kind, **{field: target}, at=given.get("valid_to"), reason=reason)
    return {
        "id": target,
        "valid_to": ended["at"],
        "reason": reason,
    }


_TOOLS = {
    "recall_memories": Tool(_recall),
    "recall_at_time": Tool(_recall),
    "list_recent": Tool(_list_recent),
    "get_stats": Tool(_get_stats),
    "get_health": Tool(_get_health),
    "store_memory": Tool(_store_memory, _WRITTEN),
    "upload_document": Tool(_upload_document, _WRITTEN),
    "update_fact": Tool(_update_fact, _TARGET),
    "end_fact": Tool(_end_fact, {**_TARGET, "at": "valid_to"}),
    **graph.TOOLS,
}

TOOL_SET = ToolSet(
    TOOLS,
    {f"knowmind_{name}": tool for name, tool in _TOOLS.items()},
    {
        "`schema`": "knowmind_get_schema",
        "`proposals`": "knowmind_list_inferred",
        "`entities` finds one, and `define`": "knowmind_upsert_entity",
        "`from`": "from_id",
        "`to`": "the object",
        "Remember its text": "Give knowmind_store_memory its text",
    },
)
