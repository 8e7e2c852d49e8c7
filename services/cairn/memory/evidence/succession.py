"""What a fact cites, and which predecessor stands in for it where that evidence fails."""

from collections.abc import Iterator

from cairn.contract.checking import Citation
from cairn.contract.names import fact_number
from cairn.memory.evidence.verdicts import Verdicts
from cairn.memory.facts.tables import Confirmations, StoredFact, confirmations, evidence_of, get_fact, standing
from cairn.memory.paging import Moment
from cairn.store.database import Database

_UNCONFIRMED = Confirmations()
# Each branch that supersedes a fact puts one more between main and its own.
_PREDECESSORS_MAX = 8


class Succession:
    def __init__(self, db: Database, moment: Moment, verdicts: Verdicts) -> None:
        self._db, self._moment, self._verdicts = db, moment, verdicts

    def confirmed(self, stored: StoredFact) -> Confirmations:
        valid, known = self._moment
        return confirmations(self._db, stored.id, known, valid) if stored.marked else _UNCONFIRMED

    def cited_by(self, stored: StoredFact, confirmed: Confirmations) -> list[Citation]:
        fact, basis = stored.fact, confirmed.citing_position or stored.position
        return self._verdicts.cite(fact["id"], fact["project"], basis, evidence_of(self._db, stored, confirmed))

    def _predecessors(self, stored: StoredFact) -> Iterator[StoredFact]:
        """The nearest first, but for those that have gone for another reason."""
        valid, known = self._moment
        for _ in range(_PREDECESSORS_MAX):
            if not (number := fact_number(stored.fact["supersedes"] or "")):
                return
            stored = get_fact(self._db, number)
            state = standing(self._db, number, stored.position, known)
            if state.stands and stored.valid_from <= valid < min(state.ends_at, stored.valid_to):
                yield stored

    def stand_in(self, live: StoredFact) -> tuple[StoredFact | None, list[Citation]]:
        """The nearest predecessor that holds where this fact does not, and all the evidence that decides it."""
        citations = self.cited_by(live, self.confirmed(live))
        failures = [verdict for verdict in self._verdicts.of(citations) if verdict["status"] != "holds"]
        found = None
        for earlier in self._predecessors(live) if citations else ():
            cited = self.cited_by(earlier, self.confirmed(earlier))
            citations += ({**each, "standsFor": live.fact["id"]} for each in cited)
            verdicts = self._verdicts.of(cited)
            holds = len(verdicts) == len(cited) and all(verdict["status"] == "holds" for verdict in verdicts)
            # One that cites nothing cannot be checked, so it stands in only for other branches' work.
            if failures and not found and holds and (cited or all(each.get("elsewhere") for each in failures)):
                found = earlier
            failures += [verdict for verdict in verdicts if failures and verdict["status"] != "holds"]
        return found, citations
