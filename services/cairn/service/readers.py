"""Read-only connections, kept by workspace and lent to one thread at a time."""

import asyncio
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import apsw

from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.memory.surveys import sharing
from cairn.store import database
from cairn.store.database import Database
from cairn.store.paths import StorePaths

T = TypeVar("T")

_THREADS = 4
_STEPS_BETWEEN_LOOKS = 1000
_SWEEP_SECONDS = 0.5


class OutOfTime(Exception):
    pass


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.identity = database.identity(path)
        self.db = database.open_reader(path)

    def interrupt_after(self, seconds: float | None) -> None:
        deadline = time.monotonic() + (seconds or 0)

        def is_late() -> bool:
            nonlocal deadline
            if late := time.monotonic() > deadline:
                deadline = math.inf  # only once, so that the rollback can run
            return late

        self.db.set_progress_handler(is_late if seconds else None, _STEPS_BETWEEN_LOOKS)


class Readers:
    def __init__(self, paths: StorePaths) -> None:
        self._paths = paths
        self._idle: dict[str, list[_Reader]] = defaultdict(list)
        self._threads = ThreadPoolExecutor(_THREADS, "reader")
        self._closing = threading.Event()
        self._sweeper = threading.Thread(target=self._sweep, name="sweeper", daemon=True)
        # The file that each workspace but `default` was last seen in.
        self._seen: dict[str, tuple[int, int] | None] = {}
        self._lock = threading.Lock()
        # Each is told, on the sweeper's thread, of a workspace that was deleted or replaced.
        self.on_gone: list[Callable[[str], object]] = []

    def has(self, workspace: str) -> bool:
        return self._paths.has(workspace)

    def _sweep(self) -> None:
        """Nobody asks for a deleted workspace again, and its bytes stay on the disk while a connection is open."""
        while not self._closing.wait(_SWEEP_SECONDS):
            for workspace, seen in list(self._seen.items()):
                path = self._paths.database(workspace)
                if database.identity(path) != seen:
                    del self._seen[workspace]
                    self._close_idle(workspace)
                    sharing.forget(str(path))
                    for listener in self.on_gone:
                        listener(workspace)

    def _close_idle(self, workspace: str) -> None:
        with suppress(IndexError):
            while True:
                self._idle[workspace].pop().db.close()

    def _give_back(self, workspace: str, reader: _Reader) -> None:
        self._idle[workspace].append(reader)
        if workspace != DEFAULT_WORKSPACE and workspace not in self._seen:
            self._seen[workspace] = reader.identity
            with self._lock:
                if not self._sweeper.ident:
                    self._sweeper.start()

    def _take(self, workspace: str) -> _Reader:
        try:
            while True:
                reader = self._idle[workspace].pop()
                # A restore replaces the file, and an old connection would go on reading the old one.
                if database.identity(reader.path) == reader.identity:
                    return reader
                reader.db.close()
        except IndexError:
            return _Reader(self._paths.database(workspace))

    def use(self, workspace: str, work: Callable[[Database], T], seconds: float | None = None) -> T:
        """Raises OutOfTime if the work takes longer than `seconds`."""
        reader = self._take(workspace)
        reader.interrupt_after(seconds)
        healthy = True
        try:
            return work(reader.db)
        except apsw.Error as error:
            if isinstance(error, apsw.InterruptError):
                healthy = not reader.db.in_transaction
                raise OutOfTime from None
            healthy = False
            raise database.store_error(reader.path, error) from error
        finally:
            if healthy:
                self._give_back(workspace, reader)
            else:
                reader.db.close(force=True)

    async def on_thread(self, workspace: str, work: Callable[[Database], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, self.use, workspace, work)

    def close(self) -> None:
        self._threads.shutdown()
        self._closing.set()
        if self._sweeper.ident:
            self._sweeper.join()
        for workspace in list(self._idle):
            self._close_idle(workspace)
