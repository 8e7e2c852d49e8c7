"""Promotions and marks, and the grade that they give each *item*: a version's position, or a fact's negative number.

A promotion belongs to the note, so it outlasts revisions. A mark belongs to the version that was wrong.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, get_args

from cairn.contract.notes import Tier
from cairn.contract.stored import Note
from cairn.contract.tiers import MarkedWrong
from cairn.contract.times import format_time
from cairn.memory.facts.merges import copies_of
from cairn.memory.notes.tables import Version
from cairn.memory.voids import void_sql
from cairn.store.database import Database, column, row, rows
from cairn.store.log import Event, event_at

TIERS: tuple[Tier, ...] = get_args(Tier)
EPISODIC, SEMANTIC, PROCEDURAL = range(3)
# Every hit that was marked repeats it.
_REASON_CHARS = 300

SCHEMA = """
-- `subject` is a note's number, or the negative of a fact's. A promotion has a `tier`, and a mark an `item`.
CREATE TABLE gradings (
    subject INTEGER NOT NULL, position INTEGER NOT NULL, at INTEGER NOT NULL, tier INTEGER, item INTEGER,
    PRIMARY KEY (subject, position)
) STRICT, WITHOUT ROWID;
-- Only appended to. An item's last row at a known time decides; with none, it has the tier that it was given.
CREATE TABLE grades (
    id INTEGER PRIMARY KEY, item INTEGER NOT NULL, at INTEGER NOT NULL,
    tier INTEGER NOT NULL, earned INTEGER NOT NULL, sunk INTEGER NOT NULL, marks INTEGER NOT NULL
) STRICT;
CREATE INDEX grades_by_item ON grades (item);
"""

# For a row `v` of `versions`, as known at :known.
TIER = "coalesce((SELECT tier FROM grades WHERE item = v.position AND at <= :known ORDER BY id DESC LIMIT 1), v.tier)"

_STANDING = f"gradings g WHERE subject = :subject AND at <= :known AND NOT {void_sql('g.position')}"
_CONFIRMED_SINCE = f"""EXISTS (SELECT 1 FROM marks m WHERE fact = -subject AND kind = 'confirmed'
                               AND m.position > g.position AND m.at <= :known AND NOT {void_sql("m.position")})"""


class Grade(NamedTuple):
    tier: int = EPISODIC
    earned: int = EPISODIC  # by use alone
    sunk: int = 0  # the marks that found no tier left to take
    marks: int = 0


def grade_of(db: Database, item: int, known: int) -> Grade | None:
    sql = "SELECT tier, earned, sunk, marks FROM grades WHERE item = ? AND at <= ? ORDER BY id DESC LIMIT 1"
    found = row(db, sql, (item, known))
    return Grade(*found) if found else None


def note_grade(db: Database, version: Version, known: int) -> Grade:
    return grade_of(db, version.position, known) or Grade(TIERS.index(version.fields["tier"]))


def graded(db: Database, version: Version, known: int) -> Note:
    """Its fields, with the tier that it has in place of the one that it was given."""
    return {**version.fields, "tier": TIERS[note_grade(db, version, known).tier]}


def marks_on(db: Database, subject: int, item: int | None, known: int) -> list[int]:
    """The positions of the marks that stand, on one item or on any."""
    sql = f"""SELECT position FROM {_STANDING} AND item = coalesce(:item, item) AND NOT {_CONFIRMED_SINCE}
              ORDER BY position"""
    return column(db, sql, {"subject": subject, "item": item, "known": known})


def marked_wrong(db: Database, subject: int, item: int, known: int) -> MarkedWrong | None:
    if not (marks := marks_on(db, subject, item, known)):
        return None
    last = event_at(db, marks[-1])
    reason = last.body["reason"]
    shown = reason[:_REASON_CHARS] + "…" * (len(reason) > _REASON_CHARS)
    return {"sessions": len(marks), "reason": shown, "at": format_time(last.at)}


def _by_the_rule(gradings: list[tuple[int | None, int | None]], item: int, given: int, ceiling: int) -> Grade:
    earned = sunk = marks = 0
    for tier, marked in gradings:
        if tier is not None:
            earned, sunk = max(earned, min(tier, ceiling)), 0
            continue
        if marked == item:
            marks, sunk = marks + 1, sunk + (max(earned, given) == EPISODIC)
            given = max(given - 1, EPISODIC)
        earned = max(earned - 1, EPISODIC)
    return Grade(max(earned, given), earned, sunk, marks)


def _note_down(db: Database, item: int, grade: Grade, ungraded: Grade, at: int) -> None:
    if grade != (grade_of(db, item, at) or ungraded):
        db.execute("INSERT INTO grades VALUES (NULL, ?, ?, ?, ?, ?, ?)", (item, at, *grade))


def _regrade(db: Database, subject: int, at: int, first_version: int = 0) -> None:
    if not row(db, "SELECT 1 FROM gradings WHERE subject = ? LIMIT 1", (subject,)):
        return
    if subject < 0:
        marks = len(marks_on(db, subject, subject, at))
        _note_down(db, subject, Grade(sunk=marks, marks=marks), Grade(), at)
        return
    gradings = rows(db, f"SELECT tier, item FROM {_STANDING} ORDER BY position", {"subject": subject, "known": at})
    sql = "SELECT position, tier, document ->> 'outsider' FROM versions WHERE note = ? AND position >= ? ORDER BY 1"
    for item, given, is_outsider in rows(db, sql, (subject, first_version)):
        grade = _by_the_rule(gradings, item, given, SEMANTIC if is_outsider else PROCEDURAL)
        _note_down(db, item, grade, Grade(given), at)


def _subject(event: Event) -> int:
    return int(event.refs.get("note") or -event.refs.get("fact", 0))


def apply_grading(db: Database, event: Event) -> set[int]:
    """A promotion or a mark."""
    refs = event.refs
    tier = TIERS.index(refs["tier"]) if event.type == "promoted" else None
    sql = "INSERT INTO gradings VALUES (?, ?, ?, ?, ?)"
    db.execute(sql, (_subject(event), event.position, event.at, tier, refs.get("item")))
    if "fact" in refs:
        # There, `history` lists it, and a recall learns that this fact is worth a second look.
        sql = "INSERT INTO marks VALUES (?, ?, ?, ?, NULL, 0, 0, 0)"
        db.execute(sql, (refs["fact"], event.type, event.position, event.at))
    _regrade(db, _subject(event), event.at)
    return set()


def inherit(db: Database, original: int, copy: int, at: int) -> None:
    """A fact that a merge moved keeps its marks."""
    sql = "INSERT INTO gradings SELECT ?1, position, at, tier, ?1 FROM gradings WHERE subject = ?2"
    db.execute(sql, (-copy, -original))
    _regrade(db, -copy, at)


def regrading(apply: Callable[[Database, Event], set[int]]) -> Callable[[Database, Event], set[int]]:
    """For a new version or a confirmation, which clears the marks."""

    def applied(db: Database, event: Event) -> set[int]:
        restored = apply(db, event)
        _regrade(db, _subject(event), event.at, event.position)
        return restored

    return applied


def resettle(db: Database, events: Iterable[Event], at: int) -> None:
    """Bring the grades in line after these events were voided or reinstated."""
    subjects = {_subject(event) for event in events if event.type in ("demoted", "confirmed")}
    subjects |= {-copy for _, copy in copies_of(db, (-subject for subject in subjects if subject < 0))}
    for subject in sorted(subjects):
        _regrade(db, subject, at)
