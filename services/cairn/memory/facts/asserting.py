"""Decide `assert`: which slot, which interval, and what becomes of the facts already there."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

from cairn.contract.digests import value_digest
from cairn.contract.errors import Rejected, conflict, invalid, too_large
from cairn.contract.facts import Draft
from cairn.contract.limits import DISPUTES_MAX
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, fact_id, fact_number
from cairn.contract.requests import AssertStep, OnConflict
from cairn.contract.responses import Asserted, Similar
from cairn.contract.stored import Fact
from cairn.contract.times import FOREVER, format_time, parse_time
from cairn.memory.epochs import next_number
from cairn.memory.erasure.withholding import Marks, is_learnt
from cairn.memory.facts import merges, similar, spans
from cairn.memory.facts.amending import Premises, append_confirmation, live_head, premises_of
from cairn.memory.facts.intervals import Interval, without
from cairn.memory.facts.projection import fact_of
from cairn.memory.facts.tables import SHARED, StoredFact, confirmations, find_fact, get_fact
from cairn.memory.writing import Writing
from cairn.store.database import row, rows
from cairn.store.log import refs_at


class Slot(NamedTuple):
    id: int | None  # None until it holds a fact
    project: str


@dataclass
class Plan:
    on_conflict: OnConflict
    start: int
    stop: int
    displaced: list[int] = field(default_factory=list)
    disputes: list[int] = field(default_factory=list)
    # Where the value is visible already.
    held: list[spans.Span] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    number: int | None = None  # if it is not the next
    moved: StoredFact | None = None  # the fact that it takes over from
    first_at: int | None = None  # if its age counts from before now


def _choose_slot(writing: Writing, draft: Draft, project: str | None) -> Slot:
    """The slot that the caller's own recall finds occupied; else a new one."""
    own = SHARED if draft.get("shared") or project is None else project
    sql = f"""SELECT project, id, EXISTS (
                  SELECT 1 FROM spans INDEXED BY spans_by_slot
                  WHERE slot = id AND known_to = {FOREVER} AND valid_to > ?3 AND valid_from <= ?3)
              FROM slots WHERE entity = ?1 AND attribute = ?2 AND (?4 IS NULL OR project IN (?4, ''))"""
    slots = rows(writing.db, sql, (draft["entity"], draft["attribute"], writing.now, project))
    ids = {name: number for name, number, _ in slots}
    occupied = sorted(name for name, _, live in slots if live)
    if len(occupied) > 1 and project is None and SHARED not in occupied:
        cause = f"is needed, because several projects hold this entity and attribute: {', '.join(occupied)}"
        raise invalid("project", cause, projects=occupied)
    chosen = project if project and project in occupied else occupied[0] if occupied else own
    return Slot(ids.get(chosen), chosen)


def _check_current(writing: Writing, slot: Slot, name: str) -> None:
    named = find_fact(writing.db, fact_number(name))
    if named and named.slot == slot.id and spans.is_visible(writing.db, named.id, writing.now, writing.now):
        return
    current = live_head(writing, slot.id) if slot.id else None
    now = f"{current['id']} is" if current else "nothing is"
    raise conflict(f"ifCurrent: {name!r} is not live in this slot; {now}. Decide again.", current)


def _interval(writing: Writing, draft: Draft) -> tuple[int, int]:
    start = parse_time(draft["validFrom"]) if "validFrom" in draft else writing.now
    stop = parse_time(draft["validTo"]) if "validTo" in draft else FOREVER
    if stop <= start:
        raise invalid("draft.validTo", f"must be later than validFrom, which defaults to now ({format_time(start)})")
    return start, stop


def _next_beginning(writing: Writing, later: list[spans.Span], after: int, besides: int | None) -> int:
    """Where the first fact that begins later becomes visible."""
    for span in sorted(later, key=lambda span: span.start):
        if span.start > after and span.fact != besides and get_fact(writing.db, span.fact).valid_from > after:
            return span.start
    return FOREVER


