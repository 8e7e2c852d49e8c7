"""What never changes about each fact, kept in memory by each process. It follows the log, and grows until a purge."""

import threading
from collections import defaultdict
from collections.abc import Mapping
from sys import intern
from typing import Any, Literal, NamedTuple

import orjson

from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, fact_number
from cairn.contract.times import FOREVER, format_time, parse_time
from cairn.memory.surveys import sharing
from cairn.store import log
from cairn.store.database import Database, row

# Of a value and of a source, so that long ones do not fill the memory.
CHARACTERS_KEPT = 2000

_NEW = "SELECT position, at, actor, refs, body, hash FROM events WHERE position > ? AND type = 'asserted'"
_LAST = "SELECT refs ->> 'fact', hash FROM events WHERE type = 'asserted' ORDER BY position DESC LIMIT 1"


class Entry(NamedTuple):
    id: int
    position: int  # of the event that asserted it
    asserted_at: int
    entity: str
    attribute: str
    project: str | None  # None if it is shared
    value: str  # as plain text
    kind: Literal["told", "observed", "inferred"]
    source: str  # who told it, the command, or the premises' ids
    confidence: float | None
    contributor: str  # `provenance.by` if it was told, else `session:<session>`
    session: str  # the write's own, which `undo` takes
    agent: str | None  # the log does not record whether a write came over MCP; this is the nearest
    actor: str
    supersedes: int | None
    premises: tuple[int | None, ...]  # None for a note
    is_stated: bool  # not under a `cairn.` attribute
    expires_at: int
    stale_after: int | None
    first_asserted_at: int
    seal: int

    @property
    def slot(self) -> tuple[str, str, str | None]:
        return self.entity, self.attribute, self.project


def _plain(value: Mapping[str, Any]) -> str:
    if value["kind"] == "quantity":
        return f"{value['amount']:g} {value['unit']}"
    if value["kind"] == "flag":
        return "yes" if value["flag"] else "no"
    if value["kind"] == "instant":
        time = format_time(parse_time(value["at"]))
        return f"{time[:10]} {time[11:19].removesuffix(':00')} UTC"
    return str(value.get("text") or value.get("entity", ""))[:CHARACTERS_KEPT]


def _seal(event_hash: bytes) -> int:
    return int.from_bytes(event_hash[:7])


def _entry(position: int, at: int, actor: str, refs_text: str, body_text: str, event_hash: bytes) -> Entry:
    refs, body = orjson.loads(refs_text), orjson.loads(body_text)
    provenance, validity, project = body["provenance"], body["validity"], body["project"]
    kind, premises, agent = intern(provenance["kind"]), provenance.get("from", ()), body.get("agent")
    source = provenance.get("by") or provenance.get("command") or ", ".join(premises)
    seconds = validity.get("staleAfterSeconds")
    fields = (
        refs["fact"],
        position,
        at,
        intern(body["entity"]),
        intern(body["attribute"]),
        intern(project) if project else None,
        _plain(body["value"]),
        kind,
        intern(source[:CHARACTERS_KEPT]),
        body["confidence"],
        intern(source if kind == "told" else f"session:{provenance['session']}"),
        intern(body["sessions"][0]),
        agent and intern(agent),
        intern(actor),
        refs["displaced"][-1] if refs["displaced"] else None,
        tuple(map(fact_number, premises)) if premises else (),
        not body["attribute"].startswith(RESERVED_ATTRIBUTE_PREFIX),
        parse_time(validity["at"]) if validity["kind"] == "expires" else FOREVER,
        None if seconds is None else round(seconds * 1000),
        refs.get("firstAt", at),
        _seal(event_hash),
    )
    return Entry._make(fields)


class _Register:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[int, Entry] = {}
        self._seen = log.Head()

    def _covers(self, db: Database) -> bool:
        """For a snapshot that is behind what was seen: is it only older, or of a store that was replaced?"""
        last = row(db, _LAST)
        return not last or (last[0] in self._entries and self._entries[last[0]].seal == _seal(last[1]))

    def follow(self, db: Database) -> Mapping[int, Entry]:
        head = log.head(db)
        with self._lock:
            if head.position < self._seen.position and self._covers(db):
                return self._entries
            if not log.only_grew(db, self._seen):
                sharing.forget()
                self._entries, self._seen = {}, log.Head()
            for found in db.execute(_NEW, (self._seen.position,)):
                entry = _entry(*found)
                self._entries[entry.id] = entry
            self._seen = head
            return self._entries


_registers: dict[str, _Register] = defaultdict(_Register)


def entries(db: Database) -> Mapping[int, Entry]:
    """Every fact of this read's snapshot by number, visible or not. Never iterate: other threads add later ones."""
    return _registers[db.filename].follow(db)


def forget(filename: str) -> None:
    """All that this process keeps of a store that is gone."""
    _registers.pop(filename, None)
    sharing.forget()


def in_order(entries: Mapping[int, Entry]) -> list[Entry]:
    """All so far, oldest first, some perhaps later than this read's snapshot. One step, so no thread interferes."""
    return list(entries.values())
