"""What rests on one person's word alone."""

from typing import Literal

from cairn.contract.names import fact_id, note_id
from cairn.contract.team.access import Resting
from cairn.memory.notes.tables import VISIBLE
from cairn.memory.paging import Moment
from cairn.memory.surveys.census import FACTS, Census
from cairn.memory.voids import void_sql
from cairn.store import log
from cairn.store.database import Database, as_array, rows, transaction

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
_UNVOUCHED = f"{FACTS} AND g.id NOT IN ({_VOUCHED})"
# A premise that is a note has the negative of its number.
_RESTING = f"""
WITH RECURSIVE resting (id) AS (
    SELECT id FROM {_UNVOUCHED} AND (actor = :person OR assurance = 'told' AND source = :person)
    UNION SELECT -value FROM json_each(:notes)
    UNION SELECT g.id FROM resting CROSS JOIN premises p CROSS JOIN {_UNVOUCHED}
          AND p.premise = resting.id AND g.id = p.fact)
SELECT id, project, CASE WHEN assurance = 'told' AND source = :person THEN 'told' WHEN actor = :person THEN 'stored'
                    ELSE 'inferred' END, concat_ws(' ', entity, attribute, '=', plain_value)
FROM resting CROSS JOIN gists USING (id) ORDER BY id"""

Reason = Literal["stored", "told", "inferred", "note"]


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
        facts = Census(db, moment, None).rows(_RESTING, person=person, notes=as_array(number for number, *_ in notes))
    return [item(fact_id(number), *rest) for number, *rest in facts] + [
        item(note_id(number), project, "note", text) for number, project, text in notes
    ]
