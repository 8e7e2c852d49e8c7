"""The old facts with their retractions, in an order and with ids and times that a ledger can hold."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from cairn.contract.names import fact_id, fact_number
from cairn.contract.secrets import redact, safe_to_quote
from cairn.contract.times import format_time, parse_time
from cairn.ingest.imports.cleaning import Cleaner
from cairn.ingest.imports.report import Report
from cairn.ingest.imports.typescript.drafts import draft_of, or_unknown
from cairn.ingest.imports.typescript.tables import Row, Tables
from cairn.ingest.imports.typescript.terms import Slot
from cairn.memory.adopting import OldFact, OldRetraction


def _numbered(rows: list[Row], report: Report) -> list[tuple[int, Row]]:
    """In the order of their ids, which is the order in which they were written."""
    spare = count(max((fact_number(row.key) or 0 for row in rows), default=0) + 1)
    numbered: dict[int, Row] = {}
    for row in rows:
        if not (number := fact_number(row.key)) or number in numbered:
            number = next(spare)
            report.notice(fact_id(number), f"This stands for {safe_to_quote(row.key)}, which is no id of its own.")
        numbered[number] = row
    return sorted(numbered.items())


def _past(given: Any, now: int) -> int | None:
    """A time in the future would hold back the clock of every later write."""
    with suppress(ValueError):
        if isinstance(given, str) and 0 < (at := parse_time(given)) <= now:
            return at
    return None


def _time(body: Mapping[str, Any], field: str, bounds: tuple[int, int, int], clean: Cleaner) -> int:
    earliest, fallback, now = bounds
    stated = _past(body.get(field), now)
    at = max(stated or fallback, earliest)
    if at != stated:
        cause = "earlier than what it follows" if stated else "no time in the past"
        clean.notice(f"Its {field}, {safe_to_quote(str(body.get(field)))}, is {cause}; it is now {format_time(at)}.")
    return at


def _retraction(body: Mapping[str, Any], asserted_at: int, now: int, clean: Cleaner) -> OldRetraction:
    return OldRetraction(
        _time(body, "retractedAt", (asserted_at, asserted_at, now), clean),
        clean.text(or_unknown(body.get("reason"), "reason for its retraction", clean)),
        clean.name(or_unknown(body.get("session"), "session for its retraction", clean)),
    )


def _superseded(given: Any, ids: Mapping[str, str], earlier: set[int], clean: Cleaner) -> int | None:
    if given is None:
        return None
    if (number := fact_number(ids.get(str(given), ""))) in earlier:
        return number
    clean.notice(f"It supersedes {safe_to_quote(str(given))}, which is no earlier fact of its entity and attribute.")
    return None


def facts_of(tables: Tables, now: int, report: Report) -> list[OldFact]:
    retractions = {row.key: row.body for row in tables.retractions}
    facts: list[OldFact] = []
    ids: dict[str, str] = {}
    slots: dict[Slot, set[int]] = {}
    latest: dict[Slot, int] = {}
    at = min(filter(None, (_past(row.body.get("assertedAt"), now) for row in tables.facts)), default=now)
    for number, (key, body) in _numbered(tables.facts, report):
        clean = Cleaner(report, fact_id(number))
        draft = draft_of(body, ids, clean)
        slot = draft["entity"], draft["attribute"]
        at = latest[slot] = _time(body, "assertedAt", (latest.get(slot, 0), at, now), clean)
        supersedes = _superseded(body.get("supersedes"), ids, slots.setdefault(slot, set()), clean)
        retraction = _retraction(retractions.pop(key), at, now, clean) if key in retractions else None
        facts.append(OldFact(number, at, draft, supersedes, retraction))
        ids.setdefault(key, fact_id(number))
        slots[slot].add(number)
    for key in retractions:
        report.notice(redact(key), "It is retracted, but there is no such fact.")
    return facts
