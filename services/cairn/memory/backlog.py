"""What the indexer has yet to do."""

from cairn.contract.caller import INDEXER
from cairn.contract.times import FOREVER
from cairn.memory.facts.tables import get_fact
from cairn.memory.graph.schema import schema_of
from cairn.memory.graph.tables import ALIAS, CLASS, LINK, node_of
from cairn.memory.lessons.recording import progress
from cairn.memory.voids import refs_touched
from cairn.store import log
from cairn.store.database import Database, as_array, column, row

_MINED_AT_ONCE = 200
_ATTRIBUTE = "(SELECT attribute FROM facts CROSS JOIN slots ON slots.id = slot WHERE facts.id = refs ->> 'fact')"
_NAMING = f"actor != '{INDEXER.actor}' AND {_ATTRIBUTE} IN ('{CLASS}', '{ALIAS}')"
_UNMINED = f"""SELECT position FROM events WHERE position > :mined
               AND (type IN ('remembered', 'revised', 'forgotten', 'undone', 'corrected', 'purged') OR {_NAMING}
                    OR type IN ('ended', 'retracted') AND {_ATTRIBUTE} GLOB '{LINK}*')"""
_BEREFT = f"""SELECT note FROM (SELECT note FROM supports WHERE (origin, type, target) = (?1, ?2, ?3)
                                UNION ALL SELECT note FROM echoes WHERE (origin, type, target) = (?1, ?2, ?3))
              WHERE NOT EXISTS (SELECT 1 FROM edges CROSS JOIN spans USING (fact)
                                WHERE (node, type, is_forward, other) = (?1, ?2, 1, ?3)
                                AND known_to = {FOREVER} AND valid_to = {FOREVER})"""
_UNEMBEDDED = """SELECT item FROM passages p WHERE id > coalesce(:embedded, 0)
                 AND (:embedded IS NOT NULL OR NOT EXISTS (SELECT 1 FROM vectors WHERE digest = p.digest))"""


def next_unmined(db: Database, after: int, most: int = _MINED_AT_ONCE) -> tuple[list[int], int]:
    """The next events that may change a lesson or what is extracted, and the position up to which there is no other."""
    found = column(db, f"{_UNMINED} ORDER BY position LIMIT :most", {"mined": after, "most": most})
    return found, found[-1] if len(found) == most else log.head(db).position


def notes_of(db: Database, positions: list[int]) -> list[int]:
    """The notes that these events changed."""
    changed = ([refs["note"]] if "note" in refs else refs.get("notes", []) for refs in refs_touched(db, positions))
    return list(dict.fromkeys(note for notes in changed for note in notes))


def notes_bereft(db: Database, positions: list[int]) -> list[int]:
    """The notes that state or suggest a relation which these events took away."""
    found: set[int] = set()
    for number in {refs["fact"] for refs in refs_touched(db, positions) if "fact" in refs}:
        fact = get_fact(db, number).fact
        if fact["attribute"].startswith(LINK) and fact["value"]["kind"] == "reference":
            origin, target = node_of(db, fact["entity"]), node_of(db, fact["value"]["entity"])
            kind = fact["attribute"].removeprefix(LINK)
            ends = [(origin, target), (target, origin)][: 1 + schema_of(db).is_symmetric(kind)]
            found.update(note for one, other in ends for note in column(db, _BEREFT, (one, kind, other)))
    return sorted(found)


def names_of(db: Database, positions: list[int]) -> tuple[list[str], list[int]]:
    """The names that these events gave a meaning, or took one from; and the notes that feedback was about."""
    flips = (log.refs_at(db, position) for position in positions)
    flipped = [position for refs in flips for position in refs.get("voided", []) + refs.get("reinstated", [])]
    sql = f"""SELECT position FROM json_each(?) CROSS JOIN events ON position = value
              WHERE events.type = 'corrected' OR {_NAMING}"""
    names, notes = [], []
    for event in log.events_at(db, column(db, sql, (as_array(positions + flipped),))):
        if event.type == "corrected":
            names += event.body["names"]
            notes += [event.refs["anchor"]] if "anchor" in event.refs else []
        else:
            fact = get_fact(db, event.refs["fact"]).fact
            names.append(str(fact["value"].get("text")) if fact["attribute"] == ALIAS else fact["entity"])
    return list(dict.fromkeys(names)), notes


def unmined(db: Database) -> int:
    return int(row(db, f"SELECT count(*) FROM ({_UNMINED})", {"mined": progress(db)})[0])


def pending(db: Database, embedded: int | None) -> int:
    """Writes that are not mined, or have a passage beyond the `embedded` first; if that is unknown, with no vector."""
    sql = f"SELECT count(*) FROM ({_UNMINED} UNION {_UNEMBEDDED})"
    return int(row(db, sql, {"mined": progress(db), "embedded": embedded})[0])
