"""Every fact that is visible at one moment, with what `Judge` would say of it, without judging each in turn.

    census = Census.of(db, page.moment, request)
    census.rows(f"SELECT {FRESHNESS}, count(*) FROM {FACTS} GROUP BY 1")

Take one inside a read's transaction. Let SQLite do the counting: each row that reaches Python waits for the GIL.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

import orjson

from cairn.contract.envelope import Verdict
from cairn.contract.facts import Freshness
from cairn.contract.names import fact_number
from cairn.contract.scope import project_of
from cairn.contract.times import FOREVER
from cairn.memory.facts.spans import Span, visible_sql
from cairn.memory.facts.tables import LAST_CHECK
from cairn.memory.freshness import Judge
from cairn.memory.paging import Moment
from cairn.memory.surveys.sharing import Findings, findings
from cairn.memory.voids import void_sql
from cairn.store import log
from cairn.store.database import Database, as_array, rows

T = TypeVar("T")

_CONFIRMATIONS = f"""marks m WHERE m.fact = g.id AND m.kind = 'confirmed' AND m.at <= :known
                     AND NOT {void_sql("m.position")}"""
_STALE_AT = f"g.stale_after + coalesce((SELECT {LAST_CHECK} FROM {_CONFIRMATIONS}), g.first_asserted_at)"
_AGED = f"WHEN g.expires_at <= :valid THEN 'expired' WHEN g.stale_after NOT NULL AND {_STALE_AT} <= :valid THEN 'stale'"
_BY_AGE = f"CASE {_AGED} ELSE 'fresh' END"

# Rows `g` of `gists`: those that are visible in the project, shared ones included. The rest are said of such a row.
FACTS = f"gists g WHERE (:project IS NULL OR g.project IN (:project, '')) AND {visible_sql('g.id')}"
FRESHNESS = f"CASE {_AGED} WHEN g.id IN (SELECT value FROM json_each(:shaken)) THEN 'stale' ELSE 'fresh' END"
TRUST = f"""(SELECT CASE max(reviewed) WHEN 1 THEN 'human-reviewed' WHEN 0 THEN 'machine-confirmed'
             ELSE 'unverified' END FROM {_CONFIRMATIONS})"""
# Rows `d` of `disputes`: those in which the other fact is visible.
DISPUTES = f"disputes d WHERE d.at <= :known AND NOT {void_sql('d.position')} AND {visible_sql('d.other')}"
DISPUTED = f"g.id IN (SELECT d.fact FROM {DISPUTES})"

_FAILED = "(SELECT basis FROM verdicts WHERE status != 'holds')"
# Those whose evidence has ever failed a check.
_DOUBTED = f"""SELECT g.id FROM gists g WHERE g.id IN (
        SELECT value FROM json_each(:reported) UNION SELECT refs ->> 'fact' FROM events WHERE position IN {_FAILED}
        UNION SELECT fact FROM marks WHERE cites AND position IN {_FAILED})
    AND {visible_sql("g.id")} AND {_BY_AGE} = 'fresh'"""
# A premise's state is null if it is a note, a relation or not visible.
_PREMISES = f"""SELECT json_group_array(json_array(p.fact, p.premise, (
        SELECT {_BY_AGE} FROM gists g WHERE g.id = p.premise AND {visible_sql("g.id")})))
    FROM premises p CROSS JOIN gists g ON g.id = p.fact WHERE {visible_sql("g.id")} AND {_BY_AGE} = 'fresh'"""
_ON_OTHERS = """SELECT DISTINCT fact FROM premises
                WHERE fact IN (SELECT id FROM gists) AND premise NOT IN (SELECT id FROM gists)"""
# A fact's own interval counts even where no span shows it: it may be a premise, or stand in for one.
_NEXT = f"""SELECT min(valid_from) FILTER (WHERE valid_from > :valid), min(valid_to),
        (SELECT min(iif(valid_from > :valid, valid_from, valid_to)) FROM facts WHERE valid_to > :valid),
        (SELECT min(ends_at) FROM marks WHERE ends_at > :valid),
        (SELECT min(at) FROM (SELECT coalesce(g.expires_at, {_STALE_AT}) AS at FROM gists g
                              WHERE coalesce(g.expires_at, g.stale_after) NOT NULL) WHERE at > :valid)
    FROM spans WHERE known_to > :known AND known_from <= :known AND valid_to > :valid"""


class Census:
    def __init__(self, db: Database, moment: Moment, project: str | None, verdicts: Iterable[Verdict] = ()) -> None:
        self._db, self._moment, self._project, self._verdicts = db, moment, project, list(verdicts)
        self._head = log.head(db)

    @classmethod
    def of(cls, db: Database, moment: Moment, request: Mapping[str, Any]) -> "Census":
        return cls(db, moment, project_of(request), request.get("context", {}).get("verdicts", ()))

    @cached_property
    def _findings(self) -> Findings:
        key = (self._moment.known, self._project, orjson.dumps(self._verdicts))
        return findings(self._db.filename, self._head.hash, key, self._moment, self._still_hold)

    def rows(self, sql: str, **bindings: Any) -> list[Any]:
        if ":shaken" in sql:
            bindings["shaken"] = self.once("shaken", lambda: as_array(self._shaken()))
        return rows(self._db, sql, {**self._moment._asdict(), "project": self._project, **bindings})

    def once(self, name: Hashable, work: Callable[[], T]) -> T:
        """Share what follows from this census alone. Nobody may change it, and it must not keep the database."""
        return self._findings.once(name, work)

    def _still_hold(self, earlier: Findings) -> bool:
        """With nothing written since, only time can have changed anything."""
        if not self._head.at <= earlier.moment.valid <= self._moment.valid:
            return False
        until, on_others = earlier.once("outlook", lambda: self._outlook(earlier.moment))
        return self._moment.valid < until and on_others == self._judged(on_others, self._moment)

    def _outlook(self, moment: Moment) -> tuple[int, dict[int, Freshness]]:
        """When a fact next begins, ends or ages; and the state of those that rest on what ages in other ways."""
        [times] = self.rows(_NEXT, valid=moment.valid)
        on_others = [number for (number,) in self.rows(_ON_OTHERS)]
        return min(time for time in (FOREVER, *times) if time is not None), self._judged(on_others, moment)

    def _judged(self, numbers: Iterable[int], moment: Moment) -> dict[int, Freshness]:
        judge = Judge(self._db, moment, self._verdicts)
        return {number: _freshness(judge, number) for number in numbers}

    def _shaken(self) -> set[int]:
        """The facts that are stale for their evidence or their premises. Only the doubtful ones are judged."""
        judge = Judge(self._db, self._moment, self._verdicts)
        reported = as_array(fact_number(verdict["factId"]) for verdict in self._verdicts)
        found = {number for (number,) in self.rows(_DOUBTED, reported=reported) if _freshness(judge, number) != "fresh"}
        for number, group in groupby(sorted(orjson.loads(self.rows(_PREMISES)[0][0])), itemgetter(0)):
            states = {premise: state for _, premise, state in group}
            if (
                not found.isdisjoint(states)
                or not {"stale", "expired"}.isdisjoint(states.values())
                or ((None in states.values() or max(states) > number) and _freshness(judge, number) != "fresh")
            ):
                found.add(number)
        return found


def _freshness(judge: Judge, number: int) -> Freshness:
    return judge.belief(Span(number, judge.moment.valid, FOREVER))[0]["freshness"]
