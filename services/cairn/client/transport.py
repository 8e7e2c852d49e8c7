"""HTTP to a server, over TCP or a local store's private socket."""

import http.client
import json
from collections.abc import Mapping
from typing import Any

from cairn.client.target import Remote, Target
from cairn.contract.caller import VERSION_HEADER
from cairn.contract.errors import Unreachable
from cairn.store.paths import StorePaths
from cairn.version import VERSION


class Dropped(Unreachable):
    """The connection failed. Asking again may work."""


class _LocalConnection(http.client.HTTPConnection):
    def __init__(self, paths: StorePaths, timeout: float) -> None:
        super().__init__("localhost", timeout=timeout)
        self._paths = paths

    def connect(self) -> None:
        # Imported here, because Windows lacks what it needs and can still reach a remote server.
        from cairn.client import launcher

        self.sock = launcher.connect(self._paths)
        self.sock.settimeout(self.timeout)


class Transport:
    """Safe to share between threads: each request borrows a kept-alive connection."""

    def __init__(self, target: Target, timeout: float, headers: Mapping[str, str]) -> None:
        self._target = target
        self._timeout = timeout
        self._headers = {"Content-Type": "application/json", VERSION_HEADER: VERSION, **headers}
        # As its last answer gave it.
        self.server_version: str | None = None
        self._idle: list[http.client.HTTPConnection] = []
        self._prefix = ""
        if isinstance(target, Remote):
            self._url = target.address()
            self.name, self._prefix = target.url, self._url.path
            self._headers |= target.headers()
        else:
            self.name = f"the local server of {target.main}"

    def _open(self) -> http.client.HTTPConnection:
        if isinstance(self._target, StorePaths):
            return _LocalConnection(self._target, self._timeout)
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        return kind(self._url.netloc, timeout=self._timeout)

    def exchange(self, method: str, path: str, body: bytes | None = None) -> dict[str, Any]:
        """The JSON object that the server answers with, whatever its status."""
        while True:
            try:
                connection, reused = self._idle.pop(), True
            except IndexError:
                connection, reused = self._open(), False
            try:
                connection.request(method, self._prefix + path, body, self._headers)
                response = connection.getresponse()
                status, text = response.status, response.read()
            except (OSError, http.client.HTTPException) as error:
                connection.close()
                # The server may have closed a connection that lay idle. Keys make a second try safe.
                if not reused or isinstance(error, TimeoutError):
                    raise Dropped(f"Cannot reach {self.name}: {getattr(error, 'strerror', None) or error}.") from None
            else:
                self._idle.append(connection)
                self.server_version = response.getheader(VERSION_HEADER)
                return self._decoded(status, text)

    def _decoded(self, status: int, text: bytes) -> dict[str, Any]:
        try:
            answer = json.loads(text)
        except ValueError:
            answer = None
        if not isinstance(answer, dict) or "kind" not in answer:
            failure = Dropped if status in (429, 502, 503, 504) else Unreachable
            raise failure(f"{self.name} answered HTTP {status}, but not as a Cairn server does.")
        return answer

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
