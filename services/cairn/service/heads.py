"""A bound on a request's line and headers, which uvicorn's fast parser would gather without end."""

import orjson
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from cairn.contract.errors import too_large
from cairn.contract.limits import HEAD_BYTES_MAX

_BODY = orjson.dumps(too_large("headers", f"are over the limit of {HEAD_BYTES_MAX:,} bytes").response())
_REFUSAL = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-type: application/json\r\n"
    b"content-length: %d\r\nconnection: close\r\n\r\n%s" % (len(_BODY), _BODY)
)


class BoundedHeads(HttpToolsProtocol):
    # What has come since the last part of a body or end of a request, and so may be held by the parser.
    _held = 0

    def data_received(self, data: bytes) -> None:
        self._held += len(data)
        super().data_received(data)
        if self._held > HEAD_BYTES_MAX and not self.transport.is_closing():
            self.transport.write(_REFUSAL)
            self.transport.close()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._held = 0
        super().on_message_complete()
