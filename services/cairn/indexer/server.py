"""The indexer: answers the other roles on its socket, ahead of its bulk work."""

import asyncio
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import orjson
import uvloop

from cairn.client import frames
from cairn.client.frames import Frame, Op
from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.indexer.hub import ModelError
from cairn.indexer.loading import Loading
from cairn.indexer.miner import LessonMiner
from cairn.service.indexing import SEMANTIC_OFF, IndexerState
from cairn.service.link import Link
from cairn.service.readers import Readers
from cairn.service.settings import Settings
from cairn.service.sockets import private_socket
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from cairn.indexer.following import Following
    from cairn.indexer.models import Embedder, Reranker

logger = logging.getLogger(__name__)

M = TypeVar("M")

# A command that has just started the server would rather wait this long than get keywords only.
_LOAD_WAIT_SECONDS = 4.0
_POLL_SECONDS = 0.02
_WORKSPACES_SECONDS = 0.5


class Indexer:
    """The caller makes sure that it is the store's only one. The models' libraries are imported as they load."""

    def __init__(self, paths: StorePaths, settings: Settings) -> None:
        self._paths, self._settings = paths, settings
        self._loop = uvloop.new_event_loop()
        self._stopped = asyncio.Event()
        self._readers, self._writer = Readers(paths), Link(paths.writer_socket, "writer")
        self._query_threads = ThreadPoolExecutor(os.cpu_count(), "query")
        # Apart, so that a quick search does not queue behind a reranking.
        self._rerank_threads = ThreadPoolExecutor(os.cpu_count(), "rerank")
        self._bulk_threads: ThreadPoolExecutor | None = None
        self._embedder: Loading[Embedder] | None = None
        self._reranker: Loading[Reranker] | None = None
        self._following: dict[str, Following] = {}
        self._miners: dict[str, LessonMiner] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._tasks_of: dict[str, list[asyncio.Task[None]]] = defaultdict(list)

    @property
    def is_working(self) -> bool:
        return any(work.is_working for work in [*self._following.values(), *self._miners.values()])

    def run(self, ready: Callable[[], None] = lambda: None) -> None:
        """Serve until `stop`."""
        try:
            self._loop.run_until_complete(self._serve(ready))
        finally:
            for loading in (self._embedder, self._reranker):
                if loading:
                    loading.stop()
            for threads in filter(None, (self._query_threads, self._rerank_threads, self._bulk_threads)):
                threads.shutdown(cancel_futures=True)
            self._readers.close()
            self._loop.close()

    def stop(self) -> None:
        """From any thread, or a signal handler."""
        with suppress(RuntimeError):  # already stopped
            self._loop.call_soon_threadsafe(self._stopped.set)

    def _start(self, work: Any, workspace: str | None = None) -> None:
        self._tasks.add(task := self._loop.create_task(work))
        task.add_done_callback(self._tasks.discard)
        if workspace:
            self._tasks_of[workspace].append(task)

    async def _track_workspaces(self) -> None:
        """Work on each that is on disk. One that replaced another of its name is noticed by its log."""
        while True:
            present = self._paths.workspaces()
            for gone in self._tasks_of.keys() - present:
                self._miners.pop(gone, None)
                self._following.pop(gone, None)
                for task in self._tasks_of.pop(gone):
                    task.cancel()
            for workspace in present:
                self._miner(workspace)
                if self._embedder and self._embedder.model:
                    self._follow(workspace, self._embedder.model)
            await asyncio.sleep(_WORKSPACES_SECONDS)

    async def _serve(self, ready: Callable[[], None]) -> None:
        with private_socket(self._paths.indexer_socket) as listener:
            server = await asyncio.start_server(lambda *streams: self._start(self._converse(*streams)), sock=listener)
            self._start(self._track_workspaces())
            if self._settings.semantic:
                self._embedder = Loading(self._settings.model, self._load_embedder)
            ready()
            await self._stopped.wait()
            server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._writer.close()

    def _load_embedder(self, folder: Path) -> "Embedder":
        from cairn.indexer.following import bulk_threads
        from cairn.indexer.models import Embedder

        embedder, self._bulk_threads = Embedder(folder, self._settings), bulk_threads()
        self._loop.call_soon_threadsafe(self._follow, DEFAULT_WORKSPACE, embedder)
        return embedder

    def _follow(self, workspace: str, embedder: "Embedder") -> "Following":
        from cairn.indexer.following import Following

        if workspace not in self._following and self._bulk_threads:
            following = Following(workspace, embedder, self._readers, self._writer, self._bulk_threads)
            self._following[workspace] = following
            if not self._stopped.is_set():
                self._start(following.run(), workspace)
        return self._following[workspace]

    def _miner(self, workspace: str) -> LessonMiner:
        if workspace not in self._miners:
            self._miners[workspace] = LessonMiner(workspace, self._readers, self._writer)
            self._start(self._miners[workspace].run(), workspace)
        return self._miners[workspace]

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        received = bytearray()
        try:
            with suppress(OSError):
                while chunk := await reader.read(1 << 16):
                    received += chunk
                    for frame in frames.unpack(received):
                        self._start(self._reply(frame, writer))
                    if refusal := frames.refusal(received):
                        writer.write(refusal)
                        break
        finally:
            writer.close()

    async def _reply(self, frame: Frame, writer: asyncio.StreamWriter) -> None:
        handlers: dict[int, Any] = {Op.PING: self._state, Op.COMPARE: self._compare, Op.RERANK: self._rerank}
        try:
            status, payload = 200, await handlers[frame.code](*orjson.loads(frame.payload))
        except ModelError as error:
            status, payload = 503, str(error).encode()
        except Exception:
            logger.exception("A request failed")
            status, payload = 503, b"The indexer met a bug in Cairn; its log has the details."
        if not writer.is_closing():
            writer.write(frames.pack(frame.tag, status, payload))

    async def _ready(self, loading: "Loading[M] | None") -> M:
        if loading is None:
            raise ModelError(SEMANTIC_OFF)
        await _briefly(loading.settled)
        if loading.model is None:
            raise ModelError(loading.state)
        return loading.model

    async def _state(self, workspace: str) -> bytes:
        loading = self._embedder
        if loading is None:
            state = IndexerState(False, SEMANTIC_OFF)
        elif loading.model is None:
            # A machine with no network has no model, and still serves.
            state = IndexerState(True, loading.state, ok=not loading.has_failed)
        else:
            following = self._follow(workspace, loading.model)
            done, skipped, problem = following.matrix.passages, following.skipped, following.problem
            message = f"{loading.name}, {done - skipped:,} passages embedded"
            message += f"; it failed on {skipped:,}, and the log says why" * bool(skipped)
            state = IndexerState(True, problem or message, not (problem or skipped), not problem, loading.name, done)
        miner = self._miner(workspace)
        if miner.problem or miner.skipped:
            trouble = miner.problem or f"Mining failed on {miner.skipped:,} notes, and the log says why."
            is_optional = state.is_optional and not miner.problem
            state = state._replace(ok=False, is_optional=is_optional, message=f"{state.message.rstrip('.')}. {trouble}")
        return orjson.dumps(state._asdict())

    async def _compare(self, workspace: str, query: str) -> bytes:
        embedder = await self._ready(self._embedder)
        following = self._follow(workspace, embedder)
        await _briefly(following.loaded)

        def compare() -> bytes:
            similarity = following.matrix.cosines(embedder.query(query))
            similarity -= embedder.chance
            similarity /= 1 - embedder.chance
            return similarity.tobytes()

        comparing = self._loop.run_in_executor(self._query_threads, compare)
        is_fluent = embedder.languages.reads(query)
        return await comparing + bytes([is_fluent])

    async def _rerank(self, query: str, texts: list[str]) -> bytes:
        def load(folder: Path) -> "Reranker":
            from cairn.indexer.models import Reranker

            return Reranker(folder)

        # Fetched and loaded only once somebody asks for it.
        if self._reranker is None and self._settings.semantic:
            self._reranker = Loading(self._settings.reranker, load)
        reranker = await self._ready(self._reranker)
        if not reranker.languages.reads(query):
            raise ModelError("Its model does not read this language. CAIRN_RERANKER sets another.")
        scoring = (self._loop.run_in_executor(self._rerank_threads, reranker.logit, query, text) for text in texts)
        return orjson.dumps(await asyncio.gather(*scoring))


async def _briefly(event: threading.Event | asyncio.Event) -> None:
    for _ in range(round(_LOAD_WAIT_SECONDS / _POLL_SECONDS)):
        if event.is_set():
            return
        await asyncio.sleep(_POLL_SECONDS)
