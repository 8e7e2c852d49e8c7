"""What extraction proposes, and how people and agents judge it."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.envelope import Keyed, Paged, Scoped
from cairn.contract.fields import Name, Position, Text
from cairn.contract.graph import Entity, Relation

ProposalStatus = Literal["open", "confirmed", "rejected"]
Grounds = Literal["inferred-from-text", "starts-from-document"]
Mistake = Literal["false-positive", "wrong-type", "missed-entity"]


class Proposals(Paged):
    """Relations that wait for a judgement, or have had one."""

    kind: Literal["proposals"]
    status: NotRequired[ProposalStatus]
    noteId: NotRequired[Name]
    offset: NotRequired[Position]


_OtherEnds = TypedDict("_OtherEnds", {"from": NotRequired[Name], "to": NotRequired[Name]})


class ReviewStep(_OtherEnds, Scoped):
    kind: Literal["review"]
    id: Name
    decision: Literal["confirm", "reject", "undo"]
    evidence: NotRequired[Name]
    reason: NotRequired[Text]


class Review(ReviewStep, Keyed):
    """Confirm or reject a proposed relation or rule, or undo its last decision."""


_OfClass = TypedDict("_OfClass", {"class": NotRequired[Name]})


class Feedback(_OfClass, Scoped, Keyed):
    """Extraction got an entity wrong. What is stored is repaired, and it does not happen again."""

    kind: Literal["feedback"]
    error: Mistake
    name: Name
    noteId: NotRequired[Name]
    reason: NotRequired[Text]


# `id` is null while no such entity is defined.
End = TypedDict("End", {"id": str | None, "name": str, "class": str})


class Passage(TypedDict):
    noteId: str
    title: str | None
    source: str | None
    text: str
    outsider: NotRequired[bool]


Proposal = TypedDict(
    "Proposal",
    {
        "id": str,
        "status": ProposalStatus,
        "from": End,
        "type": str,
        "to": End,
        "reason": Grounds,
        "confidence": float | None,
        "passages": list[Passage],
        "relation": str | None,
        "reviewedBy": str | None,
        "reviewedAt": str | None,
    },
)


class ProposalList(TypedDict):
    kind: Literal["proposals"]
    proposals: list[Proposal]
    counts: dict[ProposalStatus, int]
    nextCursor: NotRequired[str]


class Reviewed(TypedDict):
    kind: Literal["reviewed"]
    id: str
    before: ProposalStatus
    after: ProposalStatus
    relation: Relation | None
    inverse: int
    derived: int
    notices: list[str]


class Corrected(TypedDict):
    kind: Literal["corrected"]
    id: str
    error: Mistake
    name: str
    recordedAt: str
    entity: Entity | None
    ended: list[str]
    session: str
    notices: list[str]


class Stated(TypedDict):
    """What became of one of a note's `relations`: a fact, or a proposal."""

    id: str
    status: Literal["linked", "proposed"]
