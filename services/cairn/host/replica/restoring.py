"""Fill an empty volume from the replica. The writer waits for the main database, which therefore arrives last."""

import logging
import shutil
from contextlib import closing
from pathlib import Path

from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.contract.errors import CairnError
from cairn.host.replica.litestream import Litestream
from cairn.host.replica.manifest import NAME, Manifest, databases, on_disk
from cairn.memory.restoring import MARKER
from cairn.store import swapping
from cairn.store.database import column, open_writable
from cairn.store.files import sync
from cairn.store.paths import StorePaths

logger = logging.getLogger(__name__)


def prepare(paths: StorePaths, replica: Litestream) -> None:
    """Afterwards the volume holds a store that may write to this replica."""
    if swapping.is_decided(paths):
        raise CairnError("A restore was interrupted, so nothing is replicated. Run `cairn restore` again.")
    staging = paths.home / ".restore"
    if staging.exists():
        shutil.rmtree(staging)
    try:
        if paths.main.exists():
            _check_owner(paths, replica, staging)
        elif None in on_disk(paths).values() and not (paths.home / MARKER).exists():
            raise CairnError(f"{paths.main} is missing, but the volume is not empty, so nothing is restored.")
        elif _download(replica, StorePaths.in_home(staging)):
            _install(paths, staging)
            logger.warning("Restored from the replica: %s.", ", ".join(paths.workspaces()))
        else:
            logger.info("The replica is empty, so this is a new store.")
            paths.main.touch()
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _check_owner(paths: StorePaths, replica: Litestream, staging: Path) -> None:
    if not replica.fetch(NAME, staging):
        return
    with closing(Manifest(staging)) as theirs, closing(Manifest(paths.home)) as ours:
        if not theirs.volumes() <= ours.volumes():
            raise CairnError(
                "The replica belongs to another store, or another host has restored it, so nothing is replicated. "
                "To keep this volume, give CAIRN_REPLICA_URL a new folder. To take the replica's, empty the volume."
            )


def _download(replica: Litestream, staged: StorePaths) -> bool:
    has_manifest = replica.fetch(NAME, staged.home)
    with closing(Manifest(staged.home)) as manifest:
        files = manifest.files()
        manifest.add_volume()
    # These are never deleted, so they are taken even if the host was lost before it could list them.
    always = [staged.control.name, *databases(staged, DEFAULT_WORKSPACE)]
    for name in dict.fromkeys([*always, *files]):
        path = staged.home / name
        if not path.resolve().is_relative_to(staged.home):
            raise CairnError(f"The replica lists {name}, which is outside a store. Nothing was restored.")
        if (content := files.get(name)) is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        elif not replica.fetch(name, staged.home) and name in files:
            raise CairnError(f"The replica has lost {name}. Nothing was restored.")
    if not has_manifest and not on_disk(staged):
        return False
    # A workspace made in the last seconds comes back empty, and its epoch keeps its lost ids from being given again.
    for workspace in (DEFAULT_WORKSPACE, *_known_workspaces(staged)):
        if not (ledger := staged.database(workspace)).exists():
            logger.warning("Workspace %s had not reached the replica, and begins empty.", workspace)
            ledger.parent.mkdir(parents=True, exist_ok=True)
            ledger.touch()
    return True


def _known_workspaces(staged: StorePaths) -> list[str]:
    if not staged.control.exists():
        return []
    with closing(open_writable(staged.control)) as db:
        # It may have been replicated before its tables were made.
        has_table = db.table_exists(None, "workspaces")
        return column(db, "SELECT name FROM workspaces") if has_table else []


def _install(paths: StorePaths, staging: Path) -> None:
    for path in staging.rglob("*"):
        sync(path)
    (paths.home / MARKER).touch()
    sync(paths.home)
    # What an interrupted attempt left.
    shutil.rmtree(paths.workspaces_folder, ignore_errors=True)
    for path in list(staging.iterdir()):
        if path.name != paths.main.name:
            path.replace(paths.home / path.name)
    sync(paths.home)
    (staging / paths.main.name).replace(paths.main)
    sync(paths.home)
