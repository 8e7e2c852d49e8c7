"""Decide `ingest`: notes from a source, and its cursors, in one commit."""

from cairn.contract.requests import Ingest
from cairn.contract.sources import Ingested
from cairn.memory.notes import deciding
from cairn.memory.sources import tables
from cairn.memory.writing import Writing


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


def ingest(writing: Writing, request: Ingest) -> Ingested:
    counts: Ingested = {"kind": "ingested", "added": 0, "revised": 0, "moved": 0, "unchanged": 0, "ended": 0}
    for index, item in enumerate(request.get("notes", ())):
        deciding.check_trust(writing, item["note"], f"notes[{index}].note")
    for item in request.get("notes", ()):
        effect, displaced = deciding.mirror(writing, item)
        counts[effect] += 1
        counts["ended"] += displaced
    counts["ended"] += sum(deciding.end_source(writing, request, source) for source in request.get("ended", ()))
    _advance(writing, request)
    return counts
