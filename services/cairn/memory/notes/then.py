"""How a note stood at a moment that a `read` names, with nothing of what was recorded later."""

from cairn.contract.errors import Rejected
from cairn.contract.responses import Content
from cairn.contract.times import FOREVER, format_time
from cairn.memory.notes import tables
from cairn.memory.notes.tables import Version
from cairn.memory.paging import Moment
from cairn.memory.voids import is_void, void_sql
from cairn.store.database import Database, row, rows
from cairn.store.log import event_at


def _spans(db: Database, note: int, known: int) -> list[tuple[int, int, int]]:
    """Start, stop and version, the earliest first."""
    sql = """SELECT at, valid_to, version FROM note_spans s CROSS JOIN versions ON position = version
             WHERE s.note = ?1 AND known_to > ?2 AND known_from <= ?2 AND at < valid_to ORDER BY at"""
    return rows(db, sql, (note, known))


def last_known(db: Database, last: Version, moment: Moment) -> Version:
    sql = "SELECT max(position) FROM versions WHERE note = ? AND recorded_at <= ?"
    if position := row(db, sql, (last.note, moment.known))[0]:
        return tables.version_at(db, position)
    name = last.fields["id"]
    raise Rejected("unknown-note", f"id: {name} did not exist yet at that knownAt.", noteId=name)


def next_to_begin(db: Database, note: int, moment: Moment) -> Version | None:
    later = (version for start, _, version in _spans(db, note, moment.known) if start > moment.valid)
    return tables.version_at(db, position) if (position := next(later, None)) else None


def standing(db: Database, version: Version, moment: Moment) -> Content:
    content: Content = {"kind": "content", "id": version.fields["id"], "status": "superseded", "toCheck": []}
    spans = _spans(db, version.note, moment.known)
    unended = {position: start for start, stop, position in spans if stop > moment.valid}
    if is_void(db, version.position, moment.known):
        content["status"] = "undone"
    elif version.position in unended:
        content["status"] = "live" if unended[version.position] <= moment.valid else "scheduled"
    elif not unended:
        sql = f"""SELECT max(position) FROM forgettings f
                  WHERE note = :note AND at <= :known AND NOT {void_sql("f.position")}"""
        if position := row(db, sql, {"note": version.note, "known": moment.known})[0]:
            content["status"], content["reason"] = "forgotten", event_at(db, position).body["reason"]
    if spans and (end := max(stop for _, stop, _ in spans)) < FOREVER:
        content["endsAt"] = format_time(end)
    return content
