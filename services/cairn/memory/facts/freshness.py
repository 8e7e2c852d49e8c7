"""Judge facts at one moment: their age, their evidence, and the premises they rest on."""

from collections.abc import Iterable
from typing import NamedTuple

from cairn.contract.names import fact_id, fact_number
from cairn.contract.requests import Verdict
from cairn.contract.responses import Assurance, Belief, Citation, Freshness, Reason
from cairn.contract.times import format_end, format_time, parse_time
from cairn.memory.facts import spans
from cairn.memory.facts.tables import Confirmations, StoredFact, confirmations, evidence_of, get_fact, standing
from cairn.memory.paging import Moment
from cairn.memory.voids import void_sql
from cairn.store.database import Database, column

_UNCONFIRMED = Confirmations()


class _Own(NamedTuple):
    """What can be said of a fact without its premises."""

    confirmed: Confirmations
    citations: list[Citation]
    reasons: list[Reason]


class _Premise(NamedTuple):
    trouble: str | None
    rests_on: list[int]
    citations: list[Citation]


def _premises(stored: StoredFact) -> list[int]:
    provenance = stored.fact["provenance"]
    names = dict.fromkeys(provenance["from"]) if provenance["kind"] == "inferred" else ()
    return [number for number in map(fact_number, names) if number is not None]


def _freshness(reasons: list[Reason]) -> Freshness:
    return "expired" if any(reason["kind"] == "expired" for reason in reasons) else "stale" if reasons else "fresh"


class Judge:
    """Serves one answer, and looks at each premise once for it."""

    def __init__(self, db: Database, moment: Moment, verdicts: Iterable[Verdict] = ()) -> None:
        self._db = db
        self._moment = moment
        self._verdicts = {(verdict["factId"], verdict["index"]): verdict for verdict in verdicts}
        self._premises: dict[int, _Premise] = {}
        self._dependants: dict[int, list[int]] = {}
        # premise: (the premise at fault, what happened to it)
        self._faults: dict[int, tuple[int, str]] = {}
        self._cited: set[tuple[str, int]] = set()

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
            "freshness": _freshness(reasons),
            "assurance": assurance,
            "reasons": reasons,
            "disputedBy": self._disputed_by(stored.id) if stored.disputed else [],
        }
        unlisted = {(c["factId"], c["index"]): c for c in citations if (c["factId"], c["index"]) not in self._cited}
        self._cited.update(unlisted)
        return belief, list(unlisted.values())

    def _disputed_by(self, number: int) -> list[str]:
        sql = f"""SELECT DISTINCT other FROM disputes d
                  WHERE fact = :fact AND at <= :known AND NOT {void_sql("d.position")} ORDER BY other"""
        others = column(self._db, sql, {"fact": number, "known": self._moment.known})
        return [fact_id(other) for other in others if spans.is_visible(self._db, other, *self._moment)]

    def _own(self, stored: StoredFact) -> _Own:
        valid, known = self._moment
        fact = stored.fact
        confirmed = confirmations(self._db, stored.id, known, valid) if stored.marked else _UNCONFIRMED
        citations: list[Citation] = [
            {**evidence, "factId": fact["id"], "index": index, "project": fact["project"]}
            for index, evidence in enumerate(evidence_of(self._db, stored, confirmed))
        ]
        reasons = self._aged(stored, confirmed.latest_at or stored.asserted_at)
        for citation in citations:
            verdict = self._verdicts.get((fact["id"], citation["index"]))
            if verdict and verdict["status"] != "holds":
                missing = verdict["status"] == "missing"
                message = f"The cited text in {citation['path']} {'is missing' if missing else 'has changed'}."
                message = f"{message} {verdict.get('message', '')}".rstrip()
                reasons.append({"kind": "evidence-missing" if missing else "evidence-changed", "message": message})
        return _Own(confirmed, citations, reasons)

    def _aged(self, stored: StoredFact, checked_at: int) -> list[Reason]:
        validity, valid = stored.fact["validity"], self._moment.valid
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
        db, (valid, known) = self._db, self._moment
        stored = get_fact(db, number)
        if not spans.is_visible(db, number, valid, known):
            state = standing(db, number, stored.position, known)
            if not state.stands:
                return _Premise("was retracted" if state.retracted else "was undone", [], [])
            if state.ends_at <= valid:
                return _Premise("has ended", [], [])
            # A premise that has yet to begin has not changed.
            if stored.valid_from <= valid:
                twin = spans.twin(db, stored.slot, stored.value_digest, valid, known)
                if twin is not None:
                    return _Premise(None, [twin], [])
                return _Premise("has ended" if stored.valid_to <= valid else "was superseded by another value", [], [])
        own = self._own(stored)
        return _Premise(f"is {_freshness(own.reasons)}" if own.reasons else None, _premises(stored), own.citations)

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
