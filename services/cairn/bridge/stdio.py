"""MCP over standard input and output. Calls go to the server that a client finds, started at the first one."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any

import anyio
import anyio.to_thread
from mcp.server.stdio import stdio_server

from cairn.bridge.server import Call, build_server
from cairn.client.client import Client


def serve_stdio(connect: Callable[[], Client]) -> None:
    """`connect` waits for the first call, so that its failure reaches the model and not only a log."""
    with ExitStack() as cleanup:

        @cache
        def client() -> Client:
            return cleanup.enter_context(connect())

        def context(call: Call) -> dict[str, str]:
            found = {"project": client().project, "session": client().session}
            return {name: value for name, value in found.items() if value}

        async def send(request: dict[str, Any], call: Call) -> dict[str, Any]:
            return await anyio.to_thread.run_sync(client().request, request)

        async def serve() -> None:
            server = build_server(send, context)
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())

        anyio.run(serve)
