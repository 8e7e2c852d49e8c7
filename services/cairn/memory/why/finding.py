"""One project's notes at one moment, by what needs no extraction: source, thread and the keyword index."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from cairn.contract.why import Item, ItemType
from cairn.memory.freshness import Judge, freshness_of
from cairn.memory.notes.tables import VISIBLE, Version, version_at
from cairn.memory.search import passages
from cairn.memory.text.terms import terms
from cairn.store.database import Database, column

_EXCERPT_CHARS = 280
_NOISE = 0.5

TYPE = "coalesce(v.document ->> 'type', '')"
# For a commit or an edit.
LISTS_PATH = "instr(char(10) || (v.document ->> '$.metadata.files') || char(10), char(10) || :path || char(10))"
_HERE = f"v.project = :project AND {VISIBLE}"
_MATCHING = "words CROSS JOIN passages p ON p.id = words.rowid CROSS JOIN versions v ON v.position = p.item"


def excerpt(text: str, most: int = _EXCERPT_CHARS) -> str:
    """Its start, on one line."""
    line = " ".join(re.sub(r"<!--.*?-->", "", text[: 16 * most], flags=re.DOTALL).split())
    return line if len(line) <= most else f"{line[:most].rpartition(' ')[0] or line[:most]} …"


def words_of(path: str) -> str:
    """A query for every passage that holds the path, and some more. Blank if the path has no word."""
    found = dict.fromkeys(term for part in path.split("/") for term in terms(part))
    return " ".join(f'"{term}"' for term in found)


def is_noise(version: Version) -> bool:
    """Such as a bot's."""
    confidence = version.fields["confidence"]
    return confidence is not None and confidence < _NOISE


class Finder:
    def __init__(self, db: Database, project: str | None, judge: Judge) -> None:
        self.db, self.project, self.judge = db, project or "", judge
        self.bindings = {"project": self.project, **judge.moment._asdict()}

    def notes(self, tables: str, where: str, order: str = "v.at, v.note", **bindings: Any) -> Iterator[Version]:
        """`tables` include `versions v`."""
        sql = f"SELECT DISTINCT v.position FROM {tables} WHERE {where} AND {_HERE} ORDER BY {order}"
        return (version_at(self.db, position) for position in column(self.db, sql, self.bindings | bindings))

    def with_source(self, source: str) -> Version | None:
        return next(self.notes("versions v", "source = :source", source=source), None)

    def matching(self, words: str, where: str, **bindings: Any) -> Iterator[Version]:
        """The newest first."""
        if words:
            where = f"words MATCH :words AND {where}"
            yield from self.notes(_MATCHING, where, "v.at DESC, v.note DESC", words=words, **bindings)

    def saying(self, words: str, pattern: re.Pattern[str], where: str) -> Iterator[tuple[Version, str]]:
        """Each note in which the pattern is found, the newest first, with its text from that line on."""
        if not words:
            return
        sql = f"""SELECT v.position, p.title, p.heading, p.text FROM {_MATCHING}
                  WHERE words MATCH :words AND {where} AND {_HERE} ORDER BY v.at DESC, p.id"""
        seen = set()
        with closing(self.db.execute(sql, self.bindings | {"words": words})) as found:
            for position, title, heading, text in found:
                match = pattern.search(text)
                if position not in seen and (match or pattern.search(f"{title}\n{heading}")):
                    seen.add(position)
                    start = text.rfind("\n", 0, match.start()) + 1 if match else 0
                    yield version_at(self.db, position), text[start:]

    def is_fed(self, *sources: str) -> bool:
        return any(self.places(source) for source in sources)

    def places(self, source: str) -> list[str]:
        sql = "SELECT place FROM feeds WHERE project = ? AND source = ? AND options IS NOT NULL"
        return column(self.db, sql, (self.project, source))

    def item(self, version: Version, kind: ItemType, reason: str, commit: str | None = None, text: str = "") -> Item:
        note = version.fields
        item: Item = {
            "id": note["id"],
            "type": kind,
            "reason": reason,
            "commit": commit,
            "title": note["title"],
            "excerpt": excerpt(text or passages.shown(self.db, version, version.first_passage).text),
            "source": note["source"],
            "author": note["author"],
            "at": note["at"],
            "freshness": freshness_of(self.judge.note(version)[0]),
        }
        if note.get("outsider"):
            item["outsider"] = True
        if status := note.get("status") or note["metadata"].get("state"):
            item["status"] = status
        return item
