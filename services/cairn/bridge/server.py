"""The MCP server, whatever its transport."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from cairn.bridge.surrogates import unshield
from cairn.bridge.translate import as_text, to_request
from cairn.contract import tools, toolsets
from cairn.contract.citing import without_captures
from cairn.contract.errors import CairnError, Rejected, unavailable
from cairn.version import VERSION

Call = ServerRequestContext[Any]
Send = Callable[[dict[str, Any], Call], Awaitable[dict[str, Any]]]

_AGENT_CHARS_MAX = 100


def _agent(call: Call) -> dict[str, str]:
    """The client's own name. Over stateless HTTP, only 2026 clients give it."""
    client = call.session.client_params
    name = "".join(filter(str.isprintable, client.client_info.name if client else ""))[:_AGENT_CHARS_MAX].strip()
    return {"agent": name} if name else {}


def _result(text: str, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)


def _rejection(error: CairnError) -> Rejected:
    return error if isinstance(error, Rejected) else unavailable(str(error))


def build_server(send: Send, context_of: Callable[[Call], Mapping[str, str]], tool_set: str) -> Server[Any]:
    @cache
    def listing() -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in toolsets.listing(tool_set)])

    async def list_tools(call: Call, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return listing()

    async def call_own(call: Call, params: types.CallToolRequestParams) -> types.CallToolResult:
        request: dict[str, Any] = {}
        try:
            request = to_request(params.name, unshield(params.arguments or {}), {**_agent(call), **context_of(call)})
            response = await send(request, call)
        except CairnError as error:
            response = _rejection(error).response()
        is_rejected = response["kind"] == "rejected"
        if is_rejected and response["error"]["code"] == "unavailable" and "idempotencyKey" in request:
            # The model cannot retry with a key that it never saw.
            response["error"]["remedy"]["idempotencyKey"] = request["idempotencyKey"]
        if response["kind"] == "briefed":
            # It would be many times the budget, and is mostly of what was not shown.
            del response["toCheck"]
        return _result(as_text(without_captures(response)), is_rejected)

    async def call_translated(call: Call, params: types.CallToolRequestParams) -> types.CallToolResult:
        from cairn.bridge.toolsets.calling import Store, ToolSet
        from cairn.bridge.toolsets.fitting import bounded

        chosen: ToolSet = import_module(f"cairn.bridge.toolsets.{tool_set}").TOOL_SET
        try:
            store = Store(lambda request: send(request, call), {**_agent(call), **context_of(call)})
            result = bounded(await chosen.call(params.name, unshield(params.arguments or {}), store))
        except CairnError as error:
            return _result(chosen.failure(params.name, _rejection(error)), True)
        return _result(as_text(result), False)

    return Server(
        tools.SERVER_NAME,
        version=VERSION,
        instructions=toolsets.INSTRUCTIONS[tool_set],
        on_list_tools=list_tools,
        on_call_tool=call_own if tool_set == toolsets.DEFAULT else call_translated,
    )
