"""A process that answers lines of JSON: an MCP server on stdio, or library.py around a library."""

import itertools
import json
import os
import signal
import subprocess
import time
from contextlib import suppress


class Failed(Exception):
    """A system said that it could not do something, or ended."""


class _Process:
    def __init__(self, command, env, home):
        self._log = home / "stderr.log"
        self.began = time.perf_counter()
        with self._log.open("ab") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.process = subprocess.Popen(command, env=env, cwd=home, process_group=0, **pipes)

    def _send(self, message):
        with suppress(BrokenPipeError):  # reading says why
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def _receive(self):
        if not (line := self.process.stdout.readline()):
            raise Failed(" ".join(["It ended.", *self._log.read_text(errors="replace").splitlines()[-1:]]))
        return json.loads(line)

    def close(self):
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.process.stdout.close()


class Mcp(_Process):
    """With no SDK on this side, so that a time is the server's own."""

    def start(self):
        self._ids = itertools.count(1)
        client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self._ask("initialize", client)
        self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self.tools = self._ask("tools/list", {})["tools"]

    def _ask(self, method, params):
        self._send({"jsonrpc": "2.0", "id": (number := next(self._ids)), "method": method, "params": params})
        while (answer := self._receive()).get("id") != number:
            pass
        if "error" in answer:
            raise Failed(answer["error"]["message"])
        return answer["result"]

    def call(self, tool, /, **arguments):
        """The result's text. `seconds` is then how long it took."""
        began = time.perf_counter()
        result = self._ask("tools/call", {"name": tool, "arguments": arguments})
        self.seconds = time.perf_counter() - began
        text = "".join(part["text"] for part in result["content"])
        if result.get("isError"):
            raise Failed(text)
        return text


class Library(_Process):
    """Each call is timed in the process that makes it."""

    tools = None

    def start(self):
        self._receive()

    def call(self, method, /, **arguments):
        self._send([method, arguments])
        self.seconds, result = self._receive()
        return result