def _meet_occupants(writing: Writing, step: AssertStep, slot: int, plan: Plan) -> None:
    db, draft = writing.db, step["draft"]

    def occupants() -> list[int]:
        return sorted({span.fact for span in spans.overlapping(db, slot, plan.start, plan.stop)})

    if plan.on_conflict == "fail" and (found := occupants()):
        live = [number for number in found if spans.is_visible(db, number, writing.now, writing.now)]
        current = get_fact(db, (live or found)[-1]).fact
        advice = "Use supersede to replace it, add to keep both, or dispute to flag the clash."
        raise conflict(f"onConflict: is 'fail', and {current['id']} is visible in this slot. {advice}", current)

    if plan.on_conflict == "supersede":
        later = spans.overlapping(db, slot, plan.start, plan.stop)
        if "validTo" not in draft:
            plan.stop = _next_beginning(writing, later, plan.start, fact_number(step.get("ifCurrent", "")))
        found = sorted({span.fact for span in later if span.start < plan.stop})
        guarded = [n for n in found if writing.caller.over_mcp and confirmations(db, n, writing.now).reviewed]
        if guarded:
            plan.on_conflict = "dispute"
            plan.notices.append(f"A person reviewed {fact_id(guarded[-1])}, so only a person can supersede it.")
        else:
            plan.displaced = found

    if plan.on_conflict in ("add", "dispute"):
        value = value_digest(draft["value"])
        plan.held = spans.holding(db, slot, value, (plan.start, plan.stop), writing.now)
        if plan.on_conflict == "dispute":
            plan.disputes = sorted(set(occupants()) - {span.fact for span in plan.held})
        if len(plan.disputes) > DISPUTES_MAX:
            raise too_large("onConflict", f"would dispute {len(plan.disputes):,} facts; the limit is {DISPUTES_MAX}")


def _similar_to_new_names(writing: Writing, draft: Draft, project: str | None) -> list[Similar]:
    names = similar.new_names(writing.db, draft["entity"], draft["attribute"])
    return similar.suggestions(writing.db, dict(names), project, writing.now)


def _restate(writing: Writing, draft: Draft, number: int, plan: Plan, sessions: list[str]) -> Fact:
    stored = get_fact(writing.db, number)
    provenance, evidence = draft["provenance"], draft.get("evidence")
    append_confirmation(writing, stored, provenance, evidence, sessions, restated=True, disputes=plan.disputes)
    fact = stored.fact
    kept: list[str] = [
        name for name in ("validity", "confidence", "validTo") if name in draft and draft.get(name) != fact.get(name)
    ]
    if provenance["kind"] == "inferred" and provenance["from"] != fact["provenance"].get("from"):
        kept.append("premises")
    if kept:
        plan.notices.append(
            f"{fact['id']} already holds this value, and keeps its own {', '.join(kept)}. Supersede it to change that."
        )
    return fact


def _append(writing: Writing, draft: Draft, slot: Slot, plan: Plan, premises: Premises, sessions: list[str]) -> Fact:
    refs = {
        "fact": plan.number or next_number(writing.db, "facts"),
        "onConflict": plan.on_conflict,
        "validFrom": plan.start,
        "validTo": None if plan.stop == FOREVER else plan.stop,
        "displaced": plan.displaced,
        "disputes": plan.disputes,
        "premises": premises.facts,
        **({"notePremises": premises.notes} if premises.notes else {}),
        **({"firstAt": plan.first_at} if plan.first_at is not None else {}),
        **({"movedFrom": plan.moved.id, "firstAt": plan.moved.first_asserted_at} if plan.moved else {}),
    }
    body = {
        "project": slot.project or None,
        "entity": draft["entity"],
        "attribute": draft["attribute"],
        "value": draft["value"],
        "provenance": {**draft["provenance"], "session": draft["provenance"].get("session", sessions[0])},
        "validity": draft["validity"],
        "confidence": draft.get("confidence"),
        "evidence": draft.get("evidence", []),
        "sessions": sessions,
    }
    return fact_of(writing.append("asserted", refs, body)[0])


def _fill_in(writing: Writing, draft: Draft, slot: Slot, plan: Plan, premises: Premises, sessions: list[str]) -> Fact:
    """Confirm the value where it is, and add it where it is not. Returns the fact that holds it at the start."""
    first, gaps = None, [(plan.start, plan.stop)]
    for number in dict.fromkeys(span.fact for span in plan.held):
        fact = _restate(writing, draft, number, plan, sessions)
        for span in (span for span in plan.held if span.fact == number):
            first = fact if span.start <= plan.start else first
            gaps = without(gaps, span.start, span.stop)
    for start, stop in gaps:
        fact = _append(writing, draft, slot, replace(plan, start=start, stop=stop), premises, sessions)
        first = first or fact
        until = f" to {fact['validTo']}" if fact["validTo"] else ""
        plan.notices.append(f"{fact['id']} adds the value where it was not yet: from {fact['validFrom']}{until}.")
    assert first is not None
    return first


