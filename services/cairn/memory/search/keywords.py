"""BM25 over the keyword index, for passages, whole items and whole threads at once.

FTS5's own bm25() ranks one level only, and gives no weight at all to a term in half of a small store.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cairn.memory.search import word_index
from cairn.memory.search.catalog import Catalog, Floats, Indexes, Level, Mask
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


class StandIn(NamedTuple):
    """Places that count as some terms of the query, because they mean the same entity."""

    terms: tuple[str, ...]
    places: Indexes


def places_of(db: Database, term: str, kin: str | None = None) -> Indexes:
    return np.fromstring(word_index.places(db, term, kin), np.intp, sep=",")


def passages_at(places: Indexes) -> Indexes:
    return (places >> OFFSET_BITS) - 1


def start_of(passages: list[int]) -> Indexes:
    """The place of each one's first term."""
    return (np.array(passages, np.intp) + 1) << OFFSET_BITS


def kin_of(term: str) -> str | None:
    if is_hash(term):
        return term  # a short commit id finds the long one
    is_word = len(term) >= _KIN_CHARS_MIN and term.isalpha()
    return term[: max(_KIN_CHARS_MIN + 1, len(term) - 2)] if is_word else None


def together(first: Indexes, second: Indexes, distance: int = _PAIR_DISTANCE) -> Indexes:
    """The places of the first term that the second follows closely."""
    if not (len(first) and len(second)):
        return first[:0]
    gap = second[second.searchsorted(first, "right").clip(max=len(second) - 1)] - first
    return first.compress((gap > 0) & (gap <= distance))


def _stand_in(found: dict[str, Indexes], stand_in: StandIn) -> Indexes:
    """Only where the term itself is not, so that nothing counts twice. Returns the passages that gained one."""
    gained = []
    for offset, term in enumerate(stand_in.terms):
        own = found[term]
        added = stand_in.places[~np.isin(passages_at(stand_in.places), passages_at(own[own > 0]))]
        gained.append(passages_at(added))
        # One after another, as the pairs of the query expect them.
        found[term] = np.sort(np.concatenate([own, np.minimum(added + offset, added | (2**OFFSET_BITS - 1))]))
    return np.concatenate(gained)


def _by_passage(found: dict[str, Indexes], query: Query, passages: int) -> Counts:
    exact = {term: places[places > 0] for term, places in found.items()}
    lists = [*found.values(), *(together(exact[first], exact[second]) for first, second in query.pairs)]
    places = np.concatenate([np.zeros(0, np.intp), *lists])
    term = np.repeat(np.arange(len(lists)), np.array([len(each) for each in lists], np.intp))
    counts = Counts(term, passages_at(np.abs(places)), np.where(places > 0, 1.0, _KIN_WEIGHT))
    # The store may have grown since the catalog was taken.
    if not (known := counts.unit < passages).all():
        counts = Counts(*(column[known] for column in counts))
    return counts.summed(counts.unit)


class Matches:
    """A query's scores by passage, by item, and by thread (at the index of its first item)."""

    def __init__(self, db: Database, catalog: Catalog, query: Query, stand_ins: Sequence[StandIn]) -> None:
        self.terms = list(query.weights)
        self.weights = np.array([*query.weights.values(), *[_PAIR_WEIGHT] * len(query.pairs)])
        self._items = catalog.items
        found = {term: places_of(db, term, kin_of(term)) for term in self.terms}
        # The passages that match by another name.
        self.renamed = np.concatenate([np.zeros(0, np.intp), *(_stand_in(found, each) for each in stand_ins)])
        self.in_passages = in_passages = _by_passage(found, query, len(catalog.item_of))
        self._in_items = in_items = in_passages.summed(catalog.item_of[in_passages.unit], in_order=True)
        self.passage = self._bm25(in_passages, catalog.passages)
        self.item = self.thread = self._bm25(in_items, catalog.items)
        if catalog.has_threads:
            self.thread = self._bm25(in_items.summed(catalog.thread[in_items.unit]), catalog.threads)

    def holders(self, term: str) -> Indexes:
        """The items that have it."""
        rows = (self._in_items.term == self.terms.index(term)) & (self._in_items.count >= 1)
        return self._in_items.unit.compress(rows)

    def holding(self, terms: Sequence[str]) -> Mask:
        """Whether each item has them all."""
        held = np.bincount(np.concatenate([self.holders(term) for term in terms]), minlength=len(self.item))
        return np.asarray(held == len(terms))

    def terms_in(self, item: int) -> list[str]:
        return [self.terms[term] for term in self._in_items.term[self._in_items.unit == item] if term < len(self.terms)]

    def shares(self) -> dict[str, float]:
        """How much of the query each term is."""
        worth = self._worth(self._in_items, self._items)[: len(self.terms)]
        return dict(zip(self.terms, (worth / worth.sum()).tolist(), strict=True))

    def frequency(self, counts: Counts, level: Level) -> Any:
        """In how many units each term is."""
        return np.bincount(counts.term, np.minimum(counts.count, level.counts[counts.unit]), len(self.weights))

    def _worth(self, counts: Counts, level: Level) -> Any:
        frequency = self.frequency(counts, level)
        return self.weights * np.log1p((level.total - frequency + 0.5) / (frequency + 0.5)) ** _RARITY_POWER

    def _bm25(self, counts: Counts, level: Level) -> Floats:
        worth = self._worth(counts, level)
        damping = _K1 * (1 - _B) + _K1 * _B / level.mean_size * level.sizes[counts.unit]
        scores = worth[counts.term] * counts.count / (counts.count + damping)
        return np.bincount(counts.unit, scores, len(level.sizes)).astype(np.float32)
