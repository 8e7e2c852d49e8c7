"""HTTP bodies in and out."""

from typing import Any

from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive

from cairn.contract.caller import REPLAYED_HEADER, Answer
from cairn.contract.decode import check_size, check_values, decode_json
from cairn.contract.errors import RETRY_AFTER_SECONDS
from cairn.contract.limits import BODY_BYTES_MAX

# A client that is still sending sees a reset, not the answer, so a body somewhat too large is read to its end.
_DRAINED_BYTES_MAX = 8 * BODY_BYTES_MAX
_JSON = [(b"content-type", b"application/json"), (b"x-content-type-options", b"nosniff")]


class _Json(Response):
    def __init__(self, answer: Answer) -> None:
        self.status_code = answer.status
        self.body = answer.body
        self.background = None
        self.raw_headers = [*_JSON, (b"content-length", b"%d" % len(answer.body))]


def reply(answer: Answer) -> Response:
    response = _Json(answer)
    if answer.replayed:
        response.headers[REPLAYED_HEADER] = "true"
    if answer.status in (429, 503):
        response.headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    elif answer.status == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="cairn"'
    return response


async def _received(receive: Receive) -> bytes:
    chunks, size, more = [], 0, True
    while more and size <= _DRAINED_BYTES_MAX:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk, more = message.get("body", b""), message.get("more_body", False)
        size += len(chunk)
        if size <= BODY_BYTES_MAX:
            chunks.append(chunk)
    check_size(size)
    return b"".join(chunks)


async def read_body(receive: Receive) -> bytes:
    """JSON in UTF-8, for another parser."""
    body = await _received(receive)
    check_values(body.decode("latin-1"))
    return body


async def read_json(receive: Receive) -> Any:
    return decode_json(await _received(receive))
