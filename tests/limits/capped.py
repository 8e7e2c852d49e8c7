"""One server, and commands beside it, that the kernel keeps from taking much memory or time."""

import http.client
import json
import os
import re
import resource
import socket
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from cairn.contract.limits import MIB
from tests.support.machine import CAIRN
from tests.support.requests import key

# What a process may take, on top of the server's own. Input that is `HUGE` cannot be held in it.
ROOM = 256 * MIB
HUGE = 300 * MIB
_CPU_SECONDS = 10


def flood(unit, start=b""):
    yield start
    block = unit * (MIB // len(unit))
    yield from (block for _ in range(HUGE // len(block)))


def _cap_command():
    resource.setrlimit(resource.RLIMIT_DATA, (ROOM, ROOM))
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))


class Capped:
    def __init__(self, machine):
        self.machine, self.server = machine, machine.dev()
        self._address = (urlsplit(self.server.url).hostname, urlsplit(self.server.url).port)
        # Libraries that are loaded on first use are no part of what an input costs.
        self.ask("search", query="warm")
        self.http(b"{}", "/mcp")
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        most = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 1024 + ROOM
        resource.prlimit(self.server.pid, resource.RLIMIT_DATA, (most, most))

    def allow_time(self):
        """From now. The kernel ends a server that works longer."""
        ticks = Path(f"/proc/{self.server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        used = sum(map(int, ticks)) // os.sysconf("SC_CLK_TCK")
        resource.prlimit(self.server.pid, resource.RLIMIT_CPU, (used + _CPU_SECONDS, resource.RLIM_INFINITY))

    def _sent(self, connection, parts):
        """The server may answer and hang up before the end."""
        connection.settimeout(60)
        with suppress(ConnectionError):
            for part in parts:
                connection.sendall(part)

    def raw(self, parts):
        with socket.create_connection(self._address) as connection:
            self._sent(connection, parts)
            with closing(http.client.HTTPResponse(connection)) as response:
                response.begin()
                return response.read().decode()

    def head(self, path="/api/cairn", method="POST"):
        """Without its last line."""
        fields = "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
        return f"{method} {path} HTTP/1.1\r\nHost: {self._address[0]}:{self._address[1]}\r\n{fields}".encode()

    def http(self, body, path="/api/cairn", method="POST"):
        return self.raw([self.head(path, method), b"Content-Length: %d\r\n\r\n" % len(body), body])

    def ask(self, kind, **fields):
        return json.loads(self.http(json.dumps({"kind": kind, **fields}).encode()))

    def write(self, kind, **fields):
        return self.ask(kind, idempotencyKey=key(), **{"session": "s-1", **fields})

    def frame(self, path, parts):
        """What one of the server's own sockets answers before it hangs up."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(path))
            self._sent(connection, parts)
            return connection.recv(4096).decode(errors="replace")

    def file(self, name, content, size=None):
        """With a size, zeros follow that take no room on the disk."""
        (path := self.machine.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.truncate(path, size or len(content))
        return path

    def cairn(self, *arguments, stdin=(), **env):
        """Its exit status, then all that it printed."""
        with (log := self.machine.root / "printed").open("wb") as output:
            process = subprocess.Popen(
                [CAIRN, *map(str, arguments)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=self.machine.work,
                env=self.machine.env | {name: str(value) for name, value in env.items()},
                preexec_fn=_cap_command,
            )
        with process, suppress(BrokenPipeError):
            process.stdin.writelines(stdin)
        printed = log.read_text()
        assert "Traceback" not in printed, printed
        return f"exit {process.returncode}: {printed}"
