"""Answer `history`, and `read` for a fact."""

from contextlib import closing

from cairn.contract.errors import invalid
from cairn.contract.limits import SUMMARY_ITEMS_MAX
from cairn.contract.names import fact_id
from cairn.contract.requests import History, ReadOne
from cairn.contract.responses import Amendment, Content, HistoryEntry, HistoryPage
from cairn.contract.scope import project_of
from cairn.contract.stored import Status
from cairn.contract.times import format_end, format_time
from cairn.memory.changes import public_view
from cairn.memory.facts import selection, spans
from cairn.memory.facts.intervals import Interval
from cairn.memory.facts.similar import suggestions
from cairn.memory.facts.tables import (
    HIDING_FACTS,
    OTHER_FACTS,
    Standing,
    StoredFact,
    confirmations,
    existing_fact,
    get_fact,
    standing,
)
from cairn.memory.freshness import Judge
from cairn.memory.paging import Moment, Page
from cairn.memory.voids import is_void
from cairn.store import log
from cairn.store.database import Database, column

# A fact may be confirmed daily for years; its entry must still fit a page.
_CONFIRMATIONS_LISTED = 10


def _superseder(db: Database, stored: StoredFact, stop: int, known: int) -> int | None:
    sql = f"""SELECT id, position FROM {HIDING_FACTS}
             WHERE slot = ? AND id > ? AND hides AND valid_to > ? AND valid_from < ? AND asserted_at <= ? ORDER BY id"""
    with closing(db.execute(sql, (stored.slot, stored.id, stored.valid_from, stop, known))) as later:
        return next((number for number, position in later if standing(db, number, position, known).may_hide), None)


def _status(state: Standing, visible: list[Interval], stop: int, superseder: int | None, now: int) -> Status:
    if state.purged:
        return "purged"
    if not state.stands:
        return "retracted" if state.retracted else "undone"
    if any(start <= now < end for start, end in visible):
        return "live"
    if any(start > now for start, _ in visible):
        return "scheduled"
    ran_its_course = superseder is None or (visible and visible[-1][1] == stop)
    return "ended" if ran_its_course else "superseded"


def _amendments(db: Database, stored: StoredFact, known: int) -> list[Amendment]:
    """Its retractions, ends and latest confirmations, and each undo that named it or one of them."""
    sql = """SELECT position FROM marks WHERE fact = ? AND at <= ? AND (kind = 'confirmed') = ?
             ORDER BY position DESC LIMIT ?"""
    marks = column(db, sql, (stored.id, known, False, SUMMARY_ITEMS_MAX))
    marks += column(db, sql, (stored.id, known, True, _CONFIRMATIONS_LISTED))
    sql = "SELECT undo FROM undoings WHERE position = ?"
    undos = {undo for position in (stored.position, *marks) for undo in column(db, sql, (position,))}
    amendments: list[Amendment] = []
    for position in sorted({*marks, *undos}):
        event = log.event_at(db, position)
        if event.at <= known:
            amendments.append({**public_view(db, event), "undone": is_void(db, position, known)})
    return amendments


def entry_of(db: Database, stored: StoredFact, moment: Moment) -> HistoryEntry:
    number = stored.id
    state = standing(db, number, stored.position, moment.known)
    visible = spans.of_fact(db, number, moment.known)
    stop = min(stored.valid_to, state.ends_at)
    superseder = None
    if state.stands and visible != [(stored.valid_from, stop)]:
        superseder = _superseder(db, stored, stop, moment.known)
    return {
        "fact": stored.fact,
        "status": _status(state, visible, stop, superseder, moment.valid),
        "recordedAt": stored.fact["assertedAt"],
        "actor": stored.fact["actor"],
        "session": log.event_at(db, stored.position).body["sessions"][0],
        "effective": [{"from": format_time(start), "to": format_end(end)} for start, end in visible],
        "supersededBy": None if superseder is None else fact_id(superseder),
        "confirmations": confirmations(db, number, moment.known).total,
        "amendments": _amendments(db, stored, moment.known),
    }


def read_fact(db: Database, request: ReadOne, judge: Judge) -> Content:
    stored = existing_fact(db, request["id"], "id")
    for field in ("version", "cursor"):
        if field in request:
            raise invalid(field, "is for notes; `history` lists the versions of a fact")
    status = entry_of(db, stored, judge.moment)["status"]
    content: Content = {"kind": "content", "id": request["id"], "status": status, "fact": stored.fact, "toCheck": []}
    if span := spans.span_at(db, stored.id, *judge.moment):
        content["belief"], content["toCheck"] = judge.belief(span)
    return content


def history(db: Database, request: History, now: int) -> HistoryPage:
    page, project = Page(request, db, now), project_of(request)
    selected, known = selection.select(request, project), page.moment.known
    where = f"ON slot = slots.id WHERE {selected.where} AND facts.id > :after AND asserted_at <= :known"
    sql = f"""SELECT facts.id FROM slots CROSS JOIN {HIDING_FACTS} {where} AND hides UNION ALL
              SELECT facts.id FROM slots CROSS JOIN {OTHER_FACTS} {where} AND NOT hides ORDER BY 1 LIMIT :limit"""
    response: HistoryPage = {"kind": "history", "entries": [], "knownAt": format_time(known), "similar": []}
    last = page.after
    for number in column(db, sql, {**selected.bindings, "after": page.after, "known": known, "limit": page.limit + 1}):
        if not page.admits(entry := entry_of(db, get_fact(db, number), page.moment)):
            response["nextCursor"] = page.cursor(last)
            break
        response["entries"].append(entry)
        last = number
    if not response["entries"]:
        response["similar"] = suggestions(db, request, project, page.moment.valid)
    return response
