"""Every fact that is visible at one moment, with what `Judge` would say of it, without judging each in turn.

    census = Census(db, page.moment, project_of(request))
    stale = [entry for entry in census.facts if census.freshness(entry.id) == "stale"]

Take one inside a read's transaction. A process's first reads the whole log: see register.py, which has `Entry`.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, wraps
from typing import TypeVar

import orjson

from cairn.contract.envelope import Verdict
from cairn.contract.facts import Freshness
from cairn.contract.names import fact_number
from cairn.contract.notes import Trust
from cairn.contract.times import FOREVER
from cairn.memory.facts.spans import AT_MOMENT, Span
from cairn.memory.facts.tables import LAST_CHECK, Confirmations
from cairn.memory.freshness import Judge
from cairn.memory.paging import Moment
from cairn.memory.surveys import register
from cairn.memory.surveys.register import Entry
from cairn.memory.surveys.sharing import Findings, findings
from cairn.memory.voids import void_sql
from cairn.store import log
from cairn.store.database import Database, column, row, rows

__all__ = ["Census", "Entry"]

T = TypeVar("T")

_UNCONFIRMED = Confirmations()
_VISIBLE = f"SELECT json_group_array(fact) FROM spans INDEXED BY spans_by_time WHERE {AT_MOMENT}"
_CONFIRMED = f"""
SELECT fact, count(*), max(reviewed), {LAST_CHECK}, max(position) FILTER (WHERE cites)
FROM marks m WHERE kind = 'confirmed' AND at <= :known AND NOT {void_sql("m.position")} GROUP BY fact"""
_NEXT = """SELECT min(valid_from) FILTER (WHERE valid_from > :valid), min(valid_to),
                  (SELECT min(ends_at) FROM marks WHERE ends_at > :valid)
           FROM spans WHERE known_to > :known AND known_from <= :known AND valid_to > :valid"""
_DISPUTES = f"""SELECT DISTINCT fact, other FROM disputes d
                WHERE at <= :known AND NOT {void_sql("d.position")} ORDER BY fact, other"""


def _shared(work: Callable[["Census"], T]) -> "cached_property[T]":
    return cached_property(wraps(work)(lambda census: census.once(work.__name__, lambda: work(census))))


class Census:
    """Each part is worked out when it is first used, and is shared with other requests: never change one."""

    def __init__(self, db: Database, moment: Moment, project: str | None, verdicts: Iterable[Verdict] = ()) -> None:
        self._db, self._moment, self._project, self._verdicts = db, moment, project, list(verdicts)
        # Any fact by its number, visible or not. Only for looking up.
        self.entries = register.entries(db)
        self._head = log.head(db)
        key = (db.filename, self._head.hash, moment.known, project, orjson.dumps(self._verdicts))
        self._findings = findings(key, moment, self._still_hold)

    def once(self, name: Hashable, work: Callable[[], T]) -> T:
        """Share what follows from the spans and from this census alone. It must not keep the database."""
        return self._findings.once(name, work)

    def _still_hold(self, earlier: Findings) -> bool:
        """With nothing written since, only time can have changed anything."""
        if not self._head.at <= earlier.moment.valid <= self._moment.valid:
            return False
        until, on_notes = earlier.once("outlook", lambda: self._outlook(earlier.moment))
        return self._moment.valid < until and on_notes == self._judged(on_notes, self._moment)

    def _outlook(self, moment: Moment) -> tuple[int, dict[int, Freshness]]:
        """When a fact next begins, ends or ages; and the state of those that rest on notes, which age in other ways."""
        confirmed, entries = self._confirmed_at(moment), register.in_order(self.entries)
        times = {FOREVER, *row(self._db, _NEXT, moment._asdict()), *(entry.expires_at for entry in entries)}
        times.update(
            (confirmed.get(entry.id, _UNCONFIRMED).latest_at or entry.first_asserted_at) + entry.stale_after
            for entry in entries
            if entry.stale_after is not None
        )
        on_notes = [e.id for e in entries if None in e.premises and e.position <= self._head.position]
        return min(time for time in times if time is not None and time > moment.valid), self._judged(on_notes, moment)

    def _judged(self, numbers: Iterable[int], moment: Moment) -> dict[int, Freshness]:
        judge = Judge(self._db, moment, self._verdicts)
        return {number: judge.belief(Span(number, moment.valid, FOREVER))[0]["freshness"] for number in numbers}

    def _confirmed_at(self, moment: Moment) -> dict[int, Confirmations]:
        return {fact: Confirmations(*rest) for fact, *rest in rows(self._db, _CONFIRMED, moment._asdict())}

    @_shared
    def _everywhere(self) -> list[Entry]:
        numbers = sorted(orjson.loads(row(self._db, _VISIBLE, self._moment._asdict())[0]))
        return list(map(self.entries.__getitem__, numbers))

    @_shared
    def facts(self) -> list[Entry]:
        """Those that are visible in the project, shared ones included and `cairn.` ones not, lowest number first."""
        project = self._project
        return [e for e in self._everywhere if e.is_stated and (project is None or e.project in (project, None))]

    @_shared
    def visible(self) -> set[int]:
        """In any project, and under any attribute."""
        return {entry.id for entry in self._everywhere}

    @_shared
    def confirmed(self) -> dict[int, Confirmations]:
        """Only facts that have a confirmation."""
        return self._confirmed_at(self._moment)

    @_shared
    def disputes(self) -> dict[int, list[int]]:
        """Each visible fact that is disputed, with its `disputedBy`."""
        found: dict[int, list[int]] = {}
        for fact, other in rows(self._db, _DISPUTES, {"known": self._moment.known}):
            if fact in self.visible and other in self.visible:
                found.setdefault(fact, []).append(other)
        return found

    @_shared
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
