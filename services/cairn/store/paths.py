"""Where the files of one store are. Imports the standard library only, for clients."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from cairn.contract.caller import DEFAULT_WORKSPACE, WORKSPACE_NAME
from cairn.contract.errors import StoreError

DATABASE_NAME = "cairn.db"
# In the store's folder: when and where backups were made.
BACKUPS_NAME = "backups.jsonl"
# sockaddr_un holds 104 bytes on macOS and 108 on Linux.
_SOCKET_PATH_BYTES_MAX = 100


class StorePaths(NamedTuple):
    main: Path

    @classmethod
    def at(cls, database: str | Path) -> "StorePaths":
        # Resolved, so that every spelling of a path meets the same lock.
        return cls(Path(database).expanduser().resolve())

    @classmethod
    def in_home(cls, home: str | Path) -> "StorePaths":
        return cls.at(Path(home) / DATABASE_NAME)

    @property
    def home(self) -> Path:
        return self.main.parent

    def database(self, workspace: str = DEFAULT_WORKSPACE) -> Path:
        return self.main if workspace == DEFAULT_WORKSPACE else self.workspaces_folder / workspace / DATABASE_NAME

    @property
    def workspaces_folder(self) -> Path:
        return self._companion(DEFAULT_WORKSPACE, "workspaces")

    def has(self, workspace: str) -> bool:
        if workspace == DEFAULT_WORKSPACE:
            return True
        return bool(WORKSPACE_NAME.fullmatch(workspace)) and os.path.exists(self.database(workspace))

    def workspaces(self) -> list[str]:
        """The names on disk, `default` first."""
        folders = (path.name for path in self.workspaces_folder.glob("*"))
        return [DEFAULT_WORKSPACE, *sorted(name for name in folders if name != DEFAULT_WORKSPACE and self.has(name))]

    @property
    def control(self) -> Path:
        return self._companion(DEFAULT_WORKSPACE, "control.db")

    def access(self, workspace: str = DEFAULT_WORKSPACE) -> Path:
        return self._companion(workspace, "access.db")

    def activity(self, workspace: str = DEFAULT_WORKSPACE) -> Path:
        return self._companion(workspace, "activity.db")

    def canvas(self, workspace: str = DEFAULT_WORKSPACE) -> Path:
        return self._companion(workspace, "canvas.json")

    @property
    def writer_lock(self) -> Path:
        return self._beside("lock")

    @property
    def start_lock(self) -> Path:
        return self._beside("start")

    @property
    def indexer_lock(self) -> Path:
        return self._beside("indexer")

    @property
    def server_log(self) -> Path:
        return self._beside("log")

    @property
    def tidy_preview(self) -> Path:
        """What `cairn tidy` last listed."""
        return self._beside("tidy")

    @property
    def writer_socket(self) -> Path:
        return self._socket("writer")

    @property
    def indexer_socket(self) -> Path:
        return self._socket("indexer")

    @property
    def http_socket(self) -> Path:
        return self._socket("http")

    @property
    def api_socket(self) -> Path:
        """Of `cairn serve api`, which does not hold the writer lock and so may not take `http_socket`."""
        return self._socket("api")

    def owns(self, path: Path) -> bool:
        locks = (self.writer_lock, self.start_lock, self.indexer_lock)
        kinds = (self.database, self.activity, self.access, self.canvas)
        stored = (kind(workspace) for workspace in self.workspaces() for kind in kinds)
        own = (*stored, self.control, self.server_log, self.tidy_preview, *locks)
        return any(str(path) == f"{file}{suffix}" for file in own for suffix in ("", "-wal", "-shm"))

    def make_home(self) -> None:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot create the store's folder {self.home}: {error.strerror}.") from None

    def _beside(self, suffix: str) -> Path:
        return self.home / f"{self.main.name}.{suffix}"

    def _companion(self, workspace: str, name: str) -> Path:
        database = self.database(workspace)
        # Two stores may share a folder when they are named by CAIRN_DB_PATH.
        return database.with_name(name if database.name == DATABASE_NAME else f"{database.name}.{name}")

    def _socket(self, name: str) -> Path:
        path = self._beside(f"{name}.sock")
        if len(os.fsencode(path)) <= _SOCKET_PATH_BYTES_MAX:
            return path
        import hashlib  # here, because every hook imports this module

        return _private_folder() / f"{hashlib.sha256(os.fsencode(self.main)).hexdigest()[:24]}.{name}.sock"


def _private_folder() -> Path:
    # Not TMPDIR: MCP clients strip the environment, and every client must arrive at the same path.
    folder = Path(f"/tmp/cairn-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise StoreError(f"{folder} is not a private folder of this user. Remove it, or use a shorter store path.")
    return folder
