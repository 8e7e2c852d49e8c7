"""Answer `stats`."""

from collections import Counter
from typing import Any

from cairn.contract.counts import Detail
from cairn.contract.requests import Stats
from cairn.contract.responses import StatsReport
from cairn.contract.scope import project_of
from cairn.memory.epochs import public_end
from cairn.memory.facts.selection import count_by_attribute, count_live
from cairn.memory.facts.spans import AT_MOMENT, visible_sql
from cairn.memory.graph.findings import STATUS
from cairn.memory.graph.tables import CLASS, LINK
from cairn.memory.lessons.tables import STANDS
from cairn.memory.notes.reading import count_current
from cairn.memory.notes.tables import CURRENT, VISIBLE
from cairn.memory.tiers.tables import TIER, TIERS
from cairn.store import log
from cairn.store.database import Database, as_array, column, row, rows

_IN_PROJECT = "(:project IS NULL OR project IN (:project, ''))"
_NOTES = f"versions v WHERE {_IN_PROJECT} AND {CURRENT}"
# For a row `e` of `entities`.
_CLASS_FACT = f"""slots CROSS JOIN spans INDEXED BY spans_by_slot ON slot = slots.id
                  WHERE entity = e.name AND attribute = '{CLASS}' AND {AT_MOMENT}"""
_GONE_ENTITIES = f"SELECT id FROM entities e WHERE NOT EXISTS (SELECT 1 FROM {_CLASS_FACT})"
# Only a note that was forgotten, was undone or has yet to begin can be out of sight.
_GONE_NOTES = f"""SELECT -note FROM (
        SELECT note FROM forgettings UNION SELECT note FROM voids CROSS JOIN versions USING (position)
        UNION SELECT note FROM versions INDEXED BY versions_by_time WHERE at > :valid) doubtful
    WHERE NOT EXISTS (SELECT 1 FROM versions v WHERE v.note = doubtful.note AND {VISIBLE})"""


def _relations(db: Database, at: dict[str, Any], gone: list[int]) -> Counter[str]:
    """By type, without the derived ones. A fact outlives its ends, so the relations of those that are gone come off."""
    held = Counter({name.removeprefix(LINK): n for name, n in count_by_attribute(db, LINK, at["valid"]).items()})
    sql = f"""SELECT edges.type, count(DISTINCT fact) FROM json_each(:gone) CROSS JOIN edges ON node = value
              WHERE {visible_sql("edges.fact")} GROUP BY 1"""
    return held - Counter(dict(rows(db, sql, {**at, "gone": as_array(gone)})))


def _detail(db: Database, at: dict[str, Any], relations: Counter[str]) -> Detail:
    def by(name: str, source: str) -> dict[str, int]:
        return {key: n for key, n in rows(db, f"SELECT {name}, count(*) FROM {source} GROUP BY 1", at) if key}

    entity_class = f"""(SELECT (SELECT document ->> '$.value.text' FROM facts WHERE id = fact) FROM {_CLASS_FACT}
                        ORDER BY fact DESC LIMIT 1)"""
    links = f"""SELECT count(*) FROM (
        SELECT DISTINCT link.version, own.version FROM note_links link CROSS JOIN note_links own USING (target)
        WHERE link.is_own = 0 AND own.is_own = 1 AND link.version != own.version
        AND EXISTS (SELECT 1 FROM {_NOTES} AND position = link.version)
        AND EXISTS (SELECT 1 FROM {_NOTES} AND position = own.version))"""
    return {
        "passages": row(db, f"SELECT coalesce(sum(document ->> 'passages'), 0) FROM {_NOTES}", at)[0],
        "tiers": {TIERS[tier]: n for tier, n in rows(db, f"SELECT {TIER}, count(*) FROM {_NOTES} GROUP BY 1", at)},
        "lessons": by("type", f"lessons l WHERE {_IN_PROJECT} AND {STANDS}"),
        "links": row(db, links, at)[0],
        "entities": by(entity_class, "entities e"),
        "relations": dict(relations),
        "proposals": by(STATUS, "proposals p"),
    }


def stats(db: Database, request: Stats, now: int) -> StatsReport:
    head, project = log.head(db), project_of(request)
    at: dict[str, Any] = {"valid": max(now, head.at), "known": head.at, "project": project}
    gone = column(db, _GONE_ENTITIES, at)
    relations = _relations(db, at, gone + column(db, _GONE_NOTES, at))
    report: StatsReport = {
        "kind": "stats",
        "project": project,
        "facts": count_live(db, project, at["valid"]),
        "notes": count_current(db, project),
        "entities": row(db, "SELECT count(*) FROM entities")[0] - len(gone),
        "relations": relations.total(),
        # The door asks the indexer.
        "indexing": {"pending": 0, "model": None},
        "position": public_end(db),
        "bytes": db.pragma("page_count") * db.pragma("page_size"),
    }
    if request.get("detail"):
        report["detail"] = _detail(db, at, relations)
    return report