def assert_fact(writing: Writing, step: AssertStep, first_at: int | None = None) -> Asserted:
    if renamed := merges.renamed(writing.db, step["draft"], writing.now, writing.now):
        step = step | {"draft": cast(Draft, {**step["draft"], **renamed})}
    draft, project = step["draft"], writing.project(step)
    if is_learnt(draft) and (marks := Marks(writing.db)).holds(marks.of_learnt(project, draft)):
        raise Rejected("purged", "What was learnt there was purged, and is not learnt again. State it yourself.")
    plan = Plan(step["onConflict"], *_interval(writing, draft), first_at=first_at)
    plan.notices += (f"That {field} was merged into {name}." for field, name in renamed.items())
    premises = premises_of(writing, draft["provenance"], "draft.provenance")
    slot = _choose_slot(writing, draft, project)
    if "ifCurrent" in step:
        _check_current(writing, slot, step["ifCurrent"])
    if slot.id is not None:
        _meet_occupants(writing, step, slot.id, plan)
    if draft.get("shared") and slot.project != SHARED:
        plan.notices.append(f"Not shared: {slot.project} already has a live fact with this entity and attribute.")
    is_reserved = draft["attribute"].startswith(RESERVED_ATTRIBUTE_PREFIX)
    suggestions = _similar_to_new_names(writing, draft, project) if slot.id is None and not is_reserved else []

    sessions = writing.sessions(step, draft["provenance"])
    fact = (_fill_in if plan.held else _append)(writing, draft, slot, plan, premises, sessions)
    return _asserted(fact, plan, suggestions)


def adopt_fact(writing: Writing, draft: Draft, number: int, supersedes: int | None) -> Asserted:
    """A shared fact that another ledger has decided on. Its premises exist, though they may be recorded later."""
    slot = _choose_slot(writing, draft, SHARED)
    found = sorted({span.fact for span in spans.overlapping(writing.db, slot.id or 0, writing.now, FOREVER)})
    if supersedes:
        displaced = [*(other for other in found if other != supersedes), supersedes]
        plan = Plan("supersede", writing.now, FOREVER, displaced=displaced, number=number)
    else:
        plan = Plan("dispute" if found else "fail", writing.now, FOREVER, disputes=found, number=number)
    provenance = draft["provenance"]
    cited = map(fact_number, provenance["from"]) if provenance["kind"] == "inferred" else ()
    premises = Premises(sorted(set(filter(None, cited))), [])
    return _asserted(_append(writing, draft, slot, plan, premises, writing.sessions({}, provenance)), plan, [])


def move_fact(
    writing: Writing,
    old: StoredFact,
    changes: Mapping[str, Any],
    interval: Interval,
    takes_many: bool,
    sessions: list[str],
) -> tuple[int, list[int]]:
    """The same fact under other names, in its own project. Returns the fact that holds it, and those it disputes."""
    db, draft = writing.db, cast(Draft, {**old.fact, **changes})
    names = (draft["entity"], draft["attribute"], old.fact["project"] or SHARED)
    found = row(db, "SELECT id FROM slots WHERE entity = ? AND attribute = ? AND project = ?", names)
    slot = Slot(found[0] if found else None, names[2])
    held = spans.holding(db, slot.id or 0, value_digest(draft["value"]), interval, writing.now)
    if covering := [span.fact for span in held if span.start <= interval[0] and span.stop >= interval[1]]:
        return covering[0], []
    others = set() if takes_many else {span.fact for span in spans.overlapping(db, slot.id or 0, *interval)}
    plan = Plan("add" if takes_many else "dispute", *interval, moved=old)
    plan.disputes = sorted(others - {span.fact for span in held})[-DISPUTES_MAX:]
    # From the log, since a premise may have been purged.
    refs = refs_at(db, old.position)
    fact = _append(writing, draft, slot, plan, Premises(refs["premises"], refs.get("notePremises", [])), sessions)
    return fact_number(fact["id"]) or 0, plan.disputes


def _asserted(fact: Fact, plan: Plan, suggestions: list[Similar]) -> Asserted:
    return {
        "kind": "asserted",
        "fact": fact,
        "displaced": [fact_id(number) for number in plan.displaced],
        "disputes": [fact_id(number) for number in plan.disputes],
        "confirmed": any(span.start <= plan.start for span in plan.held),
        "similar": suggestions,
        "notices": plan.notices,
    }
