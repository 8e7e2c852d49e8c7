"""What promotions and marks do to a score, as arrays that follow the table `grades`."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cairn.memory.tiers.tables import PROCEDURAL
from cairn.store.database import Database, rows

# What is kept of a score for each mark that found no tier to take, and how many such marks count.
_MARKED, _MARKS_MAX = 0.5, 3
_NEW = f"SELECT item, at, min(sunk, {_MARKS_MAX}), earned = {PROCEDURAL} FROM grades WHERE id > ? ORDER BY id"


@dataclass(frozen=True)
class Grades:
    # A row for each of the table's: the item's index in the catalog, the time, its marks, and whether use made it
    # procedural.
    log: NDArray[np.int64] = field(default_factory=lambda: np.zeros((0, 4), np.int64))

    def followed(self, db: Database, keys: NDArray[np.intp]) -> "Grades":
        if not (found := rows(db, _NEW, (len(self.log),))):
            return self
        new, order = np.array(found, np.int64), keys.argsort()
        new[:, 0] = order[keys.searchsorted(new[:, 0], sorter=order)]
        return Grades(np.concatenate([self.log, new]))

    def as_known(self, known: int) -> "Grades":
        count = int(self.log[:, 1].searchsorted(known, "right"))
        return self if count == len(self.log) else Grades(self.log[:count])

    @cached_property
    def _last(self) -> NDArray[np.int64]:
        newest_first = self.log[::-1]
        return newest_first[np.unique(newest_first[:, 0], return_index=True)[1]]

    def adjust(self, kept: NDArray[np.float32], everywhere: float) -> None:
        """Change the share that is kept of each item's score. A procedural note keeps at least `everywhere`."""
        items, _, marks, is_procedural = self._last.T
        kept[items] = np.maximum(kept[items], everywhere * is_procedural) * _MARKED**marks
