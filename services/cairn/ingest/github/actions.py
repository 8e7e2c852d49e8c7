"""The `cicd` source: the completed runs of GitHub Actions.

Runs are listed by creation, and one that finishes or is run again keeps its place. So every pass goes back as far as
that can happen, and a cursor for each run in that window says how many of its attempts are stored. The list is never
filtered, because a filtered one ends after 1,000 runs.
"""

from __future__ import annotations

import json
from collections.abc import Generator, Iterator
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from cairn.contract.limits import INGEST_CURSORS_MAX
from cairn.contract.times import DAY_MS
from cairn.ingest.github.answers import ApiError, Page, Trail
from cairn.ingest.github.base import RepositorySource
from cairn.ingest.github.records import Malformed, label, moment, moments, optional, required, text
from cairn.ingest.github.runs import Runs
from cairn.ingest.source import Cursors, Item, Piece

if TYPE_CHECKING:
    from cairn.ingest.github.api import Api

# GitHub lets a run be repeated for 30 days, and an attempt last for 35.
_RERUN_MS = 31 * DAY_MS
_UNFINISHED_MS = _RERUN_MS + 35 * DAY_MS


class _Scope(NamedTuple):
    since: int
    is_anonymous: bool
    floor: int  # runs created before this are stored and cannot change


class _Seen(NamedTuple):
    """A page, for when it answers 304."""

    etag: str
    next: str | None
    oldest: int | None
    newest: int


class _Stored(NamedTuple):
    created: int
    attempts: int
    is_finished: bool


class _Pass:
    def __init__(self, api: Api, cursors: Cursors, since: int) -> None:
        self._api, self._runs = api, Runs(api)
        self._name = f"{api.repository.address} runs"
        self._cursors = dict(cursors)
        self._scope = _Scope(since, api.is_anonymous, since)
        self._newest = 0
        self._to_repeat: list[int] = []  # the next pass must go back to these times

    def read(self) -> Iterator[Item]:
        yield from self._begin()
        try:
            yield from self._pages()
        except ApiError as error:
            yield error.problem(self._name)
        else:
            yield from self._end()
        yield from self._runs.remarks()

    def _save(self, changes: dict[str, Any]) -> Iterator[Piece]:
        encoded = {key: value and json.dumps(value) for key, value in changes.items()}
        changed = [(key, value) for key, value in encoded.items() if value != self._cursors.get(key)]
        for key, value in changed:
            if value:
                self._cursors[key] = value
            else:
                del self._cursors[key]
        for start in range(0, len(changed), INGEST_CURSORS_MAX):
            yield Piece(self._name, cursors=dict(changed[start : start + INGEST_CURSORS_MAX]))

    def _load(self, key: str) -> list[Any] | None:
        return json.loads(self._cursors[key]) if key in self._cursors else None

    def _begin(self) -> Iterator[Piece]:
        asked, saved = self._scope, self._load("scope")
        was = _Scope(*saved) if saved else None
        if was and was.is_anonymous and not asked.is_anonymous:
            # The logs can be read now.
            yield from self._save(dict.fromkeys(self._cursors))
        elif was and (was.since == asked.since or was.since < asked.since <= was.floor):
            self._scope = was._replace(is_anonymous=asked.is_anonymous)
        else:
            yield from self._save({key: None for key in self._cursors if key.startswith("page:")})

    def _pages(self) -> Iterator[Item]:
        trail, url, total = Trail(), f"{self._api.repository.rest}/actions/runs?per_page=100", 0
        for number in count(1):
            saved = self._load(f"page:{number}")
            seen = _Seen(*saved) if saved else _Seen("", None, None, 0)
            if page := self._api.page(trail.visit(url), seen.etag, "workflow_runs"):
                if page.total is not None and page.total < total:
                    # A deletion pulled a run up onto the page before this one.
                    self._to_repeat.append(min(moments(page.records, "created_at"), default=self._scope.floor))
                total = page.total or 0
                seen = yield from self._page(number, page)
            self._newest = max(self._newest, seen.newest)
            if not seen.next or (seen.oldest is not None and seen.oldest < self._scope.floor):
                return
            url = seen.next

    def _page(self, number: int, page: Page) -> Generator[Item, None, _Seen]:
        yield from self._save({"scope": self._scope})
        failures = len(self._to_repeat)
        for run in page.records:
            try:
                yield from self._run(run)
            except Malformed as error:
                yield error.problem(f"{self._name} ({label(run)})")
        times = moments(page.records, "created_at")
        seen = _Seen(page.etag, page.next, min(times, default=None), max(times, default=0))
        yield from self._save({f"page:{number}": seen if len(self._to_repeat) == failures else None})
        return seen

    def _run(self, run: Any) -> Iterator[Item]:
        key, created = f"run:{required(run, 'id', int)}", moment(run, "created_at")
        if created < self._scope.floor:
            return
        saved, is_finished = self._load(key), text(run, "status") == "completed"
        stored = _Stored(*saved).attempts if saved else 0
        completed = (optional(run, "run_attempt", int) or 1) - (not is_finished)
        is_whole = True
        for attempt in range(stored + 1, completed + 1):
            is_whole &= yield from self._runs.read(run, attempt)
        if is_whole:
            yield from self._save({key: _Stored(created, completed, is_finished)})
        else:
            self._to_repeat.append(created)

    def _end(self) -> Iterator[Piece]:
        runs = {key: _Stored(*json.loads(value)) for key, value in self._cursors.items() if key.startswith("run:")}
        unfinished = [run.created for run in runs.values() if not run.is_finished]
        waiting = [created for created in unfinished if created >= self._newest - _UNFINISHED_MS]
        floor = max(self._scope.floor, min([self._newest - _RERUN_MS, *waiting, *self._to_repeat]))
        spent = [key for key, run in runs.items() if run.created < floor]
        yield from self._save({"scope": self._scope._replace(floor=floor), **dict.fromkeys(spent)})


class Actions(RepositorySource):
    def _read(self, api: Api, cursors: Cursors) -> Iterator[Item]:
        return _Pass(api, cursors, self.since).read()
