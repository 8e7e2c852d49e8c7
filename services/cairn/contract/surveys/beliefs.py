"""`beliefs`: the visible facts, filtered, sorted and paged."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract.checking import Citation
from cairn.contract.envelope import Timed
from cairn.contract.facts import Freshness
from cairn.contract.fields import Name, Position, Words
from cairn.contract.limits import BELIEFS_MAX
from cairn.contract.notes import Trust
from cairn.contract.stored import Belief

BeliefSort = Literal["age", "entity", "attribute", "freshness", "assurance", "confidence", "project", "source"]


class BeliefFilter(TypedDict, total=False):
    """A fact must pass all that are given."""

    # Each of its words is somewhere in the entity, attribute, value or source, in any case.
    text: Words
    entity: Name
    contributor: Name
    freshness: Freshness
    assurance: Literal["told", "observed", "inferred"]
    trust: Trust
    disputed: bool
    ids: Annotated[list[Name], Field(max_length=BELIEFS_MAX)]


class Beliefs(Timed):
    """List beliefs as a table does: the newest first, unless sorted otherwise."""

    kind: Literal["beliefs"]
    filter: NotRequired[BeliefFilter]
    sort: NotRequired[BeliefSort]
    descending: NotRequired[bool]
    offset: NotRequired[Position]
    counts: NotRequired[bool]


class BeliefCounts(TypedDict):
    """Each breakdown leaves its own filter out, and so tells what choosing another value would list."""

    total: int
    matching: int
    freshness: dict[str, int]
    assurance: dict[str, int]
    trust: dict[str, int]
    disputed: int


class BeliefList(TypedDict):
    """One page of beliefs."""

    kind: Literal["beliefs"]
    beliefs: list[Belief]
    validAt: str
    knownAt: str
    toCheck: list[Citation]
    counts: NotRequired[BeliefCounts]
    nextCursor: NotRequired[str]
