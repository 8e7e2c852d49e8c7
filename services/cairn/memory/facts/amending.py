"""Decide `retract`, `end` and `confirm`."""

from typing import Any, NamedTuple

from cairn.contract.errors import Rejected, invalid
from cairn.contract.evidence import Evidence
from cairn.contract.facts import Provenance
from cairn.contract.names import fact_id
from cairn.contract.requests import ConfirmStep, EndStep, RetractStep
from cairn.contract.responses import Confirmed, Ended, Retracted
from cairn.contract.stored import Fact
from cairn.contract.times import format_time, parse_time
from cairn.memory.facts import spans
from cairn.memory.facts.tables import StoredFact, confirmations, existing_fact, get_fact, originals, standing
from cairn.memory.notes.tables import existing_note
from cairn.memory.writing import Writing


class Premises(NamedTuple):
    facts: list[int]
    notes: list[int]


def premises_of(writing: Writing, provenance: Provenance, field: str) -> Premises:
    facts, notes = set(), set()
    for index, name in enumerate(provenance["from"] if provenance["kind"] == "inferred" else ()):
        if name.startswith("n-"):
            notes.add(existing_note(writing.db, name, f"{field}.from[{index}]").note)
        else:
            facts.add(existing_fact(writing.db, name, f"{field}.from[{index}]").id)
    return Premises(sorted(facts), sorted(notes))


def live_head(writing: Writing, slot: int) -> Fact | None:
    live = spans.overlapping(writing.db, slot, writing.now, writing.now + 1)
    return get_fact(writing.db, max(span.fact for span in live)).fact if live else None


def _refusal(writing: Writing, code: str, stored: StoredFact, cause: str) -> Rejected:
    current = live_head(writing, stored.slot)
    advice = f"The live fact there is {current['id']}." if current else "No fact is live there."
    return Rejected(code, f"factId: {stored.fact['id']} {cause}. {advice}", current=current)


def _still_visible(writing: Writing, name: str) -> StoredFact:
    """A fact that is visible now, or that has yet to begin."""
    stored = existing_fact(writing.db, name, "factId")
    if any(stop > writing.now for _, stop in spans.of_fact(writing.db, stored.id, writing.now)):
        return stored
    state = standing(writing.db, stored.id, stored.position, writing.now)
    if not state.stands:
        cause = "was retracted" if state.retracted else "was undone"
    else:
        cause = "has ended" if min(state.ends_at, stored.valid_to) <= writing.now else "was superseded"
    raise _refusal(writing, "not-live", stored, cause)


def retract(writing: Writing, step: RetractStep, **refs: object) -> Retracted:
    stored = existing_fact(writing.db, step["factId"], "factId")
    state = standing(writing.db, stored.id, stored.position, writing.now)
    if not state.stands:
        cause = "is already retracted" if state.retracted else "was undone with its session"
        raise _refusal(writing, "already-retracted", stored, cause)
    sessions = writing.sessions(step)
    body = {"project": stored.fact["project"], "reason": step["reason"], "sessions": sessions}
    _, restored = writing.append("retracted", {"fact": stored.id, **refs}, body)
    # It was never true under its earlier names either, and there it may have superseded something.
    for original in originals(writing.db, stored):
        if standing(writing.db, original.id, original.position, writing.now).stands:
            restored |= writing.append("retracted", {"fact": original.id, **refs}, body)[1]
    return {
        "kind": "retracted",
        "factId": step["factId"],
        "retraction": {
            "factId": step["factId"],
            "retractedAt": format_time(writing.now),
            "reason": step["reason"],
            "session": sessions[0],
        },
        "restored": [fact_id(number) for number in sorted(restored)],
    }


def end(writing: Writing, step: EndStep, **refs: object) -> Ended:
    stored = _still_visible(writing, step["factId"])
    at = parse_time(step["at"]) if "at" in step else writing.now
    # A fact may be asserted and ended in one commit, but a stated end must leave it some time.
    if at < stored.valid_from or (at == stored.valid_from and "at" in step):
        cause = f"must be later than the fact's validFrom, {stored.fact['validFrom']}; retract what was never true"
        raise invalid("at", cause)
    stop = min(stored.valid_to, standing(writing.db, stored.id, stored.position, writing.now).ends_at)
    if at > stop:
        raise invalid("at", f"is later than {format_time(stop)}, where the fact already stops")
    sessions = writing.sessions(step)
    body = {"project": stored.fact["project"], "reason": step["reason"], "sessions": sessions}
    writing.append("ended", {"fact": stored.id, "endsAt": at, **refs}, body)
    return {
        "kind": "ended",
        "factId": step["factId"],
        "at": format_time(at),
        "recordedAt": format_time(writing.now),
        "reason": step["reason"],
        "session": sessions[0],
    }


def append_confirmation(
    writing: Writing,
    stored: StoredFact,
    provenance: Provenance,
    evidence: list[Evidence] | None,
    sessions: list[str],
    **refs: object,
) -> None:
    body: dict[str, Any] = {
        "project": stored.fact["project"],
        "provenance": {"session": sessions[0], **provenance},
        "sessions": sessions,
    }
    if evidence is not None:
        body["evidence"] = evidence
    writing.append("confirmed", {"fact": stored.id, **refs}, body)


def confirm(writing: Writing, step: ConfirmStep) -> Confirmed:
    reviewed = step.get("reviewed", False)
    if reviewed and writing.caller.over_mcp:
        raise Rejected("forbidden", "reviewed: only a person can grant this, with `cairn confirm --reviewed`.")
    stored = _still_visible(writing, step["factId"])
    premises_of(writing, step["provenance"], "provenance")
    sessions = writing.sessions(step, step["provenance"])
    append_confirmation(writing, stored, step["provenance"], step.get("evidence"), sessions, reviewed=reviewed)
    confirmed = confirmations(writing.db, stored.id, writing.now)
    return {
        "kind": "confirmed",
        "factId": step["factId"],
        "confirmedAt": format_time(writing.now),
        "confirmations": confirmed.total,
        "trust": confirmed.trust,
    }
