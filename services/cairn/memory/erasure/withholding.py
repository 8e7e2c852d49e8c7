"""Keep `ingest` and `cairn learn` from bringing back what was purged. It is known by *marks*: salted digests."""

import hashlib
import os
from collections.abc import Callable, Mapping
from typing import Any

import orjson

from cairn.contract.digests import text_digest
from cairn.contract.names import LEARN_COMMAND
from cairn.store.database import Database, row

# A shorter text could be found by trying candidates against its digest, so it is known by its file's name or time.
DIGESTED_CHARS_MIN = 40


def without_summary(cursor: str, is_purged: Callable[[str], bool]) -> str:
    """A conversation's cursor carries its digest, which quotes its turns."""
    if not cursor.startswith('{"heading"'):
        return cursor
    try:
        bookmark = orjson.loads(cursor)
        if not (bookmark["progress"]["digest"] and is_purged(bookmark["heading"][0])):
            return cursor
    except (ValueError, LookupError, TypeError):
        return cursor
    bookmark["progress"]["digest"] = {}
    return orjson.dumps(bookmark).decode()


def is_learnt(fact: Mapping[str, Any]) -> bool:
    return bool(fact["provenance"].get("command") == LEARN_COMMAND)


class Marks:
    def __init__(self, db: Database) -> None:
        found = row(db, "SELECT salt FROM withheld_salt")
        self._db, self.is_in_use = db, found is not None
        self.salt: str = found[0] if found else os.urandom(16).hex()

    def _mark(self, *parts: object) -> str:
        return hashlib.sha256(orjson.dumps([self.salt, *parts])).hexdigest()[:24]

    def of_source(self, project: str | None, source: str) -> str:
        return self._mark("source", project, source)

    def of_learnt(self, project: str | None, fact: Mapping[str, Any]) -> str:
        return self._mark("learnt", project, fact["entity"], fact["attribute"])

    def of_conversation(self, name: str) -> str:
        return self._mark("conversation", name)

    def of_content(self, note: Mapping[str, Any], at: int) -> list[str]:
        """What a file keeps when it is moved. A turn of a thread is not moved, and may well be said again."""
        project, text = note["project"], note["text"]
        if note["thread"]:
            return []
        if len(text) >= DIGESTED_CHARS_MIN:
            return [self._mark("text", project, text_digest(text).hex())]
        name = note["source"].rpartition("/")[2]
        return [self._mark("name", project, name, len(text)), self._mark("time", project, at, len(text))]

    def holds(self, *marks: str) -> bool:
        return any(row(self._db, "SELECT 1 FROM withheld WHERE mark = ?", (mark,)) for mark in marks)

    def cursor(self, value: str) -> str:
        return without_summary(value, lambda name: self.holds(self.of_conversation(name)))
