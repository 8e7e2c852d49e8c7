"""Which reads are a use of memory, and the tiers that use earns."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from cairn.contract import limits
from cairn.contract.caller import Caller
from cairn.contract.names import note_number
from cairn.contract.responses import ReadResponse
from cairn.memory import voids
from cairn.memory.notes import tables as notes
from cairn.memory.tiers import tables
from cairn.memory.tiers.tables import EPISODIC, PROCEDURAL, SEMANTIC
from cairn.memory.writing import Writing
from cairn.store.activity import ANYONE, Uses
from cairn.store.database import Database, column
from cairn.store.log import event_at

Use = tuple[str, str]  # an id and a session


class Promotion(NamedTuple):
    version: notes.Version
    tier: int
    sessions: int


def _agent_session(request: Mapping[str, Any], caller: Caller) -> str:
    """Only the one that a client filled in: a model can put any name in the request's own `session`."""
    context = request.get("context", {})
    is_agent = caller.over_mcp or context.get("agent", "cli") != "cli"
    return str(context.get("session", ANYONE)) if is_agent else ANYONE


def uses_in(request: Mapping[str, Any], response: ReadResponse, caller: Caller) -> list[Use]:
    if "validAt" in request or "knownAt" in request:
        return []
    # Recall is the way to use a fact, and a lesson is the way to use its notes. Neither earns a tier.
    if response["kind"] == "recalled":
        return [(belief["current"]["id"], ANYONE) for belief in response["beliefs"]]
    if response["kind"] == "lessons" and request.get("query"):
        return [(cited["id"], ANYONE) for lesson in response["lessons"] for cited in lesson["sources"]]
    if request.get("context", {}).get("unasked") or "cursor" in request:
        return []
    if response["kind"] == "content" and response["status"] == "live" and "entity" not in response:
        return [(response["id"], _agent_session(request, caller))]
    if response["kind"] == "found" and response["confident"]:
        return [(hit["id"], _agent_session(request, caller)) for hit in response["hits"][:1]]
    return []


def impartial(db: Database, used: Sequence[Use]) -> list[Use]:
    """A session that wrote a note, or marked it as wrong, earns it nothing."""
    events_of = cache(lambda session: set(voids.events_of(db, session, None)))
    sql = "SELECT position FROM versions WHERE note = ?1 UNION ALL SELECT position FROM gradings WHERE subject = ?1"

    def had_a_hand(item: str, session: str) -> bool:
        note = note_number(item) if session != ANYONE else None
        return bool(note and not events_of(session).isdisjoint(column(db, sql, (note,))))

    return [(item, ANYONE if had_a_hand(item, session) else session) for item, session in used]


def _earned(db: Database, uses: Uses, note: int, now: int) -> Promotion | None:
    if not (version := notes.visible(db, note, now, now)):
        return None
    marks = tables.marks_on(db, note, None, now)
    # Use from before its first version was of another store's note with this id.
    since = event_at(db, marks[-1]).at if marks else (notes.numbered(db, note, 1) or version).recorded_at - 1
    sessions = used.sessions if (used := uses.of(version.fields["id"], since)) else 0
    tier = SEMANTIC if sessions >= limits.SEMANTIC_SESSIONS else EPISODIC
    if sessions >= limits.PROCEDURAL_SESSIONS and not version.fields.get("outsider"):
        tier = PROCEDURAL
    grade = tables.note_grade(db, version, now)
    return Promotion(version, tier, sessions) if tier > grade.earned and tier >= grade.tier else None


def due(db: Database, uses: Uses, used: Sequence[Use], now: int) -> list[Promotion]:
    numbers = {note_number(item) for item, session in used if session != ANYONE}
    return [found for note in sorted(filter(None, numbers)) if (found := _earned(db, uses, note, now))]


def promote(writing: Writing, promotion: Promotion) -> None:
    version = promotion.version
    refs = {"note": version.note, "tier": tables.TIERS[promotion.tier]}
    reason = f"Used in {promotion.sessions} agent sessions."
    writing.append("promoted", refs, {"project": version.fields["project"], "reason": reason, "sessions": []})
