"""Answer `read` for a note, `recent` and `purges`."""

import re
from collections.abc import Mapping
from contextlib import closing
from typing import Any, cast

import orjson

from cairn.contract import limits
from cairn.contract.checking import Citation
from cairn.contract.errors import Rejected, invalid
from cairn.contract.names import ALL_PROJECTS, note_id
from cairn.contract.requests import Purges, ReadOne, Recent
from cairn.contract.responses import Content, Listed, NoteWithText, PurgeList, PurgeRequest
from cairn.contract.scope import project_of
from cairn.contract.times import FOREVER, format_time
from cairn.memory.freshness import Judge, freshness_of
from cairn.memory.notes import filters, markup, tables, then
from cairn.memory.notes.tables import Version
from cairn.memory.paging import Moment, Page, page_bytes, resync
from cairn.memory.search import passages
from cairn.memory.tiers.tables import graded, marked_wrong
from cairn.memory.voids import is_void, void_sql
from cairn.store.activity import Uses, uses_beside
from cairn.store.database import Database, column, row
from cairn.store.log import event_at, events_at

_CURSOR = re.compile(r"([0-9]{1,18})\.([0-9]{1,9})\.([0-9a-f]{8})(?:\.([0-9]{1,9}))?")
_PAGE_CHARS_MIN = 200
# Room for a cursor.
_CURSOR_BYTES = 64


def times_of(request: Mapping[str, Any]) -> dict[str, str]:
    return {name: request[name] for name in ("validAt", "knownAt") if name in request}


def _with_text(
    db: Database, judge: Judge, uses: Uses, version: Version, text: str
) -> tuple[NoteWithText, list[Citation]]:
    reasons, citations = judge.note(version)
    judged = {"text": text, "freshness": freshness_of(reasons), "reasons": reasons}
    note = cast(NoteWithText, {**graded(db, version, judge.moment.known), **judged})
    if marked := marked_wrong(db, version.note, version.position, judge.moment.known):
        note["markedWrong"] = marked
    if used := uses.of(note["id"]):
        note["use"] = {"sessions": used.sessions, "lastAt": format_time(used.last_at) if used.last_at else None}
    return note, citations


def _place(db: Database, request: ReadOne, last: Version, moment: Moment) -> tuple[Version, int, int | None]:
    """The version to read, where in its text, and where the block began that goes on there.

    A cursor stays in its version, whatever is written meanwhile.
    """
    number, offset, mark, inside = request.get("version"), 0, "", None
    if "cursor" in request:
        match = _CURSOR.fullmatch(request["cursor"])
        if not match or number not in (None, int(match[1])):
            raise invalid("cursor", "is not a nextCursor that this server gave for this request")
        number, offset, mark = int(match[1]), int(match[2]), match[3]
        inside = int(match[4]) if match[4] else None
    if number is None:
        found = tables.visible(db, last.note, *moment)
        if not found and times_of(request):
            found = then.next_to_begin(db, last.note, moment)
        return found or tables.standing(db, last.note, moment.known) or last, 0, None
    version = tables.numbered(db, last.note, number)
    if mark and not (version and version.digest.hex().startswith(mark)):
        raise resync("cursor")
    if version is None or version.position > last.position:
        message = f"version: {request['id']} has versions 1 to {last.fields['version']}."
        raise Rejected("unknown-note", message, noteId=request["id"])
    return version, offset, inside


def _standing(db: Database, version: Version, moment: Moment) -> Content:
    content: Content = {"kind": "content", "id": version.fields["id"], "status": "superseded", "toCheck": []}
    visible, current = tables.visible(db, version.note, *moment), tables.current(db, version.note, moment.valid)
    if is_void(db, version.position, moment.known):
        content["status"] = "undone"
    elif version in (visible, current):
        content["status"] = "live" if version == visible else "scheduled"
    elif not (visible or current):
        content["status"] = "forgotten"
        content["reason"] = tables.last_forgetting(db, version.note, moment.known).body["reason"]
    if (extent := tables.extent(db, version.note)) and extent[1] < FOREVER:
        content["endsAt"] = format_time(extent[1])
    return content


