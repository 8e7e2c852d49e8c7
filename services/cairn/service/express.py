"""Routes that are answered ahead of FastAPI, whose layers would be much of the cost of an exact recall."""

from collections.abc import Awaitable, Callable, Iterable

from starlette.requests import ClientDisconnect
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from cairn.contract.caller import Answer, Caller
from cairn.contract.errors import Rejected
from cairn.service.guard import caller_of
from cairn.service.replies import read_json, reply


class Express:
    """An endpoint that takes JSON. Its handler must not raise."""

    def __init__(self, handler: Callable[[object, Caller], Awaitable[Answer]]) -> None:
        self._handler = handler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            answer = await self._handler(await read_json(receive), caller_of(scope))
        except Rejected as rejection:
            answer = Answer.refusing(rejection)
        except ClientDisconnect:
            return
        await reply(answer)(scope, receive, send)


class ExpressLane:
    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._endpoints: dict[tuple[object, object], ASGIApp] = {
            (method, route.path): route.endpoint
            for route in routes
            if isinstance(route, Route) and isinstance(route.endpoint, Express)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._endpoints.get((scope.get("method"), scope.get("path")), self._app)(scope, receive, send)
