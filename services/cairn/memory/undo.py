"""Decide `undo`: void what one session did, and say what that touches."""

from collections.abc import Iterable

import orjson

from cairn.contract.limits import SUMMARY_ITEMS_MAX
from cairn.contract.names import fact_id, note_id
from cairn.contract.requests import UndoStep
from cairn.contract.responses import Undone
from cairn.contract.times import FOREVER
from cairn.memory import voids
from cairn.memory.facts.tables import Standing, get_fact, standing
from cairn.memory.notes.tables import current
from cairn.memory.writing import Writing
from cairn.store.database import Database, column
from cairn.store.log import event_at, events_at


def _derived_from(db: Database, numbers: list[int], now: int) -> list[int]:
    sql = f"""WITH RECURSIVE below (fact) AS (
                  SELECT fact FROM premises WHERE premise IN (SELECT value FROM json_each(?1))
                  UNION SELECT premises.fact FROM below CROSS JOIN premises ON premise = below.fact)
              SELECT fact FROM below WHERE EXISTS (
                  SELECT 1 FROM spans s WHERE s.fact = below.fact AND known_to = {FOREVER} AND valid_to > ?2)
              ORDER BY fact"""
    return column(db, sql, (orjson.dumps(numbers).decode(), now))


def _standings(writing: Writing, positions: dict[int, int]) -> dict[int, Standing]:
    return {number: standing(writing.db, number, position, writing.now) for number, position in positions.items()}


def _current_versions(writing: Writing, notes: list[int]) -> dict[int, int]:
    """The position of each one's current version; 0 if it has none."""
    return {note: version.position if (version := current(writing.db, note, writing.now)) else 0 for note in notes}


def _listed(name: str, items: list[str], notices: list[str]) -> list[str]:
    if len(items) > SUMMARY_ITEMS_MAX:
        notices.append(f"`{name}` shows the first {SUMMARY_ITEMS_MAX} of {len(items):,}.")
    return items[:SUMMARY_ITEMS_MAX]


def undo(writing: Writing, step: UndoStep) -> Undone:
    db, session, caller = writing.db, step["session"], writing.caller
    targets = voids.events_of(db, session, None if caller.administrator else caller.actor)
    voided, reinstated = voids.consequences(db, targets, writing.now)
    touched = [event.refs for event in events_at(db, voided + reinstated)]
    numbers, notes = (sorted({refs[kind] for refs in touched if kind in refs}) for kind in ("fact", "note"))
    positions = {number: get_fact(db, number).position for number in numbers}
    before, notes_before = _standings(writing, positions), _current_versions(writing, notes)

    notices: list[str] = []
    restored: set[int] = set()
    # Recorded even if all is void already: it must still hold when the earlier undo is itself undone.
    if targets:
        # Never filed under its own target, or undoing a session twice would bring it back.
        own = {writing.context.get("session"), writing.request.get("session")} - {None, session}
        refs = {"targets": targets, "voided": voided, "reinstated": reinstated}
        body = {"project": None, "undoneSession": session, "reason": step["reason"], "sessions": sorted(map(str, own))}
        _, restored = writing.append("undone", refs, body)
    if not voided:
        notices.append("This session is already undone." if targets else "This session has written nothing.")

    after = _standings(writing, positions)
    removed = [n for n in numbers if before[n].stands and not after[n].stands]
    kept = [n for n in numbers if after[n].stands and after[n].voided and not before[n].voided]
    changed = {note: now for note, now in _current_versions(writing, notes).items() if now != notes_before[note]}
    withdrawn = [note for note in changed if notes_before[note]]
    derived = _derived_from(db, removed + [-note for note in withdrawn], writing.now)
    first = min([positions[n] for n in removed] + [notes_before[note] for note in withdrawn], default=0)
    suspect = [*map(fact_id, removed + derived), *map(note_id, withdrawn)]
    shown_to, complete = writing.activity.shown_to(suspect, event_at(db, first).at if first else FOREVER)
    if not complete:
        notices.append("`shownTo` may be incomplete: some reads were not recorded.")

    def ids(name: str, facts: list[int], notes: Iterable[int] = ()) -> list[str]:
        return _listed(name, [*map(fact_id, facts), *map(note_id, notes)], notices)

    return {
        "kind": "undone",
        "session": session,
        "dryRun": bool(step.get("dryRun")),
        "voided": len(voided),
        "removed": ids("removed", removed, (note for note, now in changed.items() if not now)),
        "restored": ids("restored", sorted(restored), (note for note, now in changed.items() if now)),
        "kept": ids("kept", kept),
        "derived": ids("derived", derived),
        "shownTo": _listed("shownTo", [other for other in shown_to if other != session], notices),
        "notices": notices,
    }