def _fitting(text: str, room: int) -> str:
    """The longest start of the text that fits as JSON, but never next to nothing."""
    text = text[: max(room, _PAGE_CHARS_MIN)]
    while len(text) > _PAGE_CHARS_MIN and (size := len(orjson.dumps(text))) > room:
        text = text[: max(len(text) * room // size, _PAGE_CHARS_MIN)]
    return text


def _render(text: str, start: int, inside: int | None, room: int) -> markup.Rendered:
    """The longest page that fits twice over, as text and as a tree."""
    chars = min(markup.PAGE_CHARS_MAX, room)
    while True:
        page = markup.render(text, start, inside, max(chars, _PAGE_CHARS_MIN))
        if chars <= _PAGE_CHARS_MIN or len(orjson.dumps([text[start : page.stop], page.tree])) <= room:
            return page
        chars //= 2


def read_note(db: Database, request: ReadOne, judge: Judge) -> Content:
    last = tables.existing_note(db, request["id"], "id")
    if times_of(request):
        last = then.last_known(db, last, judge.moment)
    version, offset, inside = _place(db, request, last, judge.moment)
    content = (then.standing if times_of(request) else _standing)(db, version, judge.moment)
    with uses_beside(db) as uses:
        note, content["toCheck"] = _with_text(db, judge, uses, version, "")
    content["note"], content["versions"] = note, last.fields["version"]
    body = event_at(db, version.position).body
    if "reason" in body:
        content["revisionReason"] = body["reason"]
    rest, room = body["text"][offset:], page_bytes(request) - len(orjson.dumps(content)) - _CURSOR_BYTES
    within = ""
    if request.get("render"):
        page = _render(body["text"], offset, inside, room - _CURSOR_BYTES)
        note["text"], content["rendered"] = body["text"][offset : page.stop], page.tree
        within = "" if page.inside is None else f".{page.inside}"
    else:
        note["text"] = _fitting(rest, room)
    if len(note["text"]) < len(rest):
        content["nextCursor"] = f"{note['version']}.{offset + len(note['text'])}.{version.digest.hex()[:8]}{within}"
    return content


def recent(db: Database, request: Recent, now: int) -> Listed:
    page = Page(request, db, now, limits.RECENT_DEFAULT)
    valid, known = page.moment
    asked = filters.conditions({"project": project_of(request) or ALL_PROJECTS, **request.get("filter", {})})
    after = row(db, "SELECT at FROM versions WHERE position = ?", (page.after,)) or (FOREVER,)
    index = "versions_by_note" if "ids" in asked.bindings else "versions_by_time"
    sql = f"""SELECT position FROM versions v INDEXED BY {index}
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
    with closing(db.execute(sql, bindings)) as found, uses_beside(db) as uses:
        for (position,) in found:
            version = tables.version_at(db, position)
            text = passages.shown(db, version, version.first_passage).text
            note, citations = _with_text(db, judge, uses, version, text)
            if not page.admits(note, citations):
                listed["nextCursor"] = page.cursor(last)
                break
            listed["notes"].append(note)
            listed["toCheck"] += citations
            last = position
    return listed


def purges(db: Database, request: Purges, now: int) -> PurgeList:
    page = Page(request, db, now)
    sql = f"""SELECT position FROM purge_requests p WHERE position > :after AND at <= :known
              AND (:project IS NULL OR project IN (:project, '')) AND NOT {void_sql("p.position")}
              ORDER BY position LIMIT :limit + 1"""
    bindings = {"after": page.after, "known": page.moment.known, "project": project_of(request), "limit": page.limit}
    listed: PurgeList = {"kind": "purges", "requests": []}
    last = page.after
    for event in events_at(db, column(db, sql, bindings)):
        asked: PurgeRequest = {
            "noteId": note_id(event.refs["note"]),
            "requestedAt": format_time(event.at),
            "reason": event.body["reason"],
            "actor": event.actor,
            "session": next(iter(event.body["sessions"]), None),
            "project": event.body["project"],
        }
        if not page.admits(asked):
            listed["nextCursor"] = page.cursor(last)
            break
        listed["requests"].append(asked)
        last = event.position
    return listed


def count_current(db: Database, project: str | None) -> int:
    sql = f"SELECT count(*) FROM note_spans s WHERE {tables.LAST_SPAN}"
    if project is None:
        return int(row(db, sql)[0])
    return int(row(db, f"{sql} AND (SELECT project FROM versions WHERE position = version) IN (?, '')", (project,))[0])
