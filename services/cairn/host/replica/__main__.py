"""Run Litestream, keep the manifest current, and say whether the replica is."""

import logging
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

from cairn.client.target import local_store
from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.contract.errors import CairnError
from cairn.host.replica.litestream import Litestream, NotWatched
from cairn.host.replica.manifest import NAME, Manifest, databases, on_disk
from cairn.host.replica.restoring import prepare
from cairn.service.logs import log_to_stderr
from cairn.service.settings import load_settings
from cairn.store.paths import StorePaths

logger = logging.getLogger("cairn.replica")

_SCRATCH = Path(tempfile.gettempdir())
# The container's health check looks for this file.
_HEALTHY = _SCRATCH / "replicated"
_ROUND_SECONDS = 1.0
# Litestream sends each second by itself. Asking it is only how a failure is noticed.
_ROUNDS_PER_CHECK = 10
# Litestream notices a new database a moment after it is first written.
_NOTICE_SECONDS = 5.0


def _is_new(database: Path, failure: CairnError) -> bool:
    try:
        found = database.stat()
    except FileNotFoundError:
        return True
    is_recent = not found.st_size or time.time() - found.st_mtime < _NOTICE_SECONDS
    return is_recent and isinstance(failure, NotWatched)


def _round(paths: StorePaths, replica: Litestream, manifest: Manifest, *, checks_all: bool) -> None:
    """A database that fails does not keep the others, or a deletion, from being recorded."""
    files, listed, failures = on_disk(paths), manifest.files(), []
    for name in [name for name, content in files.items() if content is None]:
        try:
            if checks_all or name not in listed:
                replica.sync(paths.home / name)
        except CairnError as failure:
            if name not in listed:
                del files[name]
            if name in listed or not _is_new(paths.home / name, failure):
                _HEALTHY.unlink(missing_ok=True)
                failures.append(failure)
    manifest.record(files)
    if failures:
        raise failures[0]
    if checks_all or files != listed:
        replica.sync(paths.home / NAME)


def _replicate(paths: StorePaths, replica: Litestream, manifest: Manifest, hours: float) -> int:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    names = [NAME, paths.control.name, *databases(paths, DEFAULT_WORKSPACE)]
    process = replica.start(paths.home, names, paths.workspaces_folder, hours)
    rounds = 0
    try:
        while not stopping.wait(_ROUND_SECONDS) and process.poll() is None:
            rounds += 1
            checks_all = rounds % _ROUNDS_PER_CHECK == 0 or not _HEALTHY.exists()
            try:
                _round(paths, replica, manifest, checks_all=checks_all)
                _HEALTHY.touch()
            except CairnError as failure:
                _HEALTHY.unlink(missing_ok=True)
                logger.error("%s", failure)
        # The writer has stopped by now, so a planned move loses nothing.
        _round(paths, replica, manifest, checks_all=True)
    finally:
        process.terminate()
        process.wait()
    return process.returncode


def main() -> int:
    os.umask(0o077)
    paths, settings = local_store(), load_settings()
    log_to_stderr(settings)
    try:
        replica = Litestream(os.environ.get("CAIRN_REPLICA_URL", ""), _SCRATCH)
        if settings.replica_hours is None:
            raise CairnError("Set CAIRN_REPLICA_HOURS to how long the replica may keep its history.")
        prepare(paths, replica)
        paths.workspaces_folder.mkdir(exist_ok=True)
        # Litestream's notes hold only for the same files and the same replica, and either may have been swapped.
        for notes in [*paths.home.glob(".*-litestream"), *paths.workspaces_folder.glob("*/.*-litestream")]:
            shutil.rmtree(notes)
        with closing(Manifest(paths.home)) as manifest:
            if not manifest.volumes():
                manifest.add_volume()
            return _replicate(paths, replica, manifest, settings.replica_hours)
    except CairnError as failure:
        logger.error("%s", failure)
        return 2


sys.exit(main())
