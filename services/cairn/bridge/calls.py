"""One tool call, whatever its transport: from its arguments to its result."""

from collections.abc import Awaitable, Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from cairn.bridge.translate import as_text, to_request
from cairn.contract import toolsets
from cairn.contract.citing import without_captures
from cairn.contract.errors import CairnError, Rejected, unavailable

_AGENT_CHARS_MAX = 100


class Call(NamedTuple):
    tool: str
    arguments: Mapping[str, Any]
    # What the client calls itself, if it has said.
    client: str
    # The connection's project and session. Finding them can fail, which the model should then hear.
    place: Callable[[], Mapping[str, str]]
    send: Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]

    def context(self) -> dict[str, str]:
        agent = "".join(filter(str.isprintable, self.client))[:_AGENT_CHARS_MAX].strip()
        return {"agent": agent, **self.place()} if agent else {**self.place()}


class Result(NamedTuple):
    text: str
    is_error: bool


def _rejection(error: CairnError) -> Rejected:
    return error if isinstance(error, Rejected) else unavailable(str(error))


async def _own(call: Call) -> Result:
    request: dict[str, Any] = {}
    try:
        request = to_request(call.tool, call.arguments, call.context())
        response = await call.send(request)
    except CairnError as error:
        response = _rejection(error).response()
    is_rejected = response["kind"] == "rejected"
    if is_rejected and response["error"]["code"] == "unavailable" and "idempotencyKey" in request:
        # The model cannot retry with a key that it never saw.
        response["error"]["remedy"]["idempotencyKey"] = request["idempotencyKey"]
    if response["kind"] == "briefed":
        # It would be many times the budget, and is mostly of what was not shown.
        del response["toCheck"]
    text = as_text(response)
    return Result(as_text(without_captures(response)) if '"captured"' in text else text, is_rejected)


async def _translated(call: Call, tool_set: str) -> Result:
    from cairn.bridge.toolsets.calling import Store, ToolSet
    from cairn.bridge.toolsets.fitting import bounded

    chosen: ToolSet = import_module(f"cairn.bridge.toolsets.{tool_set}").TOOL_SET
    try:
        result = bounded(await chosen.call(call.tool, call.arguments, Store(call.send, call.context())))
    except CairnError as error:
        return Result(chosen.failure(call.tool, _rejection(error)), True)
    return Result(as_text(result), False)


async def carry_out(call: Call, tool_set: str) -> Result:
    return await (_own(call) if tool_set == toolsets.DEFAULT else _translated(call, tool_set))
