"""Answer `inbox`."""

import orjson

from cairn.contract.checking import Citation
from cairn.contract.errors import invalid
from cairn.contract.limits import INBOX_ITEMS_DEFAULT, INBOX_ITEMS_MAX
from cairn.contract.names import (
    fact_id,
    item_number,
    lesson_id,
    lesson_number,
    proposal_id,
    proposal_number,
)
from cairn.contract.review import Passage
from cairn.contract.stored import Belief
from cairn.contract.surveys.inbox import Inbox, InboxItem, InboxList, InboxType
from cairn.memory.facts.spans import AT_MOMENT, Span
from cairn.memory.facts.tables import get_fact
from cairn.memory.freshness import Judge
from cairn.memory.graph import proposals
from cairn.memory.graph.view import View
from cairn.memory.notes.tables import version_at
from cairn.memory.paging import Page
from cairn.memory.search import passages
from cairn.memory.surveys.census import Census
from cairn.memory.surveys.waiting import PASSAGES, Waiting
from cairn.memory.tiers.tables import graded
from cairn.store.database import Database, row
from cairn.store.log import event_at

_EXCERPT_CHARS = 600


class _Describing:
    def __init__(self, db: Database, judge: Judge, waiting: Waiting) -> None:
        self._db, self._judge, self._waiting, self._moment = db, judge, waiting, judge.moment._asdict()
        # Of the item that was described last.
        self.citations: list[Citation] = []

    def _belief(self, number: int) -> Belief:
        sql = f"SELECT fact, valid_from, valid_to FROM spans WHERE fact = :fact AND {AT_MOMENT}"
        belief, citations = self._judge.belief(Span(*row(self._db, sql, {"fact": number, **self._moment})))
        self.citations += citations
        return belief

    def _stale(self, number: int) -> InboxItem:
        sql = f"SELECT count(*) - 1 FROM spans INDEXED BY spans_by_slot WHERE slot = :slot AND {AT_MOMENT}"
        [others] = row(self._db, sql, {"slot": get_fact(self._db, number).slot, **self._moment})
        return {"id": fact_id(number), "beliefs": [self._belief(number)], "otherValues": others}

    def _relation(self, number: int) -> InboxItem:
        said = orjson.loads(row(self._db, "SELECT document FROM proposals WHERE id = ?", (number,))[0])
        sql = f"""SELECT v.position, s.text, max(s.position) FROM {PASSAGES.format(proposal=":id")}
                  GROUP BY s.note ORDER BY 3 DESC LIMIT {proposals.PASSAGES_SHOWN}"""
        found = self._waiting.rows(sql, id=number)
        cited: list[Passage] = [proposals.passage(version_at(self._db, version), text) for version, text, _ in found]
        proposal = proposals.described(
            View(self._db, self._judge.moment), proposals.Stored(number, "open", said), cited
        )
        return {"id": proposal_id(number), "proposal": proposal}

    def _rule(self, number: int) -> InboxItem:
        cites, lesson = map(orjson.loads, row(self._db, "SELECT cites, document FROM lessons WHERE id = ?", (number,)))
        notes = [version_at(self._db, position).fields for position in cites]
        return {
            "id": lesson_id(number),
            "rule": {
                "text": lesson["solution"],
                "seen": lesson["problem"],
                "sources": [{"id": note["id"], "source": note["source"], "title": note["title"]} for note in notes],
                "project": notes[0]["project"],
                "outsider": any(note.get("outsider") for note in notes),
            },
        }

    def _unreviewed(self, position: int, number: int) -> InboxItem:
        db, body = self._db, event_at(self._db, position).body
        writer: InboxItem = {"id": "", "agent": body.get("agent"), "session": next(iter(body["sessions"]), None)}
        if number > 0:
            return {**writer, "id": fact_id(number), "beliefs": [self._belief(number)]}
        version = version_at(db, position)
        text = passages.shown(db, version, version.first_passage).text
        excerpt = text if len(text) <= _EXCERPT_CHARS else f"{text[:_EXCERPT_CHARS]}…"
        note = graded(db, version, self._judge.moment.known)
        return {**writer, "id": note["id"], "note": note, "excerpt": excerpt}

    def item(self, kind: InboxType, place: int, number: int) -> InboxItem:
        self.citations = []
        if kind == "disputes":
            return {"id": fact_id(number), "beliefs": list(map(self._belief, self._waiting.rivals(number)))}
        if kind == "unreviewed":
            return self._unreviewed(place, number)
        return {"stale": self._stale, "relations": self._relation, "rules": self._rule}[kind](number)


def _number(kind: InboxType, name: str) -> int | None:
    if kind in ("relations", "rules"):
        return proposal_number(name) if kind == "relations" else lesson_number(name)
    return item_number(name)


def inbox(db: Database, request: Inbox, now: int) -> InboxList:
    if "ids" in request and "type" not in request:
        raise invalid("ids", "goes only with type")
    page = Page(request, db, now, INBOX_ITEMS_DEFAULT, INBOX_ITEMS_MAX)
    census = Census.of(db, page.moment, request)
    waiting = Waiting(db, census, page.moment, is_now=not ("validAt" in request or "knownAt" in request))
    listed: InboxList = {"kind": "inbox", "counts": waiting.counts(), "items": [], "toCheck": []}
    if not (kind := request.get("type")):
        return listed
    only = [_number(kind, name) for name in request["ids"]] if "ids" in request else None
    describing = _Describing(db, Judge.of(db, page.moment, request), waiting)
    for place, number in waiting.items(kind, page.after, only, page.limit + 1):
        if not page.admits(item := describing.item(kind, place, number), describing.citations):
            listed["nextCursor"] = page.cursor(place + 1)
            break
        listed["items"].append(item)
        listed["toCheck"] += describing.citations
    return listed
