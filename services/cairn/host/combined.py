"""The writer and the indexer on threads, and the web roles beside them."""

import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from cairn.indexer.server import Indexer
from cairn.service.settings import Settings
from cairn.service.sockets import KEEP_ALIVE_SECONDS, UVICORN_OPTIONS, private_socket
from cairn.service.tuning import tune
from cairn.store.lock import indexer_lock
from cairn.store.paths import StorePaths
from cairn.writer.main import print_sign_in
from cairn.writer.server import Writer


class _Host(uvicorn.Server):
    """A server that notices when it has been idle."""

    def __init__(self, app: ASGIApp, idle_seconds: float, started: Callable[[], None]) -> None:
        self._app = app
        self._idle_seconds = idle_seconds
        self._started = started
        self._in_flight = 0
        self.is_working: Callable[[], bool] = lambda: False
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
        return await super().on_tick(counter) or (is_idle and not self.is_working())

    def finish(self, *_: object) -> None:
        # As if signalled, which also ends event streams.
        self.handle_exit(signal.SIGTERM, None)


@contextmanager
def _on_thread(role: Writer | Indexer, host: _Host) -> Iterator[None]:
    """Run a role for as long as the block. If it ends first, so does the host, and its error is raised."""
    ready = threading.Event()

    def ended(_: Future[None]) -> None:
        ready.set()
        host.finish()

    with ThreadPoolExecutor(1, type(role).__name__.lower()) as thread:
        running = thread.submit(role.run, ready.set)
        running.add_done_callback(ended)
        try:
            ready.wait()
            if running.done():
                running.result()
            yield
        finally:
            role.stop()
    running.result()


def serve(
    paths: StorePaths,
    settings: Settings,
    app: ASGIApp,
    *,
    public: socket.socket | None = None,
    idle_seconds: float = float("inf"),
    started: Callable[[], None] = lambda: None,
) -> None:
    """Until a signal, `cairn stop`, the idle time or the store's removal. The caller holds the writer lock."""
    tune()
    host = _Host(app, idle_seconds, started)
    # uvicorn raises its signal again when it has finished; the default handler would kill the writer.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, host.finish)
    with indexer_lock(paths):
        writer, indexer = Writer(paths, wants_to_stop=host.finish), Indexer(paths, settings)
        host.is_working = lambda: indexer.is_working
        if public and settings.tokens_required:
            print_sign_in(writer.first_sign_in(), settings.public_url(settings.direct_url(public.getsockname()[1])))
        with _on_thread(writer, host), _on_thread(indexer, host), private_socket(paths.http_socket) as private:
            writer.watch(paths.http_socket)
            host.run([private, public] if public else [private])
