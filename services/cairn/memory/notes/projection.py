"""Events into the note tables.

The rule: a version, and a forget, each decide a note from their own time onwards, unless one recorded later does.
A forget that is set for the future also ends the versions that are written, and begin, before then.
"""

import heapq
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any

import orjson

from cairn.contract.digests import text_digest
from cairn.contract.names import note_id
from cairn.contract.times import FOREVER, format_time
from cairn.memory.erasure.tables import is_purged
from cairn.memory.search import passages
from cairn.memory.search.folding import gist
from cairn.memory.tiers.tables import TIERS
from cairn.memory.voids import is_void
from cairn.store.database import Database, rows
from cairn.store.log import Event

# What a caller may say about a note, and what holds when they do not.
DEFAULTS: dict[str, Any] = {
    "title": None,
    "tags": [],
    "source": None,
    "author": None,
    "thread": None,
    "type": None,
    "tier": "episodic",
    "confidence": None,
    "validity": {"kind": "until-superseded"},
    "metadata": {},
    "evidence": [],
}
STANDING = ("status", "trust", "outsider", "okf")
OUTDATED = frozenset({"deprecated", "superseded", "rejected"})
# What search keeps of a score: of an outdated note, and of one with no confidence at all.
_OUTDATED_WEIGHT, _WEIGHT_MIN = 0.6, 0.15
_CONFIDENT = 0.8
# A longer note is a duplicate only of the very same text.
_GIST_CHARS_MAX = 500


def said_of(note: Mapping[str, Any]) -> dict[str, Any]:
    """All that a caller can say of a note, but its text and time."""
    return {name: note[name] for name in (*DEFAULTS, *STANDING) if name in note}


def _meant(cited: Mapping[str, Any]) -> dict[str, Any]:
    """Another commit does not make it other evidence, but other text at the same lines does."""
    seen = {} if "quote" in cited else cited.get("captured", {})
    written = {name: value for name, value in cited.items() if name != "captured"}
    return written | {name: seen[name] for name in ("text", "digest") if name in seen}


def content_digest(body: Mapping[str, Any], text: bytes) -> bytes:
    """Equal for two versions that say the same in one project, given the digest of their text."""
    said = said_of(body) | {"evidence": list(map(_meant, body["evidence"]))}
    return text_digest(orjson.dumps([text.hex(), body["project"], said], option=orjson.OPT_SORT_KEYS).decode())


def _weight(body: Mapping[str, Any]) -> float:
    sureness = 1.0 if body["confidence"] is None else min(float(body["confidence"]) / _CONFIDENT, 1)
    return (_WEIGHT_MIN + (1 - _WEIGHT_MIN) * sureness) * (_OUTDATED_WEIGHT if body.get("status") in OUTDATED else 1)


def _gist(body: Mapping[str, Any], text: bytes) -> int | None:
    """None for a turn of a thread, which means something else wherever it is repeated."""
    if body["thread"]:
        return None
    words = gist(body["text"]) if len(body["text"]) <= _GIST_CHARS_MAX else text.hex()
    said = [body["project"], body["author"], body.get("outsider", False), body["title"], words]
    return int.from_bytes(text_digest(orjson.dumps(said).decode())[:8], signed=True)


def apply_version(db: Database, event: Event) -> set[int]:
    refs, body = event.refs, event.body
    if "purged" in body:
        first, count = passages.add_erased(db, event.position, body["passages"])
    else:
        first, count = passages.add_note(db, event.position, body["title"], body["text"])
    note = {
        "id": note_id(refs["note"]),
        "version": refs["version"],
        "passages": count,
        "bytes": len(body["text"].encode()),
        **said_of(body),
        "at": format_time(refs["validFrom"]),
        "project": body["project"],
        "actor": event.actor,
        "recordedAt": format_time(event.at),
    }
    text = text_digest(body["text"])
    names = (body["project"] or "", body["source"], body["thread"], body["author"])
    derived = (content_digest(body, text), text, first, _weight(body), TIERS.index(body["tier"]), _gist(body, text))
    document = orjson.dumps(note).decode()
    db.execute(
        "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (event.position, refs["note"], refs["version"], event.at, refs["validFrom"], *names, *derived, document),
    )
    if refs["version"] == 1:
        _show(db, refs["note"], event.position, FOREVER, event.at)
    else:
        _settle(db, refs["note"], refs["validFrom"], event.at)
    return set()


def apply_forgotten(db: Database, event: Event) -> set[int]:
    note, ends_at = event.refs["note"], event.refs.get("endsAt", event.at)
    db.execute("INSERT INTO forgettings VALUES (?, ?, ?, ?)", (note, event.position, event.at, ends_at))
    _settle(db, note, ends_at, event.at)
    return set()


def apply_purge_requested(db: Database, event: Event) -> set[int]:
    db.execute("INSERT INTO purge_requests VALUES (?, ?, ?)", (event.position, event.at, event.body["project"] or ""))
    return set()


def resettle(db: Database, events: Iterable[Event], at: int) -> None:
    """Bring the spans in line after these events were voided or reinstated."""
    for note in sorted({event.refs["note"] for event in events if "note" in event.refs}):
        if not is_purged(db, -note):
            _settle(db, note, -FOREVER, at)


def _show(db: Database, note: int, version: int, stop: int, at: int) -> None:
    db.execute("INSERT INTO note_spans VALUES (?, ?, ?, ?, ?)", (version, FOREVER, at, stop, note))


def _by_the_rule(db: Database, note: int, since: int, at: int) -> dict[int, int]:
    """Where each version stops, for those that reach `since`. Newest first, so a long history is not read."""
    newest = "WHERE note = ? ORDER BY position DESC"
    forgettings = rows(db, f"SELECT position, ends_at, at, 0 FROM forgettings {newest}", (note,))
    planned = [end for position, end, recorded, _ in forgettings if end > recorded and not is_void(db, position, at)]
    stops, stop = {}, FOREVER
    with closing(db.execute(f"SELECT position, at, recorded_at, 1 FROM versions {newest}", (note,))) as versions:
        for position, start, recorded, is_version in heapq.merge(versions, forgettings, reverse=True):
            if start >= stop or is_void(db, position, at):
                continue
            if is_version:
                stops[position] = min([stop, *(end for end in planned if end > max(start, recorded))])
            if (stop := start) < since:
                break
    return stops


def _settle(db: Database, note: int, since: int, at: int) -> None:
    wanted = _by_the_rule(db, note, since, at)
    sql = f"""SELECT version, valid_to, known_from FROM note_spans
              WHERE note = ? AND known_to = {FOREVER} AND valid_to >= ?"""
    for version, stop, known_from in rows(db, sql, (note, since)):
        if wanted.get(version) == stop:
            del wanted[version]
        elif known_from == at:
            # Opened in this same commit, so no reader can ever have seen it.
            db.execute(f"DELETE FROM note_spans WHERE version = ? AND known_to = {FOREVER}", (version,))
        else:
            db.execute(f"UPDATE note_spans SET known_to = ? WHERE version = ? AND known_to = {FOREVER}", (at, version))
    for version, stop in wanted.items():
        if stop >= since:
            _show(db, note, version, stop, at)
