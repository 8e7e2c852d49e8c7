"""`lineage`: one fact, with its history and its ties."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.checking import Citation
from cairn.contract.envelope import Timed
from cairn.contract.evidence import Evidence
from cairn.contract.facts import Freshness
from cairn.contract.fields import Name
from cairn.contract.stored import Belief, Change, Fact, Note, Status


class Lineage(Timed):
    """Trace one fact. `limit` bounds each list of the answer."""

    kind: Literal["lineage"]
    id: Name


class Relative(TypedDict):
    """A fact or note as it stood at the two times. Only what was visible then has a freshness."""

    id: str
    status: Literal[Status, "forgotten", "unrecorded"]
    fact: NotRequired[Fact]
    note: NotRequired[Note]
    freshness: NotRequired[Freshness]


class Relatives(TypedDict):
    """The first few, and how many there are."""

    items: list[Relative]
    total: int


class Rectangle(TypedDict):
    """Where a fact is visible on the two time axes. Null is an open end."""

    factId: str
    validFrom: str
    validTo: str | None
    knownFrom: str
    knownTo: str | None


class TracedChange(Change):
    """An amendment, as `history` lists it."""

    undone: NotRequired[bool]


class Traced(TypedDict):
    """`slot` and `rectangles` reach past `knownAt`, so that they show where else in time there is to look."""

    kind: Literal["traced"]
    fact: Fact
    status: Literal[Status, "unrecorded"]
    belief: NotRequired[Belief]
    supersededBy: str | None
    session: str | None
    evidence: list[Evidence]
    amendments: list[TracedChange]
    slot: Relatives
    rectangles: list[Rectangle]
    premises: Relatives
    dependents: Relatives
    disputes: Relatives
    validAt: str
    knownAt: str
    toCheck: list[Citation]
