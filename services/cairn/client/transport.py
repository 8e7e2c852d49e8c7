"""HTTP to a server, over TCP or a local store's private socket."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from cairn.client.connections import LocalConnection, RemoteConnection
from cairn.client.target import Remote, Target
from cairn.contract.caller import VERSION_HEADER
from cairn.contract.errors import Rejected, Unreachable
from cairn.version import VERSION


class Dropped(Unreachable):
    """The connection failed. Asking again may work."""


class Transport:
    """Safe to share between threads: each request borrows a kept-alive connection."""

    def __init__(self, target: Target, timeout: float, headers: Mapping[str, str]) -> None:
        self._target = target
        self._timeout = timeout
        self._headers = {"Content-Type": "application/json", VERSION_HEADER: VERSION, **headers}
        # As its last answer gave it.
        self.server_version: str | None = None
        self._idle: list[LocalConnection | RemoteConnection] = []
        if isinstance(target, Remote):
            self._url, self.name = target.address(), target.url
            self._headers |= target.headers()
        else:
            self.name = f"the local server of {target.main}"

    def _open(self) -> LocalConnection | RemoteConnection:
        if isinstance(self._target, Remote):
            return RemoteConnection(self._url, self._timeout, self._headers)
        return LocalConnection(self._target, self._timeout, self._headers)

    def exchange(self, method: str, path: str, body: bytes | None = None) -> dict[str, Any]:
        """The JSON object that the server answers with, whatever its status."""
        while True:
            try:
                connection, reused = self._idle.pop(), True
            except IndexError:
                connection, reused = self._open(), False
            try:
                reply = connection.ask(method, path, body)
                text = b"".join(reply.body)
            except OSError as error:
                connection.close()
                # The server may have closed a connection that lay idle. Keys make a second try safe.
                if not reused or isinstance(error, TimeoutError):
                    raise self._dropped(error) from None
            else:
                self._idle.append(connection)
                self.server_version = reply.server_version
                return self._decoded(reply.status, text)

    def download(self, path: str) -> Iterator[bytes]:
        """A body of any size, in parts."""
        with closing(self._open()) as connection:
            try:
                reply = connection.ask("GET", path, None)
                if reply.status != 200:
                    raise Rejected.from_response(self._decoded(reply.status, b"".join(reply.body)))
            except OSError as error:
                raise self._dropped(error) from None
            try:
                yield from reply.body
            except OSError:
                raise Unreachable(f"The download was cut short: {self.name} stopped, or the token has ended.") from None

    def _dropped(self, error: OSError) -> Dropped:
        return Dropped(f"Cannot reach {self.name}: {error.strerror or error}.")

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
