"""The keyword index: FTS5 over terms that Python has made, so that any SQLite can read the file."""

from itertools import starmap

import orjson

from cairn.memory.text.terms import spaced_terms
from cairn.store.database import Database, row, rows

OFFSET_BITS = 12
_SCHEMA = """
DROP TABLE IF EXISTS word_places;
DROP TABLE IF EXISTS words;
CREATE VIRTUAL TABLE words USING fts5 (terms, content = '', columnsize = 0, tokenize = "ascii tokenchars '+#.'");
CREATE VIRTUAL TABLE word_places USING fts5vocab (words, instance);
"""

# A version's source and tags go with its first passage.
_UNINDEXED = """
SELECT id, title, heading, text, source, document -> 'tags' FROM passages
LEFT JOIN versions ON position = item AND first_passage = id WHERE id > ? ORDER BY id LIMIT 512"""


def _entry(passage: int, title: str, heading: str, text: str, source: str | None, tags: str | None) -> tuple[int, str]:
    labels = [source or "", *orjson.loads(tags)] if tags else []
    return passage, spaced_terms(" ".join([title, heading, text, *labels]))


def index_after(db: Database, passage: int) -> None:
    """Once a commit, not once a write: any statement that might be rolled back makes FTS5 write a segment."""
    while found := rows(db, _UNINDEXED, (passage,)):
        db.executemany("INSERT INTO words (rowid, terms) VALUES (?, ?)", starmap(_entry, found))
        passage = found[-1][0]


def recreate(db: Database) -> None:
    db.execute(_SCHEMA)
    index_after(db, 0)


def checksum(db: Database) -> tuple[int, float]:
    count, total = row(db, "SELECT count(*), total(doc) FROM word_places")
    return count, total


def places(db: Database, term: str, stem: str | None) -> str:
    """Where the term is used, as `passage << OFFSET_BITS | offset`; negative for another that begins with `stem`.

    As text with commas, which is many times quicker to get than rows.
    """
    place = f"(doc << {OFFSET_BITS} | (offset & {2**OFFSET_BITS - 1}))"
    if stem is None:
        found = row(db, f"SELECT group_concat({place}) FROM word_places WHERE term = ?", (term,))
    else:
        sql = f"SELECT group_concat(iif(term = ?, {place}, -{place})) FROM word_places WHERE term >= ? AND term <= ?"
        found = row(db, sql, (term, stem, f"{stem}\U0010ffff"))
    return found[0] or ""
