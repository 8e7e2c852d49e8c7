"""One score for each item, from its words, its meaning, its thread and what the query names."""

from typing import NamedTuple

import numpy as np

from cairn.contract.requests import Search
from cairn.contract.scope import project_of
from cairn.contract.times import DAY_MS
from cairn.memory.search.catalog import Catalog, Floats, Indexes
from cairn.memory.search.eligibility import Eligibility
from cairn.memory.search.explaining import Trace
from cairn.memory.search.keywords import Matches
from cairn.memory.search.query import Query
from cairn.store.database import Database

# docs/search.md explains these. Keyword scores are shares of the best one, so these are the most that each can add.
PASSAGE, ITEM, THREAD = 2.0, 2.0, 3.0
# For each unit of similarity above the store's mean.
MEANING, THREAD_MEANING = 11.0, 11.0
# Of the scores of the nearest two notes on either side. An answer more often follows its topic than leads to it.
BEFORE, AFTER = (0.33, 0.26), (0.17, 0.14)
# A note with no neighbour stands in for it with this share of its own score.
ALONE = 0.4
# When threads are what is asked for, their own scores count this many times.
GROUPED = 3
# For holding an identifier of a short query. The model sees little in one, and much in its neighbours.
IDENTIFIER = 5.0
AUTHOR, DATE = 3.0, 5.0
# What the date gives a note that has nothing else, as a share of that.
_DATE_ALONE = 0.2
# People write about a day soon after it, and seldom before.
_DAYS_AFTER, _DAYS_BEFORE = 7, 2
# What is kept of a score outside the current project.
_OTHER_PROJECT, _SHARED = 0.6, 0.95
# Below this, a similarity is chance.
SIMILAR = 0.17


class Meaning(NamedTuple):
    """The indexer's answer."""

    # By passage, for the first so many: 0 for unrelated texts and 1 for the same, whatever the model.
    similarity: Floats
    # Whether the model reads the query's language.
    is_fluent: bool


class Ranking(NamedTuple):
    item: Floats  # 0 for an item that is no hit
    passage: Floats  # only to choose among one item's passages


def _shares(scores: Floats, best: float, weight: float) -> Floats:
    return (scores * np.float32(weight / best)).clip(max=weight)


def _from_neighbours(catalog: Catalog, own: Floats) -> Floats:
    total, items = np.zeros_like(own), np.arange(len(own))
    for links, (near, far) in ((catalog.before, BEFORE), (catalog.after, AFTER)):
        kept = np.where(links == items, np.float32(ALONE), np.float32(1))
        nearest = own[links] * kept
        total += near * nearest + far * nearest[links] * kept
    return total


def _closeness(catalog: Catalog, periods: list[tuple[int, int]]) -> Floats:
    """1 for an item from one of the periods, and less with each day outside them."""
    days = [
        np.maximum((start - catalog.at) / _DAYS_BEFORE, (catalog.at - stop) / _DAYS_AFTER) for start, stop in periods
    ]
    return np.asarray(np.exp(-(np.min(days, 0) / DAY_MS).clip(0, 50)), np.float32)


def _sureness(catalog: Catalog, authors: dict[int, float]) -> Floats:
    by_author = np.zeros(len(catalog.names.authors) + 1, np.float32)
    by_author[list(authors)] = list(authors.values())
    return by_author[catalog.author]


def _by_project(catalog: Catalog, project: str, holders: list[Indexes]) -> Floats:
    """An identifier that only other projects know is answered from there."""
    by_project = np.full(len(catalog.names.projects), _OTHER_PROJECT, np.float32)
    by_project[0] = _SHARED
    if (own := catalog.names.projects.get(project, 0)) and own < len(by_project):
        by_project[own] = 1
    kept = by_project[catalog.project]
    for items in holders:
        if (catalog.project[items] != own).all():
            kept[items] = _SHARED
    return kept


def share_kept(catalog: Catalog, project: str | None, holders: list[Indexes]) -> Floats:
    """The share of each score that is kept."""
    kept = _by_project(catalog, project, holders) if project else np.ones(len(catalog.key), np.float32)
    catalog.grades.adjust(kept, _SHARED)
    return kept


