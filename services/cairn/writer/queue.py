"""Writes waiting for the writer: bounded, and with bulk work behind single writes."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from cairn.contract import limits
from cairn.contract.caller import Answer
from cairn.contract.parse import is_bulky
from cairn.memory.ledger import Job


class Waiting(NamedTuple):
    job: Job
    size: int
    reply: Callable[[Answer], None]


class WriteQueue:
    def __init__(self) -> None:
        self._single: deque[Waiting] = deque()
        self._bulk: deque[Waiting] = deque()
        self._bytes = 0
        self._singles_went_last = False

    def __len__(self) -> int:
        return len(self._single) + len(self._bulk)

    def offer(self, waiting: Waiting) -> bool:
        is_bulk = is_bulky(waiting.job.request)
        # Bulk work may fill only half, so that it never locks single writes out.
        share = 2 if is_bulk else 1
        if (
            len(self) >= limits.QUEUE_WRITES_MAX // share
            or self._bytes + waiting.size > limits.QUEUE_BYTES_MAX // share
        ):
            return False
        (self._bulk if is_bulk else self._single).append(waiting)
        self._bytes += waiting.size
        return True

    def take(self) -> list[Waiting]:
        """The next group. The two kinds take turns, so a single write waits for one bulk request at most."""
        self._singles_went_last = bool(self._single) and not (self._bulk and self._singles_went_last)
        if self._singles_went_last:
            group = [self._single.popleft() for _ in range(min(len(self._single), limits.GROUP_WRITES_MAX))]
        else:
            group = [self._bulk.popleft()] if self._bulk else []
        self._bytes -= sum(waiting.size for waiting in group)
        return group
