"""Keep and read the spans: where each fact is visible.

The rule: a fact is visible throughout its own interval, less its end, less the interval asserted by each
later-recorded `supersede` of its slot that still stands. Storing the result makes a recall one index seek, however
long the slot's history.
"""

import heapq
from collections import defaultdict
from contextlib import closing
from typing import NamedTuple

from cairn.contract.times import FOREVER
from cairn.memory.facts.intervals import Interval, merged, within, without
from cairn.memory.facts.tables import HIDING_FACTS, OTHER_FACTS, standing
from cairn.memory.voids import void_sql
from cairn.store.database import Database, row, rows

_CURRENT = f"spans INDEXED BY spans_by_slot WHERE slot = :slot AND known_to = {FOREVER}"
_AS_KNOWN = "known_to > :known AND known_from <= :known"
AT_MOMENT = f"{_AS_KNOWN} AND spans.valid_to > :valid AND spans.valid_from <= :valid"


class Span(NamedTuple):
    fact: int
    start: int
    stop: int


def visible_sql(fact: str) -> str:
    """SQL for "the fact of this number is visible at :valid, as known at :known"."""
    return f"EXISTS (SELECT 1 FROM spans WHERE spans.fact = {fact} AND {AT_MOMENT})"


def overlapping(db: Database, slot: int, start: int, stop: int) -> list[Span]:
    sql = f"SELECT fact, valid_from, valid_to FROM {_CURRENT} AND valid_to > :start AND valid_from < :stop"
    return [Span(*found) for found in rows(db, sql, {"slot": slot, "start": start, "stop": stop})]


def of_fact(db: Database, fact: int, known: int) -> list[Interval]:
    sql = f"SELECT valid_from, valid_to FROM spans WHERE fact = :fact AND {_AS_KNOWN} ORDER BY valid_from"
    return rows(db, sql, {"fact": fact, "known": known})


def span_at(db: Database, fact: int, valid: int, known: int) -> Span | None:
    sql = f"SELECT fact, valid_from, valid_to FROM spans WHERE fact = :fact AND {AT_MOMENT}"
    found = row(db, sql, {"fact": fact, "valid": valid, "known": known})
    return Span(*found) if found else None


def is_visible(db: Database, fact: int, valid: int, known: int) -> bool:
    return span_at(db, fact, valid, known) is not None


def holding(db: Database, slot: int, value_digest: bytes, interval: Interval, known: int) -> list[Span]:
    """The spans that show this value somewhere in the interval, oldest fact first."""
    fields = "SELECT id, s.valid_from, s.valid_to FROM"
    shown = f"""CROSS JOIN spans s ON s.fact = id WHERE facts.slot = :slot AND value_digest = :digest AND {_AS_KNOWN}
                AND s.valid_to > :start AND s.valid_from < :stop"""
    sql = f"{fields} {HIDING_FACTS} {shown} AND hides UNION ALL {fields} {OTHER_FACTS} {shown} AND NOT hides"
    bindings = {"slot": slot, "digest": value_digest, "known": known, "start": interval[0], "stop": interval[1]}
    return sorted(Span(*found) for found in rows(db, sql, bindings))


def twin(db: Database, slot: int, value_digest: bytes, valid: int, known: int) -> int | None:
    """The newest fact that shows this value at one moment."""
    shown = f"CROSS JOIN spans s ON s.fact = id WHERE facts.slot = :slot AND {_AS_KNOWN}"
    newest = "AND s.valid_from <= :valid AND s.valid_to > :valid ORDER BY id DESC LIMIT 1"
    # At most one hiding fact is visible at a time, so the walk through a long history can stop at it.
    # One that was undone, and stays because another session restated it, hides nothing.
    hiding = f"hides AND (value_digest = :digest OR NOT {void_sql('facts.position')})"
    sql = f"""SELECT max(id) FROM (
                  SELECT * FROM (SELECT id, value_digest FROM {HIDING_FACTS} {shown} AND {hiding} {newest}) UNION ALL
                  SELECT * FROM (SELECT id, value_digest FROM {OTHER_FACTS} {shown} AND NOT hides
                                 AND value_digest = :digest {newest})
              ) WHERE value_digest = :digest"""
    number: int | None = row(db, sql, {"slot": slot, "digest": value_digest, "known": known, "valid": valid})[0]
    return number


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
    fields = "SELECT id, position, valid_from, valid_to, hides FROM"
    where = "WHERE slot = ? AND id >= ? AND valid_to > ? AND valid_from < ?"
    bindings = (slot, min(only or [0]), *window)
    if only is None:
        others = rows(db, f"{fields} {OTHER_FACTS} {where} AND NOT hides", bindings)
    else:
        others = [
            found for number in only for found in rows(db, f"{fields} facts WHERE id = ? AND NOT hides", (number,))
        ]
    visible, uncovered = {}, [window]
    with closing(db.execute(f"{fields} {HIDING_FACTS} {where} AND hides ORDER BY id DESC", bindings)) as hiding:
        for number, position, start, stop, hides in heapq.merge(hiding, sorted(others, reverse=True), reverse=True):
            if not within(uncovered, start, stop):
                continue
            state = standing(db, number, position, at)
            if state.stands and (only is None or number in only):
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
