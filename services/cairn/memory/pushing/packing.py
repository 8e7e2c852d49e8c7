"""A project's history as the items of a push, read from one snapshot of a store."""

import hashlib
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import orjson

from cairn.contract.names import item_id, item_number, note_number
from cairn.contract.times import format_time
from cairn.memory.erasure.tables import is_purged
from cairn.memory.facts import spans
from cairn.memory.facts.tables import confirmations, get_fact, standing
from cairn.memory.graph.tables import LINK, node_of
from cairn.memory.graph.view import View
from cairn.memory.notes import tables as notes
from cairn.memory.notes.projection import said_of
from cairn.memory.paging import Moment
from cairn.memory.pushing.choosing import Choice, Scope
from cairn.memory.voids import is_void
from cairn.store import log
from cairn.store.database import Database
from cairn.store.log import Event

_EVENTS = """SELECT position, type, refs, hash FROM events WHERE type IN
             ('asserted', 'confirmed', 'retracted', 'ended', 'remembered', 'revised', 'forgotten', 'demoted')
             ORDER BY position"""


class Parcel(NamedTuple):
    item: dict[str, Any]
    name: str  # the id, in this store, of what it is about
    is_live: bool
    # It is stale here, but the team's server counts its age from its arrival.
    is_aged: bool = False


class _Entry(NamedTuple):
    origin: str
    position: int
    subject: int  # a fact's number, or the negative of a note's
    # If it no longer counts here, and is worth a word only to a server that has it: the origin of that word.
    withdrawal: str | None


def _origin(seed: bytes) -> str:
    """An event's hash is salted, so this is the same in every copy of a store and says nothing of its text."""
    return hashlib.sha256(seed).hexdigest()[:32]


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


