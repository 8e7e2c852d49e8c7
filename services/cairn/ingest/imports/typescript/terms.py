"""When each old fact held: from when it was recorded until it was superseded or retracted."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from cairn.contract.times import FOREVER
from cairn.memory.adopting import OldFact

Slot = tuple[str, str]


class Term(NamedTuple):
    fact: OldFact
    start: int
    stop: int
    # Where successors began that were retracted. An import made before that stopped it there.
    interruptions: tuple[int, ...] = ()

    @property
    def slot(self) -> Slot:
        return self.fact.draft["entity"], self.fact.draft["attribute"]


def _newest_first(facts: list[OldFact]) -> Iterator[Term]:
    # An interval cannot be empty, so the facts of one millisecond start one after another.
    starts: list[int] = []
    for fact in facts:
        starts.append(max(fact.at, starts[-1] + 1 if starts else 0))
    stop, interruptions = FOREVER, []
    for fact, start in zip(facts[::-1], starts[::-1], strict=True):
        if fact.retraction:
            yield Term(fact, start, max(fact.retraction.at, start + 1))
            interruptions.append(start)
        else:
            yield Term(fact, start, stop, tuple(interruptions))
            if fact.supersedes:
                stop, interruptions = start, []


def terms_of(facts: list[OldFact]) -> list[Term]:
    """In the order of the facts, so that premises come first."""
    slots: dict[Slot, list[OldFact]] = defaultdict(list)
    for fact in facts:
        slots[fact.draft["entity"], fact.draft["attribute"]].append(fact)
    return sorted((term for each in slots.values() for term in _newest_first(each)), key=lambda term: term.fact.number)
