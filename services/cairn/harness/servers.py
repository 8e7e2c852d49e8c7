"""Find a running server, and remember it for this user's clients."""

import json
from contextlib import closing

from cairn.client.target import Remote, saved_server_file
from cairn.client.transport import Transport
from cairn.contract.errors import Unreachable
from cairn.contract.tools import SERVER_NAME
from cairn.store.files import replacing

_PROBE_SECONDS = 3


def server_version(url: str) -> str:
    """Raises Unreachable unless Cairn answers there."""
    with closing(Transport(Remote(url), _PROBE_SECONDS, {})) as transport:
        found = transport.exchange("GET", "/api/mcp/v1")
    if found.get("name") != SERVER_NAME:
        cause = found["error"]["message"] if found["kind"] == "rejected" else "it is not a Cairn server."
        raise Unreachable(f"Cannot use {url}: {cause}")
    return str(found["version"])


def save_server(url: str) -> None:
    path = saved_server_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(json.dumps({"url": url}).encode() + b"\n")


def forget_server() -> None:
    saved_server_file().unlink(missing_ok=True)
