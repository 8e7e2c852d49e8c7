"""Listening sockets, and how they are served."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cairn.contract.errors import CairnError
from cairn.store.database import identity

# Longer than the gateway keeps a connection (2 minutes), or a request that meets a closing one is lost.
KEEP_ALIVE_SECONDS = 150
# The same under gunicorn and in one process.
UVICORN_OPTIONS: dict[str, Any] = {
    "access_log": False,
    "http": "cairn.service.heads:BoundedHeads",
    "proxy_headers": False,
    "server_header": False,
    "ws": "none",
    "timeout_graceful_shutdown": 8,  # Docker kills after 10 s
}
_BACKLOG = 2048


@contextmanager
def private_socket(path: Path) -> Iterator[socket.socket]:
    """A Unix socket that only this user can reach. The caller holds its role's lock, so an old one is stale."""
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            path.unlink(missing_ok=True)
            listener.bind(str(path))
            os.chmod(path, 0o600)
        except OSError as error:
            raise CairnError(f"Cannot create the socket {path}: {error.strerror}.") from None
        listener.listen(_BACKLOG)
        ours = identity(path)
        try:
            yield listener
        finally:
            # After the store's folder was deleted and made again, the path is another server's.
            if identity(path) == ours:
                path.unlink(missing_ok=True)


def public_socket(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host.strip("[]"), port), family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise CairnError(f"Cannot listen on {host}, which CAIRN_BIND names: {error.strerror}.") from None
        in_use = "it is in use, perhaps by Compose, or by `cairn dev` for another store"
        cause = in_use if error.errno == errno.EADDRINUSE else error.strerror
        raise CairnError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None
