"""The access log: who asked what, and which ids it concerned."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.envelope import Paged
from cairn.contract.fields import Name, Time


class AccessFilter(TypedDict, total=False):
    """Every field must hold. `since` is included and `until` is not."""

    actor: Name
    token: Name
    kind: Name
    id: Name
    since: Time
    until: Time


class Accesses(Paged):
    """The workspace's access log, newest first, whatever the project. For administrators."""

    kind: Literal["accesses"]
    filter: NotRequired[AccessFilter]


class AccessEntry(TypedDict):
    """One request. `outcome` is `ok`, `replayed` or a rejection's code; `link` is its place in the chain."""

    kind: Literal["access"]
    link: int
    at: str
    actor: str
    token: str | None
    door: str
    request: str
    outcome: str
    ids: list[str]
    moreIds: NotRequired[int]


class AccessGap(TypedDict):
    """Requests before this time that were not recorded. `lost` is null when their number is unknown."""

    kind: Literal["gap"]
    link: int
    at: str
    lost: int | None


class AccessStamp(TypedDict):
    """An authority's word that the log had reached `events`, and the access log `links`, by then."""

    at: str
    authority: str
    events: int
    links: int


class AccessList(TypedDict):
    """`stamps` are the latest. Retention has removed what was stored up to `prunedThrough`."""

    kind: Literal["accesses"]
    entries: list[AccessEntry | AccessGap]
    stamps: list[AccessStamp]
    prunedThrough: str | None
    nextCursor: NotRequired[str]
