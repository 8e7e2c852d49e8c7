"""Give each HTTP request an id, and log those that were refused or slow. The access log has the rest."""

import itertools
import logging
import os
import re
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cairn.service.logs import request_id
from cairn.service.tally import Tally

logger = logging.getLogger("cairn.http")

_HEADER = b"x-request-id"
_ID = re.compile(rb"[\w.:-]{1,64}")
_SLOW_SECONDS = 1.0
# So that a flood of refusals cannot push everything else out of the log.
_LINES_A_SECOND = 20


class Tracing:
    def __init__(self, app: ASGIApp, tally: Tally, routes: set[str]) -> None:
        self._app, self._tally, self._routes = app, tally, routes
        self._prefix, self._numbers = os.urandom(4).hex().encode(), itertools.count(1)
        self._second, self._lines = 0, 0

    def _name(self, scope: Scope) -> bytes:
        for header, value in scope["headers"]:
            if header == _HEADER and _ID.fullmatch(value):
                return bytes(value)
        return b"%s-%d" % (self._prefix, next(self._numbers))

    def _log(self, scope: Scope, status: int, seconds: float) -> None:
        second = int(time.monotonic())
        self._second, self._lines = second, self._lines + 1 if second == self._second else 1
        if self._lines > _LINES_A_SECOND:
            return
        # Any other path, like a query, is whatever somebody typed.
        route = scope["path"] if scope["path"] in self._routes else "other"
        fields = {"method": scope["method"], "route": route, "status": status, "ms": round(seconds * 1000)}
        level = logging.WARNING if status >= 500 else logging.INFO
        logger.log(level, "Refused" if status >= 400 else "Slow", extra={"fields": fields})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        name, began = self._name(scope), time.perf_counter()
        request_id.set(name.decode())

        async def send_named(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (_HEADER, name)]
                status, seconds = message["status"], time.perf_counter() - began
                self._tally.responded(status)
                if status >= 400 or seconds > _SLOW_SECONDS:
                    self._log(scope, status, seconds)
            await send(message)

        return await self._app(scope, receive, send_named)
