"""One kept-alive HTTP connection. It raises OSError for whatever goes wrong, and is then of no more use."""

import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import SplitResult

from cairn.contract.caller import VERSION_HEADER
from cairn.store.paths import StorePaths

if TYPE_CHECKING:
    from http.client import HTTPResponse

_CHUNK_BYTES = _HEAD_BYTES_MAX = 1 << 16
_CUT_SHORT = "it closed the connection"
_STATUS = re.compile(rb"HTTP/1\.[01] (\d{3}) ")
_LENGTH = re.compile(rb"\r\ncontent-length: (\d+)", re.IGNORECASE)
_VERSION = re.compile(rb"\r\n%b: ([^\r]+)" % VERSION_HEADER.encode(), re.IGNORECASE)


class Reply(NamedTuple):
    status: int
    server_version: str | None
    # To be read to its end before the next request.
    body: Iterator[bytes]


@contextmanager
def _as_os_error() -> Iterator[None]:
    from http.client import HTTPException

    try:
        yield
    except HTTPException as error:
        raise ConnectionError(str(error)) from None


class RemoteConnection:
    def __init__(self, url: SplitResult, timeout: float, headers: Mapping[str, str]) -> None:
        import http.client

        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        self._connection, self._prefix, self._headers = kind(url.netloc, timeout=timeout), url.path, headers

    def ask(self, method: str, path: str, body: bytes | None) -> Reply:
        with _as_os_error():
            self._connection.request(method, self._prefix + path, body, self._headers)
            response = self._connection.getresponse()
        return Reply(response.status, response.getheader(VERSION_HEADER), self._chunks(response))

    @staticmethod
    def _chunks(response: "HTTPResponse") -> Iterator[bytes]:
        with _as_os_error():
            while chunk := response.read(_CHUNK_BYTES):
                yield chunk
        if response.length:
            raise ConnectionResetError(_CUT_SHORT)

    def close(self) -> None:
        self._connection.close()


class LocalConnection:
    """Only Cairn listens on a store's socket, and it always gives a length. `http.client` would slow each call."""

    def __init__(self, paths: StorePaths, timeout: float, headers: Mapping[str, str]) -> None:
        if not all(f"{name}{value}".isprintable() for name, value in headers.items()):
            raise ValueError("A header must be one line of printable characters.")
        self._paths, self._timeout = paths, timeout
        self._headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": "localhost", **headers}.items())
        self._socket: socket.socket | None = None

    def _connected(self) -> socket.socket:
        if self._socket is None:
            # Imported here, because Windows lacks what it needs and can still reach a remote server.
            from cairn.client import launcher

            self._socket = launcher.connect(self._paths)
            self._socket.settimeout(self._timeout)
        return self._socket

    def _more(self) -> bytes:
        if not (chunk := self._connected().recv(_CHUNK_BYTES)):
            raise ConnectionResetError(_CUT_SHORT)
        return chunk

    def ask(self, method: str, path: str, body: bytes | None) -> Reply:
        request = f"{method} {path} HTTP/1.1\r\n{self._headers}Content-Length: {len(body or b'')}\r\n\r\n"
        self._connected().sendall(request.encode() + (body or b""))
        received = bytearray()
        while (end := received.find(b"\r\n\r\n")) < 0 and len(received) < _HEAD_BYTES_MAX:
            received += self._more()
        head = bytes(received[:end])
        if not (status := _STATUS.match(head)) or not (length := _LENGTH.search(head)):
            raise ConnectionError("its answer is not one of Cairn's")
        version, chunks = _VERSION.search(head), self._chunks(bytes(received[end + 4 :]), int(length[1]))
        return Reply(int(status[1]), version[1].decode() if version else None, chunks)

    def _chunks(self, chunk: bytes, left: int) -> Iterator[bytes]:
        yield chunk
        while (left := left - len(chunk)) > 0:
            yield (chunk := self._more())

    def close(self) -> None:
        if self._socket:
            self._socket.close()
