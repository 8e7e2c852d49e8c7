"""The layout as server-sent events: all of it, at first and whenever any process has replaced the file."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

import orjson
from fastapi import Response
from sse_starlette import EventSourceResponse

from cairn.canvas import layout
from cairn.contract.errors import StoreError

_POLL_SECONDS = 0.1
_KEEP_ALIVE_SECONDS = 15
_STALLED_SECONDS = 60


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size


async def _follow(path: Path) -> AsyncIterator[dict[str, str]]:
    while True:
        # Before the read, so that a change during it is sent too.
        stamp = _stamp(path)
        try:
            yield {"data": orjson.dumps(await asyncio.to_thread(layout.load, path)).decode()}
        except StoreError as error:
            yield {"event": "unreadable", "data": str(error)}
        while _stamp(path) == stamp:
            await asyncio.sleep(_POLL_SECONDS)


def layout_stream(path: Path) -> Response:
    return EventSourceResponse(_follow(path), ping=_KEEP_ALIVE_SECONDS, sep="\n", send_timeout=_STALLED_SECONDS)
