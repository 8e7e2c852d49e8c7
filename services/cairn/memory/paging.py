"""The two times of a read, and the cursors that pin them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson

from cairn.contract import limits
from cairn.contract.digests import digest
from cairn.contract.errors import Rejected, invalid
from cairn.contract.scope import project_of
from cairn.contract.times import EARLIEST, FOREVER, parse_time
from cairn.memory import epochs
from cairn.store import log
from cairn.store.database import Database

_CURSOR = re.compile(r"([0-9a-f]{8})\.(-?[0-9]{1,15})\.(-?[0-9]{1,15})\.([0-9]{1,18})\.([0-9]{1,18})\.([0-9a-f]{8})")
_ASKED = (
    *("kind", "query", "entity", "attribute", "filter", "mode", "rerank", "groupBy"),
    *("type", "source", "place", "id", "hops", "types", "direction", "class", "each", "status", "noteId"),
    *("contributor", "sort", "descending", "agent", "ids"),
)
# Room for a response's own fields.
_ENVELOPE_BYTES = 320


class Moment(NamedTuple):
    valid: int
    known: int


def resync(field: str) -> Rejected:
    return Rejected("resync", f"{field}: is from before this store was restored or replaced. Start over without it.")


def unknown_cursor() -> Rejected:
    return invalid("cursor", "is not a nextCursor that this server gave")


def misplaced_cursor() -> Rejected:
    return invalid("cursor", "belongs to another request; repeat that one with the cursor added")


def page_bytes(request: Mapping[str, Any]) -> int:
    return int(min(request.get("maxBytes", limits.PAGE_BYTES_MAX), limits.PAGE_BYTES_MAX))


def _subject(request: Mapping[str, Any]) -> str:
    return digest([*map(request.get, _ASKED), project_of(request)]).hex()[:8]


class Page:
    """Where a list starts, at which times it is read, and how much more fits."""

    def __init__(
        self,
        request: Mapping[str, Any],
        db: Database,
        now: int,
        items: int = limits.PAGE_ITEMS_DEFAULT,
        most: int = limits.PAGE_ITEMS_MAX,
    ) -> None:
        self._request = request
        self.head = head = log.head(db)
        self._room = page_bytes(request) - _ENVELOPE_BYTES
        self._items = 0
        self.limit: int = min(request.get("limit", items), most)
        valid, known = (parse_time(request[name]) if name in request else None for name in ("validAt", "knownAt"))
        if "cursor" in request:
            self.after, self.moment = self._resume(db, valid, known)
            return
        if valid is None:
            valid = max(now, head.at) if known is None else known
        # Capped, because a later commit could still take any time past the last one.
        self.after, self.moment = 0, Moment(valid, head.at if known is None else min(known, head.at))

    def _resume(self, db: Database, valid: int | None, known: int | None) -> tuple[int, Moment]:
        match = _CURSOR.fullmatch(self._request["cursor"])
        if not match or not all(EARLIEST <= int(time) < FOREVER for time in match.group(2, 3)):
            raise unknown_cursor()
        moment = Moment(int(match[2]), int(match[3]))
        other_times = valid not in (None, moment.valid) or (known is not None and known < moment.known)
        if match[1] != _subject(self._request) or other_times:
            raise misplaced_cursor()
        # A store that was restored has lost that event, even once it has grown past it again.
        is_lost = moment.known > self.head.at or not log.hash_at(db, int(match[5])).hex().startswith(match[6])
        if is_lost or int(match[5]) < epochs.began(db):
            raise resync("cursor")
        return int(match[4]), moment

    def admits(self, *parts: Any) -> bool:
        """Take one more item, if it fits. The first always does."""
        self._room -= len(orjson.dumps(parts))
        self._items += 1
        return self._items == 1 or (self._items <= self.limit and self._room >= 0)

    def cursor(self, after: int) -> str:
        parts = (_subject(self._request), *self.moment, after, self.head.position, self.head.hash.hex()[:8])
        return ".".join(map(str, parts))
