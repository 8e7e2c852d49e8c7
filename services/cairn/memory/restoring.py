"""Begin an epoch in stores that were restored, before anything else is written to them."""

import logging
from contextlib import closing

from cairn.contract.caller import Caller
from cairn.contract.times import now_ms
from cairn.memory import epochs
from cairn.memory.maintenance import open_current
from cairn.memory.writing import Writing
from cairn.store import log, swapping
from cairn.store.activity import Activity
from cairn.store.database import transaction, translated
from cairn.store.files import sync
from cairn.store.paths import StorePaths

logger = logging.getLogger(__name__)

# Whoever restores from a replica makes this file in the store's folder first.
MARKER = "restoring"
RESTORER = Caller(actor="restore")


def begin_epoch(paths: StorePaths, workspace: str, now: int, reason: str, issued_elsewhere: int = 0) -> int:
    """Needs the writer lock. Returns the number that new ids lie above."""
    path = paths.database(workspace)
    with closing(open_current(path)) as db, closing(Activity(paths.activity(workspace))) as activity:
        with translated(path), transaction(db):
            head, floor = log.head(db), epochs.next_floor(db, now, issued_elsewhere)
            writing = Writing(db, activity, max(now, head.at + 1), head, RESTORER, {})
            writing.append("restored", {"floor": floor}, {"project": None, "sessions": [], "reason": reason})
        # Reads were lost too, so neither `undo` nor `tidy` may take their record for complete.
        activity.record([], 1, writing.now, [])
    return floor


def finish_restores(paths: StorePaths) -> None:
    """The writer calls this at its start, holding the lock, before it opens any ledger."""
    if aside := swapping.finish(paths):
        logger.warning("Finished a restore that was interrupted. What it replaced is in %s.", aside)
    marker = paths.home / MARKER
    if not marker.exists():
        return
    # After a crash here some get a second epoch, which is harmless. With no replica yet, nothing was restored.
    for workspace in paths.workspaces():
        if paths.database(workspace).exists():
            floor = begin_epoch(paths, workspace, now_ms(), "Restored from a replica.")
            logger.warning("Workspace %s was restored from a replica. New ids lie above %d.", workspace, floor)
    marker.unlink()
    sync(paths.home)
