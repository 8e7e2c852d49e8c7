"""What extraction found in each note, what is proposed, and how it was judged: projected from the log."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, NamedTuple

import orjson

from cairn.contract.caller import INDEXER
from cairn.contract.times import FOREVER
from cairn.memory.epochs import next_sql
from cairn.memory.facts.merges import former_names
from cairn.memory.facts.tables import StoredFact, originals
from cairn.memory.graph.tables import folded
from cairn.memory.voids import void_sql
from cairn.store.database import Database, column, row, rows
from cairn.store.log import Event

# A relation as it is stored: the node that it leads from, its type, and the node that it leads to.
Triple = tuple[int, str, int]

SCHEMA = """
-- The last `extracted` event of each note.
CREATE TABLE extractions (note INTEGER PRIMARY KEY, position INTEGER NOT NULL) STRICT;
-- The entities that a version names. One that was merged away is replaced when its notes are read again.
CREATE TABLE mentions (
    entity INTEGER NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (entity, version)
) STRICT, WITHOUT ROWID;
CREATE INDEX mentions_by_version ON mentions (version);
-- What a version links to, and (`is_own`) what a link would call it. Two meet when their targets are equal.
CREATE TABLE note_links (
    target TEXT NOT NULL, is_own INTEGER NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (target, is_own, version)
) STRICT, WITHOUT ROWID;
CREATE INDEX note_links_by_version ON note_links (version);
-- The notes whose structure states a relation, by the nodes at its ends.
CREATE TABLE supports (
    origin INTEGER NOT NULL, type TEXT NOT NULL, target INTEGER NOT NULL, note INTEGER NOT NULL,
    PRIMARY KEY (origin, type, target, note)
) STRICT, WITHOUT ROWID;
-- The notes that would propose a relation, if it did not hold already.
CREATE TABLE echoes (
    origin INTEGER NOT NULL, type TEXT NOT NULL, target INTEGER NOT NULL, note INTEGER NOT NULL,
    PRIMARY KEY (origin, type, target, note)
) STRICT, WITHOUT ROWID;
CREATE INDEX echoes_by_note ON echoes (note);

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY, origin TEXT NOT NULL, type TEXT NOT NULL, target TEXT NOT NULL, document TEXT NOT NULL,
    UNIQUE (origin, type, target)
) STRICT;
-- `version` is null for what a caller proposed, which holds for every version of the note.
CREATE TABLE proposal_passages (
    proposal INTEGER NOT NULL, position INTEGER NOT NULL, note INTEGER NOT NULL, version INTEGER, text TEXT NOT NULL,
    PRIMARY KEY (proposal, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX proposal_passages_by_note ON proposal_passages (note);
-- `status` is the proposal's after the decision.
CREATE TABLE reviews (
    proposal INTEGER NOT NULL, position INTEGER NOT NULL, status TEXT NOT NULL, PRIMARY KEY (proposal, position)
) STRICT, WITHOUT ROWID;
-- `note` is 0 for every note, and `class` is null for a name that is no entity.
CREATE TABLE corrections (
    name TEXT NOT NULL, position INTEGER NOT NULL, note INTEGER NOT NULL, class TEXT, PRIMARY KEY (name, position)
) STRICT, WITHOUT ROWID;
-- Where feedback or a change of class has kept a name from being extracted: the notes to read again if that changes.
CREATE TABLE suppressions (name TEXT NOT NULL, note INTEGER NOT NULL, PRIMARY KEY (name, note)) STRICT, WITHOUT ROWID;
"""

# For a row `s` of `proposal_passages`, as known at :known.
PASSAGE_STANDS = f"""NOT {void_sql("s.position")} AND EXISTS (
    SELECT 1 FROM note_spans n WHERE n.note = s.note AND n.known_to = {FOREVER} AND n.valid_to = {FOREVER}
    AND n.version = coalesce(s.version, n.version))"""
# For a row `p` of `proposals`. One that nobody judged goes with its passages, and then has no status.
STATUS = f"""coalesce(
    nullif((SELECT status FROM reviews r WHERE r.proposal = p.id AND NOT {void_sql("r.position")}
            ORDER BY r.position DESC LIMIT 1), 'open'),
    (SELECT 'open' FROM proposal_passages s WHERE s.proposal = p.id AND {PASSAGE_STANDS} LIMIT 1))"""
# For a row `c` of `corrections`: somebody has defined its name since.
_DEFINED_SINCE = f"""EXISTS (
    SELECT 1 FROM entity_names n CROSS JOIN events e ON e.position IN (
        SELECT position FROM facts WHERE id = n.fact
        UNION ALL SELECT position FROM marks WHERE fact = n.fact AND restated)
    WHERE folded = c.name AND e.position > c.position AND actor != '{INDEXER.actor}'
    AND NOT {void_sql("e.position")})"""


class Correction(NamedTuple):
    entity_class: str | None


def correction_of(db: Database, name: str, note: int, known: int) -> Correction | None:
    """The last feedback on this name that bears on this note. A later `define` outranks one about every note."""
    sql = f"""SELECT class FROM corrections c WHERE name = :name AND note IN (0, :note)
              AND NOT {void_sql("c.position")} AND (class NOT NULL OR note OR NOT {_DEFINED_SINCE})
              ORDER BY position DESC LIMIT 1"""
    found = row(db, sql, {"name": folded(name), "note": note, "known": known})
    return Correction(found[0]) if found else None


def missed_in(db: Database, note: int, known: int) -> list[str]:
    """The names that feedback says this note is about, whether or not they stand in it."""
    sql = f"SELECT name FROM corrections c WHERE note = :note AND class NOT NULL AND NOT {void_sql('c.position')}"
    return column(db, sql, {"note": note, "known": known})


def is_adopted(db: Database, stored: StoredFact) -> bool:
    """Whether somebody has restated, confirmed or ended it since it was asserted."""
    sql = f"""SELECT 1 FROM marks m CROSS JOIN events USING (position)
              WHERE fact = :fact AND actor != :actor AND NOT {void_sql("m.position")} LIMIT 1"""
    return bool(stored.marked and row(db, sql, {"fact": stored.id, "actor": INDEXER.actor, "known": FOREVER - 1}))


def is_extracted(db: Database, stored: StoredFact) -> bool:
    """Whether only extraction has said so, whoever has moved it since. Such a fact is extraction's to end."""
    *_, first = stored, *originals(db, stored)
    return first.fact["actor"] == INDEXER.actor and not is_adopted(db, stored)


def _key(proposed: Mapping[str, Any]) -> tuple[str, str, str]:
    return folded(proposed["from"]["name"]), proposed["type"], folded(proposed["to"]["name"])


def same_proposal(db: Database, proposed: Mapping[str, Any]) -> int | None:
    """The number of the one that says the same, whatever became of it."""
    sql = "SELECT id FROM proposals WHERE (origin, type, target) = (?, ?, ?)"
    return next(iter(column(db, sql, _key(proposed))), None)


def as_judged(db: Database, proposed: dict[str, Any], is_symmetric: bool, known: int) -> dict[str, Any]:
    """With the names that its ends had when it was last judged, so that the decision outlasts a merge."""
    names = ([end["name"], *former_names(db, end["name"], known)] for end in (proposed["from"], proposed["to"]))
    if len(pairs := list(product(*names))) == 1:
        return proposed
    pairs += [(target, origin) for origin, target in pairs if is_symmetric]
    sql = f"""SELECT (SELECT max(position) FROM reviews WHERE proposal = p.id), document FROM proposals p
              WHERE (origin, type, target) = (:origin, :type, :target) AND {STATUS} != 'open'"""
    asked = {"type": proposed["type"], "known": known}
    judged = (row(db, sql, {**asked, "origin": folded(origin), "target": folded(target)}) for origin, target in pairs)
    if not (last := max(filter(None, judged), default=None)):
        return proposed
    said = orjson.loads(last[1])
    return proposed | {"from": said["from"], "to": said["to"]}


def _add_proposals(db: Database, event: Event, version: int | None) -> None:
    sql = f"""INSERT INTO proposals VALUES ({next_sql("proposals")}, ?1, ?2, ?3, ?4)
              ON CONFLICT DO UPDATE SET document = ?4 RETURNING id"""
    for proposed in event.body["proposals"]:
        said = {name: value for name, value in proposed.items() if name != "passage"}
        [number] = row(db, sql, (*_key(proposed), orjson.dumps(said).decode()))
        passage = (number, event.position, event.refs["anchor"], version, proposed["passage"])
        db.execute("INSERT OR IGNORE INTO proposal_passages VALUES (?, ?, ?, ?, ?)", passage)


def _apply_extracted(db: Database, event: Event) -> set[int]:
    """It replaces what was found in the note before. Older versions keep their mentions and links, for time travel."""
    refs, body = event.refs, event.body
    note, version = refs["anchor"], refs["of"]
    db.execute("INSERT OR REPLACE INTO extractions VALUES (?, ?)", (note, event.position))
    db.execute("DELETE FROM proposal_passages WHERE note = ? AND version IS NOT NULL", (note,))
    found = rows(db, "SELECT id, name FROM mentions CROSS JOIN entities ON id = entity WHERE version = ?", (version,))
    lost = [folded(name) for entity, name in found if entity not in refs["mentions"]]
    for table in ("mentions", "note_links"):
        db.execute(f"DELETE FROM {table} WHERE version = ?", (version,))
    db.executemany("INSERT INTO mentions VALUES (?, ?)", [(entity, version) for entity in refs["mentions"]])
    links = [(target, False) for target in body["links"]] + [(target, True) for target in body["called"]]
    db.executemany("INSERT INTO note_links VALUES (?, ?, ?)", [(*link, version) for link in links])
    gone = "DELETE FROM supports WHERE (origin, type, target, note) = (?, ?, ?, ?)"
    db.executemany(gone, [(*relation, note) for relation in refs["dropped"]])
    db.executemany("INSERT OR IGNORE INTO supports VALUES (?, ?, ?, ?)", [(*each, note) for each in refs["relations"]])
    db.execute("DELETE FROM echoes WHERE note = ?", (note,))
    db.executemany("INSERT INTO echoes VALUES (?, ?, ?, ?)", [(*each, note) for each in refs.get("echoes", ())])
    suppressed = [(name, note) for name in body["suppressed"] + lost]
    db.executemany("INSERT OR IGNORE INTO suppressions VALUES (?, ?)", suppressed)
    _add_proposals(db, event, version)
    return set()


def _apply_proposed(db: Database, event: Event) -> set[int]:
    _add_proposals(db, event, None)
    return set()


def _apply_reviewed(db: Database, event: Event) -> set[int]:
    subject = event.refs.get("proposal") or -event.refs["lesson"]
    db.execute("INSERT INTO reviews VALUES (?, ?, ?)", (subject, event.position, event.refs["status"]))
    return set()


def _apply_corrected(db: Database, event: Event) -> set[int]:
    scope = (event.position, event.refs.get("anchor", 0), event.body["class"])
    names = dict.fromkeys(map(folded, event.body["names"]))
    db.executemany("INSERT INTO corrections VALUES (?, ?, ?, ?)", [(name, *scope) for name in names])
    return set()


APPLIERS: dict[str, Callable[[Database, Event], set[int]]] = {
    "extracted": _apply_extracted,
    "proposed": _apply_proposed,
    "reviewed": _apply_reviewed,
    "corrected": _apply_corrected,
}
