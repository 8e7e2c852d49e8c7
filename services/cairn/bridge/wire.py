"""JSON-RPC messages, one a line, on standard input and output."""

import json
import os
import re
import threading
from contextlib import suppress
from typing import Any

from cairn.bridge.protocol import INVALID_REQUEST, PARSE_ERROR, Json, Refusal
from cairn.contract.decode import check_values
from cairn.contract.errors import Rejected
from cairn.contract.limits import JSON_DEPTH_MAX, MCP_LINE_BYTES_MAX

_EDGE_BYTES = 1024
_ID = r'"id"\s*:\s*(-?\d{1,18}|"[\w .:-]*")'
# Before the first nested value, or after the last.
_OUTER_ID = re.compile(rf"\A\s*\{{[^{{\[]*?{_ID}|{_ID}[^}}\]]*\}}\s*\Z".encode())


def _id_in(line: bytes) -> Any:
    """Of a message that cannot be read, so that its sender need not wait for ever."""
    found = _OUTER_ID.search(line[:_EDGE_BYTES] + b"{}" + line[-_EDGE_BYTES:])
    with suppress(ValueError):
        return found and json.loads(found[1] or found[2])
    return None


class Wire:
    """It takes both streams for itself, so that neither a child process nor a stray print can touch the protocol."""

    def __init__(self) -> None:
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.dup(1)
        self._writing = threading.Lock()
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def receive(self) -> Json | None:
        """The next message, or None at the end. A line that is none is refused here."""
        while line := self._input.readline(MCP_LINE_BYTES_MAX):
            try:
                if len(line) == MCP_LINE_BYTES_MAX and not line.endswith(b"\n"):
                    line = line[:_EDGE_BYTES] + self._last_of(line)
                    raise Refusal(INVALID_REQUEST, f"The message is over the limit of {MCP_LINE_BYTES_MAX:,} bytes.")
                if not line.isspace():
                    return self._decoded(line)
            except Refusal as refusal:
                self.send(_id_in(line), error=refusal.error)
        return None

    def _last_of(self, part: bytes) -> bytes:
        """Skip the rest of a line."""
        while not part.endswith(b"\n") and (more := self._input.readline(1 << 16)):
            part = part[-_EDGE_BYTES:] + more
        return part

    @staticmethod
    def _decoded(line: bytes) -> Json:
        try:
            # Bad bytes travel on as lone surrogates, and the contract names the field that holds them.
            check_values(text := line.decode(errors="surrogateescape").removeprefix("\ufeff"))
            message = json.loads(text)
        except Rejected as rejection:
            raise Refusal(INVALID_REQUEST, rejection.message) from None
        except RecursionError:
            raise Refusal(PARSE_ERROR, f"The message is nested more than {JSON_DEPTH_MAX} deep.") from None
        except ValueError as error:
            raise Refusal(PARSE_ERROR, f"The message is not JSON: {error}.") from None
        if not isinstance(message, dict):
            raise Refusal(INVALID_REQUEST, "A message must be one JSON object.")
        return message

    def send(self, request_id: object, **outcome: object) -> None:
        """From any thread."""
        text = json.dumps({"jsonrpc": "2.0", "id": request_id, **outcome}, ensure_ascii=False, separators=(",", ":"))
        unsent = memoryview(f"{text}\n".encode(errors="replace"))
        # A client that has stopped reading closes the input too, which ends this process.
        with self._writing, suppress(BrokenPipeError):
            while unsent:
                unsent = unsent[os.write(self._output, unsent) :]
