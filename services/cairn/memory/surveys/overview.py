"""Answer `overview`."""

from collections import Counter
from collections.abc import Callable
from itertools import accumulate

from cairn.contract.names import fact_number, note_number
from cairn.contract.scope import project_of
from cairn.contract.surveys.overview import Overview, OverviewPoint, OverviewReport, OverviewUse
from cairn.contract.times import DAY_MS, EARLIEST, format_time, parse_time
from cairn.memory.paging import Moment, Page
from cairn.memory.surveys.census import DISPUTED, FACTS, FRESHNESS, Census
from cairn.store.activity import Tally, uses_beside
from cairn.store.database import Database, row, rows

_STEPS_MAX = 100
_MINUTE_MS = 60_000
_STEPS_MS = (
    *(seconds * 1000 for seconds in (1, 5, 15, 30)),
    *(minutes * _MINUTE_MS for minutes in (1, 5, 15, 30, 60, 120, 360, 720)),
    *(days * DAY_MS for days in (1, 2, 7, 30, 365, 36_500)),
)
# One note with a wrong date must not flatten the plots.
_BACKDATED_MAX_MS = 3650 * DAY_MS
_SEEN = "known_to > :known AND known_from <= :known AND (:project IS NULL OR project IN (:project, ''))"
_FACT_SPANS = f"SELECT valid_from AS begins, valid_to AS ends FROM spans CROSS JOIN gists ON id = fact WHERE {_SEEN}"
_NOTE_SPANS = f"""SELECT at AS begins, valid_to AS ends FROM note_spans CROSS JOIN versions ON position = version
             WHERE {_SEEN}"""


def _axis(begin: int, end: int) -> range:
    """The times of all points but the last. They are round, so that they stay where they are as time goes by."""
    begin = min(begin, end - _MINUTE_MS)
    step = next(step for step in _STEPS_MS if end - begin <= step * _STEPS_MAX)
    return range(max(begin - begin % step, EARLIEST), end, step)


def _beginning(db: Database, started: int | None, moment: Moment) -> int:
    """Just before the store's first write or its oldest note, since what is ingested keeps its own date."""
    oldest = row(db, "SELECT min(at) FROM versions WHERE at > ?", (moment.valid - _BACKDATED_MAX_MS,))[0]
    return int(min(started or moment.valid, oldest or moment.valid)) - 1


def _held(db: Database, spans: str, axis: range, moment: Moment, project: str | None) -> list[int]:
    """How many of the spans cover each point."""
    point = "max(0, ({} - :start + :step - 1) / :step)".format
    sql = f"""SELECT {point("begins")}, iif(ends <= :valid, {point("ends")}, NULL), count(*) FROM ({spans})
              WHERE begins <= :valid AND begins < ends GROUP BY 1, 2"""
    changes = [0] * (len(axis) + 1)
    bindings = {**moment._asdict(), "start": axis.start, "step": axis.step, "project": project}
    for first, gone, count in rows(db, sql, bindings):
        changes[first] += count
        if gone is not None:
            changes[gone] -= count
    return list(accumulate(changes))


def _belonging(db: Database, project: str) -> Callable[[str], bool]:
    def belongs(item: str) -> bool:
        if number := fact_number(item):
            sql = "SELECT 1 FROM facts f CROSS JOIN slots s ON s.id = slot WHERE f.id = ? AND project IN (?, '')"
            return row(db, sql, (number, project)) is not None
        sql = "SELECT 1 FROM versions INDEXED BY versions_by_note WHERE note = ? AND project IN (?, '') LIMIT 1"
        return row(db, sql, (note_number(item), project)) is not None

    return belongs


def _totals(census: Census) -> tuple[Counter[str], int, int]:
    """The facts by freshness, how many are disputed, and how many contributors they have."""
    freshness = Counter[str](dict(census.rows(f"SELECT {FRESHNESS}, count(*) FROM {FACTS} GROUP BY 1")))
    [(disputed, contributors)] = census.rows(
        f"SELECT count(*) FILTER (WHERE {DISPUTED}), count(DISTINCT contributor) FROM {FACTS}"
    )
    return freshness, disputed, contributors


def overview(db: Database, request: Overview, now: int) -> OverviewReport:
    moment, project = Page(request, db, now).moment, project_of(request)
    started = row(db, "SELECT (SELECT at FROM events ORDER BY position LIMIT 1)")[0]
    begin = moment.valid - request["days"] * DAY_MS if "days" in request else _beginning(db, started, moment)
    axis, census = _axis(begin, moment.valid), Census(db, moment, project)
    facts = census.once(("held", axis.step, axis), lambda: _held(db, _FACT_SPANS, axis, moment, project))
    notes = _held(db, _NOTE_SPANS, axis, moment, project)
    # Not `moment.known`, which stops at the last write: reads go on after it.
    until = min(moment.valid, parse_time(request["knownAt"])) if "knownAt" in request else moment.valid
    with uses_beside(db) as uses:
        tally = uses.tally(axis.start, axis.step, until, _belonging(db, project) if project else None)
        since = uses.unbroken_since()
    use: OverviewUse | None = None
    if tally is not None:
        use = {"sessions": tally.sessions, "since": None if since is None else format_time(since)}
    shown, used, _ = tally or Tally({}, {}, 0)
    points: list[OverviewPoint] = [
        {"at": format_time(at), "facts": facts[n], "notes": notes[n], "shown": shown.get(n, 0), "used": used.get(n, 0)}
        for n, at in enumerate([*axis, moment.valid])
    ]
    freshness, disputed, contributors = census.once("totals", lambda: _totals(census))
    return {
        "kind": "overview",
        "startedAt": None if started is None else format_time(started),
        "stepSeconds": axis.step // 1000,
        "points": points,
        "freshness": {"fresh": freshness["fresh"], "stale": freshness["stale"], "expired": freshness["expired"]},
        "disputed": disputed,
        "contributors": contributors,
        "use": use,
        "validAt": format_time(moment.valid),
        "knownAt": format_time(moment.known),
    }
