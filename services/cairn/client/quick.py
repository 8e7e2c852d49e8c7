"""One request within a deadline, for hooks. Importing `http.client`, or even `socket`, takes longer than the answer."""

import _socket
import json
import sys
import time
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from cairn.client.target import Remote, Target
from cairn.contract.errors import CairnError, Unreachable
from cairn.contract.limits import PAGE_BYTES_MAX
from cairn.version import VERSION

_ROUTE = "/api/cairn"


class Asleep(Unreachable):
    """A local store's server is not running."""


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return seconds


def _dial(addresses: list[tuple[int, Any]], deadline: float) -> _socket.socket:
    """The first that answers."""
    for family, address in addresses:
        connection = _socket.socket(family)
        try:
            connection.settimeout(_left(deadline))
            connection.connect(address)
        except OSError:
            connection.close()
            if address is addresses[-1][1]:
                raise
        else:
            return connection
    raise OSError("it has no address")


def _post(connection: _socket.socket, path: str, headers: Mapping[str, str], body: bytes, deadline: float) -> bytes:
    # In HTTP/1.0 an answer is never chunked, and ends when the connection does.
    fields = {**headers, "Content-Type": "application/json", "Content-Length": len(body), "Cairn-Version": VERSION}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    with closing(connection):
        connection.sendall(f"POST {path} HTTP/1.0\r\n{head}\r\n".encode() + body)
        received = bytearray()
        while len(received) <= 2 * PAGE_BYTES_MAX:
            connection.settimeout(_left(deadline))
            if not (chunk := connection.recv(1 << 16)):
                break
            received += chunk
    return bytes(received)


def _raw(target: Target, body: bytes, deadline: float) -> bytes:
    if isinstance(target, Remote):
        url = target.address()
        host = url.hostname or ""
        # As bytes, which spares loading the IDNA codec.
        found = _socket.getaddrinfo(host.encode() if host.isascii() else host, url.port or 80, 0, _socket.SOCK_STREAM)
        connection = _dial([(each[0], each[4]) for each in found], deadline)
        return _post(connection, url.path + _ROUTE, {"Host": url.netloc, **target.headers()}, body, deadline)
    if sys.platform == "win32":
        raise CairnError("A local store cannot be served on Windows. Set CAIRN_URL to a server's address.")
    try:
        connection = _dial([(_socket.AF_UNIX, str(path)) for path in (target.http_socket, target.api_socket)], deadline)
    except (FileNotFoundError, ConnectionRefusedError):
        raise Asleep(f"The local server of {target.main} is not running.") from None
    return _post(connection, _ROUTE, {"Host": "localhost"}, body, deadline)


def name_of(target: Target) -> str:
    return target.address().netloc if isinstance(target, Remote) else f"the local server of {target.main}"


def exchange(target: Target, request: Mapping[str, Any], deadline: float) -> dict[str, Any]:
    """The response, a rejection included. `deadline` is by `time.monotonic`. No server is started."""
    answer, server = _exchange(target, request, deadline)
    if answer["kind"] != "rejected":
        return answer
    from cairn.client import versions

    simpler = versions.simplified(request, answer, server)
    return versions.advised(answer, server) if simpler is None else exchange(target, simpler, deadline)


def _exchange(target: Target, request: Mapping[str, Any], deadline: float) -> tuple[dict[str, Any], str | None]:
    """With the server's version."""
    body = json.dumps(request, ensure_ascii=False).encode(errors="replace")
    try:
        if isinstance(target, Remote) and target.address().scheme == "https":
            from cairn.client.transport import Transport

            with closing(Transport(target, _left(deadline), {})) as transport:
                return transport.exchange("POST", _ROUTE, body), transport.server_version
        head, _, text = _raw(target, body, deadline).partition(b"\r\n\r\n")
    except OSError as error:
        raise Unreachable(f"Cannot reach {name_of(target)}: {error.strerror or error}.") from None
    try:
        answer = json.loads(text)
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or "kind" not in answer:
        status = f"HTTP {head[9:12].decode()}" if head[9:12].isdigit() else "no HTTP"
        raise Unreachable(f"What {name_of(target)} answered ({status}) is not what a Cairn server does.")
    version = head.lower().partition(b"\r\ncairn-version:")[2].partition(b"\r")[0]
    return answer, version.strip().decode(errors="replace") or None
