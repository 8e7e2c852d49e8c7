"""The API's routes."""

from functools import cache
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from starlette.routing import Route

from cairn.api.events import event_stream
from cairn.api.exporting import export
from cairn.api.openapi import document
from cairn.api.parameters import RECALL_PARAMETERS, from_query
from cairn.api.session import sign_in, sign_out
from cairn.contract import tools, toolsets
from cairn.contract.caller import Answer
from cairn.service.dispatch import Dispatcher
from cairn.service.express import Express
from cairn.service.guard import SESSION_PATH, caller_of
from cairn.service.pages import add_page
from cairn.service.replies import reply
from cairn.version import VERSION

_DISCOVERY: dict[str, Any] = {
    "kind": "discovery",
    "name": tools.SERVER_NAME,
    "version": VERSION,
    "protocol": "mcp",
    "protocolVersion": tools.PROTOCOL_VERSIONS[-1],
    "protocolVersions": tools.PROTOCOL_VERSIONS,
    "endpoints": {"mcp": "/mcp", "requests": "/api/cairn", "events": "/api/events", "openapi": "/openapi.json"},
    "toolSets": list(toolsets.INSTRUCTIONS),
}


@cache
def _openapi() -> bytes:
    return orjson.dumps(document())


def api_routes(dispatcher: Dispatcher) -> APIRouter:
    router = APIRouter(routes=[Route("/api/cairn", Express(dispatcher.answer), methods=["POST"])])

    @router.get("/api/cairn")
    async def recall_all(request: Request) -> Response:
        data = {"kind": "recall", "query": {"kind": "all"}, **from_query(request, RECALL_PARAMETERS)}
        return reply(await dispatcher.answer(data, caller_of(request.scope)))

    @router.get("/api/events")
    async def events(request: Request) -> Response:
        return event_stream(dispatcher, request)

    @router.api_route(SESSION_PATH, methods=["POST", "DELETE"])
    async def session(request: Request) -> Response:
        return await (sign_in if request.method == "POST" else sign_out)(dispatcher.administration, request)

    @router.get("/api/export")
    async def exported(request: Request) -> Response:
        return await export(dispatcher, request)

    @router.get("/api/mcp/v1")
    async def discovery(request: Request) -> Response:
        name = toolsets.chosen(request.query_params.get("tools"))
        offered = {"instructions": toolsets.INSTRUCTIONS[name], "tools": toolsets.listing(name)}
        return reply(Answer(orjson.dumps(_DISCOVERY | offered)))

    @router.get("/openapi.json")
    async def openapi() -> Response:
        return reply(Answer(_openapi()))

    add_page(router, "/", "desk.html")
    return router
