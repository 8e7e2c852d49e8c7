"""Land a pushed version of a note, and its end."""

from typing import Any

from cairn.contract.digests import text_digest
from cairn.contract.names import ALL_PROJECTS, note_number
from cairn.contract.team.pushing import MarkItem, NoteItem
from cairn.contract.times import parse_time
from cairn.memory.erasure.withholding import Marks
from cairn.memory.notes import tables
from cairn.memory.notes.deciding import append_end, append_version, body_of, check_trust, remember
from cairn.memory.notes.projection import DEFAULTS, content_digest
from cairn.memory.notes.tables import Version
from cairn.memory.pushing.arrival import Arrival, Outcome
from cairn.memory.pushing.tables import Landed
from cairn.store.database import column


def _in_its_place(arrival: Arrival, body: dict[str, Any]) -> Version | None:
    """The note that has its source, even a forgotten one. With no source, a live one that says the same."""
    db, now = arrival.writing.db, arrival.writing.now
    if body["source"]:
        known = tables.with_source(db, body["project"], body["source"], now)
        return tables.standing(db, known, now) if known else None
    digest = content_digest(body, text_digest(body["text"]))
    alike = column(db, "SELECT DISTINCT note FROM versions WHERE digest = ? AND source IS NULL", (digest,))
    return next((live for note in alike if (live := tables.current(db, note, now)) and live.digest == digest), None)


def _was_purged(arrival: Arrival, body: dict[str, Any], at: int) -> bool:
    """Another person's copy of a file must not bring back what `ingest` would hold back."""
    marks = Marks(arrival.writing.db)
    if not (body["source"] and marks.is_in_use):
        return False
    return marks.holds(marks.of_source(body["project"], body["source"]), *marks.of_content(body, at))


def land_note(arrival: Arrival, item: NoteItem) -> Outcome:
    writing, scope = arrival.writing, {"project": ALL_PROJECTS} if item.get("shared") else {}
    step = arrival.step("remember", note=item["note"], **scope)
    check_trust(writing, step["note"])
    body = body_of(writing.project(step), DEFAULTS, step["note"])
    first = arrival.landed(item["of"]) if "of" in item else None
    note = -arrival.target(item["of"]) if "of" in item else 0
    at = parse_time(step["note"]["at"]) if "at" in step["note"] else writing.now
    if (first and first.target and note <= 0) or _was_purged(arrival, body, at):
        writing.quotes_purged = True
        return Outcome("kept")
    is_own, other = note > 0 and arrival.owns(-note), _in_its_place(arrival, body)
    if is_own and not (body["source"] and other and other.note != note and tables.current(writing.db, other.note)):
        reason = {"reason": item["reason"]} if "reason" in item else {}
        return Outcome("added", Landed(-note, append_version(writing, step, note, body | reason, at)))
    if other and not (body["source"] and arrival.owns(-other.note) and not tables.current(writing.db, other.note)):
        return Outcome("same" if other.text_digest == text_digest(body["text"]) else "kept", Landed(-other.note))
    made = Landed(-(note_number(remember(writing, step)["note"]["id"]) or 0), writing.head.position)
    if "of" in item:
        # The team's note stays as it is, and later versions follow this one.
        arrival.origins[item["of"]] = made
    return Outcome("added", made)


def end_note(arrival: Arrival, item: MarkItem, note: int) -> Outcome:
    writing = arrival.writing
    if not (live := tables.current(writing.db, note, writing.now)):
        return Outcome("same", Landed(-note))
    refs = {"endsAt": max(parse_time(item["at"]), live.at)} if "at" in item else {}
    refs |= {"gone": True} if item["mark"] == "gone" else {}
    append_end(writing, {"session": arrival.session}, live, item["reason"], **refs)
    return Outcome("added", Landed(-note))
