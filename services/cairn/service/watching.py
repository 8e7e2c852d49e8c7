"""End a request that outlasts its token: an event stream, an export, or a body that is slow to arrive."""

import asyncio
import time
from collections.abc import Callable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cairn.contract.caller import Answer
from cairn.contract.errors import Rejected
from cairn.service.replies import reply

# Raises the rejection that ends the request.
Check = Callable[[], object]

_IDLE_CHECK_SECONDS = 0.25
# A body that came with its headers needs no second check.
_PROMPT_SECONDS = 0.01


def checked_on_arrival(receive: Receive, check: Check) -> Receive:
    began = time.monotonic()

    async def receive_checked() -> Message:
        message = await receive()
        if message["type"] == "http.request" and time.monotonic() - began > _PROMPT_SECONDS:
            check()
        return message

    return receive_checked


class Watched:
    """Checks before each part of a response, and now and then while there is none."""

    def __init__(self, check: Check, send: Send) -> None:
        self._check, self._send = check, send
        self._ending: Rejected | None = None
        self._start: Message | None = None
        self._is_complete = False

    def _holds(self) -> bool:
        if not self._ending:
            try:
                self._check()
            except Rejected as rejection:
                self._ending = rejection
        return not self._ending

    async def _send_checked(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._start = message
        elif message.get("more_body") and not self._holds():
            await asyncio.Event().wait()  # until `run` cancels this
        elif self._ending:
            return
        else:
            self._is_complete = not message.get("more_body")
        await self._send(message)

    async def run(self, app: ASGIApp, scope: Scope, receive: Receive) -> None:
        serving = asyncio.ensure_future(app(scope, receive, self._send_checked))
        try:
            while not (await asyncio.wait([serving], timeout=_IDLE_CHECK_SECONDS))[0] and self._holds():
                pass
        finally:
            serving.cancel()
            await asyncio.wait([serving])
        if not serving.cancelled():
            serving.result()
        if not self._ending or self._is_complete:
            return
        answer = Answer.refusing(self._ending)
        if not self._start:
            await reply(answer)(scope, receive, self._send)
        # Any other response is left unfinished, so that a client cannot take it for whole.
        elif dict(self._start["headers"]).get(b"content-type", b"").startswith(b"text/event-stream"):
            await self._send({"type": "http.response.body", "body": b"event: rejected\ndata: %s\n\n" % answer.body})
