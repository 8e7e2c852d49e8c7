"""MCP over standard input and output. Calls go to the server that a client finds, started at the first one."""

import json
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any, cast

import anyio
import anyio.to_thread
from anyio.abc import ObjectReceiveStream
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from cairn.bridge.server import Call, build_server
from cairn.bridge.surrogates import shield
from cairn.client.client import Client

# A cancelled request is never answered, so the wait for the last answers has an end.
_LAST_ANSWERS_SECONDS = 4


async def _requests(unanswered: set[object]) -> AsyncIterator[str]:
    """The lines of standard input. Its end is held back, because the SDK then drops the calls in flight."""
    async for raw in anyio.wrap_file(sys.stdin.buffer):
        line = shield(raw)
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            if "method" in (message := json.loads(line)):
                unanswered.add(message["id"])
        yield line
    with anyio.move_on_after(_LAST_ANSWERS_SECONDS):
        while unanswered:
            await anyio.sleep(0.01)


async def _serve(server: Server[Any]) -> None:
    unanswered: set[object] = set()
    lines = cast("anyio.AsyncFile[str]", _requests(unanswered))
    async with stdio_server(lines) as (incoming, outgoing), anyio.create_task_group() as tasks:

        async def relay(messages: ObjectReceiveStream[SessionMessage]) -> None:
            async with messages, outgoing:
                async for sent in messages:
                    await outgoing.send(sent)
                    if isinstance(sent.message, types.JSONRPCResponse | types.JSONRPCError):
                        unanswered.discard(sent.message.id)

        answers, answered = anyio.create_memory_object_stream[SessionMessage]()
        tasks.start_soon(relay, answered)
        async with answers:
            await server.run(incoming, answers, server.create_initialization_options())


def serve_stdio(connect: Callable[[], Client], tool_set: str) -> None:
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

        anyio.run(_serve, build_server(send, context, tool_set))
