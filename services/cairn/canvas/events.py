"""The layout as server-sent events: all of it, at first and whenever any process has replaced the file."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

import orjson
from fastapi import Response

from cairn.canvas import layout
from cairn.contract.errors import StoreError
from cairn.service.streams import streamed

_POLL_SECONDS = 0.1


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
    return streamed(_follow(path))
