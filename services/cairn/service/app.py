"""Build the web application of one role, or of several in one process."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import orjson
from fastapi import APIRouter, FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from cairn.contract.caller import Answer
from cairn.contract.errors import Rejected, StoreError, bug, invalid, unavailable
from cairn.service.dispatch import Dispatcher
from cairn.service.express import ExpressLane
from cairn.service.guard import Guard, caller_of
from cairn.service.replies import reply
from cairn.service.settings import Settings
from cairn.service.tally import Tally, workers_folder
from cairn.service.tracing import Tracing
from cairn.store.paths import StorePaths

Routes = Callable[[Dispatcher], APIRouter]


def _no_route(request: Request, routes: list[BaseRoute]) -> Response:
    here = [route for route in routes if isinstance(route, Route) and route.path == request.scope["path"]]
    allowed = ", ".join(sorted({method for route in here for method in route.methods or ()}))
    cause = f"takes {allowed}" if here else "is not a route of this server"
    response = reply(
        Answer.refusing(invalid("path", f"{cause}; see /openapi.json"))._replace(status=405 if here else 404)
    )
    if here:
        response.headers["Allow"] = allowed
    return response


async def _refuse(request: Request, error: Exception) -> Response:
    """Every failure leaves as a rejection of the contract."""
    if isinstance(error, HTTPException):
        return _no_route(request, request.app.state.routes)
    if isinstance(error, ClientDisconnect):
        error = invalid("body", "was cut short")
    elif isinstance(error, StoreError):
        error = unavailable(str(error))
    elif not isinstance(error, Rejected):
        error = bug()
    return reply(Answer.refusing(error))


def _health_routes(dispatcher: Dispatcher) -> APIRouter:
    router = APIRouter()

    @router.api_route("/healthz", methods=["GET", "HEAD"])
    async def healthz(request: Request) -> Response:
        report = await dispatcher.health(caller := caller_of(request.scope))
        if caller.is_stranger:
            report["components"] = {}
        return reply(Answer(orjson.dumps(report), 200 if report["ok"] else 503))

    @router.get("/metrics")
    async def scrape(request: Request) -> Response:
        # Here, so that a server that nobody scrapes starts sooner.
        from cairn.service.metrics import metrics

        return await metrics(dispatcher, caller_of(request.scope))

    return router


def build_app(paths: StorePaths, settings: Settings, *roles: Routes) -> ASGIApp:
    dispatcher = Dispatcher(paths, settings, Tally(workers_folder.get()))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        await dispatcher.close()

    app = FastAPI(
        lifespan=lifespan,
        openapi_url=None,  # the api role serves one document for all roles
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys((HTTPException, ClientDisconnect, Rejected, StoreError, Exception), _refuse),
    )
    routers = [routes(dispatcher) for routes in (*roles, _health_routes)]
    for router in routers:
        app.include_router(router)
    app.state.routes = [route for router in routers for route in router.routes]
    guarded = Guard(ExpressLane(app, app.state.routes), settings, dispatcher)
    return Tracing(guarded, dispatcher.tally, {route.path for route in app.state.routes})
