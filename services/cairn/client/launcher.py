"""Start and stop the server of a local store."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cairn.client import frames
from cairn.client.target import is_folder, variable
from cairn.client.versions import release_of
from cairn.contract.errors import StoreError, StoreHeld
from cairn.store import lock
from cairn.store.filesystem import prepare_home
from cairn.store.lock import Holder, Role
from cairn.store.paths import StorePaths
from cairn.version import VERSION

EXIT_HELD = 3
_WAIT_SECONDS = 60
_POLL_SECONDS = 0.02
_LOG_BYTES_MAX = 1 << 20


def _dial(path: Path) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(path))
    except OSError:
        connection.close()
        return None
    return connection


def _dial_server(paths: StorePaths) -> socket.socket | None:
    return _dial(paths.http_socket) or _dial(paths.api_socket)


def _is_outdated(holder: Holder | None) -> bool:
    return holder is not None and holder.role == Role.ON_DEMAND and release_of(holder.version) < release_of(VERSION)


@contextmanager
def _turn_to_start(paths: StorePaths) -> Iterator[None]:
    """One at a time, so that twenty clients start one server, and none slips in while another is replaced."""
    prepare_home(paths)
    with lock.exclusive(paths.start_lock, 2 * _WAIT_SECONDS):
        yield


def _environment() -> dict[str, str]:
    """Folders by their whole paths, because the server does not run in this one."""
    named = {name: path for name in ("CAIRN_MODEL", "CAIRN_RERANKER", "HF_HOME") if (path := variable(name))}
    folders = {name: path for name, path in named.items() if name == "HF_HOME" or is_folder(path)}
    return {**os.environ, **{name: os.path.abspath(os.path.expanduser(path)) for name, path in folders.items()}}


class _Child:
    def __init__(self, paths: StorePaths) -> None:
        self._log = paths.server_log
        is_long = self._log.exists() and self._log.stat().st_size > _LOG_BYTES_MAX
        with open(self._log, "wb" if is_long else "ab") as log:
            self._start = log.tell()
            # Its own session, folder and streams: it outlives this client and must hold on to nothing of it.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "cairn.host", str(paths.main)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=os.sep,
                env=_environment(),
                start_new_session=True,
            )
        threading.Thread(target=self._process.wait, daemon=True).start()

    def is_running(self) -> bool:
        """Raises, with the server's last words, if it could not start."""
        code = self._process.returncode
        if code not in (None, 0, EXIT_HELD):
            said = self._log.read_bytes()[self._start :].decode(errors="replace").strip().splitlines()
            silent = f"The local server exited with status {code} and could not write {self._log}. Is the disk full?"
            raise StoreError(said[-1] if said else silent)
        return code is None


def connect(paths: StorePaths) -> socket.socket:
    """A connection to the store's server, which is started if there is none."""
    if not _is_outdated(lock.holder(paths)) and (connection := _dial_server(paths)):
        return connection
    with _turn_to_start(paths):
        child, deadline = None, time.monotonic() + _WAIT_SECONDS
        while True:
            holder = lock.holder(paths)
            if _is_outdated(holder):
                stop(paths)
            elif connection := _dial_server(paths):
                return connection
            elif holder and holder.role == Role.WRITER:
                raise StoreHeld(f"{paths.main} is held by {holder}. Set CAIRN_URL to the address of its API.")
            elif not (child and child.is_running()) and holder is None:
                child = _Child(paths)
            if time.monotonic() > deadline:
                cause = f"it is held by {holder}" if holder else f"see {paths.server_log}"
                raise StoreError(f"No server for {paths.main} answered in {_WAIT_SECONDS} s; {cause}.")
            time.sleep(_POLL_SECONDS)


def stop(paths: StorePaths) -> Holder | None:
    """Ask the store's server to finish what is in flight and exit. Returns who it was."""
    first = lock.holder(paths)
    if first and first.role == Role.MAINTENANCE:
        raise StoreHeld(f"{paths.main} is held by {first}. Wait for it to finish.")
    asked, deadline = False, time.monotonic() + _WAIT_SECONDS
    while first and (holder := lock.holder(paths)) and holder.pid == first.pid:
        # Through the store's own socket, not a signal: a pid means nothing across containers.
        if not asked and (connection := _dial(paths.writer_socket)):
            with connection, suppress(OSError):
                connection.sendall(frames.pack(0, frames.Op.STOP))
                asked = True
        if time.monotonic() > deadline:
            raise StoreHeld(f"{first} did not stop in {_WAIT_SECONDS} s.")
        time.sleep(_POLL_SECONDS)
    return first


@contextmanager
def take_over(paths: StorePaths, role: Role, url: str | None = None) -> Iterator[None]:
    """Hold the writer lock. A server that clients started gives way; any other holder is an error."""
    with ExitStack() as held:
        with _turn_to_start(paths):
            if (holder := lock.holder(paths)) and holder.role == Role.ON_DEMAND:
                stop(paths)
            held.enter_context(lock.writer_lock(paths, role, url))
        yield
