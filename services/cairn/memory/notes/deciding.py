"""Decide `remember`, `revise` and `forget`."""

from collections.abc import Mapping
from typing import Any

from cairn.contract.digests import text_digest
from cairn.contract.errors import Rejected, conflict
from cairn.contract.names import note_id
from cairn.contract.requests import ForgetStep, RememberStep, ReviseStep
from cairn.contract.responses import Forgotten, Note, Remembered, Revised
from cairn.contract.times import format_time, parse_time
from cairn.memory.notes import tables
from cairn.memory.notes.projection import DEFAULTS, content_digest
from cairn.memory.notes.tables import Version
from cairn.memory.writing import Writing
from cairn.store.database import column, row


def _with_source(writing: Writing, project: str | None, source: str) -> int | None:
    """The note that has this source, even if it was forgotten or undone; not one that was moved to another."""
    sql = "SELECT note FROM versions WHERE source = ? AND project = ? GROUP BY note ORDER BY max(position) DESC"
    undone = forgotten = None
    for note in column(writing.db, sql, (source, project or "")):
        if (latest := tables.standing(writing.db, note, writing.now)) is None:
            undone = undone or note
        elif latest.fields["source"] == source:
            if tables.current(writing.db, note):
                return int(note)
            forgotten = forgotten or note
    return forgotten or undone


def _identical(writing: Writing, digest: bytes, at: int | None) -> Version | None:
    sql = "SELECT DISTINCT note FROM versions WHERE digest = ?1 AND source IS NULL AND (?2 IS NULL OR at = ?2)"
    versions = (tables.current(writing.db, note) for note in column(writing.db, sql, (digest, at)))
    return next((version for version in versions if _says_the_same(writing, version, digest, at)), None)


def _says_the_same(writing: Writing, version: Version | None, digest: bytes, at: int | None) -> bool:
    if version is None or version.digest != digest:
        return False
    return version.at <= writing.now if at is None else version.at == at


def _store(
    writing: Writing, step: Mapping[str, Any], note: int | None, body: dict[str, Any], at: int | None = None
) -> tuple[Note, bool]:
    """A version of this note, or of a new one, unless it would change nothing. Returns it, and whether it was there."""
    db, at = writing.db, parse_time(step["note"]["at"]) if "at" in step["note"] else at
    body["tags"] = list(dict.fromkeys(body["tags"]))
    digest = content_digest(body, text_digest(body["text"]))
    held = tables.current(db, note) if note else None
    if not (note or body["source"]):
        held = _identical(writing, digest, at)
    if held and _says_the_same(writing, held, digest, at):
        return held.fields, True
    refs = {
        "note": note or row(db, "SELECT coalesce(max(note), 0) + 1 FROM versions")[0],
        "version": tables.existing_note(db, note_id(note), "noteId").fields["version"] + 1 if note else 1,
        "validFrom": writing.now if at is None else at,
    }
    event, _ = writing.append("revised" if note else "remembered", refs, {**body, "sessions": writing.sessions(step)})
    return tables.version_at(db, event.position).fields, False


def _given(step: RememberStep | ReviseStep) -> dict[str, Any]:
    return {name: value for name, value in step["note"].items() if name != "at"}


def remember(writing: Writing, step: RememberStep) -> Remembered:
    body = {"project": writing.project(step), **DEFAULTS, **_given(step)}
    known = _with_source(writing, body["project"], body["source"]) if body["source"] else None
    note, unchanged = _store(writing, step, known, body)
    return {"kind": "remembered", "note": note, "unchanged": unchanged}


def _live(writing: Writing, name: str) -> Version:
    note = tables.existing_note(writing.db, name, "noteId").note
    if found := tables.current(writing.db, note):
        return found
    cause = "forgotten" if tables.standing(writing.db, note, writing.now) else "undone with its session"
    raise Rejected("not-live", f"noteId: {name} was {cause}. Remember its text to store it again.", current=None)


def revise(writing: Writing, step: ReviseStep) -> Revised:
    live = _live(writing, step["noteId"])
    was: Mapping[str, Any] = live.fields
    if step.get("ifVersion", was["version"]) != was["version"]:
        raise conflict(f"ifVersion: {was['id']} is at version {was['version']}. Read it again.", live.fields)
    body = {name: was[name] for name in ("project", *DEFAULTS)} | _given(step)
    if "text" not in body:
        body["text"] = tables.text_of(writing.db, live)
    if body["source"] != was["source"]:
        other = _with_source(writing, body["project"], body["source"])
        if other and (holder := tables.current(writing.db, other)):
            raise conflict(f"note.source: belongs to {holder.fields['id']}. Forget that one first.", holder.fields)
    # A note that has yet to begin keeps its date, or mending a tag would make it true today.
    note, unchanged = _store(writing, step, live.note, body, live.at if live.at > writing.now else None)
    return {"kind": "revised", "note": note, "unchanged": unchanged}


def forget(writing: Writing, step: ForgetStep) -> Forgotten:
    live = _live(writing, step["noteId"])
    body = {"project": live.fields["project"], "reason": step["reason"], "sessions": writing.sessions(step)}
    writing.append("forgotten", {"note": live.note}, body)
    return {
        "kind": "forgotten",
        "noteId": step["noteId"],
        "forgottenAt": format_time(writing.now),
        "reason": step["reason"],
    }
