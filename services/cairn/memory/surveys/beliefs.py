"""Answer `beliefs`."""

from collections import Counter
from functools import partial
from typing import Any

from cairn.contract.limits import BELIEFS_DEFAULT, BELIEFS_MAX
from cairn.contract.names import fact_number
from cairn.contract.surveys.beliefs import BeliefCounts, BeliefFilter, BeliefList, Beliefs
from cairn.contract.times import format_time
from cairn.memory.facts import spans
from cairn.memory.freshness import Judge
from cairn.memory.paging import Page
from cairn.memory.surveys.census import DISPUTED, FACTS, FRESHNESS, TRUST, Census
from cairn.store.database import Database, as_array, folded_sql

_TEXT = folded_sql("concat_ws(' ', entity, attribute, plain_value, source)")
# The filters that have a breakdown, and those that have none.
_FACETS = {"freshness": FRESHNESS, "assurance": "assurance", "trust": TRUST, "disputed": DISPUTED}
_NAMED = {
    "ids": "g.id IN (SELECT value FROM json_each(:ids))",
    "entity": "g.id IN (SELECT fact FROM slots s CROSS JOIN spans ON slot = s.id WHERE s.entity = :entity)",
    "contributor": "contributor = :contributor",
    "text": f"""(WITH own (text) AS MATERIALIZED (SELECT {_TEXT})
                 SELECT NOT EXISTS (SELECT 1 FROM own CROSS JOIN words WHERE NOT instr(text, word)))""",
}
_WORDS = "WITH words (word) AS MATERIALIZED (SELECT value FROM json_each(:text))"
_FILTERS = _NAMED | {name: f"({sql}) = :{name}" for name, sql in _FACETS.items()}
_ORDERS = {
    "entity": [folded_sql("entity"), folded_sql("attribute")],
    "attribute": [folded_sql("attribute"), folded_sql("entity")],
    "freshness": [f"CASE {FRESHNESS} WHEN 'fresh' THEN 0 WHEN 'stale' THEN 1 ELSE 2 END"],
    "assurance": ["CASE assurance WHEN 'told' THEN 0 WHEN 'observed' THEN 1 ELSE 2 END"],
    "confidence": ["confidence"],
    "project": ["project"],
    "source": [folded_sql("source")],
}


def _passing(wanted: BeliefFilter, filters: dict[str, str]) -> str:
    return " AND ".join([FACTS, *(sql for name, sql in filters.items() if name in wanted)])


def _bindings(wanted: BeliefFilter) -> dict[str, Any]:
    words = set(wanted.get("text", "").casefold().split())
    return {**wanted, "ids": as_array(map(fact_number, wanted.get("ids", ()))), "text": as_array(words)}


def _order(sort: str, is_descending: bool) -> str:
    """Equals stay newest first, and facts with no confidence come last, in either direction."""
    if sort == "age":
        return "id" if is_descending else "id DESC"
    return ", ".join([*(f"{key} {'DESC' if is_descending else 'ASC'} NULLS LAST" for key in _ORDERS[sort]), "id DESC"])


def _counts(census: Census, wanted: BeliefFilter) -> BeliefCounts:
    sql = f"{_WORDS} SELECT {', '.join(_FACETS.values())}, count(*) FROM {_passing(wanted, _NAMED)} GROUP BY 1, 2, 3, 4"
    by: dict[str, Counter[Any]] = {name: Counter() for name in _FACETS}
    matching = 0
    for *values, count in census.rows(sql, **_bindings(wanted)):
        facets = dict(zip(_FACETS, values, strict=True))
        failed = {name for name, value in facets.items() if wanted.get(name, value) != value}
        matching += 0 if failed else count
        for name, value in facets.items():
            if failed <= {name}:
                by[name][value] += count
    return {
        "total": census.once("total", lambda: census.rows(f"SELECT count(*) FROM {FACTS}")[0][0]),
        "matching": matching,
        "freshness": dict(by["freshness"]),
        "assurance": dict(by["assurance"]),
        "trust": dict(by["trust"]),
        "disputed": by["disputed"][True],
    }


def beliefs(db: Database, request: Beliefs, now: int) -> BeliefList:
    wanted, sort = request.get("filter", {}), request.get("sort", "age")
    # A default that is spelled out is the same request to a cursor.
    asked = {**request, "filter": wanted, "sort": sort, "descending": request.get("descending", False)}
    page = Page(asked, db, now, BELIEFS_DEFAULT, BELIEFS_MAX)
    start = page.after or request.get("offset", 0)
    response: BeliefList = {
        "kind": "beliefs",
        "beliefs": [],
        "validAt": format_time(page.moment.valid),
        "knownAt": format_time(page.moment.known),
        "toCheck": [],
    }
    census, order = Census.of(db, page.moment, request), _order(sort, request.get("descending", False))
    sql = f"{_WORDS} SELECT id FROM {_passing(wanted, _FILTERS)} ORDER BY {order} LIMIT :limit OFFSET :start"
    found = census.rows(sql, limit=page.limit + 1, start=start, **_bindings(wanted))
    if request.get("counts"):
        count = partial(_counts, census, wanted)
        response["counts"] = count() if wanted else census.once("counts", count)
    judge = Judge.of(db, page.moment, request)
    for passed, (number,) in enumerate(found, start):
        span = spans.span_at(db, number, *page.moment)
        assert span is not None, f"fact {number} was listed, but is not visible"
        belief, citations = judge.belief(span)
        if not page.admits(belief, citations):
            response["nextCursor"] = page.cursor(passed)
            break
        response["beliefs"].append(belief)
        response["toCheck"] += citations
    return response
