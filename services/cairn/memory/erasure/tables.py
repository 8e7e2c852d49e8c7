"""What was purged, projected from the log."""

from cairn.contract.errors import Rejected
from cairn.store.database import Database, row
from cairn.store.log import Event, unaccounted

SCHEMA = """
-- `item` is a fact's number, or the negative of a note's.
CREATE TABLE purged (item INTEGER PRIMARY KEY) STRICT;
-- What `ingest` holds back: see withholding.py. One salt serves a store.
CREATE TABLE withheld (mark TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE withheld_salt (salt TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
"""

ERASED = "[purged]"


def is_purged(db: Database, item: int) -> bool:
    return row(db, "SELECT 1 FROM purged WHERE item = ?", (item,)) is not None


def refuse_purged(db: Database, item: int, name: str, field: str) -> None:
    if is_purged(db, item):
        raise Rejected("purged", f"{field}: {name} was purged, and its text is gone.", id=name)


def check_stand_in(db: Database, event: Event) -> None:
    """After a replay. Stamps do not cover a stand-in, so a forged purge must not pass one off as what was said."""
    body, refs = event.body, event.refs
    match event.type:
        case "asserted":
            is_blank = is_purged(db, refs["fact"]) and body["value"].get("text") == ERASED
        case "remembered" | "revised":
            is_blank = is_purged(db, -refs["note"]) and body["text"] == ERASED
        case "confirmed":
            is_blank = body["provenance"].get("by") == ERASED and "evidence" not in body
        case "extended" | "pushed" | "purged" | "withheld":
            is_blank = False
        case _:
            is_blank = body.get("reason", ERASED) == ERASED
    if not (is_blank and body.get("purged") is True):
        raise unaccounted(event.position)


def apply_withheld(db: Database, event: Event) -> set[int]:
    db.executemany("INSERT OR IGNORE INTO withheld VALUES (?)", [(mark,) for mark in event.body["marks"]])
    return set()


def apply_purged(db: Database, event: Event) -> set[int]:
    """With no spans, it is visible at no time. A fact keeps its interval, so what it superseded stays hidden."""
    facts, notes, proposals = ([(number,) for number in event.refs[name]] for name in ("facts", "notes", "proposals"))
    db.executemany("INSERT INTO purged VALUES (?)", facts)
    db.executemany("DELETE FROM spans WHERE fact = ?", facts)
    db.executemany("INSERT INTO purged VALUES (-?)", notes)
    db.executemany("DELETE FROM note_spans WHERE note = ?", notes)
    db.executemany("DELETE FROM reviews WHERE proposal = ?", proposals)
    db.execute(
        """DELETE FROM purge_requests WHERE EXISTS (
               SELECT 1 FROM events e CROSS JOIN purged ON item = -(refs ->> 'note')
               WHERE e.position = purge_requests.position)"""
    )
    db.execute("INSERT OR IGNORE INTO withheld_salt VALUES (?)", (event.body["salt"],))
    return apply_withheld(db, event)
