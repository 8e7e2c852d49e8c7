"""The one way in for every door: parse a request, then read it here or send it to the writer."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

import orjson

from cairn.client.frames import Op
from cairn.contract.caller import Answer, Caller
from cairn.contract.errors import Rejected, StoreError, bug, unavailable
from cairn.contract.lessons import LessonList
from cairn.contract.parse import is_bulky, parse_request
from cairn.contract.requests import Lessons, Read, Request, Search
from cairn.contract.responses import HealthReport, Indexing, ReadResponse
from cairn.contract.rights import require_right
from cairn.contract.scope import session_of
from cairn.contract.team import access
from cairn.contract.times import now_ms
from cairn.memory import backlog, reads
from cairn.memory.ledger import Job
from cairn.memory.lessons.reading import lessons
from cairn.memory.notes.reading import times_of
from cairn.memory.text.errors import is_output
from cairn.memory.tiers.promoting import uses_in
from cairn.service.accessed import AccessQueue
from cairn.service.administration import Administration
from cairn.service.health import health
from cairn.service.indexing import IndexerLink
from cairn.service.link import Link
from cairn.service.readers import OutOfTime, Readers
from cairn.service.settings import Settings
from cairn.service.shown import ShownQueue
from cairn.service.tally import Tally
from cairn.store import log
from cairn.store.database import Database, transaction
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.service.searching import Searcher

logger = logging.getLogger(__name__)

# How long a read may hold the event loop before it starts again on a thread.
_QUICK_SECONDS = 0.005

# In place of the kind of a request that was not understood.
UNPARSED = "invalid"

Asked = Read | Search | Lessons


class Dispatcher:
    def __init__(self, paths: StorePaths, settings: Settings, tally: Tally | None = None) -> None:
        self.paths = paths
        self.settings = settings
        self.tally = tally or Tally()
        self._link = Link(paths.writer_socket, "writer")
        self._indexer = IndexerLink(paths, settings.semantic)
        self._readers = Readers(paths)
        self._shown = ShownQueue(self._link)
        self.accessed = AccessQueue(self._link, settings)
        self.administration = Administration(paths, settings, self._link, self._readers)

    @cached_property
    def _searcher(self) -> "Searcher":
        # Here, so that a process that never searches never pays for NumPy.
        from cairn.service.searching import Searcher

        return Searcher(self._readers, self._indexer)

    async def answer(self, data: Any, caller: Caller) -> Answer:
        """Never raises: whatever happens is a response of the contract."""
        kind, shown, began = UNPARSED, None, time.perf_counter()
        try:
            # Parsing it here would hold up this worker's other requests.
            is_slow = isinstance(data, dict) and is_bulky(data)
            request = await asyncio.to_thread(parse_request, data) if is_slow else parse_request(data)
            kind = request["kind"]
            require_right(request, caller)
            answer, shown = await self._carry_out(request, caller)
        except Rejected as rejection:
            answer = Answer.refusing(rejection)
        except Exception:
            logger.exception("A %s request failed", kind)
            answer = Answer.refusing(bug())
        self.accessed.add(caller, kind, answer, shown)
        self.tally.answered(kind, answer, time.perf_counter() - began)
        return answer

    async def _carry_out(self, request: Request, caller: Caller) -> tuple[Answer, list[str] | None]:
        """With the ids that a read showed."""
        kind = request["kind"]
        if kind in reads.HANDLERS or kind in ("search", "lessons"):
            if kind == "accesses":
                await self.accessed.flush()
            response = await self.read(cast(Asked, request), caller)
            return Answer(orjson.dumps(response)), reads.ids_shown(response)
        if kind == "health":
            return Answer(orjson.dumps(await self.health(caller))), []
        if kind in access.KINDS:
            return await self.administration.answer(cast(access.AccessRequest, request), caller), None
        # Each depends on what was read before it.
        if kind in ("undo", "demote", "sweep", "purge"):
            await self._shown.flush()
        return await self._link.ask(Op.WRITE, Job.of(caller, request)), None

    async def indexing(self, workspace: str) -> Indexing:
        state = await self._indexer.state(workspace)
        count = partial(backlog.pending, embedded=state.embedded) if state.is_on else backlog.unmined
        try:
            return {"pending": await self._readers.on_thread(workspace, count), "model": state.model}
        except StoreError as error:
            raise unavailable(str(error)) from None

    async def _lessons(self, request: Lessons, workspace: str) -> LessonList:
        related: list[str] = []
        # Search knows paraphrases, which suits a question. An error that is merely alike has another fix.
        if (query := request.get("query")) and not await asyncio.to_thread(is_output, query):
            search: Search = {"kind": "search", "query": query, "limit": 1, "filter": {"kind": "note"}}
            found = await self._searcher.search(cast(Search, search | times_of(request)), workspace)
            related = [hit["id"] for hit in found["hits"] if found["confident"]]

        def work(db: Database) -> LessonList:
            with transaction(db, "DEFERRED"):
                listed = lessons(db, request, now_ms(), related)
                if waiting := backlog.unmined(db):
                    listed["notices"].append(f"Writes that are not mined yet: {waiting:,}.")
                return listed

        return await self._readers.on_thread(workspace, work)

    async def _read(self, request: Asked, caller: Caller) -> ReadResponse:
        workspace = caller.workspace
        if request["kind"] == "search":
            return await self._searcher.search(request, workspace)
        if request["kind"] == "lessons":
            return await self._lessons(request, workspace)

        def work(db: Database) -> ReadResponse:
            return reads.read(db, request, now_ms(), caller.actor)

        if reads.is_quick(request):
            with suppress(OutOfTime):
                return self._readers.use(workspace, work, _QUICK_SECONDS)
        response = await self._readers.on_thread(workspace, work)
        if response["kind"] == "stats":
            response["indexing"] = await self.indexing(workspace)
        return response

    async def read(self, request: Asked, caller: Caller) -> ReadResponse:
        try:
            response = await self._read(request, caller)
        except StoreError as error:
            raise unavailable(str(error)) from None
        shown = [(item, session) for item in reads.ids_shown(response)] if (session := session_of(request)) else []
        self._shown.add(caller.workspace, shown, uses_in(request, response, caller))
        return response

    def position(self, caller: Caller) -> int:
        """The end of the log."""
        try:
            return self._readers.use(caller.workspace, log.head).position
        except StoreError as error:
            raise unavailable(str(error)) from None

    async def health(self, caller: Caller) -> HealthReport:
        return await health(self.paths, self._readers, self._link, self._indexer, caller.workspace)

    async def close(self) -> None:
        await self._shown.close()
        await self.accessed.close()
        self.administration.close()
        self._link.close()
        self._indexer.close()
        self._readers.close()
