"""Each restore begins an epoch, whose ids lie past any that the lost writes could have been given."""

from cairn.store.database import Database, row
from cairn.store.log import Event

SCHEMA = """
CREATE TABLE epochs (position INTEGER PRIMARY KEY, floor INTEGER NOT NULL) STRICT;
"""


def apply_restored(db: Database, event: Event) -> set[int]:
    db.execute("INSERT INTO epochs VALUES (?, ?)", (event.position, event.refs["floor"]))
    return set()


def next_sql(table: str, column: str = "id") -> str:
    """An expression for the next number that clients will see as an id."""
    highest = f"(SELECT coalesce(max({column}), 0) FROM {table})"
    return f"(max({highest}, (SELECT coalesce(max(floor), 0) FROM epochs)) + 1)"


def next_number(db: Database, table: str, column: str = "id") -> int:
    return int(row(db, f"SELECT {next_sql(table, column)}")[0])
