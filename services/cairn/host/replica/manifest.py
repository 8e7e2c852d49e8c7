"""What a replica holds. Litestream can neither list its databases nor copy other files, so it replicates this too."""

import uuid
from pathlib import Path

from cairn.store.database import column, open_writable, rows, transaction
from cairn.store.paths import BACKUPS_NAME, StorePaths

NAME = "replica.db"

_SCHEMA = """
    -- A database has no content here: it is listed once it has reached the replica.
    CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, content BLOB) STRICT;
    -- One row for each volume that this store has lived on.
    CREATE TABLE IF NOT EXISTS volumes (id TEXT PRIMARY KEY) STRICT;
"""

Files = dict[str, bytes | None]


def databases(paths: StorePaths, workspace: str) -> list[str]:
    found = (paths.database(workspace), paths.activity(workspace), paths.access(workspace))
    return [str(path.relative_to(paths.home)) for path in found]


def on_disk(paths: StorePaths) -> Files:
    workspaces = paths.workspaces()
    names = [paths.control.name, *(name for workspace in workspaces for name in databases(paths, workspace))]
    files: Files = {name: None for name in names if (paths.home / name).exists()}
    for path in (paths.home / BACKUPS_NAME, *map(paths.canvas, workspaces)):
        try:
            files[str(path.relative_to(paths.home))] = path.read_bytes()
        except FileNotFoundError:
            continue
    return files


class Manifest:
    def __init__(self, folder: Path) -> None:
        self._db = open_writable(folder / NAME)
        self._db.execute(_SCHEMA)

    def files(self) -> Files:
        return dict(rows(self._db, "SELECT name, content FROM files"))

    def record(self, files: Files) -> None:
        if files != self.files():
            with transaction(self._db):
                self._db.execute("DELETE FROM files")
                self._db.executemany("INSERT INTO files VALUES (?, ?)", list(files.items()))

    def volumes(self) -> set[str]:
        return set(column(self._db, "SELECT id FROM volumes"))

    def add_volume(self) -> None:
        self._db.execute("INSERT INTO volumes VALUES (?)", (uuid.uuid4().hex,))

    def close(self) -> None:
        self._db.close()
