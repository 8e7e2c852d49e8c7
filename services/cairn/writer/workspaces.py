"""The workspaces that the writer has open. Only `create` makes one, so no late message brings one back."""

import logging
import shutil
import tempfile
import time
from pathlib import Path

from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.contract.errors import StoreError
from cairn.memory.ledger import Ledger
from cairn.memory.maintenance import open_current
from cairn.store.files import sync
from cairn.store.paths import StorePaths
from cairn.writer.auditing import Auditor

logger = logging.getLogger(__name__)

# No workspace's name begins so.
_DELETED = ".deleted-"
# Opening checks the file, which would hold up the other workspaces if each request did it.
_REOPEN_SECONDS = 5


class Ledgers:
    def __init__(self, paths: StorePaths, auditor: Auditor) -> None:
        self._paths, self._auditor = paths, auditor
        self._open = {DEFAULT_WORKSPACE: Ledger(paths)}
        self._failures: dict[str, tuple[float, str]] = {}
        # Now, because a reader cannot bring a store's format up to date.
        for workspace in paths.workspaces():
            try:
                self.of(workspace)
            except StoreError as error:
                logger.error("The workspace %s is not served. %s", workspace, error)
        for left in paths.workspaces_folder.glob(f"{_DELETED}*"):
            shutil.rmtree(left, onerror=lambda _, path, cause: logger.error("Cannot remove %s: %s", path, cause[1]))

    def of(self, workspace: str) -> Ledger:
        if workspace not in self._open:
            if not self._paths.has(workspace):
                raise StoreError(f"There is no workspace {workspace}.")
            retry_at, cause = self._failures.get(workspace, (0, ""))
            if time.monotonic() < retry_at:
                raise StoreError(cause)
            try:
                self._open[workspace] = Ledger(self._paths, workspace)
            except StoreError as error:
                self._failures[workspace] = time.monotonic() + _REOPEN_SECONDS, str(error)
                raise
        return self._open[workspace]

    def tend(self, workspace: str) -> None:
        if ledger := self._open.get(workspace):
            ledger.tend()

    def create(self, workspace: str) -> None:
        # What is left of one whose database was removed by hand must not pass to the new one.
        self.delete(workspace)
        path = self._paths.database(workspace)
        folder = path.parent
        try:
            folder.parent.mkdir(mode=0o700, exist_ok=True)
            folder.mkdir(mode=0o700)
            # Other processes serve it from the moment that it has its name, so it gets its tables first.
            open_current(new := path.with_name(f"{path.name}.new")).close()
            new.rename(path)
            sync(folder)
        except OSError as error:
            raise StoreError(f"Cannot create {folder}: {error.strerror}.") from None
        self._open[workspace] = Ledger(self._paths, workspace)

    def delete(self, workspace: str) -> None:
        """Moved aside first, so that a crash leaves all of it or none."""
        assert workspace != DEFAULT_WORKSPACE
        self._auditor.close(workspace)
        if ledger := self._open.pop(workspace, None):
            ledger.close()
        folder = self._paths.database(workspace).parent
        try:
            if folder.exists():
                aside = Path(tempfile.mkdtemp(prefix=_DELETED, dir=folder.parent))
                folder.rename(aside / workspace)
                shutil.rmtree(aside)
        except OSError as error:
            raise StoreError(f"Cannot delete {folder}: {error.strerror}.") from None

    def close(self) -> None:
        for ledger in self._open.values():
            ledger.close()
