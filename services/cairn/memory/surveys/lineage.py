"""Answer `lineage`."""

from cairn.contract.checking import Citation
from cairn.contract.errors import invalid
from cairn.contract.limits import LINEAGE_ITEMS_DEFAULT, LINEAGE_ITEMS_MAX
from cairn.contract.names import fact_id, fact_number, note_number
from cairn.contract.surveys.lineage import Lineage, Rectangle, Relative, Relatives, Traced
from cairn.contract.times import format_end, format_time
from cairn.memory.erasure.tables import is_purged
from cairn.memory.facts import spans
from cairn.memory.facts.history import entry_of
from cairn.memory.facts.tables import (
    HIDING_FACTS,
    OTHER_FACTS,
    StoredFact,
    confirmations,
    evidence_of,
    existing_fact,
    get_fact,
)
from cairn.memory.freshness import Judge, freshness_of
from cairn.memory.notes import tables as notes
from cairn.memory.paging import Page
from cairn.store.database import Database, column, rows

# A fact that is superseded, restored and corrected again and again has one more each time.
_RECTANGLES_A_FACT = 20


class _Tracing:
    def __init__(self, db: Database, judge: Judge, most: int) -> None:
        self._db, self._judge, self._most = db, judge, most
        self.to_check: list[Citation] = []

    def ties(self, names: list[str]) -> Relatives:
        return {"items": [self._tie(name) for name in names[: self._most]], "total": len(names)}

    def _tie(self, name: str) -> Relative:
        if (number := note_number(name)) is not None:
            return self._note(name, number)
        stored, moment = get_fact(self._db, fact_number(name) or 0), self._judge.moment
        tie: Relative = {"id": name, "fact": stored.fact, "status": "unrecorded"}
        if stored.asserted_at <= moment.known:
            tie["status"] = entry_of(self._db, stored, moment)["status"]
        if span := spans.span_at(self._db, stored.id, *moment):
            belief, citations = self._judge.belief(span)
            tie["freshness"] = belief["freshness"]
            self.to_check += citations
        return tie

    def _note(self, name: str, number: int) -> Relative:
        db, (valid, known) = self._db, self._judge.moment
        if is_purged(db, -number):
            return {"id": name, "status": "purged"}
        if version := notes.visible(db, number, valid, known):
            freshness = freshness_of(self._judge.note(version)[0])
            return {"id": name, "status": "live", "note": version.fields, "freshness": freshness}
        if version := notes.standing(db, number, known):
            is_gone = notes.was_forgotten(db, number, valid, known)
            return {"id": name, "status": "forgotten" if is_gone else "scheduled", "note": version.fields}
        first = notes.numbered(db, number, 1)
        return {"id": name, "status": "undone" if first and first.recorded_at <= known else "unrecorded"}


def _slot_mates(db: Database, stored: StoredFact) -> list[int]:
    """The slot's facts, itself first, and then by how closely they were recorded to it."""
    sql = f"""SELECT id FROM {HIDING_FACTS} WHERE slot = ?1 AND hides UNION ALL
              SELECT id FROM {OTHER_FACTS} WHERE slot = ?1 AND NOT hides ORDER BY 1"""
    numbers = column(db, sql, (stored.slot,))
    own = numbers.index(stored.id)
    return [number for _, number in sorted((abs(place - own), number) for place, number in enumerate(numbers))]


def _rectangles(db: Database, number: int) -> list[Rectangle]:
    sql = "SELECT valid_from, valid_to, known_from, known_to FROM spans WHERE fact = ? ORDER BY known_to DESC LIMIT ?"
    return [
        {
            "factId": fact_id(number),
            "validFrom": format_time(valid_from),
            "validTo": format_end(valid_to),
            "knownFrom": format_time(known_from),
            "knownTo": format_end(known_to),
        }
        for valid_from, valid_to, known_from, known_to in rows(db, sql, (number, _RECTANGLES_A_FACT))[::-1]
    ]


def lineage(db: Database, request: Lineage, now: int) -> Traced:
    if "cursor" in request:
        raise invalid("cursor", "is not for lineage, which has one page; `history` lists all of a slot's facts")
    page = Page(request, db, now, LINEAGE_ITEMS_DEFAULT, LINEAGE_ITEMS_MAX)
    stored = existing_fact(db, request["id"], "id")
    moment, provenance = page.moment, stored.fact["provenance"]
    judge = Judge.of(db, moment, request)
    tracing, entry = _Tracing(db, judge, page.limit), entry_of(db, stored, moment)
    belief = None
    if span := spans.span_at(db, stored.id, *moment):
        belief, tracing.to_check = judge.belief(span)
    mates = _slot_mates(db, stored)
    shown = sorted(mates[: page.limit])
    sql = """SELECT fact FROM premises CROSS JOIN facts ON id = fact
             WHERE premise = ? AND asserted_at <= ? ORDER BY fact DESC"""
    traced: Traced = {
        "kind": "traced",
        "fact": stored.fact,
        "status": "unrecorded" if stored.asserted_at > moment.known else entry["status"],
        "supersededBy": entry["supersededBy"],
        "session": entry["session"],
        "evidence": evidence_of(db, stored, confirmations(db, stored.id, moment.known)),
        "amendments": list(entry["amendments"]),
        "slot": {"items": tracing.ties([fact_id(number) for number in shown])["items"], "total": len(mates)},
        "rectangles": [rectangle for number in shown for rectangle in _rectangles(db, number)],
        "premises": tracing.ties(list(dict.fromkeys(provenance["from"])) if provenance["kind"] == "inferred" else []),
        "dependents": tracing.ties([fact_id(number) for number in column(db, sql, (stored.id, moment.known))]),
        "disputes": tracing.ties(belief["disputedBy"] if belief else []),
        "validAt": format_time(moment.valid),
        "knownAt": format_time(moment.known),
        "toCheck": tracing.to_check,
    }
    if belief:
        traced["belief"] = belief
    return traced
