"""The one way in for every door: parse a request, then read it here or send it to the writer."""

import asyncio
import logging
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import orjson

from cairn.client.frames import Op
from cairn.contract.caller import Answer, Caller
from cairn.contract.errors import Rejected, StoreError, bug, unavailable
from cairn.contract.parse import is_bulky, parse_request
from cairn.contract.requests import Read, Search
from cairn.contract.responses import HealthReport, Indexing, ReadResponse
from cairn.contract.scope import session_of
from cairn.contract.times import now_ms
from cairn.memory import reads
from cairn.memory.ledger import Job
from cairn.memory.search import vectors
from cairn.service.health import health
from cairn.service.indexing import IndexerLink, IndexerState, NoModel
from cairn.service.link import Link
from cairn.service.readers import OutOfTime, Readers
from cairn.service.shown import ShownQueue
from cairn.store import log
from cairn.store.database import Database
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.service.searching import Searcher

logger = logging.getLogger(__name__)

# How long a read may hold the event loop before it starts again on a thread.
_QUICK_SECONDS = 0.005


class Dispatcher:
    def __init__(self, paths: StorePaths, *, semantic: bool) -> None:
        self.paths = paths
        self._link = Link(paths.writer_socket, "writer")
        self._indexer = IndexerLink(paths, semantic)
        self._readers = Readers(paths)
        self._shown = ShownQueue(self._link)

    @cached_property
    def _searcher(self) -> "Searcher":
        # Here, so that a process that never searches never pays for NumPy.
        from cairn.service.searching import Searcher

        return Searcher(self._readers, self._indexer)

    async def answer(self, data: Any, caller: Caller) -> Answer:
        """Never raises: whatever happens is a response of the contract."""
        try:
            # Parsing it here would hold up this worker's other requests.
            is_slow = isinstance(data, dict) and is_bulky(data)
            request = await asyncio.to_thread(parse_request, data) if is_slow else parse_request(data)
            if request["kind"] in reads.HANDLERS or request["kind"] == "search":
                return Answer(orjson.dumps(await self.read(cast(Read | Search, request), caller)))
            if request["kind"] == "health":
                return Answer(orjson.dumps(await self.health(caller)))
            if request["kind"] == "undo":
                await self._shown.flush()
            return await self._link.ask(Op.WRITE, Job.of(caller, request))
        except Rejected as rejection:
            return Answer.refusing(rejection)
        except Exception:
            logger.exception("A request failed")
            return Answer.refusing(bug())

    async def _indexing(self, workspace: str) -> Indexing:
        try:
            state = await self._indexer.state(workspace)
        except NoModel as missing:
            state = IndexerState(True, str(missing))
        if not state.is_on:
            return {"pending": 0, "model": None}
        pending = await self._readers.on_thread(workspace, lambda db: vectors.pending(db, state.embedded))
        return {"pending": pending, "model": state.model}

    async def _read(self, request: Read | Search, workspace: str) -> ReadResponse:
        if request["kind"] == "search":
            return await self._searcher.search(request, workspace)

        def work(db: Database) -> ReadResponse:
            return reads.read(db, request, now_ms())

        if reads.is_quick(request):
            with suppress(OutOfTime):
                return self._readers.use(workspace, work, _QUICK_SECONDS)
        response = await self._readers.on_thread(workspace, work)
        if response["kind"] == "stats":
            response["indexing"] = await self._indexing(workspace)
        return response

    async def read(self, request: Read | Search, caller: Caller) -> ReadResponse:
        try:
            response = await self._read(request, caller.workspace)
        except StoreError as error:
            raise unavailable(str(error)) from None
        if session := session_of(request):
            self._shown.add(caller.workspace, session, reads.ids_shown(response))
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
        self._link.close()
        self._indexer.close()
        self._readers.close()
