"""Facts by contributor, as the canvas shows them."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.canvas import PodKey
from cairn.contract.envelope import Timed
from cairn.contract.facts import Freshness

LinkKind = Literal["supersedes", "disputes", "rests-on"]


class Pods(Timed):
    """Each contributor's pod, in the order of their first facts."""

    kind: Literal["pods"]
    # Only this pod. The limit and the cursor are then those of its facts.
    contributor: NotRequired[PodKey]


class PodFact(TypedDict):
    """Enough of a fact to recognise it. The value is plain text, and may be cut short."""

    id: str
    entity: str
    attribute: str
    value: str
    freshness: Freshness


class PodLink(TypedDict):
    """How many times a visible fact of this pod supersedes, disputes or rests on a fact of another."""

    to: str
    kind: LinkKind
    count: int


class PodCounts(TypedDict):
    """A pod's visible facts, by freshness."""

    fresh: int
    stale: int
    expired: int


class Pod(TypedDict):
    """One contributor. A pod with no visible fact is listed only if a link ends at it."""

    key: str
    agent: str | None
    lastAt: str  # when the newest of its facts here was asserted
    freshness: PodCounts
    facts: list[PodFact]  # newest first
    links: list[PodLink]


class PodList(TypedDict):
    """A page of pods, or one pod with a page of its facts."""

    kind: Literal["pods"]
    pods: list[Pod]
    total: int
    validAt: str
    knownAt: str
    nextCursor: NotRequired[str]
