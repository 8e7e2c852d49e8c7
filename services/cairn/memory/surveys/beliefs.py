"""Answer `beliefs`."""

import heapq
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import orjson

from cairn.contract.limits import BELIEFS_DEFAULT, BELIEFS_MAX
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, fact_number
from cairn.contract.scope import project_of
from cairn.contract.surveys.beliefs import BeliefCounts, BeliefFilter, BeliefList, Beliefs
from cairn.contract.times import format_time
from cairn.memory.facts import spans
from cairn.memory.freshness import Judge
from cairn.memory.paging import Page
from cairn.memory.surveys.census import Census, Entry
from cairn.store.database import Database, column

_FRESHNESS = {"fresh": 0, "stale": 1, "expired": 2}
_ASSURANCE = {"told": 0, "observed": 1, "inferred": 2}
_Reading = Callable[[Entry], Any]


def _by_age(db: Database, request: Beliefs, page: Page, start: int) -> list[int]:
    """Straight from the store, so that a first page never waits for a census."""
    names = request.get("filter", {}).get("ids")
    named = "" if names is None else "AND fact IN (SELECT value FROM json_each(:ids))"
    # The plus keeps SQLite on the table's own order.
    sql = f"""SELECT fact FROM spans CROSS JOIN slots ON id = slot
              WHERE +known_to > :known AND known_from <= :known AND +valid_to > :valid AND valid_from <= :valid {named}
              AND attribute NOT GLOB '{RESERVED_ATTRIBUTE_PREFIX}*' AND (:project IS NULL OR project IN (:project, ''))
              ORDER BY fact {"ASC" if request.get("descending") else "DESC"} LIMIT :limit OFFSET :start"""
    bindings = {"project": project_of(request), "limit": page.limit + 1, "start": start, **page.moment._asdict()}
    return column(db, sql, bindings | {"ids": orjson.dumps([fact_number(name) for name in names or ()]).decode()})


def _named(census: Census, wanted: BeliefFilter) -> list[Entry]:
    """Those that pass the filters which have no breakdown."""
    found = census.facts
    if "ids" in wanted:
        numbers = set(map(fact_number, wanted["ids"]))
        found = [each for each in found if each.id in numbers]
    if "entity" in wanted:
        found = [each for each in found if each.entity == wanted["entity"]]
    if "contributor" in wanted:
        found = [each for each in found if each.contributor == wanted["contributor"]]
    for word in set(wanted.get("text", "").casefold().split()):
        found = [e for e in found if word in f"{e.entity} {e.attribute} {e.value} {e.source}".casefold()]
    return found


def _facets(census: Census) -> dict[str, _Reading]:
    return {
        "freshness": lambda entry: census.freshness(entry.id),
        "assurance": lambda entry: entry.kind,
        "trust": lambda entry: census.trust(entry.id),
        "disputed": lambda entry: entry.id in census.disputes,
    }


def _passing(census: Census, found: list[Entry], wanted: BeliefFilter, but: str = "") -> list[Entry]:
    for name, of in _facets(census).items():
        if name != but and (value := wanted.get(name)) is not None:
            found = [entry for entry in found if of(entry) == value]
    return found


def _counts(census: Census, named: list[Entry], wanted: BeliefFilter, matching: int) -> BeliefCounts:
    by = {name: Counter(map(of, _passing(census, named, wanted, but=name))) for name, of in _facets(census).items()}
    return {
        "total": len(census.facts),
        "matching": matching,
        "freshness": dict(by["freshness"]),
        "assurance": dict(by["assurance"]),
        "trust": dict(by["trust"]),
        "disputed": by["disputed"][True],
    }


def _sorted(census: Census, found: list[Entry], request: Beliefs, most: int) -> list[Entry]:
    """Equals stay newest first, and facts with no confidence come last, in either direction."""
    is_descending = request.get("descending", False)
    unknown = -1 if is_descending else 2
    keys: dict[str, _Reading] = {
        "entity": lambda entry: (entry.entity.casefold(), entry.attribute.casefold()),
        "attribute": lambda entry: (entry.attribute.casefold(), entry.entity.casefold()),
        "freshness": lambda entry: _FRESHNESS[census.freshness(entry.id)],
        "assurance": lambda entry: _ASSURANCE[entry.kind],
        "confidence": lambda entry: unknown if entry.confidence is None else entry.confidence,
        "project": lambda entry: entry.project or "",
        "source": lambda entry: entry.source.casefold(),
    }
    if request.get("sort", "age") == "age":
        return found[:most] if is_descending else found[: -most - 1 : -1]
    first = heapq.nlargest if is_descending else heapq.nsmallest
    return first(most, found[::-1], key=keys[request["sort"]])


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
    if sort == "age" and wanted.keys() <= {"ids"} and not request.get("counts"):
        numbers = _by_age(db, request, page, start)
    else:
        census = Census(db, page.moment, project_of(request), request.get("context", {}).get("verdicts", ()))
        named = _named(census, wanted)
        found = _passing(census, named, wanted)
        numbers = [entry.id for entry in _sorted(census, found, request, start + page.limit + 1)[start:]]
        if request.get("counts"):
            count = partial(_counts, census, named, wanted, len(found))
            response["counts"] = count() if wanted else census.once("counts", count)
    judge = Judge.of(db, page.moment, request)
    for passed, number in enumerate(numbers, start):
        span = spans.span_at(db, number, *page.moment)
        assert span is not None, f"fact {number} was listed, but is not visible"
        belief, citations = judge.belief(span)
        if not page.admits(belief, citations):
            response["nextCursor"] = page.cursor(passed)
            break
        response["beliefs"].append(belief)
        response["toCheck"] += citations
    return response
