"""The writer: takes requests from its socket, commits them in groups, and answers after each sync.

One thread does it all. While it commits, requests gather in the socket's buffers and become the next group.
"""

import asyncio
import gc
import logging
from base64 import b64decode
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import cast

import orjson
import uvloop

from cairn.client import frames
from cairn.client.frames import Frame, Op
from cairn.contract.caller import Answer, Caller
from cairn.contract.errors import StoreError, bug, unavailable
from cairn.contract.responses import Component
from cairn.memory.ledger import Job
from cairn.memory.lessons.recording import Mined
from cairn.memory.restoring import finish_restores
from cairn.service.sockets import private_socket
from cairn.store.database import identity
from cairn.store.paths import StorePaths
from cairn.writer.auditing import Auditor
from cairn.writer.control import Control
from cairn.writer.queue import Waiting, WriteQueue
from cairn.writer.workspaces import Ledgers

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 0.25
_CONTAINERS_BETWEEN_COLLECTIONS = 50_000


class _Connection(asyncio.Protocol):
    def __init__(self, writer: "Writer") -> None:
        self._writer = writer
        self._received = bytearray()
        self._answers: list[bytes] = []

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._writer.connections.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._writer.connections.discard(self)

    def data_received(self, data: bytes) -> None:
        self._received += data
        for frame in frames.unpack(self._received):
            self._writer.accept(frame, partial(self._reply, frame.tag))
        self.flush()
        if refusal := frames.refusal(self._received):
            self.transport.write(refusal)
            self.transport.close()

    def _reply(self, tag: int, answer: Answer) -> None:
        self._answers.append(frames.pack(tag, answer.status, answer.body, answer.replayed))

    def flush(self) -> None:
        if self._answers and not self.transport.is_closing():
            self.transport.write(b"".join(self._answers))
        self._answers.clear()


