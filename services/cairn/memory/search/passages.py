"""The passages of every note version and fact: what search ranks. Rows are only ever added, numbered from 1."""

from typing import NamedTuple

from cairn.contract.digests import text_digest
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX
from cairn.contract.stored import Fact
from cairn.contract.wording import statement
from cairn.memory.notes.tables import Version
from cairn.memory.text import markdown
from cairn.store.database import Database, column, row, rows

SCHEMA = """
-- `item` is the position of a note's version, or the negative of a fact's number. `digest` is that of `whole` below.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, item INTEGER NOT NULL, bytes INTEGER NOT NULL, digest BLOB NOT NULL,
    title TEXT NOT NULL, heading TEXT NOT NULL, text TEXT NOT NULL
) STRICT;
"""

# A note this short is shown whole, whichever of its passages was found.
_SHORT_BYTES = 500


class Shown(NamedTuple):
    heading: str
    text: str
    is_whole: bool


def whole(title: str, heading: str, text: str) -> str:
    """What is indexed and embedded."""
    return "\n".join(filter(None, (title, heading, text)))


def _add(db: Database, item: int, title: str, passages: list[markdown.Passage]) -> None:
    added = []
    for heading, text in passages:
        # A title is often the first heading again.
        own = "" if heading.partition(" > ")[0] == title else title
        full = whole(own, heading, text)
        added.append((item, len(full.encode()), text_digest(full), own, heading, text))
    db.executemany("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)", added)


def add_note(db: Database, position: int, title: str | None, text: str) -> tuple[int, int]:
    """Returns the first passage's id, and their number."""
    passages = markdown.split(text)
    _add(db, position, title or "", passages)
    return db.last_insert_rowid() - len(passages) + 1, len(passages)


def add_erased(db: Database, item: int, count: int) -> tuple[int, int]:
    """As many as it had, so that other passages keep the ids that a search in progress knows them by."""
    _add(db, item, "", [markdown.Passage("", "…")] * count)
    return db.last_insert_rowid() - count + 1, count


def add_fact(db: Database, number: int, fact: Fact) -> None:
    if not fact["attribute"].startswith(RESERVED_ATTRIBUTE_PREFIX):
        _add(db, -number, "", [markdown.Passage("", piece) for piece in markdown.pieces(statement(fact))])


def last_id(db: Database) -> int:
    return int(row(db, "SELECT coalesce(max(id), 0) FROM passages")[0])


def texts(db: Database, ids: list[int]) -> list[str]:
    return [whole(*row(db, "SELECT title, heading, text FROM passages WHERE id = ?", (each,))) for each in ids]


def text_of(db: Database, passage: int) -> str:
    return str(column(db, "SELECT text FROM passages WHERE id = ?", (passage,))[0])


def shown(db: Database, version: Version, passage: int) -> Shown:
    """A memo as it was written; a passage of a document without its markup."""
    count, is_short = version.fields["passages"], version.fields["bytes"] <= _SHORT_BYTES
    span = (version.first_passage, count) if is_short else (passage, 1)
    found = rows(db, "SELECT heading, text FROM passages WHERE id >= ? ORDER BY id LIMIT ?", span)
    if len(found) > 1:
        parts = (
            whole("", "" if text == (own := heading.rpartition(" > ")[2]) else own, text) for heading, text in found
        )
        return Shown("", markdown.without_markup("\n\n".join(parts)), True)
    [(heading, text)] = found
    if count == 1 and not heading:
        return Shown("", text, True)
    return Shown(markdown.without_markup(heading), markdown.without_markup(text) or text, count == 1)
