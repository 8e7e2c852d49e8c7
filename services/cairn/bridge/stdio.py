"""MCP over standard input and output. Calls go to the server that a client finds, started at the first one."""

import threading
import traceback
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from cairn.bridge.protocol import INTERNAL_ERROR, INVALID_REQUEST, Connection, Json, Refusal, Request
from cairn.bridge.wire import Wire
from cairn.contract.limits import MCP_CALLS_AT_ONCE, MCP_CALLS_WAITING

if TYPE_CHECKING:
    from cairn.client.client import Client

T = TypeVar("T")

# Once the input has ended. A call to a server that hangs must not keep this process alive.
_LAST_ANSWERS_SECONDS = 4


def _finished(work: Coroutine[Any, Any, T]) -> T:
    """Tools are coroutines for the sake of HTTP. Here sending blocks, so they end at their first step."""
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise RuntimeError("A tool waited for something other than its request.")


class _Bridge:
    """Threads take turns to read. The one that reads a call also makes it, so no call waits for a hand-over."""

    def __init__(self, connect: Callable[[], "Client"], tool_set: str) -> None:
        self._connect, self._tool_set = connect, tool_set
        self._wire, self._connection = Wire(), Connection(tool_set)
        self._reading, self._connecting = threading.Lock(), threading.Lock()
        self._connected: Client | None = None
        self._unanswered: set[int | str] = set()
        self._waiting: deque[Json] = deque()
        self._calling = 0
        self._has_ended = False
        self._changed = threading.Condition()

    def _client(self) -> "Client":
        with self._connecting:
            self._connected = self._connected or self._connect()
            return self._connected

    def _place(self) -> dict[str, str]:
        found = {"project": self._client().project, "session": self._client().session}
        return {name: value for name, value in found.items() if value}

    async def _send(self, request: Json) -> Json:
        return self._client().request(request)

    def _result(self, message: Json) -> Json:
        if (request := Request(message)).method != "tools/call":
            return request.completed(self._connection.answer(request))
        # Here, since a client waits for the list of tools.
        from cairn.bridge.calls import Call, carry_out

        call = Call(*request.tool(), self._connection.client_of(request), self._place, self._send)
        text, is_error = _finished(carry_out(call, self._tool_set))
        return request.completed({"content": [{"type": "text", "text": text}], "isError": is_error})

    def _answer(self, message: Json) -> None:
        outcome: Json
        try:
            outcome = {"result": self._result(message)}
        except Refusal as refusal:
            outcome = {"error": refusal.error}
        except Exception:
            traceback.print_exc()
            outcome = {"error": Refusal(INTERNAL_ERROR, "This is a bug in Cairn; its log has the details.").error}
        if message["id"] in self._unanswered:
            self._wire.send(message["id"], **outcome)
        self._forget(message["id"])

    def _forget(self, request_id: int | str) -> None:
        with self._changed:
            self._unanswered.discard(request_id)
            if self._has_ended:
                self._changed.notify()

    def _admit(self, call: Json) -> bool:
        """Whether it may begin now."""
        with self._changed:
            if self._calling < MCP_CALLS_AT_ONCE:
                self._calling += 1
                return True
            if len(self._waiting) < MCP_CALLS_WAITING:
                self._waiting.append(call)
                return False
        refusal = Refusal(INTERNAL_ERROR, f"{MCP_CALLS_WAITING} calls are waiting already. Send it again later.")
        self._wire.send(call["id"], error=refusal.error)
        self._forget(call["id"])
        return False

    def _next_waiting(self) -> Json | None:
        """For a thread that has finished a call."""
        with self._changed:
            while self._waiting:
                if (call := self._waiting.popleft())["id"] in self._unanswered:
                    return call
            self._calling -= 1
            return None

    def _next_call(self) -> Json | None:
        """All that comes before it is answered here, in order."""
        while (message := self._wire.receive()) is not None:
            method, request_id = message.get("method"), message.get("id")
            if isinstance(method, str) and type(request_id) in (int, str):
                self._unanswered.add(message["id"])
                if method != "tools/call":
                    self._answer(message)
                elif self._admit(message):
                    return message
            elif method == "notifications/cancelled":
                with suppress(LookupError, TypeError):
                    self._forget(message["params"]["requestId"])
            elif "id" in message and not (message.keys() & {"result", "error"} or _is_notification(method)):
                refusal = Refusal(INVALID_REQUEST, "A request needs a method, and a string or an integer as its id.")
                self._wire.send(request_id if type(request_id) in (int, str) else None, error=refusal.error)
        return None

    def _work(self) -> None:
        try:
            while True:
                with self._reading:
                    if self._has_ended or (call := self._next_call()) is None:
                        return
                while call:
                    self._answer(call)
                    call = self._next_waiting()
        finally:
            with self._changed:
                self._has_ended = True
                self._changed.notify()

    def run(self) -> None:
        # One is always left to hear of a cancellation, or of the end.
        for _ in range(MCP_CALLS_AT_ONCE + 1):
            threading.Thread(target=self._work, daemon=True).start()
        with self._changed:
            self._changed.wait_for(lambda: self._has_ended)
            self._changed.wait_for(lambda: not self._unanswered, _LAST_ANSWERS_SECONDS)
        if self._connected:
            self._connected.close()


def _is_notification(method: object) -> bool:
    """Some clients give one an id of null."""
    return isinstance(method, str) and method.startswith("notifications/")


def serve_stdio(connect: Callable[[], "Client"], tool_set: str) -> None:
    """`connect` waits for the first call, so that its failure reaches the model and not only a log."""
    _Bridge(connect, tool_set).run()
