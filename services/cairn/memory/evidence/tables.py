"""Recorded verdicts, projected from the log."""

from cairn.contract.envelope import Verdict
from cairn.memory.voids import void_sql
from cairn.store.database import Database, row
from cairn.store.log import Event

SCHEMA = """
-- `basis` is the position of the event that gave the evidence, so citing anew leaves old verdicts behind.
CREATE TABLE verdicts (
    basis INTEGER NOT NULL, place INTEGER NOT NULL, position INTEGER NOT NULL, at INTEGER NOT NULL,
    status TEXT NOT NULL, is_elsewhere INTEGER NOT NULL, message TEXT NOT NULL, PRIMARY KEY (basis, place, position)
) STRICT, WITHOUT ROWID;
"""


def apply_checked(db: Database, event: Event) -> set[int]:
    for (basis, place, *found), message in zip(event.refs["verdicts"], event.body["messages"], strict=True):
        stored = (basis, place, event.position, event.at, *found, message)
        db.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?)", stored)
    return set()


def recorded(db: Database, name: str, basis: int, index: int, valid: int, known: int) -> Verdict | None:
    sql = f"""SELECT status, is_elsewhere, message FROM verdicts c WHERE (basis, place) = (:basis, :index)
              AND at <= min(:valid, :known) AND NOT {void_sql("c.position")} ORDER BY position DESC LIMIT 1"""
    found = row(db, sql, {"basis": basis, "index": index, "valid": valid, "known": known})
    if not found:
        return None
    return {"factId": name, "index": index, "status": found[0], "elsewhere": bool(found[1]), "message": found[2]}
