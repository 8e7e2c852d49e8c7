"""Answer `tidy`, which lists clutter, and decide `sweep`, which ends exactly what was listed."""

from collections.abc import Collection
from typing import get_args

from cairn.contract import limits
from cairn.contract.errors import conflict, invalid
from cairn.contract.scope import project_of
from cairn.contract.tiers import Clutter, Sweep, Swept, Tidy, TidyList, Untidy, Why
from cairn.contract.times import format_time
from cairn.memory.facts.amending import end
from cairn.memory.facts.tables import existing_fact
from cairn.memory.notes import filters
from cairn.memory.notes import tables as notes
from cairn.memory.notes.deciding import append_end
from cairn.memory.paging import Moment, Page
from cairn.memory.tiers.clutter import OPEN_FACT, OPEN_NOTE, Held, Inspection, stands_in
from cairn.memory.writing import Writing
from cairn.store.activity import uses_beside
from cairn.store.database import Database, column, row

# A cursor counts the notes' versions, and from here on the facts.
_FACTS_FROM = 10**15
_FACTS = "facts CROSS JOIN slots ON slots.id = facts.slot"


def _place(item: int) -> int:
    return item if item > 0 else _FACTS_FROM - item


def _selected(db: Database, request: Tidy, page: Page) -> list[int]:
    """The next items. A project's own only: what it shares with others is not its to tidy."""
    given = request.get("filter", {})
    asked, project = filters.conditions(given), project_of(given if "project" in given else request)
    of_notes = f"""SELECT position FROM versions v NOT INDEXED WHERE position > :after AND recorded_at <= :known
                   AND v.project = coalesce(:own, v.project) AND {asked.for_notes}
                   AND (:actor IS NULL OR document ->> 'actor' = :actor) AND {OPEN_NOTE} ORDER BY 1 LIMIT :most"""
    of_facts = f"""SELECT -facts.id FROM {_FACTS} WHERE facts.id > :after - {_FACTS_FROM} AND asserted_at <= :known
                   AND slots.project = coalesce(:own, slots.project) AND {asked.for_facts}
                   AND (:actor IS NULL OR document ->> 'actor' = :actor) AND {OPEN_FACT}
                   ORDER BY facts.id LIMIT :most"""
    bindings = {**asked.bindings, **page.moment._asdict(), "after": page.after, "own": project}
    bindings |= {"actor": request.get("actor"), "most": limits.TIDY_EXAMINED_MAX + 1}
    items = column(db, of_notes, bindings)
    return items if len(items) > limits.TIDY_EXAMINED_MAX else items + column(db, of_facts, bindings)


def _repeats(kept: Held) -> str:
    return f"It says the same as {kept.id}, which stays."


def _finding(inspection: Inspection, held: Held, whys: Collection[Why]) -> Untidy | None:
    if inspection.is_protected(held):
        return None
    item: Clutter = {"id": held.id, "why": "duplicate"}
    if held.version:
        item["version"] = held.version
    message = None
    if "duplicate" in whys and (best := inspection.best_twin(held)):
        # The best stays for now whatever else is true of it, since the others go in its favour.
        item["keeps"], message = best.id, None if best.id == held.id else _repeats(best)
    elif "stale" in whys and (message := inspection.stale(held)):
        item["why"] = "stale"
    elif "unused" in whys and (message := inspection.unused(held)):
        item["why"] = "unused"
    if message is None:
        return None
    return {"item": item, "label": inspection.label(held), "project": held.project, "message": message}


def _gap(since: int | None, days: int) -> str:
    record = f"is complete only since {format_time(since)}" if since else "is missing, empty or unreadable"
    return f"Nothing is called unused: the record of use {record}, and must cover {days} days."


def tidy(db: Database, request: Tidy, now: int) -> TidyList:
    page = Page(request, db, now, limits.SWEEP_ITEMS_MAX, limits.SWEEP_ITEMS_MAX)
    whys, days = request.get("why", get_args(Why)), request.get("days", limits.TIDY_DAYS_DEFAULT)
    listed: TidyList = {"kind": "untidy", "found": [], "days": days, "notices": []}
    with uses_beside(db) as uses:
        inspection, last = Inspection(db, uses, page.moment, days), page.after
        if "unused" in whys and not inspection.knows_use:
            listed["notices"].append(_gap(inspection.recorded_since, days))
        for count, item in enumerate(_selected(db, request, page)):
            finding = _finding(inspection, inspection.held(item), whys)
            if count == limits.TIDY_EXAMINED_MAX or (finding and not page.admits(finding)):
                listed["nextCursor"] = page.cursor(last)
                break
            listed["found"] += [finding] if finding else []
            last = _place(item)
    return listed


def _open(writing: Writing, inspection: Inspection, name: str, field: str) -> Held | None:
    db = writing.db
    if name.startswith("f-"):
        sql = f"SELECT -facts.id FROM {_FACTS} WHERE facts.id = :number AND {OPEN_FACT}"
        number = existing_fact(db, name, field).id
    else:
        sql = f"SELECT position FROM versions v WHERE note = :number AND {OPEN_NOTE}"
        number = notes.existing_note(db, name, field).note
    found = row(db, sql, {"number": number, "valid": writing.now})
    return inspection.held(found[0]) if found else None


def _checked(writing: Writing, inspection: Inspection, item: Clutter, field: str, going: set[str]) -> tuple[Held, str]:
    """The item as it is now, and why it goes. Refuses unless what the preview said of it is still true."""
    held, message = _open(writing, inspection, item["id"], f"{field}.id"), None
    if held is None or held.version != item.get("version"):
        cause = "has ended or is not the version that was listed"
    elif inspection.is_protected(held):
        cause = "was reviewed by a person, or is the premise of a fact"
    elif item["why"] == "duplicate":
        if "keeps" not in item or item["keeps"] in going:
            raise invalid(f"{field}.keeps", "must name a duplicate that stays")
        kept = _open(writing, inspection, item["keeps"], f"{field}.keeps")
        cause = f"is no duplicate of {item['keeps']}"
        message = _repeats(kept) if kept and stands_in(kept, held) else None
    else:
        cause = f"is not known to be {item['why']}"
        message = inspection.stale(held) if item["why"] == "stale" else inspection.unused(held)
    if not (held and message):
        raise conflict(f"{field}: {item['id']} {cause}, so nothing was ended. Preview again.", None)
    return held, message


def sweep(writing: Writing, request: Sweep) -> Swept:
    names = [item["id"] for item in request["items"]]
    if len(going := set(names)) < len(names):
        raise invalid("items", "names one id twice")
    moment, days = Moment(writing.now, writing.now), request.get("days", limits.TIDY_DAYS_DEFAULT)
    inspection = Inspection(writing.db, writing.activity.uses(), moment, days)
    checked = [_checked(writing, inspection, item, f"items[{n}]", going) for n, item in enumerate(request["items"])]

    session = writing.own_session("tidy")
    for held, message in checked:
        reason = f"Tidied. {message}"
        if held.item > 0:
            append_end(writing, {"session": session}, notes.version_at(writing.db, held.item), reason)
        else:
            end(writing, {"kind": "end", "factId": held.id, "reason": reason, "session": session})
    return {"kind": "swept", "ended": names, "session": session}
