"""Restore a backup: prepare and check a whole new store beside the old one, then swap them."""

import io
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import apsw

from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.contract.errors import StoreError, StoreHeld
from cairn.contract.times import format_time, now_ms
from cairn.memory import epochs, maintenance
from cairn.memory.backups import carrying, packing, taking
from cairn.memory.restoring import begin_epoch
from cairn.store import archive, database, log, swapping
from cairn.store.archive import BadArchive
from cairn.store.paths import StorePaths

_SNIFFED_BYTES = 4096
# Longer than any request's read.
_READERS_MS = 2000
# Litestream lets go of its lock for a moment at each checkpoint of its own, so one free moment proves nothing.
_PROBE_MS, _FREE_PROBES = 50, 3


class Prepared(NamedTuple):
    at: str
    whole: bool


class Restored(NamedTuple):
    floors: dict[str, int]  # by workspace
    aside: Path | None
    notices: list[str]


def _keep_only(work: StorePaths, workspace: str) -> None:
    if not work.has(workspace):
        raise BadArchive(f"It has no workspace {workspace!r}. It has: {', '.join(work.workspaces())}.")
    if workspace != DEFAULT_WORKSPACE:
        for name, path in packing.files_of(work, DEFAULT_WORKSPACE).items():
            path.unlink(missing_ok=True)
            if (chosen := packing.files_of(work, workspace)[name]).exists():
                chosen.rename(path)
    work.control.unlink(missing_ok=True)
    if work.workspaces_folder.exists():
        shutil.rmtree(work.workspaces_folder)


def _load(file: io.BufferedReader, work: StorePaths) -> Prepared:
    head = file.peek(_SNIFFED_BYTES)
    if head.startswith(packing.MAGIC):
        manifest = packing.unpack(file, work)
        return Prepared(manifest.at, manifest.whole)
    if not archive.begins(head):
        raise BadArchive(packing.UNKNOWN_FORMAT if head else "It is empty.")
    maintenance.import_(work.main, file)
    with taking.opened(work.main, apsw.SQLITE_OPEN_READWRITE) as db:
        return Prepared(format_time(log.head(db).at), whole=False)


def prepare(file: io.BufferedReader, work: StorePaths, only: str | None = None) -> Prepared:
    """Fill the working folder and check all of it. The store itself is not touched."""
    prepared = _load(file, work)
    if only is not None:
        _keep_only(work, only)
        prepared = prepared._replace(whole=False)
    for name, path in packing.members(work, {name: name for name in work.workspaces()}, whole=True).items():
        if path.suffix != ".json" and path.exists():
            if is_ledger := name.endswith("/cairn.db"):
                # It refuses a newer format, and migrates an older one. The backup is the copy from before.
                maintenance.open_current(path).close()
                for earlier in path.parent.glob("*.format-*"):
                    earlier.unlink()
            taking.check(path, Path(name), is_ledger=is_ledger)
    return prepared


def _checkpoints_a_commit(db: apsw.Connection) -> bool:
    try:
        db.pragma("user_version", db.pragma("user_version"))
        db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_FULL)
    except apsw.BusyError:
        return False
    return True


def is_replicated(path: Path) -> bool:
    """While Litestream runs, its read lock holds up the checkpoint of any new commit."""
    # A database that is too damaged to ask is the very one to replace.
    with suppress(StoreError), taking.opened(path, apsw.SQLITE_OPEN_READWRITE) as db:
        if database.column(db, taking.LITESTREAM_TABLES):
            db.set_busy_timeout(0)
            free = 0
            for _ in range(_READERS_MS // _PROBE_MS + _FREE_PROBES):
                if (free := free + 1 if _checkpoints_a_commit(db) else 0) == _FREE_PROBES:
                    return False
                time.sleep(_PROBE_MS / 1000)
            return True
    return False


def _issued(path: Path) -> int:
    """What the store that is being replaced knows of its ids, which holds whatever the clock says."""
    try:
        with taking.opened(path) as db:
            return epochs.highest_issued(db)
    except StoreError:
        return 0


def install(paths: StorePaths, work: StorePaths, prepared: Prepared) -> Restored:
    """Needs the writer lock."""
    if is_replicated(paths.main):
        raise StoreHeld(
            f"Litestream is following {paths.main}, and would miss the change. Stop it, restore, and start it again."
        )
    now, floors = now_ms(), {}
    for name in work.workspaces():
        issued = _issued(paths.database(name))
        floors[name] = begin_epoch(work, name, now, f"Restored from a backup of {prepared.at}.", issued)
    notices = carrying.carry_over(paths, work)
    outgoing = list(reversed(packing.files_of(paths, DEFAULT_WORKSPACE).values()))
    outgoing += [paths.control, paths.workspaces_folder] if prepared.whole else []
    swapping.decide(paths, outgoing, re.sub("[-:.]", "", format_time(now)))
    aside = swapping.finish(paths)
    if aside is None or not aside.exists():
        return Restored(floors, None, notices)
    taking.record(paths, format_time(now), str(aside))
    return Restored(floors, aside, notices)
