"""Read-only connections, kept by workspace and lent to one thread at a time."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import apsw

from cairn.store import database
from cairn.store.database import Database
from cairn.store.paths import StorePaths

T = TypeVar("T")


class _Reader(NamedTuple):
    db: Database
    path: Path
    identity: tuple[int, int] | None


class Readers:
    def __init__(self, paths: StorePaths) -> None:
        self._paths = paths
        self._idle: dict[str, list[_Reader]] = defaultdict(list)

    def _take(self, workspace: str) -> _Reader:
        try:
            while True:
                reader = self._idle[workspace].pop()
                # A restore replaces the file, and an old connection would go on reading the old one.
                if database.identity(reader.path) == reader.identity:
                    return reader
                reader.db.close()
        except IndexError:
            path = self._paths.database(workspace)
            identity = database.identity(path)
            return _Reader(database.open_reader(path), path, identity)

    def use(self, workspace: str, work: Callable[[Database], T]) -> T:
        reader = self._take(workspace)
        healthy = True
        try:
            return work(reader.db)
        except apsw.Error as error:
            healthy = False
            raise database.store_error(reader.path, error) from error
        finally:
            if healthy:
                self._idle[workspace].append(reader)
            else:
                reader.db.close(force=True)

    def close(self) -> None:
        for readers in self._idle.values():
            while readers:
                readers.pop().db.close()
