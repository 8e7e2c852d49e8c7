"""The tools as a server of the MCP SDK."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from typing import Any

from mcp import types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from cairn.bridge.calls import Call, carry_out
from cairn.bridge.surrogates import unshield
from cairn.bridge.translate import as_text
from cairn.contract import tools, toolsets
from cairn.contract.errors import Rejected
from cairn.version import VERSION

Asking = ServerRequestContext[Any]
Send = Callable[[dict[str, Any], Asking], Awaitable[dict[str, Any]]]


def build_server(send: Send, place_of: Callable[[Asking], Mapping[str, str]], tool_set: str) -> Server[Any]:
    @cache
    def listing() -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in toolsets.listing(tool_set)])

    async def list_tools(asking: Asking, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        return listing()

    async def call_tool(asking: Asking, params: types.CallToolRequestParams) -> types.CallToolResult:
        # Over stateless HTTP, only 2026 clients give their name.
        name = client.client_info.name if (client := asking.session.client_params) else ""
        try:
            arguments = unshield(params.arguments or {})
        except Rejected as rejection:
            text, is_error = as_text(rejection.response()), True
        else:
            call = Call(params.name, arguments, name, lambda: place_of(asking), lambda request: send(request, asking))
            text, is_error = await carry_out(call, tool_set)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    return Server(
        tools.SERVER_NAME,
        version=VERSION,
        instructions=toolsets.INSTRUCTIONS[tool_set],
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
