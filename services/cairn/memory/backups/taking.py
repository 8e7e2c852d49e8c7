"""Copy a running store's files, check the copies, and pack them."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

import apsw

from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.contract.errors import StoreError
from cairn.contract.times import format_time, now_ms
from cairn.memory.backups import packing
from cairn.memory.backups.packing import Manifest
from cairn.store import lock, log, swapping
from cairn.store.database import BUSY_TIMEOUT_MS, Database, column, damaged, row, translated
from cairn.store.paths import BACKUPS_NAME, StorePaths

LITESTREAM_TABLES = r"SELECT name FROM sqlite_schema WHERE name LIKE '\_litestream%' ESCAPE '\'"
_TURN_SECONDS = 60


@contextmanager
def opened(path: Path, flags: int = apsw.SQLITE_OPEN_READONLY) -> Iterator[Database]:
    """Any of a store's databases, of any format."""
    with translated(path), closing(apsw.Connection(str(path), flags=flags)) as db:
        db.set_busy_timeout(BUSY_TIMEOUT_MS)
        yield db


@contextmanager
def working_folder(paths: StorePaths) -> Iterator[StorePaths]:
    """Backups and restores take turns in one folder, so each clears away what a killed one left there."""
    work = swapping.staging(paths)
    with lock.exclusive(swapping.staging_lock(paths), _TURN_SECONDS):
        if swapping.is_decided(paths):
            raise StoreError("A restore was interrupted. Start the store's server, which finishes it; then try again.")
        shutil.rmtree(work.home, ignore_errors=True)
        work.make_home()
        try:
            yield work
        finally:
            if not swapping.is_decided(paths):
                shutil.rmtree(work.home, ignore_errors=True)


def check(copy: Path, name: Path, *, is_ledger: bool) -> None:
    """Every page, and a ledger's whole chain. Errors call it by `name`."""
    with translated(name), closing(apsw.Connection(str(copy), flags=apsw.SQLITE_OPEN_READWRITE)) as db:
        if (found := column(db, "PRAGMA integrity_check(1)")[0]) != "ok":
            raise damaged(name, " ".join(found.split()))
        if not is_ledger:
            return
        try:
            events = sum(1 for _ in log.checked(log.records(db)))
        except log.BrokenChain as broken:
            raise damaged(name, broken) from None
        if row(db, "SELECT coalesce(max(position), 0) FROM receipts")[0] > events:
            raise damaged(name, f"event {events + 1} is missing")


def _copy(source: Path, copy: Path, *, is_ledger: bool) -> None:
    if source.suffix == ".json":
        shutil.copyfile(source, copy)
        return
    # One snapshot, and no free pages: those may hold text that was deleted.
    with opened(source) as db:
        db.execute("VACUUM INTO ?", (str(copy),))
    with opened(copy, apsw.SQLITE_OPEN_READWRITE) as db:
        for table in column(db, LITESTREAM_TABLES):
            db.execute(f'DROP TABLE "{table}"')
    check(copy, source, is_ledger=is_ledger)


def take(paths: StorePaths, output: BinaryIO, only: str | None = None) -> Manifest:
    """Safe beside a running writer. Writes nothing until every copy has passed its check."""
    if only is not None and not paths.has(only):
        raise StoreError(f"There is no workspace {only!r}. There are: {', '.join(paths.workspaces())}.")
    with working_folder(paths) as work:
        names = {DEFAULT_WORKSPACE: only} if only else {name: name for name in paths.workspaces()}
        manifest = Manifest(at=format_time(now_ms()), whole=only is None, workspaces=list(names))
        copies: dict[str, Path] = {}
        for name, source in packing.members(paths, names, whole=manifest.whole).items():
            if (is_ledger := name.endswith("/cairn.db")) or source.exists():
                copies[name] = work.home / str(len(copies))
                _copy(source, copies[name], is_ledger=is_ledger)
        packing.pack(manifest, copies, output)
    return manifest


def record(paths: StorePaths, at: str, place: str) -> None:
    """So that a purge can say which copies still hold what it erased."""
    line = json.dumps({"at": at, "path": place}).encode() + b"\n"
    with os.fdopen(os.open(paths.home / BACKUPS_NAME, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "r+b") as file:
        if line not in file.readlines():
            file.write(line)
