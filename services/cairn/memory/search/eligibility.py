"""Which items a search may return: visible at its two times, and let through by its filter.

The store is asked only about those that rank high enough to matter.
"""

from collections.abc import Iterator

import numpy as np
import orjson

from cairn.contract.notes import Filter
from cairn.memory.facts.spans import AT_MOMENT
from cairn.memory.notes import filters
from cairn.memory.notes.tables import VISIBLE
from cairn.memory.paging import Moment
from cairn.memory.search.catalog import Catalog, Floats, Indexes, Mask
from cairn.store.database import Database, as_array, row

_FIRST_BATCH = 24


def _best(scores: Floats, count: int) -> Indexes:
    """The items with the highest positive scores, best first; of equals, the newest."""
    floor = scores.max() / 2
    # Most of a store is far behind, and comparing is much quicker than partitioning.
    while np.count_nonzero(scores > floor) < count and floor > 0:
        floor = floor / 4 if floor > 1e-3 else 0
    items = np.flatnonzero(scores > floor)[::-1]
    if len(items) > 4 * count:
        found = scores[items]
        items = items[found >= np.partition(found, -count)[-count]]
    return items[np.argsort(-scores[items], kind="stable")[:count]]


class Eligibility:
    def __init__(self, catalog: Catalog, moment: Moment, asked: Filter) -> None:
        self._keys = catalog.key
        conditions = filters.conditions(asked)
        self._bindings = {**conditions.bindings, "valid": moment.valid, "known": moment.known}
        self._sql = f"""
            SELECT json_group_array(key) FROM json_each(:keys) WHERE NOT iif(value > 0,
                EXISTS (SELECT 1 FROM versions v WHERE position = value AND {VISIBLE} AND {conditions.for_notes}),
                EXISTS (SELECT 1 FROM facts CROSS JOIN slots ON slots.id = facts.slot CROSS JOIN spans
                        WHERE fact = facts.id AND facts.id = -value AND {AT_MOMENT} AND {conditions.for_facts}))"""
        self._asked = np.zeros(len(catalog.key), bool)
        # Not ruled out so far.
        self.possible: Mask = catalog.at <= moment.valid
        if "ids" in asked:
            # So that the store is not asked about all that outranks a few.
            numbers = np.where(catalog.key > 0, catalog.subject, catalog.key)
            self.possible &= np.isin(numbers, filters.numbers_of(asked["ids"]))

    def _ask(self, db: Database, items: Indexes) -> None:
        items = items[~self._asked[items]]
        if len(items):
            keys = as_array(self._keys[items].tolist())
            refused = orjson.loads(row(db, self._sql, {**self._bindings, "keys": keys})[0])
            self._asked[items] = True
            self.possible[items[refused]] = False

    def ranked(self, db: Database, scores: Floats) -> Iterator[int]:
        """The eligible items that have a positive score, best first."""
        left, count = scores * self.possible, _FIRST_BATCH
        while len(items := _best(left, count)):
            self._ask(db, items)
            yield from items[self.possible[items]].tolist()
            left[items], count = 0, 4 * count

    def highest(self, db: Database, scores: Floats) -> float:
        """The best eligible score. Asking also rules out the others that are near it or above."""
        return next((float(scores[item]) for item in self.ranked(db, scores)), 0.0)
