"""Every read, each on one snapshot of a read-only connection."""

from collections.abc import Callable
from typing import Any

from cairn.contract.caller import Caller
from cairn.contract.errors import Rejected
from cairn.contract.requests import Read, ReadOne
from cairn.contract.responses import Content, ReadResponse
from cairn.contract.surveys.inbox import InboxItem
from cairn.contract.times import parse_time
from cairn.memory.accesses import accesses
from cairn.memory.briefing.reading import brief
from cairn.memory.changes import changes
from cairn.memory.counting import stats
from cairn.memory.facts.history import history, read_fact
from cairn.memory.facts.recall import recall
from cairn.memory.facts.tables import existing_fact
from cairn.memory.freshness import Judge
from cairn.memory.graph import reading as graph
from cairn.memory.graph.proposals import proposals
from cairn.memory.notes.reading import purges, read_note, recent, times_of
from cairn.memory.paging import Page
from cairn.memory.sources.reading import cursors, sources
from cairn.memory.surveys.beliefs import beliefs
from cairn.memory.surveys.inbox import inbox
from cairn.memory.surveys.lineage import lineage
from cairn.memory.surveys.overview import overview
from cairn.memory.surveys.pods import pods
from cairn.memory.surveys.projects import projects
from cairn.memory.surveys.sessions import sessions
from cairn.memory.tiers.tidying import tidy
from cairn.memory.why.reading import ids_cited, why
from cairn.store.database import Database


def _read_one(db: Database, request: ReadOne, now: int) -> Content:
    # Without its cursor, which is a place in a text.
    judge = Judge.of(db, Page(times_of(request), db, now).moment, request)
    if request["id"].startswith("f-"):
        if parse_time(existing_fact(db, request["id"], "id").fact["assertedAt"]) > judge.moment.known:
            raise Rejected("unknown-fact", f"id: {request['id']} was not recorded until later.", factId=request["id"])
        return read_fact(db, request, judge)
    return graph.read_entity(db, request["id"], judge.moment) or read_note(db, request, judge)


HANDLERS: dict[str, Callable[[Database, Any, int], ReadResponse]] = {
    "recall": recall,
    "brief": brief,
    "read": _read_one,
    "recent": recent,
    "purges": purges,
    "tidy": tidy,
    "history": history,
    "changes": changes,
    "stats": stats,
    "sources": sources,
    "cursors": cursors,
    "schema": graph.schema,
    "entities": graph.entities,
    "related": graph.related,
    "proposals": proposals,
    "why": why,
    "accesses": accesses,
    "projects": projects,
    "beliefs": beliefs,
    "lineage": lineage,
    "inbox": inbox,
    "sessions": sessions,
    "overview": overview,
    "pods": pods,
}


def read(db: Database, request: Read, now: int, actor: str = Caller().actor) -> ReadResponse:
    db.execute("BEGIN")
    try:
        if request["kind"] == "brief":
            return brief(db, request, now, actor)
        return HANDLERS[request["kind"]](db, request, now)
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def is_quick(request: Read) -> bool:
    """Whether it reads one slot, and so almost always costs less than handing it to a thread."""
    return request["kind"] == "recall" and request["query"]["kind"] == "exact"


def _ids_waiting(item: InboxItem) -> list[str]:
    ids = [belief["current"]["id"] for belief in item.get("beliefs", [])]
    ids += [item["note"]["id"]] if "note" in item else []
    ids += [passage["noteId"] for passage in item["proposal"]["passages"]] if "proposal" in item else []
    return ids + ([cited["id"] for cited in item["rule"]["sources"]] if "rule" in item else [])


def _ids_surveyed(response: ReadResponse) -> list[str]:
    if response["kind"] == "beliefs":
        return [belief["current"]["id"] for belief in response["beliefs"]]
    if response["kind"] == "traced":
        groups = (response["slot"], response["premises"], response["dependents"], response["disputes"])
        return [response["fact"]["id"], *(relative["id"] for group in groups for relative in group["items"])]
    if response["kind"] == "inbox":
        return [each for item in response["items"] for each in _ids_waiting(item)]
    if response["kind"] == "sessions":
        events = [*(session["latest"] for session in response["sessions"]), *response.get("events", [])]
        return [event["fact"]["id"] for event in events if "fact" in event]
    if response["kind"] == "pods":
        return [fact["id"] for pod in response["pods"] for fact in pod["facts"]]
    return []


def ids_shown(response: ReadResponse) -> list[str]:
    if response["kind"] == "recalled":
        return [belief["current"]["id"] for belief in response["beliefs"]]
    if response["kind"] == "history":
        return [entry["fact"]["id"] for entry in response["entries"]]
    if response["kind"] == "changed":
        return [change["fact"]["id"] for change in response["events"] if "fact" in change]
    if response["kind"] == "found":
        return [hit["id"] for hit in response["hits"]]
    if response["kind"] == "listed":
        return [note["id"] for note in response["notes"]]
    if response["kind"] == "lessons":
        return [cited["id"] for lesson in response["lessons"] for cited in lesson["sources"]]
    if response["kind"] == "related":
        relations = (relation for neighbour in response["neighbours"] for relation in neighbour["path"])
        return [each["id"] for each in relations] + [note["id"] for note in response["notes"]]
    if response["kind"] == "proposals":
        return [passage["noteId"] for proposal in response["proposals"] for passage in proposal["passages"]]
    if response["kind"] == "explained":
        return ids_cited(response)
    if response["kind"] == "briefed":
        return response["ids"]
    if response["kind"] == "content":
        return [response["id"]]
    return _ids_surveyed(response)
