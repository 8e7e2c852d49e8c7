"""A workspace as JSON Lines, for an administrator."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator
from typing import BinaryIO

from fastapi import Request, Response
from starlette.responses import StreamingResponse

from cairn.api.parameters import EXPORT_PARAMETERS, from_query
from cairn.contract.caller import Answer
from cairn.contract.errors import StoreError
from cairn.contract.limits import MIB
from cairn.contract.rights import require
from cairn.memory import maintenance
from cairn.service.dispatch import Dispatcher
from cairn.service.guard import caller_of
from cairn.store.log import BrokenChain
from cairn.store.paths import StorePaths


def _spooled(paths: StorePaths, workspace: str) -> BinaryIO:
    """To a file with no name first: a failure can still be a rejection, and a slow client holds no snapshot."""
    try:
        with tempfile.TemporaryFile(dir=paths.home) as file:
            maintenance.export(paths.database(workspace), file)
            file.seek(0)
            return os.fdopen(os.dup(file.fileno()), "rb")
    except (OSError, BrokenChain) as error:
        raise StoreError(f"Cannot export {workspace}: {error}") from None


async def _chunks(file: BinaryIO) -> AsyncIterator[bytes]:
    with file:
        while chunk := await asyncio.to_thread(file.read, MIB):
            yield chunk


async def export(dispatcher: Dispatcher, request: Request) -> Response:
    caller = caller_of(request.scope)
    require("admin", caller, "An export")
    named = from_query(request, EXPORT_PARAMETERS).get("workspace", caller.workspace)
    workspace = dispatcher.administration.reach(caller, named)
    file = await asyncio.to_thread(_spooled, dispatcher.paths, workspace)
    dispatcher.accessed.add(caller._replace(workspace=workspace), "export", Answer(b"{}"), [])
    headers = {
        "Content-Length": str(os.fstat(file.fileno()).st_size),
        "Content-Disposition": f'attachment; filename="{workspace}.jsonl"',
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type="application/x-ndjson")
