"""Marking memory as wrong, and tidying it."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract import limits
from cairn.contract.envelope import Keyed, Paged, Scoped
from cairn.contract.fields import Count, Name, Text
from cairn.contract.notes import Filter, Tier

Why = Literal["duplicate", "stale", "unused"]
Days = Annotated[int, Field(ge=1, le=limits.TIDY_DAYS_MAX)]


class DemoteStep(Scoped):
    kind: Literal["demote"]
    id: Name
    reason: Text


class Demote(DemoteStep, Keyed):
    """Mark a note or a fact as wrong."""


class MarkedWrong(TypedDict):
    """With the latest mark's reason and time."""

    sessions: int
    reason: str
    at: str


class Demoted(TypedDict):
    kind: Literal["demoted"]
    id: str
    tier: Tier | None  # a fact has none
    was: Tier | None
    markedWrong: MarkedWrong
    unchanged: bool
    session: str


class Tidy(Paged):
    """List the memory that is duplicate, long stale or unused. `sweep` ends it."""

    kind: Literal["tidy"]
    why: NotRequired[Annotated[list[Why], Field(min_length=1, max_length=3)]]
    days: NotRequired[Days]
    filter: NotRequired[Filter]
    actor: NotRequired[Name]


class Clutter(TypedDict):
    id: Name
    why: Why
    version: NotRequired[Count]  # of a note
    keeps: NotRequired[Name]  # the duplicate that stays


class Untidy(TypedDict):
    item: Clutter
    label: str
    project: str | None
    message: str


class TidyList(TypedDict):
    kind: Literal["untidy"]
    found: list[Untidy]
    days: int
    notices: list[str]
    nextCursor: NotRequired[str]


class Sweep(Scoped, Keyed):
    """End what `tidy` listed, all or none. Undo the session that it answers with to take it back."""

    kind: Literal["sweep"]
    items: Annotated[list[Clutter], Field(min_length=1, max_length=limits.SWEEP_ITEMS_MAX)]
    days: NotRequired[Days]


class Swept(TypedDict):
    kind: Literal["swept"]
    ended: list[str]
    session: str
