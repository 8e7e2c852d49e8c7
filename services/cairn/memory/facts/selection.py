"""Find the spans that a query selects at one moment, oldest fact first."""

import math
import sys
from typing import Any, NamedTuple

from cairn.contract.names import RESERVED_ATTRIBUTE_PREFIX
from cairn.contract.times import FOREVER
from cairn.memory.facts.spans import Span
from cairn.memory.paging import Moment
from cairn.store.database import Database, row, rows

_BY_SLOT = "slots CROSS JOIN spans INDEXED BY spans_by_slot ON slot = id"
_BY_TIME = "spans INDEXED BY spans_by_time CROSS JOIN slots ON id = slot"
_VISIBLE = "valid_from <= :valid AND known_from <= :known"
# Each part is one range of an index. Together they are `known_to > :known AND valid_to > :valid`.
_OPEN = f"known_to = {FOREVER} AND valid_to > :valid"
_ENDLESS = f"known_to = {FOREVER} AND valid_to = {FOREVER}"
_ENDING = f"known_to = {FOREVER} AND valid_to > :valid AND valid_to < {FOREVER}"
_WITHDRAWN = f"known_to > :known AND known_to < {FOREVER} AND valid_to > :valid"


class Selection(NamedTuple):
    """A condition on `slots`."""

    where: str
    bindings: dict[str, Any]
    narrow: bool  # one entity, so few slots


def _successor(prefix: str) -> str | None:
    """The first string past all that begin with the prefix."""
    stem = prefix.rstrip(chr(sys.maxunicode))
    if not stem:
        return None
    following = ord(stem[-1]) + 1
    return stem[:-1] + chr(0xE000 if following == 0xD800 else following)


def select(query: Any, project: str | None) -> Selection:
    terms, bindings = [], {"project": project, "reserved": f"{RESERVED_ATTRIBUTE_PREFIX}*"}
    for field in ("entity", "attribute"):
        if field not in query:
            continue
        bindings[field] = query[field]
        if query["kind"] != "prefix":
            terms.append(f"{field} = :{field}")
        else:
            bindings[f"{field}_past"] = past = _successor(query[field])
            terms.append(f"{field} >= :{field}" + (f" AND {field} < :{field}_past" if past else ""))
    if project is not None:
        # With a name to go by, the plus keeps SQLite off the index of projects.
        terms.append(f"{'+' if terms else ''}project IN (:project, '')")
    if "entity" not in query and "attribute" not in query:
        terms.append("attribute NOT GLOB :reserved")
    return Selection(" AND ".join(terms), bindings, "entity" in query and query["kind"] != "prefix")


def _few_slots(db: Database, selection: Selection, limit: int) -> bool:
    """Sorting the spans of m slots costs m; walking all n in order costs limit * n / m. Choose the cheaper."""
    if selection.narrow:
        return True
    most = math.isqrt(limit * row(db, "SELECT coalesce(max(id), 0) FROM slots")[0])
    sql = f"SELECT count(*) FROM (SELECT 1 FROM slots WHERE {selection.where} LIMIT :most + 1)"
    return bool(row(db, sql, {**selection.bindings, "most": most})[0] <= most)


def visible(db: Database, selection: Selection, moment: Moment, latest: int, after: int, limit: int) -> list[Span]:
    source, parts = (_BY_SLOT, [_OPEN]) if _few_slots(db, selection, limit) else (_BY_TIME, [_ENDLESS, _ENDING])
    if moment.known < latest:
        parts.append(_WITHDRAWN)
    bindings = {**selection.bindings, "valid": moment.valid, "known": moment.known, "after": after, "limit": limit}
    found = []
    for part in parts:
        sql = f"""SELECT fact, valid_from, valid_to FROM {source}
                  WHERE {selection.where} AND {part} AND {_VISIBLE} AND fact > :after ORDER BY fact LIMIT :limit"""
        found += rows(db, sql, bindings)
    return [Span(*span) for span in sorted(found)[:limit]]


def _count(db: Database, source: str, selection: Selection, now: int) -> int:
    sql = f"SELECT count(*) FROM {source} WHERE {selection.where} AND {_OPEN} AND valid_from <= :valid"
    return int(row(db, sql, {**selection.bindings, "valid": now})[0])


def count_by_attribute(db: Database, prefix: str, now: int) -> dict[str, int]:
    selection = select({"kind": "prefix", "attribute": prefix}, None)
    sql = f"""SELECT attribute, count(*) FROM {_BY_SLOT}
              WHERE {selection.where} AND {_OPEN} AND valid_from <= :valid GROUP BY attribute"""
    return dict(rows(db, sql, {**selection.bindings, "valid": now}))


def count_live(db: Database, project: str | None, now: int) -> int:
    if project is not None:
        return _count(db, _BY_SLOT, select({"kind": "all"}, project), now)
    # All less the reserved ones: one index is read, and no slot.
    every = _count(db, "spans INDEXED BY spans_by_time", Selection("1", {}, False), now)
    return every - sum(count_by_attribute(db, RESERVED_ATTRIBUTE_PREFIX, now).values())
