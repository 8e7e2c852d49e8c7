"""The bridge's routes. The MCP SDK is loaded by the first call, since it would double the start of `cairn dev`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from fastapi import APIRouter, FastAPI
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from cairn.service.dispatch import Dispatcher


class _OnFirstCall:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._ready: asyncio.Future[ASGIApp] | None = None
        self._holder: asyncio.Task[None] | None = None
        self._stopped = asyncio.Event()

    async def _hold(self, ready: "asyncio.Future[ASGIApp]") -> None:
        """A task of its own: the SDK's task groups must be left by the task that entered them."""
        try:
            module = await asyncio.to_thread(import_module, "cairn.bridge.endpoint")
            async with module.serving(self._dispatcher) as endpoint:
                ready.set_result(endpoint)
                await self._stopped.wait()
        except Exception as error:
            if ready.done():
                raise
            ready.set_exception(error)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._ready is None:
            self._ready = asyncio.get_running_loop().create_future()
            self._holder = asyncio.create_task(self._hold(self._ready))
        endpoint = await asyncio.shield(self._ready)
        await endpoint(scope, receive, send)

    @asynccontextmanager
    async def lifespan(self, app: FastAPI) -> AsyncIterator[None]:
        yield
        self._stopped.set()
        if self._holder:
            await self._holder


def bridge_routes(dispatcher: Dispatcher) -> APIRouter:
    endpoint = _OnFirstCall(dispatcher)
    routes = [Route(path, endpoint, methods=["POST"]) for path in ("/mcp", "/mcp/")]
    return APIRouter(routes=[*routes], lifespan=endpoint.lifespan)
