"""Decide `demote`: somebody found a note or a fact to be wrong."""

from cairn.contract.errors import Rejected, invalid
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX
from cairn.contract.notes import Tier
from cairn.contract.tiers import Demoted, DemoteStep
from cairn.memory.facts import spans
from cairn.memory.facts.tables import StoredFact, existing_fact
from cairn.memory.notes import tables as notes
from cairn.memory.notes.deciding import live_note
from cairn.memory.tiers import tables
from cairn.memory.writing import Writing
from cairn.store.log import events_at


def _live_fact(writing: Writing, name: str) -> StoredFact:
    stored = existing_fact(writing.db, name, "id")
    if stored.fact["attribute"].startswith(RESERVED_ATTRIBUTE_PREFIX):
        raise invalid("id", f"{name} is part of the graph. Use `review` or `unlink` for a wrong relation.")
    if all(stop <= writing.now for _, stop in spans.of_fact(writing.db, stored.id, writing.now)):
        raise Rejected("not-live", f"id: {name} is no longer live, so it is no hit.", current=None)
    return stored


def demote(writing: Writing, step: DemoteStep) -> Demoted:
    db, now, name, version = writing.db, writing.now, step["id"], None
    if name.startswith("f-"):
        stored = _live_fact(writing, name)
        subject, item, project, refs = -stored.id, -stored.id, stored.fact["project"], {"fact": stored.id}
    else:
        live = live_note(writing, name, "id")
        version = notes.visible(db, live.note, now, now) or live
        subject, item, project, refs = live.note, version.position, live.fields["project"], {"note": live.note}

    def tier() -> Tier | None:
        return tables.graded(db, version, now)["tier"] if version else None

    was, sessions = tier(), writing.sessions(step)
    earlier = events_at(db, tables.marks_on(db, subject, item, now))
    unchanged = any(set(mark.body["sessions"]).intersection(sessions) for mark in earlier)
    if not unchanged:
        body = {"project": project, "reason": step["reason"], "sessions": sessions}
        writing.append("demoted", {**refs, "item": item}, body)
    marked = tables.marked_wrong(db, subject, item, now)
    assert marked is not None, f"the mark on {name} is missing from the projection"
    return {
        "kind": "demoted",
        "id": name,
        "tier": tier(),
        "was": was,
        "markedWrong": marked,
        "unchanged": unchanged,
        "session": sessions[0],
    }
