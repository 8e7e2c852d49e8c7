"""Judge facts and notes at one moment: their age, their evidence, and the premises they rest on."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from cairn.contract.checking import Citation
from cairn.contract.envelope import Verdict
from cairn.contract.facts import Freshness, Validity
from cairn.contract.names import fact_id, fact_number, note_id, note_number
from cairn.contract.stored import Assurance, Belief, Note, Reason
from cairn.contract.times import FOREVER, format_end, format_time, parse_time
from cairn.memory.erasure.tables import is_purged
from cairn.memory.evidence.succession import Succession
from cairn.memory.evidence.verdicts import Verdicts
from cairn.memory.facts import merges, spans
from cairn.memory.facts.tables import Confirmations, StoredFact, get_fact, standing
from cairn.memory.notes import tables as notes
from cairn.memory.notes.projection import OUTDATED
from cairn.memory.paging import Moment
from cairn.memory.tiers.tables import marked_wrong
from cairn.memory.voids import void_sql
from cairn.store.database import Database, column


class _Own(NamedTuple):
    """What can be said of a fact without its premises."""

    confirmed: Confirmations
    citations: list[Citation]
    reasons: list[Reason]


class _Premise(NamedTuple):
    trouble: str | None
    rests_on: list[int]
    citations: list[Citation]


def _premises(stored: StoredFact, number_of: Callable[[str], int | None] = fact_number) -> list[int]:
    provenance = stored.fact["provenance"]
    names = dict.fromkeys(provenance["from"]) if provenance["kind"] == "inferred" else ()
    return [number for number in map(number_of, names) if number is not None]


def freshness_of(reasons: list[Reason]) -> Freshness:
    return "expired" if any(reason["kind"] == "expired" for reason in reasons) else "stale" if reasons else "fresh"


class Judge:
    """Serves one answer, and looks at each premise once for it."""

    def __init__(self, db: Database, moment: Moment, verdicts: Iterable[Verdict] = ()) -> None:
        self._db = db
        self.moment = moment
        self._verdicts = Verdicts(db, moment, verdicts)
        self._succession = Succession(db, moment, self._verdicts)
        self._premises: dict[int, _Premise] = {}
        self._dependants: dict[int, list[int]] = {}
        # premise: (the premise at fault, what happened to it)
        self._faults: dict[int, tuple[int, str]] = {}
        self._cited: set[tuple[str, int]] = set()

    @classmethod
    def of(cls, db: Database, moment: Moment, request: Mapping[str, Any]) -> "Judge":
        return cls(db, moment, request.get("context", {}).get("verdicts", ()))

    def note(self, version: notes.Version) -> tuple[list[Reason], list[Citation]]:
        """Why it is not fresh, and its evidence."""
        note = version.fields
        citations = self._verdicts.cite(note["id"], note["project"], version.position, note["evidence"])
        aged = self._aged(note["validity"], version.recorded_at) + self._outdated(note)
        return aged + self._verdicts.failed(citations), citations

    def _outdated(self, note: Note) -> list[Reason]:
        """By its own account."""
        reasons: list[Reason] = []
        if (stale_at := note.get("okf", {}).get("staleAfter")) and self.moment.valid >= parse_time(stale_at):
            reasons.append({"kind": "aged", "message": f"Its header says that it is stale since {stale_at}."})
        if note.get("status") in OUTDATED:
            reasons.append({"kind": "aged", "message": f"Its status is {note['status']}."})
        return reasons

    def belief(self, span: spans.Span) -> tuple[Belief, list[Citation]]:
        """The belief, and the evidence behind it that no earlier one of this answer has listed."""
        stored = get_fact(self._db, span.fact)
        fact, own = stored.fact, self._own(stored)
        assurance: Assurance = {
            "kind": fact["provenance"]["kind"],
            "confidence": fact["confidence"],
            "confirmations": own.confirmed.total,
            "trust": own.confirmed.trust,
        }
        citations, reasons = own.citations, own.reasons
        if fact["provenance"]["kind"] == "inferred":
            assurance["from"] = fact["provenance"]["from"]
            premises = _premises(stored)
            citations = citations + self._explore(premises)
            reasons = reasons + [self._premise_changed(premise) for premise in premises if premise in self._faults]
        belief: Belief = {
            "current": fact,
            "effective": {"from": format_time(span.start), "to": format_end(span.stop)},
            "freshness": freshness_of(reasons),
            "assurance": assurance,
            "reasons": reasons,
            "disputedBy": self._disputed_by(stored.id) if stored.disputed else [],
        }
        if stored.marked and (marked := marked_wrong(self._db, -stored.id, -stored.id, self.moment.known)):
            belief["markedWrong"] = marked
        return belief, self._unlisted(citations)

    def _unlisted(self, citations: list[Citation]) -> list[Citation]:
        unlisted = {(c["factId"], c["index"]): c for c in citations if (c["factId"], c["index"]) not in self._cited}
        self._cited.update(unlisted)
        return list(unlisted.values())

    def answer(self, span: spans.Span) -> tuple[Belief, list[Citation]]:
        """The same for a visible fact, or for the predecessor that stands in for it in the reader's checkout."""
        belief, citations = self.belief(span)
        successor = belief["current"]
        if successor["supersedes"] is None:
            return belief, citations
        earlier, cited = self._succession.stand_in(get_fact(self._db, span.fact))
        citations += self._unlisted(cited)
        if earlier:
            why = " ".join(reason["message"] for reason in belief["reasons"] if reason["kind"].startswith("evidence"))
            belief, more = self.belief(spans.Span(earlier.id, earlier.valid_from, FOREVER))
            message = f"It stands in for its successor {successor['id']}, whose evidence is not in this code. {why}"
            belief["standsIn"], citations = {"factId": successor["id"], "message": message}, citations + more
        return belief, citations

    def _disputed_by(self, number: int) -> list[str]:
        sql = f"""SELECT DISTINCT other FROM disputes d
                  WHERE fact = :fact AND at <= :known AND NOT {void_sql("d.position")} ORDER BY other"""
        others = column(self._db, sql, {"fact": number, "known": self.moment.known})
        return [fact_id(other) for other in others if spans.is_visible(self._db, other, *self.moment)]

    def _own(self, stored: StoredFact) -> _Own:
        fact, confirmed = stored.fact, self._succession.confirmed(stored)
        citations = self._succession.cited_by(stored, confirmed)
        checked_at = confirmed.latest_at or stored.first_asserted_at
        reasons = self._aged(fact["validity"], checked_at) + self._verdicts.failed(citations)
        for number in _premises(stored, note_number):
            trouble, cited = self._note_premise(number, checked_at)
            citations += cited
            if trouble:
                reasons.append({"kind": "premise-changed", "message": f"Its premise {note_id(number)} {trouble}."})
        return _Own(confirmed, citations, reasons)

    def _note_premise(self, number: int, checked_at: int) -> tuple[str | None, list[Citation]]:
        """What has happened to a note since a fact that rests on it was last checked, and the note's evidence."""
        db, (valid, known) = self._db, self.moment
        valid = max(valid, checked_at)
        if not (version := notes.visible(db, number, valid, known)):
            if is_purged(db, -number):
                return "was purged", []
            if notes.standing(db, number, known) is None:
                return "was undone", []
            # A premise that has yet to begin has not changed.
            return "was forgotten" if notes.was_forgotten(db, number, valid, known) else None, []
        seen = notes.visible(db, number, checked_at, checked_at) or notes.standing(db, number, checked_at)
        if seen is None or seen.text_digest != version.text_digest:
            return "was revised", []
        reasons, citations = self.note(version)
        return f"is {freshness_of(reasons)}" if reasons else None, citations

    def _aged(self, validity: Validity, checked_at: int) -> list[Reason]:
        valid = self.moment.valid
        if validity["kind"] == "until-superseded":
            return []
        if validity["kind"] == "expires":
            expired = valid >= parse_time(validity["at"])
            return [{"kind": "expired", "message": f"It expired at {validity['at']}."}] if expired else []
        stale_at = checked_at + round(validity["staleAfterSeconds"] * 1000)
        if valid < stale_at:
            return []
        message = f"Last checked at {format_time(checked_at)}, and stale since {format_time(stale_at)}."
        if validity["kind"] == "reverify":
            message += f" To check it again: {validity['command']}"
        return [{"kind": "aged", "message": message}]

    def _inspect(self, number: int) -> _Premise:
        db, (valid, known) = self._db, self.moment
        stored = get_fact(db, number)
        if not spans.is_visible(db, number, valid, known):
            state = standing(db, number, stored.position, known)
            if state.purged:
                return _Premise("was purged", [], [])
            if (state.ends_at <= valid or state.retracted) and (moved := merges.successor(db, number, known)):
                return _Premise(None, [moved], [])
            if not state.stands:
                return _Premise("was retracted" if state.retracted else "was undone", [], [])
            if state.ends_at <= valid:
                return _Premise("has ended", [], [])
            # A premise that has yet to begin has not changed.
            if stored.valid_from <= valid:
                twin = spans.twin(db, stored.slot, stored.value_digest, valid, known)
                if twin is not None:
                    return _Premise(None, [twin], [])
                if stored.valid_to <= valid:
                    return _Premise("has ended", [], [])
                return self._superseded(stored)
        return self._standing(stored)

    def _standing(self, stored: StoredFact) -> _Premise:
        own = self._own(stored)
        return _Premise(f"is {freshness_of(own.reasons)}" if own.reasons else None, _premises(stored), own.citations)

    def _superseded(self, stored: StoredFact) -> _Premise:
        """It is still a sound premise where it stands in for its successor."""
        sql = f"""SELECT fact FROM spans INDEXED BY spans_by_slot WHERE slot = :slot AND {spans.AT_MOMENT}
                  ORDER BY fact LIMIT 1"""
        live = column(self._db, sql, {"slot": stored.slot, **self.moment._asdict()})
        earlier, citations = self._succession.stand_in(get_fact(self._db, live[0])) if live else (None, [])
        if earlier and earlier.value_digest == stored.value_digest:
            premise = self._standing(earlier)
            return premise._replace(citations=citations + premise.citations)
        return _Premise("was superseded by another value", [], citations)

    def _explore(self, premises: list[int]) -> list[Citation]:
        """Inspect all that these rest on, and pass each fault down. No recursion: chains are long and may loop."""
        citations: list[Citation] = []
        faulty: list[int] = []
        waiting = premises[::-1]
        while waiting:
            number = waiting.pop()
            if number in self._premises:
                continue
            premise = self._premises[number] = self._inspect(number)
            citations += premise.citations
            if premise.trouble:
                self._faults[number] = (number, premise.trouble)
            for above in premise.rests_on:
                self._dependants.setdefault(above, []).append(number)
            faulty += [found for found in (number, *premise.rests_on) if found in self._faults]
            waiting += premise.rests_on
        while faulty:
            number = faulty.pop()
            for below in self._dependants.pop(number, ()):
                if below not in self._faults:
                    self._faults[below] = self._faults[number]
                    faulty.append(below)
        return citations

    def _premise_changed(self, premise: int) -> Reason:
        culprit, trouble = self._faults[premise]
        through = "" if culprit == premise else f" rests on {fact_id(culprit)}, which"
        return {"kind": "premise-changed", "message": f"Its premise {fact_id(premise)}{through} {trouble}."}
