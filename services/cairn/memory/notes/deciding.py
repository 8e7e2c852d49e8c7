"""Decide `remember`, `revise` and `forget`."""

from collections.abc import Mapping
from typing import Any

from cairn.contract.digests import text_digest
from cairn.contract.errors import Rejected, conflict, invalid
from cairn.contract.names import note_id
from cairn.contract.requests import ForgetStep, RememberStep, ReviseStep
from cairn.contract.responses import Forgotten, Remembered, Revised
from cairn.contract.stored import Note
from cairn.contract.times import FOREVER, format_time, parse_time
from cairn.memory.epochs import next_number
from cairn.memory.notes import tables
from cairn.memory.notes.projection import DEFAULTS, content_digest, said_of
from cairn.memory.notes.tables import Version
from cairn.memory.tiers.tables import graded
from cairn.memory.writing import Writing
from cairn.store.database import column


def check_trust(writing: Writing, note: Mapping[str, Any], field: str = "note") -> None:
    if note.get("trust") == "human-reviewed" and writing.caller.over_mcp:
        raise Rejected("forbidden", f"{field}.trust: only a person can grant human-reviewed, and no MCP tool can.")


def _identical(writing: Writing, digest: bytes, at: int | None) -> Version | None:
    sql = "SELECT DISTINCT note FROM versions WHERE digest = ?1 AND source IS NULL AND (?2 IS NULL OR at = ?2)"
    versions = (tables.current(writing.db, note, writing.now) for note in column(writing.db, sql, (digest, at)))
    return next((version for version in versions if _says_the_same(writing, version, digest, at)), None)


def _says_the_same(writing: Writing, version: Version | None, digest: bytes, at: int | None) -> bool:
    if version is None or version.digest != digest:
        return False
    return version.at <= writing.now if at is None else version.at == at


def append_version(writing: Writing, step: Mapping[str, Any], note: int | None, body: dict[str, Any], at: int) -> int:
    """A version of this note, or of a new one. Returns its position."""
    db = writing.db
    refs = {
        "note": note or next_number(db, "versions", "note"),
        "version": tables.existing_note(db, note_id(note), "noteId").fields["version"] + 1 if note else 1,
        "validFrom": at,
    }
    if writing.request.get("kind") == "ingest":
        refs["ingested"] = True
    event, _ = writing.append("revised" if note else "remembered", refs, {**body, "sessions": writing.sessions(step)})
    return event.position


def _store(
    writing: Writing, step: Mapping[str, Any], note: int | None, body: dict[str, Any], at: int | None = None
) -> tuple[Note, bool]:
    """Append a version, unless it would change nothing. Returns it, and whether it was there."""
    check_trust(writing, step["note"])
    at = parse_time(step["note"]["at"]) if "at" in step["note"] else at
    digest = content_digest(body, text_digest(body["text"]))
    held = tables.current(writing.db, note, writing.now) if note else None
    if not (note or body["source"]):
        held = _identical(writing, digest, at)
    if held and _says_the_same(writing, held, digest, at):
        return graded(writing.db, held, writing.now), True
    position = append_version(writing, step, note, body, writing.now if at is None else at)
    return graded(writing.db, tables.version_at(writing.db, position), writing.now), False


def body_of(project: str | None, before: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    body = {"project": project, **before, **given}
    body.pop("at", None)
    body["tags"] = list(dict.fromkeys(body["tags"]))
    return body


def remember(writing: Writing, step: RememberStep) -> Remembered:
    body = body_of(writing.project(step), DEFAULTS, step["note"])
    known = tables.with_source(writing.db, body["project"], body["source"], writing.now) if body["source"] else None
    note, unchanged = _store(writing, step, known, body)
    return {"kind": "remembered", "note": note, "unchanged": unchanged}


def live_note(writing: Writing, name: str, field: str = "noteId") -> Version:
    note = tables.existing_note(writing.db, name, field).note
    if found := tables.current(writing.db, note, writing.now):
        return found
    cause = "forgotten" if tables.standing(writing.db, note, writing.now) else "undone with its session"
    raise Rejected("not-live", f"{field}: {name} was {cause}. Remember its text to store it again.", current=None)


def revise(writing: Writing, step: ReviseStep) -> Revised:
    live = live_note(writing, step["noteId"])
    was: Mapping[str, Any] = live.fields
    if step.get("ifVersion", was["version"]) != was["version"]:
        message = f"ifVersion: {was['id']} is at version {was['version']}. Read it again."
        raise conflict(message, graded(writing.db, live, writing.now))
    body = body_of(was["project"], said_of(was), step["note"])
    text = tables.text_of(writing.db, live)
    # Whoever vouched for it saw the old text.
    if (body.setdefault("text", text) != text or body.get("outsider")) and "trust" not in step["note"]:
        body.pop("trust", None)
    if body["source"] != was["source"] and (
        holder := tables.current_with_source(writing.db, body["project"], body["source"])
    ):
        message = f"note.source: belongs to {holder.fields['id']}. Forget that one first."
        raise conflict(message, graded(writing.db, holder, writing.now))
    if "reason" in step:
        body["reason"] = step["reason"]
    # A note that has yet to begin keeps its date, or mending a tag would make it true today.
    note, unchanged = _store(writing, step, live.note, body, live.at if live.at > writing.now else None)
    return {"kind": "revised", "note": note, "unchanged": unchanged}


def append_end(writing: Writing, step: Mapping[str, Any], live: Version, reason: str, **refs: int) -> None:
    body = {"project": live.fields["project"], "reason": reason, "sessions": writing.sessions(step)}
    writing.append("forgotten", {"note": live.note, **refs}, body)


def _end(writing: Writing, step: ForgetStep) -> int:
    live = live_note(writing, step["noteId"])
    if "at" not in step:
        append_end(writing, step, live, step["reason"])
        return writing.now
    at, (start, stop) = parse_time(step["at"]), tables.extent(writing.db, live.note) or (live.at, FOREVER)
    if at < start:
        raise invalid("at", f"is before {format_time(start)}, when {step['noteId']} begins")
    if at > stop:
        raise invalid("at", f"is later than {format_time(stop)}, when {step['noteId']} already ends")
    append_end(writing, step, live, step["reason"], endsAt=at)
    return at


def forget(writing: Writing, step: ForgetStep) -> Forgotten:
    db, name, notices = writing.db, step["noteId"], []
    last = tables.existing_note(db, name, "noteId")
    if step.get("purge") and not tables.current(db, last.note, writing.now):
        _, at = tables.extent(db, last.note) or (0, writing.now)
        notices.append(f"{name} had already ended.")
    else:
        at = _end(writing, step)
    if step.get("purge"):
        body = {"project": last.fields["project"], "reason": step["reason"], "sessions": writing.sessions(step)}
        writing.append("purge-requested", {"note": last.note}, body)
        notices.append("Nothing was erased: the text is still in history until an administrator purges it.")
    return {
        "kind": "forgotten",
        "noteId": name,
        "forgottenAt": format_time(writing.now),
        "at": format_time(at),
        "reason": step["reason"],
        "notices": notices,
    }
