"""The writer on a thread, and the web roles beside it."""

import signal
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from cairn.service.sockets import KEEP_ALIVE_SECONDS, UVICORN_OPTIONS, private_socket
from cairn.store.paths import StorePaths
from cairn.writer.server import Writer


class _Host(uvicorn.Server):
    """A server that notices when it has been idle."""

    def __init__(self, app: ASGIApp, idle_seconds: float, started: Callable[[], None]) -> None:
        self._app = app
        self._idle_seconds = idle_seconds
        self._started = started
        self._in_flight = 0
        self._last_used = time.monotonic()
        config = uvicorn.Config(
            self._counted,
            interface="asgi3",
            lifespan="on",
            log_config=None,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            **UVICORN_OPTIONS,
        )
        super().__init__(config)

    async def _counted(self, scope: Scope, receive: Receive, send: Send) -> None:
        weight = scope["type"] == "http"
        self._in_flight += weight
        try:
            await self._app(scope, receive, send)
        finally:
            self._in_flight -= weight
            self._last_used = time.monotonic()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._last_used = time.monotonic()
        self._started()

    async def on_tick(self, counter: int) -> bool:
        is_idle = not self._in_flight and time.monotonic() - self._last_used > self._idle_seconds
        return await super().on_tick(counter) or is_idle

    def finish(self, *_: object) -> None:
        # As if signalled, which also ends event streams.
        self.handle_exit(signal.SIGTERM, None)


def serve(
    paths: StorePaths,
    app: ASGIApp,
    *,
    public: socket.socket | None = None,
    idle_seconds: float = float("inf"),
    started: Callable[[], None] = lambda: None,
) -> None:
    """Until a signal, `cairn stop`, the idle time or the store's removal. The caller holds the writer lock."""
    host = _Host(app, idle_seconds, started)
    # uvicorn raises its signal again when it has finished; the default handler would kill the writer.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, host.finish)
    writer = Writer(paths, wants_to_stop=host.finish)
    ready = threading.Event()

    def writer_ended(_: Future[None]) -> None:
        ready.set()
        host.finish()

    with ThreadPoolExecutor(1, "writer") as thread:
        writing = thread.submit(writer.run, ready.set)
        writing.add_done_callback(writer_ended)
        try:
            ready.wait()
            if not writing.done():
                with private_socket(paths.http_socket) as private:
                    writer.watch(paths.http_socket)
                    host.run([private, public] if public else [private])
        finally:
            writer.stop()
    writing.result()
