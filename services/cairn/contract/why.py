"""Why a line of code is as it is."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from cairn.contract.checking import Citation
from cairn.contract.envelope import Scoped, Sent
from cairn.contract.facts import Freshness
from cairn.contract.fields import Count, RelativePath

# In the order in which they are listed, and get room.
ItemType = Literal[
    "pull-request", "issue", "conversation", "decision", "fact", "review-comment", "review", "lesson", "note", "comment"
]


class Why(Scoped, Sent):
    """The commit behind a line, its pull request and review, and the decisions and conversations around it."""

    kind: Literal["why"]
    path: RelativePath
    line: NotRequired[Count]
    maxBytes: NotRequired[Count]


class Origin(TypedDict):
    """A commit. `path` and `line` are as they were in it, and `noteId` is null until it is ingested."""

    sha: str
    subject: str
    excerpt: str
    author: str
    at: str
    path: str
    line: int | None
    noteId: str | None
    pullRequest: int | None


class Item(TypedDict):
    """`commit` is the one that led here, or null for what is about the file."""

    id: str
    type: ItemType
    reason: str
    commit: str | None
    title: str | None
    excerpt: str
    source: str | None
    author: str | None
    at: str
    freshness: Freshness
    outsider: NotRequired[bool]
    status: NotRequired[str]
    # For a conversation, whose `id` is the prompt's.
    editId: NotRequired[str]


class Explained(TypedDict):
    kind: Literal["explained"]
    path: str
    line: int | None
    text: str | None
    commits: list[Origin]
    items: list[Item]
    omitted: int
    notices: list[str]
    toCheck: list[Citation]
