"""What rests on one person's word alone."""

from collections.abc import Iterator
from typing import Literal

from cairn.contract.names import fact_id, note_id, note_number
from cairn.contract.team.access import Resting
from cairn.memory.notes.tables import VISIBLE
from cairn.memory.paging import Moment
from cairn.memory.surveys.census import Census, Entry
from cairn.memory.voids import void_sql
from cairn.store import log
from cairn.store.database import Database, column, rows, transaction

_SUMMARY_CHARS = 200
# Who passes on this person's word adds nothing to it.
_VOUCHED = f"""
SELECT DISTINCT m.fact FROM marks m JOIN events e ON e.position = m.position
WHERE m.kind = 'confirmed' AND e.actor != :person AND NOT {void_sql("m.position")}
AND (m.reviewed OR e.body ->> '$.provenance.by' IS NOT :person)"""
_NOTES = f"""
SELECT v.note, v.project, substr(coalesce(v.document ->> 'title', e.body ->> 'text', ''), 1, {_SUMMARY_CHARS})
FROM versions v JOIN events e ON e.position = v.position
WHERE (e.actor = :person OR v.author = :person) AND {VISIBLE} ORDER BY v.note"""

Reason = Literal["stored", "told", "inferred", "note"]


def _facts(db: Database, moment: Moment, person: str, notes: set[int]) -> Iterator[tuple[Entry, Reason]]:
    """A premise is older than what is inferred from it, so one pass finds whole chains."""
    vouched, resting = set(column(db, _VOUCHED, {"person": person, "known": moment.known})), set[int | None]()
    for entry in Census(db, moment, None).facts:
        if entry.id in vouched:
            continue
        reason: Reason
        if entry.kind == "told" and entry.source == person:
            reason = "told"
        elif entry.actor == person:
            reason = "stored"
        elif entry.premises and (
            resting.intersection(entry.premises) or notes.intersection(map(note_number, entry.source.split(", ")))
        ):
            reason = "inferred"
        else:
            continue
        resting.add(entry.id)
        yield entry, reason


def resting_on(db: Database, person: str, workspace: str, now: int) -> list[Resting]:
    def item(name: str, project: str | None, reason: Reason, text: str) -> Resting:
        summary = " ".join(text[:_SUMMARY_CHARS].split())
        found: Resting = {"id": name, "workspace": workspace, "reason": reason, "summary": summary}
        if project:
            found["project"] = project
        return found

    with transaction(db, "DEFERRED"):
        now = max(now, log.head(db).at)
        moment = Moment(now, now)
        notes = rows(db, _NOTES, {"person": person, **moment._asdict()})
        facts = [
            item(fact_id(entry.id), entry.project, reason, f"{entry.entity} {entry.attribute} = {entry.value}")
            for entry, reason in _facts(db, moment, person, {number for number, *_ in notes})
        ]
    return facts + [item(note_id(number), project, "note", text) for number, project, text in notes]
