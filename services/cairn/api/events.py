"""The log as server-sent events. An event's id is its position, so a client resumes where it stopped."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing
from typing import cast

import orjson
from fastapi import Request, Response
from sse_starlette import ServerSentEvent

from cairn.api.parameters import EVENT_PARAMETERS, as_number, from_query
from cairn.contract.caller import Answer, Caller
from cairn.contract.errors import RETRY_AFTER_SECONDS, Rejected, StoreError, unavailable
from cairn.contract.parse import parse_request
from cairn.contract.requests import Changes
from cairn.contract.responses import Changed
from cairn.memory import epochs
from cairn.memory.paging import resync
from cairn.memory.reads import ids_shown
from cairn.service.dispatch import Dispatcher
from cairn.service.guard import caller_of
from cairn.service.streams import streamed
from cairn.store import database

# Looking at the log's end costs microseconds, and needs nothing of the writer.
_POLL_SECONDS = 0.04


def _event(**fields: str | int) -> bytes:
    return ServerSentEvent(**fields, sep="\n").encode()  # type: ignore[arg-type]


async def _follow(dispatcher: Dispatcher, changes: Changes, position: int, caller: Caller) -> AsyncIterator[bytes]:
    # An id with no data fires nothing, but lets a client that has seen no event yet resume without a gap.
    yield _event(id=str(position), retry=RETRY_AFTER_SECONDS * 1000)
    path, seen = dispatcher.paths.database(caller.workspace), None
    try:
        while True:
            # With the file, because a restored log may be just as long.
            if (end := (database.identity(path), dispatcher.position(caller))) == seen:
                await asyncio.sleep(_POLL_SECONDS)
                continue
            page = cast(Changed, await dispatcher.read({**changes, "since": position}, caller))
            if page["events"]:
                dispatcher.accessed.add(caller, "changes", Answer(b""), ids_shown(page))
            position, seen = page["position"], None if "nextCursor" in page else end
            yield b"".join(_event(id=str(e["position"]), data=orjson.dumps(e).decode()) for e in page["events"])
    except Rejected as rejection:
        yield _event(event="rejected", data=orjson.dumps(rejection.response()).decode())


def _start(dispatcher: Dispatcher, since: int | None, caller: Caller) -> int:
    path = dispatcher.paths.database(caller.workspace)
    try:
        with closing(database.open_reader(path)) as db, database.translated(path):
            if since is not None and epochs.chain_position(db, since) is None:
                raise resync("since")
            return epochs.public_end(db) if since is None else since
    except StoreError as error:
        raise unavailable(str(error)) from None


def event_stream(dispatcher: Dispatcher, request: Request) -> Response:
    fields, caller = from_query(request, EVENT_PARAMETERS), caller_of(request.scope)
    if last_seen := request.headers.get("last-event-id"):
        fields["since"] = as_number(last_seen)
    changes = cast(Changes, parse_request({"kind": "changes", **fields}))
    events = _follow(dispatcher, changes, _start(dispatcher, changes.get("since"), caller), caller)
    return streamed(events)
