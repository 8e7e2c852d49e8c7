"""Answer `sessions`. The indexer's events are left out."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, cast

from cairn.contract.caller import INDEXER
from cairn.contract.limits import SESSIONS_DEFAULT, SESSIONS_MAX
from cairn.contract.scope import project_of
from cairn.contract.surveys.sessions import SessionEvent, SessionList, Sessions, SessionSummary
from cairn.contract.times import format_time
from cairn.memory import voids
from cairn.memory.changes import public_view
from cairn.memory.facts.tables import get_fact
from cairn.memory.notes.tables import Version, standing, version_at
from cairn.memory.paging import Page
from cairn.memory.search import passages
from cairn.memory.tiers.tables import graded
from cairn.store.database import Database, column, row, rows
from cairn.store.log import Event, event_at, position_at

_EXCERPT_CHARS = 200
# The latest sessions, whose agents are listed.
_SURVEYED_MAX = 1000

_EVENTS = f"""{voids.OF_SESSION} AND position <= :end AND actor != :indexer
              AND (:project IS NULL OR coalesce(body ->> 'project', :project) = :project)"""


class _Feed:
    def __init__(self, db: Database, request: Sessions, page: Page) -> None:
        self._db, self._known = db, page.moment.known
        # An event has one time, so the earlier of the two decides.
        end = position_at(db, min(page.moment))
        self._asked = {"end": end, "indexer": INDEXER.actor, "project": project_of(request), "known": self._known}

    def _bound(self, session: str, **more: Any) -> dict[str, Any]:
        return {**self._asked, "session": session, **more}

    def latest(self) -> Iterator[tuple[str, int, str | None]]:
        """Each session, with the position and the agent of its last event."""
        for session, position in voids.latest_sessions(self._db, cast(int, self._asked["end"])):
            actor, agent = row(self._db, "SELECT actor, body ->> 'agent' FROM events WHERE position = ?", (position,))
            if actor != INDEXER.actor:
                yield session, position, agent

    def _version(self, event: Event) -> Version | None:
        if "version" in event.refs:
            return version_at(self._db, event.position)
        return standing(self._db, event.refs["note"], event.at)

    def event(self, position: int) -> SessionEvent:
        db, event = self._db, event_at(self._db, position)
        shown = cast(SessionEvent, {**public_view(db, event), "undone": voids.is_void(db, position, self._known)})
        if "fact" in event.refs and "fact" not in shown:
            shown["fact"] = get_fact(db, event.refs["fact"]).fact
        if "note" in event.refs and (version := self._version(event)):
            shown["note"] = graded(db, version, event.at)
            shown["excerpt"] = passages.shown(db, version, version.first_passage).text[:_EXCERPT_CHARS]
        return shown

    def positions(self, session: str, before: int, limit: int) -> list[int]:
        sql = f"""{voids.STRETCHES} SELECT position FROM {_EVENTS} AND (NOT :before OR position < :before)
                  ORDER BY position DESC LIMIT :limit"""
        return column(self._db, sql, self._bound(session, before=before, limit=limit))

    def summary(self, session: str) -> SessionSummary | None:
        sql = f"""{voids.STRETCHES}
                  SELECT type, count(*), min(at), max(position), min({voids.void_sql("events.position")})
                  FROM {_EVENTS} GROUP BY type ORDER BY 2 DESC, 1"""
        if not (found := rows(self._db, sql, self._bound(session))):
            return None
        kinds, counts, firsts, lasts, undone = zip(*found, strict=True)
        latest = self.event(max(lasts))
        return {
            "id": session,
            "agent": latest.get("agent"),
            "actor": latest["actor"],
            "project": latest["project"],
            "firstAt": format_time(min(firsts)),
            "lastAt": latest["recordedAt"],
            "counts": dict(zip(kinds, counts, strict=True)),
            "undone": all(undone),
            "latest": latest,
        }


def _one(feed: _Feed, session: str, page: Page) -> SessionList:
    summary = feed.summary(session)
    listed: SessionList = {"kind": "sessions", "sessions": [summary] if summary else [], "agents": [], "events": []}
    for position in feed.positions(session, page.after, page.limit + 1):
        if not page.admits(event := feed.event(position)):
            listed["nextCursor"] = page.cursor(position + 1)
            break
        listed["events"].append(event)
    return listed


def sessions(db: Database, request: Sessions, now: int) -> SessionList:
    page = Page(request, db, now, SESSIONS_DEFAULT, SESSIONS_MAX)
    feed = _Feed(db, request, page)
    if "id" in request:
        return _one(feed, request["id"], page)
    older = feed.latest()
    surveyed = list(islice(older, _SURVEYED_MAX))
    agents = sorted({agent for _, _, agent in surveyed if agent})
    listed: SessionList = {"kind": "sessions", "sessions": [], "agents": agents}
    # By its place in the order, since one event can be the last of several sessions.
    for place, (session, _, agent) in islice(enumerate(chain(surveyed, older)), page.after, None):
        if request.get("agent", agent) != agent or not (summary := feed.summary(session)):
            continue
        if not page.admits(summary):
            listed["nextCursor"] = page.cursor(place)
            break
        listed["sessions"].append(summary)
    return listed
