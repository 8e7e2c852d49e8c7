"""The tables that facts are projected into, and the look-ups that decisions and queries share."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from cairn.contract.errors import Rejected
from cairn.contract.evidence import Evidence
from cairn.contract.names import fact_number
from cairn.contract.notes import Trust
from cairn.contract.stored import Fact
from cairn.contract.times import FOREVER, parse_time
from cairn.memory.erasure.tables import is_purged, refuse_purged
from cairn.memory.voids import is_void, void_sql
from cairn.store.database import Database, row, rows
from cairn.store.log import event_at

SHARED = ""  # the project of a shared slot

SCHEMA = """
CREATE TABLE slots (
    id INTEGER PRIMARY KEY, entity TEXT NOT NULL, attribute TEXT NOT NULL, project TEXT NOT NULL,
    UNIQUE (entity, attribute, project)
) STRICT;
CREATE INDEX slots_by_attribute ON slots (attribute);
CREATE INDEX slots_by_project ON slots (project);
CREATE INDEX stated_slots ON slots (project) WHERE attribute NOT GLOB 'cairn.*';

CREATE TABLE facts (
    id INTEGER PRIMARY KEY, slot INTEGER NOT NULL, position INTEGER NOT NULL, asserted_at INTEGER NOT NULL,
    valid_from INTEGER NOT NULL, valid_to INTEGER NOT NULL, hides INTEGER NOT NULL, value_digest BLOB NOT NULL,
    document TEXT NOT NULL
) STRICT;
-- A fact is in one of these: those that supersede are looked for newest first, the others by value.
CREATE INDEX hiding_facts ON facts (slot) WHERE hides;
CREATE INDEX other_facts ON facts (slot, value_digest) WHERE NOT hides;

-- Where each fact is visible, as rectangles on the two time axes.
CREATE TABLE spans (
    fact INTEGER NOT NULL, known_to INTEGER NOT NULL, valid_to INTEGER NOT NULL,
    slot INTEGER NOT NULL, valid_from INTEGER NOT NULL, known_from INTEGER NOT NULL,
    PRIMARY KEY (fact, known_to, valid_to)
) STRICT, WITHOUT ROWID;
CREATE INDEX spans_by_slot ON spans (slot, known_to, valid_to, fact, valid_from, known_from);
CREATE INDEX spans_by_time ON spans (known_to, valid_to, fact, slot, valid_from, known_from);

