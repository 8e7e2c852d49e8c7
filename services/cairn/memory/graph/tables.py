"""Indexes over the graph's facts. Whether a row holds at some moment is its fact's business.

A *node* is an entity's number, or the negative of a note's.
"""

import unicodedata

import orjson

from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX, note_number
from cairn.memory.epochs import next_sql
from cairn.store.database import Database, column
from cairn.store.log import Event

CLASS, ALIAS, DESCRIPTION, LINK, DERIVED = (
    RESERVED_ATTRIBUTE_PREFIX + name for name in ("class", "alias", "description", "link.", "derived.")
)

SCHEMA = """
CREATE TABLE entities (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;
-- An entity's own name goes with its class.
CREATE TABLE entity_names (
    folded TEXT NOT NULL, fact INTEGER NOT NULL, entity INTEGER NOT NULL, PRIMARY KEY (folded, fact)
) STRICT, WITHOUT ROWID;
-- Each relation twice, once from each end.
CREATE TABLE edges (
    node INTEGER NOT NULL, type TEXT NOT NULL, is_forward INTEGER NOT NULL, other INTEGER NOT NULL,
    fact INTEGER NOT NULL, PRIMARY KEY (node, type, is_forward, other, fact)
) STRICT, WITHOUT ROWID;
CREATE TABLE extensions (position INTEGER PRIMARY KEY, document TEXT NOT NULL) STRICT;
"""


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def extensions(db: Database) -> tuple[str, ...]:
    return tuple(column(db, "SELECT document FROM extensions ORDER BY position"))


def number_of(db: Database, name: str) -> int | None:
    """Of the entity that has or had exactly this name."""
    return next(iter(column(db, "SELECT id FROM entities WHERE name = ?", (name,))), None)


def node_of(db: Database, name: str) -> int:
    """For a name as a fact has it."""
    node = -note if (note := note_number(name)) else number_of(db, name)
    assert node is not None, f"{name} is missing from the projection"
    return node


def apply_asserted(db: Database, event: Event) -> None:
    """For a fact with a reserved attribute."""
    name, attribute, value, fact = (*(event.body[key] for key in ("entity", "attribute", "value")), event.refs["fact"])
    if attribute in (CLASS, ALIAS):
        db.execute(f"INSERT OR IGNORE INTO entities VALUES ({next_sql('entities')}, ?)", (name,))
    if "purged" in event.body:
        return
    if attribute in (CLASS, ALIAS):
        called = folded(name if attribute == CLASS else value["text"])
        db.execute("INSERT INTO entity_names VALUES (?, ?, ?)", (called, fact, node_of(db, name)))
    elif attribute.startswith((LINK, DERIVED)):
        ends = (node_of(db, name), attribute.rpartition(".")[2], node_of(db, value["entity"]), fact)
        db.execute("INSERT INTO edges VALUES (?1, ?2, 1, ?3, ?4), (?3, ?2, 0, ?1, ?4)", ends)


def apply_extended(db: Database, event: Event) -> set[int]:
    document = orjson.dumps(event.body["extension"]).decode()
    db.execute("INSERT INTO extensions VALUES (?, ?)", (event.position, document))
    return set()
