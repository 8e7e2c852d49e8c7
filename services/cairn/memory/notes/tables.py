"""The tables that notes are projected into, and the look-ups that decisions and queries share."""

from typing import NamedTuple

import orjson

from cairn.contract.errors import Rejected
from cairn.contract.names import note_number
from cairn.contract.stored import Note
from cairn.contract.times import FOREVER
from cairn.memory.erasure.tables import refuse_purged
from cairn.memory.voids import void_sql
from cairn.store.database import Database, column, row
from cairn.store.log import Event, event_at

SCHEMA = """
-- `position` is that of the event, whose body holds the text. An empty project is a shared note.
-- `tier` is the one that it was given. `gist` is equal for duplicates.
CREATE TABLE versions (
    position INTEGER PRIMARY KEY, note INTEGER NOT NULL, number INTEGER NOT NULL, recorded_at INTEGER NOT NULL,
    at INTEGER NOT NULL, project TEXT NOT NULL, source TEXT, thread TEXT, author TEXT, digest BLOB NOT NULL,
    text_digest BLOB NOT NULL, first_passage INTEGER NOT NULL, weight REAL NOT NULL, tier INTEGER NOT NULL,
    gist INTEGER, document TEXT NOT NULL
) STRICT;
CREATE INDEX versions_by_note ON versions (note);
CREATE INDEX versions_by_source ON versions (source, project) WHERE source IS NOT NULL;
CREATE INDEX versions_by_digest ON versions (digest) WHERE source IS NULL;
CREATE INDEX versions_by_thread ON versions (thread, project, at, note) WHERE thread IS NOT NULL;
CREATE INDEX versions_by_gist ON versions (gist) WHERE gist IS NOT NULL;
CREATE INDEX versions_by_project ON versions (project);
CREATE INDEX versions_by_time ON versions (at);
-- For the brief, which a hook waits for.
CREATE INDEX pinned_versions ON versions (project) WHERE instr(document, '"pinned"');
CREATE INDEX digests_by_time ON versions (project, at) WHERE instr(document, '"type":"digest"');

CREATE TABLE forgettings (
    note INTEGER NOT NULL, position INTEGER NOT NULL, at INTEGER NOT NULL, ends_at INTEGER NOT NULL,
    PRIMARY KEY (note, position)
) STRICT, WITHOUT ROWID;
CREATE TABLE purge_requests (position INTEGER PRIMARY KEY, at INTEGER NOT NULL, project TEXT NOT NULL) STRICT;

-- Where each version is visible. It begins at its own `at`.
CREATE TABLE note_spans (
    version INTEGER NOT NULL, known_to INTEGER NOT NULL, known_from INTEGER NOT NULL, valid_to INTEGER NOT NULL,
    note INTEGER NOT NULL, PRIMARY KEY (version, known_to)
) STRICT, WITHOUT ROWID;
CREATE INDEX note_spans_by_note ON note_spans (note, known_to, valid_to);
"""

# For a row `v` of `versions`, at :valid as known at :known.
VISIBLE = """v.at <= :valid AND EXISTS (
    SELECT 1 FROM note_spans WHERE version = v.position AND known_to > :known AND known_from <= :known
    AND valid_to > :valid)"""
# For a row `s` of `note_spans`: it is its note's last, and had not ended at the last write. It may have yet to begin.
LAST_SPAN = f"""s.known_to = {FOREVER} AND (s.valid_to = {FOREVER}
    OR s.valid_to > (SELECT at FROM events ORDER BY position DESC LIMIT 1)
    AND s.valid_to = (SELECT max(valid_to) FROM note_spans WHERE note = s.note AND known_to = {FOREVER}))"""
# For a row `v` of `versions`: nothing has replaced or ended it.
CURRENT = f"EXISTS (SELECT 1 FROM note_spans s WHERE s.version = v.position AND {LAST_SPAN})"


