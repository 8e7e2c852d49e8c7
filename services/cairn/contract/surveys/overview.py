"""How memory has grown, how fresh it is, and how much it is used."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract.envelope import Scoped, Sent
from cairn.contract.facts import Freshness
from cairn.contract.fields import Time
from cairn.contract.limits import OVERVIEW_DAYS_MAX


class Overview(Scoped, Sent):
    """Growth and use over the `days` up to `validAt`, or from the beginning, and freshness at their end."""

    kind: Literal["overview"]
    days: NotRequired[Annotated[int, Field(ge=1, le=OVERVIEW_DAYS_MAX)]]
    validAt: NotRequired[Time]
    knownAt: NotRequired[Time]


class OverviewPoint(TypedDict):
    """The facts and notes that held at one time, and what was shown and used since the point before."""

    at: str
    facts: int
    notes: int
    shown: int
    used: int


class OverviewUse(TypedDict):
    """How many sessions read in the range. The record has missed nothing `since`, which is null while it is empty."""

    sessions: int
    since: str | None


class OverviewReport(TypedDict):
    """`startedAt` is null for an empty store, and `use` if its record cannot be read. The last step may be short."""

    kind: Literal["overview"]
    startedAt: str | None
    stepSeconds: int
    points: list[OverviewPoint]
    freshness: dict[Freshness, int]
    disputed: int
    contributors: int
    use: OverviewUse | None
    validAt: str
    knownAt: str
