"""What ranking needs to know about every passage, as arrays that follow the store.

An *item* is a note's version or a fact. Only a purge changes any of this, so following the store appends.
Whether an item is visible does change, and is asked of the store: see eligibility.py.
"""

import threading
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cairn.memory.search.grades import Grades
from cairn.memory.text.terms import tokens
from cairn.store import log
from cairn.store.database import Database, rows, transaction

Floats = NDArray[np.float32]
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]

_OWN = ("key", "first_passage", "subject", "at", "recorded", "weight")
_BY_ITEM = (*_OWN, "project", "author", "thread", "before", "after")
_ROWS_AT_ONCE = 20_000
_NEW = """
SELECT item, bytes, coalesce(v.note, -f.slot), coalesce(v.at, f.valid_from), coalesce(v.recorded_at, f.asserted_at),
       coalesce(weight, 1), coalesce(v.project, s.project), thread, author
FROM passages p LEFT JOIN versions v ON v.position = item LEFT JOIN facts f ON f.id = -item
LEFT JOIN slots s ON s.id = f.slot WHERE p.id > ? ORDER BY p.id LIMIT ?"""


def _empty(kind: type = np.intp) -> Any:
    return field(default_factory=lambda: np.zeros(0, kind))


def _packed(numbers: Indexes) -> Indexes:
    """Small numbers in the same order, to index an array with. Ids jump by trillions at a restore."""
    shifted: Indexes = numbers - numbers.min()
    return shifted if shifted.max() < 4 * len(numbers) else np.unique(numbers, return_inverse=True)[1]


class Level(NamedTuple):
    """Passages, items or threads, as BM25 needs them."""

    sizes: Floats  # in bytes
    counts: Mask  # whether each counts towards how common a term is
    total: int
    mean_size: float

    @classmethod
    def of(cls, sizes: Any, counts: Mask) -> "Level":
        total = int(np.count_nonzero(counts))
        return cls(sizes.astype(np.float32, copy=False), counts, total, float((sizes * counts).sum()) / total)


@dataclass
class Names:
    """Numbers for names. Only ever added to, so every copy of a catalog shares one."""

    projects: dict[str, int] = field(default_factory=lambda: {"": 0})
    # A thread's number is the index of its first item.
    threads: dict[tuple[str, str], int] = field(default_factory=dict)
    authors: dict[str, int] = field(default_factory=dict)
    # Each word of an author's name, in lower case: the authors, and how each writes it.
    author_words: dict[str, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))

    def author(self, name: str) -> int:
        if name not in self.authors:
            self.authors[name] = len(self.authors) + 1
            for word in tokens(name):
                self.author_words[word.lower()].append((self.authors[name], word))
        return self.authors[name]


