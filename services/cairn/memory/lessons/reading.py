"""Answer `lessons`."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any, Literal

import orjson

from cairn.contract import limits
from cairn.contract.lessons import Lesson, LessonList, LessonText
from cairn.contract.names import lesson_id, note_number
from cairn.contract.requests import Lessons
from cairn.contract.scope import project_of
from cairn.memory.freshness import Judge, freshness_of
from cairn.memory.lessons import matching
from cairn.memory.lessons.judging import judgements
from cairn.memory.lessons.tables import STANDS, anchors_citing
from cairn.memory.notes.reading import times_of
from cairn.memory.notes.tables import VISIBLE, existing_note, version_at
from cairn.memory.paging import Moment, Page
from cairn.memory.text.errors import is_output, main_errors
from cairn.memory.text.signatures import plain, says_nothing
from cairn.store.database import Database, as_array, column, row, rows

Match = Literal["signature", "search"]

_OF_TYPE = "(:type IS NULL OR l.type = :type)"
# It narrows by an index, but may be out of date: `_CITING` decides.
_OF_NOTE = "anchor IN (SELECT anchor FROM citations WHERE note = :note)"
_CITING = """(:note IS NULL OR EXISTS (
    SELECT 1 FROM json_each(l.cites) CROSS JOIN versions v ON v.position = value WHERE v.note = :note))"""
_STOOD = f"""l.document IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM json_each(l.cites) CROSS JOIN versions v ON v.position = value WHERE NOT ({VISIBLE}))"""
_ANY = 2**62
# A lesson that search found ranks like one that holds this share of the words.
_RELATED = 0.7


def _lesson(db: Database, judge: Judge, number: int) -> Lesson:
    cites, document = row(db, "SELECT cites, document FROM lessons WHERE id = ?", (number,))
    versions = [version_at(db, position) for position in orjson.loads(cites)]
    notes, first = [version.fields for version in versions], versions[0].fields
    text: LessonText = orjson.loads(document)
    lesson: Lesson = {
        "id": lesson_id(number),
        **text,  # type: ignore[typeddict-item]
        "source": first["source"] or first["id"],
        "sources": [{"id": note["id"], "source": note["source"], "title": note["title"]} for note in notes],
        "at": max(note["at"] for note in notes),
        "project": first["project"],
        "freshness": freshness_of([reason for version in versions for reason in judge.note(version)[0]]),
        "outsider": any(note.get("outsider") for note in notes),
    }
    if lesson["type"] == "rule":
        lesson["status"] = judged[-1] if (judged := judgements(db, number, judge.moment.known)) else "proposed"
    elif status := first.get("status"):
        lesson["status"] = status
    return lesson


def _stands(request: Lessons) -> str:
    return _STOOD if times_of(request) else STANDS


def _asked(db: Database, request: Lessons, moment: Moment) -> dict[str, Any]:
    note = existing_note(db, request["noteId"], "noteId").note if "noteId" in request else None
    return {"type": request.get("type"), "note": note, **moment._asdict()}


def _latest(db: Database, request: Lessons, page: Page, judge: Judge) -> Iterator[tuple[int, Lesson]]:
    """Those of one note are listed whatever their project."""
    among = _OF_NOTE if "noteId" in request else "(:project IS NULL OR project IN (:project, ''))"
    sql = f"""SELECT id FROM lessons l WHERE id < :after AND {among} AND {_OF_TYPE} AND {_CITING}
              AND {_stands(request)} ORDER BY id DESC"""
    bindings = {**_asked(db, request, page.moment), "after": page.after or _ANY, "project": project_of(request)}
    with closing(db.execute(sql, bindings)) as found:
        for (number,) in found:
            yield number, _lesson(db, judge, number)


def _scores(db: Database, query: str, related: list[str]) -> dict[int, tuple[Match, float]]:
    errors, is_error = main_errors(query), is_output(query)
    scores: dict[int, tuple[Match, float]] = {}
    if says_nothing(plain(query)):
        return scores
    if related:
        sql = "SELECT id FROM lessons WHERE anchor IN (SELECT value FROM json_each(?))"
        anchors = anchors_citing(db, list(filter(None, map(note_number, related))))
        anchored = column(db, sql, (as_array(anchors),))
        allowed = matching.required(db, query, is_error=False)
        scores = {number: ("search", _RELATED) for number in anchored if allowed is None or number in allowed}
    for text in [error.plain for error in errors] or [plain(query) if is_error else query]:
        for number, share in matching.by_words(db, text, is_error).items():
            scores[number] = ("search", max(share, scores.get(number, ("search", 0))[1]))
    for number in set().union(*(matching.rivals(db, error) for error in errors)):
        scores.pop(number, None)
    return scores | {number: ("signature", 1 + count) for number, count in matching.by_signature(db, errors).items()}


def _matches(db: Database, request: Lessons, judge: Judge, related: list[str]) -> Iterator[tuple[int, Lesson]]:
    """The best first; of equals, this project's, then the newest. One that repeats another is left out."""
    scores, own = _scores(db, request["query"], related), project_of(request)
    sql = f"""SELECT l.id, l.project, (SELECT at FROM versions WHERE position = l.cites ->> 0)
              FROM json_each(:ids) CROSS JOIN lessons l ON l.id = value
              WHERE {_OF_TYPE} AND {_CITING} AND {_stands(request)}"""
    found = rows(db, sql, {**_asked(db, request, judge.moment), "ids": as_array(scores)})
    found.sort(key=lambda each: (round(scores[each[0]][1], 1), each[1] == own, each[2], each[0]), reverse=True)
    said = set()
    for number, _, _ in found:
        lesson = _lesson(db, judge, number)
        if (gist := (lesson["problem"], lesson["solution"])) not in said:
            said.add(gist)
            yield len(said), {**lesson, "match": scores[number][0]}


def lessons(db: Database, request: Lessons, now: int, related: list[str]) -> LessonList:
    """`related` names the notes in which a search is sure to have found the query."""
    is_asked = "query" in request
    page = Page(request, db, now, limits.LESSONS_DEFAULT if is_asked else limits.RECENT_DEFAULT)
    judge = Judge.of(db, page.moment, request)
    found = _matches(db, request, judge, related) if is_asked else _latest(db, request, page, judge)
    listed: LessonList = {"kind": "lessons", "lessons": [], "notices": []}
    last = page.after
    for place, lesson in islice(found, page.after if is_asked else 0, None):
        if not page.admits(lesson):
            listed["nextCursor"] = page.cursor(last)
            break
        listed["lessons"].append(lesson)
        last = place
    return listed
