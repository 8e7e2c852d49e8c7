"""Decide `purge`: erase the bodies, record that, and write every table afresh from the log, in one transaction."""

from pathlib import Path
from typing import NamedTuple

from cairn.contract.caller import INDEXER, WRITER
from cairn.contract.errors import Rejected, invalid
from cairn.contract.limits import SUMMARY_ITEMS_MAX
from cairn.contract.names import ALL_PROJECTS, entity_id, fact_id, note_id, proposal_id
from cairn.contract.team.erasure import Purge, Purged
from cairn.memory import projections
from cairn.memory.erasure import answers, copies
from cairn.memory.erasure.choosing import AMONG, Chosen, listed
from cairn.memory.erasure.standins import Body, StandIns
from cairn.memory.search import word_index
from cairn.memory.writing import Writing
from cairn.store import log, rewriting
from cairn.store.database import Database, column
from cairn.store.paths import DATABASE_NAME, StorePaths

_OWN_ACTORS = (INDEXER.actor, WRITER.actor)
_REBUILT_PER_SECOND = 3000


class _Plan(NamedTuple):
    chosen: Chosen
    stand_ins: StandIns
    facts: list[int]
    notes: list[int]
    bodies: dict[int, Body]
    receipts: list[tuple[str, int]]


def _check(writing: Writing, request: Purge) -> None:
    if writing.caller.over_mcp or not writing.caller.administrator:
        raise Rejected("forbidden", "kind: only an administrator can purge, with `cairn purge`, and no MCP tool can.")
    if sum(bool(request.get(field)) for field in ("ids", "actor", "ofProject")) != 1:
        raise invalid("ids", "give exactly one of ids, actor and ofProject")
    if request.get("ofProject") == ALL_PROJECTS:
        raise invalid("ofProject", "must name one project. To erase everything, delete the workspace")
    if request.get("actor") in _OWN_ACTORS:
        raise invalid("actor", "is a part of Cairn, and what it stores follows the notes. Purge those")


def _plan(db: Database, request: Purge) -> _Plan:
    chosen = Chosen(db, request)
    stand_ins, bodies, requested = StandIns(db, chosen), {}, []
    try:
        for record in log.checked(log.records(db)):
            if (body := stand_ins.of(record.event())) is not None:
                bodies[record.position] = body
                if record.actor not in _OWN_ACTORS:
                    requested.append(record.position)
    except log.BrokenChain as broken:
        raise invalid("kind", f"a purge would hide damage to the log. {broken} Restore a backup first.") from None
    facts = sorted(chosen.facts - chosen.earlier)
    notes = sorted(note for note in chosen.notes if -note not in chosen.earlier)
    entities = column(db, f"SELECT id FROM entities WHERE name {AMONG}", listed(stand_ins.names))
    ids = {*map(fact_id, facts), *map(note_id, notes), *map(entity_id, entities), *map(proposal_id, chosen.proposals)}
    quoting = answers.Quoting(ids, stand_ins.names)
    receipts = answers.affected(db, quoting, requested, bool(notes)) if bodies else []
    return _Plan(chosen, stand_ins, facts, notes, bodies, receipts)


def _forget_caches(db: Database, plan: _Plan) -> None:
    db.execute(f"DELETE FROM clues WHERE note {AMONG}", listed(plan.notes))
    feeds = f"SELECT feed FROM feed_events WHERE position {AMONG}"
    db.execute(f"DELETE FROM runs WHERE feed IN ({feeds})", listed(plan.bodies))


def _carry_out(writing: Writing, plan: _Plan) -> None:
    db = writing.db
    with rewriting.zeroing(db):
        erased = [(position, log.erase(db, position, body)) for position, body in plan.bodies.items()]
        refs = {"facts": plan.facts, "notes": plan.notes, "proposals": sorted(plan.chosen.proposals), "erased": erased}
        marks = {"salt": plan.stand_ins.marks.salt, "marks": sorted(plan.stand_ins.withheld)}
        # In no session, so that no undo finds it.
        writing.append("purged", refs, {"project": None, **marks, "sessions": []})
        answers.erase(db, plan.receipts)
        _forget_caches(db, plan)
        projections.replay(db, log.records(db))
        word_index.recreate(db)
        db.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")
        for table in rewriting.TABLES:
            rewriting.rewrite(db, table)
    db.execute("INSERT INTO unscrubbed VALUES (?)", (writing.head.position,))


def _home(database: Path) -> Path:
    """Of the store that this is a workspace of."""
    folder = database.parent.parent
    main = folder.parent / (folder.name.removesuffix("workspaces").removesuffix(".") or DATABASE_NAME)
    return main.parent if StorePaths(main).workspaces_folder == folder and main.exists() else database.parent


def purge(writing: Writing, request: Purge) -> Purged:
    """The ledger fills in `pending`, once this is committed."""
    _check(writing, request)
    plan, is_preview, notices = _plan(writing.db, request), bool(request.get("dryRun")), []
    if not plan.bodies:
        notices.append("There is nothing to erase: it was purged already, or nothing is stored under that name.")
    elif not is_preview:
        _carry_out(writing, plan)
    elif (seconds := writing.head.position // _REBUILT_PER_SECOND) > 1:
        notices.append(f"Writes will wait for roughly {seconds:,} s, however much is purged. Reads go on.")
    ids = [*map(note_id, plan.notes), *map(fact_id, plan.facts)]
    if len(ids) > SUMMARY_ITEMS_MAX:
        notices.append(f"`ids` shows the first {SUMMARY_ITEMS_MAX} of {len(ids):,}.")
    backups, until = copies.backups_in(_home(Path(writing.db.filename)), notices), copies.replica_until(writing.now)
    return {
        "kind": "purged",
        "dryRun": is_preview,
        "ids": ids[:SUMMARY_ITEMS_MAX],
        "erased": {
            "facts": len(plan.facts),
            "notes": len(plan.notes),
            "events": len(plan.bodies),
            "receipts": len(plan.receipts),
        },
        "pending": [],
        "stays": copies.stays(backups, until),
        "backups": backups,
        "replicaUntil": until,
        "notices": notices,
    }
