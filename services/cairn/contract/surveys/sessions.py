"""Who wrote what, by session."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.envelope import Timed
from cairn.contract.fields import Name
from cairn.contract.stored import Change


class Sessions(Timed):
    """The sessions that wrote something, the latest first. With `id`, that one and its events."""

    kind: Literal["sessions"]
    agent: NotRequired[Name]
    id: NotRequired[Name]


class SessionEvent(Change):
    """An event, with the fact or note that it is about, and how that note begins."""

    undone: bool
    excerpt: NotRequired[str]


class SessionSummary(TypedDict):
    """One session. `counts` is by kind of event, and `undone` says that all of them are void."""

    id: str
    agent: str | None
    actor: str
    project: str | None
    firstAt: str
    lastAt: str
    counts: dict[str, int]
    undone: bool
    latest: SessionEvent


class SessionList(TypedDict):
    """`agents` names those of the latest sessions, whichever was asked for."""

    kind: Literal["sessions"]
    sessions: list[SessionSummary]
    agents: list[str]
    events: NotRequired[list[SessionEvent]]
    nextCursor: NotRequired[str]
