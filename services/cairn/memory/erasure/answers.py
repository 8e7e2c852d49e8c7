"""The receipts that a purge takes: those that quote what goes, and those of the requests that said it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import orjson

from cairn.contract.caller import Answer
from cairn.contract.errors import Rejected
from cairn.store.database import Database
from cairn.store.receipts import ANY_REQUEST

_MESSAGE = "idempotencyKey: this request was answered before, and its answer was purged. Nothing is written again."
_PURGED = Answer.refusing(Rejected("purged", _MESSAGE)).body.decode()
# Other fields name an id without showing what it stands for.
_SUBJECTS = ("id", "factId", "noteId")
_SENTENCES = ("message", "notices")
_WORD = re.compile(r"\w+")


def _strings(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _strings(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, field)


class Quoting:
    def __init__(self, ids: set[str], names: set[str]) -> None:
        self._ids, self._names = ids, names
        self._by_first_word: dict[str, list[str]] = {}
        for name in names:
            self._by_first_word.setdefault(next(iter(_WORD.findall(name)), ""), []).append(name)

    def _is_in(self, field: str, text: str) -> bool:
        if field in _SUBJECTS:
            return text in self._ids
        if field in _SENTENCES:
            return any(name in text for word in _WORD.findall(text) for name in self._by_first_word.get(word, ()))
        return field != "kind" and text in self._names

    def is_in(self, response: Any) -> bool:
        return any(self._is_in(*found) for found in _strings(response))


def affected(db: Database, quoting: Quoting, erased: list[int], has_notes: bool) -> list[tuple[str, int]]:
    """Each new response with its receipt's row. `erased` has the positions of requests' events, in order."""
    found, answered = [], 0
    sql = "SELECT rowid, position, response, length(digest) > 1 FROM receipts ORDER BY position, rowid"
    for number, position, text, has_digest in db.execute(sql):
        # A request wrote the events since the one before it.
        wrote = bisect_left(erased, answered + 1) < bisect_left(erased, position + 1)
        answered, response = position, orjson.loads(text)
        if text == _PURGED or response.get("kind") == "purged":
            continue
        if wrote or quoting.is_in(response):
            found.append((_PURGED, number))
        elif has_notes and has_digest and response.get("kind") == "ingested" and response["unchanged"]:
            # It may have sent the text again, which only its digest shows.
            found.append((text, number))
    return found


def erase(db: Database, found: list[tuple[str, int]]) -> None:
    sql = "UPDATE receipts SET digest = ?, response = ? WHERE rowid = ?"
    db.executemany(sql, [(ANY_REQUEST, *each) for each in found])
