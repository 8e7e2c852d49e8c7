"""Decide `undo`: void what one session did, and say what that touches."""

from collections.abc import Iterable

from cairn.contract.caller import INDEXER
from cairn.contract.errors import invalid
from cairn.contract.limits import SUMMARY_ITEMS_MAX
from cairn.contract.names import fact_id, note_id
from cairn.contract.requests import UndoStep
from cairn.contract.responses import Undone
from cairn.contract.times import FOREVER
from cairn.memory import voids
from cairn.memory.facts.merges import copies_of
from cairn.memory.facts.tables import Standing, get_fact, standing
from cairn.memory.graph.moving import move_restored
from cairn.memory.notes.tables import current
from cairn.memory.writing import Writing
from cairn.store.database import Database, as_array, column, row
from cairn.store.log import event_at, events_at


def _derived_from(db: Database, numbers: list[int], now: int) -> list[int]:
    sql = f"""WITH RECURSIVE below (fact) AS (
                  SELECT fact FROM premises WHERE premise IN (SELECT value FROM json_each(?1))
                  UNION SELECT premises.fact FROM below CROSS JOIN premises ON premise = below.fact)
              SELECT fact FROM below WHERE EXISTS (
                  SELECT 1 FROM spans s WHERE s.fact = below.fact AND known_to = {FOREVER} AND valid_to > ?2)
              ORDER BY fact"""
    return column(db, sql, (as_array(numbers), now))


def _standings(writing: Writing, positions: dict[int, int]) -> dict[int, Standing]:
    return {number: standing(writing.db, number, position, writing.now) for number, position in positions.items()}


def _current_versions(writing: Writing, notes: list[int]) -> dict[int, int]:
    """The position of each one's current version; 0 if it has none."""
    return {note: version.position if (version := current(writing.db, note, writing.now)) else 0 for note in notes}


def _listed(name: str, items: list[str], notices: list[str]) -> list[str]:
    if len(items) > SUMMARY_ITEMS_MAX:
        notices.append(f"`{name}` shows the first {SUMMARY_ITEMS_MAX} of {len(items):,}.")
    return items[:SUMMARY_ITEMS_MAX]


def _copies(writing: Writing, targets: list[int]) -> list[int]:
    """The assertions by which merges moved the facts that undoing these events would remove."""
    db = writing.db
    if not row(db, "SELECT 1 FROM copies LIMIT 1"):
        return []
    voided, reinstated = map(set, voids.consequences(db, targets, writing.now))
    voided.update(targets)
    sql = "SELECT position FROM facts WHERE id = ?1 UNION SELECT position FROM marks WHERE fact = ?1 AND restated"
    found = []
    for original, copy in copies_of(db, {e.refs["fact"] for e in events_at(db, sorted(voided)) if "fact" in e.refs}):
        stating = set(column(db, sql, (original,))) - voided
        if all(position not in reinstated and voids.is_void(db, position, writing.now) for position in stating):
            found.append(get_fact(db, copy).position)
            voided.add(found[-1])
    return found


def _targets(writing: Writing, session: str) -> list[int]:
    db, caller = writing.db, writing.caller
    extracted = set(voids.events_of(db, session, INDEXER.actor))
    named = sorted(set(voids.events_of(db, session, None if caller.administrator else caller.actor)) - extracted)
    if extracted and not named:
        advice = "Use `feedback` or `unlink` for what is wrong, or undo the session that wrote the notes."
        raise invalid("session", f"is the indexer's, and what it extracts follows the notes. {advice}")
    return sorted({*named, *_copies(writing, named)})


def undo(writing: Writing, step: UndoStep) -> Undone:
    db, session = writing.db, step["session"]
    targets = _targets(writing, session)
    voided, reinstated = voids.consequences(db, targets, writing.now)
    touched = [event.refs for event in events_at(db, voided + reinstated)]
    numbers, notes = (sorted({refs[kind] for refs in touched if kind in refs}) for kind in ("fact", "note"))
    positions = {number: get_fact(db, number).position for number in numbers}
    before, notes_before = _standings(writing, positions), _current_versions(writing, notes)

    notices: list[str] = []
    restored: list[int] = []
    # Recorded even if all is void already: it must still hold when the earlier undo is itself undone.
    if targets:
        # Never filed under its own target, or undoing a session twice would bring it back.
        own = {writing.context.get("session"), writing.request.get("session")} - {None, session}
        refs = {"targets": targets, "voided": voided, "reinstated": reinstated}
        body = {"project": None, "undoneSession": session, "reason": step["reason"], "sessions": sorted(map(str, own))}
        restored = move_restored(writing, writing.append("undone", refs, body)[1])
    if not (targets or writing.caller.administrator) and voids.events_of(db, session, None):
        notices.append("This session is somebody else's, so only an administrator can undo it.")
    elif not voided:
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
        "restored": ids("restored", restored, (note for note, now in changed.items() if now)),
        "kept": ids("kept", kept),
        "derived": ids("derived", derived),
        "shownTo": _listed("shownTo", [other for other in shown_to if other != session], notices),
        "notices": notices,
    }
