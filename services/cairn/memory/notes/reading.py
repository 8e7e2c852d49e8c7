"""Answer `read` for a note, and `recent`."""

import re
from contextlib import closing

import orjson

from cairn.contract import limits
from cairn.contract.errors import Rejected, invalid
from cairn.contract.names import ALL_PROJECTS
from cairn.contract.requests import ReadOne, Recent
from cairn.contract.responses import Citation, Content, Listed, NoteWithText
from cairn.contract.scope import project_of
from cairn.contract.times import FOREVER, format_time
from cairn.memory.freshness import Judge, freshness_of
from cairn.memory.notes import filters, tables
from cairn.memory.notes.tables import Version
from cairn.memory.paging import Moment, Page, page_bytes, resync
from cairn.memory.search import passages
from cairn.memory.voids import is_void
from cairn.store.database import Database, row

_CURSOR = re.compile(r"([0-9]{1,18})\.([0-9]{1,9})\.([0-9a-f]{8})")
_PAGE_CHARS_MIN = 200
# Room for a cursor.
_CURSOR_BYTES = 64


def _with_text(judge: Judge, version: Version, text: str) -> tuple[NoteWithText, list[Citation]]:
    reasons, citations = judge.note(version)
    return {**version.fields, "text": text, "freshness": freshness_of(reasons), "reasons": reasons}, citations


def _place(db: Database, request: ReadOne, last: Version, moment: Moment) -> tuple[Version, int]:
    """The version to read, and where in its text. A cursor stays in its version, whatever is written meanwhile."""
    number, offset, mark = request.get("version"), 0, ""
    if "cursor" in request:
        match = _CURSOR.fullmatch(request["cursor"])
        if not match or number not in (None, int(match[1])):
            raise invalid("cursor", "is not a nextCursor that this server gave for this request")
        number, offset, mark = int(match[1]), int(match[2]), match[3]
    if number is None:
        return tables.visible(db, last.note, *moment) or tables.standing(db, last.note, moment.known) or last, 0
    version = tables.numbered(db, last.note, number)
    if mark and not (version and version.digest.hex().startswith(mark)):
        raise resync("cursor")
    if version is None:
        message = f"version: {request['id']} has versions 1 to {last.fields['version']}."
        raise Rejected("unknown-note", message, noteId=request["id"])
    return version, offset


def _standing(db: Database, version: Version, moment: Moment) -> Content:
    content: Content = {"kind": "content", "id": version.fields["id"], "status": "superseded", "toCheck": []}
    visible, current = tables.visible(db, version.note, *moment), tables.current(db, version.note)
    if is_void(db, version.position, moment.known):
        content["status"] = "undone"
    elif version in (visible, current):
        content["status"] = "live" if version == visible else "scheduled"
    elif not (visible or current):
        content["status"] = "forgotten"
        content["reason"] = tables.last_forgetting(db, version.note, moment.known).body["reason"]
    return content


def _fitting(text: str, room: int) -> str:
    """The longest start of the text that fits as JSON, but never next to nothing."""
    text = text[: max(room, _PAGE_CHARS_MIN)]
    while len(text) > _PAGE_CHARS_MIN and (size := len(orjson.dumps(text))) > room:
        text = text[: max(len(text) * room // size, _PAGE_CHARS_MIN)]
    return text


def read_note(db: Database, request: ReadOne, judge: Judge) -> Content:
    last = tables.existing_note(db, request["id"], "id")
    version, offset = _place(db, request, last, judge.moment)
    content = _standing(db, version, judge.moment)
    note, content["toCheck"] = _with_text(judge, version, "")
    content["note"], content["versions"] = note, last.fields["version"]
    rest = tables.text_of(db, version)[offset:]
    note["text"] = _fitting(rest, page_bytes(request) - len(orjson.dumps(content)) - _CURSOR_BYTES)
    if len(note["text"]) < len(rest):
        content["nextCursor"] = f"{note['version']}.{offset + len(note['text'])}.{version.digest.hex()[:8]}"
    return content


def recent(db: Database, request: Recent, now: int) -> Listed:
    page = Page(request, db, now, limits.RECENT_DEFAULT)
    valid, known = page.moment
    asked = filters.conditions({"project": project_of(request) or ALL_PROJECTS, **request.get("filter", {})})
    after = row(db, "SELECT at FROM versions WHERE position = ?", (page.after,)) or (FOREVER,)
    sql = f"""SELECT position FROM versions v INDEXED BY versions_by_time
              WHERE (at, position) < (:at, :after) AND {tables.VISIBLE} AND {asked.for_notes}
              ORDER BY at DESC, position DESC"""
    bindings = {**asked.bindings, "valid": valid, "known": known, "at": after[0], "after": page.after}
    listed: Listed = {
        "kind": "listed",
        "notes": [],
        "validAt": format_time(valid),
        "knownAt": format_time(known),
        "toCheck": [],
    }
    judge, last = Judge.of(db, page.moment, request), page.after
    with closing(db.execute(sql, bindings)) as found:
        for (position,) in found:
            version = tables.version_at(db, position)
            note, citations = _with_text(judge, version, passages.shown(db, version, version.first_passage).text)
            if not page.admits(note, citations):
                listed["nextCursor"] = page.cursor(last)
                break
            listed["notes"].append(note)
            listed["toCheck"] += citations
            last = position
    return listed


def count_current(db: Database, project: str | None) -> int:
    sql = f"SELECT count(*) FROM note_spans WHERE known_to = {FOREVER} AND valid_to = {FOREVER}"
    if project is None:
        return int(row(db, sql)[0])
    return int(row(db, f"{sql} AND (SELECT project FROM versions WHERE position = version) IN (?, '')", (project,))[0])
