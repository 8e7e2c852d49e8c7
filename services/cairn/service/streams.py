"""Server-sent events."""

from collections.abc import AsyncIterator

from sse_starlette import EventSourceResponse
from starlette.responses import Response

_KEEP_ALIVE_SECONDS = 15
_STALLED_SECONDS = 60


def streamed(events: AsyncIterator[bytes] | AsyncIterator[dict[str, str]]) -> Response:
    return EventSourceResponse(events, ping=_KEEP_ALIVE_SECONDS, sep="\n", send_timeout=_STALLED_SECONDS)
