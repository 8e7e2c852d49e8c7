"""MCP over streamable HTTP. Stateless, so that any worker can answer any call."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, cast

import orjson
from fastapi import Request
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cairn.bridge.server import Asking, build_server
from cairn.bridge.surrogates import shield
from cairn.client.target import is_set
from cairn.contract import toolsets
from cairn.contract.limits import BODY_BYTES_MAX
from cairn.service.dispatch import Dispatcher
from cairn.service.guard import caller_of
from cairn.service.replies import read_body


def _place(asking: Asking) -> dict[str, str]:
    """The server sees no checkout, so the client's configuration names the project: `/mcp?project=` or a header."""
    http = cast(Request, asking.request)
    found = {name: http.headers.get(f"cairn-{name}") or http.query_params.get(name) for name in ("project", "session")}
    return {name: value for name, value in found.items() if value and is_set(value)}


class _Endpoint:
    """Reads the body first, so that one too large or not Unicode gets the contract's rejection, not the SDK's."""

    def __init__(self, managers: dict[str, StreamableHTTPSessionManager]) -> None:
        self._managers = managers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread: list[Message] = [{"type": "http.request", "body": shield(await read_body(receive)).encode()}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        tool_set = toolsets.chosen(Request(scope).query_params.get("tools"))
        await self._managers[tool_set].handle_request(scope, receive_again, send)


@asynccontextmanager
async def serving(dispatcher: Dispatcher) -> AsyncIterator[ASGIApp]:
    async def send(request: dict[str, Any], asking: Asking) -> dict[str, Any]:
        answer = await dispatcher.answer(request, caller_of(cast(Request, asking.request).scope).as_agent())
        return dict(orjson.loads(answer.body))

    # One each, because a server has one text of instructions.
    managers = {
        name: StreamableHTTPSessionManager(
            build_server(send, _place, name),
            stateless=True,
            json_response=True,
            max_request_body_size=BODY_BYTES_MAX,
            # The application's guard makes these checks for every route, and answers as the contract says.
            security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        for name in toolsets.INSTRUCTIONS
    }
    async with AsyncExitStack() as running:
        for manager in managers.values():
            await running.enter_async_context(manager.run())
        yield _Endpoint(managers)
