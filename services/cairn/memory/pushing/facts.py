"""Land a pushed fact, and what happened to it afterwards."""

from typing import Any

from cairn.contract.digests import value_digest
from cairn.contract.errors import Rejected
from cairn.contract.names import fact_id, fact_number
from cairn.contract.team.pushing import ConfirmItem, FactItem, MarkItem
from cairn.contract.times import FOREVER, format_time, parse_time
from cairn.memory.facts import merges, spans
from cairn.memory.facts.amending import append_confirmation, retract
from cairn.memory.facts.asserting import assert_fact
from cairn.memory.facts.spans import Span
from cairn.memory.facts.tables import SHARED, get_fact, standing
from cairn.memory.graph.repairing import repaired
from cairn.memory.pushing.arrival import Arrival, Outcome
from cairn.memory.pushing.tables import Landed
from cairn.memory.writing import Writing
from cairn.store.database import column


def _occupants(arrival: Arrival, draft: Any, start: int, stop: int) -> list[Span]:
    """Of the project's slot and of the shared one, since a recall shows both."""
    db, now = arrival.writing.db, arrival.writing.now
    named = {**draft, **merges.renamed(db, draft, now, now)}
    project = SHARED if draft.get("shared") else arrival.project or SHARED
    sql = "SELECT id FROM slots WHERE entity = ? AND attribute = ? AND project IN (?, ?)"
    slots = column(db, sql, (named["entity"], named["attribute"], project, SHARED))
    return [span for slot in slots for span in spans.overlapping(db, slot, start, stop)]


def _end(writing: Writing, step: Any) -> Any:
    """Unlike `end`, also of a fact whose time is over by now."""
    stored = get_fact(writing.db, step["fact"])
    body = {"project": stored.fact["project"], "reason": step["reason"], "sessions": [step["session"]]}
    writing.append("ended", {"fact": stored.id, "endsAt": max(step["at"], stored.valid_from)}, body)
    return {}


def _end_at(arrival: Arrival, number: int, at: int, reason: str) -> None:
    step = {"kind": "end", "fact": number, "at": at, "reason": reason, "session": arrival.session}
    repaired(_end)(arrival.writing, step)


def asserted(arrival: Arrival, number: int, since: int, disputes: list[int]) -> Outcome:
    """`since` is where the log stood before. Only a clash with somebody else's live fact is news."""
    db, now = arrival.writing.db, arrival.writing.now
    clashes = tuple(n for n in disputes if spans.is_visible(db, n, now, now) and not arrival.owns(n))
    if (position := get_fact(db, number).position) > since:
        return Outcome("added", Landed(number, position), clashes)
    return Outcome("same", Landed(number), clashes)


def _checked_at(writing: Writing, item: FactItem | ConfirmItem) -> int | None:
    """Never later than now, whatever the sender's clock says."""
    return min(parse_time(item["checkedAt"]), writing.now) if "checkedAt" in item else None


def land_fact(arrival: Arrival, item: FactItem) -> Outcome:
    writing, mode = arrival.writing, "dispute" if item["onConflict"] == "fail" else item["onConflict"]
    given = {**item["draft"], "provenance": arrival.provenance(item["draft"]["provenance"])}
    step = arrival.step("assert", onConflict=mode, draft=given)
    draft = step["draft"]
    start = parse_time(draft["validFrom"]) if "validFrom" in draft else writing.now
    stop = parse_time(draft["validTo"]) if "validTo" in draft else FOREVER
    found = _occupants(arrival, draft, start, stop)
    theirs = [span for span in found if not arrival.owns(span.fact)]

    if theirs and mode == "supersede":
        # A supersede would hide the team's facts too, so the sender's own are ended one by one.
        step["onConflict"] = "dispute"
        displaced = {span.fact for span in found if span not in theirs and span.stop <= stop}
        for number in () if item.get("isRetracted") else sorted(displaced):
            _end_at(arrival, number, start, "It was superseded.")
    elif mode == "supersede" and (live := [span.fact for span in found if span.start <= writing.now < span.stop]):
        # Its interval was decided where it came from, and must not stop at the fact that it corrected.
        step["ifCurrent"] = fact_id(live[-1])

    value = value_digest(draft["value"])
    if equal := [span for span in theirs if get_fact(writing.db, span.fact).value_digest == value]:
        last = max(equal, key=lambda span: span.stop)
        if last.stop >= stop:
            return Outcome("same", Landed(last.fact))
        draft["validFrom"] = format_time(last.stop)
    since, response = writing.head.position, assert_fact(writing, step, _checked_at(writing, item))
    disputes = [fact_number(name) or 0 for name in response["disputes"]]
    return asserted(arrival, fact_number(response["fact"]["id"]) or 0, since, disputes)


def land_confirmation(arrival: Arrival, item: ConfirmItem) -> Outcome:
    writing, number = arrival.writing, arrival.target(item["of"])
    if item.get("reviewed") and writing.caller.over_mcp:
        raise Rejected("forbidden", "reviewed: only a person can grant this, and no MCP tool can.")
    # An old check of the sender's copy must not make the team's fact look fresh.
    if number <= 0 or not arrival.owns(number):
        return Outcome("same")
    provenance = arrival.provenance(item["provenance"])
    sessions = writing.sessions({"session": arrival.session}, provenance)
    stored, reviewed = get_fact(writing.db, number), item.get("reviewed", False)
    refs = {} if (at := _checked_at(writing, item)) is None else {"checkedAt": at}
    append_confirmation(writing, stored, provenance, item.get("evidence"), sessions, reviewed=reviewed, **refs)
    return Outcome("added", Landed(number))


def mark_fact(arrival: Arrival, item: MarkItem, number: int) -> Outcome:
    writing = arrival.writing
    state = standing(writing.db, number, get_fact(writing.db, number).position, writing.now)
    at = parse_time(item["at"]) if "at" in item else writing.now
    if not state.stands or (item["mark"] != "retracted" and state.ends_at <= at):
        return Outcome("same", Landed(number))
    if item["mark"] == "retracted":
        repaired(retract)(writing, arrival.step("retract", factId=fact_id(number), reason=item["reason"]))
    else:
        _end_at(arrival, number, at, item["reason"])
    return Outcome("added", Landed(number))