class Packing:
    def __init__(self, db: Database, scope: Scope, project: str | None, now: int) -> None:
        """`project` is its name on the team's server."""
        self._db, self._scope, self._project = db, scope, project
        self._now = max(now, log.head(db).at)
        self._view = View(db, Moment(self._now, self._now))
        self.choice = Choice(self._view, scope)
        self._firsts: dict[int, str] = {}
        self._entries = list(self._read())

    def _is_withdrawn(self, subject: int, position: int) -> bool:
        if subject in self.choice.links:
            return not self._view.holds(subject)
        if subject > 0:
            return standing(self._db, subject, position, self._now).undone
        return notes.standing(self._db, -subject, self._now) is None

    def _read(self) -> Iterator[_Entry]:
        chosen = self.choice.facts | self.choice.links | {-note for note in self.choice.notes}
        withdrawn: set[int] = set()
        for position, kind, text, event_hash in self._db.execute(_EVENTS):
            refs = orjson.loads(text)
            if refs.get("displaced") and is_purged(self._db, refs["fact"]):
                # It is not sent, so what it hides must be ended.
                for number in (self.choice.facts - withdrawn).intersection(refs["displaced"]):
                    if not spans.is_visible(self._db, number, refs["validFrom"], self._now):
                        yield _Entry(_origin(event_hash + b"%d" % number), position, number, None)
            if (subject := refs.get("fact") or -refs.get("note", 0)) not in chosen or subject in withdrawn:
                continue
            origin, is_first = _origin(event_hash), subject not in self._firsts
            self._firsts.setdefault(subject, origin)
            if is_first and self._is_withdrawn(subject, position):
                withdrawn.add(subject)
                yield _Entry(origin, position, subject, _origin(event_hash + b"withdrawn"))
            elif kind == "asserted" or not is_void(self._db, position, self._now):
                yield _Entry(origin, position, subject, None)

    @property
    def origins(self) -> list[str]:
        return [origin for entry in self._entries for origin in (entry.origin, entry.withdrawal) if origin]

    def _provenance(self, provenance: dict[str, Any]) -> dict[str, Any]:
        if provenance["kind"] != "inferred":
            return provenance
        subjects = map(item_number, provenance["from"])
        # One that stays behind gets an origin that no server knows.
        return {**provenance, "from": [self._firsts.get(subject, _origin(b"")) for subject in subjects]}

    def _evidence(self, evidence: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
        """It is checked only in a checkout of the project that it names."""
        for cited in evidence or ():
            if self._project and cited.get("captured", {}).get("project") in self._scope.projects:
                cited["captured"]["project"] = self._project
        return evidence

    def _stated(self, body: dict[str, Any]) -> dict[str, Any]:
        provenance, evidence = self._provenance(body["provenance"]), self._evidence(body.get("evidence"))
        return {"provenance": provenance, "evidence": evidence, "confidence": body.get("confidence")}

    def _end(self, name: str) -> dict[str, Any]:
        if note := note_number(name):
            return {"kind": "note", "of": self._firsts[-note]}
        entity: Any = self._view.entity(node_of(self._db, name))
        return _given({"kind": "entity", **{key: entity[key] for key in ("name", "class", "aliases", "description")}})

    def _fact(self, event: Event) -> dict[str, Any]:
        refs, body = event.refs, event.body
        if body["attribute"].startswith(LINK):
            ends = {"from": self._end(body["entity"]), "to": self._end(body["value"]["entity"])}
            return {"kind": "link", "type": body["attribute"].removeprefix(LINK), **ends, **self._stated(body)}
        draft = {name: body[name] for name in ("entity", "attribute", "value", "validity")} | self._stated(body)
        draft |= {name: format_time(refs[name]) for name in ("validFrom", "validTo") if refs[name] is not None}
        draft["shared"] = body["project"] is None or None
        is_retracted = standing(self._db, refs["fact"], event.position, self._now).retracted or None
        return {"kind": "fact", "onConflict": refs["onConflict"], "draft": _given(draft), "isRetracted": is_retracted}

    def _checked(self, event: Event) -> dict[str, str]:
        """For a fact that ages. Not one that rests on a note, which would seem to have been revised since."""
        fact: Any = get_fact(self._db, event.refs["fact"]).fact
        if "staleAfterSeconds" not in fact["validity"] or any(map(note_number, fact["provenance"].get("from", ()))):
            return {}
        return {"checkedAt": format_time(event.refs.get("firstAt", event.refs.get("checkedAt", event.at)))}

    def _item(self, entry: _Entry) -> dict[str, Any]:
        event, first = log.event_at(self._db, entry.position), self._firsts[entry.subject]
        refs, body = event.refs, event.body
        if event.type == "asserted" and refs["fact"] != entry.subject:
            at = format_time(refs["validFrom"])
            return {"kind": "mark", "of": first, "mark": "ended", "reason": "It was superseded.", "at": at}
        if event.type == "asserted":
            return self._fact(event) | self._checked(event)
        if event.type == "confirmed":
            said = {"reviewed": refs.get("reviewed") or None, **self._stated(body), **self._checked(event)}
            return {"kind": "confirm", "of": first, **said}
        if "version" in refs:
            note = said_of(body) | {"text": body["text"], "at": format_time(refs["validFrom"])}
            note["evidence"] = self._evidence(body["evidence"])
            about = {"of": first if first != entry.origin else None, "shared": body["project"] is None or None}
            return {"kind": "note", "note": _given(note), "reason": body.get("reason"), **about}
        mark, at = "gone" if refs.get("gone") else event.type, format_time(refs.get("endsAt", event.at))
        return {"kind": "mark", "of": first, "mark": mark, "reason": body["reason"], "at": at}

    def _is_aged(self, number: int) -> bool:
        stored = get_fact(self._db, number)
        seconds: Any = stored.fact["validity"].get("staleAfterSeconds")
        checked = confirmations(self._db, number, self._now).latest_at or stored.first_asserted_at
        return seconds is not None and checked + 1000 * seconds <= self._now

    def parcels(self, wanted: Container[str]) -> Iterator[Parcel]:
        """In the log's order, so that each comes after what it refers to."""
        db, now = self._db, self._now
        for entry in self._entries:
            subject = entry.subject
            name = item_id(subject)
            if entry.withdrawal is None and entry.origin in wanted:
                item = _given({"origin": entry.origin, **self._item(entry)})
                if subject > 0:
                    is_live = spans.is_visible(db, subject, now, now)
                    restarts = is_live and item["kind"] == "fact" and "checkedAt" not in item
                    yield Parcel(item, name, is_live, restarts and self._is_aged(subject))
                else:
                    live = notes.current(db, -subject, now)
                    yield Parcel(item, name, live is not None and live.position == entry.position)
            elif entry.withdrawal in wanted and entry.origin not in wanted:
                mark = "ended" if subject in self.choice.links else "retracted" if subject > 0 else "forgotten"
                item = {"kind": "mark", "origin": entry.withdrawal, "of": entry.origin, "mark": mark}
                yield Parcel(item | {"reason": "It was taken back where it was pushed from."}, name, False)
