"""Decide `ingest`: notes from a source, and its cursors, in one commit."""

from typing import Literal

from cairn.contract.digests import text_digest
from cairn.contract.requests import Ingest
from cairn.contract.sources import Ingested, IngestedNote
from cairn.contract.times import parse_time
from cairn.memory.erasure.withholding import Marks
from cairn.memory.notes import tables as notes
from cairn.memory.notes.deciding import append_end, append_version, body_of, check_trust
from cairn.memory.notes.projection import DEFAULTS, content_digest
from cairn.memory.sources import tables
from cairn.memory.writing import Writing


def _forgotten_by_somebody(writing: Writing, note: int | None) -> notes.Version | None:
    """Its last version. That stays forgotten, however often its source gives it again."""
    db, now = writing.db, writing.now
    last = notes.standing(db, note, now) if note and not notes.current(db, note) else None
    return last if last and not notes.last_forgetting(db, last.note, now).refs.get("gone") else None


def _time_of(writing: Writing, item: IngestedNote) -> int:
    """A date in the future would hide the note until then."""
    return min(parse_time(item["note"]["at"]), writing.now) if "at" in item["note"] else writing.now


def _holds_back(writing: Writing, marks: Marks, item: IngestedNote) -> bool:
    """Whether it is a purged note. Whoever remembers its source anew lets other text from there in again."""
    body = body_of(writing.project(item), DEFAULTS, item["note"])
    project, source = body["project"], body["source"]
    own, former = (marks.of_source(project, name) for name in (source, item.get("movedFrom", source)))
    is_same = marks.holds(*marks.of_content(body, _time_of(writing, item)))
    if not (is_same or marks.holds(own, former)):
        return False
    if live := notes.current_with_source(writing.db, project, source):
        return is_same and live.text_digest != text_digest(body["text"])
    # It may be edited in its new place.
    if not marks.holds(own):
        writing.append("withheld", {}, {"project": project, "marks": [own], "sessions": []})
    return True


def _without_purged(writing: Writing, request: Ingest) -> tuple[Ingest, int]:
    """A file's cursor has digests of its text, so it is held back too, and the next run reads the file again."""
    if not (marks := Marks(writing.db)).is_in_use:
        return request, 0
    kept: list[IngestedNote] = []
    sources: list[str] = []
    for item in request.get("notes", ()):
        if _holds_back(writing, marks, item):
            sources.append(item["note"]["source"])
        else:
            kept.append(item)
    cursors = {key: marks.cursor(value) for key, value in request.get("cursors", {}).items() if key not in sources}
    writing.quotes_purged = bool(sources) or cursors != request.get("cursors", {})
    return request | {"notes": kept, "cursors": cursors}, len(sources)


def _mirror(writing: Writing, item: IngestedNote) -> tuple[Literal["added", "revised", "moved", "unchanged"], bool]:
    """Returns what became of the note, and whether its move onto another ended one of the two."""
    db, body = writing.db, body_of(writing.project(item), DEFAULTS, item["note"])
    at = _time_of(writing, item)
    known = notes.with_source(db, body["project"], body["source"], writing.now)
    held = notes.current(db, known) if known else None
    former = item.get("movedFrom", body["source"])
    before = notes.with_source(db, body["project"], former, writing.now) if former != body["source"] else None
    moved = notes.current(db, before) if before else None
    if moved and not held:
        append_version(writing, item, moved.note, body, at)
        return "moved", False
    if moved:
        append_end(writing, item, moved, f"Moved to {body['source']}.", gone=True)
    # A date alone is no change, since two clones date one file differently.
    if held and held.digest == content_digest(body, text_digest(body["text"])):
        return "unchanged", bool(moved)
    forgotten = not held and _forgotten_by_somebody(writing, before or known)
    if forgotten and forgotten.text_digest == text_digest(body["text"]):
        return "unchanged", False
    append_version(writing, item, known, body, at)
    return "revised" if held else "added", bool(moved)


def _end(writing: Writing, request: Ingest, source: str) -> bool:
    if live := notes.current_with_source(writing.db, writing.project(request), source):
        append_end(writing, request, live, "It is gone from its source.", gone=True)
    return live is not None


def _advance(writing: Writing, request: Ingest) -> None:
    """Only what differs is recorded, so a run that found nothing new leaves the log as it was."""
    db, project = writing.db, writing.project(request)
    feed, held = tables.find_feed(db, project, request)
    options = None if request.get("remove") else request.get("options", held or {})
    given = request.get("cursors", {})
    cursors = {key: value for key, value in given.items() if tables.cursor_of(db, feed, key) != value}
    dropped = [key for key in request.get("dropCursors", ()) if key not in given and tables.cursor_of(db, feed, key)]
    if options != held or (options is not None and (cursors or dropped)):
        named = {"project": project, "source": request["source"], "place": request["place"]}
        state = {"options": options, "cursors": cursors, "dropped": dropped}
        writing.append("ingested", {"feed": feed}, {**named, **state, "sessions": writing.sessions(request)})
    if options is not None and "outcome" in request:
        tables.record_run(db, feed, request["outcome"], writing.now)


def _tell_others(writing: Writing, request: Ingest) -> None:
    """Another clone may still have a file that this one lost. Without its cursor for it, it will send it again."""
    db, project = writing.db, writing.project(request)
    moved = (item["movedFrom"] for item in request.get("notes", ()) if "movedFrom" in item)
    if gone := [*request.get("ended", ()), *moved]:
        for feed, keys in tables.others_holding(db, tables.find_feed(db, project, request)[0], project, gone).items():
            state = {"cursors": {}, "dropped": keys, "sessions": writing.sessions(request)}
            writing.append("ingested", {"feed": feed}, tables.described(db, feed) | state)


def ingest(writing: Writing, request: Ingest) -> Ingested:
    counts: Ingested = {"kind": "ingested", "added": 0, "revised": 0, "moved": 0, "unchanged": 0, "ended": 0}
    for index, item in enumerate(request.get("notes", ())):
        check_trust(writing, item["note"], f"notes[{index}].note")
    request, held_back = _without_purged(writing, request)
    if held_back:
        counts["heldBack"] = held_back
    for item in request.get("notes", ()):
        effect, displaced = _mirror(writing, item)
        counts[effect] += 1
        counts["ended"] += displaced
    counts["ended"] += sum(_end(writing, request, source) for source in request.get("ended", ()))
    _advance(writing, request)
    _tell_others(writing, request)
    return counts
