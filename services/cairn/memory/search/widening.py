"""What the graph adds to a search: an entity's other names, its linked notes, and its neighbours."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from cairn.contract.graph import Relation
from cairn.contract.names import ALL_PROJECTS
from cairn.contract.requests import Search
from cairn.contract.scope import project_of
from cairn.memory.graph.view import Edge, View
from cairn.memory.notes import filters
from cairn.memory.notes import tables as notes
from cairn.memory.paging import Moment
from cairn.memory.search import neighbours, ranking
from cairn.memory.search.catalog import Catalog, Indexes
from cairn.memory.search.eligibility import Eligibility
from cairn.memory.search.keywords import Matches, StandIn, passages_at, start_of
from cairn.memory.search.naming import Finder, bare, named_in
from cairn.memory.search.neighbours import Path, type_terms
from cairn.memory.search.query import Query
from cairn.memory.search.ranking import Ranking
from cairn.memory.text.terms import terms
from cairn.store.database import Database, row

_LINKED_MAX, _LINKED_TO_NEIGHBOUR = 1000, 50
_HITS_FOLLOWED = 3
# What each hop keeps of the worth of the name, or the hit, that it leads from.
_HOP = 0.5
# What a relation keeps of it: if the query asks for its type, if that reads the other way round, and if neither.
_ASKED, _REVERSED, _UNASKED = 0.95, 0.8, 0.6
# A relation that holds this share of the query answers it.
_ANSWERS = 0.75


@dataclass
class Connection:
    """A relation as a hit. It has no passage, so it is ranked beside the items."""

    path: Path
    score: float
    answers: bool
    reranked_by: float = 0


class _Start(NamedTuple):
    worth: float
    terms: tuple[str, ...]  # that name it; none for a hit


class Widening:
    """Create it, match the words with its `stand_ins`, rank, and then `reach`."""

    def __init__(self, db: Database, catalog: Catalog, moment: Moment, request: Search, query: Query) -> None:
        self._catalog, self._moment, self._request, self._query = catalog, moment, request, query
        self._hops = request.get("hops", 0)
        self.notices: list[str] = []
        self.connections: list[Connection] = []
        self._paths: dict[int, Path] = {}  # by item
        self._named = []
        if query.weights and row(db, "SELECT 1 FROM entity_names LIMIT 1"):
            self._named = named_in(View(db, moment), request["query"], query, with_extracted=self._hops > 0)

    def explained(self, text: str) -> str:
        """For a model, which knows no alias."""
        meant = [named.stands_for for named in self._named if named.stands_for]
        return f"{text} ({', '.join(meant)})" if meant else text

    def _held(self, passages: Indexes) -> Indexes:
        """The store may have grown since the catalog was taken."""
        return passages[passages < len(self._catalog.item_of)]

    def stand_ins(self, db: Database) -> list[StandIn]:
        """An extracted entity has one name, and is linked to much: it leaves the ranking alone."""
        if not (defined := [named for named in self._named if not named.is_extracted]):
            return []
        finder, found = Finder(view := View(db, self._moment)), []
        for named in defined:
            linked = finder.linked(named.node, _LINKED_MAX)
            if len(linked) == _LINKED_MAX:
                self.notices.append(f"Only {_LINKED_MAX:,} of the notes linked to {view.subject(named.node)} count.")
            firsts = {passage: edge for edge, passage in linked if passage < len(self._catalog.item_of)}
            self._paths |= {int(self._catalog.item_of[passage]): (edge,) for passage, edge in firsts.items()}
            if len(places := np.concatenate([finder.saying(named.node, but=named.said), start_of([*firsts])])):
                found.append(StandIn(named.terms, places))
        return found

    def _node_of(self, view: View, item: int) -> int | None:
        if (subject := int(self._catalog.subject[item])) > 0:
            return -subject
        return view.called(row(view.db, "SELECT entity FROM slots WHERE id = ?", (-subject,))[0])

    def reach(self, db: Database, eligibility: Eligibility, ranked: Ranking, matches: Matches | None) -> None:
        """Follow `hops`, raising the scores of what is reached."""
        if not (self._hops and self._query.weights):
            return
        view, scores = View(db, self._moment), ranked.item
        best = list(islice(eligibility.ranked(db, scores), _HITS_FOLLOWED)) if len(scores) else []
        shares = matches.shares() if matches else dict.fromkeys(self._query.weights, 1 / len(self._query.weights))
        # What a hit with every term would score.
        whole = float(scores[best[0]]) if best else 1.0
        if best and matches:
            whole /= max(sum(shares[term] for term in matches.terms_in(best[0])), _HOP)
        starts = {
            each.node: _Start(whole * sum(map(shares.__getitem__, each.terms)), each.terms) for each in self._named
        }
        for item in () if starts else best:
            if node := self._node_of(view, item):
                starts.setdefault(node, _Start(_HOP * float(scores[item]), ()))

        project = self._request.get("filter", {}).get("project", ALL_PROJECTS)
        walked = neighbours.walk(view, list(starts), self._hops, self._query, project)
        if walked.is_cut:
            self.notices.append(f"Each hop followed only {neighbours.RELATIONS_A_HOP} relations. `related` lists all.")
        for path in walked.paths:
            # A note stands for its own link.
            if path[-1].other > 0 and self._passes_filter(db, path[-1].fact):
                self.connections.append(self._connection(view, path, starts[path[0].node], shares, whole))
        if matches:
            self._raise(view, walked.paths, starts, ranked, matches)

    def _passes_filter(self, db: Database, fact: int) -> bool:
        asked = filters.conditions(self._request.get("filter", {}))
        sql = f"SELECT 1 FROM facts CROSS JOIN slots ON slots.id = slot WHERE facts.id = :fact AND {asked.for_facts}"
        return row(db, sql, {**asked.bindings, "fact": fact}) is not None

    def _standing(self, view: View, edge: Edge, start: _Start) -> float:
        """`what depends on ledger` has the type before the name, and asks for what leads to it."""
        order = list(self._query.weights)
        for words, is_forward in zip(type_terms(view.schema, edge.type), (True, False), strict=True):
            if asked := words.intersection(order).difference(start.terms):
                leads = not start.terms or order.index(start.terms[0]) < min(map(order.index, asked))
                fits = view.schema.is_symmetric(edge.type) or (edge.is_forward == is_forward) == leads
                return _ASKED if fits else _REVERSED
        return _UNASKED

    def _connection(self, view: View, path: Path, start: _Start, shares: dict[str, float], whole: float) -> Connection:
        edge, other = path[-1], view.present(path[-1].other)
        said = {*terms(f"{bare(other['name'])} {other['class']}")}.union(*type_terms(view.schema, edge.type))
        said.update(*(named.terms for named in self._named if named.node == edge.other))
        rest = sum(share for term, share in shares.items() if term in said and term not in start.terms)
        score = (self._standing(view, edge, start) * start.worth + _ASKED * rest * whole) * _HOP ** (len(path) - 1)
        held = rest + sum(shares[term] for term in start.terms)
        return Connection(path, score, len(path) == 1 and bool(start.terms) and held >= _ANSWERS)

    def _about(self, view: View, finder: Finder, path: Path) -> list[tuple[Path, Indexes]]:
        """The passages of the node that the path leads to."""
        if (node := path[-1].other) < 0:
            version = notes.visible(view.db, -node, *self._moment)
            return [(path, np.array([version.first_passage - 1]))] if version else []
        linked = finder.linked(node, _LINKED_TO_NEIGHBOUR)
        further = [((*path, edge), np.array([passage])) for edge, passage in linked if edge.fact != path[-1].fact]
        return [(path, passages_at(finder.saying(node))), *further]

    def _raise(
        self, view: View, paths: list[Path], starts: dict[int, _Start], ranked: Ranking, matches: Matches
    ) -> None:
        catalog, finder, scores = self._catalog, Finder(view), ranked.item
        kept = catalog.weight * ranking.share_kept(catalog, project_of(self._request), [])
        # What has the name itself is a direct hit, and gains nothing.
        direct = {node: matches.holding(start.terms) for node, start in starts.items() if start.terms}
        gains, seen = np.zeros_like(scores), {node for node, start in starts.items() if start.terms}
        for path in paths:
            if path[-1].other in seen:
                continue
            seen.add(path[-1].other)
            start = starts[path[0].node]
            for way, found in self._about(view, finder, path):
                items = catalog.item_of[passages := self._held(found)]
                gain = start.worth * _HOP ** len(path) * kept[items]
                gain = gain * ~direct[path[0].node][items] if start.terms else gain - scores[items]
                is_better = gain > gains[items]
                gains[items[is_better]] = gain[is_better]
                ranked.passage[passages[is_better]] += gain[is_better]
                self._paths |= dict.fromkeys(items[is_better].tolist(), way)
        scores += gains

    def path_to(self, db: Database, item: int) -> list[Relation]:
        path = self._paths.get(item)
        return [*map(View(db, self._moment).relation, (edge.fact for edge in path))] if path else []
