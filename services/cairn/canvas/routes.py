"""The canvas service's routes."""

import asyncio

import orjson
from fastapi import APIRouter, Request, Response

from cairn.canvas import layout
from cairn.canvas.events import layout_stream
from cairn.contract.caller import Answer
from cairn.contract.canvas import LayoutChange
from cairn.contract.parse import Parser
from cairn.contract.rights import require
from cairn.service.dispatch import Dispatcher
from cairn.service.guard import caller_of
from cairn.service.pages import add_page
from cairn.service.replies import read_json, reply

_CHANGES: Parser[LayoutChange] = Parser(LayoutChange, keep_nulls=True)


def canvas_routes(dispatcher: Dispatcher) -> APIRouter:
    router = APIRouter()

    @router.api_route("/api/cairn/canvas", methods=["GET", "PUT"])
    async def pods(request: Request) -> Response:
        caller = caller_of(request.scope)
        path = dispatcher.paths.canvas(caller.workspace)
        if request.method == "GET":
            found = await asyncio.to_thread(layout.load, path)
        else:
            require("write", caller, "Moving pods")
            found = await asyncio.to_thread(layout.move, path, _CHANGES.parse(await read_json(request.receive)))
        return reply(Answer(orjson.dumps(found)))

    @router.get("/canvas/events")
    async def events(request: Request) -> Response:
        return layout_stream(dispatcher.paths.canvas(caller_of(request.scope).workspace))

    add_page(router, "/canvas", "canvas.html")
    return router