-- What happened to a fact after it was asserted. `kind` is the event's type.
CREATE TABLE marks (
    fact INTEGER NOT NULL, kind TEXT NOT NULL, position INTEGER NOT NULL, at INTEGER NOT NULL,
    ends_at INTEGER, reviewed INTEGER NOT NULL, restated INTEGER NOT NULL, cites INTEGER NOT NULL,
    PRIMARY KEY (fact, kind, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE disputes (
    fact INTEGER NOT NULL, other INTEGER NOT NULL, position INTEGER NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY (fact, other, position)
) STRICT, WITHOUT ROWID;
-- A premise that is a note has the negative of its number.
CREATE TABLE premises (
    premise INTEGER NOT NULL, fact INTEGER NOT NULL, PRIMARY KEY (premise, fact)
) STRICT, WITHOUT ROWID;
"""

HIDING_FACTS = "facts INDEXED BY hiding_facts"
OTHER_FACTS = "facts INDEXED BY other_facts"

# A pushed confirmation keeps, in `ends_at`, the time at which it was made.
LAST_CHECK = "max(coalesce(ends_at, at)) FILTER (WHERE coalesce(ends_at, at) <= :valid)"
_STANDING_MARKS = f"marks m WHERE m.fact = :fact AND m.at <= :known AND NOT {void_sql('m.position')}"


class StoredFact(NamedTuple):
    id: int
    slot: int
    position: int
    asserted_at: int
    valid_from: int
    valid_to: int
    hides: bool
    value_digest: bytes
    fact: Fact
    # Whether it is worth asking for marks and disputes at all.
    marked: bool
    disputed: bool

    @property
    def first_asserted_at(self) -> int:
        """Neither a merge nor a push makes a fact any fresher."""
        first = self.fact["movedFrom"]["assertedAt"] if "movedFrom" in self.fact else self.fact.get("firstAssertedAt")
        return parse_time(first) if first else self.asserted_at


class Standing(NamedTuple):
    retracted: bool
    undone: bool  # its assertion is void, and no other session restated it
    voided: bool  # its assertion is void
    ends_at: int
    purged: bool

    @property
    def stands(self) -> bool:
        return not (self.retracted or self.undone or self.purged)

    @property
    def may_hide(self) -> bool:
        return not (self.retracted or self.voided)


class Confirmations(NamedTuple):
    total: int = 0
    reviewed: bool = False
    latest_at: int | None = None
    citing_position: int | None = None

    @property
    def trust(self) -> Trust:
        return "human-reviewed" if self.reviewed else "machine-confirmed" if self.total else "unverified"


def find_fact(db: Database, number: int | None) -> StoredFact | None:
    sql = """SELECT id, slot, position, asserted_at, valid_from, valid_to, hides, value_digest, document,
                    EXISTS (SELECT 1 FROM marks WHERE fact = id), EXISTS (SELECT 1 FROM disputes WHERE fact = id)
             FROM facts WHERE id = ?"""
    found = row(db, sql, (number,))
    return StoredFact._make((*found[:8], orjson.loads(found[8]), *found[9:])) if found else None


def existing_fact(db: Database, name: str, field: str) -> StoredFact:
    if stored := find_fact(db, fact_number(name)):
        refuse_purged(db, stored.id, name, field)
        return stored
    raise Rejected("unknown-fact", f"{field}: there is no fact {name!r}. Recall to find its id.", factId=name)


def get_fact(db: Database, number: int) -> StoredFact:
    """For a number that the store itself gave."""
    stored = find_fact(db, number)
    assert stored is not None, f"fact {number} is missing from the projection"
    return stored


def originals(db: Database, stored: StoredFact) -> Iterator[StoredFact]:
    """The facts that merges copied it from, the nearest first."""
    while "movedFrom" in stored.fact:
        yield (stored := get_fact(db, fact_number(stored.fact["movedFrom"]["factId"]) or 0))


def standing(db: Database, number: int, position: int, known: int) -> Standing:
    bindings = {"fact": number, "known": known}
    marks = rows(db, f"SELECT kind, ends_at FROM {_STANDING_MARKS} AND kind IN ('ended', 'retracted')", bindings)
    voided = is_void(db, position, known)
    restated = voided and row(db, f"SELECT 1 FROM {_STANDING_MARKS} AND restated LIMIT 1", bindings)
    return Standing(
        retracted=any(kind == "retracted" for kind, _ in marks),
        undone=voided and not restated,
        voided=voided,
        ends_at=min((ends_at for kind, ends_at in marks if kind == "ended"), default=FOREVER),
        purged=is_purged(db, number),
    )


def confirmations(db: Database, number: int, known: int, valid: int = FOREVER) -> Confirmations:
    """All that are known count; only those made by `valid` have restarted the clock."""
    sql = f"""SELECT count(*), coalesce(max(reviewed), 0), {LAST_CHECK}, max(position) FILTER (WHERE cites)
              FROM {_STANDING_MARKS} AND kind = 'confirmed'"""
    return Confirmations(*row(db, sql, {"fact": number, "known": known, "valid": valid}))


def evidence_of(db: Database, stored: StoredFact, confirmed: Confirmations) -> list[Evidence]:
    """A confirmation that cites evidence replaces what the fact cited."""
    if confirmed.citing_position is None:
        return stored.fact["evidence"]
    cited: list[Evidence] = event_at(db, confirmed.citing_position).body["evidence"]
    return cited
