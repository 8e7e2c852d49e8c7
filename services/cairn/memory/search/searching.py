"""Answer `search`, in steps, so that a door can ask the indexer between them and no thread waits for it."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from cairn.contract import limits
from cairn.contract.checking import Citation
from cairn.contract.notes import Mode
from cairn.contract.reading import HitExplanation
from cairn.contract.requests import Search
from cairn.contract.responses import Found, Hit
from cairn.contract.times import format_time
from cairn.memory.freshness import Judge
from cairn.memory.paging import Page
from cairn.memory.search import hits, passages
from cairn.memory.search.catalog import Floats, Follower
from cairn.memory.search.confidence import Evidence
from cairn.memory.search.eligibility import Eligibility
from cairn.memory.search.explaining import Trace, worth_telling
from cairn.memory.search.folding import Firsts
from cairn.memory.search.keywords import Matches
from cairn.memory.search.query import understand
from cairn.memory.search.ranking import Meaning, Ranking, Sum, rank
from cairn.memory.search.spans import Highlighter
from cairn.memory.search.widening import Connection, Widening
from cairn.store.database import Database

RERANKED = 40
# For each unit of the cross-encoder's logit. It is added to the score, which knows threads, authors and dates.
RERANK = 0.6
# `confident` looks at this many of the best hits.
_WITNESSES = 3
# Folding reads each duplicate, so a search looks at no more than this many.
_DUPLICATES_MAX = 1000
_DUPLICATES_LISTED = 10
_GUESSED_CHARS_MAX = 500


def likely_meaning(follower: Follower, request: Search, now: int) -> str | None:
    """`Searching.meaning`, unless the query has an alias or a new author. It is quick, and needs no store."""
    if request.get("mode") == "keyword" or len(request["query"]) > _GUESSED_CHARS_MAX:
        return None
    return understand(request["query"], follower.names, now).meaning if follower.names.authors else request["query"]


class Searching:
    """Create it, then `match_words`, `rank`, perhaps `shortlist` and `rerank`, and `answer`.

    The steps need no common snapshot: all that they read is fixed once the two times are.
    """

    def __init__(self, db: Database, follower: Follower, request: Search, now: int) -> None:
        self._request = request
        self._page = Page(request, db, now, limits.HITS_DEFAULT, limits.HITS_MAX)
        self._catalog = follower.latest(db).as_known(self._page.moment.known)
        self.query = understand(request["query"], self._catalog.names, self._page.moment.valid)
        self._eligibility = Eligibility(self._catalog, self._page.moment, request.get("filter", {}))
        self._graph = Widening(db, self._catalog, self._page.moment, request, self.query)
        # What the embedder reads, and the cross-encoder.
        self.meaning, self.question = map(self._graph.explained, (self.query.meaning, request["query"]))
        self.mode: Mode = request.get("mode", "hybrid")
        self.notices: list[str] = []
        self._matches: Matches | None = None
        self._sum = Sum(self._catalog, self._eligibility)
        self._similarity: Floats | None = None
        self._ranking = Ranking(np.zeros(0, np.float32), np.zeros(0, np.float32))
        self._shortlist: list[int | Connection] = []
        self._is_reranked = False
        self._trace = Trace() if request.get("explain") else None

    def match_words(self, db: Database) -> None:
        if len(self._catalog.key):
            self._matches = Matches(db, self._catalog, self.query, self._graph.stand_ins(db))
            if self.mode != "semantic":
                self._sum.add_words(db, self._matches)

    def fall_back(self, cause: str) -> None:
        self.mode = "keyword"
        self.notices.append(f"Searched by keyword only. {cause}")

    def _take(self, meaning: Meaning) -> None:
        passages_held = len(self._catalog.item_of)
        if not meaning.is_fluent and self.query.weights:
            effect = "keywords decided the ranking" if self.mode == "hybrid" else "the ranking is poor"
            self.notices.append(f"The model does not read this language, so {effect}. CAIRN_MODEL sets another.")
        # A name alone has no meaning that a model could compare.
        if (meaning.is_fluent and not self.query.is_only_names) or self.mode == "semantic":
            self._similarity = meaning.similarity[:passages_held]
            if waiting := passages_held - len(self._similarity):
                self.notices.append(f"Passages that only keywords can find until they are embedded: {waiting:,}.")

    def rank(self, db: Database, meaning: Meaning | None) -> None:
        if meaning is not None:
            self._take(meaning)
        if len(self._catalog.key) and self.query.weights:
            matches = None if self.mode == "semantic" else self._matches
            self._ranking = rank(db, self._sum, self.query, self._request, matches, self._similarity, self._trace)
        if self._trace:
            self._trace.note(ranked=self._ranking.item)
        self._graph.reach(db, self._eligibility, self._ranking, self._matches)
        if self._trace:
            self._trace.note(graph=self._ranking.item)

    def _score(self, found: int | Connection) -> float:
        return found.score if isinstance(found, Connection) else float(self._ranking.item[found])

    def _ranked(self, db: Database) -> Iterable[int | Connection]:
        items: Iterable[int | Connection] = (
            self._eligibility.ranked(db, scores) if len(scores := self._ranking.item) else ()
        )
        connections = sorted(self._graph.connections, key=self._score, reverse=True)
        return heapq.merge(items, connections, key=self._score, reverse=True)

    def _best_passage(self, item: int) -> int:
        span = self._catalog.passages_of(item)
        return int(span.start + (self._ranking.passage[span].argmax() if span.stop - span.start > 1 else 0))

    def _text(self, db: Database, found: int | Connection) -> str:
        if isinstance(found, Connection):
            return hits.of_relation(db, Judge(db, self._page.moment), found.path, found.score)[0]["text"]
        [text] = passages.texts(db, [self._best_passage(found) + 1])
        author = ["", *self._catalog.names.authors][self._catalog.author[found]]
        return f"{author}: {text}" if author else text

    def shortlist(self, db: Database) -> list[str]:
        """The texts for the cross-encoder."""
        self._shortlist = list(islice(self._ranked(db), RERANKED))
        return [self._text(db, found) for found in self._shortlist]

    def rerank(self, logits: Floats) -> None:
        self._is_reranked = True
        # From the lowest, so that none falls behind those that were not read.
        for found, gain in zip(self._shortlist, RERANK * (logits - logits.min(initial=np.inf)), strict=True):
            if isinstance(found, Connection):
                found.score += float(gain)
                found.reranked_by = float(gain)
            else:
                self._ranking.item[found] += gain

    def _hits(self, db: Database) -> Iterator[tuple[int | Connection, Hit, list[Citation]]]:
        """One for each thread if asked, and one for all that say the same."""
        catalog, by_thread = self._catalog, self._request.get("groupBy") == "thread"
        judge = Judge.of(db, self._page.moment, self._request)
        threads, folded = set(), 0
        said = Firsts[Hit]()
        for item in self._ranked(db):
            if isinstance(item, Connection):
                yield item, *hits.of_relation(db, judge, item.path, item.score)
                continue
            if (thread := int(catalog.thread[item]) if by_thread else item) in threads:
                continue
            threads.add(thread)
            key, passage = int(catalog.key[item]), self._best_passage(item) + 1
            hit, citations = hits.of_item(db, judge, key, passage, float(self._ranking.item[item]))
            setting = (hit.get("author"), hit.get("outsider"), hit["freshness"], hit["thread"] if by_thread else None)
            first = said.first(setting, passages.whole(hit["title"] or "", hit.get("heading", ""), hit["text"]), hit)
            if first is hit or folded >= _DUPLICATES_MAX:
                if path := self._graph.path_to(db, item):
                    hit["path"] = path
                yield item, hit, citations
            else:
                folded += 1
                first["duplicates"] = [*first.get("duplicates", []), hit["id"]][:_DUPLICATES_LISTED]

    def _is_confident(self, best: list[int | Connection]) -> bool:
        if self.query.is_only_stop_words:
            return False
        if any(isinstance(found, Connection) and found.answers for found in best):
            return True
        items = [found for found in best if not isinstance(found, Connection)]
        if not items or self._matches is None:
            return False
        evidence = Evidence(self._catalog, self.query, self._matches, self._similarity)
        return any(evidence.answers(self._best_passage(item)) for item in items)

    def _explanation(self, trace: Trace, found: int | Connection, hit: Hit) -> HitExplanation:
        if isinstance(found, Connection):
            gain = found.reranked_by
            parts = worth_telling([{"name": "graph", "points": found.score - gain}, {"name": "rerank", "points": gain}])
        else:
            parts = trace.parts(found, self._score(found), in_thread=hit["thread"] is not None)
        within = Highlighter(() if self.mode == "semantic" else self.query.weights).spans
        title, heading, text = map(within, (hit["title"] or "", hit.get("heading", ""), hit["text"]))
        return {"parts": parts, "spans": {"title": title, "heading": heading, "text": text}}

    def answer(self, db: Database) -> Found:
        page = self._page
        found: Found = {
            "kind": "found",
            "hits": [],
            "confident": False,
            "mode": self.mode,
            "reranked": self._is_reranked,
            "notices": self.notices + self._graph.notices,
            "validAt": format_time(page.moment.valid),
            "knownAt": format_time(page.moment.known),
            "toCheck": [],
        }
        # One more than fits, to know whether there is more; and first, so that each hit has its duplicates.
        ranked = list(islice(self._hits(db), max(page.after + page.limit + 1, _WITNESSES)))
        found["confident"] = self._is_confident([item for item, _, _ in ranked[:_WITNESSES]])
        room = self._request.get("budget", limits.PAGE_BYTES_MAX) * hits.BYTES_A_TOKEN
        for item, hit, citations in ranked[page.after :]:
            if not found["hits"]:
                hits.cut_to(hit, room)
            room -= hits.size_of(hit)
            if self._trace:
                hit["explanation"] = self._explanation(self._trace, item, hit)
            if not page.admits(hit, citations) or (room < 0 and found["hits"]):
                found["nextCursor"] = page.cursor(page.after + len(found["hits"]))
                break
            found["hits"].append(hit)
            found["toCheck"] += citations
        return found