@dataclass(frozen=True)
class Catalog:
    names: Names = field(default_factory=Names)
    grades: Grades = field(default_factory=Grades)
    # By passage; its id is its index plus 1.
    item_of: Indexes = _empty()
    passage_bytes: Floats = _empty(np.float32)
    # By item.
    key: Indexes = _empty()  # as in the table `passages`
    first_passage: Indexes = _empty()
    subject: Indexes = _empty()  # a note's number, or the negative of a fact's slot
    at: Indexes = _empty()
    recorded: Indexes = _empty()
    weight: Floats = _empty(np.float32)  # what is kept of its score
    project: Indexes = _empty(np.int32)
    author: Indexes = _empty(np.int32)  # 0 for none
    thread: Indexes = _empty()  # an item with no thread is one of its own
    # The notes before and after it in its thread; itself where there is none.
    before: Indexes = _empty()
    after: Indexes = _empty()

    @cached_property
    def has_threads(self) -> bool:
        return bool((self.thread != np.arange(len(self.key))).any())

    @cached_property
    def items(self) -> Level:
        """Only a subject's latest item counts, or a note that is often revised would make its own words common."""
        subjects = _packed(self.subject)
        latest = np.zeros(subjects.max() + 1, np.intp)
        np.maximum.at(latest, subjects, indexes := np.arange(len(subjects)))
        return Level.of(np.bincount(self.item_of, self.passage_bytes), latest[subjects] == indexes)

    @cached_property
    def passages(self) -> Level:
        return Level.of(self.passage_bytes, self.items.counts[self.item_of])

    @cached_property
    def threads(self) -> Level:
        """Each at the index of its first item."""
        sizes, counted = (np.bincount(self.thread, each, len(self.key)) for each in self.items[:2])
        return Level.of(sizes, counted > 0)

    def passages_of(self, item: int) -> slice:
        is_last = item + 1 == len(self.key)
        return slice(int(self.first_passage[item]), len(self.item_of) if is_last else int(self.first_passage[item + 1]))

    def best_by_item(self, by_passage: Floats) -> Floats:
        best = by_passage[self.first_passage]
        if len(by_passage) > len(best):
            np.maximum.at(best, self.item_of, by_passage)
        return best

    def as_known(self, known: int) -> "Catalog":
        """Without what was recorded later, so that a write between two pages does not reorder them."""
        grades = self.grades.as_known(known)
        if (items := int(self.recorded.searchsorted(known, "right"))) == len(self.key):
            return self.with_grades(grades)
        cut = {name: getattr(self, name)[:items] for name in _BY_ITEM}
        cut |= {name: np.where(cut[name] < items, cut[name], np.arange(items)) for name in ("before", "after")}
        cut |= {name: getattr(self, name)[: self.first_passage[items]] for name in ("item_of", "passage_bytes")}
        return replace(self, grades=grades, **cut)

    def with_grades(self, grades: Grades) -> "Catalog":
        return self if grades is self.grades else replace(self, grades=grades)

    def extended(self, found: list[Any]) -> "Catalog":
        names, items, item_of = self.names, [], []
        last, index = int(self.key[-1]) if len(self.key) else 0, len(self.key) - 1
        for passage, (key, _, *own, project, thread, author) in enumerate(found, len(self.item_of)):
            if key != last:
                last, index = key, index + 1
                project_number = names.projects.setdefault(project, len(names.projects))
                thread_number = index if thread is None else names.threads.setdefault((project, thread), index)
                author_number = 0 if author is None else names.author(author)
                numbers = (project_number, author_number, thread_number)
                items.append((key, passage, *own, *numbers, index, index))
            item_of.append(index)
        added = dict(zip(_BY_ITEM, zip(*items, strict=True), strict=False))
        added |= {"item_of": tuple(item_of), "passage_bytes": tuple(values[1] for values in found)}
        grown: dict[str, Any] = {
            name: np.concatenate([old := getattr(self, name), np.array(values, old.dtype)])
            for name, values in added.items()
        }
        return replace(self, **grown)

    def link_threads(self, first_new: int) -> None:
        """Put the threads that have new items in order. A note keeps its place when it is revised."""
        touched = np.zeros(len(self.key), bool)
        new = self.thread[first_new:]
        touched[new[new != np.arange(first_new, len(self.key))]] = True
        members = np.flatnonzero(touched[self.thread])
        if not len(members):
            return
        place = self.thread[members] << 32 | _packed(self.subject[members])
        _, first, note_of = np.unique(place, return_index=True, return_inverse=True)
        latest = np.zeros(len(first), np.intp)
        np.maximum.at(latest, note_of, members)
        earliest = members[first]
        order = np.lexsort((earliest, self.at[earliest], self.thread[earliest]))
        joined = self.thread[earliest[order[1:]]] == self.thread[earliest[order[:-1]]]
        left, right = order[:-1][joined], order[1:][joined]
        for links, own, other in ((self.before, right, left), (self.after, left, right)):
            neighbour = np.full(len(first), -1)
            neighbour[own] = latest[other]
            links[members] = np.where(neighbour[note_of] < 0, members, neighbour[note_of])


class Follower:
    """One workspace's catalog in one process. Each catalog that it hands out stays as it is."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._catalog = Catalog()
        self._seen = log.Head()

    @property
    def names(self) -> Names:
        """As of the last search."""
        return self._catalog.names

    def latest(self, db: Database) -> Catalog:
        with self._lock, transaction(db, "DEFERRED"):
            if (head := log.head(db)) == self._seen:
                return self._catalog
            catalog = self._catalog if log.only_grew(db, self._seen) else Catalog()
            known_items = len(catalog.key)
            while found := rows(db, _NEW, (len(catalog.item_of), _ROWS_AT_ONCE)):
                catalog = catalog.extended(found)
            if catalog.names.threads and len(catalog.key) > known_items:
                catalog.link_threads(known_items)
            catalog = catalog.with_grades(catalog.grades.followed(db, catalog.key))
            self._catalog, self._seen = catalog, head
            return catalog
