"""Keep a result within what a client takes, and say where it goes on."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

from cairn.bridge.toolsets.calling import Json
from cairn.bridge.translate import as_text
from cairn.contract.errors import too_large
from cairn.contract.limits import MCP_PAGE_BYTES

_SHORTENED = "Long texts or lists in this result were shortened to fit."
# So that shortening spares ids, times and cursors, and a result's own fields.
_CHARS_MIN, _FIELDS_MIN = 64, 24


def _is_too_large(result: Json) -> bool:
    return len(as_text(result).encode(errors="replace")) > MCP_PAGE_BYTES


def _cut(value: Any, most: int) -> Any:
    if isinstance(value, str):
        chars = max(most, _CHARS_MIN)
        return value if len(value) <= chars else value[:chars] + "…"
    if isinstance(value, list):
        return [_cut(item, most) for item in value[:most]]
    if isinstance(value, dict):
        fields = list(value.items())[: max(most, _FIELDS_MIN)]
        return {_cut(name, most): _cut(item, most) for name, item in fields}
    return value


def bounded(result: Json) -> Json:
    """The last resort, for one item that is too large by itself."""
    short, most = result, MCP_PAGE_BYTES
    while _is_too_large(short):
        if not (most := most // 2):
            raise too_large("result", "does not fit, however it is shortened. `cairn read` shows a note whole.")
        short = _cut(result, most)
        short["notices"] = [*short.get("notices", []), _SHORTENED]
    return short


def paged(build: Callable[..., Json], offset: int, limit: int, *lists: list[Any], onward: str) -> Json:
    """`build` takes the same stretch of each list, as long as fits. The field `onward` has the next offset, if any."""
    longest = max(map(len, lists))

    def page(count: int) -> Json:
        stop = offset + count
        return build(*(items[offset:stop] for items in lists)) | ({onward: stop} if longest > stop else {})

    counts = range(1, min(limit, longest - offset) + 1)
    return page(max(bisect_right(counts, False, key=lambda count: _is_too_large(page(count))), 1))
