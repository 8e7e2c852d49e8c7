"""The exclusive right to write a store. The kernel releases it when its holder dies."""

import fcntl
import json
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from cairn.contract.errors import StoreError, StoreHeld
from cairn.contract.times import format_time, now_ms
from cairn.store.filesystem import prepare_home
from cairn.store.paths import StorePaths
from cairn.version import VERSION

_POLL_SECONDS = 0.01
# Long enough to outlast a `holder()` probe, or a killed writer that the kernel is still clearing away.
_ACQUIRE_SECONDS = 0.3


class Role(StrEnum):
    """Written to the lock file, where other versions read it."""

    ON_DEMAND = "an on-demand server"
    DEV = "cairn dev"
    WRITER = "cairn serve writer"
    MAINTENANCE = "a rebuild or import"


class Holder(NamedTuple):
    role: str = "another process"
    pid: int = 0
    host: str = ""
    version: str = ""
    since: str = ""
    url: str | None = None

    def __str__(self) -> str:
        if not self.pid:
            return self.role
        serving = f", serving {self.url}" if self.url else ""
        return f"{self.role} (pid {self.pid} on {self.host}, version {self.version}, since {self.since}{serving})"


def _try_lock(descriptor: int, mode: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_SECONDS)
        else:
            return True


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise StoreError(f"Cannot open {path}: {error.strerror}.") from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _read_holder(descriptor: int) -> Holder:
    try:
        found = json.loads(os.pread(descriptor, 4096, 0))
        return Holder(**{name: found[name] for name in Holder._fields if name in found})
    except (ValueError, TypeError):
        return Holder()


def holder(paths: StorePaths) -> Holder | None:
    """Who is writing the store now."""
    if not paths.writer_lock.exists():
        return None
    with _opened(paths.writer_lock) as descriptor:
        return None if _try_lock(descriptor, fcntl.LOCK_SH, 0) else _read_holder(descriptor)


def held_by(paths: StorePaths, other: Holder) -> StoreHeld:
    return StoreHeld(f"{paths.main} is held by {other}. A store has one writer at a time; stop that one first.")


@contextmanager
def writer_lock(paths: StorePaths, role: Role, url: str | None = None) -> Iterator[None]:
    prepare_home(paths)
    with _opened(paths.writer_lock) as descriptor:
        if not _try_lock(descriptor, fcntl.LOCK_EX, _ACQUIRE_SECONDS):
            raise held_by(paths, _read_holder(descriptor))
        mine = Holder(role, os.getpid(), socket.gethostname(), VERSION, format_time(now_ms()), url)
        # A full disk must not stop a writer that can still replay receipts.
        with suppress(OSError):
            os.ftruncate(descriptor, os.pwrite(descriptor, json.dumps(mine._asdict()).encode(), 0))
        try:
            yield
        finally:
            os.ftruncate(descriptor, 0)


@contextmanager
def indexer_lock(paths: StorePaths) -> Iterator[None]:
    """Two indexers with different models would delete each other's vectors for ever."""
    with _opened(paths.indexer_lock) as descriptor:
        if not _try_lock(descriptor, fcntl.LOCK_EX, _ACQUIRE_SECONDS):
            raise StoreError(f"{paths.main} has an indexer already. A store has one at a time; stop that one first.")
        yield


@contextmanager
def exclusive(path: Path, seconds: float) -> Iterator[None]:
    """Take turns with other processes, through a lock file."""
    with _opened(path) as descriptor:
        if not _try_lock(descriptor, fcntl.LOCK_EX, seconds):
            raise StoreHeld(f"Another process has held {path} for more than {seconds:g} s.")
        yield
