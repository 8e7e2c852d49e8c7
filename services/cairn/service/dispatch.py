"""The one way in for every door: parse a request, then read it here or send it to the writer."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, cast

import orjson

from cairn.client.frames import Op
from cairn.contract.caller import Answer, Caller
from cairn.contract.errors import Rejected, StoreError, bug, unavailable
from cairn.contract.parse import parse_request
from cairn.contract.requests import Read
from cairn.contract.responses import HealthReport, ReadResponse
from cairn.contract.scope import session_of
from cairn.contract.times import now_ms
from cairn.memory import reads
from cairn.memory.ledger import Job
from cairn.service.health import health
from cairn.service.link import WriterLink
from cairn.service.readers import OutOfTime, Readers
from cairn.service.shown import ShownQueue
from cairn.store import log
from cairn.store.database import Database
from cairn.store.paths import StorePaths

logger = logging.getLogger(__name__)

_READ_THREADS = 4
# How long a read may hold the event loop before it starts again on a thread.
_QUICK_SECONDS = 0.005


class Dispatcher:
    def __init__(self, paths: StorePaths) -> None:
        self.paths = paths
        self._link = WriterLink(paths.writer_socket)
        self._readers = Readers(paths)
        self._shown = ShownQueue(self._link)
        self._threads = ThreadPoolExecutor(_READ_THREADS, "reader")

    async def answer(self, data: Any, caller: Caller) -> Answer:
        """Never raises: whatever happens is a response of the contract."""
        try:
            # A batch takes long enough to parse that it would hold up this worker's other requests.
            is_batch = isinstance(data, dict) and data.get("kind") == "batch"
            request = await asyncio.to_thread(parse_request, data) if is_batch else parse_request(data)
            if request["kind"] in reads.HANDLERS:
                return Answer(orjson.dumps(await self.read(cast(Read, request), caller)))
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

    async def _read(self, request: Read, workspace: str) -> ReadResponse:
        def work(db: Database) -> ReadResponse:
            return reads.read(db, request, now_ms())

        if reads.is_quick(request):
            with suppress(OutOfTime):
                return self._readers.use(workspace, work, _QUICK_SECONDS)
        return await asyncio.wrap_future(self._threads.submit(self._readers.use, workspace, work))

    async def read(self, request: Read, caller: Caller) -> ReadResponse:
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
        return await health(self.paths, self._readers, self._link, caller.workspace)

    async def close(self) -> None:
        await self._shown.close()
        self._link.close()
        self._threads.shutdown()
        self._readers.close()
