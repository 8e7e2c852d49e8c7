"""What an authority is asked to stamp: the heads of a workspace's two chains, and some hashes on the way to them."""

from typing import NamedTuple

import orjson

from cairn.contract.times import format_time, parse_time
from cairn.store import access_chain as chain
from cairn.store import database, log
from cairn.store.database import Database, row
from cairn.store.paths import StorePaths

_KIND = "cairn-anchor"
# Spread over what is new since the last stamp. They narrow down where a chain that was rewritten begins to differ.
_EVENT_MARKS_MAX = 32
_LINK_MARKS_MAX = 8


class Mark(NamedTuple):
    position: int
    at: int
    hash: str


class Statement(NamedTuple):
    workspace: str
    at: int  # by the store's clock, so that it can be compared with the time of a restore
    events: list[Mark]
    links: list[Mark]

    def heads(self) -> tuple[int, int]:
        return self.events[-1].position if self.events else 0, self.links[-1].position if self.links else 0

    def has_heads_of(self, other: "Statement") -> bool:
        return (self.events[-1:], self.links[-1:]) == (other.events[-1:], other.links[-1:])

    def text(self) -> str:
        fields = {"kind": _KIND, "version": 1, **self._asdict(), "at": format_time(self.at)}
        return orjson.dumps(fields, default=tuple).decode() + "\n"

    @classmethod
    def parse(cls, text: str) -> "Statement | None":
        try:
            fields = orjson.loads(text)
            events, links = (
                [Mark(int(position), int(at), str(hash_)) for position, at, hash_ in fields[name]]
                for name in ("events", "links")
            )
            said = cls(str(fields["workspace"]), parse_time(fields["at"]), events, links)
            return said if (fields["kind"], fields["version"]) == (_KIND, 1) else None
        except (ValueError, KeyError, TypeError):
            return None


def mark_at(db: Database, table: str, position: int) -> Mark | None:
    found = row(db, f"SELECT position, at, lower(hex(hash)) FROM {table} WHERE position = ?", (position,))
    return Mark(*found) if found else None


def _marks(db: Database, table: str, after: int, head: int, most: int) -> list[Mark]:
    after = after if after <= head else 0
    positions = sorted({head - (head - after) * step // most for step in range(most)})
    return [mark for position in positions if (mark := mark_at(db, table, position))]


def present(paths: StorePaths, workspace: str, now: int) -> tuple[Statement, Statement | None]:
    """What there is to stamp now, and what was stamped last."""
    with chain.snapshot(paths.access(workspace)) as accesses:
        last = next((Statement.parse(stamp.statement) for stamp in chain.stamps(accesses, 1)), None)
        stamped = last.heads() if last else (0, 0)
        links = _marks(accesses, "links", stamped[1], chain.head(accesses).position, _LINK_MARKS_MAX)
    path = paths.database(workspace)
    with database.snapshot(path) as db:
        events = _marks(db, "events", stamped[0], log.head(db).position, _EVENT_MARKS_MAX)
    return Statement(workspace, now, events, links), last
