"""Commit a run's pieces in batches. One is on its way while the next is read."""

import re
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from cairn.client.client import Client
from cairn.contract.errors import Rejected
from cairn.ingest.batches import Batch, Step, fields_of
from cairn.ingest.feeds import COUNTS, Feed, Summary
from cairn.ingest.source import Piece, Problem

# A slow source still commits about this often.
_HELD_SECONDS = 2.0
_REFUSED_ENTRY = re.compile(r"(notes|ended)\[(\d+)\](?:\.note)?[.:] ?")


class Sender:
    """Batches arrive in order, and none follows one that failed, so a cursor never passes a note that was lost."""

    def __init__(self, client: Client, feed: Feed, summary: Summary) -> None:
        self._client, self._feed, self._summary = client, feed, summary
        self._thread = ThreadPoolExecutor(1, "ingest")
        self._sending: Future[None] | None = None
        self._batch, self._begun_at = Batch(), time.monotonic()
        self._refused: list[Piece] = []

    def add(self, steps: list[Step]) -> None:
        """One piece's. They go in one batch, unless they are too many for any."""
        returning = {step.value["note"]["source"] for step in steps if step.field == "notes"}
        is_late = time.monotonic() - self._begun_at > _HELD_SECONDS
        if is_late or not self._batch.has_room(steps) or self._batch.ends(returning):
            self._send()
        for step in steps:
            if not self._batch.has_room([step]):
                self._send()
            self._batch.add(step)

    def finish(self) -> None:
        self._wait()
        if self._batch.steps:
            self._commit(self._batch.steps)

    def report(self, outcome: dict[str, Any]) -> None:
        self._commit([], outcome=outcome)

    def close(self) -> None:
        self._thread.shutdown()

    def _wait(self) -> None:
        if self._sending:
            self._sending.result()

    def _send(self) -> None:
        if self._batch.steps:
            self._wait()
            self._sending = self._thread.submit(self._commit, self._batch.steps)
        self._batch, self._begun_at = Batch(), time.monotonic()

    def _commit(self, steps: list[Step], **more: Any) -> None:
        feed = self._feed
        while True:
            # A refused piece keeps its old cursors, so that the next run tries it again.
            steps = [s for s in steps if s.field != "cursors" or not any(s.piece is bad for bad in self._refused)]
            try:
                answer: Any = self._client.ingest(
                    feed.name, self._summary.place, **fields_of(steps), options=feed.remembered, **more
                )
                return self._summary.counts.update({name: answer.get(name, 0) for name in COUNTS})
            except Rejected as rejection:
                steps = self._without_refused(steps, rejection)

    def _without_refused(self, steps: list[Step], rejection: Rejected) -> list[Step]:
        if not (entry := _REFUSED_ENTRY.match(rejection.message)):
            raise rejection
        bad = [step for step in steps if step.field == entry[1]][int(entry[2])]
        self._refused.append(bad.piece)
        self._summary.problems.append(Problem(bad.piece.name, f"Refused: {rejection.message[entry.end() :]}"))
        return [step for step in steps if step is not bad]
