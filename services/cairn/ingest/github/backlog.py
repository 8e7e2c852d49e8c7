"""What takes a request for each thread, such as a pull request's reviews.

A thread that changed is noted in a cursor of its own and read after the listings, so that a rate limit or a failure
loses no work and holds up nothing else.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cairn.ingest.github.answers import ApiError
from cairn.ingest.github.records import Malformed, label, required
from cairn.ingest.source import Cursors, Item, Piece, Problem

if TYPE_CHECKING:
    from cairn.contract.notes import NoteDraft

# After so many in a row, the rest would fail too.
_FAILURES_MAX = 3


def piece_of(note: NoteDraft | None) -> Piece | None:
    return Piece(note["source"], [note]) if note else None


class Backlog:
    def __init__(
        self,
        key: str,
        cursors: Cursors,
        records: Callable[[int], Iterator[Any]],
        note: Callable[[str, Any], NoteDraft | None],
    ) -> None:
        self._key, self._records, self._note = key, records, note
        prefix = f"{key}:"
        self._due = {int(name.removeprefix(prefix)): cursors[name] for name in cursors if name.startswith(prefix)}

    def add(self, opening: NoteDraft, record: Any) -> Piece:
        """The piece that stores a thread's first note, and that the rest is due."""
        number = required(record, "number", int)
        self._due[number] = opening["thread"]
        return Piece(opening["source"], [opening], {f"{self._key}:{number}": opening["thread"]})

    def read(self) -> Iterator[Item]:
        failures = 0
        for number, thread in sorted(self._due.items(), reverse=True):
            name = f"{thread} {self._key}"
            if failures == _FAILURES_MAX:
                yield Problem(name, "Left for the next run, as are those of earlier threads.")
                return
            try:
                yield from self._pieces(name, thread, number)
            except (ApiError, Malformed) as error:
                if not (isinstance(error, ApiError) and error.is_gone):
                    failures += 1
                    yield error.problem(name)
                    continue
                yield Problem(name, str(error), is_failure=False)
            failures = 0
            yield Piece(name, cursors={f"{self._key}:{number}": None})

    def _pieces(self, name: str, thread: str, number: int) -> Iterator[Item]:
        for record in self._records(number):
            try:
                if piece := piece_of(self._note(thread, record)):
                    yield piece
            except Malformed as error:
                yield error.problem(f"{name} ({label(record)})")
