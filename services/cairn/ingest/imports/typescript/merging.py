"""Send the old facts as ordinary requests, to a store that has its own.

Nothing in the store is replaced or confirmed: another value is disputed, and what the store's history already shows is
not sent. So a second run adds only what the old tool has recorded since.
"""

from collections import defaultdict
from typing import Any, NamedTuple, cast

from cairn.client.client import Client, random_name
from cairn.contract.digests import value_digest
from cairn.contract.errors import accepted
from cairn.contract.facts import Draft
from cairn.contract.names import fact_id
from cairn.contract.requests import OnConflict
from cairn.contract.responses import Asserted, HistoryEntry
from cairn.contract.times import FOREVER, format_time, parse_time
from cairn.ingest.imports import holdings
from cairn.ingest.imports.report import Report
from cairn.ingest.imports.typescript.terms import Slot, Term, terms_of
from cairn.memory.adopting import OldFact, OldRetraction
from cairn.memory.facts.intervals import Interval

# A project that holds nothing, for a shared fact whose names several projects use.
_NO_PROJECT = "cairn-import"


def _session(fact: OldFact) -> str:
    """Shows the old id in `history`, and lets a later run recognise the fact."""
    return f"typescript:{fact_id(fact.number)}@{format_time(fact.at)[:10]}"


def _visible(entry: HistoryEntry) -> list[Interval]:
    return [
        (parse_time(span["from"]), parse_time(span["to"]) if span["to"] else FOREVER) for span in entry["effective"]
    ]


class _Held(NamedTuple):
    """One slot's history in the store, by value."""

    entries: dict[bytes, list[HistoryEntry]]

    @classmethod
    def read(cls, client: Client, slot: Slot) -> "_Held":
        entries = defaultdict(list)
        for entry in holdings.history(client, *slot):
            entries[value_digest(entry["fact"]["value"])].append(entry)
        return cls(entries)

    def same_value(self, fact: OldFact) -> list[HistoryEntry]:
        return self.entries.get(value_digest(fact.draft["value"]), [])

    def copies(self, fact: OldFact) -> list[HistoryEntry]:
        """What an earlier import made of it, into an empty store or not."""
        adopted, session = (fact_id(fact.number), format_time(fact.at)), _session(fact)
        same = self.same_value(fact)
        return [e for e in same if e["session"] == session or (e["fact"]["id"], e["recordedAt"]) == adopted]


class _Merge:
    def __init__(self, client: Client, terms: list[Term], now: int, report: Report) -> None:
        self._client, self._now, self._report = client, now, report
        self._held = {slot: _Held.read(client, slot) for slot in {term.slot for term in terms}}
        self._ids: dict[str, str] = {}

    def retract_copies(self, term: Term) -> None:
        if retraction := term.fact.retraction:
            for copy in self._held[term.slot].copies(term.fact):
                if copy["status"] != "retracted":
                    self._retract(copy["fact"]["id"], retraction)
                    self._held[term.slot] = _Held.read(self._client, term.slot)

    def end_copies(self, term: Term) -> None:
        for copy in self._held[term.slot].copies(term.fact):
            if copy["status"] == "live" and _visible(copy)[-1][1] > term.stop:
                reason = "It was superseded in the TypeScript Cairn."
                self._client.end(copy["fact"]["id"], reason, at=format_time(term.stop))
                self._report.added["end"] += 1
                self._held[term.slot] = _Held.read(self._client, term.slot)

    def add(self, term: Term) -> None:
        fact = term.fact
        if copies := self._held[term.slot].copies(fact):
            self._report.present["fact"] += 1
            last = _visible(copies[-1])
            is_interrupted = last and last[-1][1] in term.interruptions
            name = self._place(term._replace(start=last[-1][1])) if is_interrupted else copies[-1]["fact"]["id"]
        elif fact.retraction:
            # Only `supersede` always makes a fact of its own. This one is in the past, and is retracted at once.
            self._retract(name := self._assert(term, "supersede")["fact"]["id"], fact.retraction)
        else:
            name = self._place(term)
        self._ids[fact_id(fact.number)] = name

    def _place(self, term: Term) -> str:
        """Add it up to where the store has the same value. Returns the fact that holds it at its start."""
        same = (e for e in self._held[term.slot].same_value(term.fact) if holdings.is_seen_by(self._client, e))
        spans = [(start, e["fact"]["id"]) for e in same for start, stop in _visible(e) if stop > term.start]
        begins, name = min(spans, default=(FOREVER, ""))
        if begins <= term.start:
            self._report.present["fact"] += 1
            return name
        term = term._replace(stop=min(term.stop, begins))
        response = self._assert(term, "dispute")
        old, name = fact_id(term.fact.number), response["fact"]["id"]
        if others := ", ".join(response["disputes"]):
            self._report.notice(old, f"It is {name} here, and disputes {others}, which says otherwise.")
        seconds = cast(float, term.fact.draft["validity"].get("staleAfterSeconds", FOREVER))
        if term.stop == FOREVER and term.fact.at + seconds * 1000 <= self._now:
            self._report.notice(old, f"It was stale, but as {name} its clock starts now. Check it again.")
        return name

    def _draft(self, term: Term) -> Draft:
        draft: Draft = {**term.fact.draft, "shared": True, "validFrom": format_time(term.start)}
        if term.stop != FOREVER:
            draft["validTo"] = format_time(term.stop)
        provenance = draft["provenance"]
        if provenance["kind"] == "inferred":
            draft["provenance"] = {**provenance, "from": [self._ids[name] for name in provenance["from"]]}
        return draft

    def _assert(self, term: Term, on_conflict: OnConflict) -> Asserted:
        request = {"kind": "assert", "idempotencyKey": random_name("key"), "session": _session(term.fact)}
        whole = {**request, "onConflict": on_conflict, "draft": self._draft(term)}
        response: Any = self._client.request(whole)
        if "projects" in response.get("error", {}).get("remedy", ()):
            response = self._client.request({**whole, "project": _NO_PROJECT})
        if response.get("error", {}).get("code") == "too-large" and on_conflict == "dispute":
            self._report.notice(fact_id(term.fact.number), "It has too many rivals to dispute, and joins them.")
            return self._assert(term, "add")
        asserted = cast(Asserted, accepted(response))
        self._report.added["fact"] += 1
        return asserted

    def _retract(self, name: str, old: OldRetraction) -> None:
        self._client.batch([{"kind": "retract", "factId": name, "reason": old.reason, "session": old.session}])
        self._report.added["retraction"] += 1


def send(client: Client, facts: list[OldFact], now: int, report: Report) -> None:
    """The drafts are valid, so a rejection is about the store and ends the run. Another run goes on from there."""
    terms = terms_of(facts)
    merge = _Merge(client, terms, now, report)
    # What an earlier run added gives way first, or it would be disputed by its own successors.
    for step in (merge.retract_copies, merge.end_copies, merge.add):
        for term in terms:
            step(term)
