"""What waits for a person at one moment. A fact waits in one place: as disputed, else as stale, else as unreviewed."""

from collections.abc import Iterable
from typing import Any

from cairn.contract.caller import INDEXER
from cairn.contract.names import LEARN_COMMAND
from cairn.contract.surveys.inbox import InboxType
from cairn.contract.times import FOREVER
from cairn.memory.lessons.judging import judgements
from cairn.memory.notes.tables import VISIBLE
from cairn.memory.paging import Moment
from cairn.memory.surveys.census import DISPUTED, FACTS, FRESHNESS, TRUST, Census
from cairn.memory.voids import void_sql
from cairn.store.database import Database, as_array

# Cairn's own clients. They store what a person typed, or what they read in files.
_OWN_CLIENTS = ("cli", "desk", "hook")

_IS_KNOWN = "(SELECT at FROM events WHERE position = {0}) <= :known AND NOT {1}"
_IN_PROJECT = "(:project IS NULL OR {}.project IN (:project, ''))"

# Rows `s` of the passages that stood for the proposal `{proposal}`, each with the version `v` of its note.
PASSAGES = f"""proposal_passages s CROSS JOIN note_spans n USING (note) CROSS JOIN versions v ON v.position = n.version
    WHERE s.proposal = {{proposal}} AND n.known_to > :known AND n.known_from <= :known AND n.valid_to = {FOREVER}
    AND n.version = coalesce(s.version, n.version) AND (:is_now OR v.at <= :valid)
    AND {_IS_KNOWN.format("s.position", void_sql("s.position"))}"""
_RELATIONS = f"""SELECT id, id FROM proposals p WHERE 'open' = coalesce((
        SELECT status FROM reviews r WHERE r.proposal = p.id
        AND {_IS_KNOWN.format("r.position", void_sql("r.position"))}
        ORDER BY r.position DESC LIMIT 1), 'open')
    AND EXISTS (SELECT 1 FROM {PASSAGES.format(proposal="p.id")} AND {_IN_PROJECT.format("v")})"""
_RULES = f"""SELECT id FROM lessons l WHERE type = 'rule' AND document NOT NULL AND {_IN_PROJECT.format("l")}
    AND NOT EXISTS (SELECT 1 FROM json_each(l.cites) CROSS JOIN versions v ON v.position = value
                    WHERE NOT ({VISIBLE}))"""
# A case, so that the body of an ingested note is never read.
_NOTES = f"""SELECT position, -note FROM versions v CROSS JOIN events USING (position)
    WHERE {_IN_PROJECT.format("v")} AND CASE WHEN refs ->> 'ingested' THEN 0
    ELSE coalesce(body ->> 'agent', '') NOT IN {_OWN_CLIENTS} AND document ->> 'trust' IS NOT 'human-reviewed' END
    AND {VISIBLE}"""
# An agent with a shell uses the command line too, and says what it ran.
_IS_AN_AGENTS = f"""iif(agent IS 'cli', assurance != 'told' AND instr(source, :learning) != 1,
                        coalesce(agent, '') NOT IN {_OWN_CLIENTS} AND actor != :indexer)"""
_WAITS_AS = f"""CASE WHEN {DISPUTED} THEN 'disputes' WHEN {FRESHNESS} != 'fresh' THEN 'stale'
                WHEN {_IS_AN_AGENTS} AND {TRUST} != 'human-reviewed' THEN 'unreviewed' END"""
_RIVALS = f"""SELECT id FROM {FACTS} AND +({DISPUTED}) AND id IN (
    SELECT fact FROM spans WHERE slot = (SELECT slot FROM facts WHERE id = :fact)) ORDER BY id"""
# Each item's place in the order, and its number: a note's is negative. Rivals go by the oldest of them.
_ITEMS: dict[InboxType, str] = {
    "disputes": f"SELECT min(id), min(id) FROM {FACTS} AND {DISPUTED} GROUP BY entity, attribute, project",
    "stale": f"SELECT id, id FROM {FACTS} AND {_WAITS_AS} = 'stale'",
    "relations": _RELATIONS,
    "rules": "SELECT value, value FROM json_each(:rules)",
    "unreviewed": f"{_NOTES} UNION ALL SELECT position, id FROM {FACTS} AND {_WAITS_AS} = 'unreviewed'",
}
_FACT_COUNTS = f"SELECT {_WAITS_AS}, count(*) FROM {FACTS} GROUP BY 1"


class Waiting:
    def __init__(self, db: Database, census: Census, moment: Moment, is_now: bool) -> None:
        self._census, self._bindings = census, {"is_now": is_now, "learning": LEARN_COMMAND, "indexer": INDEXER.actor}
        rules = (number for (number,) in self.rows(_RULES) if not judgements(db, number, moment.known))
        self._bindings["rules"] = as_array(rules)

    def rows(self, sql: str, **bindings: Any) -> list[Any]:
        return self._census.rows(sql, **self._bindings, **bindings)

    def _count(self, sql: str) -> int:
        return int(self.rows(f"SELECT count(*) FROM ({sql})")[0][0])

    def counts(self) -> dict[InboxType, int]:
        facts = self._census.once("waiting", lambda: dict(self.rows(_FACT_COUNTS)))
        return {
            "disputes": self._count(_ITEMS["disputes"]),
            "stale": facts.get("stale", 0),
            "relations": self._count(_ITEMS["relations"]),
            "rules": self._count(_ITEMS["rules"]),
            "unreviewed": facts.get("unreviewed", 0) + self._count(_NOTES),
        }

    def items(
        self, kind: InboxType, before: int, only: Iterable[int | None] | None, limit: int
    ) -> list[tuple[int, int]]:
        """Places and numbers, the latest first. `before` is 0 for the first page."""
        named = "" if only is None else "AND number IN (SELECT value FROM json_each(:only))"
        sql = f"""WITH items (place, number) AS ({_ITEMS[kind]})
                  SELECT * FROM items WHERE (NOT :before OR place < :before) {named} ORDER BY place DESC LIMIT :limit"""
        return self.rows(sql, before=before, only=as_array(only or ()), limit=limit)

    def rivals(self, fact: int) -> list[int]:
        return [number for (number,) in self.rows(_RIVALS, fact=fact)]
