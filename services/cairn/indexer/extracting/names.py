"""The store's entities, found by name in a text."""

import re
from collections.abc import Iterator

from cairn.indexer.extracting.findings import Match, Thing
from cairn.memory.graph.tables import folded
from cairn.memory.graph.view import View
from cairn.memory.text.terms import UNSPACED, terms
from cairn.store.database import Database, column, row

_TOKEN = re.compile(f"[^\\W{UNSPACED}]+|\\S")
# `billing` is no whole word in `billing-api`, `src/billing` or `billing.py`, nor `C` in `C++`.
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"[A-Za-z0-9][-./@]"), re.compile(r"[-./@][A-Za-z0-9]|[+#]")
# People say `billing` for `service:billing`.
_QUALIFIED = re.compile(r"[a-z]+:([^/:]{3,})")


def _tokens(name: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(folded(name)))


def _spellings(name: str) -> list[str]:
    return [name, *([short[1]] if (short := _QUALIFIED.fullmatch(name)) else [])]


def notes_naming(db: Database, name: str) -> list[int]:
    """Those that hold its words, and those in which it was ever found."""
    named = """SELECT note FROM entity_names CROSS JOIN mentions USING (entity)
               CROSS JOIN versions ON position = version WHERE folded = ?1
               UNION ALL SELECT note FROM suppressions WHERE name = ?1"""
    found = column(db, named, (folded(name),))
    holding = """SELECT note FROM words CROSS JOIN passages p ON p.id = words.rowid
                 CROSS JOIN versions ON position = item WHERE words MATCH ?"""
    if wanted := terms(_spellings(name)[-1]):
        found += column(db, holding, (" ".join('"{}"'.format(term.replace('"', '""')) for term in wanted),))
    return found


class Names:
    """Every name that was ever given, so following the store only adds. Whether one holds is asked when it is met."""

    def __init__(self) -> None:
        self._last = 0
        self.spelt: dict[tuple[str, ...], list[str]] = {}
        # For each first word, the most words that a name with it has.
        self.longest: dict[str, int] = {}

    def follow(self, db: Database) -> None:
        [last] = row(db, "SELECT coalesce(max(id), 0) FROM facts")
        if last == self._last:
            return
        sql = """SELECT DISTINCT folded FROM entity_names CROSS JOIN facts ON id = fact
                 WHERE fact > ? AND document ->> '$.value.text' != 'File'"""
        for name in column(db, sql, (self._last,)):
            for words in filter(None, map(_tokens, _spellings(name))):
                if name not in self.spelt.setdefault(words, []):
                    self.spelt[words].append(name)
                self.longest[words[0]] = max(len(words), self.longest.get(words[0], 0))
        self._last = last


class KnownNames:
    """The rules' `Known`, at one moment."""

    def __init__(self, names: Names, view: View) -> None:
        self._names, self._view = names, view
        self._met: dict[str, tuple[Thing, bool] | None] = {}

    def _exact(self, name: str) -> tuple[Thing, bool] | None:
        if name not in self._met:
            entity = self._view.entity(node) if (node := self._view.called(name)) else None
            self._met[name] = entity and (Thing(entity["name"], entity["class"]), entity["extracted"])
        return self._met[name]

    def _meant(self, words: tuple[str, ...]) -> tuple[Thing, bool] | None:
        found = {name: met for name in self._names.spelt.get(words, ()) if (met := self._exact(name))}
        if whole := next((met for name, met in found.items() if _tokens(name) == words), None):
            return whole
        # A short name counts as much as the name that implies it, unless two entities share it.
        meant = set(found.values())
        return meant.pop() if len(meant) == 1 else None

    def get(self, name: str) -> Thing | None:
        met = self._exact(folded(name)) or self._meant(_tokens(name))
        return met[0] if met else None

    def find(self, text: str) -> Iterator[Match]:
        longest = self._names.longest
        if not longest:
            return
        spans = list(_TOKEN.finditer(text))
        words = [word.lower() if (word := span[0]).isascii() else folded(word) for span in spans]
        free = 0
        for first in (place for place, word in enumerate(words) if word in longest):
            start = spans[first].start()
            if first < free or (start > 1 and _JOINED_BEFORE.match(text, start - 2)):
                continue
            for past in range(min(first + longest[words[first]], len(words)), first, -1):
                end = spans[past - 1].end()
                if not _JOINED_AFTER.match(text, end) and (met := self._meant(tuple(words[first:past]))):
                    yield Match(start, end, *met)
                    free = past
                    break