class Version(NamedTuple):
    position: int
    note: int
    recorded_at: int
    at: int
    digest: bytes
    text_digest: bytes
    first_passage: int
    fields: Note


def _version(db: Database, where: str, **bindings: object) -> Version | None:
    sql = f"""SELECT position, note, recorded_at, at, digest, text_digest, first_passage, document
              FROM versions v WHERE {where} ORDER BY position DESC LIMIT 1"""
    found = row(db, sql, bindings)
    return Version._make((*found[:-1], orjson.loads(found[-1]))) if found else None


def version_at(db: Database, position: int) -> Version:
    """For a position that the store itself gave."""
    found = _version(db, "position = :position", position=position)
    assert found is not None, f"version {position} is missing from the projection"
    return found


def numbered(db: Database, note: int, number: int) -> Version | None:
    return _version(db, "note = :note AND number = :number", note=note, number=number)


def existing_note(db: Database, name: str, field: str) -> Version:
    """The last version that was written, whatever became of it."""
    if found := _version(db, "note = :note", note=note_number(name)):
        refuse_purged(db, -found.note, name, field)
        return found
    raise Rejected("unknown-note", f"{field}: there is no note {name!r}. Search to find its id.", noteId=name)


def standing(db: Database, note: int, known: int) -> Version | None:
    """The last version that is not undone."""
    where = f"note = :note AND recorded_at <= :known AND NOT {void_sql('v.position')}"
    return _version(db, where, note=note, known=known)


def visible(db: Database, note: int, valid: int, known: int) -> Version | None:
    return _version(db, f"note = :note AND {VISIBLE}", note=note, valid=valid, known=known)


def current(db: Database, note: int, now: int = 0) -> Version | None:
    """Without `now`, an end that was set for the future takes effect with the first write after it."""
    last = f"SELECT version FROM note_spans s WHERE note = :note AND valid_to > :now AND {LAST_SPAN}"
    return _version(db, f"position = ({last})", note=note, now=now)


def extent(db: Database, note: int) -> tuple[int, int] | None:
    """From when until when it is visible, as known now."""
    sql = f"""SELECT min(at), max(valid_to) FROM note_spans s CROSS JOIN versions ON position = version
              WHERE s.note = ? AND known_to = {FOREVER}"""
    start, stop = row(db, sql, (note,))
    return None if start is None else (start, stop)


def with_source(db: Database, project: str | None, source: str, known: int) -> int | None:
    """The note that has this source, even if it was forgotten or undone; not one that was moved to another."""
    sql = "SELECT note FROM versions WHERE source = ? AND project = ? GROUP BY note ORDER BY max(position) DESC"
    undone = forgotten = None
    for note in column(db, sql, (source, project or "")):
        if (latest := standing(db, note, known)) is None:
            undone = undone or note
        elif latest.fields["source"] == source:
            if current(db, note, known):
                return int(note)
            forgotten = forgotten or note
    return forgotten or undone


def current_with_source(db: Database, project: str | None, source: str) -> Version | None:
    return _version(db, f"source = :source AND project = :project AND {CURRENT}", source=source, project=project or "")


def last_forgetting(db: Database, note: int, known: int) -> Event:
    """For a note that is forgotten."""
    sql = f"SELECT max(position) FROM forgettings f WHERE note = :note AND NOT {void_sql('f.position')}"
    return event_at(db, row(db, sql, {"note": note, "known": known})[0])


def was_forgotten(db: Database, note: int, valid: int, known: int) -> bool:
    """Whether a forget had begun by then. A later version may have brought the note back."""
    sql = f"""SELECT 1 FROM forgettings f
              WHERE note = :note AND ends_at <= :valid AND at <= :known AND NOT {void_sql("f.position")} LIMIT 1"""
    return row(db, sql, {"note": note, "valid": valid, "known": known}) is not None


def text_of(db: Database, version: Version) -> str:
    return str(event_at(db, version.position).body["text"])
