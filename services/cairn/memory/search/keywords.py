"""BM25 over the keyword index, for passages, whole items and whole threads at once.

FTS5's own bm25() ranks one level only, and gives no weight at all to a term in half of a small store.
"""

from typing import Any, NamedTuple

import numpy as np

from cairn.memory.search import word_index
from cairn.memory.search.catalog import Catalog, Floats, Indexes, Level
from cairn.memory.search.query import Query
from cairn.memory.search.word_index import OFFSET_BITS
from cairn.memory.text.terms import is_hash
from cairn.store.database import Database

_K1, _B = 1.1, 0.7
# Rare terms count for a little more than BM25 gives them.
_RARITY_POWER = 1.3
# A word that begins the same stands in for the endings and compounds that no stemmer here knows.
_KIN_WEIGHT = 0.65
_KIN_CHARS_MIN = 4
# Two query terms this near to each other, in order, count as one more term.
_PAIR_WEIGHT = 0.3
_PAIR_DISTANCE = 3


class Counts(NamedTuple):
    """How often each term is in each unit (a passage, an item or a thread), sorted by term and then unit."""

    term: Indexes
    unit: Indexes
    count: Any

    def summed(self, unit: Indexes, *, in_order: bool = False) -> "Counts":
        """The counts of larger units, given the one that each row belongs to."""
        key, count = self.term << 32 | unit, self.count
        if not in_order:
            order = key.argsort(kind="stable")
            key, count = key[order], count[order]
        is_first = np.ones(len(key), bool)
        np.not_equal(key[1:], key[:-1], out=is_first[1:])
        starts = is_first.nonzero()[0]
        key = key[starts]
        return Counts(key >> 32, key & 0xFFFFFFFF, np.add.reduceat(count, starts))


def _kin(term: str) -> str | None:
    if is_hash(term):
        return term  # a short commit id finds the long one
    is_word = len(term) >= _KIN_CHARS_MIN and term.isalpha()
    return term[: max(_KIN_CHARS_MIN + 1, len(term) - 2)] if is_word else None


def _together(first: Indexes, second: Indexes) -> Indexes:
    """The places of the first term that the second follows closely."""
    if not (len(first) and len(second)):
        return first[:0]
    gap = second[second.searchsorted(first, "right").clip(max=len(second) - 1)] - first
    return first.compress((gap > 0) & (gap <= _PAIR_DISTANCE))


def _by_passage(db: Database, query: Query, passages: int) -> Counts:
    found = {term: np.fromstring(word_index.places(db, term, _kin(term)), np.intp, sep=",") for term in query.weights}
    exact = {term: places[places > 0] for term, places in found.items()}
    lists = [*found.values(), *(_together(exact[first], exact[second]) for first, second in query.pairs)]
    places = np.concatenate([np.zeros(0, np.intp), *lists])
    term = np.repeat(np.arange(len(lists)), np.array([len(each) for each in lists], np.intp))
    counts = Counts(term, (np.abs(places) >> OFFSET_BITS) - 1, np.where(places > 0, 1.0, _KIN_WEIGHT))
    # The store may have grown since the catalog was taken.
    if not (known := counts.unit < passages).all():
        counts = Counts(*(column[known] for column in counts))
    return counts.summed(counts.unit)


class Matches:
    """A query's scores by passage, by item, and by thread (at the index of its first item)."""

    def __init__(self, db: Database, catalog: Catalog, query: Query) -> None:
        self.terms = list(query.weights)
        self.weights = np.array([*query.weights.values(), *[_PAIR_WEIGHT] * len(query.pairs)])
        self.in_passages = in_passages = _by_passage(db, query, len(catalog.item_of))
        self._in_items = in_items = in_passages.summed(catalog.item_of[in_passages.unit], in_order=True)
        self.passage = self._bm25(in_passages, catalog.passages)
        self.item = self.thread = self._bm25(in_items, catalog.items)
        if catalog.has_threads:
            self.thread = self._bm25(in_items.summed(catalog.thread[in_items.unit]), catalog.threads)

    def holders(self, term: str) -> Indexes:
        """The items that have it."""
        rows = (self._in_items.term == self.terms.index(term)) & (self._in_items.count >= 1)
        return self._in_items.unit.compress(rows)

    def frequency(self, counts: Counts, level: Level) -> Any:
        """In how many units each term is."""
        return np.bincount(counts.term, np.minimum(counts.count, level.counts[counts.unit]), len(self.weights))

    def _bm25(self, counts: Counts, level: Level) -> Floats:
        frequency = self.frequency(counts, level)
        worth = self.weights * np.log1p((level.total - frequency + 0.5) / (frequency + 0.5)) ** _RARITY_POWER
        damping = _K1 * (1 - _B) + _K1 * _B / level.mean_size * level.sizes[counts.unit]
        scores = worth[counts.term] * counts.count / (counts.count + damping)
        return np.bincount(counts.unit, scores, len(level.sizes)).astype(np.float32)
