"""Every fact that is visible at one moment, with what `Judge` would say of it, without judging each in turn.

    census = Census(db, page.moment, project_of(request))
    stale = [entry for entry in census.facts if census.freshness(entry.id) == "stale"]

Take one inside a read's transaction. A process's first reads the whole log: see register.py, which has `Entry`.
"""

from collections.abc import Iterable
from functools import cached_property

import orjson

from cairn.contract.envelope import Verdict
from cairn.contract.facts import Freshness
from cairn.contract.names import fact_number
from cairn.contract.notes import Trust
from cairn.contract.times import FOREVER
from cairn.memory.facts.spans import AT_MOMENT, Span
from cairn.memory.facts.tables import Confirmations
from cairn.memory.freshness import Judge
from cairn.memory.paging import Moment
from cairn.memory.surveys import register
from cairn.memory.surveys.register import Entry
from cairn.memory.voids import void_sql
from cairn.store.database import Database, column, row, rows

__all__ = ["Census", "Entry"]

_UNCONFIRMED = Confirmations()
_VISIBLE = f"SELECT json_group_array(fact) FROM spans INDEXED BY spans_by_time WHERE {AT_MOMENT}"
_CONFIRMED = f"""
SELECT fact, count(*), max(reviewed), max(at) FILTER (WHERE at <= :valid), max(position) FILTER (WHERE cites)
FROM marks m WHERE kind = 'confirmed' AND at <= :known AND NOT {void_sql("m.position")} GROUP BY fact"""
_DISPUTES = f"""SELECT DISTINCT fact, other FROM disputes d
                WHERE at <= :known AND NOT {void_sql("d.position")} ORDER BY fact, other"""


class Census:
    """All but `entries` and `facts` is worked out when it is first used."""

    def __init__(self, db: Database, moment: Moment, project: str | None, verdicts: Iterable[Verdict] = ()) -> None:
        self._db, self._moment, self._verdicts = db, moment, list(verdicts)
        # Any fact by its number, visible or not. Only for looking up.
        self.entries = register.entries(db)
        numbers = sorted(orjson.loads(row(db, _VISIBLE, moment._asdict())[0]))
        self._everywhere = list(map(self.entries.__getitem__, numbers))
        # Those that are visible in the project, shared ones included and `cairn.` ones not, lowest number first.
        self.facts: list[Entry] = [
            entry
            for entry in self._everywhere
            if entry.is_stated and (project is None or entry.project in (project, None))
        ]

    @cached_property
    def visible(self) -> set[int]:
        """In any project, and under any attribute."""
        return {entry.id for entry in self._everywhere}

    @cached_property
    def confirmed(self) -> dict[int, Confirmations]:
        """Only facts that have a confirmation."""
        return {fact: Confirmations(*rest) for fact, *rest in rows(self._db, _CONFIRMED, self._moment._asdict())}

    @cached_property
    def disputes(self) -> dict[int, list[int]]:
        """Each visible fact that is disputed, with its `disputedBy`."""
        found: dict[int, list[int]] = {}
        for fact, other in rows(self._db, _DISPUTES, {"known": self._moment.known}):
            if fact in self.visible and other in self.visible:
                found.setdefault(fact, []).append(other)
        return found

    @cached_property
    def unfresh(self) -> dict[int, Freshness]:
        """Each visible fact that is stale or expired. Only what has failed evidence or a doubtful premise is judged."""
        judge, valid = Judge(self._db, self._moment, self._verdicts), self._moment.valid
        doubted, confirmed, visible = self._doubted(), self.confirmed, self.visible
        found: dict[int, Freshness] = {}
        for entry in self._everywhere:
            number, premises = entry.id, entry.premises
            if valid >= entry.expires_at:
                found[number] = "expired"
                continue
            if entry.stale_after is not None:
                checked_at = confirmed.get(number, _UNCONFIRMED).latest_at or entry.first_asserted_at
                if valid >= checked_at + entry.stale_after:
                    found[number] = "stale"
                    continue
            if premises and any(premise in found for premise in premises):
                found[number] = "stale"
            elif number in doubted or (premises and not all(p and p < number and p in visible for p in premises)):
                freshness = judge.belief(Span(number, valid, FOREVER))[0]["freshness"]
                if freshness != "fresh":
                    found[number] = freshness
        return found

    def _doubted(self) -> set[int | None]:
        """The facts whose evidence has ever failed a check."""
        doubted = {fact_number(verdict["factId"]) for verdict in self._verdicts}
        if bases := set(column(self._db, "SELECT basis FROM verdicts WHERE status != 'holds'")):
            doubted.update(entry.id for entry in self._everywhere if entry.position in bases)
            doubted.update(fact for fact, each in self.confirmed.items() if each.citing_position in bases)
        return doubted

    def freshness(self, number: int) -> Freshness:
        return self.unfresh.get(number, "fresh")

    def trust(self, number: int) -> Trust:
        return self.confirmed.get(number, _UNCONFIRMED).trust
