"""Answer `pods`."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from cairn.contract.names import fact_id
from cairn.contract.scope import project_of
from cairn.contract.surveys.pods import LinkKind, Pod, PodCounts, PodFact, PodLink, PodList, Pods
from cairn.contract.times import format_time
from cairn.contract.wording import shortened
from cairn.memory.paging import Page
from cairn.memory.surveys import register
from cairn.memory.surveys.census import Census, Entry
from cairn.store.database import Database

FACTS_SHOWN = 3
VALUE_CHARS = 200
# A pod's strongest, so that one pod cannot outgrow a page.
LINKS_MAX = 1000


def _ties(census: Census) -> Iterator[tuple[Entry, LinkKind, int]]:
    disputes = census.disputes
    for entry in [each for each in census.facts if each.supersedes or each.premises or each.id in disputes]:
        if entry.supersedes:
            yield entry, "supersedes", entry.supersedes
        for premise in dict.fromkeys(entry.premises):
            if premise:
                yield entry, "rests-on", premise
        for other in disputes.get(entry.id, ()):
            # A dispute is recorded on both sides, and the later one raised it.
            if other < entry.id:
                yield entry, "disputes", other


class _Tally:
    def __init__(self, census: Census, project: str | None) -> None:
        self._unfresh = census.unfresh
        self._counted: dict[str, tuple[PodCounts, list[PodLink]]] = {}
        self.facts: dict[str, list[Entry]] = defaultdict(list)
        for entry in census.facts:
            self.facts[entry.contributor].append(entry)
        self._newest = {key: facts[-1] for key, facts in self.facts.items()}
        self._links: dict[str, list[tuple[str, LinkKind]]] = defaultdict(list)
        for entry, kind, number in _ties(census):
            other = census.entries.get(number)
            if not other or other.contributor == entry.contributor:
                continue
            if project is None or other.project in (project, None):
                self._links[entry.contributor].append((other.contributor, kind))
                if other.contributor not in self._newest or other.id > self._newest[other.contributor].id:
                    self._newest[other.contributor] = other
        firsts = {entry.contributor: entry.id for entry in reversed(register.in_order(census.entries))}
        # By each one's first fact ever, so that a pod keeps its rank when that fact is superseded.
        self.in_order = sorted((firsts[key], key) for key in self._newest)

    def __len__(self) -> int:
        return len(self._newest)

    def __contains__(self, key: str) -> bool:
        return key in self._newest

    def fact(self, entry: Entry) -> PodFact:
        return {
            "id": fact_id(entry.id),
            "entity": entry.entity,
            "attribute": entry.attribute,
            "value": shortened(entry.value, VALUE_CHARS),
            "freshness": self._unfresh.get(entry.id, "fresh"),
        }

    def _count(self, key: str) -> tuple[PodCounts, list[PodLink]]:
        counts = Counter(map(self._unfresh.get, [entry.id for entry in self.facts[key]]))
        links = Counter(self._links[key]).most_common(LINKS_MAX)
        return (
            {"fresh": counts[None], "stale": counts["stale"], "expired": counts["expired"]},
            [{"to": to, "kind": kind, "count": count} for (to, kind), count in links],
        )

    def pod(self, key: str, shown: int) -> Pod:
        facts, newest = self.facts[key], self._newest[key]
        counts, links = self._counted.get(key) or self._counted.setdefault(key, self._count(key))
        return {
            "key": key,
            "agent": newest.agent,
            "lastAt": format_time(newest.asserted_at),
            "freshness": counts,
            "facts": [self.fact(entry) for entry in facts[: -shown - 1 : -1]],
            "links": links,
        }


def _list_pods(tally: _Tally, page: Page, response: PodList) -> None:
    last = page.after
    for rank, key in tally.in_order:
        if rank <= page.after:
            continue
        if not page.admits(pod := tally.pod(key, FACTS_SHOWN)):
            response["nextCursor"] = page.cursor(last)
            return
        response["pods"].append(pod)
        last = rank


def _open_pod(tally: _Tally, key: str, page: Page, response: PodList) -> None:
    response["pods"].append(pod := tally.pod(key, 0))
    last = page.after
    for entry in reversed(tally.facts[key]):
        if page.after and entry.id >= page.after:
            continue
        fact = tally.fact(entry)
        if not page.admits(fact if pod["facts"] else [fact, pod]):
            response["nextCursor"] = page.cursor(last)
            return
        pod["facts"].append(fact)
        last = entry.id


def pods(db: Database, request: Pods, now: int) -> PodList:
    page, project = Page(request, db, now), project_of(request)
    census = Census(db, page.moment, project, request.get("context", {}).get("verdicts", ()))
    tally = census.once("pods", lambda: _Tally(census, project))
    response: PodList = {
        "kind": "pods",
        "pods": [],
        "total": len(tally),
        "validAt": format_time(page.moment.valid),
        "knownAt": format_time(page.moment.known),
    }
    if "contributor" not in request:
        _list_pods(tally, page, response)
    elif request["contributor"] in tally:
        _open_pod(tally, request["contributor"], page, response)
    return response
