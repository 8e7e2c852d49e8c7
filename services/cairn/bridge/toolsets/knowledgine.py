"""knowledgine's tools as requests of the contract. Those of its graph and its memories are in modules of their own."""

from cairn.bridge.toolsets import knowledgine_graph as graph
from cairn.bridge.toolsets import knowledgine_memories as memories
from cairn.bridge.toolsets.calling import OUTDATED, Json, Store, Tool, ToolSet, present
from cairn.bridge.toolsets.fitting import paged
from cairn.bridge.toolsets.knowledgine_graph import ONWARD, echoed, note_of
from cairn.contract.toolsets.knowledgine import TOOLS

_TITLE_CHARS = 50


def _result(hit: Json, mode: str) -> Json:
    named = note_of(hit) if hit["kind"] == "note" else {"noteId": None, "factId": hit["id"], "filePath": None}
    marks = ("project", "partial", "status", "outsider", "disputedBy", "markedWrong")
    return {
        **named,
        "title": hit["title"],
        "score": hit["score"],
        "matchReason": [f"{mode} match", *([f"under {hit['heading']}"] if "heading" in hit else [])],
        "snippet": hit["text"],
        "createdAt": hit["at"],
        "freshness": hit["freshness"],
        **present(**{name: hit.get(name) for name in marks}),
    }


async def _search_knowledge(store: Store, given: Json) -> Json:
    mode, offset, limit = given["mode"], given["offset"], given["limit"]

    def is_wanted(hit: Json) -> bool:
        is_current = hit.get("status") not in OUTDATED and hit["freshness"] != "expired"
        return bool(is_current or given["agentic"] or given["includeDeprecated"])

    asked = {"query": given["query"], "mode": mode}
    answers = [
        await store.gather("search", "hits", offset + limit, is_wanted, **asked, filter=present(project=project))
        for project in given.get("projects") or [None]
    ]
    # A shared note is found in each project.
    hits = {hit["id"]: hit for found in answers for hit in found["hits"]}.values()
    used, warning = answers[0]["mode"], " ".join(answers[0]["notices"])
    fallback = {"reason": warning, "modeUsed": used, "originalMode": mode} if used != mode else None
    results = [_result(hit, used) | present(fallbackInfo=fallback) for hit in hits]
    if len(answers) > 1:
        results.sort(key=lambda result: -result["score"])
    about = {
        "query": echoed(given["query"]),
        "mode": mode,
        "actualMode": used,
        "modeUsed": used,
        "confident": any(found["confident"] and found["hits"] for found in answers),
        **present(warning=warning or None, crossProject=bool(given.get("projects")) or None),
    }
    return paged(
        lambda shown: {**about, "totalResults": len(shown), "results": shown}, offset, limit, results, onward=ONWARD
    )


async def _get_stats(store: Store, given: Json) -> Json:
    stats = await store.ask("stats", detail=True)
    detail, indexing = stats["detail"], stats["indexing"]
    fixes = detail["lessons"].get("fix", 0)
    patterns = {"problem": fixes, "solution": fixes, "learning": sum(detail["lessons"].values()) - fixes, "time": 0}
    waiting = min(indexing["pending"], stats["notes"]) if indexing["model"] else stats["notes"]
    return {
        "totalNotes": stats["notes"],
        "totalPatterns": sum(patterns.values()),
        "totalLinks": detail["links"],
        "totalPairs": fixes,
        "patternsByType": patterns,
        "embeddingStatus": {"available": bool(indexing["model"]), "notesWithoutEmbeddings": waiting},
        "graphStats": graph.counts(stats),
    }


async def _capture_knowledge(store: Store, given: Json) -> Json:
    title = given.get("title") or " ".join(given["content"].split())[:_TITLE_CHARS].strip()
    # As a label: as the note's source, one capture would replace another.
    uri = f"capture://{given.get('source', 'mcp')}"
    draft = present(text=given["content"], title=title, tags=given.get("tags"), metadata={"source": uri})
    note = (await store.ask("remember", note=draft))["note"]
    return {"id": note_of(note)["noteId"], "title": note["title"], "tags": note["tags"], "sourceUri": uri}


TOOL_SET = ToolSet(
    TOOLS,
    {
        "search_knowledge": Tool(_search_knowledge),
        "get_stats": Tool(_get_stats),
        "capture_knowledge": Tool(_capture_knowledge, {"text": "content", "metadata.source": "source"}),
        **graph.TOOLS,
        **memories.TOOLS,
    },
    {
        "`entities` finds one, and `define` creates one": "search_entities finds one",
        "later than since": "later than createdAfter",
        " `schema` lists all.": "",
        " Remember its text": " Give store_memory its text",
    },
)
