"""What surveys count, filter and sort by: one narrow row for each fact that is not under a `cairn.` attribute."""

from collections.abc import Mapping
from typing import Any

from cairn.contract.times import format_time, parse_time
from cairn.memory.facts.tables import SHARED
from cairn.store.database import Database
from cairn.store.log import Event

# Of a value and of a source, so that long ones do not slow every scan.
_CHARACTERS_KEPT = 2000

SCHEMA = """
-- `source` is who told it, the command, or the premises' ids. `contributor` is who told it, or else its session.
CREATE TABLE gists (
    id INTEGER PRIMARY KEY, position INTEGER NOT NULL, project TEXT NOT NULL, supersedes INTEGER,
    expires_at INTEGER, stale_after INTEGER, first_asserted_at INTEGER NOT NULL, confidence REAL,
    assurance TEXT NOT NULL, contributor TEXT NOT NULL, agent TEXT, actor TEXT NOT NULL,
    entity TEXT NOT NULL, attribute TEXT NOT NULL, source TEXT NOT NULL, plain_value TEXT NOT NULL
) STRICT;
"""


def _plain(value: Mapping[str, Any]) -> str:
    if value["kind"] == "quantity":
        return f"{str(value['amount']).removesuffix('.0')} {value['unit']}"
    if value["kind"] == "flag":
        return "yes" if value["flag"] else "no"
    if value["kind"] == "instant":
        time = format_time(parse_time(value["at"]))
        return f"{time[:10]} {time[11:19].removesuffix(':00')} UTC"
    return str(value.get("text") or value.get("entity", ""))[:_CHARACTERS_KEPT]


def apply_asserted(db: Database, event: Event) -> None:
    refs, body = event.refs, event.body
    provenance, validity = body["provenance"], body["validity"]
    source = provenance.get("by") or provenance.get("command") or ", ".join(provenance.get("from", ()))
    seconds = validity.get("staleAfterSeconds")
    gist = (
        refs["fact"],
        event.position,
        body["project"] or SHARED,
        refs["displaced"][-1] if refs["displaced"] else None,
        parse_time(validity["at"]) if validity["kind"] == "expires" else None,
        None if seconds is None else round(seconds * 1000),
        refs.get("firstAt", event.at),
        body["confidence"],
        provenance["kind"],
        source if provenance["kind"] == "told" else f"session:{provenance['session']}",
        body.get("agent"),
        event.actor,
        body["entity"],
        body["attribute"],
        source[:_CHARACTERS_KEPT],
        _plain(body["value"]),
    )
    db.execute("INSERT INTO gists VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", gist)
