"""The MCP server, whatever its transport."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from cairn.bridge.surrogates import unshield
from cairn.bridge.translate import to_request
from cairn.contract import tools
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


def build_server(send: Send, context_of: Callable[[Call], Mapping[str, str]]) -> Server[Any]:
    listing = types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools.TOOLS])

    async def list_tools(call: Call, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return listing

    async def call_tool(call: Call, params: types.CallToolRequestParams) -> types.CallToolResult:
        request: dict[str, Any] = {}
        try:
            request = to_request(params.name, unshield(params.arguments or {}), {**_agent(call), **context_of(call)})
            response = await send(request, call)
        except CairnError as error:
            response = (error if isinstance(error, Rejected) else unavailable(str(error))).response()
        is_rejected = response["kind"] == "rejected"
        if is_rejected and response["error"]["code"] == "unavailable" and "idempotencyKey" in request:
            # The model cannot retry with a key that it never saw.
            response["error"]["remedy"]["idempotencyKey"] = request["idempotencyKey"]
        text = json.dumps(response, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_rejected)

    return Server(
        tools.SERVER_NAME,
        version=VERSION,
        instructions=tools.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
