"""What waits for a person at one moment. A fact waits in one place: as disputed, else as stale, else as unreviewed."""

from typing import Any

from cairn.contract.caller import INDEXER
from cairn.contract.names import LEARN_COMMAND
from cairn.contract.surveys.inbox import InboxType
from cairn.contract.times import FOREVER
from cairn.memory.lessons.judging import judgements
from cairn.memory.notes.tables import VISIBLE
from cairn.memory.paging import Moment
from cairn.memory.surveys.census import Census, Entry
from cairn.memory.voids import void_sql
from cairn.store.database import Database, column, rows

# Cairn's own clients. They store what a person typed, or what they read in files.
_OWN_CLIENTS = ("cli", "desk", "hook")

_IS_KNOWN = "(SELECT at FROM events WHERE position = {0}) <= :known AND NOT {1}"
_IN_PROJECT = "(:project IS NULL OR {}.project IN (:project, ''))"

# Rows `s` of the passages that stood for the proposal `{proposal}`, each with the version `v` of its note.
PASSAGES = f"""proposal_passages s CROSS JOIN note_spans n USING (note) CROSS JOIN versions v ON v.position = n.version
    WHERE s.proposal = {{proposal}} AND n.known_to > :known AND n.known_from <= :known AND n.valid_to = {FOREVER}
    AND n.version = coalesce(s.version, n.version) AND (:is_now OR v.at <= :valid)
    AND {_IS_KNOWN.format("s.position", void_sql("s.position"))}"""
_RELATIONS = f"""SELECT id FROM proposals p WHERE 'open' = coalesce((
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


def _is_an_agents(entry: Entry) -> bool:
    if entry.agent == "cli":
        # An agent with a shell uses the command line too, and says what it ran.
        return entry.kind != "told" and not entry.source.startswith(LEARN_COMMAND)
    return entry.agent not in _OWN_CLIENTS and entry.actor != INDEXER.actor


def _facts(census: Census) -> tuple[dict[int, list[int]], dict[int, int], dict[int, int]]:
    """The rivals by the oldest of each; and the stale and the unreviewed, by their places."""
    disputed, unfresh = census.disputes, census.unfresh
    reviewed = {number for number, confirmed in census.confirmed.items() if confirmed.reviewed}
    slots: dict[object, list[int]] = {}
    stale, unreviewed = {}, {}
    for entry in census.facts:
        if (number := entry.id) in disputed:
            slots.setdefault(entry.slot, []).append(number)
        elif number in unfresh:
            stale[number] = number
        elif number not in reviewed and _is_an_agents(entry):
            unreviewed[entry.position] = number
    return {numbers[0]: numbers for numbers in slots.values()}, stale, unreviewed


class Waiting:
    def __init__(self, db: Database, census: Census, moment: Moment, project: str | None, is_now: bool) -> None:
        self.bindings: dict[str, Any] = {**moment._asdict(), "project": project, "is_now": is_now}
        self.rivals, stale, facts = census.once("waiting", lambda: _facts(census))
        notes = dict[int, int](rows(db, _NOTES, self.bindings))
        rules = [number for number in column(db, _RULES, self.bindings) if not judgements(db, number, moment.known)]
        # For each type, an item's place in the order, and its number: a note's is negative.
        self.items: dict[InboxType, dict[int, int]] = {
            "disputes": {number: number for number in self.rivals},
            "stale": stale,
            "relations": {number: number for number in column(db, _RELATIONS, self.bindings)},
            "rules": {number: number for number in rules},
            "unreviewed": notes | facts if notes else facts,
        }
