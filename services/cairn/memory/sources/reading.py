"""Answer `sources` and `cursors`."""

from contextlib import closing

import orjson

from cairn.contract import limits
from cairn.contract.requests import Cursors, Sources
from cairn.contract.scope import project_of
from cairn.contract.sources import CursorList, KnownSource, SourceList
from cairn.contract.times import format_time
from cairn.memory.paging import Page
from cairn.memory.sources.tables import find_feed
from cairn.store.database import Database, rows


def sources(db: Database, request: Sources, now: int) -> SourceList:
    page = Page(request, db, now)
    sql = """SELECT id, project, source, place, options, succeeded_at, at, problem
             FROM feeds LEFT JOIN runs ON feed = id
             WHERE id > ?1 AND options IS NOT NULL AND (?2 IS NULL OR project IN (?2, '')) ORDER BY id LIMIT ?3"""
    listed: SourceList = {"kind": "sources", "sources": []}
    last = page.after
    for feed, project, source, place, options, *times, problem in rows(
        db, sql, (page.after, project_of(request), page.limit + 1)
    ):
        succeeded, ran = (at and format_time(at) for at in times)
        known: KnownSource = {
            "source": source,
            "place": place,
            "project": project or None,
            "options": orjson.loads(options),
            "lastSuccess": succeeded,
            "lastRun": ran,
            "problem": problem,
        }
        if not page.admits(known):
            listed["nextCursor"] = page.cursor(last)
            break
        listed["sources"].append(known)
        last = feed
    return listed


def cursors(db: Database, request: Cursors, now: int) -> CursorList:
    page = Page(request, db, now, limits.CURSORS_A_PAGE, limits.CURSORS_A_PAGE)
    feed, _ = find_feed(db, project_of(request), request)
    listed: CursorList = {"kind": "cursors", "cursors": {}}
    sql = "SELECT key, value FROM cursors WHERE feed = ? ORDER BY key LIMIT -1 OFFSET ?"
    with closing(db.execute(sql, (feed, page.after))) as found:
        for key, value in found:
            if not page.admits(key, value):
                listed["nextCursor"] = page.cursor(page.after + len(listed["cursors"]))
                break
            listed["cursors"][key] = value
    return listed
