"""Answer `pods`."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field

import orjson

from cairn.contract.names import fact_id
from cairn.contract.surveys.pods import Pod, PodCounts, PodFact, PodLink, PodList, Pods
from cairn.contract.times import format_time
from cairn.contract.wording import shortened
from cairn.memory.paging import Page
from cairn.memory.surveys.census import DISPUTES, FACTS, FRESHNESS, Census
from cairn.store.database import Database, as_array

FACTS_SHOWN = 3
VALUE_CHARS = 200
# A pod's strongest, so that one pod cannot outgrow a page.
LINKS_MAX = 1000

_COUNTS = f"SELECT contributor, {FRESHNESS}, json_group_array(id) FROM {FACTS} GROUP BY 1, 2"
# A dispute is recorded on both sides, and the later one raised it.
_LINKS = f"""
WITH ties (fact, kind, other) AS (
    SELECT id, 'supersedes', supersedes FROM gists WHERE supersedes
    UNION ALL SELECT fact, 'rests-on', premise FROM premises
    UNION ALL SELECT DISTINCT fact, 'disputes', other FROM {DISPUTES} AND other < fact),
links AS (
    SELECT g.contributor AS own, o.contributor AS other, kind, count(*) AS count,
           max(o.id) AS newest, min(g.id) AS first
    FROM ties CROSS JOIN gists o CROSS JOIN {FACTS} AND g.id = ties.fact AND o.id = other
    AND o.contributor != g.contributor AND (:project IS NULL OR o.project IN (:project, '')) GROUP BY 1, 2, 3)
SELECT json_group_array(json_array(own, other, kind, count, newest) ORDER BY count DESC, first, kind DESC) FROM links"""
_FIRSTS = "SELECT contributor, min(id) FROM gists GROUP BY 1"
_SHOWN = f"SELECT id, entity, attribute, plain_value, {FRESHNESS} FROM {FACTS}"
_LATEST = """SELECT contributor, agent, asserted_at FROM json_each(:ids) CROSS JOIN gists g ON g.id = value
             CROSS JOIN facts f ON f.id = value"""


@dataclass(slots=True)
class _Tally:
    # Its first fact ever, so that a pod keeps its rank when that fact is superseded.
    rank: int = 0
    newest: int = 0
    shown: list[int] = field(default_factory=list)
    counts: PodCounts = field(default_factory=lambda: PodCounts(fresh=0, stale=0, expired=0))
    links: list[PodLink] = field(default_factory=list)


def _tallies(census: Census) -> dict[str, _Tally]:
    """By contributor, in order of rank."""
    found = defaultdict[str, _Tally](_Tally)
    for key, freshness, ids in census.rows(_COUNTS):
        tally, numbers = found[key], orjson.loads(ids)
        tally.counts[freshness] = len(numbers)  # type: ignore[literal-required]
        tally.shown = heapq.nlargest(FACTS_SHOWN, tally.shown + numbers)
        tally.newest = tally.shown[0]
    for key, other, kind, count, newest in orjson.loads(census.rows(_LINKS)[0][0]):
        found[other].newest = max(found[other].newest, newest)
        if len(links := found[key].links) < LINKS_MAX:
            links.append({"to": other, "kind": kind, "count": count})
    for key, first in census.rows(_FIRSTS):
        if key in found:
            found[key].rank = first
    return dict(sorted(found.items(), key=lambda pair: pair[1].rank))


def _facts(census: Census, which: str, **bindings: object) -> dict[int, PodFact]:
    return {
        number: {
            "id": fact_id(number),
            "entity": entity,
            "attribute": attribute,
            "value": shortened(value, VALUE_CHARS),
            "freshness": freshness,
        }
        for number, entity, attribute, value, freshness in census.rows(f"{_SHOWN} AND {which}", **bindings)
    }


def _bare(census: Census, tallies: dict[str, _Tally]) -> dict[str, Pod]:
    """Without their facts."""
    return {
        key: {
            "key": key,
            "agent": agent,
            "lastAt": format_time(at),
            "freshness": tallies[key].counts,
            "facts": [],
            "links": tallies[key].links,
        }
        for key, agent, at in census.rows(_LATEST, ids=as_array(tally.newest for tally in tallies.values()))
    }


def _list_pods(census: Census, tallies: dict[str, _Tally], page: Page, response: PodList) -> None:
    tallies = dict([pair for pair in tallies.items() if pair[1].rank > page.after][: page.limit + 1])
    ids = as_array(number for tally in tallies.values() for number in tally.shown)
    bare, facts = _bare(census, tallies), _facts(census, "id IN (SELECT value FROM json_each(:ids))", ids=ids)
    last = page.after
    for key, tally in tallies.items():
        bare[key]["facts"] = [facts[number] for number in tally.shown]
        if not page.admits(bare[key]):
            response["nextCursor"] = page.cursor(last)
            return
        response["pods"].append(bare[key])
        last = tally.rank


def _open_pod(census: Census, key: str, tally: _Tally, page: Page, response: PodList) -> None:
    response["pods"].append(pod := _bare(census, {key: tally})[key])
    which = "contributor = :key AND id BETWEEN :first AND :last ORDER BY id DESC LIMIT :limit"
    bounds = {"first": tally.rank, "last": page.after - 1 if page.after else tally.newest}
    last = page.after
    for number, fact in _facts(census, which, key=key, limit=page.limit + 1, **bounds).items():
        if not page.admits(fact if pod["facts"] else [fact, pod]):
            response["nextCursor"] = page.cursor(last)
            return
        pod["facts"].append(fact)
        last = number


def pods(db: Database, request: Pods, now: int) -> PodList:
    page = Page(request, db, now)
    census = Census.of(db, page.moment, request)
    tallies = census.once("pods", lambda: _tallies(census))
    response: PodList = {
        "kind": "pods",
        "pods": [],
        "total": len(tallies),
        "validAt": format_time(page.moment.valid),
        "knownAt": format_time(page.moment.known),
    }
    if "contributor" not in request:
        _list_pods(census, tallies, page, response)
    elif (key := request["contributor"]) in tallies:
        _open_pod(census, key, tallies[key], page, response)
    return response
