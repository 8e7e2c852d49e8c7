"""Counts of what a role has answered. Plain numbers, since a metrics library's locks would be a tenth of a recall."""

import asyncio
import logging
import os
from bisect import bisect_left
from collections import Counter
from contextvars import ContextVar
from pathlib import Path

import orjson

from cairn.contract.caller import Answer

logger = logging.getLogger(__name__)

BOUNDS_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_SHARE_SECONDS = 1.0

# Set before gunicorn forks.
workers_folder: ContextVar[Path | None] = ContextVar("workers_folder", default=None)
# A series' name, then its labels.
Counts = Counter[tuple[str | int, ...]]


class Tally:
    """Workers of one role leave their counts in `folder`, so that any of them can report for all."""

    def __init__(self, folder: Path | None = None) -> None:
        self._counts: Counts = Counter()
        # A worker that has died leaves its file, so that no count ever falls.
        self._file = folder and folder / f"{os.urandom(8).hex()}.json"
        self._is_due = False

    def answered(self, kind: str, answer: Answer, seconds: float) -> None:
        counts = self._counts
        counts["requests", kind, answer.outcome] += 1
        counts["bucket", kind, bisect_left(BOUNDS_SECONDS, seconds)] += 1
        counts["microseconds", kind] += int(seconds * 1e6)

    def responded(self, status: int) -> None:
        self._counts["responses", status] += 1
        if self._file and not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_later(_SHARE_SECONDS, self._share, self._file)

    def _share(self, file: Path) -> None:
        self._is_due = False
        try:
            (draft := file.with_suffix(".new")).write_bytes(orjson.dumps(list(self._counts.items())))
            draft.replace(file)
        except OSError as error:
            logger.warning("Cannot share this worker's metrics: %s", error)

    def of_all_workers(self) -> Counts:
        if not self._file:
            return self._counts
        self._share(self._file)
        total: Counts = Counter()
        for file in self._file.parent.glob("*.json"):
            total.update({tuple(key): count for key, count in orjson.loads(file.read_bytes())})
        return total
