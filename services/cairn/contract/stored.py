"""A fact, a belief, a note and an event, as responses show them."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.checking import StandsIn
from cairn.contract.evidence import Evidence
from cairn.contract.facts import Freshness, Provenance, Validity, Value
from cairn.contract.graph import (
    Extension,
    Pair,
)
from cairn.contract.lessons import LessonText
from cairn.contract.notes import Standing, Tier, Trust
from cairn.contract.tiers import MarkedWrong

Status = Literal["live", "scheduled", "superseded", "ended", "retracted", "undone", "purged"]


class Moved(TypedDict):
    factId: str
    assertedAt: str  # when it was first asserted, under any name


class Fact(TypedDict):
    id: str
    entity: str
    attribute: str
    value: Value
    provenance: Provenance
    validity: Validity
    assertedAt: str
    supersedes: str | None
    confidence: float | None
    validFrom: str
    validTo: str | None
    evidence: list[Evidence]
    project: str | None
    actor: str
    movedFrom: NotRequired[Moved]
    firstAssertedAt: NotRequired[str]  # in the store that it was pushed from


Interval = TypedDict("Interval", {"from": str, "to": str | None})

Assurance = TypedDict(
    "Assurance",
    {
        "kind": Literal["told", "observed", "inferred"],
        "from": NotRequired[list[str]],
        "confidence": float | None,
        "confirmations": int,
        "trust": Trust,
    },
)


class Reason(TypedDict):
    kind: Literal["aged", "expired", "premise-changed", "evidence-changed", "evidence-missing"]
    message: str


class Belief(TypedDict):
    current: Fact
    effective: Interval
    freshness: Freshness
    assurance: Assurance
    reasons: list[Reason]
    disputedBy: list[str]
    standsIn: NotRequired[StandsIn]
    markedWrong: NotRequired[MarkedWrong]


class Note(Standing):
    """One version of a note."""

    id: str
    version: int
    passages: int
    bytes: int
    title: str | None
    tags: list[str]
    source: str | None
    at: str
    author: str | None
    thread: str | None
    type: str | None
    tier: Tier
    confidence: float | None
    validity: Validity
    metadata: dict[str, str]
    evidence: list[Evidence]
    project: str | None
    actor: str
    recordedAt: str


class Change(TypedDict):
    """The public view of one event."""

    position: int
    kind: str
    recordedAt: str
    actor: str
    session: str | None
    project: str | None
    agent: NotRequired[str]
    factId: NotRequired[str]
    fact: NotRequired[Fact]
    noteId: NotRequired[str]
    note: NotRequired[Note]
    reason: NotRequired[str]
    at: NotRequired[str]
    provenance: NotRequired[Provenance]
    evidence: NotRequired[list[Evidence]]
    reviewed: NotRequired[bool]
    undoneSession: NotRequired[str]
    tier: NotRequired[Tier]
    source: NotRequired[str]
    place: NotRequired[str]
    lessons: NotRequired[list[LessonText]]
    extension: NotRequired[Extension]
    merge: NotRequired[Pair]
    proposalId: NotRequired[str]
    decision: NotRequired[str]
    error: NotRequired[str]
    name: NotRequired[str]
    # Some or all of its text was erased, and reads "[purged]".
    purged: NotRequired[bool]
    ids: NotRequired[list[str]]  # the first of those that a purge took
