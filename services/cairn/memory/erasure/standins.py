"""What takes the place of an erased body: the same shape without the text, so that it replays to the same ids."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, entity_id, fact_id, proposal_id
from cairn.memory.erasure.choosing import AMONG, Chosen, listed
from cairn.memory.erasure.tables import ERASED
from cairn.memory.erasure.withholding import Marks, is_learnt, without_summary
from cairn.memory.graph import findings
from cairn.memory.graph.tables import ALIAS, CLASS, folded, number_of
from cairn.memory.notes.projection import DEFAULTS
from cairn.store.database import Database, column, rows
from cairn.store.log import Event, events_at

Body = dict[str, Any]

_ATTRIBUTE = RESERVED_ATTRIBUTE_PREFIX + "purged"
_KEPT = ("project", "sessions", "agent")
_NO_LESSON: Body = {"title": None, "problem": ERASED, "cause": None, "solution": ERASED, "rejected": []}
_FACTS = """SELECT facts.id, slot, entity, attribute, document ->> '$.value.entity', document ->> '$.value.text'
            FROM facts CROSS JOIN slots ON slots.id = slot ORDER BY 1"""


def _named(what: str) -> str:
    return f"[purged {what}]"


def _kept(body: Body) -> Body:
    return {name: body[name] for name in _KEPT if name in body}


def _told(body: Body) -> Body:
    return {"kind": "told", "by": ERASED, "session": body["sessions"][0]}


class StandIns:
    """Give `of` every event, in order."""

    def __init__(self, db: Database, chosen: Chosen) -> None:
        self._db, self._chosen = db, chosen
        self._passages = Counter(dict(rows(db, "SELECT item, count(*) FROM passages GROUP BY item")))
        # The events that say what a purged item says, and the lessons and feeds that they gave.
        self._gone: set[int] = set()
        self._lessons: set[int] = set()
        self._survey_facts()
        self._survey_sources()
        sql = """SELECT feed FROM feed_events CROSS JOIN events USING (position) CROSS JOIN feeds ON id = feed
                 GROUP BY feed HAVING min(actor IS ? OR project IS ?)"""
        self._feeds = set(column(db, sql, (chosen.actor, chosen.project)))
        self._makers: dict[str, Callable[[Event], Body]] = {
            "asserted": self._fact,
            "confirmed": self._confirmation,
            "remembered": self._version,
            "revised": self._version,
            "ingested": self._cursors,
            "mined": self._mined,
            "extracted": self._findings,
            "proposed": self._findings,
            "checked": self._verdicts,
            "merged": self._merge,
            "corrected": self._correction,
        }

    def _survey_facts(self) -> None:
        """A name stays only while a fact that stays has it."""
        self._slot_of: dict[int, int] = {}
        self._first: dict[int, int] = {}
        self._slots: set[int] = set()
        self._in_graph: set[str] = set()
        going: set[str] = set()
        staying: set[str] = set()
        for fact, slot, entity, attribute, target, text in self._db.execute(_FACTS):
            names = (entity, attribute, target, text if attribute == ALIAS else "")
            if fact in self._chosen.facts:
                self._slot_of[fact] = slot
                self._first.setdefault(slot, fact)
                going.update(names)
            else:
                self._slots.add(slot)
                staying.update(names)
                if attribute.startswith(RESERVED_ATTRIBUTE_PREFIX):
                    self._in_graph.update((entity, target))
        for number, origin, target in self._db.execute(
            "SELECT id, document ->> '$.from.name', document ->> '$.to.name' FROM proposals"
        ):
            (going if number in self._chosen.proposals else staying).update((origin, target))
        # The names that leave the store.
        self.names = {name for name in going - staying if name and not name.startswith(("[purged", "cairn."))}
        self._folded = set(map(folded, self.names))

    def _survey_sources(self) -> None:
        self.marks, self.withheld = Marks(self._db), set[str]()
        self._sources: set[tuple[str | None, str]] = set()
        self._conversations: set[str] = set()
        sql = f"SELECT position FROM versions WHERE note {AMONG} AND source IS NOT NULL"
        for event in events_at(self._db, column(self._db, sql, listed(self._chosen.notes))):
            note, project = event.body, event.body["project"]
            self._sources.add((project, note["source"]))
            self.withheld.update(self.marks.of_content(note, event.refs["validFrom"]))
            if note["thread"]:
                self._sources.add((project, f"{note['thread']}#digest"))
                self._conversations.add(note["thread"].partition(":")[2])
        self.withheld.update(self.marks.of_source(*source) for source in self._sources)
        self.withheld.update(map(self.marks.of_conversation, self._conversations))
        sql = f"SELECT position FROM facts WHERE id {AMONG}"
        facts = (event.body for event in events_at(self._db, column(self._db, sql, listed(self._chosen.facts))))
        self.withheld.update(self.marks.of_learnt(fact["project"], fact) for fact in facts if is_learnt(fact))

    def _is_about_purged(self, event: Event) -> bool:
        refs, chosen = event.refs, self._chosen
        return (
            refs.get("fact") in chosen.facts
            or refs.get("note", refs.get("anchor")) in chosen.notes
            or refs.get("proposal") in chosen.proposals
            or refs.get("lesson") in self._lessons
            or not self._gone.isdisjoint(refs.get("targets", ()))
        )

    def _goes(self, event: Event) -> bool:
        """Whether its writer's own words do."""
        chosen = self._chosen
        is_owned = event.actor == chosen.actor or (chosen.project and event.body["project"] == chosen.project)
        return bool(is_owned) or self._is_about_purged(event)

    def of(self, event: Event) -> Body | None:
        """None for an event that stays as it is."""
        if self._is_about_purged(event):
            self._gone.add(event.position)
        body = self._makers.get(event.type, self._reasoned)(event)
        if body is event.body or {**body, "purged": True} == {**event.body, "purged": True}:
            return None
        return {**body, "purged": True}

    def _reasoned(self, event: Event) -> Body:
        return {**event.body, "reason": ERASED} if "reason" in event.body and self._goes(event) else event.body

    def _fact(self, event: Event) -> Body:
        number, body = event.refs["fact"], event.body
        if number not in self._chosen.facts:
            return body
        entity, attribute, slot = body["entity"], body["attribute"], self._slot_of[number]
        # These give an entity its number, which other events name.
        if attribute in (CLASS, ALIAS):
            if entity not in self._in_graph:
                entity = _named(entity_id(number_of(self._db, entity) or 0))
        elif slot not in self._slots:
            entity, attribute = _named(fact_id(self._first[slot])), _ATTRIBUTE
        return _kept(body) | {
            "entity": entity,
            "attribute": attribute,
            "value": {"kind": "text", "text": ERASED},
            "provenance": _told(body),
            "validity": DEFAULTS["validity"],
            "confidence": None,
            "evidence": [],
            "passages": self._passages[-number],
        }

    def _confirmation(self, event: Event) -> Body:
        if not self._goes(event):
            return event.body
        self._gone.add(event.position)
        return _kept(event.body) | {"provenance": _told(event.body)}

    def _version(self, event: Event) -> Body:
        if event.refs["note"] not in self._chosen.notes:
            return event.body
        said = {"title": ERASED, "text": ERASED, "passages": self._passages[event.position]}
        return _kept(event.body) | DEFAULTS | said

    def _cursors(self, event: Event) -> Body:
        body, feed = event.body, event.refs["feed"]
        if feed in self._feeds:
            return body | {"place": _named(f"feed {feed}"), "options": None, "cursors": {}, "dropped": []}
        cursors = {
            key: without_summary(value, self._conversations.__contains__)
            for key, value in body["cursors"].items()
            if (body["project"], key) not in self._sources
        }
        dropped = [key for key in body["dropped"] if (body["project"], key) not in self._sources]
        return body | {"cursors": cursors, "dropped": dropped}

    def _mined(self, event: Event) -> Body:
        lessons, sql = [], "SELECT id FROM lessons WHERE anchor = ? AND place = ?"
        for place, (lesson, cites) in enumerate(zip(event.body["lessons"], event.refs["cites"], strict=True)):
            if goes := self._goes(event) or not self._gone.isdisjoint(cites):
                self._lessons.update(column(self._db, sql, (event.refs["anchor"], place)))
            lessons.append(lesson | _NO_LESSON if goes else lesson)
        return event.body | {"lessons": lessons}

    def _proposal(self, proposed: Body) -> Body:
        if (number := findings.same_proposal(self._db, proposed)) in self._chosen.proposals:
            name = _named(proposal_id(number or 0))
            proposed = proposed | {end: proposed[end] | {"name": name} for end in ("from", "to")}
        return proposed | {"passage": ERASED}

    def _findings(self, event: Event) -> Body:
        if event.refs["anchor"] not in self._chosen.notes:
            return event.body
        emptied: Body = {name: [] for name in ("links", "called", "suppressed") if name in event.body}
        return event.body | emptied | {"proposals": list(map(self._proposal, event.body["proposals"]))}

    def _verdicts(self, event: Event) -> Body:
        said = zip(event.refs["verdicts"], event.body["messages"], strict=True)
        goes = self._goes(event)
        return event.body | {"messages": [m and ERASED if goes or v[0] in self._gone else m for v, m in said]}

    def _merge(self, event: Event) -> Body:
        body = event.body
        ends = {end: _named(f"{end} {event.position}") for end in ("from", "into") if body[end] in self.names}
        is_touched = ends or any(moved in self._chosen.facts for moved, _ in event.refs["moves"])
        return body | ends | {"reason": ERASED} if is_touched else self._reasoned(event)

    def _correction(self, event: Event) -> Body:
        body = event.body
        if self._is_about_purged(event) or not self._folded.isdisjoint(map(folded, body["names"])):
            return body | {"name": ERASED, "names": []} | ({"reason": ERASED} if "reason" in body else {})
        return self._reasoned(event)
