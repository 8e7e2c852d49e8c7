"""What needs a person."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cairn.contract.checking import Citation
from cairn.contract.envelope import Timed
from cairn.contract.fields import Name
from cairn.contract.lessons import Cited
from cairn.contract.limits import INBOX_ITEMS_MAX
from cairn.contract.review import Proposal
from cairn.contract.stored import Belief, Note

InboxType = Literal["disputes", "stale", "relations", "rules", "unreviewed"]


class Inbox(Timed):
    """How much waits for a decision. With `type`, those items, the newest first; with `ids`, only these."""

    kind: Literal["inbox"]
    type: NotRequired[InboxType]
    ids: NotRequired[Annotated[list[Name], Field(max_length=INBOX_ITEMS_MAX)]]


class ProposedRule(TypedDict):
    """A remark that reviewers keep making. `seen` says how often."""

    text: str
    seen: str
    sources: list[Cited]
    project: str | None
    outsider: bool


class InboxItem(TypedDict):
    """One decision. A dispute has the id of its oldest fact; `otherValues` counts the rest of a stale fact's slot."""

    id: str
    beliefs: NotRequired[list[Belief]]
    otherValues: NotRequired[int]
    note: NotRequired[Note]
    excerpt: NotRequired[str]
    proposal: NotRequired[Proposal]
    rule: NotRequired[ProposedRule]
    agent: NotRequired[str | None]
    session: NotRequired[str | None]


class InboxList(TypedDict):
    """`counts` has every type, whichever was asked for."""

    kind: Literal["inbox"]
    counts: dict[InboxType, int]
    items: list[InboxItem]
    toCheck: list[Citation]
    nextCursor: NotRequired[str]
