"""Every table that can be recreated from the log, and how each event changes them."""

import re
from collections.abc import Callable, Iterable

from cairn.contract.errors import StoreError
from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX
from cairn.memory import epochs, voids
from cairn.memory.erasure import tables as erasure
from cairn.memory.evidence import tables as evidence
from cairn.memory.facts import merges, similar, tables
from cairn.memory.facts import projection as facts
from cairn.memory.graph import findings
from cairn.memory.graph import tables as graph
from cairn.memory.lessons import tables as lessons
from cairn.memory.notes import projection as notes
from cairn.memory.notes import tables as note_tables
from cairn.memory.pushing import tables as pushes
from cairn.memory.search import passages
from cairn.memory.sources import tables as sources
from cairn.memory.surveys import gists
from cairn.memory.tiers import tables as tiers
from cairn.store import log
from cairn.store.database import Database
from cairn.store.log import Event, Record

EVENT_VERSION = 1

_PARTS = (tables, similar, merges, note_tables, passages, sources, lessons, graph, findings, evidence, tiers, voids)
SCHEMA = "".join(part.SCHEMA for part in (*_PARTS, epochs, pushes, erasure, gists))
TABLES: list[str] = re.findall(r"CREATE TABLE (\w+)", SCHEMA)


def _apply_asserted(db: Database, event: Event) -> set[int]:
    if event.body["attribute"].startswith(RESERVED_ATTRIBUTE_PREFIX):
        graph.apply_asserted(db, event)
    else:
        gists.apply_asserted(db, event)
    return facts.apply_asserted(db, event)


def _apply_undone(db: Database, event: Event) -> set[int]:
    voids.apply_undone(db, event)
    flipped = event.refs["voided"] + event.refs["reinstated"]
    notes.resettle(db, log.events_at(db, flipped), event.at)
    tiers.resettle(db, log.events_at(db, flipped), event.at)
    sources.resettle(db, log.events_at(db, flipped), event.at)
    return facts.resettle(db, log.events_at(db, flipped), event.at)


_APPLIERS: dict[str, Callable[[Database, Event], set[int]]] = {
    "asserted": _apply_asserted,
    "retracted": facts.apply_mark,
    "ended": facts.apply_mark,
    "confirmed": tiers.regrading(facts.apply_mark),
    "remembered": notes.apply_version,
    "revised": tiers.regrading(notes.apply_version),
    "forgotten": notes.apply_forgotten,
    "purge-requested": notes.apply_purge_requested,
    "promoted": tiers.apply_grading,
    "demoted": tiers.apply_grading,
    "ingested": sources.apply_ingested,
    "mined": lessons.apply_mined,
    "checked": evidence.apply_checked,
    "merged": merges.apply_merged,
    "extended": graph.apply_extended,
    **findings.APPLIERS,
    **pushes.APPLIERS,
    "restored": epochs.apply_restored,
    "purged": erasure.apply_purged,
    "withheld": erasure.apply_withheld,
    "undone": _apply_undone,
}


def apply(db: Database, event: Event) -> set[int]:
    """Returns the facts that the event made visible again."""
    if event.type not in _APPLIERS or event.version > EVENT_VERSION:
        raise StoreError(f"Event {event.position} ({event.type!r}) is from a newer version; upgrade Cairn.")
    voids.file_under_sessions(db, event)
    return _APPLIERS[event.type](db, event)


def replay(db: Database, chain: Iterable[Record]) -> int:
    """Recreate the tables from a chain, checking it on the way. Returns the number of events."""
    for table in TABLES:
        db.execute(f"DROP TABLE IF EXISTS main.{table}")
    db.execute(SCHEMA)
    position, erased = 0, []
    for record in log.checked(chain):
        try:
            apply(db, record.event())
        except (ValueError, LookupError, TypeError, AttributeError, AssertionError) as error:
            if record.is_erased:
                raise log.unaccounted(record.position) from error
            raise
        position = record.position
        if record.is_erased:
            erased.append(position)
    for event in log.events_at(db, erased):
        erasure.check_stand_in(db, event)
    return position
