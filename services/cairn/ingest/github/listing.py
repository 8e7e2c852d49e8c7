"""Follow a listing that has the latest change first, from its top to where the last run began.

In that order a record that changes during paging moves to the top, where the next run finds it, and pushes the others
down, so that none is missed. The top's address never changes, so one 304 says that nothing has.
"""

import json
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from cairn.ingest.github.answers import ApiError, Page, Trail
from cairn.ingest.github.records import Malformed, label, moment, moments
from cairn.ingest.source import Cursors, Item, Piece, Problem

# A change can become visible after a later one.
_OVERLAP_MS = 60_000
# GitHub ends some long listings here without saying so.
_RECORDS_LISTED_MAX = 30_000


class _Top(NamedTuple):
    """The first page, as a pass found it."""

    latest: int = 0
    etag: str = ""
    digest: str = ""


class _State(NamedTuple):
    since: int
    done: _Top = _Top()  # every change from `since` to here is stored
    begun: _Top = _Top()  # of a pass that is under way
    resume: str | None = None  # the last page that it finished
    pages: int = 0  # before that one

    @classmethod
    def load(cls, saved: str | None, since: int) -> "_State":
        if saved:
            covered, done, begun, *rest = json.loads(saved)
            state = cls(covered, _Top(*done), _Top(*begun), *rest)
            if since == covered or covered < since <= state.done.latest:
                return state
        return cls(since)


class Listing(NamedTuple):
    key: str  # of its cursor
    name: str
    top: str
    fetch: Callable[[str, str], Page | None]  # from an address and an ETag
    piece: Callable[[Any], Piece | None]

    def read(self, cursors: Cursors, since: int) -> Iterator[Item]:
        state = _State.load(cursors.get(self.key), since)
        try:
            if state.resume is not None:
                state = yield from self._pass(state)
            yield from self._pass(state)
        except (ApiError, Malformed) as error:
            yield error.problem(self.name)

    def _pass(self, state: _State) -> Generator[Item, None, _State]:
        trail, is_new = Trail(), state.resume is None
        place = trail.visit(state.resume or self.top)
        page = self.fetch(place, state.done.etag if is_new else "")
        if page is None or (is_new and (page.etag, page.digest) == (state.done.etag, state.done.digest)):
            return state
        if is_new:
            latest = max([state.done.latest, *moments(page.records, "updated_at")])
            state = state._replace(begun=_Top(latest, page.etag, page.digest))
        floor = max(state.since, state.done.latest - _OVERLAP_MS)
        yield from self._pieces(page.records, floor)
        while page.next and min(moments(page.records, "updated_at"), default=floor) >= floor:
            state = state._replace(resume=place)
            yield self._saved(state)
            following = self.fetch(trail.visit(page.next), "")
            if following is None:
                raise ApiError("GitHub answered 304 to a request with no ETag.")
            # A deletion pulls a record up from the following page onto this one.
            if page.etag and (again := self.fetch(place, page.etag)):
                yield from self._pieces([record for record in again.records if record not in page.records], floor)
            yield from self._pieces(following.records, floor)
            place, page, state = page.next, following, state._replace(pages=state.pages + 1)
        if not page.next and (state.pages + 1) * len(page.records) >= _RECORDS_LISTED_MAX:
            yield Problem(self.name, "GitHub ends this listing early, so the oldest may be missing.")
        state = _State(state.since, done=state.begun)
        yield self._saved(state)
        return state

    def _saved(self, state: _State) -> Piece:
        return Piece(self.name, cursors={self.key: json.dumps(state)})

    def _pieces(self, records: list[Any], floor: int) -> Iterator[Item]:
        # The earliest first, so that notes of one second keep their order in a thread.
        for record in reversed(records):
            try:
                if moment(record, "updated_at") >= floor and (piece := self.piece(record)):
                    yield piece
            except Malformed as error:
                yield error.problem(f"{self.name} ({label(record)})")
