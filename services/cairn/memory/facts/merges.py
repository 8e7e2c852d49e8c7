"""Which names were merged into others, and which fact took over from which."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from cairn.memory.voids import void_sql
from cairn.store.database import Database, as_array, column, row, rows
from cairn.store.log import Event

Field = Literal["entity", "attribute"]

SCHEMA = """
CREATE TABLE merges (
    old TEXT NOT NULL, field TEXT NOT NULL, position INTEGER NOT NULL, at INTEGER NOT NULL, new TEXT NOT NULL,
    PRIMARY KEY (old, field, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX merges_by_new ON merges (new);
-- The facts that a merge wrote, by their `movedFrom`. A successor in `moves` may be one that was there before.
CREATE TABLE copies (
    original INTEGER NOT NULL, copy INTEGER NOT NULL, PRIMARY KEY (original, copy)
) STRICT, WITHOUT ROWID;
CREATE TABLE moves (
    fact INTEGER NOT NULL, position INTEGER NOT NULL, successor INTEGER NOT NULL, PRIMARY KEY (fact, position)
) STRICT, WITHOUT ROWID;
"""

_FIELDS: tuple[Field, Field] = ("entity", "attribute")


def apply_merged(db: Database, event: Event) -> set[int]:
    body = event.body
    named = (body["from"], event.refs["field"], event.position, event.at, body["into"])
    db.execute("INSERT INTO merges VALUES (?, ?, ?, ?, ?)", named)
    db.executemany(
        "INSERT INTO moves VALUES (?, ?, ?)", [(old, event.position, new) for old, new in event.refs["moves"]]
    )
    return set()


def successor(db: Database, fact: int, known: int) -> int | None:
    sql = f"""SELECT successor FROM moves m WHERE fact = :fact AND NOT {void_sql("m.position")}
              AND (SELECT at FROM events WHERE position = m.position) <= :known ORDER BY position DESC LIMIT 1"""
    found = row(db, sql, {"fact": fact, "known": known})
    return found[0] if found else None


def copies_of(db: Database, facts: Iterable[int]) -> list[tuple[int, int]]:
    """Each copy of these, or of a copy of them, after its original; the oldest copy first."""
    sql = """WITH RECURSIVE below AS (
                 SELECT * FROM copies WHERE original IN (SELECT value FROM json_each(?))
                 UNION SELECT copies.* FROM below CROSS JOIN copies ON copies.original = below.copy)
             SELECT * FROM below ORDER BY copy"""
    return rows(db, sql, (as_array(facts),))


def merges_of(db: Database, field: Field, name: str, valid: int, known: int) -> Iterator[tuple[str, int]]:
    """Each name that this one became in turn, with the position of the merge."""
    sql = f"""SELECT new, position FROM merges m WHERE old = :name AND field = :field AND at <= min(:valid, :known)
              AND NOT {void_sql("m.position")} ORDER BY position DESC LIMIT 1"""
    # Undoing an undo can bring back a merge that closes a circle.
    passed = {name}
    while found := row(db, sql, {"name": name, "field": field, "valid": valid, "known": known}):
        if found[0] in passed:
            break
        passed.add(name := found[0])
        yield name, found[1]


def present_name(db: Database, field: Field, name: str, valid: int, known: int) -> str:
    return [name, *(new for new, _ in merges_of(db, field, name, valid, known))][-1]


def former_names(db: Database, entity: str, known: int) -> list[str]:
    """Those that were merged into it, directly or not."""
    sql = f"""WITH RECURSIVE former (name) AS (
                  SELECT :name UNION SELECT old FROM former CROSS JOIN merges m ON new = name
                  WHERE field = 'entity' AND NOT {void_sql("m.position")})
              SELECT name FROM former WHERE name != :name"""
    return column(db, sql, {"name": entity, "known": known})


def renamed(db: Database, names: Mapping[str, Any], valid: int, known: int) -> dict[str, str]:
    """The present entity and attribute, for those of the two that are given and were merged."""
    if not row(db, "SELECT 1 FROM merges LIMIT 1"):
        return {}
    present = {field: present_name(db, field, names[field], valid, known) for field in _FIELDS if field in names}
    return {field: name for field, name in present.items() if name != names[field]}
