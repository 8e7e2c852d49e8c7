"""Take a fact from a name that was merged to the one that it was merged into."""

from collections.abc import Iterable, Iterator
from typing import Any

from cairn.memory.facts import merges, spans
from cairn.memory.facts.asserting import move_fact
from cairn.memory.facts.merges import Field
from cairn.memory.facts.tables import StoredFact, get_fact
from cairn.memory.graph import tables
from cairn.memory.graph.stating import view_now
from cairn.memory.graph.view import View
from cairn.memory.writing import Writing
from cairn.store import log
from cairn.store.database import row


class Moving:
    def __init__(self, writing: Writing, view: View, field: Field, old: str, new: str) -> None:
        self._writing, self._view, self._field, self._old, self._new = writing, view, field, old, new
        self._has = {each for each in (tables.CLASS, tables.DESCRIPTION) if view.facts_of(new, each)}

    def _changes(self, stored: StoredFact) -> dict[str, Any] | None:
        """What differs in its successor; None if it needs none."""
        fact, value = stored.fact, stored.fact["value"]
        if fact["attribute"].startswith(tables.LINK) and value["kind"] == "reference":
            origin, target = (self._new if end == self._old else end for end in (fact["entity"], value["entity"]))
            return None if origin == target else {"entity": origin, "value": {**value, "entity": target}}
        return None if self._field == "entity" and fact["attribute"] in self._has else {self._field: self._new}

    def _takes_many(self, stored: StoredFact) -> bool:
        if (attribute := stored.fact["attribute"]).startswith(tables.LINK):
            return self._view.schema.types[attribute.removeprefix(tables.LINK)]["cardinality"] == "many"
        return bool(log.refs_at(self._writing.db, stored.position)["onConflict"] == "add")

    def move(self, stored: StoredFact, sessions: list[str]) -> tuple[int | None, list[int]]:
        """Returns the fact that holds its value from now on, and those that this disputes."""
        writing, changes = self._writing, self._changes(stored)
        left = [(max(start, writing.now), stop) for start, stop in spans.of_fact(writing.db, stored.id, writing.now)]
        reason = f"{self._old} was merged into {self._new}."
        # One that has yet to begin cannot be ended.
        kind, when = ("ended", {"endsAt": writing.now}) if stored.valid_from <= writing.now else ("retracted", {})
        body = {"project": stored.fact["project"], "reason": reason, "sessions": sessions}
        writing.append(kind, {"fact": stored.id, **when, "incidental": True}, body)
        moved = [
            move_fact(writing, stored, changes, interval, self._takes_many(stored), sessions)
            for interval in left
            if changes and interval[0] < interval[1]
        ]
        return moved[0][0] if moved else None, [other for _, disputed in moved for other in disputed]


def _missed(writing: Writing, stored: StoredFact) -> Iterator[log.Event]:
    """The merges that would have moved it, had it been live."""
    db, fact, value = writing.db, stored.fact, stored.fact["value"]
    names: list[tuple[Field, str]] = [("entity", fact["entity"]), ("attribute", fact["attribute"])]
    if is_link := fact["attribute"].startswith(tables.LINK):
        names[1] = ("entity", value["entity"] if value["kind"] == "reference" else "")
    for field, name in names:
        for new, position in merges.merges_of(db, field, name, writing.now, writing.now):
            if is_link and tables.number_of(db, new) is None:
                break
            yield log.event_at(db, position)


def _catch_up(writing: Writing, number: int, sessions: list[str]) -> int | None:
    stored = get_fact(writing.db, number)
    is_over = all(stop <= writing.now for _, stop in spans.of_fact(writing.db, number, writing.now))
    for merge in () if is_over or stored.fact["attribute"].startswith(tables.DERIVED) else _missed(writing, stored):
        moving = Moving(writing, view_now(writing), merge.refs["field"], merge.body["from"], merge.body["into"])
        # Undoing either the merge or what restored the fact takes this back.
        successor, _ = moving.move(stored, list(dict.fromkeys(merge.body["sessions"] + sessions)))
        if successor is None:
            return None
        stored = get_fact(writing.db, successor)
    return stored.id


def move_restored(writing: Writing, restored: Iterable[int]) -> list[int]:
    """The last event brought these back, perhaps under a name that no recall reaches. Returns what holds them now."""
    if not row(writing.db, "SELECT 1 FROM merges LIMIT 1"):
        return sorted(restored)
    sessions = log.event_at(writing.db, writing.head.position).body["sessions"]
    return sorted(set(filter(None, [_catch_up(writing, number, sessions) for number in sorted(restored)])))
