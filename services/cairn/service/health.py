"""Each component's real state."""

import asyncio
import shutil
from pathlib import Path

import orjson

from cairn.client.frames import Op
from cairn.contract.errors import Rejected, StoreError
from cairn.contract.limits import MIB
from cairn.contract.responses import Component, HealthReport
from cairn.service.indexing import IndexerLink
from cairn.service.link import Link
from cairn.service.readers import Readers
from cairn.store import database, log
from cairn.store.database import Database
from cairn.store.paths import StorePaths
from cairn.version import VERSION

_PING_SECONDS = 5.0
_FREE_BYTES_MIN = MIB


def _store(readers: Readers, workspace: str, path: Path) -> Component:
    def look(db: Database) -> int:
        database.check_header(db, path)
        return log.head(db).position

    try:
        return {"ok": True, "message": f"{readers.use(workspace, look):,} events"}
    except StoreError as error:
        return {"ok": False, "message": str(error)}


def _disk(folder: Path) -> Component:
    try:
        free = shutil.disk_usage(folder).free
    except OSError as error:
        return {"ok": False, "message": f"Cannot look at {folder}: {error.strerror}."}
    return {"ok": free >= _FREE_BYTES_MIN, "message": f"{free // MIB:,} MiB free"}


async def _writer(link: Link, workspace: str) -> dict[str, Component]:
    try:
        answer = await link.ask(Op.PING, workspace, _PING_SECONDS)
        state = orjson.loads(answer.body)
        if answer.status != 200:
            raise Rejected.from_response(state)
    except Rejected as rejection:
        return {"writer": {"ok": False, "message": f"{rejection.remedy['cause']}."}}
    return dict(state)


async def _indexer(indexer: IndexerLink, workspace: str) -> Component:
    state = await indexer.state(workspace)
    return {"ok": state.ok, "message": state.message, "optional": state.is_optional}


async def health(paths: StorePaths, readers: Readers, link: Link, indexer: IndexerLink, workspace: str) -> HealthReport:
    components = {
        "store": await asyncio.to_thread(_store, readers, workspace, paths.database(workspace)),
        **await _writer(link, workspace),
        "indexer": await _indexer(indexer, workspace),
        "disk": _disk(paths.home),
    }
    is_ok = all(component["ok"] or component.get("optional") for component in components.values())
    return {"kind": "health", "ok": is_ok, "version": VERSION, "components": components}
