"""Keep and read the spans: where each fact is visible.

The rule: a fact is visible throughout its own interval, less its end, less the interval asserted by each
later-recorded `supersede` of its slot that still stands. Storing the result makes a recall one index seek, however
long the slot's history.
"""

from collections import defaultdict
from contextlib import closing
from typing import NamedTuple

from cairn.contract.times import FOREVER
from cairn.memory.facts.intervals import Interval, merged, within, without
from cairn.memory.facts.tables import standing
from cairn.store.database import Database, row, rows

_CURRENT = f"spans INDEXED BY spans_by_slot WHERE slot = :slot AND known_to = {FOREVER}"
_AS_KNOWN = "known_to > :known AND known_from <= :known"
_AT_MOMENT = f"{_AS_KNOWN} AND valid_to > :valid AND valid_from <= :valid"


class Span(NamedTuple):
    fact: int
    start: int
    stop: int


def overlapping(db: Database, slot: int, start: int, stop: int, limit: int = -1) -> list[Span]:
    sql = f"SELECT fact, valid_from, valid_to FROM {_CURRENT} AND valid_to > :start AND valid_from < :stop LIMIT :limit"
    return [Span(*found) for found in rows(db, sql, {"slot": slot, "start": start, "stop": stop, "limit": limit})]


def next_beginning(db: Database, slot: int, after: int, besides: int | None) -> int:
    """Where the first fact that begins later becomes visible."""
    sql = f"""SELECT min(valid_from) FROM {_CURRENT}
              AND valid_to > :after AND valid_from > :after AND fact IS NOT :besides
              AND (SELECT f.valid_from FROM facts f WHERE f.id = fact) > :after"""
    beginning: int | None = row(db, sql, {"slot": slot, "after": after, "besides": besides})[0]
    return FOREVER if beginning is None else beginning


def of_fact(db: Database, fact: int, known: int) -> list[Interval]:
    sql = f"SELECT valid_from, valid_to FROM spans WHERE fact = :fact AND {_AS_KNOWN} ORDER BY valid_from"
    return rows(db, sql, {"fact": fact, "known": known})


def is_visible(db: Database, fact: int, valid: int, known: int) -> bool:
    sql = f"SELECT 1 FROM spans WHERE fact = :fact AND {_AT_MOMENT}"
    return row(db, sql, {"fact": fact, "valid": valid, "known": known}) is not None


def holding(db: Database, slot: int, value_digest: bytes, interval: Interval, known: int) -> int | None:
    """The newest fact that shows this value throughout the interval."""
    sql = f"""SELECT id FROM facts INDEXED BY facts_by_value CROSS JOIN spans s ON s.fact = id
              WHERE facts.slot = :slot AND value_digest = :digest AND {_AS_KNOWN}
              AND s.valid_from <= :start AND s.valid_to >= :stop ORDER BY id DESC LIMIT 1"""
    bindings = {"slot": slot, "digest": value_digest, "known": known, "start": interval[0], "stop": interval[1]}
    found = row(db, sql, bindings)
    return found[0] if found else None


def show(db: Database, slot: int, span: Span, at: int) -> None:
    db.execute("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?)", (span.fact, FOREVER, span.stop, slot, span.start, at))


def _withdraw(db: Database, span: Span, at: int) -> None:
    where = f"WHERE fact = :fact AND known_to = {FOREVER} AND valid_to = :stop"
    bindings = {"fact": span.fact, "stop": span.stop, "at": at}
    db.execute(f"UPDATE spans SET known_to = :at {where} AND known_from < :at", bindings)
    if not db.changes():
        # Opened in this same commit, so no reader can ever have seen it.
        db.execute(f"DELETE FROM spans {where}", bindings)


def hide(db: Database, slot: int, start: int, stop: int, at: int) -> None:
    for span in overlapping(db, slot, start, stop):
        _withdraw(db, span, at)
        for rest in without([(span.start, span.stop)], start, stop):
            show(db, slot, Span(span.fact, *rest), at)


def _by_the_rule(
    db: Database, slot: int, window: Interval, at: int, only: set[int] | None
) -> dict[int, list[Interval]]:
    """Newest first, so that the walk ends as soon as the window is covered."""
    sql = """SELECT id, position, valid_from, valid_to, hides FROM facts INDEXED BY facts_by_slot
             WHERE slot = ? AND id >= ? AND valid_to > ? AND valid_from < ? ORDER BY id DESC"""
    visible, uncovered = {}, [window]
    with closing(db.execute(sql, (slot, min(only or [0]), *window))) as facts:
        for number, position, start, stop, hides in facts:
            wanted = only is None or number in only
            if not (wanted or hides) or not within(uncovered, start, stop):
                continue
            state = standing(db, number, position, at)
            if wanted and state.stands:
                visible[number] = within(uncovered, start, min(stop, state.ends_at))
            if hides and state.may_hide and not (uncovered := without(uncovered, start, stop)):
                break
    return visible


def settle(db: Database, slot: int, window: Interval, at: int, only: set[int] | None) -> set[int]:
    """Apply the rule afresh within a window, to the whole slot or `only` to some facts. Returns those shown again."""
    visible = _by_the_rule(db, slot, window, at, only)
    before: dict[int, list[Interval]] = defaultdict(list)
    if only is None:
        # One millisecond wider, to join spans that only touch the window.
        for span in overlapping(db, slot, window[0] - 1, window[1] + 1):
            before[span.fact].append((span.start, span.stop))
    else:
        before.update({fact: of_fact(db, fact, at) for fact in only})
    restored = set()
    for fact in before.keys() | visible.keys():
        old = before[fact]
        new = merged(without(old, *window) + visible.get(fact, []))
        for interval in set(old) - set(new):
            _withdraw(db, Span(fact, *interval), at)
        for interval in set(new) - set(old):
            show(db, slot, Span(fact, *interval), at)
        if merged(old + new) != merged(old):
            restored.add(fact)
    return restored
