"""Follow a workspace's passages: load the stored vectors, embed the rest, and store those through the writer."""

import asyncio
import logging
import os
import sys
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from cairn.client.frames import Op
from cairn.indexer.hub import ModelError
from cairn.indexer.matrix import Matrix, packed
from cairn.indexer.models import Embedder
from cairn.indexer.steps import Stepping
from cairn.memory.search import passages, vectors
from cairn.memory.text.sentences import views
from cairn.service.link import Link
from cairn.service.readers import Readers
from cairn.store import log
from cairn.store.database import Database, transaction

logger = logging.getLogger(__name__)

_LOADED_AT_ONCE = 2048
# One commit for these, and no more than these are lost when the indexer is killed.
_EMBEDDED_AT_ONCE = 64
_THREADS_MAX = 4
_NICENESS = 10


def _give_way() -> None:
    # Only on Linux does this mean the thread and not the process. Any lower, and a thread that holds the GIL
    # on a busy machine would stall the others.
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)


def bulk_threads() -> ThreadPoolExecutor:
    """They give way to searches and writes."""
    return ThreadPoolExecutor(min(os.cpu_count() or 1, _THREADS_MAX), "embedding", _give_way)


class Following(Stepping):
    verb = "embed"

    def __init__(self, workspace: str, embedder: Embedder, readers: Readers, writer: Link, threads: ThreadPoolExecutor):
        super().__init__(workspace, readers, writer)
        self._embedder, self._threads = embedder, threads
        self._seen = log.Head()
        self.matrix = Matrix(embedder.dimensions)
        # Set once every vector that was stored earlier is in memory.
        self.loaded = asyncio.Event()

    def _next(self, db: Database) -> tuple[list[tuple[bytes, bytes | None]], dict[bytes, str]]:
        """The next passages with their stored vectors, and the texts of those that have none."""
        with transaction(db, "DEFERRED"):
            if not log.only_grew(db, self._seen):
                # Every passage is tried again, so those that still fail are counted again.
                self.matrix, self.skipped = Matrix(self._embedder.dimensions), 0
            self._seen, first = log.head(db), self.matrix.passages + 1
            limit = _EMBEDDED_AT_ONCE if self.is_working else _LOADED_AT_ONCE
            found = vectors.following(db, self._embedder.fingerprint, first - 1, limit)
            missing = [index for index, (_, vector) in enumerate(found) if vector is None]
            if missing and missing[0] >= _EMBEDDED_AT_ONCE:
                return found[: missing[0]], {}
            found = found[:_EMBEDDED_AT_ONCE] if missing else found
            ids = {found[index][0]: first + index for index in missing if index < len(found)}
            return found, dict(zip(ids, passages.texts(db, list(ids.values())), strict=True))

    def _embed(self, text: str) -> bytes | None:
        try:
            return packed([self._embedder.passage(view) for view in views(text)])
        except ModelError as error:
            logger.warning("A passage is left to keyword search. %s", error)
            return None

    async def _store(self, made: dict[bytes, bytes]) -> None:
        encoded = [(digest.hex(), b64encode(vector).decode()) for digest, vector in made.items()]
        await self._tell_writer(Op.VECTORS, self._embedder.fingerprint, encoded)

    def _stalled(self) -> None:
        super()._stalled()
        self.loaded.set()

    async def _step(self) -> bool:
        found, texts = await self._readers.on_thread(self._workspace, self._next)
        self.is_working, made = bool(texts), {}
        if texts or not found:
            self.loaded.set()
        if texts:
            loop = asyncio.get_running_loop()
            embedding = (loop.run_in_executor(self._threads, self._embed, text) for text in texts.values())
            made = {digest: done for digest, done in zip(texts, await asyncio.gather(*embedding), strict=True) if done}
            await self._store(made)
        # One that failed must not hold up the rest. Nothing is stored for it, so the next start tries again.
        self.skipped += len(texts) - len(made)
        self.matrix.append([vector or made.get(digest, b"") for digest, vector in found])
        return bool(found)