class Writer:
    """The caller holds the writer lock. `wants_to_stop` is called when asked to, or when the store is gone."""

    def __init__(self, paths: StorePaths, wants_to_stop: Callable[[], None] | None = None) -> None:
        self._paths = paths
        self._wants_to_stop = wants_to_stop or self.stop
        finish_restores(paths)
        self._auditor = Auditor(paths)
        self._ledgers = Ledgers(paths, self._auditor)
        self._control = Control(paths, self._ledgers)
        self._queue = WriteQueue()
        self._loop = uvloop.new_event_loop()
        self._stopped = asyncio.Event()
        self._commit_is_due = False
        self._watched: dict[Path, tuple[int, int] | None] = {}
        self.connections: set[_Connection] = set()

    def run(self, ready: Callable[[], None] = lambda: None) -> None:
        """Serve until `stop`."""
        # A batch is thousands of short-lived containers, and collections would walk them and every module.
        gc.freeze()
        gc.set_threshold(_CONTAINERS_BETWEEN_COLLECTIONS)
        try:
            self._loop.run_until_complete(self._serve(ready))
        finally:
            self._ledgers.close()
            self._control.close()
            self._auditor.close()
            self._loop.close()

    def stop(self) -> None:
        """From any thread, or a signal handler. What is queued is still answered."""
        with suppress(RuntimeError):  # already stopped
            self._loop.call_soon_threadsafe(self._stopped.set)

    def watch(self, *paths: Path) -> None:
        """Stop if one of these is deleted or replaced: clients could no longer find this server, or start another."""
        self._watched = self._watched | {path: identity(path) for path in paths}

    async def _serve(self, ready: Callable[[], None]) -> None:
        with private_socket(self._paths.writer_socket) as listener:
            server = await self._loop.create_server(partial(_Connection, self), sock=listener)
            self.watch(self._paths.main, self._paths.writer_lock, self._paths.writer_socket)
            watch = self._loop.create_task(self._keep_watch())
            ready()
            await self._stopped.wait()
            watch.cancel()
            server.close()
        while self._queue:
            self._commit_group()
        for connection in list(self.connections):
            connection.transport.close()
        await asyncio.sleep(0.01)  # lets the transports send their last answers

    async def _keep_watch(self) -> None:
        while not (gone := [path for path, ours in self._watched.items() if identity(path) != ours]):
            await asyncio.sleep(_WATCH_SECONDS)
        logger.warning("%s was deleted or replaced; stopping.", gone[0])
        self._wants_to_stop()

    def accept(self, frame: Frame, reply: Callable[[Answer], None]) -> None:
        try:
            if frame.code == Op.WRITE:
                self._enqueue(frame.payload, reply)
            elif frame.code == Op.SHOWN:
                workspace, shown, lost, used = orjson.loads(frame.payload)
                self._ledgers.of(workspace).store_reads(shown, lost, used)
                reply(Answer(b""))
            elif frame.code == Op.ACCESSED:
                self._auditor.record(frame.payload)
                reply(Answer(b""))
            elif frame.code == Op.CONTROL:
                reply(self._change_access(frame.payload))
            elif frame.code == Op.VECTORS:
                workspace, model, made = orjson.loads(frame.payload)
                decoded = [(bytes.fromhex(digest), b64decode(vector)) for digest, vector in made]
                self._ledgers.of(workspace).store_vectors(model, decoded)
                reply(Answer(b""))
                self._loop.call_soon(self._ledgers.tend, workspace)
            elif frame.code == Op.MINED:
                workspace, mined = orjson.loads(frame.payload)
                self._ledgers.of(workspace).store_mined(Mined(*mined))
                reply(Answer(b""))
                self._loop.call_soon(self._ledgers.tend, workspace)
            elif frame.code == Op.PING:
                reply(Answer(orjson.dumps(self._state(orjson.loads(frame.payload)))))
            elif frame.code == Op.STOP:
                self._wants_to_stop()
            else:
                reply(Answer.refusing(unavailable("The writer is older than this service; upgrade it")))
        except StoreError as error:
            reply(Answer.refusing(unavailable(str(error))))

    def _change_access(self, payload: bytes) -> Answer:
        caller, request = orjson.loads(payload)
        # Queued writes go to the workspace that they were accepted for, and never to a new one of its name.
        while self._queue and request["kind"] in ("create-workspace", "delete-workspace"):
            self._commit_group()
        try:
            return self._control.answer(Caller(*caller) if caller else None, request)
        except StoreError:
            raise
        except Exception:
            logger.exception("A %s request failed", request["kind"])
            return Answer.refusing(bug())

    def first_sign_in(self) -> str | None:
        """Before `run`: the code of a one-time link, if the server has no administrator yet."""
        try:
            return self._control.first_sign_in()
        except StoreError as error:
            logger.error("No token can be checked. %s", error)
            return None

    def _state(self, workspace: str) -> dict[str, Component]:
        ledger = self._ledgers.of(workspace)
        ledger.recheck()
        return {
            "writer": {"ok": not ledger.problem, "message": ledger.problem or f"{len(self._queue)} writes waiting"},
            "activity": {"ok": not ledger.activity.problem, "message": ledger.activity.problem or "recording"},
            **self._auditor.state(workspace),
        }

    def _enqueue(self, payload: bytes, reply: Callable[[Answer], None]) -> None:
        caller, request, digest = orjson.loads(payload)
        job = Job(Caller(*caller), request, digest)
        if request["kind"] == "undo" and job.caller.token and not job.caller.administrator:
            # It means one's own writes, so from another person it is another request, with another answer.
            job = job._replace(digest=sha256(f"{digest} {job.caller.actor}".encode()).hexdigest())
        self._ledgers.of(job.caller.workspace)
        if not self._queue.offer(Waiting(job, len(payload), reply)):
            reply(Answer.refusing(unavailable("The writer's queue is full")))
        self._commit_soon()

    def _commit_soon(self) -> None:
        if self._queue and not self._commit_is_due:
            self._commit_is_due = True
            self._loop.call_soon(self._commit_group)

    def _commit_group(self) -> None:
        self._commit_is_due = False
        groups: dict[str, list[Waiting]] = defaultdict(list)
        for waiting in self._queue.take():
            groups[waiting.job.caller.workspace].append(waiting)
        self._commit_soon()
        for workspace, group in groups.items():
            ledger = self._ledgers.of(workspace)
            for waiting, answer in zip(group, ledger.commit([waiting.job for waiting in group]), strict=True):
                waiting.reply(answer)
            for connection in list(self.connections):
                connection.flush()
            # Through the loop, which first hands the answers to the kernel.
            self._loop.call_soon(self._ledgers.tend, workspace)