class Sum:
    """The parts of every item's score, as each way of searching adds to them."""

    def __init__(self, catalog: Catalog, eligibility: Eligibility) -> None:
        self.catalog, self.eligibility = catalog, eligibility
        self.has_words = False
        self.passage = np.zeros(len(catalog.item_of), np.float32)
        self.own = np.zeros(len(catalog.key), np.float32)
        self.thread = np.zeros(len(catalog.key), np.float32)
        self.is_match = np.zeros(len(catalog.key), bool)

    def add_words(self, db: Database, matches: Matches) -> None:
        catalog, eligibility, self.has_words = self.catalog, self.eligibility, True
        if not (best := eligibility.highest(db, matches.item)):
            return
        by_passage, by_thread = catalog.best_by_item(matches.passage), matches.thread[catalog.thread]
        self.is_match |= matches.item > 0
        possible = self.is_match & eligibility.possible
        best_passage = float((by_passage * possible).max())
        self.passage += matches.passage * np.float32((PASSAGE + ITEM) / best_passage)
        self.own += _shares(by_passage, best_passage, PASSAGE) + _shares(matches.item, best, ITEM)
        self.thread += _shares(by_thread, float((by_thread * possible).max()), THREAD)

    def add_meaning(self, db: Database, similarity: Floats) -> None:
        catalog, embedded = self.catalog, len(similarity)
        # As if a small store also held some unrelated notes.
        counts = catalog.passages.counts[:embedded]
        mean = (similarity * counts).sum() / np.float32(np.count_nonzero(counts) + 20)
        if embedded < len(self.passage):
            # Words stand in, so that a note just written is not ranked below older ones.
            guess = self.passage[embedded:] * np.float32(0.6 / (PASSAGE + ITEM))
            similarity = np.concatenate([similarity, guess])
        by_item = catalog.best_by_item(similarity)
        self.eligibility.highest(db, by_item)
        self.is_match |= by_item >= SIMILAR
        above = np.maximum(by_item - mean, 0) * self.eligibility.possible
        self.passage += MEANING * similarity
        self.own += MEANING * above
        if catalog.has_threads:
            best = np.zeros_like(above)
            np.maximum.at(best, catalog.thread, above)
            above = best[catalog.thread]
        self.thread += THREAD_MEANING * above


def _factors(catalog: Catalog, project: str | None, holders: list[Indexes]) -> dict[str, Floats]:
    """`share_kept` and the item's weight, taken apart."""
    marked = np.ones(len(catalog.key), np.float32)
    by_project = _by_project(catalog, project, holders) if project else marked.copy()
    catalog.grades.adjust(marked, 0)
    tier = share_kept(catalog, project, holders) / marked / by_project
    return {"project": by_project, "tier": tier, "markedWrong": marked, "standing": catalog.weight}


def _unnoted(**_: Floats) -> None:
    """Nobody asked why."""


def rank(
    db: Database,
    parts: Sum,
    query: Query,
    request: Search,
    matches: Matches | None,
    similarity: Floats | None,
    trace: Trace | None = None,
) -> Ranking:
    catalog, eligibility, note = parts.catalog, parts.eligibility, trace.note if trace else _unnoted
    threads_count = GROUPED if request.get("groupBy") == "thread" else 1
    if matches is not None and not parts.has_words:
        parts.add_words(db, matches)
    if trace:
        note(words=parts.own, thread_words=threads_count * parts.thread)
    if similarity is not None:
        parts.add_meaning(db, similarity)
    own, is_match = parts.own * eligibility.possible, parts.is_match & eligibility.possible
    scores = own + threads_count * parts.thread + np.float32(1e-3)
    note(own=own, matched=scores)
    if catalog.has_threads:
        scores += _from_neighbours(catalog, own)
        for _ in BEFORE:
            is_match = is_match | is_match[catalog.before] | is_match[catalog.after]
    note(neighbours=scores)
    # A long text mentions names and days in passing, so they find nothing by themselves.
    is_question = query.focus == 1
    if query.periods:
        closeness = _closeness(catalog, query.periods)
        relevance = np.minimum(2 * scores / (scores * eligibility.possible).max(initial=1e-3), 1)
        scores += query.focus * DATE * closeness * (_DATE_ALONE + (1 - _DATE_ALONE) * relevance)
        is_match |= is_question & (closeness == 1)
    note(date=scores)
    if query.authors:
        sureness = _sureness(catalog, query.authors)
        scores += query.focus * AUTHOR * sureness
        is_match |= is_question & (sureness == 1)
    note(author=scores)
    holders = [matches.holders(whole) for whole, *_ in query.identifiers] if matches else []
    for items in holders if query.is_short else ():
        scores[items] += IDENTIFIER / len(holders)
    holders = [items[eligibility.possible[items]] for items in holders]
    if trace:
        note(identifier=scores, **_factors(catalog, project_of(request), holders))
    scores *= share_kept(catalog, project_of(request), holders)
    return Ranking(scores * catalog.weight * is_match, parts.passage)
