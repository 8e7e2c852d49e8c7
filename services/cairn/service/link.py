"""One process's connection to the writer or the indexer. Many requests share it."""

import asyncio
import itertools
from pathlib import Path
from typing import Any, cast

import orjson

from cairn.client import frames
from cairn.client.frames import Op
from cairn.contract import limits
from cairn.contract.caller import Answer
from cairn.contract.errors import unavailable

WRITE_TIMEOUT_SECONDS = 30.0


def _fail(waiter: "asyncio.Future[Answer]", cause: str) -> None:
    if not waiter.done():
        waiter.set_exception(unavailable(cause))


class _Connection(asyncio.Protocol):
    def __init__(self, role: str) -> None:
        self._role = role
        self._loop = asyncio.get_running_loop()
        self._tags = itertools.count(1)
        self._waiters: dict[int, asyncio.Future[Answer]] = {}
        self._received = bytearray()
        self._unsent: list[bytes] = []

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def connection_lost(self, error: Exception | None) -> None:
        for waiter in self._waiters.values():
            _fail(waiter, f"The {self._role} stopped before it answered")

    def data_received(self, data: bytes) -> None:
        self._received += data
        for frame in frames.unpack(self._received):
            waiter = self._waiters.get(frame.tag)
            if waiter and not waiter.done():
                waiter.set_result(Answer(frame.payload, frame.code, frame.replayed))

    def _flush(self) -> None:
        if not self.transport.is_closing():
            self.transport.write(b"".join(self._unsent))
        self._unsent.clear()

    async def ask(self, op: Op, payload: bytes, seconds: float) -> Answer:
        # A peer that is stuck reads nothing, so its own bound would never be met.
        if (
            len(self._waiters) >= limits.QUEUE_WRITES_MAX
            or self.transport.get_write_buffer_size() > limits.QUEUE_BYTES_MAX
        ):
            raise unavailable(f"The {self._role}'s queue is full")
        tag = next(self._tags) % 2**32
        # All that this turn of the loop sends goes in one system call.
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent.append(frames.pack(tag, op, payload))
        waiter: asyncio.Future[Answer] = self._loop.create_future()
        self._waiters[tag] = waiter
        timer = self._loop.call_later(seconds, _fail, waiter, f"The {self._role} did not answer in {seconds:g} s")
        try:
            return await waiter
        finally:
            timer.cancel()
            del self._waiters[tag]


class Link:
    def __init__(self, socket_path: Path, role: str) -> None:
        self._role = role
        self._path = str(socket_path)
        self._connection: _Connection | None = None
        self._connecting = asyncio.Lock()

    async def ask(self, op: Op, message: Any, seconds: float = WRITE_TIMEOUT_SECONDS) -> Answer:
        """Raises the `unavailable` rejection when the peer is down or silent."""
        connection = self._connection
        if connection is None or connection.transport.is_closing():
            connection = await self._connect()
        return await connection.ask(op, orjson.dumps(message, default=tuple), seconds)

    async def _connect(self) -> _Connection:
        async with self._connecting:
            if self._connection is None or self._connection.transport.is_closing():
                try:
                    _, self._connection = await asyncio.get_running_loop().create_unix_connection(
                        lambda: _Connection(self._role), self._path
                    )
                except OSError:
                    raise unavailable(f"The {self._role} is not running") from None
            return self._connection

    def close(self) -> None:
        if self._connection:
            self._connection.transport.close()
