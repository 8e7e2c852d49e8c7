"""Events into the fact tables. Replay decides nothing: each event carries its outcome."""

from collections import defaultdict
from collections.abc import Iterable

import orjson

from cairn.contract.digests import value_digest
from cairn.contract.names import fact_id
from cairn.contract.stored import Fact
from cairn.contract.times import FOREVER, format_time
from cairn.memory.facts import similar, spans
from cairn.memory.facts.tables import SHARED, get_fact
from cairn.memory.search import passages
from cairn.memory.tiers import tables as tiers
from cairn.store.database import Database, row
from cairn.store.log import Event


def fact_of(event: Event) -> Fact:
    refs, body = event.refs, event.body
    fact: Fact = {
        "id": fact_id(refs["fact"]),
        "entity": body["entity"],
        "attribute": body["attribute"],
        "value": body["value"],
        "provenance": body["provenance"],
        "validity": body["validity"],
        "assertedAt": format_time(event.at),
        "supersedes": fact_id(refs["displaced"][-1]) if refs["displaced"] else None,
        "confidence": body["confidence"],
        "validFrom": format_time(refs["validFrom"]),
        "validTo": None if refs["validTo"] is None else format_time(refs["validTo"]),
        "evidence": body["evidence"],
        "project": body["project"],
        "actor": event.actor,
    }
    if "movedFrom" in refs:
        fact["movedFrom"] = {"factId": fact_id(refs["movedFrom"]), "assertedAt": format_time(refs["firstAt"])}
    elif "firstAt" in refs:
        fact["firstAssertedAt"] = format_time(refs["firstAt"])
    return fact


def _slot_for(db: Database, entity: str, attribute: str, project: str) -> int:
    key = (entity, attribute, project)
    if found := row(db, "SELECT id FROM slots WHERE entity = ? AND attribute = ? AND project = ?", key):
        return int(found[0])
    similar.learn(db, entity, attribute)
    db.execute("INSERT INTO slots (entity, attribute, project) VALUES (?, ?, ?)", key)
    return db.last_insert_rowid()


def _link_disputes(db: Database, event: Event) -> None:
    sql = "INSERT INTO disputes VALUES (?1, ?2, ?3, ?4), (?2, ?1, ?3, ?4)"
    for other in event.refs.get("disputes", ()):
        db.execute(sql, (event.refs["fact"], other, event.position, event.at))


def apply_asserted(db: Database, event: Event) -> set[int]:
    refs, body = event.refs, event.body
    number, start, hides = refs["fact"], refs["validFrom"], refs["onConflict"] == "supersede"
    stop = FOREVER if refs["validTo"] is None else refs["validTo"]
    slot = _slot_for(db, body["entity"], body["attribute"], body["project"] or SHARED)
    fact = fact_of(event)
    document = orjson.dumps(fact).decode()
    db.execute(
        "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (number, slot, event.position, event.at, start, stop, hides, value_digest(body["value"]), document),
    )
    if refs["displaced"]:
        spans.hide(db, slot, start, stop, event.at)
    spans.show(db, slot, spans.Span(number, start, stop), event.at)
    _link_disputes(db, event)
    for premise in (*refs["premises"], *(-note for note in refs.get("notePremises", ()))):
        db.execute("INSERT INTO premises VALUES (?, ?)", (premise, number))
    if "movedFrom" in refs:
        sql = """INSERT INTO marks SELECT ?, kind, position, at, ends_at, reviewed, 0, cites FROM marks
                 WHERE fact = ? AND kind IN ('confirmed', 'demoted')"""
        db.execute(sql, (number, refs["movedFrom"]))
        db.execute("INSERT INTO copies VALUES (?, ?)", (refs["movedFrom"], number))
        tiers.inherit(db, refs["movedFrom"], number, event.at)
    if "purged" in body:
        passages.add_erased(db, -number, body["passages"])
    else:
        passages.add_fact(db, number, fact)
    return set()


def apply_mark(db: Database, event: Event) -> set[int]:
    """A retraction, an end or a confirmation."""
    refs = event.refs
    flags = (refs.get("reviewed", False), refs.get("restated", False), "evidence" in event.body)
    db.execute(
        "INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (refs["fact"], event.type, event.position, event.at, refs.get("endsAt", refs.get("checkedAt")), *flags),
    )
    _link_disputes(db, event)
    return set() if event.type == "confirmed" else resettle(db, [event], event.at)


def resettle(db: Database, events: Iterable[Event], at: int) -> set[int]:
    """Bring the spans in line after these events took effect or lost it. Returns the facts shown again."""
    touched: dict[int, dict[int, tuple[int, int]]] = defaultdict(dict)
    whole_slots = set()
    for event in (event for event in events if "fact" in event.refs):
        stored = get_fact(db, event.refs["fact"])
        touched[stored.slot][stored.id] = (stored.valid_from, stored.valid_to)
        if stored.hides and event.type in ("asserted", "retracted"):
            whole_slots.add(stored.slot)
    restored: set[int] = set()
    for slot, facts in touched.items():
        window = (min(start for start, _ in facts.values()), max(stop for _, stop in facts.values()))
        restored |= spans.settle(db, slot, window, at, None if slot in whole_slots else set(facts))
    return restored
